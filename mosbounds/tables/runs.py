"""Tables of predictions in which an item recurs: once for each split, seed or model."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from mosbounds.base import InputError, listing
from mosbounds.tables.items import require_items, unique_key
from mosbounds.tables.table import Table, simplify

FOLD_NAMES = ("fold", "foldid", "foldindex", "cvfold", "kfold", "testfold")
SPLIT_NAMES = ("split", "splitid", "splitindex", "repeat", "repetition", "rep", "run", "runid")
SEED_NAMES = ("seed", "seedid", "randomseed", "randomstate")
MODEL_NAMES = ("model", "modelname", "predictor", "estimator", "method")
RUN_NAMES = (*SPLIT_NAMES, *FOLD_NAMES, *SEED_NAMES)


def called(columns: Iterable[str], usual: Sequence[str]) -> list[str]:
    return [name for name in columns if simplify(name) in usual]


def long_key(table: Table, item: str | Sequence[str] | None) -> list[str] | None:
    """The columns that name the item, if it recurs in several runs; otherwise None."""
    if not (runs := table.find(RUN_NAMES)):
        return None
    try:
        unique_key(table, item)
    except InputError:
        runs += table.find(MODEL_NAMES)[:1]
    else:
        return None
    run = pd.DataFrame({name: table.text(name) for name in runs}).groupby(runs).ngroup().to_numpy()
    key = unique_key(table.keep(run == np.bincount(run).argmax()), item, runs)
    names = table.keys(key, "item")
    require_items(table, names.nunique())
    if (is_twice := pd.MultiIndex.from_arrays([names, run]).duplicated()).any():
        row = int(is_twice.argmax())
        raise table.error(
            f"{names.iloc[row]!r} occurs twice with the same {listing(runs)}. Remove one, or pick "
            "rows with `where=`.",
            row,
        )
    return key


def first_rows(table: Table, key: list[str]) -> Table:
    """One row for each item, for reading the MOS that stands beside its predictions."""
    rest = table.keep(~table.keys(key, "item").duplicated().to_numpy())
    rest.cells = rest.cells.drop(columns=table.find((*RUN_NAMES, *MODEL_NAMES)))
    return rest
