"""A Table from a file (delimited text, xlsx, JSON records) or from data in memory."""

import io
import os
import warnings
import zipfile
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pooling.errors import InputError, listing
from pooling.files import MAX_TABLE_BYTES, decode, decode_json, read_bytes, require_size
from pooling.tables.delimited import split_rows
from pooling.tables.header import checked, table_from_rows
from pooling.tables.table import Table, as_text, is_number

JsonReader = Callable[[Any, str], Table]


def table_from_records(document: Any, source: str) -> Table:
    """A list of objects, alone or as the only such list in an object."""
    candidates = document.values() if isinstance(document, dict) else [document]
    lists = [
        part
        for part in candidates
        if isinstance(part, list) and part and all(isinstance(row, dict) for row in part)
    ]
    if len(lists) != 1:
        raise InputError(f"{source}: expected one list of JSON objects, an object for each row.")
    return table_from_frame(pd.DataFrame(lists[0], dtype=object), source, "record")


def read_table(
    source: Any, sheet: str | None = None, from_json: JsonReader = table_from_records
) -> Table:
    if isinstance(source, pd.Series):
        source = source.to_frame()
    if isinstance(source, pd.DataFrame):
        return table_from_frame(source, "the DataFrame")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a path or a DataFrame, not {type(source).__name__}.")
    return table_from_bytes(read_bytes(source, MAX_TABLE_BYTES), str(source), sheet, from_json)


def table_from_bytes(
    data: bytes, source: str, sheet: str | None = None, from_json: JsonReader = table_from_records
) -> Table:
    require_size(source, len(data), MAX_TABLE_BYTES)
    if data.startswith(b"PK\x03\x04"):
        return _table_from_workbook(data, source, sheet)
    text = decode(data, source)
    if text.lstrip()[:200].lstrip("[ \t\r\n").startswith("{"):
        return from_json(decode_json(text.encode(), source), source)
    rows, separator = split_rows(text, source)
    return table_from_rows(rows, source, "line", separator)


def table_from_frame(frame: pd.DataFrame, source: str, row_word: str = "row") -> Table:
    if isinstance(frame.columns, pd.MultiIndex):  # as from pivot or agg: the innermost name tells
        frame = frame.set_axis(
            [next((x for x in name[::-1] if x != ""), "") for name in frame], axis=1
        )
    index = frame.index
    labelled = any(name is not None for name in index.names) or index.dtype.kind not in "iu"
    if labelled and not set(index.names) & set(frame.columns):
        names = [f"Unnamed: {i}" if name is None else name for i, name in enumerate(index.names)]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    columns: Mapping[int, Any] = {
        i: cells.to_numpy()
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf"
        else pd.Series([as_text(cell) for cell in cells.to_list()], dtype=object)
        for i, (_, cells) in enumerate(frame.items())
    }
    cells = pd.DataFrame(columns).set_axis([as_text(name) for name in frame.columns], axis=1)
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    empty = (cells.isna() | (cells == "")).all(axis=1) & (len(columns) > 1)
    return checked(Table(cells[~empty], source, row_word))


def _table_from_workbook(data: bytes, source: str, sheet: str | None) -> Table:
    import openpyxl

    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        require_size(source, unpacked, MAX_TABLE_BYTES)
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {page.title: _sheet_rows(page) for page in book.worksheets}
    except InputError:
        raise
    except Exception as error:  # openpyxl has no one error type for a damaged file
        raise InputError(f"{source}: not a readable xlsx workbook ({error}).") from None
    filled = [title for title, rows in sheets.items() if rows]
    if sheet is None and len(filled) <= 1:
        return table_from_rows(sheets[filled[0]] if filled else [], source, "row")
    # A sheet of remarks beside the data makes no second reading.
    tables = [
        name for name in filled if sum(any(map(is_number, row)) for _, row in sheets[name]) > 1
    ]
    sheet = tables[0] if sheet is None and len(tables) == 1 else sheet
    if sheet not in filled:
        raise InputError(f"{source}: set `sheet=` to one of its sheets: {listing(filled)}.")
    return table_from_rows(sheets[sheet], f"{source}, sheet {sheet!r}", "row")


def _sheet_rows(page: Any) -> list[tuple[int, list[str]]]:
    page.reset_dimensions()  # some writers store a wrong size, which would cut rows off
    rows = [
        (number, [as_text(cell) for cell in cells])
        for number, cells in enumerate(page.iter_rows(values_only=True), start=1)
        if any(as_text(cell) for cell in cells)
    ]
    width = max((len(cells) for _, cells in rows), default=0)
    return [(number, cells + [""] * (width - len(cells))) for number, cells in rows]
