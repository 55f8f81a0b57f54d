"""Tables of predictions in which an item recurs: once for each split, seed or model."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from mosbounds.base import InputError, listing
from mosbounds.tables.items import require_items, unique_key
from mosbounds.tables.names import identity
from mosbounds.tables.table import Table, simplify
from mosbounds.tables.vocabulary import (
    MODEL_NAMES,
    RUN_NAMES,
    SOURCE_NAMES,
)


def called(columns: Iterable[str], usual: Sequence[str]) -> list[str]:
    return [name for name in columns if simplify(name) in usual]


def keyed_runs(table: Table, item: str | Sequence[str] | None) -> tuple[Table, list[str]] | None:
    """Return the table and the columns that name the item, if that recurs in several runs."""
    if not (runs := table.find(RUN_NAMES)):
        return None
    try:
        unique_key(table, item)
    except InputError:
        models = table.find(MODEL_NAMES)[:1]
    else:
        return None
    run = table.codes([*runs, *models])
    key = unique_key(table.keep(run == np.bincount(run).argmax()), item, [*runs, *models])
    table = table.respelled([*key, *models], identify_rows=[*key, *runs, *models])
    names = table.keys(key, "item")
    run = table.codes([*runs, *models])
    require_items(table, names.nunique())
    if (is_twice := pd.MultiIndex.from_arrays([names, run]).duplicated()).any():
        row = int(is_twice.argmax())
        raise table.error(
            f"{names.iloc[row]!r} occurs twice with the same {listing([*runs, *models])}. Remove "
            "one, or pick rows with `where=`.",
            row,
        )
    return table, key


def first_rows(table: Table, key: list[str], mos: list[str]) -> Table:
    """Pick one row for each item, for reading the MOS that stands beside its predictions."""
    names = table.keys(key, "item").to_numpy()
    _, firsts, own = np.unique(names, return_index=True, return_inverse=True)
    for column in [*mos, *table.find(SOURCE_NAMES)]:
        if column in mos:
            values = table.numbers(column)
            differs = np.abs(values - values[firsts[own]]) > 1e-3 * np.nanstd(values)
        else:
            labels = table.text(column).map(identity).to_numpy()
            differs = labels != labels[firsts[own]]
        if differs.any():
            raise table.error(
                f"{names[differs.argmax()]!r} has another {column} in an earlier row. Correct it, "
                f"or set `item=` if {listing(key)} does not name the items.",
                int(differs.argmax()),
            )
    rest = table.keep(~pd.Index(names).duplicated())
    rest.cells = rest.cells.drop(columns=table.find((*RUN_NAMES, *MODEL_NAMES)))
    return rest
