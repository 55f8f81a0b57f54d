"""From the cells of an outcome column to the first condition's share of each choice."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mosbounds.base import Floats, InputError, listing, option
from mosbounds.tables.table import BLANKS, Table, as_text, is_number, simplify
from mosbounds.votes.paired.columns import SIDE_WORDS, side_named_by

_TIES = ("tie", "tied", "equal", "same", "draw", "neither", "both", "nopreference", "np", "=")
_FLAGS = {"1": 1, "true": 1, "yes": 1, "y": 1, "0": 0, "false": 0, "no": 0, "n": 0, "0.5": 0.5}


def _plain(cell: object) -> str:
    text = as_text(cell)
    return as_text(float(text.replace(",", "."))) if is_number(text) else simplify(text) or text


def first_shares(
    table: Table, column: str, names: Sequence[pd.Series], choices: Sequence[object] | None
) -> Floats:
    """1, 0 or a half; NaN for a trial with no answer. ``names`` are the two sides' conditions."""
    cells = table.text(column).reset_index(drop=True)
    plain = cells.map({cell: _plain(cell) for cell in cells.unique()})
    is_blank = cells.str.casefold().isin(BLANKS - {"none"})
    if choices is not None:
        if isinstance(choices, str) or len(set(map(_plain, choices))) not in {len(choices)} & {
            2,
            3,
        }:
            raise InputError("`choices=` lists the answers for the first, the second and any tie.")
        readings = [plain.map(dict(zip(map(_plain, choices), (1, 0, 0.5), strict=False)))]
    else:
        readings = _readings(column, plain, names)
    whole = [x for x in readings if (x.notna() | is_blank).all()]
    if whole and all(x.equals(whole[0]) for x in whole):
        return whole[0].to_numpy(dtype=float)
    values = sorted(cells[~is_blank].unique())
    closest = min(readings, key=lambda x: x.isna().sum())
    if not whole and (is_odd := closest.isna() & ~is_blank).mean() < 0.1:
        row = int(np.argmax(is_odd))
        problem = (
            f"{cells[row]!r} names neither side. Correct it, or list the answers in `choices=`."
        )
        raise table.error(problem, row, column)
    graded = " Graded votes are for `mosbounds systems`." * (
        len(values) > 3 and all(map(is_number, values))
    )
    raise table.error(
        f"which of {listing(values, 6)} mean the first, the second and a tie? List them in that "
        f"order, as in {option('choices', values[:3])}.{graded}",
        column=column,
    )


def _readings(column: str, plain: pd.Series, names: Sequence[pd.Series]) -> list[pd.Series]:
    """Each is NaN where it fails. 0 and 1 have none, unless the column's name gives the side."""
    if (side := side_named_by(column)) is not None:
        return [(plain.map(_FLAGS | dict.fromkeys(_TIES, 0.5)) - side).abs().astype(float)]
    ties = dict.fromkeys(_TIES, 0.5)
    readings = [
        plain.map({first: 1, second: 0} | ties).astype(float) for first, second in SIDE_WORDS
    ]
    first, second = (x.map({name: _plain(name) for name in x.unique()}) == plain for x in names)
    return [
        *readings,
        plain.map(ties).astype(float).mask(first, 1).mask(second, 0).mask(first & second, 0.5),
    ]
