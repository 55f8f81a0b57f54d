"""From per-item noise to ceilings and their intervals."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, stdtrit

from mosbounds.base import Floats
from mosbounds.noise.floors import pcc_ceiling

_MARGIN = 1.1  # without it, coverage falls to about 91% where quality is skewed
# With three or four items these would overflow a float; the interval is all there is long before.
_LARGEST_ERROR, _LARGEST_MULTIPLIER = 20, 30


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Uncertainty(NamedTuple):
    """Standard errors of log(floor) and of log(floor / Var(MOS)), and the t multiplier."""

    floor: float
    share: float
    multiplier: float


def uncertainty(mos: Floats, noise: Floats, panel_variance: float, level: float) -> Uncertainty:
    """A jackknife over items, plus the floor's variance between panels."""
    n = len(mos)
    multiplier = float(stdtrit(n - 1, (1 + level) / 2))
    squares = (mos - mos.mean()) ** 2
    if noise.sum() <= 0 or squares.sum() <= 0:
        return Uncertainty(0, 0, multiplier)
    floors = np.log(np.maximum(1 - noise / noise.sum(), 1e-6))
    spreads = np.log(np.maximum(1 - squares / squares.sum() * n / (n - 1), 1e-6))
    variances = (n - 1) * np.var([floors, floors - spreads], axis=1)
    errors = np.sqrt(variances + panel_variance / noise.mean() ** 2)
    floor, share = np.minimum(errors, _LARGEST_ERROR)
    return Uncertainty(floor, share, min(multiplier * _MARGIN, _LARGEST_MULTIPLIER))


def floor_estimate(noise: Floats, errors: Uncertainty) -> Estimate:
    floor, factor = max(float(noise.mean()), 0.0), float(np.exp(errors.multiplier * errors.floor))
    return Estimate(floor, floor / factor, floor * factor)


def plus_variance(floor: Estimate, variance: float, freedom: float, level: float) -> Estimate:
    """With a variance added that has a chi-squared interval of its own."""
    ends = variance * freedom / chdtri(freedom, np.array([1 - level, 1 + level]) / 2)
    below, above = np.hypot(np.array(floor[1:]) - floor.value, ends - variance).tolist()
    return Estimate(total := floor.value + variance, total - below, total + above)


def pcc_estimate(mos: Floats, noise: Floats, errors: Uncertainty) -> Estimate:
    factors = np.exp(errors.multiplier * errors.share * np.array([0, 1, -1]))
    spread = mos.var(ddof=1) if np.ptp(mos) else 0.0
    return Estimate(*pcc_ceiling(noise.mean() * factors, spread).tolist())


def fisher_z(correlation: Floats | float) -> Floats:
    return np.arctanh(np.clip(correlation, -1 + 1e-12, 1 - 1e-12))


def follow_pcc(statistic: str, value: float, pcc: float, other_pcc: Floats | float) -> Floats:
    """Where a rank correlation moves when the Pearson correlation does, by normal theory."""

    def normal_theory(r: Floats | float) -> Floats:
        rank = 6 * np.arcsin(r / 2) if statistic == "srcc" else 2 * np.arcsin(r)
        return fisher_z(rank / np.pi)

    moved = np.tanh(fisher_z(value) + normal_theory(other_pcc) - normal_theory(pcc))
    return np.where(np.asarray(other_pcc) > 0, np.maximum(moved, 0), 0.0)
