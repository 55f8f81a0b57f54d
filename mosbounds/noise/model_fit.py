"""How well a vote model explains histograms, given each item's total.

An item's quality is not known, and fitting it would flatter narrow models where votes are few.
Given the total it drops out: exactly for BinoVotes and maximum entropy, and nearly for the GSD.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import gammaln, xlogy

from mosbounds.base import Floats, Ints, chunks
from mosbounds.noise.floors import pcc_ceiling
from mosbounds.noise.scale import Scale
from mosbounds.noise.vote_models import VoteModel

MOST_TESTED = 400  # items; more would only find smaller misfits
_N_BINS = 8


def fit_model(
    model: VoteModel, counts: Ints, scale: Scale, n_resamples: int, rng: np.random.Generator
) -> dict[str, float]:
    """``counts`` is item by level."""
    n, steps = counts.sum(axis=1), np.arange(counts.shape[1])
    share = counts @ steps / (n * steps[-1])
    kinds, kind = np.unique(np.column_stack([n, counts @ steps]), axis=0, return_inverse=True)
    by_kind = np.zeros((len(kinds), len(steps)))
    np.add.at(by_kind, kind.ravel(), counts)
    orders = np.sum(gammaln(n + 1) - gammaln(counts + 1).sum(axis=1))

    def log_likelihood(parameter: float | None) -> float:
        masses = model.masses(scale, kinds[:, 1] / (kinds[:, 0] * steps[-1]), parameter)
        totals = np.bincount(kind.ravel()) @ np.log(_chance_of_total(masses, *kinds.T))
        return float(orders + xlogy(by_kind, np.maximum(masses, 1e-300)).sum() - totals)

    parameter = None
    if model.parameter:
        parameter = minimize_scalar(lambda x: -log_likelihood(x), bounds=(1e-3, 1 - 1e-4)).x
    masses, mos = model.masses(scale, share, parameter), scale.low + share * scale.span
    variance = np.maximum(masses @ scale.points**2 - mos**2, 0)
    # The MOS's own noise lowers the variance that the model gives at it.
    noise = variance / np.maximum(n - variance / np.maximum(scale.parabola(mos), 1e-100), 0.5)
    tested = rng.permutation(len(n))[:MOST_TESTED]
    found = log_likelihood(parameter)
    return {
        "rho": np.nan if parameter is None else parameter,
        "log_likelihood": found,
        "aic": 2 * (parameter is not None) - 2 * found,
        "p_value": _goodness_of_fit(
            counts[tested], masses[tested], share[tested], n_resamples, rng
        ),
        "mse": float(noise.mean()),
        "pcc": float(pcc_ceiling(noise.mean(), mos.var(ddof=1))),
    }


def _chance_of_total(masses: Floats, n: Ints, total: Ints) -> Floats:
    """By Fourier's inversion, on a circle too wide for the sum's tails to wrap around."""
    steps = masses.shape[1] - 1
    size = int(min(steps * n.max() + 1, 6 * steps * np.sqrt(n.max())))
    waves, found = np.exp(2j * np.pi * np.arange(size) / size), np.zeros(len(n))
    for rows in chunks(len(n), size, 1 << 18):
        one = np.fft.fft(masses[rows], size)
        turn = waves[np.outer(total[rows], np.arange(size)) % size]
        found[rows] = (one ** n[rows, None] * turn).real.mean(axis=1)
    return np.maximum(found, 1e-300)


def _goodness_of_fit(
    counts: Ints, masses: Floats, share: Floats, n_resamples: int, rng: np.random.Generator
) -> float:
    """The p-value of a chi-squared distance, over the counts of each level in bins of MOS."""
    bins = np.eye(_N_BINS)[np.minimum((share * _N_BINS).astype(int), _N_BINS - 1)]
    drawn = (
        _with_total(own, chances, n_resamples, rng)
        for own, chances in zip(counts, masses, strict=True)
    )
    pooled = np.zeros((1 + n_resamples, _N_BINS, counts.shape[1]))
    pooled[0] = bins.T @ counts
    for position, histograms in zip(bins.argmax(axis=1), drawn, strict=True):
        pooled[1:, position] += histograms
    distances = ((pooled - pooled.mean(axis=0)) ** 2 / (pooled.var(axis=0) + 0.1)).sum(axis=(1, 2))
    return float(np.mean(distances >= distances[0] - 1e-9))


def _with_total(counts: Ints, masses: Floats, size: int, rng: np.random.Generator) -> Ints:
    """Histograms under the model that have the same number of votes and the same total."""
    steps, n = np.arange(len(counts)), int(counts.sum())
    variance = max(float(masses @ steps**2 - (masses @ steps) ** 2), 0)
    batch = int(size * (1 + np.sqrt(2 * np.pi * n * variance)))
    kept: list[Ints] = []
    while sum(len(each) for each in kept) < size:
        drawn = rng.multinomial(n, masses / masses.sum(), batch)
        kept.append(drawn[drawn @ steps == counts @ steps])
    return np.vstack(kept)[:size]
