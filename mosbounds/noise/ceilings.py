"""From per-item noise to ceilings and their intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, ndtri

from mosbounds.base import Floats, Ints
from mosbounds.base.variance import Variance, t_quantile
from mosbounds.noise.floors import pcc_ceiling
from mosbounds.noise.summary_floor import Correction

_MARGIN = 1.1  # without it, coverage falls to about 91% where quality is skewed
# With three or four items these would overflow a float; the interval is all there is long before.
_LARGEST_ERROR, _LARGEST_MULTIPLIER = 15, 30
_FEW_SOURCES = 6


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Uncertainty(NamedTuple):
    """Half-widths of log(floor) and of log(floor / Var(MOS)), at ``level``.

    ``multiplier`` is Student's, for other errors that the items show.
    """

    floor: float
    share: float
    multiplier: float
    level: float


def uncertainty(
    mos: Floats, noise: Floats, source: Ints, panel_variance: float, level: float
) -> Uncertainty:
    """Join a jackknife over sources with the floor's variance between panels.

    A few sources can look alike by luck, so it is never less than the jackknife over items.
    """
    by_items = stderr_multiplier(len(mos), level)
    if noise.sum() <= 0 or not np.ptp(mos):
        return Uncertainty(0, 0, by_items, level)
    n_sources = source.max() + 1 if source.any() else len(mos)
    # Under six sources the multiplier soars, which only their own jackknife calls for.
    multiplier = stderr_multiplier(max(n_sources, min(_FEW_SOURCES, len(mos))), level)
    half_widths = np.maximum(
        multiplier * _jackknife(mos, noise, np.arange(len(mos))),
        stderr_multiplier(n_sources, level) * _jackknife(mos, noise, source),
    )
    by_panels = multiplier * min(np.sqrt(panel_variance) / noise.mean(), _LARGEST_ERROR)
    floor, share = np.hypot(half_widths, by_panels).tolist()
    return Uncertainty(floor, share, by_items, level)


def stderr_multiplier(n_groups: int, level: float) -> float:
    """Return Student's quantile for so many items or sources, with a margin for skewness."""
    return min(float(t_quantile(n_groups - 1, level)) * _MARGIN, _LARGEST_MULTIPLIER)


def _jackknife(mos: Floats, noise: Floats, group: Ints) -> Floats:
    """Return the jackknife's standard errors of log(floor) and of log(floor / Var(MOS))."""
    centred, n_left = mos - mos.mean(), len(mos) - np.bincount(group)
    if n_left.min() < 2:
        return np.zeros(2)

    def sums_left(values: Floats) -> Floats:
        return values.sum() - np.bincount(group, values)

    floors = sums_left(noise) / n_left / noise.mean()
    spreads = (sums_left(centred**2) - sums_left(centred) ** 2 / n_left) / (n_left - 1) / mos.var()
    floors, spreads = np.log(np.maximum([floors, spreads], 1e-6))
    variance = Variance.jackknife(np.column_stack([floors, floors - spreads]))
    return np.minimum(variance.stderr, _LARGEST_ERROR)


def floor_factors(half_width: float, level: float, plausible: Sequence[Correction]) -> Floats:
    """Return factors on a floor: its best correction, and the ends that span all plausible ones."""
    factors, log_sds = np.transpose(plausible)
    spans = np.exp(np.hypot(half_width, ndtri((1 + level) / 2) * log_sds))
    return np.array([factors[0], np.min(factors / spans), np.max(factors * spans)])


def floor_estimate(noise: Floats, errors: Uncertainty, plausible: Sequence[Correction]) -> Estimate:
    factors = floor_factors(errors.floor, errors.level, plausible)
    return Estimate(*(max(noise.mean(), 0) * factors).tolist())


def plus_variance(floor: Estimate, variance: float, df: float, level: float) -> Estimate:
    """Add to a floor a variance that has a chi-squared interval of its own."""
    ends = variance * df / chdtri(df, np.array([1 - level, 1 + level]) / 2)
    below, above = np.hypot(np.array(floor[1:]) - floor.value, ends - variance).tolist()
    return Estimate(total := floor.value + variance, total - below, total + above)


def pcc_estimate(
    mos: Floats,
    noise: Floats,
    noise_df: float,
    errors: Uncertainty,
    plausible: Sequence[Correction],
) -> Estimate:
    best, least, most = floor_factors(errors.share, errors.level, plausible)
    factors = np.array([best, most, least])
    spread = mos.var(ddof=1) if np.ptp(mos) else 0.0
    return Estimate(*pcc_ceiling(noise.mean() * factors, spread, noise_df).tolist())


def fisher_z(correlation: Floats | float) -> Floats:
    return np.arctanh(np.clip(correlation, -1 + 1e-12, 1 - 1e-12))


def follow_pcc(statistic: str, value: float, pcc: float, other_pcc: Floats | float) -> Floats:
    """Move a rank correlation as normal theory does when the Pearson correlation moves."""

    def normal_theory(r: Floats | float) -> Floats:
        rank = 6 * np.arcsin(r / 2) if statistic == "srcc" else 2 * np.arcsin(r)
        return fisher_z(rank / np.pi)

    moved = np.tanh(fisher_z(value) + normal_theory(other_pcc) - normal_theory(pcc))
    return np.where(np.asarray(other_pcc) > 0, np.maximum(moved, 0), 0.0)
