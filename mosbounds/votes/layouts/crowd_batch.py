"""A crowd platform's batch: a row per task, with a numbered clip and answer for each question."""

import re
from collections import defaultdict
from dataclasses import replace

import pandas as pd

from mosbounds.base import as_list
from mosbounds.tables.names import is_media_name
from mosbounds.tables.table import Table
from mosbounds.votes.layouts.roles import Roles, only

_ROWS_SAMPLED = 50
Family = dict[int, str]  # columns that differ only in a number, by that number


def with_a_row_per_vote(table: Table, roles: Roles, fewest_votes: int) -> tuple[Table, Roles]:
    """Give a row to each vote in columns such as ``Answer.q#``. Any other table stays as it is."""
    if roles.layout not in (None, "long") or roles.columns or roles.mos:
        return table, roles
    families = _numbered_columns(table)
    clips = [
        name
        for name, family in families.items()
        if len(family) >= fewest_votes and all(_names_clips(table, x) for x in family.values())
    ]
    if len(clips) != 1:
        return table, roles
    (clip,) = clips
    numbers = families[clip].keys()
    families = {name: family for name, family in families.items() if family.keys() == numbers}
    answers = [
        name
        for name, family in families.items()
        if all(roles.holds_votes(table, column) for column in family.values())
    ]
    chosen = {*as_list(roles.item or []), *as_list(roles.vote or [])}
    if not answers or not chosen <= set(families):
        return table, roles
    table = _stacked(table, families, [clip, *answers])
    table.notes.append(f"Each row holds {len(numbers)} votes, in columns numbered at the #.")
    vote = roles.vote or only(table, answers, "vote")
    other_answers = tuple(name for name in answers if name != vote)
    return table, replace(roles, item=roles.item or clip, vote=vote, about_raters=other_answers)


def _numbered_columns(table: Table) -> dict[str, Family]:
    families: dict[str, Family] = defaultdict(dict)
    for name in table.columns:
        if found := re.fullmatch(r"(\D*)(\d{1,4})(\D*)", name):
            families[f"{found[1]}#{found[3]}"][int(found[2])] = name
    return families


def _names_clips(table: Table, column: str) -> bool:
    names = [cell for cell in table.cells[column].iloc[:_ROWS_SAMPLED] if cell]
    return bool(names) and all(isinstance(name, str) and is_media_name(name) for name in names)


def _stacked(table: Table, families: dict[str, Family], needed: list[str]) -> Table:
    """Stack the questions of each task, a row to each.

    A question that has none of the ``needed`` cells was not asked in that task.
    """
    shared = table.cells.drop(columns=[x for family in families.values() for x in family.values()])
    questions = [
        shared.assign(**{name: table.text(family[number]) for name, family in families.items()})
        for number in families[needed[0]]
    ]
    cells = pd.concat(questions).sort_index(kind="stable")
    return replace(table, cells=cells[(cells[needed] != "").any(axis=1)])
