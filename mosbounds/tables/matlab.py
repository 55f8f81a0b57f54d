"""The vectors of a MATLAB .mat file, as the columns of a table."""

import io
import struct
import warnings
import zlib
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.base import InputError, listing
from mosbounds.tables.files import MAX_COLUMNS, require_cells, require_size

_COMPRESSED, _HEADER_BYTES = 15, 128
# SciPy widens what MATLAB stored in single bytes, and makes an object of every cell.
MAX_MAT_BYTES = 32 << 20


def frame_from_mat(data: bytes, source: str) -> tuple[pd.DataFrame, list[str]]:
    """Read a column for each vector, and for each column of a matrix; and notes on what is left
    out.
    """
    from scipy.io import loadmat

    if data.startswith(b"MATLAB 7.3"):
        raise InputError(f"{source}: version 7.3 is not read. In MATLAB, save it with '-v7'.")
    try:
        require_size(source, _unpacked_size(data), MAX_MAT_BYTES)
        with warnings.catch_warnings(action="ignore"):
            variables = _arrays(loadmat(io.BytesIO(data), simplify_cells=True))
    except InputError:
        raise
    except Exception as error:  # SciPy has no one error type for a damaged file
        raise InputError(f"{source}: not a readable .mat file ({error}).") from None
    lengths = {len(x) for x in variables.values() if x.ndim == 1}
    lengths = lengths or {len(x) for x in variables.values() if x.ndim == 2}
    n_rows = max(lengths, default=0)
    columns = {}
    unused = []
    require_cells(source, sum(x.size for x in variables.values()), n_rows)
    for name, values in variables.items():
        if values.ndim == 1 and len(values) == n_rows:
            columns[name] = values
        elif values.ndim == 2 and n_rows in values.shape and values.size <= n_rows * MAX_COLUMNS:
            by_column = values.T if len(values) == n_rows else values
            columns |= {f"{name}{i}": column for i, column in enumerate(by_column, start=1)}
        else:
            unused.append(name)
    notes = [f"Not read, as they do not have {n_rows} rows: {listing(unused)}."] if unused else []
    return pd.DataFrame(columns), notes


def _arrays(variables: dict[str, Any]) -> dict[str, np.ndarray]:
    """Collect numbers and texts by name. A struct's fields stand in for it."""
    found: dict[str, np.ndarray] = {}
    for name, value in variables.items():
        if isinstance(value, dict):
            found |= {f"{name}_{k}" if k in found else k: v for k, v in _arrays(value).items()}
        elif not name.startswith("__"):
            is_plain = isinstance(value, np.ndarray) and value.dtype.kind in "iufUO"
            found[name] = value if is_plain else np.zeros(())
    return found


def _unpacked_size(data: bytes) -> int:
    order = "<" if data[126:128] == b"IM" else ">"
    position = _HEADER_BYTES
    size = 0
    while position + 8 <= len(data) and size <= MAX_MAT_BYTES:
        kind, length = struct.unpack_from(f"{order}II", data, position)
        part = data[position + 8 : position + 8 + length]
        if kind == _COMPRESSED:
            part = zlib.decompressobj().decompress(part, MAX_MAT_BYTES + 1)
        size, position = size + len(part), position + 8 + length
    return size
