"""Which columns of a table hold the two sides of a trial, and its outcome."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mosbounds.base import InputError, Reading, listing
from mosbounds.tables.items import named_columns
from mosbounds.tables.table import Table, simplify
from mosbounds.tables.vocabulary import (
    CONDITION_WORDS,
    OUTCOME_NAMES,
    OUTCOME_WORDS,
    SIDE_WORDS,
    WIN_COUNT_STEMS,
)
from mosbounds.votes.layouts.names import words

WEBMUSHRA_COLUMNS = ("trialid", "choicereference", "choicenonreference", "choiceanswer")
Columns = str | Sequence[str]


class Sides(NamedTuple):
    """Two columns whose names differ only in the word for the side, as ``stem`` does not."""

    stem: str
    first: str
    second: str


def paired_columns(table: Table) -> list[Sides]:
    spelled = {tuple(words(name)): name for name in table.columns}
    found = []
    for parts, name in spelled.items():
        for first, second in SIDE_WORDS:
            for k in {0, len(parts) - 1} if parts else ():
                partner = (*parts[:k], second, *parts[k + 1 :])
                # A third of the kind makes them raters, or levels.
                has_third = any((*parts[:k], x, *parts[k + 1 :]) in spelled for x in "3c")
                if parts[k] == first and partner in spelled and not has_third:
                    found.append(
                        Sides("_".join(parts[:k] + parts[k + 1 :]), name, spelled[partner])
                    )
    return found


def is_count(sides: Sides) -> bool:
    return re.sub("percent|pct", "", simplify(sides.stem)) in WIN_COUNT_STEMS


def side_named_by(column: str) -> int | None:
    """Return the side that a name speaks of: 0 for is_A_selected, and 1 for B_wins."""
    parts = set(words(column))
    named = [k for k in (0, 1) if parts & {pair[k] for pair in SIDE_WORDS}]
    return named[0] if len(named) == 1 and parts & OUTCOME_WORDS else None


def outcome_columns(table: Table) -> list[str]:
    taken = {name for sides in paired_columns(table) for name in sides[1:]}
    flags = (name for name in table.columns if side_named_by(name) is not None)
    return [
        name for name in dict.fromkeys([*table.find(OUTCOME_NAMES), *flags]) if name not in taken
    ]


def holds_pairs(table: Table) -> bool:
    """Tell whether two columns name conditions, beside an outcome that is no graded vote."""
    if len(table.find(["winner", "loser"])) == 2 or len(table.find(WEBMUSHRA_COLUMNS)) == 4:
        return True
    found = paired_columns(table)
    outcomes = outcome_columns(table)
    for sides in (x for x in found if not is_count(x)):
        first, second = (table.text(name).iloc[:2000] for name in sides[1:])
        are_names = not table.is_numeric(sides.first) or simplify(sides.stem) == "condition"
        if are_names and (first != second).mean() > 0.2:
            answers = [table.text(name).iloc[:2000] for name in outcomes]
            is_choice = any(
                x[x != ""].nunique() <= 3 or x.isin({*first, *second}).mean() > 0.5 for x in answers
            )
            return is_choice or (not outcomes and any(map(is_count, found)))
    return False


def sides_of(table: Table, first: Columns | None, second: Columns | None) -> list[Sides]:
    if first or second:
        named = [named_columns(table, each or []) for each in (first, second)]
        if len(named[0]) != len(named[1]):
            raise InputError("`first=` and `second=` must name equally many columns.")
        stems = {x.first: x.stem for x in paired_columns(table)}
        return [Sides(stems.get(a, a), a, b) for a, b in zip(*named, strict=True)]
    if found := [x for x in paired_columns(table) if not is_count(x)]:
        return _settled(table, found)
    if len(both := table.find(["winner", "loser"])) == 2:
        return [Sides("", *both)]
    raise table.error(
        "which columns name the two conditions? Set `first=` and `second=` to some of: "
        f"{listing(table.columns, 20)}. Or, for a matrix of counts, give its rows the names of its "
        "columns."
    )


def _settled(table: Table, found: list[Sides]) -> list[Sides]:
    """Decide which columns name the conditions.

    Other columns by side, such as play counts, may or may not tell conditions apart.
    """
    sure = [x for x in found if set(words(x.stem)) <= CONDITION_WORDS] or found[:1]

    def n_conditions(sides: list[Sides]) -> int:
        return len(
            {row for k in (1, 2) for row in zip(*(table.text(x[k]) for x in sides), strict=True)}
        )

    if n_conditions(found) > n_conditions(sure):
        doubtful = listing(name for x in found if x not in sure for name in x[1:])
        without, with_them = (
            {"first": [x.first for x in sides], "second": [x.second for x in sides]}
            for sides in (sure, found)
        )
        raise table.question(
            f"are {doubtful} part of the conditions' names?",
            [Reading("they are not", without), Reading("they are", with_them)],
            "Set `first=` and `second=`.",
        )
    return [*sure, *(x for x in found if x not in sure)]
