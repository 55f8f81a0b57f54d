"""The errors that bad input raises, and helpers that word them.

Messages write an option as `` `name=` `` or `` `name=value` ``; the command line shows that as
``--name`` or ``--name value``.
"""

from collections.abc import Callable, Iterable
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


def labelled(name: str, text: str) -> str:
    """Start a text with the name of its test or scale. The only one has the empty name."""
    return f"{name}: {text}" if name else text


def counted(n: int, noun: str) -> str:
    return f"{n} {noun}" if n == 1 else f"{n} {noun}s"


def option(name: str, value: object) -> str:
    """Write an option with its value, ready to be copied from a message."""
    return f"`{name}={value!r}`"


def all_or_error(*steps: Callable[[], Any]) -> list[Any]:
    """Return each step's result; or one error with all their problems, which saves the user a
    round.
    """
    results, problems = [], []
    for step in steps:
        try:
            results.append(step())
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(dict.fromkeys(problems)))
    return results
