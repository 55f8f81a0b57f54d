"""Shared by the readers whose logs hold one record of named scores per frame."""

import io
import re
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from mosbounds.base import InputError
from mosbounds.tables.delimited import count_lines
from mosbounds.tables.files import require_cells
from pooling.logs.request import Parsed, Request, Series

_LONGEST_LINE = 1 << 20
# Where the record is (for messages), its frame number, and its scores.
Record = tuple[str, Any, Mapping[str, Any]]


def to_float(value: Any, source: str, place: str) -> float:
    try:
        if isinstance(value, bool):
            raise TypeError
        return np.nan if value is None or value == "-nan(ind)" else float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{source}, {place}: {value!r:.40} is not a number.") from None


def collect(
    records: Iterable[Record],
    request: Request,
    headline: str | None = None,
    present: Sequence[str] = (),
) -> Parsed:
    """Keep only the metrics asked for, so that memory follows the number of frames."""
    records = iter(records)
    first = next(records, None)
    if first is None:
        raise InputError(f"{request.source}: the log has no frames.")
    metrics = request.choose(present or list(first[2]), headline)
    cells = array("d")
    for n_frames, (place, number, scores) in enumerate(chain([first], records), start=1):
        require_cells(request.source, 0, n_frames)
        cells.extend(
            to_float(x, request.source, place) for x in (number, *map(scores.get, metrics))
        )
    numbers, *columns = np.reshape(cells, (-1, 1 + len(metrics))).T
    return [[Series(name, values, numbers)] for name, values in zip(metrics, columns, strict=True)]


def truncated(source: str, place: str) -> InputError:
    return InputError(f"{source}, {place}: the log is cut short or damaged. Run the tool again.")


def _shape(line: bytes) -> bytes:
    """Return the line without spaces, signs and whole numbers, but with its counts of decimals."""
    decimals_as_dots = re.sub(rb"\.[0-9]*", lambda found: b"." * len(found[0]), line)
    return re.sub(rb"[0-9\s-]", b"", decimals_as_dots)


def numbered_lines(data: bytes, source: str) -> Iterator[tuple[str, str]]:
    """Yield the non-empty lines.

    A last line without a line end must end as its likes before it do.
    """
    if not data[-1:].isspace():
        *earlier, last = (_shape(line) for line in data[-_LONGEST_LINE:].splitlines()[-60:])
        if last not in earlier and any(shape.startswith(last) for shape in earlier):
            raise truncated(source, f"line {count_lines(data) + 1}")
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8")
    for number, line in enumerate(iter(partial(text.readline, _LONGEST_LINE), ""), start=1):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"{source}, line {number}: longer than the limit of 1 MiB.")
        if line.strip():
            yield f"line {number}", line.strip()


def with_same_fields(records: Iterable[Record], source: str) -> Iterator[Record]:
    fields = None
    for record in records:
        fields = fields or record[2].keys()
        if record[2].keys() != fields:
            raise truncated(source, record[0])
        yield record
