"""One row per item and one column per rater, or the other way round."""

import numpy as np
import pandas as pd

from mosbounds.votes.layouts.assembly import Reading, collect_votes, finish, one_row_per_item
from mosbounds.votes.layouts.roles import RATER_WORDS, Roles
from mosbounds.votes.layouts.vote_columns import named_raters, numbered_raters, vote_columns
from pooling.errors import listing
from pooling.names import is_media_name
from pooling.tables.items import (
    ITEM_NAMES,
    named_columns,
    saved_index,
)
from pooling.tables.table import Table


def read_wide(table: Table, roles: Roles) -> Reading:
    if row_names := _raters_in_rows(table, roles):
        return _read_transposed(table, roles, row_names)
    columns = vote_columns(table, roles)
    key, names = one_row_per_item(table, roles, columns)
    votes = _melt(table, roles, columns, names, "item", "rater")
    layout = f"one column per rater ({listing(columns, 3 if numbered_raters(table) else 60)})"
    return finish(table, collect_votes(table, roles, names, votes), key, columns, layout)


def _melt(
    table: Table, roles: Roles, columns: list[str], rows: pd.Series, row_is: str, column_is: str
) -> pd.DataFrame:
    values = np.column_stack([roles.votes(table, name) for name in columns])
    labels = {
        row_is: np.repeat(rows.to_numpy(), len(columns)),
        column_is: np.tile(np.array(columns, dtype=object), len(rows)),
    }
    return pd.DataFrame({**labels, "vote": values.ravel()})[["item", "rater", "vote"]]


def _raters_in_rows(table: Table, roles: Roles) -> str | None:
    if roles.item is not None:
        return None
    if isinstance(roles.rater, str) or len(roles.rater or ()) == 1:
        return named_columns(table, roles.rater or ())[0]
    others = [name for name in table.columns if not is_media_name(name)]
    if others and len(table.columns) > 2 * len(others):
        return roles.column(table, "rater") or others[0]
    if table.find(ITEM_NAMES) or numbered_raters(table):
        return None
    first = next((name for name in table.columns if name not in saved_index(table)), None)
    pattern = rf"(?i)({'|'.join(RATER_WORDS)})[ _-]?\d+"
    if first and table.text(first).str.fullmatch(pattern).all():
        return first
    return roles.column(table, "rater")


def _read_transposed(table: Table, roles: Roles, rater: str) -> Reading:
    columns = [name for name in named_raters(table, roles) if name != rater]
    columns = [name for name in columns if is_media_name(name)] or columns
    columns = columns if roles.columns is None else named_columns(table, roles.columns)
    raters = table.keys([rater], "rater")
    if not columns or not raters.is_unique:
        raise table.error(
            f"which of {listing(table.columns)} are the item and the vote? Set `item=` and `vote=`."
        )
    votes = _melt(table, roles, columns, raters, "rater", "item")
    header = Table(pd.DataFrame({"the header": columns}, dtype=object), table.source, "item")
    header.notes = table.notes
    if others := [name for name in table.columns if name not in (rater, *columns)]:
        header.notes.append(f"Not read as items: {listing(others)}.")
    test = collect_votes(header, roles, pd.Series(columns, dtype=object), votes)
    return finish(header, test, ["the header"], [], f"one row per rater, named in {rater}")
