"""The rating scale."""

import math
from typing import Any, NamedTuple

import numpy as np

from mosbounds.base import Floats, InputError, Mask, as_floats

MAX_COUNTED_LEVELS = 11
SLIDER_LEVELS = 7  # 0-100 sliders are about as noisy as 7 binomial levels, not 101


class Scale(NamedTuple):
    low: float
    high: float
    levels: float

    @property
    def as_settings(self) -> dict[str, object]:
        """The scale as a result's settings record it."""
        return {"scale": [self.low, self.high], "levels": self.levels}

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.span)

    def span_for(self, values: Floats) -> float:
        """Return the span or, on an unbounded scale, that of these values."""
        return self.span if self.is_bounded else _range_of(values)

    def require_ends(self) -> None:
        if not self.is_bounded:
            raise InputError("This needs the ends of the rating scale. Set `scale=`.")

    @property
    def points(self) -> Floats:
        self.require_ends()
        if self.levels != int(self.levels) or self.levels > 10_000:
            raise InputError(f"This needs a whole number of levels up to 10,000: {self.levels:g}.")
        return np.linspace(self.low, self.high, int(self.levels))

    def parabola(self, quality: Any) -> Any:
        """Return the largest variance that votes with this mean can have."""
        return (quality - self.low) * (self.high - quality)

    def excludes(self, values: Floats) -> Mask:
        slack = 1e-9 * self.span
        return (values < self.low - slack) | (values > self.high + slack)

    def checked(self, values: Any, what: str) -> Floats:
        array = as_floats(values, what)
        wrong = self.excludes(array) | np.isnan(array)
        if wrong.any():
            raise InputError(f"{what} {array[wrong].flat[0]:g} is not on the scale {self}.")
        return np.clip(array, self.low, self.high)

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @property
    def in_words(self) -> str:
        return f"a scale from {self}" if self.is_bounded else "an unbounded scale"


UNBOUNDED = Scale(-math.inf, math.inf, SLIDER_LEVELS)  # as for z-scores


def _range_of(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(np.ptp(known) if known.size else 0) or 1.0


def as_scale(scale: Any, levels: float | None = None) -> Scale:
    """Check the ends and levels that the user gave, and make a scale of them.

    By default there is a level per integer on integer scales of up to 11 points, and otherwise 7
    effective levels.
    """
    if isinstance(scale, Scale):
        scale.require_ends()
        scale, levels = scale[:2], scale.levels if levels is None else levels
    ends = as_floats(scale, "`scale=`")
    if ends.shape != (2,) or not -1e100 < ends[0] < ends[1] < 1e100:
        raise InputError(f"`scale=` must be the lowest and the highest vote, not {scale!r}.")
    low, high = ends.tolist()
    if levels is None:
        counted = low.is_integer() and high.is_integer() and high - low < MAX_COUNTED_LEVELS
        levels = high - low + 1 if counted else SLIDER_LEVELS
    if not 2 <= levels < math.inf:
        raise InputError(f"`levels=` must be at least 2, not {levels!r}.")
    return Scale(low, high, float(levels))


def vote_counts(n_votes: Any) -> Floats:
    counts = as_floats(n_votes, "`n_votes=`")
    if not np.all(np.isfinite(counts) & (counts >= 1)):
        raise InputError(f"`n_votes=` must be at least 1, not {counts.min():g}.")
    return counts


def check_confidence(level: float) -> None:
    if not 0.5 <= level < 1:
        raise InputError(f"`confidence_level=` must be from 0.5 to below 1, not {level!r}.")
