"""How many of each row's choices the first condition won."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mosbounds.base import Floats, InputError, Question, Reading, listing
from mosbounds.tables.names import comparable
from mosbounds.tables.table import BLANKS, Table, as_text, is_number, simplify
from mosbounds.votes.layouts.names import words
from mosbounds.votes.layouts.whole_votes import common_count
from mosbounds.votes.paired import columns
from mosbounds.votes.paired.columns import SIDE_WORDS, Sides, side_named_by

_TIES = ("tie", "tied", "equal", "same", "draw", "neither", "both", "nopreference", "np", "=")
_TIE_COUNTS = tuple(
    start + word + end for word in _TIES for start in ("", "n") for end in ("", "s")
)
_NO_ANSWERS = ("skip", "skipped", "timeout", "missing", "noanswer", "unknown", "invalid")
_FLAGS = {"1": 1, "true": 1, "yes": 1, "y": 1, "0": 0, "false": 0, "no": 0, "n": 0, "0.5": 0.5}
_TOTALS = (
    *("count", "counts", "n", "total", "ntrials", "trials", "weight", "freq", "frequency", "times"),
    *("nvotes", "numvotes", "votes", "ncomparisons", "comparisons", "num", "nchoices"),
)
_MOST_CHOICES = 1000  # by one observer on one pair; a larger frequency is that of a sound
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
    """Each row's wins of the first, its number of choices, and the columns that tell them."""
    found = [table.column(given.winner)] if given.winner else columns.outcome_columns(table)
    found = [sides[0].first] if simplify(sides[0].first) == "winner" else found
    counts = [x for x in columns.paired_columns(table) if columns.is_count(x)]
    if counts and not found:
        if given.n_votes not in (None, "none"):
            raise table.error("each side's wins are counted already. Leave out `n_votes=`.")
        used = [*counts[0][1:], *table.find(_TIE_COUNTS)[:1]]
        first, second, *ties = (_counts(table, name) for name in used)
        return first + sum(ties) / 2, first + second + sum(ties), used
    if len(found) != 1:
        raise table.question(
            "which column holds the outcome?",
            [Reading("it is that one", {"winner": name}) for name in found],
            f"Set `winner=` to one of: {listing(table.columns, 20)}.",
        )
    (outcome,) = found
    n, totals = _choices_by_row(table, given.n_votes, outcome, raters)
    used = [outcome, *totals]
    if outcome == sides[0].first:  # the winner is listed first
        return n, n, used
    side = side_named_by(outcome)
    if side is not None and given.choices is None and table.is_numeric(outcome):
        is_counted = bool(totals) or given.n_votes not in (None, "none")
        wins = _numbers_of_wins(table, outcome, n if is_counted else None, totals, given)
        if wins is not None:
            return n - wins if side else wins, n, used
    return n * _first_shares(table, outcome, names, given), n, used


def _choices_by_row(
    table: Table, n_votes: float | str | None, outcome: str, raters: list[str]
) -> tuple[Floats, list[str]]:
    """How many choices each row stands for, and the column that says so."""
    ones = np.ones(len(table.cells))
    if n_votes == "none":
        return ones, []
    if isinstance(n_votes, str):
        return _totals(table, table.column(n_votes)), [table.column(n_votes)]
    if n_votes is not None:
        if not (1 <= n_votes <= 1e12 and n_votes % 1 == 0):
            raise InputError(f"`n_votes=` must be a whole number of 1 or more, not {n_votes!r}.")
        return ones * n_votes, []
    for name in (x for x in table.find(_TOTALS) if x != outcome and table.is_numeric(x)):
        values = table.numbers(name)
        if _numbers_the_trials(values, table.codes(raters)) or (
            raters and values.min() > _MOST_CHOICES
        ):
            continue
        has_repeats = table.cells.drop(columns=name).duplicated().any()
        if np.any(values != 1) and (has_repeats or (raters and np.ptp(values) == 0)):
            raise table.question(
                f"does {name!r} say how many choices each row stands for?",
                [
                    Reading("each row is one choice", {"n_votes": "none"}),
                    Reading("it counts the row's choices", {"n_votes": name}),
                ],
            )
        return _totals(table, name), [name]
    return ones, []


def _numbers_the_trials(values: Floats, rater: np.ndarray) -> bool:
    """Counting up through the whole table, or through each observer's rows."""
    by_rater = pd.Series(values).groupby(rater).diff().dropna()
    return any(len(steps) > 3 and np.all(steps == 1) for steps in (np.diff(values), by_rater))


def _numbers_of_wins(
    table: Table, column: str, n: Floats | None, totals: list[str], given: Answers
) -> Floats | None:
    """Of the side that the column names, from counts or shares. None if the column is a flag."""
    values = table.numbers(column, given.missing)
    known = values[~np.isnan(values)]
    if np.all((known >= 0) & (known <= 1)) and np.any(known % 0.5 > 0):
        if n is None:
            count = common_count(known)
            fewest = Reading(
                f"each pair had {count} choices, the fewest that fit", {"n_votes": count}
            )
            raise table.question(
                "these are shares, which need the number of choices behind them.",
                [fewest] if count else [],
                "Set `n_votes=` to that number, or to its column.",
                column=column,
            )
        wins = values * n
        return np.where(np.abs(wins - wins.round()) <= 0.005 * n, wins.round(), wins)
    if (
        n is None
        or np.all(n == 1)
        or (known.max(initial=0) <= 1 and _is_flag(table, column, totals, given))
    ):
        return None
    if (is_wrong := (values < 0) | (values > n)).any():
        problem = f"{column} is not between 0 and {listing(totals) or '`n_votes=`'}."
        raise table.error(problem, int(np.argmax(is_wrong)))
    return values


def _is_flag(table: Table, column: str, totals: list[str], given: Answers) -> bool:
    """Beside a count, a 1 may be one win, or say that this side won them all."""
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


def _totals(table: Table, column: str) -> Floats:
    """A blank among a side's wins is none, but a row without its count would be lost."""
    if (is_blank := np.isnan(table.numbers(column))).any():
        raise table.error(
            "the number of choices is missing. Fill it in.", int(np.argmax(is_blank)), column
        )
    return _counts(table, column)


def _counts(table: Table, column: str) -> Floats:
    counts = np.nan_to_num(table.numbers(column), posinf=-1, neginf=-1)
    if (wrong := (counts < 0) | (counts * 2 % 1 > 0) | (counts > 1e12)).any():
        row = int(np.argmax(wrong))
        cell = table.text(column).iloc[row]
        problem = f"{cell} is not a number of choices. Shares lose how many there were."
        raise table.error(problem, row)
    return counts


def _as_word(cell: object) -> str:
    text = as_text(cell)
    return as_text(float(text.replace(",", "."))) if is_number(text) else simplify(text) or text


def _first_shares(table: Table, column: str, names: Sequence[pd.Series], given: Answers) -> Floats:
    """1, 0 or a half; NaN for a trial with no answer."""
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
    """The answers that are words for the first side and for the second, if both occur."""
    spelled = {_as_word(value): value for value in values}
    found = ([spelled[a], spelled[b]] for a, b in SIDE_WORDS if a in spelled and b in spelled)
    return next(found, [])


def _unknown_answers(
    table: Table, column: str, cells: pd.Series, is_odd: pd.Series, given: Answers
) -> Question:
    """Only words for the sides show the answers' order. No other order is ever suggested."""
    values, odd = sorted(set(cells) - {""}), list(cells[is_odd].unique())
    in_order = "List the answers in `choices=`, in the order FIRST,SECOND[,TIE]."
    sides, are_numbers = _side_words(values), all(map(is_number, values))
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
    problem, row = f"{odd[0]!r} names neither side.", int(np.argmax(is_odd))
    return table.question(problem, readings, f"Correct it. {in_order}", row, column)


def _readings(
    column: str, cells: pd.Series, names: Sequence[pd.Series], choices: Sequence[object] | None
) -> list[pd.Series]:
    """Each is NaN where it fails. 0 and 1 have none, unless the column's name gives the side."""
    said, ties = cells.map({x: _as_word(x) for x in cells.unique()}), dict.fromkeys(_TIES, 0.5)
    winner, first, second = (
        x.map({name: comparable(name) for name in x.unique()}) for x in (cells, *names)
    )
    by_name = said.map(ties).astype(float).mask(winner == first, 1).mask(winner == second, 0)
    # Two conditions that differ only in spelling are told apart by the exact name alone.
    by_name = (
        by_name.mask((first == second) & (winner == first) & (names[0] != names[1]))
        .mask(cells == names[0], 1)
        .mask(cells == names[1], 0)
    )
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
