"""From per-item noise to ceilings and their intervals."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit, xlogy

from mosbounds.noise.floors import pcc_ceiling
from mosbounds.noise.scale import Scale
from pooling.arrays import Floats

_GRID_CELLS = 400
_MOST_ITEMS = 3000
_SIMULATED_POINTS = 60_000
# The rank ceilings also depend on the shape of the quality distribution, which is estimated.
# Standard errors for that, in Fisher z: one that shrinks with sqrt(items), and one that stays.
_SHAPE_ERROR, _MODEL_ERROR = 0.3, 0.015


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
    floor, share = (
        min(np.sqrt((n - 1) * left_out.var() + panel_variance / noise.mean() ** 2), 20)
        for left_out in (floors, floors - spreads)
    )
    return Uncertainty(floor, share, min(multiplier, 30))


def floor_estimate(noise: Floats, errors: Uncertainty) -> Estimate:
    floor, factor = max(float(noise.mean()), 0.0), float(np.exp(errors.multiplier * errors.floor))
    return Estimate(floor, floor / factor, floor * factor)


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


def rank_estimates(
    mos: Floats, n_votes: Floats, scale: Scale, pcc: Estimate, multiplier: float, seed: int
) -> dict[str, Estimate]:
    """Correlate the observed MOS, ties and all, with true qualities drawn given that MOS."""
    from scipy import stats

    n_items, simulated = len(mos), {"srcc": 0.0, "krcc": 0.0}
    if pcc.value == 1:
        return dict.fromkeys(simulated, pcc)
    if pcc.value > 0:
        spaced = np.linspace(0, n_items - 1, min(n_items, _MOST_ITEMS)).round().astype(int)
        kept = np.argsort(mos, kind="stable")[spaced]
        mos = mos[kept]
        floor = mos.var(ddof=1) * (1 - pcc.value**2)
        truths = _plausible_truths(mos, n_votes[kept], floor, scale, np.random.default_rng(seed))
        reached = float(stats.pearsonr(truths, mos[None], axis=1).statistic.mean())
        ranks = stats.rankdata(truths, axis=1), stats.rankdata(mos)[None]
        simulated["srcc"] = stats.pearsonr(*ranks, axis=1).statistic.mean()
        simulated["krcc"] = np.mean([stats.kendalltau(row, mos).statistic for row in truths[:150]])
        for name, value in simulated.items():  # takes out the simulation's own error in PCC
            simulated[name] = float(follow_pcc(name, value, reached, pcc.value))
    extra = multiplier * np.hypot(_SHAPE_ERROR / np.sqrt(n_items), _MODEL_ERROR)
    centre = fisher_z(pcc.value)
    reach = np.hypot(fisher_z(np.array(pcc[1:])) - centre, extra)
    ends = np.tanh(centre + reach * [-1, 1])
    return {
        name: Estimate(value, *follow_pcc(name, value, pcc.value, ends).tolist())
        for name, value in simulated.items()
    }


def _plausible_truths(
    mos: Floats, n_votes: Floats, floor: float, scale: Scale, rng: np.random.Generator
) -> Floats:
    """Empirical Bayes: deconvolve the MOS under binomial-shaped noise of the estimated size."""
    share = np.clip((mos - scale.low) / scale.span, 0, 1)
    noise = floor / scale.span**2
    trials = n_votes * np.mean((share * (1 - share) + noise) / n_votes) / noise
    margin = 3 * np.sqrt(noise)
    edges = np.linspace(max(share.min() - margin, 0), min(share.max() + margin, 1), _GRID_CELLS + 1)
    cells = (edges[1:] + edges[:-1]) / 2
    fit = trials[:, None] * (xlogy(share[:, None], cells) + xlogy(1 - share[:, None], 1 - cells))
    likelihood = np.exp(np.maximum(fit - fit.max(axis=1, keepdims=True), -200))
    prior = np.full(_GRID_CELLS, 1 / _GRID_CELLS)
    for _ in range(int(np.clip(np.sqrt(len(mos)) / 2, 3, 30))):  # stopping early keeps it smooth
        prior *= (1 / (likelihood @ prior)) @ likelihood / len(mos)
        prior = np.maximum(prior, 1e-30)
    posterior = np.cumsum(likelihood * prior, axis=1)
    n_panels = min(max(_SIMULATED_POINTS // len(mos), 20), 1000)
    draws = [np.interp(rng.random(n_panels) * row[-1], [0, *row], edges) for row in posterior]
    return np.array(draws).T
