"""Which columns of a table name the item."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from mosbounds.base import Floats, Reading, listing
from mosbounds.tables.files import MAX_ITEMS
from mosbounds.tables.summaries import without_summary_rows
from mosbounds.tables.table import Table, simplify
from mosbounds.tables.vocabulary import (
    CONDITION_NAMES,
    ITEM_NAMES,
    SOURCE_NAMES,
    VAGUE_NAMES,
)


def is_unnamed(column: str) -> bool:
    return re.fullmatch(r"unnamed[0-9]+|index|level0|", simplify(column)) is not None


def saved_index(table: Table) -> list[str]:
    """Find unnamed columns of rising integers, as pandas and R write their row numbers."""
    found = []
    for column in filter(is_unnamed, table.columns):
        if table.text(column).str.fullmatch("0|[1-9][0-9]{0,15}").all():
            values = table.numbers(column)
            if column == table.columns[0] or np.all(np.diff(values) > 0):
                found.append(column)
    return found


def named_columns(table: Table, names: str | Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(table.column, [names] if isinstance(names, str) else names)))


def condition_columns(table: Table) -> list[str]:
    """List the columns that join the item's key wherever one clip occurs under several of their
    values.
    """
    return list(dict.fromkeys(filter(None, [*table.find(CONDITION_NAMES), table.split_by])))


def item_candidates(table: Table, taken: Sequence[str] = ()) -> list[str]:
    """List the columns that could name the item, likeliest first."""
    free = [name for name in table.columns if name not in taken]
    usual = [name for name in table.find(ITEM_NAMES) if name in free]
    if set(usual) - set(table.find(VAGUE_NAMES)):
        return usual
    text = [name for name in free if not table.is_numeric(name) and (table.text(name) != "").any()]
    text += [x for x in free if re.search(r"(?i:[_ .]id)$|[a-z]I[dD]$", x) and x not in text]
    text = [name for name in text if len(table.cells) < 2 or table.text(name).nunique() > 1]
    shared = table.find((*SOURCE_NAMES, *CONDITION_NAMES))
    specific = [name for name in text if name not in (*usual, *shared)]
    if usual or specific:
        return [*usual, *specific]
    # Source and condition may identify an item together; failing that, the row labels do.
    unnamed = [name for name in free if is_unnamed(name)]
    return text if text and not (unnamed and table.cells[text].duplicated().any()) else unnamed


def unique_key(
    table: Table, item: str | Sequence[str] | None, taken: Sequence[str] = ()
) -> list[str]:
    """Find the key of a table that has one row per item."""
    if item is not None:
        options = [named_columns(table, item)]
        options += [[*options[0], table.split_by]] if table.split_by else []
    else:
        single = item_candidates(table, taken)
        single[1:] = [name for name in single[1:] if (table.text(name) != "").all()]
        conditions = [name for name in condition_columns(table) if name not in taken]
        options = [[name] for name in single]
        options += [[name, other] for name in single for other in conditions if other != name]
        if table.split_by:
            options += [[*key, table.split_by] for key in options if table.split_by not in key]
    if not options:
        free = [name for name in table.columns[:3] if name not in taken]
        raise table.question(
            "no column names the items.",
            [Reading("that names them", {"item": x}) for x in free if _could_name(table, x)],
            f"Set `item=` to one of: {listing(table.columns)}.",
        )
    for key in options:
        names = table.keys(key, "item")
        if names.is_unique:
            return key
        if 2 * names.nunique() > len(names) and not condition_columns(table):
            break  # a few repeats are a mistake to report, not a sign of another key
    names = table.keys(options[0], "item")
    row = int(np.argmax(names.duplicated()))
    first = table.cells.index[int(np.argmax(names == names.iloc[row]))]
    fuller = _fuller_key(table, options[0], taken)
    raise table.question(
        f"duplicate item {names.iloc[row]!r}, first on {table.row_word} {first}.",
        [Reading("those columns together name an item", {"item": fuller})] if fuller else [],
        "Remove one, pick rows with `where=`, or set `item=` to all the columns that name an item.",
        row,
    )


def _could_name(table: Table, column: str) -> bool:
    cells = table.text(column)
    return bool(cells.is_unique and not cells.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").any())


def _fuller_key(table: Table, key: list[str], taken: Sequence[str]) -> list[str] | None:
    """Return the key with the fewest more columns, each of few values, that make the
    rows distinct.
    """
    cells = table.cells.iloc[:20_000]
    others = [x for x in table.columns[:100] if x not in (*key, *taken)]
    coarse = [name for name in others if 1 < cells[name].nunique() <= len(cells) / 2][:8]
    keys = ([*key, *more] for size in (1, 2, 3) for more in combinations(coarse, size))
    return next((each for each in keys if not cells.duplicated(each).any()), None)


def with_labels_respelled(table: Table, columns: Sequence[str]) -> Table:
    """Unify the spellings in attributes whose labels group the rows, as a source's or a
    codec's do.
    """
    texts = (name for name in columns if table.cells[name].dtype == object)
    labels = [
        name for name in texts if not table.is_numeric(name) or name in table.find(SOURCE_NAMES)
    ]
    return table.respelled([name for name in labels if not table.cells[name].is_unique])


def require_items(table: Table, n_items: int) -> None:
    if n_items > MAX_ITEMS:
        raise table.error(f"the table passes the limit of {MAX_ITEMS:,} items. Split it.")


def keyed_rows(
    table: Table,
    item: str | Sequence[str] | None,
    taken: Sequence[str],
    values: Floats,
    is_confirmed: bool,
    are_votes: bool = False,
) -> tuple[Table, list[str]]:
    """Return a table of one row per item, without any rows that sum up its ``values``; and its key.

    ``is_confirmed`` says that the user has vouched for the items by setting ``item``.
    """
    require_items(table, len(table.cells))
    labels = named_columns(table, item) if item is not None else item_candidates(table, taken)
    if not labels and table.numbers_its_rows and "row" in table.columns:
        return table, ["row"]
    if labels and values.size:
        label = max(labels[:3], key=lambda name: table.text(name).nunique())
        if_data = None if is_confirmed else {"item": item or label}
        table = without_summary_rows(table, label, values, if_data, are_votes)
    key = unique_key(table, item, taken)
    respelled = table.respelled(key, identify_rows=key)
    return respelled, key if respelled is table else unique_key(respelled, key)
