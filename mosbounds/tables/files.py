"""Bytes, text and JSON from a user's file, within the stated limits."""

import codecs
import gzip
import os
import re
import zlib
from pathlib import Path
from typing import Any

import charset_normalizer
import msgspec

from mosbounds.base import InputError

PathLike = str | os.PathLike[str]
# Whatever is within these is read in under 2 GB, which tests/benchmarks measures.
MAX_LOG_BYTES = 512 << 20
MAX_TABLE_BYTES = 128 << 20
MAX_CELLS = 8_000_000
MAX_ROWS = 2_000_000  # or frames of one log
MAX_COLUMNS = 20_000
MAX_ITEMS = 1_000_000

_BARE_NUMBER = re.compile(rb"(?<=[:,\[\s])(-?)(nan(?:\(ind\))?|inf(?:inity)?)(?=\s*[,\]}])", re.I)


def read_bytes(path: PathLike, limit: int) -> bytes:
    """Return the file's content, decompressed if it is gzipped."""
    try:
        require_size(path, os.path.getsize(path), limit)
        with open(path, "rb") as file:
            if file.peek(2)[:2] != b"\x1f\x8b":
                data = Path(path).read_bytes() if os.path.isfile(path) else file.read(limit + 1)
                require_size(path, len(data), limit)  # a pipe has no size until it is read
                return data
            with gzip.open(file) as unzipped:
                size = unzipped.seek(limit + 1)  # measures without holding anything
                require_size(path, size, limit)
                unzipped.seek(0)
                return unzipped.read(size)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path}: the gzip data is cut short or damaged.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None


def require_size(path: PathLike, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{path}: the content is larger than the limit of {limit >> 20} MiB. Split the file."
        )


def require_cells(path: PathLike, n_cells: int, n_rows: int = 0, n_columns: int = 0) -> None:
    for count, most, what in (
        (n_cells, MAX_CELLS, "cells or values"),
        (n_rows, MAX_ROWS, "rows or frames"),
        (n_columns, MAX_COLUMNS, "columns"),
    ):
        if count > most:
            raise InputError(f"{path}: the content passes the limit of {most:,} {what}. Split it.")


def as_utf8(data: bytes, source: PathLike, encoding: str | None = None) -> bytes:
    """Decode text, and return it as UTF-8.

    Valid UTF-8 stays that; other text is UTF-16, or in ``encoding`` (default Windows-1252).
    """
    try:
        other = codecs.lookup(encoding or "cp1252").name
    except LookupError:
        raise InputError(f"`encoding=` must be like cp1251 or gbk, not {encoding!r}.") from None
    require_size(source, len(data), MAX_TABLE_BYTES)
    readings = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", other], threshold=1e9, preemptive_behaviour=False
    )
    texts = [each for each in readings if "\0" not in str(each)]
    if not texts:
        raise InputError(f"{source}: this is not text in UTF-8 or {other}. Set `encoding=`.")
    return str(min(texts, key=lambda each: "utf_8" not in each.could_be_from_charset)).encode()


def decode_json(data: bytes, source: PathLike, shape: Any = Any) -> Any:
    """Decode JSON, accepting the bare ``nan`` and ``Infinity`` that quality tools write."""
    if shape in (Any, dict):  # every value becomes an object
        require_cells(source, sum(map(data.count, (b",", b"[", b"{", b":"))))
    try:
        try:
            return msgspec.json.decode(data, type=shape, strict=False)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            return msgspec.json.decode(_without_bare_numbers(data), type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{source}: unexpected content: {error}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{source}: the JSON is cut short or damaged ({error}).") from None
    except RecursionError:
        raise InputError(f"{source}: the JSON is nested deeper than the limit.") from None


def _without_bare_numbers(data: bytes) -> bytearray:
    """Respell the bare nan and infinities that JSON lacks.

    Built in one piece: ``re.sub`` would hold a large log three times.
    """
    mended = bytearray()
    view = memoryview(data)
    end = 0
    for bare in _BARE_NUMBER.finditer(data):
        mended += view[end : bare.start()]
        mended += b"null" if bare[2][:1] in b"nN" else b'"' + bare[1] + b'inf"'
        end = bare.end()
    mended += view[end:]
    return mended
