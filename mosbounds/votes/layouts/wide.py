"""One row per item and one column per rater, or the other way round."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from mosbounds.votes.layouts.assembly import Reading, collect_votes, finish, one_row_per_item
from mosbounds.votes.layouts.roles import RATER_WORDS, USUAL_NAMES, Roles
from pooling.errors import listing
from pooling.tables.items import (
    CONDITION_NAMES,
    ITEM_NAMES,
    SOURCE_NAMES,
    is_unnamed,
    named_columns,
    saved_index,
)
from pooling.tables.table import Table, simplify

RATER_PREFIXES = {*USUAL_NAMES["rater"], "r", "s", "u", "p", "l", "sub", "subj", "obs"}
VOTE_PREFIXES = {"", "v", "os", "votes", *USUAL_NAMES["vote"]}
_ATTRIBUTES = (
    *(*ITEM_NAMES, *SOURCE_NAMES, *CONDITION_NAMES, "srcid", "contentid", "sceneid", "group"),
    *("session", "duration", "bitrate", "fps", "width", "height", "qp", "crf", "level", "median"),
    *("min", "max", "sum", "no", "nr"),
)


def numbered_families(table: Table) -> dict[str, list[tuple[int, str]]]:
    """Columns such as ``user1``, ``user2``, ... with their numbers, by prefix."""
    families = defaultdict(list)
    for name in table.columns:
        found = re.fullmatch(r"(\D*)([0-9]{1,9})", simplify(name))
        if found and not is_unnamed(name):
            families[found[1]].append((int(found[2]), name))
    return dict(families)


def numbered_raters(table: Table) -> list[str]:
    families = numbered_families(table)
    for prefixes in (RATER_PREFIXES, VOTE_PREFIXES):
        names = [name for prefix in families if prefix in prefixes for _, name in families[prefix]]
        if len(names) > 1:
            return names
    return []


def named_raters(table: Table, roles: Roles) -> list[str]:
    """Every numeric column that has no other known meaning."""
    others = {*roles.summary_columns(table), *table.find(_ATTRIBUTES)}
    others |= set(named_columns(table, roles.item or []))
    free = [name for name in table.columns if name not in others and not is_unnamed(name)]
    return [name for name in free if table.is_numeric(name)]


def read_wide(table: Table, roles: Roles) -> Reading:
    if row_names := _raters_in_rows(table, roles):
        return _read_transposed(table, roles, row_names)
    if roles.columns is not None:
        columns = named_columns(table, roles.columns)
    elif not (columns := numbered_raters(table)):
        columns = named_raters(table, roles)
        for name in columns:
            if roles.scale.excludes(table.numbers(name, roles.missing)).mean() > 0.5:
                raise table.error(
                    f"most of column {name!r} is off the scale {roles.scale}. Set `scale=`, name "
                    "the raters' columns with `columns=`, or set `vote=` or `mos=`."
                )
    if len(columns) < (1 if roles.columns else 2):
        raise table.error(
            f"found no votes among {listing(table.columns)}. Name the column with `vote=` or "
            "`mos=`, or the raters' columns with `columns=`."
        )
    key, names = one_row_per_item(table, roles, columns)
    votes = _melt(table, roles, columns, names, "item", "rater")
    layout = f"one column per rater ({listing(columns, 3)})"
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
    if roles.item is not None or table.find(ITEM_NAMES) or numbered_raters(table):
        return None
    first = next((name for name in table.columns if name not in saved_index(table)), None)
    pattern = rf"(?i)({'|'.join(RATER_WORDS)})[ _-]?\d+"
    if first and table.text(first).str.fullmatch(pattern).all():
        return first
    return roles.column(table, "rater")


def _read_transposed(table: Table, roles: Roles, rater: str) -> Reading:
    columns = [name for name in named_raters(table, roles) if name != rater]
    columns = columns if roles.columns is None else named_columns(table, roles.columns)
    raters = table.keys([rater], "rater")
    if not columns or not raters.is_unique:
        raise table.error("cannot tell the items from the votes. Set `item=` and `vote=`.")
    votes = _melt(table, roles, columns, raters, "rater", "item")
    header = Table(pd.DataFrame({"the header": columns}, dtype=object), table.source, "item")
    header.notes = table.notes
    if others := [name for name in table.columns if name not in (rater, *columns)]:
        header.notes.append(f"Not read as items: {listing(others)}.")
    test = collect_votes(header, roles, pd.Series(columns, dtype=object), votes)
    return finish(header, test, ["the header"], [], f"one row per rater, named in {rater}")
