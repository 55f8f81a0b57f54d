"""Rows from delimited text, whichever separator it was saved with."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from mosbounds.base import InputError
from mosbounds.tables.files import require_cells

Row = tuple[int, list[str]]
SEPARATORS = "\t;|,"
_SAMPLE_BYTES = 1 << 20
_DECIMAL_COMMA = re.compile(r"[+-]?[0-9]+(,[0-9]+)?")


def split_rows(text: bytes, source: str) -> tuple[list[Row], str]:
    """Return each non-empty row of UTF-8 text with its line number, and the separator."""
    separator = _find_separator(text[:_SAMPLE_BYTES])
    n_lines = count_lines(text)
    require_cells(source, text.count(separator.encode()) + n_lines, n_lines)
    try:
        return list(_rows(text, separator)), separator
    except csv.Error as error:
        raise InputError(f"{source}: not readable as a table ({error}). Check quotes.") from None


def count_lines(text: bytes) -> int:
    return max(text.count(b"\n"), text.count(b"\r"))


def _rows(text: bytes, separator: str) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", "replace")  # a sample can end mid-letter
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield reader.line_num, cells


def _find_separator(sample: bytes) -> str:
    """Return the separator that gives the most rows one width; the header's row breaks the tie."""
    lines = sample.decode(errors="replace").split(maxsplit=200)[:200]
    if len(lines) > 1 and "," not in lines[0] and all(map(_DECIMAL_COMMA.fullmatch, lines[1:])):
        return ";"

    def agreement(separator: str) -> int:
        try:
            widths = [len(cells) for _, cells in islice(_rows(sample, separator), 200)]
        except csv.Error:
            return 0
        counts = Counter(width for width in widths if width > 1)
        split = sum(counts.values())
        return split + max(counts.values()) if 2 * split >= len(widths) > 0 else 0

    best = max(SEPARATORS, key=agreement)
    if agreement(best):
        return best
    return " " if agreement(" ") else ","
