"""Testing tools' exports, which their headers give away. A new one is a function and a line.

An export sets roles. It confirms none, so its table is checked like any other.
"""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from mosbounds.base import listing
from mosbounds.noise.scale import as_scale
from mosbounds.tables.table import Table, simplify
from mosbounds.tables.vocabulary import IDENTIFYING_WORDS, TRAIT_NAMES
from mosbounds.votes.layouts.crowd_batch import with_a_row_per_vote
from mosbounds.votes.layouts.names import words
from mosbounds.votes.layouts.roles import Roles

_DIFFERENCE_GRADE = "sdg"
_PAGE_COLUMNS = re.compile(  # any other is the questionnaire's
    rf"sessiontestid|trialid|(rating|choice|stimuli).*|{_DIFFERENCE_GRADE}|unnamed\d+"
)


def webmushra_listeners(table: Table, key: list[str]) -> tuple[list[str], list[str]]:
    """Return the columns that tell the listeners apart, if any do; and all those of the
    questionnaire.

    Older versions identify a listener only by the answers. Many people share an age and a gender.
    """
    answers = [name for name in table.columns if not _PAGE_COLUMNS.fullmatch(simplify(name))]
    filled = [name for name in answers if (table.text(name) != "").all()]
    if session := table.find(["sessionuuid"]):
        return session, answers
    personal = [name for name in filled if simplify(name) not in TRAIT_NAMES]
    is_named = any(IDENTIFYING_WORDS.intersection(words(name)) for name in personal)
    if is_named or (personal and not table.cells.duplicated([*key, *filled]).any()):
        return filled, answers
    table.notes.append(
        f"No listeners are named: {listing(answers) or 'the export'} cannot tell them apart."
    )
    return [], answers


def _webmushra(table: Table, roles: Roles, stimulus: str, score: str) -> tuple[Table, Roles]:
    """Set the roles of a webMUSHRA export. A trial is one content, and a stimulus one system."""
    (trial,) = table.find(["trialid"])
    listeners, answers = ([], []) if roles.rater else webmushra_listeners(table, [trial, stimulus])
    cells = table.cells.assign(src=table.cells[trial], system=table.cells[stimulus])
    usual: dict[str, Any] = {"item": [trial, stimulus], "rater": listeners or "none", "vote": score}
    unset = {role: value for role, value in usual.items() if getattr(roles, role) is None}
    remarks = table.find(["ratingcomment", "choicecomment", "ratingtime"])
    roles = replace(roles, **unset, about_raters=(*answers, *remarks))
    return replace(table, cells=cells.assign(**table.cells)), roles


def _mushra_page(table: Table, roles: Roles) -> tuple[Table, Roles]:
    stimulus, score = table.find(("ratingstimulus", "ratingscore"))
    if roles.scale_is_assumed and np.any(roles.cells(table, [score]) > roles.scale.high):
        roles = replace(roles, scale=as_scale((0, 100), None), scale_is_assumed=False)
    return _webmushra(table, roles, stimulus, score)


def _likert_page(table: Table, roles: Roles) -> tuple[Table, Roles]:
    return _webmushra(table, roles, *table.find(("stimuli", "stimulirating")))


def _bs1116_page(table: Table, roles: Roles) -> tuple[Table, Roles]:
    """Set the roles of webMUSHRA's BS.1116 page.

    BS.1116 analyses the difference grade: the stimulus's grade less its hidden reference's.
    """
    grades = table.find(("ratingnonreferencescore", "ratingreferencescore"))
    (stimulus,) = table.find(["ratingnonreference"])
    if roles.vote is None:
        stimulus_grade, reference_grade = roles.votes(table, grades).T
        differences = {_DIFFERENCE_GRADE: np.round(stimulus_grade - reference_grade, 9)}
        table = replace(table, cells=table.cells.drop(columns=grades).assign(**differences))
        table.notes.append(
            f"{_DIFFERENCE_GRADE} is the difference grade: {' minus '.join(grades)}."
        )
        if roles.scale.is_bounded:
            roles = replace(roles, scale=as_scale((-roles.scale.span, roles.scale.span), None))
        roles = replace(roles, missing=None, scale_is_assumed=False)
    table, roles = _webmushra(table, roles, stimulus, _DIFFERENCE_GRADE)
    return table, replace(roles, about_raters=(*roles.about_raters, *grades))


def _p808(table: Table, roles: Roles) -> tuple[Table, Roles]:
    """Set the roles of a P.808 export, of votes per clip or per worker.

    Short names can clash, so the whole one is the item.
    """
    return table, replace(roles, item=roles.item or table.find(("fileurl", "file"))[:1] or None)


_EXPORTS = (
    (("trialid", "ratingstimulus", "ratingscore"), _mushra_page),
    (("trialid", "stimuli", "stimulirating"), _likert_page),
    (
        ("trialid", "ratingnonreference", "ratingreferencescore", "ratingnonreferencescore"),
        _bs1116_page,
    ),
    (("shortfilename",), _p808),
)


def with_known_roles(table: Table, roles: Roles, could_be_pairs: bool) -> tuple[Table, Roles]:
    for signature, assign in _EXPORTS:
        if len(table.find(signature)) == len(signature):
            return assign(table, roles)
    return with_a_row_per_vote(table, roles, fewest_votes=3 if could_be_pairs else 2)
