"""The errors that bad input raises, and helpers that word them.

Messages write an option as `` `name=` `` or `` `name=value` ``; the command line shows that as
``--name`` or ``--name value``.
"""

import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any


class InputError(ValueError):
    """Input that cannot be used. The message names the place and the mend.

    Examples
    --------
    >>> import pooling
    >>> try:
    ...     pooling.mean([])
    ... except pooling.InputError as error:
    ...     print(error)
    mean: the clip has no frames.
    """


class DomainError(InputError):
    """A score for which a rule is not defined.

    Examples
    --------
    >>> import pooling
    >>> try:
    ...     pooling.harmonic_mean([8.0, -0.5])
    ... except pooling.DomainError as error:
    ...     print(error)
    harmonic_mean: needs scores of 0 or more, but one is -0.5.
    """


def listing(names: Iterable[object], most: int = 8) -> str:
    """Join names for a message, counting those that do not fit."""
    names = [str(name) for name in names]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(name[:120] for name in names[:most]) + more


def option(name: str, value: object) -> str:
    """An option with its value, ready to be copied from a message."""
    return f"`{name}={value!r}`"


def all_or_error(*steps: Callable[[], Any]) -> list[Any]:
    """Each step's result; or one error with all their problems, which saves the user a round."""
    results, problems = [], []
    for step in steps:
        try:
            results.append(step())
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))
    return results


def require_result(value: object, kind: type | tuple[type, ...], maker: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"Expected the result of {maker}, not {type(value).__name__}.")


def require_choice(kind: str, name: object, choices: Iterable[str]) -> None:
    choices = list(choices)
    if name not in choices:
        raise InputError(f"Unknown {kind} {name!r}. Choose from: {listing(choices, 60)}.")


def require_positive(name: str, value: float | None) -> None:
    """Of an option that may be left out."""
    if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise InputError(f"`{name}=` must be a number above 0, not {value!r}.")
