"""Array types and checks shared by the numeric kernels."""

from collections.abc import Hashable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from mosbounds.base.errors import InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Labelled(Protocol):
    """An xarray DataArray, without the cost of importing xarray."""

    @property
    def dims(self) -> tuple[Hashable, ...]: ...


def as_floats(values: Any, what: str) -> Floats:
    """Convert to float64; masked entries become NaN rather than the values they hide."""
    try:
        if hasattr(values, "filled"):
            values = values.astype(float).filled(np.nan)
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{what} must be numbers, in rows of equal length.") from None


def as_vector(values: Any, what: str) -> Floats:
    """Convert to finite numbers, from one row or one column."""
    array = as_floats(values, what)
    if array.size != max(array.shape, default=1):
        raise InputError(f"{what} must be one row or column of numbers, not {array.shape}.")
    if not (finite := np.isfinite(array := array.ravel())).all():
        raise InputError(f"{what} are not finite at position {np.argmin(finite)}.")
    return array


def chunks(n_rows: int, row_size: int, budget: int = 1 << 16) -> list[slice]:
    """Split rows into runs of about ``budget`` elements, which keeps work in the CPU cache."""
    step = max(1, budget // max(1, row_size))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]
