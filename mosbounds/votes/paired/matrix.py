"""A matrix of counts, in which the row beat the column."""

from dataclasses import replace

import numpy as np

from mosbounds.base import Floats, Mask
from mosbounds.tables.names import comparable
from mosbounds.tables.table import Table
from mosbounds.tables.vocabulary import CONTENT_NAMES

_MOST_OTHER_COLUMNS = 3


def matrix_labels(table: Table) -> str | None:
    """Return the column that names the rows like the other columns, if there is one."""
    header = {comparable(name): name for name in table.columns}
    for name in dict.fromkeys([*table.columns[:2], *table.columns[-1:]]):
        labels = table.keep(np.arange(len(table.cells)) < 2000).text(name)
        named = [header.get(comparable(x), name) for x in labels.unique()]
        is_enough = len(named) >= max(2, len(table.columns) - _MOST_OTHER_COLUMNS)
        # A trial's choice, "left" or "right", names columns too, but it repeats.
        repeats = (labels == labels.shift()).any()
        if is_enough and name not in named and not repeats and any(map(table.is_numeric, named)):
            return name
    return None


def _has_margins(counts: Floats, is_last: Mask) -> bool:
    """Tell whether the last column and its rows sum up the others. No condition beats itself."""
    sums_rows = np.array_equal(counts[:, -1], counts[:, :-1].sum(axis=1))
    sums_columns = np.array_equal(counts[is_last].sum(axis=0), counts[~is_last].sum(axis=0))
    return counts.shape[1] > 2 and sums_rows and sums_columns and bool(counts[is_last, -1].any())


def rows_of_matrix(table: Table, label: str) -> Table:
    """Make a row for each cell. The matrices of several sources may stand one below the other."""
    header = {comparable(name): name for name in table.columns}
    labels = table.text(label).map(lambda x: x if x in table.cells else header.get(comparable(x)))
    conditions = [name for name in table.columns if name in set(labels)]
    others = [name for name in table.columns if name not in (label, *conditions)]
    for name in (x for x in others if table.is_numeric(x) and x not in table.find(CONTENT_NAMES)):
        raise table.error(
            f"the matrix has a column {name!r}, but no such row. Remove it, or add the row."
        )
    counts = np.nan_to_num(np.column_stack([table.numbers(name) for name in conditions]))
    if _has_margins(counts, labels.to_numpy() == conditions[-1]):
        table.notes.append(f"Not a condition, but the total of the rest: {conditions[-1]}.")
        is_data = (labels != conditions[-1]).to_numpy()
        table = table.keep(is_data)
        labels = labels[is_data]
        conditions, counts = conditions[:-1], counts[is_data, :-1]
    row, column = np.indices(counts.shape).reshape(2, -1)
    sides = {"first": labels.to_numpy()[row], "second": np.array(conditions, dtype=object)[column]}
    rows = table.cells[others].iloc[row].assign(**sides, wins_first=counts.ravel(), wins_second=0.0)
    rows = rows.astype(dict.fromkeys(sides, object))
    return replace(table, cells=rows[rows["first"] != rows["second"]])
