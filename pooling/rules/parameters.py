"""What a rule's parameter may be, and the values that tuning tries for it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from mosbounds.base import DomainError

# Takes the seconds of one sample and of the longest clip.
Grid = Callable[[float, float], Sequence[Any]]


@dataclass(frozen=True)
class Parameter:
    unit: str
    expects: str
    accepts: Callable[[Any], bool]
    grid: Grid | None = None


def is_real(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and abs(value) < 1e300  # type: ignore[operator]


def is_positive(value: Any) -> bool:
    return is_real(value) and value > 0


def _fixed(values: Sequence[Any]) -> Grid | None:
    return (lambda shortest, longest: values) if values else None


def seconds(n_points: int = 14) -> Parameter:
    def one_frame_to_whole_clip(shortest: float, longest: float) -> list[float]:
        points = [float(f"{value:.2g}") for value in np.geomspace(shortest, longest, n_points)]
        return sorted({*points[:-1], math.ceil(longest * 100) / 100})

    return Parameter("seconds", "a positive number", is_positive, one_frame_to_whole_clip)


def between(low: float, high: float, unit: str, grid: Sequence[float]) -> Parameter:
    def accepts(value: Any) -> bool:
        return is_real(value) and low <= value <= high

    return Parameter(unit, f"a number from {low} to {high}", accepts, _fixed(grid))


def count(unit: str, grid: Sequence[int], most: int = 10**9) -> Parameter:
    def accepts(value: Any) -> bool:
        return is_real(value) and 1 <= value <= most and value == int(value)

    return Parameter(unit, f"a whole number from 1 to {most:,}", accepts, _fixed(grid))


def power(grid: Sequence[float]) -> Parameter:
    return Parameter("power", "a finite number", is_real, _fixed(grid))


def one_of(*choices: str) -> Parameter:
    return Parameter("name", f"one of {', '.join(choices)}", lambda value: value in choices)


def number_list(unit: str, grid: Sequence[Any] = ()) -> Parameter:
    def accepts(value: Any) -> bool:
        is_list = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
        return is_list and len(value) > 0 and all(map(is_real, value))

    return Parameter(unit, "a list of numbers", accepts, _fixed(grid))


# For a rule that is linear in it. Tuning pools at 0 and 1, and mixes the two.
MIXING_WEIGHT = between(0, 1, "weight", (0, 0.25, 0.5, 0.8, 1))
FLAG = Parameter("flag", "True or False", lambda value: isinstance(value, bool | np.bool_))
FPS = Parameter("frames per second", "a positive number", is_positive)


def n_samples(duration: float, fps: float) -> int:
    return max(1, round(min(duration * fps, 1e15)))


def require_non_negative(q: np.ndarray) -> None:
    if q.min() < 0:
        raise DomainError(f"needs scores of 0 or more, but one is {q.min():g}.")
