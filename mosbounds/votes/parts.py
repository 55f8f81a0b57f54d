"""A test whose votes come in several files."""

from dataclasses import replace

import pandas as pd

from mosbounds.base import listing
from mosbounds.tables.several_files import FILE_COLUMN, stacked
from mosbounds.tables.table import Table
from mosbounds.votes.layouts.names import USUAL_NAMES
from mosbounds.votes.layouts.vote_columns import numbered_raters


def joined_parts(tables: list[Table], labels: list[str]) -> Table:
    """Files with a column for each of their own raters are joined by item. Others are stacked."""
    table = stacked(tables, labels)
    n_files = (table.cells != "").groupby(table.cells[FILE_COLUMN]).any().sum().drop(FILE_COLUMN)
    shared = list(n_files.index[n_files == len(tables)])
    votes = table.find((*USUAL_NAMES["vote"], *USUAL_NAMES["mos"]))
    if votes and not numbered_raters(table) and not set(votes) & set(shared):
        raise table.error(f"not every file has a column {listing(votes)}. Give them one header.")
    key = [name for name in shared if not table.is_numeric(name)]
    if raters := [name for name in numbered_raters(table) if name in shared]:
        _refuse_shared_items(table, key, raters)
    has_own_columns = (n_files == 1).any() and n_files.isin([1, len(tables)]).all()
    has_row_per_item = bool(shared) and not table.cells.duplicated([*shared, FILE_COLUMN]).any()
    if raters or set(votes) & set(shared) or not (has_own_columns and has_row_per_item):
        return table
    table = table.respelled(key, identify_rows=[*key, FILE_COLUMN])
    item, cells = table.codes(shared), table.cells.drop(columns=FILE_COLUMN)
    joined = cells.mask(cells == "").groupby(item).first().fillna("").astype(object)
    return replace(table, cells=joined.set_axis(cells.index[~pd.Index(item).duplicated()]))


def _refuse_shared_items(table: Table, key: list[str], raters: list[str]) -> None:
    """Two labs' user1 may be two people, or one who came twice."""
    if key and table.cells.drop_duplicates([*key, FILE_COLUMN]).duplicated(key).any():
        raise table.error(
            f"the same items have the same raters' names in several files ({listing(raters, 3)}). "
            "If they are other people, rename their columns. If the same people voted again, save "
            "a row per vote."
        )
