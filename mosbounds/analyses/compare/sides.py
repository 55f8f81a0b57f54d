"""Columns that say on which side of its split each row is: training, validation or test."""

import re

import pandas as pd

from mosbounds.base import InputError, Mask, listing, option
from mosbounds.tables.items import SOURCE_NAMES
from mosbounds.tables.runs import PARTITION_NAMES
from mosbounds.tables.table import as_text, simplify

_SIDES = {
    "train": re.compile(r"train.*|tr|fit"),
    "val": re.compile(r"val(id|idation)?(set|\d+)?|va|dev|eval|evaluation"),
    "test": re.compile(r"test.*|te|ts|heldout|holdout"),
}
_SIDE_NAMES = (*PARTITION_NAMES, "set", "subset", "phase", "stage", "role")
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_MOST_LABELS = 8


def is_held_out(column: pd.Series) -> Mask | None:
    """None for any other column. Where there is no test side, validation is held out."""
    name = simplify(column.name)
    if name in SOURCE_NAMES or not 1 < column.nunique(dropna=False) <= _MOST_LABELS:
        return None
    codes, found = pd.factorize(column, use_na_sentinel=False)
    labels = pd.Series(["" if pd.isna(x) else simplify(as_text(x)) for x in found])
    flagged = _side(name.removeprefix("is").removeprefix("in"))
    if flagged and labels.isin(_FLAGS).all():
        return labels.map(_FLAGS).to_numpy(dtype=bool)[codes] == (flagged != "train")
    sides = labels.map(_side)
    known = set(sides) - {""}
    if len(known) < 2 and not ("train" in known and name in _SIDE_NAMES):
        return None
    if (sides == "").any() or len(known) < 2:
        odd = listing(repr(x) for x in labels[sides == ""]) or "its other rows"
        raise InputError(
            f"{column.name}: is {odd} train, val or test? Write one of these; or, if no predictor "
            f"was trained on its rows, set {option('folds', 'none')}."
        )
    return (sides == ("test" if "test" in known else "val")).to_numpy()[codes]


def _side(label: str) -> str:
    return next((side for side, pattern in _SIDES.items() if pattern.fullmatch(label)), "")
