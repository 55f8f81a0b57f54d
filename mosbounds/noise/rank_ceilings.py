"""SRCC and KRCC ceilings, by simulating true qualities whose spread has had the noise taken out."""

import numpy as np
from scipy.special import xlogy

from mosbounds.base import Floats
from mosbounds.noise.ceilings import Estimate, fisher_z, follow_pcc
from mosbounds.noise.scale import Scale

_GRID_CELLS = 400
_MOST_ITEMS = 3000
_SIMULATED_POINTS = 60_000
# A standard error, in Fisher z, for noise that is not spread over the scale as a binomial's is.
_MODEL_ERROR = 0.035
# Rank errors grow as the local density cubed, so an item counts threefold; z halves that.
_ITEM_WEIGHT = 1.5


def rank_estimates(
    mos: Floats, n_votes: Floats, scale: Scale, pcc: Estimate, multiplier: float, seed: int
) -> dict[str, Estimate]:
    """Correlate the observed MOS, ties and all, with true qualities drawn given that MOS."""
    from scipy import stats

    n_items, simulated = len(mos), {"srcc": 0.0, "krcc": 0.0}
    shape_error = 0.0
    if pcc.value == 1 or pcc.high == 0:
        return dict.fromkeys(simulated, pcc)
    if pcc.value > 0:
        spaced = np.linspace(0, n_items - 1, min(n_items, _MOST_ITEMS)).round().astype(int)
        kept = np.argsort(mos, kind="stable")[spaced]
        mos = mos[kept]
        floor = mos.var(ddof=1) * (1 - pcc.value**2)
        truths = plausible_truths(mos, n_votes[kept], floor, scale, np.random.default_rng(seed))
        reached = float(stats.pearsonr(truths, mos[None], axis=1).statistic.mean())
        ranks = stats.rankdata(truths, axis=1), stats.rankdata(mos)[None]
        simulated["srcc"] = stats.pearsonr(*ranks, axis=1).statistic.mean()
        errors = ((ranks[0] - ranks[1]) ** 2).mean(axis=0)
        shape_error = _ITEM_WEIGHT * errors.std() / max(errors.mean(), 1e-9) / np.sqrt(n_items)
        simulated["krcc"] = np.mean([stats.kendalltau(row, mos).statistic for row in truths[:150]])
        for name, value in simulated.items():  # takes out the simulation's own error in PCC
            simulated[name] = float(follow_pcc(name, value, reached, pcc.value))
    extra = multiplier * np.hypot(shape_error, _MODEL_ERROR)
    centre = fisher_z(pcc.value)
    reach = np.hypot(fisher_z(np.array(pcc[1:])) - centre, extra)
    ends = np.tanh(centre + reach * [-1, 1])
    return {
        name: Estimate(value, *follow_pcc(name, value, pcc.value, ends).tolist())
        for name, value in simulated.items()
    }


def plausible_truths(
    mos: Floats, n_votes: Floats, floor: float, scale: Scale, rng: np.random.Generator
) -> Floats:
    """Empirical Bayes: deconvolve the MOS under binomial-shaped noise of the estimated size."""
    if not scale.is_bounded:  # far from any end, the noise is even
        scale = scale._replace(low=mos.min() - 2 * np.ptp(mos), high=mos.max() + 2 * np.ptp(mos))
    share = np.clip((mos - scale.low) / scale.span, 0, 1)
    noise = floor / scale.span**2
    trials = n_votes * np.mean((share * (1 - share) + noise) / n_votes) / noise
    margin = 3 * np.sqrt(noise)
    edges = np.linspace(max(share.min() - margin, 0), min(share.max() + margin, 1), _GRID_CELLS + 1)
    cells = (edges[1:] + edges[:-1]) / 2
    fit = trials[:, None] * (xlogy(share[:, None], cells) + xlogy(1 - share[:, None], 1 - cells))
    likelihood = np.exp(np.maximum(fit - fit.max(axis=1, keepdims=True), -200))
    prior = _smooth_prior(likelihood, share.std() * len(mos) ** -0.4 / (edges[1] - edges[0]))
    posterior = np.cumsum(likelihood * prior, axis=1)
    n_panels = min(max(_SIMULATED_POINTS // len(mos), 20), 1000)
    draws = [np.interp(rng.random(n_panels) * row[-1], [0, *row], edges) for row in posterior]
    return np.array(draws).T


def _smooth_prior(likelihood: Floats, base_width: float) -> Floats:
    """Smoothed EM. Too little smoothing makes ranks look fragile; too much hides real clusters."""
    from scipy.ndimage import gaussian_filter1d

    def fit(rows: Floats, width: float) -> Floats:
        """One prior for each column of 0/1 rows."""
        priors = np.full((_GRID_CELLS, rows.shape[1]), 1 / _GRID_CELLS)
        for _ in range(12):
            priors *= likelihood.T @ (rows / (likelihood @ priors)) / rows.sum(axis=0)
            priors = gaussian_filter1d(priors, width, axis=0, mode="reflect") + 1e-30
        return priors

    held_out = np.eye(4)[np.random.default_rng(0).permutation(len(likelihood)) % 4]
    widths = base_width * np.array([0.2, 0.4, 0.8, 1.6, 3.2])
    fits = [(held_out * np.log(likelihood @ fit(1 - held_out, width))).sum() for width in widths]
    return fit(np.ones((len(likelihood), 1)), widths[np.argmax(fits)])[:, 0]
