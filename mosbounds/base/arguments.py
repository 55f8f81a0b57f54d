"""Reading and checking the values that a user gives to a function's options."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

from mosbounds.base.errors import InputError, listing

NONE = "none"  # given to an option that names a column, it says that there is no such column


def is_none(given: object) -> bool:
    """Tell whether an option says "none": in any letter case, or alone in a list as flags come."""
    if isinstance(given, list | tuple) and len(given) == 1:
        given = given[0]
    return isinstance(given, str) and given.strip().casefold() == NONE


def as_list(given: Any) -> list[Any]:
    """List several things, or the one that was given alone."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def require_result(value: object, kind: type | tuple[type, ...], maker: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"Expected the result of {maker}, not {type(value).__name__}.")


def require_choice(kind: str, name: object, choices: Iterable[str]) -> None:
    choices = list(choices)
    if name not in choices:
        raise InputError(f"Unknown {kind} {name!r}. Choose from: {listing(choices, 60)}.")


def require_positive(name: str, value: float | None) -> None:
    """Check an option that may be left out."""
    if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise InputError(f"`{name}=` must be a number above 0, not {value!r}.")
