"""Testing tools' exports, which their headers give away. A new one is a function and a line.

An export sets roles. It confirms none, so its table is checked like any other.
"""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.base import listing
from mosbounds.noise.scale import as_scale
from mosbounds.tables.names import is_media_name
from mosbounds.tables.table import Table, simplify
from mosbounds.votes.layouts.names import RATER_WORDS, TRAIT_NAMES, words
from mosbounds.votes.layouts.roles import Roles, only

_IDENTIFYING_WORDS = {*RATER_WORDS, "name", "email", "mail", "id", "code", "uuid", "initials"}
_DIFFERENCE_GRADE = "sdg"
_PAGE_COLUMNS = re.compile(  # any other is the questionnaire's
    rf"sessiontestid|trialid|(rating|choice|stimuli).*|{_DIFFERENCE_GRADE}|unnamed\d+"
)


def webmushra_listeners(table: Table, key: list[str]) -> tuple[list[str], list[str]]:
    """The columns that tell the listeners apart, if any do; and all those of the questionnaire.

    Older versions identify a listener only by the answers. Many people share an age and a gender.
    """
    answers = [name for name in table.columns if not _PAGE_COLUMNS.fullmatch(simplify(name))]
    filled = [name for name in answers if (table.text(name) != "").all()]
    if session := table.find(["sessionuuid"]):
        return session, answers
    personal = [name for name in filled if simplify(name) not in TRAIT_NAMES]
    is_named = any(_IDENTIFYING_WORDS.intersection(words(name)) for name in personal)
    if is_named or (personal and not table.cells.duplicated([*key, *filled]).any()):
        return filled, answers
    table.notes.append(
        f"No listeners are named: {listing(answers) or 'the export'} cannot tell them apart."
    )
    return [], answers


def _webmushra(table: Table, roles: Roles, stimulus: str, score: str) -> tuple[Table, Roles]:
    """A trial is one content, and a stimulus one system."""
    (trial,) = table.find(["trialid"])
    listeners, answers = ([], []) if roles.rater else webmushra_listeners(table, [trial, stimulus])
    cells = table.cells.assign(src=table.cells[trial], system=table.cells[stimulus])
    usual: dict[str, Any] = {"item": [trial, stimulus], "rater": listeners or "none", "vote": score}
    unset = {role: value for role, value in usual.items() if getattr(roles, role) is None}
    remarks = table.find(["ratingcomment", "choicecomment", "ratingtime"])
    roles = replace(roles, **unset, about_raters=(*answers, *remarks))
    return replace(table, cells=cells.assign(**table.cells)), roles


def _mushra_page(table: Table, roles: Roles) -> tuple[Table, Roles]:
    return _webmushra(table, roles, *table.find(("ratingstimulus", "ratingscore")))


def _likert_page(table: Table, roles: Roles) -> tuple[Table, Roles]:
    return _webmushra(table, roles, *table.find(("stimuli", "stimulirating")))


def _bs1116_page(table: Table, roles: Roles) -> tuple[Table, Roles]:
    """BS.1116 analyses the difference grade: the stimulus's grade less its hidden reference's."""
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
    """The votes per clip, or per worker. Short names can clash, so the whole one is the item."""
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
    return _crowd_batch(table, roles, fewest_votes=3 if could_be_pairs else 2)


def _crowd_batch(table: Table, roles: Roles, fewest_votes: int) -> tuple[Table, Roles]:
    """A crowd platform's batch has a row per task, with a numbered clip and answer for each of its
    questions. Each becomes a row of its own, in columns such as ``Answer.q#``.
    """
    families: dict[str, dict[int, str]] = defaultdict(dict)
    for name in table.columns:
        if found := re.fullmatch(r"(\D*)(\d{1,4})(\D*)", name):
            families[f"{found[1]}#{found[3]}"][int(found[2])] = name

    def names_clips(column: str) -> bool:
        return (
            all(map(is_media_name, filter(None, table.text(column).iloc[:50])))
            and table.text(column).iloc[:50].any()
        )

    clips = [
        x
        for x, slots in families.items()
        if len(slots) >= fewest_votes and all(map(names_clips, slots.values()))
    ]
    if len(clips) != 1 or roles.layout not in (None, "long") or roles.columns or roles.mos:
        return table, roles
    numbers = families[clips[0]].keys()
    alike = {name: slots for name, slots in families.items() if slots.keys() == numbers}
    answers = [
        x
        for x, slots in alike.items()
        if all(roles.holds_votes(table, name) for name in slots.values())
    ]
    is_named_otherwise = any(
        x not in (None, [], *alike, *([y] for y in alike)) for x in (roles.item, roles.vote)
    )
    if not answers or is_named_otherwise:
        return table, roles
    shared = table.cells.drop(columns=[name for slots in alike.values() for name in slots.values()])
    parts = [
        shared.assign(**{x: table.text(slots[k]) for x, slots in alike.items()}) for k in numbers
    ]
    cells = pd.concat(parts).sort_index(kind="stable")
    is_asked = (cells[clips[0]] != "") | (cells[answers] != "").any(axis=1)
    table = replace(table, cells=cells[is_asked])
    table.notes.append(f"Each row holds {len(numbers)} votes, in columns numbered at the #.")
    vote = roles.vote or only(table, answers, "vote")
    return table, replace(
        roles,
        item=roles.item or clips[0],
        vote=vote,
        about_raters=tuple(x for x in answers if x != vote),
    )
