"""A fitted mapping, and the table of mapping families."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mosbounds.base import Floats, InputError, Mask
from mosbounds.statistics.mappings import logistic, logistic5, polynomial
from mosbounds.statistics.moments import variance
from mosbounds.statistics.ranks import mid_ranks
from mosbounds.statistics.weights import Weights

NO_MAPPING = "none"  # the scores are predictions of MOS as they stand
_CLEAR_DIRECTION = 0.6  # past this correlation, a curve the other way cannot compete
_BOUNDED = "logistic, no narrower than a tenth of the scores' interquartile range,"


class Family(NamedTuple):
    """Rising curves of z, the scores scaled to [-1, 1], up to a height and an intercept.

    ``search`` gives the best correlation and its parameters for each resample; its last argument
    is the solution on all the data, or None when that is what is sought.
    """

    search: Callable[[Floats, Floats, Weights, Floats | None], tuple[Floats, Floats]]
    shape: Callable[[Floats, Floats, float], Floats]
    n_parameters: int
    description: str


MAPPINGS = {
    "logistic4": Family(logistic.search, logistic.shape, 4, f"four-parameter {_BOUNDED}"),
    "linear": Family(polynomial.search_line, polynomial.shape, 2, "straight line"),
    "cubic": Family(polynomial.search_cubic, polynomial.shape, 4, "monotone cubic"),
    "logistic5": Family(logistic5.search, logistic5.shape, 5, f"five-parameter {_BOUNDED}"),
    NO_MAPPING: Family(polynomial.search_line, polynomial.shape, 0, "no mapping"),
}


@dataclass(frozen=True, eq=False)
class Curve:
    """Call it on scores to predict MOS."""

    family: Family
    centre: float
    radius: float  # negative where MOS falls as the score rises
    middle: float
    parameters: Floats
    height: float = 1.0
    intercept: float = 0.0
    is_straight: bool = False  # the family's limit, which its parameters only approach

    def _scaled(self, scores: Floats) -> Floats:
        return (np.asarray(scores, dtype=float) - self.centre) / self.radius

    def __call__(self, scores: Floats) -> Floats:
        z = self._scaled(scores)
        values = z if self.is_straight else self.family.shape(z, self.parameters, self.middle)
        return self.intercept + self.height * values

    def refit(self, scores: Floats, mos: Floats, resamples: Weights) -> Floats:
        """Return the PLCC of each resample after its own fit, in this curve's direction."""
        z, y = self._scaled(scores), mos - mos.mean()
        fits = self.family.search(z, y, resamples, self.parameters)[0]
        if self.family.search is not polynomial.search_line:
            line = polynomial.search_line(z, y, resamples, None)[0]
            # Where a resample runs against the curve, the least negative curve would overstate it.
            fits = np.where(fits > 0, np.fmax(fits, line), line)
        return np.clip(fits, -1, 1)


def fit_curve(mapping: str, scores: Floats, mos: Floats, expected: float = 0) -> Curve:
    """Fit the least-squares monotone curve, never worse than a line. Flat if either side is.

    An ``expected`` direction, 1 or -1, is kept. Scores that run against it get a flat curve.
    """
    if mapping == NO_MAPPING:
        return Curve(MAPPINGS[mapping], 0.0, 1.0, 0.0, np.ones(1))
    centre = scores.max() / 2 + scores.min() / 2
    radius = scores.max() / 2 - scores.min() / 2
    unit = (expected or 1) * (radius or 1)
    flat = Curve(MAPPINGS["linear"], centre, unit, 0.0, np.ones(1), 0.0, float(mos.mean()))
    if radius == 0 or np.ptp(mos) == 0:
        return flat
    family = MAPPINGS[mapping]
    whole = Weights.whole(len(mos))
    y = mos - mos.mean()
    z = (scores - centre) / radius
    line = np.corrcoef(z, y)[0, 1]
    if expected * line < 0 and expected * mid_ranks(scores) @ mid_ranks(mos) < 0:
        return flat
    direction = expected or (1 if line >= 0 else -1)
    is_settled = expected or abs(line) > _CLEAR_DIRECTION
    best_fit, best = -np.inf, None
    for sign in [direction] if is_settled else [direction, -direction]:
        fits, parameters = family.search(sign * z, y, whole, None)
        fits = np.nan_to_num(fits, nan=-2)
        if fits.max() > best_fit:
            best_fit = fits.max()
            middle = float(np.median(sign * z))
            best = Curve(family, centre, sign * radius, middle, parameters[fits.argmax()])
    assert best is not None
    if expected and max(best_fit, direction * line) <= 0:
        return flat
    if best_fit <= direction * line:
        best = replace(best, radius=direction * radius, is_straight=True)
    values = best(scores)
    height = np.cov(values, mos)[0, 1] / values.var(ddof=1)
    return replace(best, height=height, intercept=mos.mean() - height * values.mean())


def fit_subsets(
    mapping: str, scores: Floats, mos: Floats, subsets: Mask, expected: ArrayLike = 0
) -> Floats:
    """Predict all items' MOS by a curve fitted to each subset's items alone, as subset by item.

    Where a row has an ``expected`` direction, scores that run against it get a flat curve.
    """
    if mapping == NO_MAPPING:
        return np.tile(scores, (len(subsets), 1))
    family = MAPPINGS[mapping]
    weights = subsets / subsets.sum(axis=1, keepdims=True)
    z = (scores - scores.min()) / (np.ptp(scores) / 2 or 1) - 1
    means = weights @ mos
    centred = weights * (mos - means[:, None])
    shapes = np.tile(z, (len(subsets), 1))
    signs = np.where(centred @ z < 0, -1, 1)
    for sign in np.unique(signs) if np.ptp(z) and mapping != "linear" else ():
        rows = np.flatnonzero(signs == sign)
        middle = float(np.median(sign * z))
        resamples = Weights(np.arange(len(z)), subsets[rows].astype(np.uint8))
        # The hint is the line: a fit to all the data would leak the other items' votes.
        _, parameters = family.search(sign * z, mos, resamples, np.array([logistic.LEAST_SLOPE, 0]))
        shapes[rows] = [family.shape(sign * z, each, middle) for each in parameters]
    mean = np.vecdot(weights, shapes)
    height = np.vecdot(centred, shapes) / variance(np.vecdot(weights, shapes**2), mean)
    height = np.where(signs * expected < 0, 0, np.nan_to_num(height))
    return means[:, None] + height[:, None] * (shapes - mean[:, None])


def require_spread(mos: Floats, mapping: str) -> None:
    if np.ptp(mos) == 0:
        raise InputError("Every item has the same MOS, so there is nothing to predict.")
    if len(mos) <= MAPPINGS[mapping].n_parameters + 1:
        raise InputError(f"{len(mos)} items are too few to fit and judge the {mapping} mapping.")
