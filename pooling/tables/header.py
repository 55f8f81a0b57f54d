"""Finding the header among a sheet's rows."""

import statistics
from collections import Counter

import pandas as pd

from pooling.errors import InputError, listing
from pooling.tables.delimited import Row
from pooling.tables.items import ITEM_NAMES
from pooling.tables.table import BLANKS, Table, is_number, simplify

LONE_COLUMN = "value"
_HEADER_WORDS = {*ITEM_NAMES, "frame", "mos"}


def table_from_rows(rows: list[Row], source: str, row_word: str, separator: str = "") -> Table:
    if not rows:
        raise InputError(f"{source}: the file is empty.")
    start = _header_position(rows)
    (line, header), body = rows[start], rows[start + 1 :]
    if _extent(header) == 1 and is_number(header[0]):
        header, body = [LONE_COLUMN], rows[start:]
    elif body and _looks_like_data(header, body[0][1]):
        raise InputError(
            f"{source}, {row_word} {line}: this looks like data, but a header should come first. "
            "Add a row that names every column."
        )
    if not body:
        raise InputError(f"{source}: there are no rows below the header.")
    width = len(header)
    for number, cells in body:
        if any(cells[width:]):
            raise InputError(
                f"{source}, {row_word} {number}: {_extent(cells)} cells, but the header has "
                f"{width}. Quote any cell that holds the separator, such as a decimal comma."
            )
        if cells == header:
            raise InputError(f"{source}, {row_word} {number}: the header is repeated. Remove it.")
    frame = pd.DataFrame(
        [cells if len(cells) == width else (cells + [""] * width)[:width] for _, cells in body],
        index=[number for number, _ in body],
        dtype=object,
    )
    filled = [i for i, name in enumerate(header) if name or (frame[i] != "").any()]
    frame = frame[filled].set_axis([header[i] or f"Unnamed: {i}" for i in filled], axis=1)
    notes = [f"Skipped {start} title row(s) above the header."] if start else []
    if short := [number for number, cells in body if len(cells) < _extent(header)]:
        notes.append(f"Cells missing from the end of {row_word} {listing(short)} count as empty.")
    return checked(Table(frame, source, row_word, separator, notes))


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
    """The first row that spans the table, unless a row beside it has a header's usual words."""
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
        if is_wide_enough and is_text and not _HEADER_WORDS.isdisjoint(map(simplify, cells)):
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
