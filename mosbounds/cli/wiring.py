"""Turning a function with groups of options into a command, and errors into one message."""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer

from pooling.errors import InputError

_FLAGS = {"groups": "group", "train_groups": "train-group", "grids": "grid", "rng": "seed"}


def command(function: Callable[..., None]) -> Callable[..., None]:
    """A parameter annotated with a dataclass stands for all of that dataclass's options."""
    own = inspect.signature(function).parameters.values()
    groups: dict[str, Any] = {
        each.name: each.annotation for each in own if dataclasses.is_dataclass(each.annotation)
    }
    parameters = [each for each in own if each.name not in groups]
    parameters += [
        each for group in groups.values() for each in inspect.signature(group).parameters.values()
    ]

    @functools.wraps(function)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(
                **{field.name: given.pop(field.name) for field in dataclasses.fields(group)}
            )
        try:
            function(**given)
        except InputError as error:
            say(f"Error: {with_flags(str(error))}")
            raise typer.Exit(2) from None

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in parameters]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def say(message: str) -> None:
    typer.echo(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", message), err=True)


def with_flags(message: str) -> str:
    message = message.replace("`higher_is_better=True`", "--higher-is-better")
    message = message.replace("`higher_is_better=False`", "--lower-is-better")
    return re.sub(r"`(\w+)=`", lambda m: "--" + _FLAGS.get(m[1], m[1].replace("_", "-")), message)


@contextmanager
def options_of(prefix: str) -> Iterator[None]:
    """In a message about the logs, ``where=`` is ``--log-where``."""
    try:
        yield
    except InputError as error:
        raise InputError(re.sub(r"`(item|where|sheet)=`", rf"`{prefix}_\1=`", str(error))) from None


def filters(pairs: list[str] | None) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for pair in pairs or []:
        column, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"Write the filter {pair!r} as COLUMN=VALUE.")
        found.setdefault(column.strip(), []).append(value)
    return found


def number_or_text(text: str | None) -> float | str | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return text
