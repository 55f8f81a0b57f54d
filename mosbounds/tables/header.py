"""Finding the header among a sheet's rows."""

import statistics
from bisect import bisect_left
from collections import Counter

import numpy as np
import pandas as pd

from mosbounds.base import InputError, listing
from mosbounds.tables.delimited import Row
from mosbounds.tables.files import require_cells
from mosbounds.tables.table import BLANKS, Table, is_number, simplify
from mosbounds.tables.vocabulary import HEADER_WORDS, ITEM_NAMES

LONE_COLUMN = "value"


def table_from_rows(rows: list[Row], source: str, row_word: str, separator: str = "") -> Table:
    """Find the header among the rows, and make a table.

    Rows without a ``separator`` are a sheet's, and may end anywhere.
    """
    if not rows:
        raise InputError(f"{source}: the file is empty.")
    rows, notes = _with_one_header_row(rows)
    start = _header_position(rows)
    (line, header), body = rows[start], rows[start + 1 :]
    first = "header"
    if _extent(header) == 1 and is_number(header[0]):
        header, body = [LONE_COLUMN], rows[start:]
    elif body and _looks_like_data(header, body[0][1]):
        if _extent(header) > 2 or is_number(header[0]) or simplify(header[0]) in ITEM_NAMES:
            raise InputError(
                f"{source}, {row_word} {line}: this looks like data, but a header should come "
                "first. Add a row that names every column."
            )
        header, body, first = ["name", "score"], rows[start:], "data"
        notes.append("There is no header: each row is a name and a score.")
    if start:
        notes.insert(0, f"Skipped {start} title row(s) above the {first}.")
    if not body:
        raise InputError(f"{source}: there are no rows below the header.")
    width = _extent(header)
    names = {i: name for i, name in enumerate(header) if name}
    unnamed = [i for i in range(width) if not header[i]]
    for number, cells in body:
        if cells == header:
            raise InputError(f"{source}, {row_word} {number}: the header is repeated. Remove it.")
        surplus = {i: cell for i, cell in enumerate(cells[width:], width) if cell}
        if any(is_number(x) or (separator and i >= len(header)) for i, x in surplus.items()):
            raise InputError(
                f"{source}, {row_word} {number}: {_extent(cells)} cells, but the header names "
                f"{width}. Name every column, and quote any cell that holds the separator, such "
                "as a decimal comma."
            )
        inner = (i for i in unnamed[: bisect_left(unnamed, len(cells))] if cells[i])
        names.update((i, f"Unnamed: {i}") for i in (*inner, *surplus))
    require_cells(source, len(names) * len(body), n_columns=len(names))
    columns = {
        i: np.array([cells[i] if i < len(cells) else "" for _, cells in body], dtype=object)
        for i in sorted(names)
    }
    frame = pd.DataFrame(columns, [number for number, _ in body], dtype=object)
    if separator and (short := [number for number, cells in body if len(cells) < width]):
        notes.append(f"Cells missing from the end of {row_word} {listing(short)} count as empty.")
    frame = frame.set_axis([names[i] for i in columns], axis=1)
    return checked(Table(frame, source, row_word, separator, notes))


def _with_one_header_row(rows: list[Row]) -> tuple[list[Row], list[str]]:
    """Join a header of two rows into one.

    Where a heading spans several columns, the row below it names each of them.

    Such a name stands alone if no other column has it, and otherwise follows its heading.
    """
    for position in range(min(_header_position(rows) + 1, len(rows) - 2)):
        (line, upper), (_, lower), (_, below) = rows[position : position + 3]
        width = max(_extent(upper), _extent(lower))
        upper, lower = ([*cells, *[""] * width][:width] for cells in (upper, lower))
        headings = (
            pd.Series([x or None for x in upper], dtype="string").ffill().fillna("").to_list()
        )
        names = ["" if name == top else name for top, name in zip(upper, lower, strict=True)]
        spanned = (k for k in range(1, width) if names[k] and names[k - 1])
        if not any(headings[k] == headings[k - 1] != "" for k in spanned):
            continue
        # pandas gives the index's names a third row.
        has_index_row = (
            not upper[0] and not any(upper[: _extent(below)]) and len(rows) > position + 3
        )
        if has_index_row:
            names[: _extent(below)] = below[: _extent(below)]
        elif not _are_two_header_rows(upper, names, below):
            continue
        counts = Counter(name or heading for name, heading in zip(names, headings, strict=True))
        header = [
            name if name and counts[name] == 1 else f"{heading} {name}".strip()
            for heading, name in zip(headings, names, strict=True)
        ]
        rest = rows[position + 2 + has_index_row :]
        return [*rows[:position], (line, header), *rest], ["The header has two rows."]
    return rows, []


def _are_two_header_rows(upper: list[str], names: list[str], data: list[str]) -> bool:
    """Tell two header rows from a title above a header, even one that starts with a saved index,
    and from a row of data.
    """
    if len(set(upper) - {""}) < 2:
        return False
    if names[0]:
        filled = list(filter(None, names))
        return (
            not upper[0] and len(set(filled)) < len(filled) and not all(map(is_number, filled[1:]))
        )
    return bool(upper[0]) and not (all(names[1:]) and is_number(data[0]))


def checked(table: Table) -> Table:
    """Refuse a table without rows, or with a column name used twice."""
    if table.cells.empty:
        raise table.error("the table is empty.")
    if repeated := [name for name, count in Counter(table.columns).items() if count > 1]:
        raise table.error(f"more than one column is called {repeated[0]!r}. Rename one.")
    return table


def _extent(cells: list[str]) -> int:
    return max(i for i, cell in enumerate(cells) if cell) + 1


def _header_position(rows: list[Row]) -> int:
    """Return the first row that spans the table, unless a row beside it has a header's
    usual words.
    """
    sample = [cells for _, cells in rows[:200]]
    extent = statistics.median_high(map(_extent, sample))
    filled = statistics.median_high(sum(map(bool, cells)) for cells in sample)
    spanning = (
        position
        for position, cells in enumerate(sample)
        if _extent(cells) >= extent and sum(map(bool, cells)) >= filled - 1
    )
    first = next(spanning, 0)
    for position in (first, first - 1, first + 1, first + 2):
        cells = sample[position] if 0 <= position < len(sample) else []
        is_wide_enough = sum(map(bool, cells)) >= max(filled - 1, min(filled, 2))
        is_text = position == first or not any(
            is_number(x) or x.casefold() in BLANKS - {""} for x in cells
        )
        if is_wide_enough and is_text and not HEADER_WORDS.isdisjoint(map(simplify, cells)):
            return position
    return first


def _looks_like_data(header: list[str], first: list[str]) -> bool:
    pairs = [(name, cell) for name, cell in zip(header, first, strict=False) if is_number(cell)]
    names = [name for name, _ in pairs]
    if not names or not all(map(is_number, names)):
        return False
    # Raters or levels may be numbered in the header, but then as distinct integers in order.
    numbered = len(names) > 1 and all(name.isdecimal() and len(name) < 10 for name in names)
    numbers = [int(name) for name in names] if numbered else []
    return not (numbered and sorted(set(numbers)) in (numbers, numbers[::-1]))
