"""Shared by the readers whose logs hold one record of named scores per frame."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np

from pooling.errors import InputError
from pooling.logs.request import Parsed, Request, Series

# Where the record is (for messages), its frame number, and its scores.
Record = tuple[str, Any, Mapping[str, Any]]


def to_float(value: Any, source: str, place: str) -> float:
    try:
        if isinstance(value, bool):
            raise TypeError
        return np.nan if value is None or value == "-nan(ind)" else float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{source}, {place}: {value!r:.40} is not a number.") from None


def collect(records: Iterable[Record], request: Request, headline: str | None = None) -> Parsed:
    """Keep only the metrics asked for, so that memory follows the number of frames."""
    records = iter(records)
    first = next(records, None)
    if first is None:
        raise InputError(f"{request.source}: the log has no frames.")
    metrics = request.choose(list(first[2]), headline)
    rows = [
        [to_float(value, request.source, place) for value in (number, *map(scores.get, metrics))]
        for place, number, scores in chain([first], records)
    ]
    numbers, *columns = np.array(rows).T
    return [[Series(name, values, numbers)] for name, values in zip(metrics, columns, strict=True)]


def truncated(source: str, place: str) -> InputError:
    return InputError(f"{source}, {place}: the log is cut short or damaged. Run the tool again.")


def _shape(line: bytes) -> bytes:
    """The line without spaces, signs and whole numbers, but with its counts of decimals."""
    decimals_as_dots = re.sub(rb"\.[0-9]*", lambda found: b"." * len(found[0]), line)
    return re.sub(rb"[0-9\s-]", b"", decimals_as_dots)


def numbered_lines(data: bytes, source: str) -> Iterator[tuple[str, str]]:
    """Non-empty lines. A last line without a line end must end as its likes before it do."""
    lines = data.splitlines()
    if not data[-1:].isspace():
        *earlier, last = (_shape(line) for line in lines[-60:])
        if last not in earlier and any(shape.startswith(last) for shape in earlier):
            raise truncated(source, f"line {len(lines)}")
    for number, line in enumerate(lines, start=1):
        if line.strip():
            yield f"line {number}", line.decode().strip()


def with_same_fields(records: Iterable[Record], source: str) -> Iterator[Record]:
    fields = None
    for record in records:
        fields = fields or record[2].keys()
        if record[2].keys() != fields:
            raise truncated(source, record[0])
        yield record
