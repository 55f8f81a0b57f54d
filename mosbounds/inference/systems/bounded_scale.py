"""The interval and the test of one system's mean, where votes vary less near the scale's ends.

As in Wilson's interval for a proportion, a vote's variance is taken to follow the parabola
(mean - low) * (high - mean).
"""

import numpy as np

from mosbounds.base import Floats
from mosbounds.base.variance import MostCautious
from mosbounds.noise.scale import Scale


def mean_interval(
    mean: Floats, variance: MostCautious, scale: Scale, level: float
) -> tuple[Floats, Floats]:
    """Return Student's interval, widened to Wilson's on the side of the scale's middle."""
    half_width = variance.half_width(level)
    if not scale.is_bounded:
        return mean - half_width, mean + half_width
    half_width = np.minimum(half_width, 1e3 * scale.span)  # under one df it could overflow
    # Wilson's ends solve (end - mean)^2 = ratio * parabola(end).
    ratio = half_width**2 / _parabola_inside(mean, variance, scale)
    centre = (mean + ratio * (scale.low + scale.high) / 2) / (1 + ratio)
    wilson = np.sqrt(ratio * (scale.parabola(mean) + ratio * scale.span**2 / 4)) / (1 + ratio)
    low = np.minimum(mean - half_width, centre - wilson)
    high = np.maximum(mean + half_width, centre + wilson)
    return np.clip(low, scale.low, scale.high), np.clip(high, scale.low, scale.high)


def variance_under_null(
    neutral: float, mean: Floats, variance: MostCautious, scale: Scale
) -> MostCautious:
    """Raise the variance to that of a true mean at ``neutral``, to agree with ``mean_interval``."""
    if not scale.is_bounded:
        return variance
    return variance * np.maximum(
        scale.parabola(neutral) / _parabola_inside(mean, variance, scale), 1
    )


def _parabola_inside(mean: Floats, variance: MostCautious, scale: Scale) -> Floats:
    """Evaluate the parabola at least one standard error from the ends, where it is 0."""
    margin = np.clip(variance.stderr, 1e-12 * scale.span, scale.span / 2)
    return scale.parabola(np.clip(mean, scale.low + margin, scale.high - margin))
