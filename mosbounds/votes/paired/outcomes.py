"""How many of each row's choices the first condition won."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mosbounds.base import Floats, InputError, listing, option
from mosbounds.tables.names import comparable
from mosbounds.tables.table import BLANKS, Table, as_text, is_number, simplify
from mosbounds.votes.paired import columns
from mosbounds.votes.paired.columns import SIDE_WORDS, Sides, side_named_by

_TIES = ("tie", "tied", "equal", "same", "draw", "neither", "both", "nopreference", "np", "=")
_TIE_COUNTS = tuple(
    start + word + end for word in _TIES for start in ("", "n") for end in ("", "s")
)
_FLAGS = {"1": 1, "true": 1, "yes": 1, "y": 1, "0": 0, "false": 0, "no": 0, "n": 0, "0.5": 0.5}
_TOTALS = ("count", "n", "total", "ntrials", "trials", "weight")
BY_NAME = "names"


def outcomes(
    table: Table,
    names: list[pd.Series],
    sides: list[Sides],
    winner: str | None,
    choices: Sequence[object] | None,
    has_raters: bool,
) -> tuple[Floats, Floats, list[str]]:
    """Each row's wins of the first, its number of choices, and the columns that tell them."""
    found = [table.column(winner)] if winner else columns.outcome_columns(table)
    found = [sides[0].first] if simplify(sides[0].first) == "winner" else found
    counts = [x for x in columns.paired_columns(table) if columns.is_count(x)]
    if counts and not found:
        used = [*counts[0][1:], *table.find(_TIE_COUNTS)[:1]]
        first, second, *ties = (_counts(table, name) for name in used)
        return first + sum(ties) / 2, first + second + sum(ties), used
    if len(found) != 1:
        raise table.error(
            f"set `winner=` to the column of the outcome: {listing(found or table.columns, 20)}."
        )
    # Beside single trials, such a column numbers them, or counts something else.
    totals = table.find(_TOTALS)[:1]
    is_summed = (
        totals and not has_raters and not table.cells.drop(columns=totals).duplicated().any()
    )
    n, used = (
        (_counts(table, totals[0]), found + totals)
        if is_summed
        else (np.ones(len(table.cells)), found)
    )
    if is_summed and (side := side_named_by(found[0])) is not None and table.is_numeric(found[0]):
        wins = _counts(table, found[0])
        if (wins > n).any():
            raise table.error(f"{found[0]} is more than {totals[0]}.", int(np.argmax(wins > n)))
        if wins.max() > 1:
            return n - wins if side else wins, n, used
    is_listed_first = found[0] == sides[0].first
    return n * (1 if is_listed_first else _first_shares(table, found[0], names, choices)), n, used


def _counts(table: Table, column: str) -> Floats:
    counts = np.nan_to_num(table.numbers(column), posinf=-1, neginf=-1)
    if (wrong := (counts < 0) | (counts * 2 % 1 > 0) | (counts > 1e12)).any():
        row = int(np.argmax(wrong))
        problem = f"{counts[row]:g} is not a number of choices. Shares lose how many there were."
        raise table.error(problem, row)
    return counts


def _as_word(cell: object) -> str:
    text = as_text(cell)
    return as_text(float(text.replace(",", "."))) if is_number(text) else simplify(text) or text


def _first_shares(
    table: Table, column: str, names: Sequence[pd.Series], choices: Sequence[object] | None
) -> Floats:
    """1, 0 or a half; NaN for a trial with no answer."""
    cells = table.text(column).reset_index(drop=True)
    is_blank, readings = (
        cells.str.casefold().isin(BLANKS - {"none"}),
        _readings(column, cells, names, choices),
    )
    whole = [x for x in readings if (x.notna() | is_blank).all()]
    if whole and all(x.equals(whole[0]) for x in whole):
        return whole[0].to_numpy(dtype=float)
    values, closest = sorted(cells[~is_blank].unique()), min(readings, key=lambda x: x.isna().sum())
    if whole:
        by_side = option("choices", [x for x in values if _as_word(x) not in _TIES][:2])
        problem = (
            f"{listing(values, 3)} could name the conditions, or their sides. Set "
            f"{option('choices', BY_NAME)} for the first, or {by_side} for the second."
        )
        raise table.error(problem, column=column)
    if (is_odd := closest.isna() & ~is_blank).mean() < 0.1 or choices is not None:
        row = int(np.argmax(is_odd))
        problem = (
            f"{cells[row]!r} names neither side. Correct it, or list the answers in `choices=`."
        )
        raise table.error(problem, row, column)
    are_graded = len(values) > 3 and all(map(is_number, values))
    raise table.error(
        f"which of {listing(values, 6)} mean the first, the second and a tie? List them in that "
        f"order, as in {option('choices', values[:3])}."
        + " Graded votes are for `mosbounds systems`."
        * are_graded,
        column=column,
    )


def _readings(
    column: str, cells: pd.Series, names: Sequence[pd.Series], choices: Sequence[object] | None
) -> list[pd.Series]:
    """Each is NaN where it fails. 0 and 1 have none, unless the column's name gives the side."""
    said, ties = cells.map({x: _as_word(x) for x in cells.unique()}), dict.fromkeys(_TIES, 0.5)
    winner, first, second = (
        x.map({name: comparable(name) for name in x.unique()}) for x in (cells, *names)
    )
    by_name = said.map(ties).astype(float).mask(winner == first, 1).mask(winner == second, 0)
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
