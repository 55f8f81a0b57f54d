"""SRCC and KRCC ceilings: what true quality is expected to score against the observed MOS."""

from typing import NamedTuple

import numpy as np

from mosbounds.base import Floats
from mosbounds.noise.ceilings import Estimate, fisher_z, follow_pcc
from mosbounds.noise.deconvolution import TrueQualities, deconvolve, evenly_spaced
from mosbounds.noise.mixtures import Mixture
from mosbounds.noise.scale import Scale

NAMES = ("srcc", "krcc")
_MOST_ITEMS = 3000
# A standard error, in Fisher z, for noise that is not spread over the scale as the model's is.
_MODEL_ERROR = 0.035
# Rank errors grow as the local density cubed, so an item counts up to threefold.
_ITEM_WEIGHT = 3


class _Expected(NamedTuple):
    """Under one mixture. ``influence`` is each observation's on the SRCC."""

    pcc: float
    srcc: float
    krcc: float
    influence: Floats
    tied_share: float

    def moved_to(self, pcc: float, name: str) -> float:
        """Move a rank correlation to where it would be at this PCC.

        The mixture's PCC is not quite the ceiling, and its untied ranks are off likewise.
        """
        value = getattr(self, name)
        return value + (1 - self.tied_share) * (follow_pcc(name, value, self.pcc, pcc) - value)


def rank_estimates(
    mos: Floats, n_votes: Floats, scale: Scale, pcc: Estimate, multiplier: float
) -> dict[str, Estimate]:
    """Estimate the SRCC and KRCC ceilings. See "Rank ceilings" in docs/formulas.md.

    An interval joins that of the PCC ceiling, the error in the distribution of quality, and how far
    the plausible mixtures disagree.
    """
    if pcc.value == 1 or pcc.high == 0:
        return dict.fromkeys(NAMES, pcc)
    values = np.zeros((len(NAMES), 1))
    weights = np.ones(1)
    shape_error = 0.0
    tie_error = 0.0
    if pcc.value > 0:
        kept = evenly_spaced(mos, _MOST_ITEMS)
        qualities = deconvolve(mos[kept], n_votes[kept], pcc.value, scale)
        expected = [_expected(qualities, x) for x in qualities.mixtures]
        weights = qualities.weights
        values = np.array([[x.moved_to(pcc.value, name) for x in expected] for name in NAMES])
        influence = (weights @ [x.influence for x in expected])[qualities.observation]
        tie_error = qualities.tie_error
        slope = max(1 - (values[0] @ weights) ** 2, 1e-9)
        shape_error = _ITEM_WEIGHT * influence.std() / np.sqrt(len(mos)) / slope

    centre = fisher_z(pcc.value)
    outward = np.array([-1, 1])
    own_error = multiplier * np.hypot(shape_error, _MODEL_ERROR)
    pcc_ends = np.tanh(centre + outward * np.hypot(fisher_z(np.array(pcc[1:])) - centre, own_error))
    estimates = {}
    for name, by_mixture in zip(NAMES, values, strict=True):
        value = float(by_mixture @ weights)
        half_widths = fisher_z(follow_pcc(name, value, pcc.value, pcc_ends)) - fisher_z(value)
        half_widths = np.hypot(half_widths, multiplier * tie_error)
        extremes = np.array([by_mixture.min(), by_mixture.max()])
        ends = np.tanh(fisher_z(extremes) + outward * half_widths)
        estimates[name] = Estimate(value, *np.maximum(ends, 0).tolist())
    return estimates


def _expected(qualities: TrueQualities, mixture: Mixture) -> _Expected:
    """Compute the correlations that true quality is expected to have with the MOS.

    Each item's quality is an independent draw from its posterior, so no simulation is needed.
    """
    posterior = qualities.posterior(mixture)
    mos, _, n_items = qualities.observed
    n = n_items.sum()
    # The expected table of items, by distinct MOS and by cell of true quality.
    distinct, first, row = np.unique(mos, return_index=True, return_inverse=True)
    table = np.add.reduceat(posterior * n_items[:, None], first)
    by_mos, by_cell = table.sum(axis=1), table.sum(axis=0)

    # The expected numbers of ordered pairs, and triples, of items in one point mass.
    in_tie = (posterior * mixture.chance_of_tie)[:, mixture.tied > 0]
    sums, squares, cubes = (n_items @ in_tie**power for power in (1, 2, 3))
    tied_pairs = np.sum(sums**2 - squares)
    tied_triples = np.sum(sums**3 - 3 * sums * squares + 2 * cubes)

    mos_rank, cell_rank = _below_less_above(by_mos), _below_less_above(by_cell)
    mos_rank /= np.sqrt(by_mos @ mos_rank**2 / n)
    cell_rank /= np.sqrt(max(n**3 - n - tied_triples - 3 * tied_pairs, 1e-9) / (3 * n))
    srcc = mos_rank @ table @ cell_rank / n
    products = mos_rank[row] * (posterior @ cell_rank)
    influence = products - srcc * (mos_rank[row] ** 2 + posterior @ cell_rank**2) / 2

    concordance = 2 * np.vdot(table, _below_less_above(np.cumsum(table, axis=0) - table))
    krcc = concordance / np.sqrt((n**2 - by_mos @ by_mos) * max(n**2 - n - tied_pairs, 1e-9))

    middles = (qualities.edges[1:] + qualities.edges[:-1]) / 2
    x, y = distinct - by_mos @ distinct / n, middles - by_cell @ middles / n
    variance_of_mean = n_items @ (posterior @ y**2 - (posterior @ y) ** 2) / n**2
    spread = max(by_cell @ y**2 - n * variance_of_mean, 1e-200)
    pcc = x @ table @ y / np.sqrt(by_mos @ x**2 * spread)
    return _Expected(pcc, srcc, krcc, influence, mixture.tied.sum())


def _below_less_above(counts: Floats) -> Floats:
    """Return the count before each less that after it, along the last axis: twice its centred
    mid-rank.
    """
    return 2 * np.cumsum(counts, axis=-1) - counts - counts.sum(axis=-1, keepdims=True)
