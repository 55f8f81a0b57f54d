"""Student's intervals and p-values for an error that comes from raters and from contents."""

from typing import NamedTuple

import numpy as np

from mosbounds.base import Floats, Ints
from mosbounds.inference.intervals import multiplier, two_sided_p
from mosbounds.noise.scale import Scale


class Error(NamedTuple):
    """A variance with its degrees of freedom."""

    variance: Floats
    freedom: Floats


class Errors(NamedTuple):
    """Several views of one error, along the first axis. The least certain one counts."""

    variances: Floats
    freedoms: Floats

    @classmethod
    def of(cls, *errors: Error) -> "Errors":
        both = np.array(np.broadcast_arrays(*(x for each in errors for x in each)))
        return cls(both[::2], both[1::2])

    @classmethod
    def two_way(cls, raters: Error, contents: Error, both: Error, *least: Error) -> "Errors":
        """``both`` is the part that the raters' and the contents' variances each hold.

        Satterthwaite's degrees of freedom are too many where few contents happen to agree, so the
        sum may never look surer than one of its parts.
        """
        larger = np.maximum(raters.variance, contents.variance)
        total = np.maximum(raters.variance + contents.variance - both.variance, larger)
        spread = sum(x.variance**2 / np.maximum(x.freedom, 1) for x in (raters, contents, both))
        fewest = np.minimum(raters.freedom, contents.freedom)
        freedom = np.maximum(total**2 / np.maximum(spread, 1e-200), fewest)
        return cls.of(Error(total, freedom), raters, contents, *least)

    def at(self, *positions: Ints) -> "Errors":
        return Errors(*(np.array([view[positions] for view in each]) for each in self))

    @property
    def stderr(self) -> Floats:
        return np.sqrt(self.variances.max(axis=0))

    def reach(self, level: float) -> Floats:
        """Half the interval's width."""
        return (multiplier(self.freedoms, level) * np.sqrt(self.variances)).max(axis=0)

    def p_value(self, distance: Floats) -> Floats:
        return two_sided_p(np.abs(distance), np.sqrt(self.variances), self.freedoms).max(axis=0)


def mean_interval(mean: Floats, errors: Errors, scale: Scale, level: float) -> list[Floats]:
    """Votes vary more toward the scale's middle, so the end on that side is Wilson's."""
    reach = errors.reach(level)
    if not scale.is_bounded:
        return [mean - reach, mean + reach]
    reach = np.minimum(reach, 1e3 * scale.span)  # under one degree of freedom it could overflow
    pull, middle = reach**2 / _room(mean, errors, scale), (scale.low + scale.high) / 2
    centre = (mean + pull * middle) / (1 + pull)
    half = np.sqrt(pull * (scale.parabola(mean) + pull * scale.span**2 / 4)) / (1 + pull)
    ends = np.minimum(mean - reach, centre - half), np.maximum(mean + reach, centre + half)
    return [np.clip(end, scale.low, scale.high) for end in ends]


def errors_at(neutral: float, mean: Floats, errors: Errors, scale: Scale) -> Errors:
    """As if the true mean were ``neutral``, so that a test agrees with ``mean_interval``."""
    growth = scale.parabola(neutral) / _room(mean, errors, scale) if scale.is_bounded else 1
    return errors._replace(variances=errors.variances * np.maximum(growth, 1))


def _room(mean: Floats, errors: Errors, scale: Scale) -> Floats:
    """The variance that votes could have at this mean, taken at least one error from the ends."""
    margin = np.clip(errors.stderr, 1e-12 * scale.span, scale.span / 2)
    return scale.parabola(np.clip(mean, scale.low + margin, scale.high - margin))
