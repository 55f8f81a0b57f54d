"""Bytes, text and JSON from a user's file, within the stated limits."""

import gzip
import os
import re
import zlib
from pathlib import Path
from typing import Any

import charset_normalizer
import msgspec

from pooling.errors import InputError

PathLike = str | os.PathLike[str]
MAX_LOG_BYTES = 2 << 30
MAX_TABLE_BYTES = 256 << 20

_BARE_NUMBER = re.compile(rb"(?<=[:,\[\s])(-?)(nan(?:\(ind\))?|inf(?:inity)?)(?=\s*[,\]}])", re.I)


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The file's content, decompressed if it is gzipped."""
    try:
        require_size(path, os.path.getsize(path), limit)
        with open(path, "rb") as file:
            if file.peek(2)[:2] != b"\x1f\x8b":
                return Path(path).read_bytes() if file.seekable() else file.read(limit)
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


def decode(data: bytes, source: PathLike) -> str:
    text = charset_normalizer.from_bytes(
        data, cp_isolation=["ascii", "utf_8", "utf_16", "cp1252"], threshold=10
    ).best()
    if text is None or "\0" in str(text):
        raise InputError(f"{source}: this is not a text file. Save it as UTF-8.")
    return str(text)


def decode_json(data: bytes, source: PathLike, shape: Any = Any) -> Any:
    """Decode JSON, accepting the bare ``nan`` and ``Infinity`` that quality tools write."""
    try:
        try:
            return msgspec.json.decode(data, type=shape, strict=False)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            return msgspec.json.decode(_BARE_NUMBER.sub(_as_json, data), type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{source}: unexpected content: {error}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{source}: the JSON is cut short or damaged ({error}).") from None
    except RecursionError:
        raise InputError(f"{source}: the JSON is nested deeper than the limit.") from None


def _as_json(bare: re.Match[bytes]) -> bytes:
    return b"null" if bare[2][:1] in b"nN" else b'"' + bare[1] + b'inf"'
