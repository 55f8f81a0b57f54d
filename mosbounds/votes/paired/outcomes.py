"""How many of each row's choices the first condition won."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mosbounds.base import Floats, InputError, Question, Reading, listing
from mosbounds.tables.names import comparable
from mosbounds.tables.table import BLANKS, Table, as_text, is_number, simplify
from mosbounds.tables.vocabulary import SIDE_WORDS, TIE_COUNT_NAMES, TIE_WORDS
from mosbounds.votes.layouts.names import words
from mosbounds.votes.paired import columns
from mosbounds.votes.paired.columns import Sides, side_named_by
from mosbounds.votes.paired.counts import (
    are_shares,
    as_wins,
    count_column,
    counts_in,
    is_percentage,
    stated_choices,
    total_column,
)

_NO_ANSWERS = ("skip", "skipped", "timeout", "missing", "noanswer", "unknown", "invalid")
_FLAGS = {"1": 1, "true": 1, "yes": 1, "y": 1, "0": 0, "false": 0, "no": 0, "n": 0, "0.5": 0.5}
BY_NAME = "names"


class Answers(NamedTuple):
    """The options of ``read_pairs`` that say how a row's outcome is written."""

    winner: str | None
    choices: Sequence[object] | None
    n_votes: float | str | None
    missing: object


def outcomes(
    table: Table, names: list[pd.Series], sides: list[Sides], given: Answers, raters: list[str]
) -> tuple[Floats, Floats, list[str]]:
    """Return each row's wins of the first, its number of choices, and the columns that
    tell them.
    """
    found = [table.column(given.winner)] if given.winner else columns.outcome_columns(table)
    found = [sides[0].first] if simplify(sides[0].first) == "winner" else found
    counts = [x for x in columns.paired_columns(table) if columns.is_count(x)]
    if counts and not found:
        return _counted_by_side(table, [*counts[0][1:], *table.find(TIE_COUNT_NAMES)[:1]], given)
    if len(found) != 1:
        raise table.question(
            "which column holds the outcome?",
            [Reading("it is that one", {"winner": name}) for name in found],
            f"Set `winner=` to one of: {listing(table.columns, 20)}.",
        )
    (outcome,) = found
    taken = [outcome, *(name for each in sides for name in each[1:])]
    counter = count_column(table, names, taken, raters) if given.n_votes is None else given.n_votes
    stated, totals = stated_choices(table, counter)
    n = np.ones(len(table.cells)) if stated is None else stated
    used = [outcome, *totals]
    if outcome == sides[0].first:  # the winner is listed first
        return n, n, used
    side = side_named_by(outcome)
    if side is not None and given.choices is None and table.is_numeric(outcome):
        wins = _numbers_of_wins(table, outcome, stated, totals, given)
        if wins is not None:
            return n - wins if side else wins, n, used
    return n * _first_shares(table, outcome, names, given), n, used


def _counted_by_side(
    table: Table, used: list[str], given: Answers
) -> tuple[Floats, Floats, list[str]]:
    """Read the outcomes from a column of wins for each side, and perhaps one of ties.

    They may be shares.
    """
    values = np.nan_to_num(
        np.column_stack([table.numbers(name) for name in used]), posinf=1e13, neginf=-1
    )
    n, totals = stated_choices(
        table, total_column(table) if given.n_votes is None else given.n_votes
    )
    sums = values.sum(axis=1)
    add_up_to_100 = n is not None and np.allclose(sums, 100, atol=1.5) and np.any(sums != n)
    if add_up_to_100 or is_percentage(used[0]):
        values = as_wins(table, values / 100, None if n is None else n[:, None], None)
    elif are_shares(values) or (n is not None and np.all(sums == 1) and np.all(values <= 1)):
        values = as_wins(table, values, None if n is None else n[:, None], None)
    else:
        values = np.column_stack([counts_in(table, name) for name in used])
        if n is not None and (is_more := sums > n).any():
            total = listing(totals) or "`n_votes=`"
            raise table.question(
                f"{listing(used)} add up to more than {total}.",
                [Reading(f"{total} is no count of choices", {"n_votes": "none"})] if totals else [],
                "Correct it.",
                int(np.argmax(is_more)),
            )
    return values[:, 0] + values[:, 2:].sum(axis=1) / 2, values.sum(axis=1), [*used, *totals]


def _numbers_of_wins(
    table: Table, column: str, n: Floats | None, totals: list[str], given: Answers
) -> Floats | None:
    """Read the wins of the side that the column names, from counts or shares.

    None if the column is a flag.
    """
    values = table.numbers(column, given.missing)
    if is_percentage(column) or are_shares(values):
        values = as_wins(table, values / 100 if is_percentage(column) else values, n, column)
    elif n is None or np.all(n == 1) or _is_flag(table, column, values, totals, given):
        return None
    assert n is not None
    if (is_wrong := (values < 0) | (values > n)).any():
        problem = f"{column} is not between 0 and {listing(totals) or '`n_votes=`'}."
        raise table.error(problem, int(np.argmax(is_wrong)))
    return values


def _is_flag(table: Table, column: str, values: Floats, totals: list[str], given: Answers) -> bool:
    """Tell whether a column of 0 and 1 is a flag.

    Beside a count, a 1 may be one win, or say that this side won them all.
    """
    if np.any(values > 1):
        return False
    has_row_for_each_side = table.cells.drop(columns=[column, *totals]).duplicated().any()
    if has_row_for_each_side or words(column)[0] == "is":
        return True
    if words(column)[0] in ("wins", "votes", "count", "n") or given.n_votes is not None:
        return False
    flags = [0, 1] if side_named_by(column) else [1, 0]
    raise table.question(
        f"does a 1 in {column!r} stand for one win, or for all the row's choices?",
        [
            Reading("it is one win", {"n_votes": totals[0]}),
            Reading("it is all", {"choices": flags}),
        ],
    )


def _as_word(cell: object) -> str:
    text = as_text(cell)
    return as_text(float(text.replace(",", "."))) if is_number(text) else simplify(text) or text


def _first_shares(table: Table, column: str, names: Sequence[pd.Series], given: Answers) -> Floats:
    """Read each answer as the first side's share: 1, 0 or a half; NaN for a trial with
    no answer.
    """
    cells = table.text(column).reset_index(drop=True)
    cells = cells.mask(cells.str.casefold() == as_text(given.missing).casefold(), "")
    is_blank = cells.str.casefold().isin(BLANKS - {"none"})
    readings = _readings(column, cells, names, given.choices)
    whole = [x for x in readings if (x.notna() | is_blank).all()]
    if whole and all(x.equals(whole[0]) for x in whole):
        return whole[0].to_numpy(dtype=float)
    values = sorted(cells[~is_blank].unique())
    if whole:
        raise table.question(
            f"{listing(values, 3)} could name the conditions, or their sides.",
            [
                Reading("they name the conditions", {"choices": BY_NAME}),
                Reading("they name the sides", {"choices": _side_words(values)}),
            ],
            column=column,
        )
    closest = min(readings, key=lambda x: x.isna().sum())
    raise _unknown_answers(table, column, cells, closest.isna() & ~is_blank, given)


def _side_words(values: Sequence[str]) -> list[str]:
    """Find the answers that are words for the first side and for the second, if both occur."""
    spelled = {_as_word(value): value for value in values}
    found = ([spelled[a], spelled[b]] for a, b in SIDE_WORDS if a in spelled and b in spelled)
    return next(found, [])


def _unknown_answers(
    table: Table, column: str, cells: pd.Series, is_odd: pd.Series, given: Answers
) -> Question:
    """Ask what the answers that are not understood mean.

    Only words for the sides show the answers' order. No other order is ever suggested.
    """
    values = sorted(set(cells) - {""})
    odd = list(cells[is_odd].unique())
    in_order = "List the answers in `choices=`, in the order FIRST,SECOND[,TIE]."
    sides = _side_words(values)
    are_numbers = all(map(is_number, values))
    has_one_other = len(odd) == 1 and bool(sides) and not are_numbers
    are_names = len(values) > 3 and not are_numbers and is_odd.mean() < 0.9
    if not (has_one_other or are_names or is_odd.mean() < 0.1 or given.choices is not None):
        graded = " Graded votes are for `mosbounds systems`." if are_numbers and values[3:] else ""
        problem = f"which of {listing(values, 6)} mean the first, the second and a tie?"
        return table.question(problem, [], in_order + graded, column=column)
    readings = []
    if has_one_other and given.choices is None and _as_word(odd[0]) not in _NO_ANSWERS:
        readings.append(Reading(f"{odd[0]} is a tie", {"choices": [*sides, odd[0]]}))
    if len(odd) == 1 and given.missing is None and not are_numbers:
        readings.append(Reading(f"{odd[0]} is no answer", {"missing": odd[0]}))
    problem = f"{odd[0]!r} names neither side."
    row = int(np.argmax(is_odd))
    return table.question(problem, readings, f"Correct it. {in_order}", row, column)


def _readings(
    column: str, cells: pd.Series, names: Sequence[pd.Series], choices: Sequence[object] | None
) -> list[pd.Series]:
    """List the ways to read the answers as the first side's share.

    Each is NaN where it fails. 0 and 1 have none, unless the column's name gives the side.
    """
    said = cells.map({x: _as_word(x) for x in cells.unique()})
    ties = dict.fromkeys(TIE_WORDS, 0.5)
    winner, first, second = (
        x.map({name: comparable(name) for name in x.unique()}) for x in (cells, *names)
    )
    by_name = said.map(ties).astype(float).mask(winner == first, 1).mask(winner == second, 0)
    # Two conditions that differ only in spelling are told apart by the exact name alone.
    is_unclear = (first == second) & (winner == first) & (names[0] != names[1])
    by_name = by_name.mask(is_unclear).mask(cells == names[0], 1).mask(cells == names[1], 0)
    if choices is not None and list(np.atleast_1d(np.array(choices, dtype=object))) == [BY_NAME]:
        return [by_name]
    if choices is not None:
        answers = [] if isinstance(choices, str) else list(map(_as_word, choices))
        if not 2 <= len(set(answers)) == len(answers) <= 3:
            raise InputError("`choices=` lists the answers for the first, the second and any tie.")
        return [said.map(ties | dict(zip(answers, (1, 0, 0.5), strict=False))).astype(float)]
    if (side := side_named_by(column)) is not None:
        return [(said.map(_FLAGS | ties) - side).abs().astype(float)]
    return [*(said.map({a: 1, b: 0} | ties).astype(float) for a, b in SIDE_WORDS), by_name]
