"""The true qualities behind noisy MOS values, tied where the votes support that.

Their distribution is estimated by empirical Bayes. Several mixtures are fitted, with and without
ties, and each is weighted by its penalised likelihood. See "Rank ceilings" in docs/formulas.md.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, softmax

from mosbounds.base import Floats, Ints
from mosbounds.noise.mixtures import Density, Mixture, Observed, Ties, fit_mixtures
from mosbounds.noise.mos_likelihood import MosLikelihood
from mosbounds.noise.scale import MAX_COUNTED_LEVELS, Scale

_GRID_CELLS = 400
_KNOT_COUNTS = (2, 3, 5, 9, 17, 33)
# In log likelihood. With two or three votes, ties inside the scale hardly show. Equal shares at
# all the levels cost about as much as ties at one end, so that the ends can speak for the rest.
_KNOT_PENALTY, _EQUAL_LEVELS_PENALTY, _FREE_LEVELS_PENALTY = 1.25, 2.75, 10.5
_ENDS_PENALTY = (0.0, 3.0, 4.75)  # by their number
# Raters can only err inward from an end, so items that tie there have a MOS short of it.
_END_TOLERANCE = 0.1  # of the scale
_LEVEL_TOLERANCE = 0.7  # standard errors of a MOS, for the panel's common offset
_ROUNDING = 0.0013  # of the scale: that of a five-point MOS with two decimals
_PILE = 0.05  # of the items
_NEGLIGIBLE_WEIGHT = 0.005
# Where all the items tie. With few votes, it also matters more which raters gave them.
_TIE_ERROR, _TIE_ERROR_OF_ONE_VOTE = 0.08, 0.09


@dataclass(frozen=True, eq=False)
class TrueQualities:
    """``likelihood`` is observation by cell, and ``observation`` numbers each item's.

    The observations are the distinct MOS values and vote counts, in rising order of MOS. The cells
    lie between ``edges``, as shares of the scale. Each of the ``mixtures`` has one of ``weights``.
    """

    observed: Observed
    observation: Ints
    likelihood: Floats
    edges: Floats
    mixtures: list[Mixture]
    weights: Floats

    @property
    def tied_share(self) -> float:
        return float(self.weights @ [mixture.tied.sum() for mixture in self.mixtures])

    @property
    def tie_error(self) -> float:
        """A ceiling's standard error in Fisher z, from not knowing just which items tie."""
        per_vote = np.average(1 / self.observed.n_votes, weights=self.observed.n_items)
        return float(_TIE_ERROR + _TIE_ERROR_OF_ONE_VOTE * per_vote) * self.tied_share**0.5

    def posterior(self, mixture: Mixture) -> Floats:
        """Compute the posterior of true quality, as observation by cell."""
        joint = self.likelihood * (mixture.untied + mixture.tied)
        return joint / joint.sum(axis=1, keepdims=True)

    def draw(self, n_draws: int, rng: np.random.Generator) -> Floats:
        """Draw qualities that could have given each MOS, as item by draw."""
        draws = []
        sizes = rng.multinomial(n_draws, self.weights)
        for mixture, size in zip(self.mixtures, sizes, strict=True):
            cumulative = np.cumsum(self.posterior(mixture), axis=1)[self.observation]
            cell = np.array([np.searchsorted(row[:-1], rng.random(size)) for row in cumulative])
            is_tied = rng.random(cell.shape) < mixture.chance_of_tie[cell]
            within_cell = np.where(is_tied, 0.5, rng.random(cell.shape))
            draws.append(self.edges[cell] + within_cell * np.diff(self.edges)[cell])
        return np.hstack(draws)


def evenly_spaced(mos: Floats, most: int) -> Ints:
    """Pick at most so many items, with the same distribution of MOS as all of them."""
    places = np.linspace(0, len(mos) - 1, min(len(mos), most)).round().astype(int)
    return np.argsort(mos, kind="stable")[places]


def deconvolve(mos: Floats, n_votes: Floats, pcc: float, scale: Scale) -> TrueQualities:
    """Estimate the distribution of true quality. See "Rank ceilings" in docs/formulas.md.

    The test's PCC ceiling, ``pcc``, must be above 0 and below 1.
    """
    mos = _as_shares(mos, scale)
    floor = max(mos.var(ddof=1) * (1 - pcc**2), 1e-12)
    edges = _cell_edges(mos, pcc, floor)
    qualities = (edges[1:] + edges[:-1]) / 2
    n_levels = _n_levels_of_whole_votes(mos, n_votes, scale) or 2
    densities = _densities(edges, mos, floor)
    ties = _tie_patterns(mos, floor, n_levels, scale)

    # The votes' variance depends on the qualities, and they on it, so the two are fitted in turn.
    binned = _distinct(mos.round(3), n_votes)[0]
    per_vote = binned.n_items / binned.n_votes / len(mos)
    cell = np.searchsorted(edges[1:-1], binned.mos)
    floor_weights = np.bincount(cell, per_vote, _GRID_CELLS).astype(float)
    for _ in range(2):
        model = MosLikelihood.with_floor(floor, n_levels, qualities, floor_weights)
        likelihood = model(binned.mos, binned.n_votes)
        (richest,) = fit_mixtures(binned, likelihood, qualities, densities[-1:], ties[-1:], 40)
        prior = richest.untied + richest.tied
        floor_weights = prior * (per_vote / (likelihood @ prior) @ likelihood)
    model = MosLikelihood.with_floor(floor, n_levels, qualities, floor_weights)
    likelihood = model(binned.mos, binned.n_votes)
    mixtures = fit_mixtures(binned, likelihood, qualities, densities, ties, 100)

    weights = softmax([mixture.penalised_log_likelihood for mixture in mixtures])
    kept = np.flatnonzero(weights > _NEGLIGIBLE_WEIGHT)
    observed, observation = _distinct(mos, n_votes)
    return TrueQualities(
        observed,
        observation,
        likelihood=model(observed.mos, observed.n_votes),
        edges=edges,
        mixtures=[mixtures[k] for k in kept],
        weights=weights[kept] / weights[kept].sum(),
    )


def _as_shares(mos: Floats, scale: Scale) -> Floats:
    """Express the MOS as shares of the scale.

    Where the scale has no stated ends, they are put far off, so that the noise is even.

    But an extreme value on which items pile up is itself an end.
    """
    low, high = scale.low, scale.high
    if not scale.is_bounded:
        extremes = np.array([mos.min(), mos.max()])
        is_pile = np.sum(mos == extremes[:, None], axis=1) > max(_PILE * len(mos), 2)
        low, high = extremes + np.array([-2, 2]) * np.ptp(mos) * ~is_pile
    return np.clip((mos - low) / (high - low), 0, 1)


def _distinct(mos: Floats, n_votes: Floats) -> tuple[Observed, Ints]:
    # Complex numbers sort by their real part first, and far faster than rows do.
    pairs, row, counts = np.unique(mos + 1j * n_votes, return_inverse=True, return_counts=True)
    return Observed(pairs.real, pairs.imag, counts.astype(float)), row


def _cell_edges(mos: Floats, pcc: float, floor: float) -> Floats:
    """Lay cells over all plausible qualities, finer toward the ends, where there is less noise."""
    outward = np.array([-1, 1])
    extremes = np.array([mos.min(), mos.max()]) - mos.mean()
    by_extremes = pcc**2 * extremes * outward + 2 * pcc * np.sqrt(floor)
    half_widths = np.maximum(by_extremes, 3 * pcc * mos.std())
    half_widths = np.minimum(half_widths, extremes * outward + 2 * np.sqrt(floor))
    low, high = np.arcsin(np.sqrt(np.clip(mos.mean() + outward * half_widths, 0, 1)))
    return np.sin(np.linspace(low, high, _GRID_CELLS + 1)) ** 2


def _n_levels_of_whole_votes(mos: Floats, n_votes: Floats, scale: Scale) -> int | None:
    """Return the number of levels; None unless each MOS can be a mean of votes on them."""
    if not scale.is_bounded or scale.levels % 1 or scale.levels > 2 * MAX_COUNTED_LEVELS:
        return None
    steps = (scale.levels - 1) * n_votes
    is_whole = np.abs(mos * steps - np.round(mos * steps)) <= _ROUNDING * steps
    return int(scale.levels) if is_whole.all() else None


def _densities(edges: Floats, mos: Floats, floor: float) -> list[Density]:
    """List the densities to try: piecewise linear, the richest last; and a beta, which fits a bell
    at little cost.
    """
    qualities = (edges[1:] + edges[:-1]) / 2
    densities = []
    for n_knots in _KNOT_COUNTS:
        knots, spacing = np.linspace(edges[0], edges[-1], n_knots, retstep=True)
        # A peak that is narrower than the noise cannot be told from a tie.
        if n_knots <= 5 or spacing >= np.sqrt(floor):
            triangles = np.maximum(1 - np.abs(qualities[:, None] - knots) / spacing, 0)
            triangles *= np.diff(edges)[:, None]
            densities.append(Density(triangles / triangles.sum(axis=0), _KNOT_PENALTY * n_knots))
    mean = mos.mean()
    variance = max(mos.var(ddof=1) - floor, 1e-12)
    shapes = np.array([mean, 1 - mean]) * (mean * (1 - mean) / variance - 1)
    if shapes.min() > 1:  # otherwise it has a spike at an end, which would stand in for ties
        bell = np.diff(betainc(*shapes, edges))
        line = densities[0]
        densities.insert(0, Density(np.c_[line.components, bell / bell.sum()], line.penalty))
    return densities


def _tie_patterns(mos: Floats, floor: float, n_levels: int, scale: Scale) -> list[Ties]:
    """List the ties to try: none; at either end, or both; and for whole votes, at every level.

    The richest is last.
    """
    ends = np.array([0.0, 1.0])
    at_end = _END_TOLERANCE
    if not scale.is_bounded:  # an end shows only in the most extreme values
        ends = np.array([mos.min(), mos.max()])
        at_end = 4 * np.sqrt(floor)
    patterns = [
        Ties(level, np.full(len(level), at_end), np.arange(len(level)), _ENDS_PENALTY[len(level)])
        for level in (ends[:0], ends[:1], ends[1:], ends)
    ]
    if n_levels == 2:
        return patterns
    level = np.linspace(0, 1, n_levels)
    tolerance = np.full(n_levels, min(at_end, _LEVEL_TOLERANCE * np.sqrt(floor)))
    tolerance[[0, -1]] = at_end
    is_fuller_end = level == np.round(mos.mean())
    return [
        *patterns,
        Ties(level, tolerance, is_fuller_end.astype(np.intp), _EQUAL_LEVELS_PENALTY),
        Ties(level, tolerance, np.arange(n_levels), _FREE_LEVELS_PENALTY),
    ]
