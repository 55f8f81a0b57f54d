"""The rows of an xlsx workbook's sheet of data."""

import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from typing import Any

from mosbounds.base import InputError, listing
from mosbounds.tables.delimited import Row
from mosbounds.tables.files import MAX_TABLE_BYTES, require_cells, require_size
from mosbounds.tables.header import table_from_rows
from mosbounds.tables.table import Table, as_text, is_number

# openpyxl's streaming reader, which alone keeps memory in bounds, reports neither of these.
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCALCULATED = re.compile(
    rb'<(?:\w+:)?c\s(?![^>]*t="str")[^>]*?\br="(\w+)"[^>]*><(?:\w+:)?f\b[^>]*>'
    rb"(?:[^<]*</(?:\w+:)?f>)?(?:<(?:\w+:)?v\s*/>|<(?:\w+:)?v></(?:\w+:)?v>)?</(?:\w+:)?c>"
)


def table_from_workbook(data: bytes, source: str, sheet: str | None) -> Table:
    import openpyxl

    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        require_size(source, unpacked, MAX_TABLE_BYTES)
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            page = _data_sheet(book.worksheets, source, sheet)
            source = f"{source}, sheet {page.title!r}" if len(book.worksheets) > 1 else source
            rows = _rows(page, source)
            with page._get_source() as part:
                xml = part.read()
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl has no one error type for a damaged file
        raise InputError(f"{source}: not a readable xlsx workbook ({error}).") from None
    if found := _UNCALCULATED.search(xml):
        raise InputError(
            f"{source}, cell {found[1].decode()}: its formula was never calculated, so it has no "
            "value. Open the workbook in a spreadsheet program and save it."
        )
    _fill_merged(rows, [found[1].decode() for found in _MERGED.finditer(xml)], source)
    return table_from_rows(rows, source, "row")


def _data_sheet(pages: list[Any], source: str, sheet: str | None) -> Any:
    """Choose the sheet to read.

    Hidden sheets are read only by name, and a sheet of remarks makes no second reading.
    """
    if sheet is None:
        shown = [page for page in pages if page.sheet_state == "visible"] or pages
        heads = {page: _rows(page, source, 200) for page in shown} if len(shown) > 1 else {}
        filled = [page for page in shown if heads.get(page, True)] or shown[:1]
        rows = {page: [row for _, row in heads.get(page, [])] for page in filled}
        numeric = [page for page in filled if sum(any(map(is_number, x)) for x in rows[page]) > 1]
        chosen = filled if len(filled) == 1 else numeric
    else:
        chosen = [page for page in pages if page.title == sheet]
    if len(chosen) != 1:
        titles = listing(page.title for page in pages)
        raise InputError(f"{source}: set `sheet=` to one of its sheets: {titles}.")
    return chosen[0]


def _rows(page: Any, source: str, most: int | None = None) -> list[Row]:
    """Read a sheet's rows as text.

    Each row ends at its own last cell, so one stray cell does not widen them all.
    """
    page.reset_dimensions()  # some writers store a wrong size, which would cut rows off
    rows, n_cells = [], 0
    for number, values in enumerate(page.iter_rows(max_row=most, values_only=True), start=1):
        n_cells += len(values)
        require_cells(source, n_cells, number)
        cells = ["" if value is None else as_text(value) for value in values]
        if any(cells):
            rows.append((number, cells))
    return rows


def _fill_merged(rows: list[Row], ranges: list[str], source: str) -> None:
    """Copy each merged cell's value down its rows.

    A cell that is merged across the columns is a title or a heading.
    """
    from openpyxl.utils import range_boundaries

    numbers = [number for number, _ in rows]
    n_cells = 0
    for column, top, _, bottom in map(range_boundaries, ranges):
        start = bisect_left(numbers, top)
        end = bisect_right(numbers, bottom)
        if start < end and numbers[start] == top and column <= len(rows[start][1]):
            for _, cells in rows[start + 1 : end]:
                n_cells += max(column - len(cells), 1)
                require_cells(source, n_cells)
                cells += [""] * (column - len(cells))
                cells[column - 1] = rows[start][1][column - 1]
