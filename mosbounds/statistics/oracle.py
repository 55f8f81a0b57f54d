"""Ceilings that no formula gives: what plausible true qualities score against the votes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Ints
from mosbounds.base.variance import Variance
from mosbounds.noise.ceilings import Estimate, fisher_z, follow_pcc, stderr_multiplier
from mosbounds.noise.deconvolution import deconvolve, evenly_spaced
from mosbounds.noise.floors import pcc_ceiling
from mosbounds.statistics.rated import Rated
from mosbounds.statistics.sample import Sample
from mosbounds.statistics.statistic import Statistic
from mosbounds.statistics.weights import Weights
from mosbounds.votes.target import Target

_MOST_IN_PAIRS, _MOST_IN_SOURCES = 600, 3000  # items
_PAIRS_TO_SCORE, _FEWEST_DRAWS, _MOST_DRAWS = 2_000_000, 20, 200
_N_PANELS = 200
_MOST_BLOCKS, _DRAWS_IN_JACKKNIFE = 20, 8


def follow(statistic: Statistic, value: float, pcc: float, other_pcc: Floats) -> Floats:
    """Move a ceiling as far, on the scale where it is tested, as that of PCC has moved."""
    link = statistic.link
    moved = link.from_z(link.to_z(value) + fisher_z(other_pcc) - fisher_z(pcc))
    return np.where(other_pcc > 0, np.maximum(moved, link.chance), link.chance)


def simulated_ceiling(
    statistic: Statistic, target: Target, rated: Rated, *, pcc: Estimate, level: float, seed: int
) -> Estimate:
    """Score draws of the true qualities against the MOS, and take their mean as the ceiling.

    The interval adds, to that of the PCC ceiling, how far the draws and the sources differ.
    """
    link = statistic.link
    if pcc.value == 0:
        return Estimate(link.chance, link.chance, float(link.from_z(2 * fisher_z(pcc.high))))
    rng = np.random.default_rng(seed)
    is_within = "sources" in statistic.needs
    kept = evenly_spaced(target.mos, _MOST_IN_PAIRS)
    if is_within:
        kept = _some_sources(rated.source, rng)
    mos, truths, tie_error = target.mos[kept], target.mos[kept, None], 0.0
    if pcc.value < 1:
        n_votes = np.nan_to_num(target.n_votes[kept], nan=1)
        qualities = deconvolve(mos, n_votes, pcc.value, target.test.scale)
        n_draws = np.clip(2 * _PAIRS_TO_SCORE // len(mos) ** 2, _FEWEST_DRAWS, _MOST_DRAWS)
        truths = qualities.draw(n_draws, rng)
        tie_error = qualities.tie_error
    sample = Sample(truths, truths, mos, Weights.whole(len(mos)), rated=rated[kept])
    draws = statistic(sample)[0]
    value = float(draws.mean())
    if is_within and pcc.value < 1:
        shifts = target.panel_shifts(rng.standard_normal((target.n_noises, _N_PANELS))).T[kept]
        value = _for_sources(
            value,
            mos,
            truths,
            shifts=shifts,
            source=rated.source[kept],
            tied_share=qualities.tied_share,
        )

    multiplier = stderr_multiplier(len(target.mos), level)
    by_draws = multiplier * link.to_z(link.inside(draws, statistic.step(len(mos)))).std()
    own = np.hypot(by_draws, _half_width_by_sources(statistic, sample, level, rng))
    own = np.hypot(own * np.sqrt(len(mos) / len(target.mos)), multiplier * tie_error)
    half_widths = np.hypot(fisher_z(np.array(pcc[1:])) - fisher_z(pcc.value), own)
    step = statistic.step(len(target.mos))
    ends = link.from_z(link.to_z(link.inside(np.array(value), step)) + half_widths * [-1, 1])
    low, high = np.clip(ends + step * np.array([-1, 1]), link.chance, 1).tolist()
    return Estimate(value, min(low, value), max(high, value))


def _half_width_by_sources(
    statistic: Statistic, sample: Sample, level: float, rng: np.random.Generator
) -> float:
    """Return a half-width in z, by a jackknife over blocks of sources of some draws' mean."""
    source = pd.factorize(sample.facts.source)[0]
    block = (rng.permutation(source.max() + 1) % _MOST_BLOCKS)[source]
    if (n_blocks := block.max() + 1) < 2:
        return 0.0
    left_out = Weights(block, 1 - np.eye(n_blocks, dtype=np.uint8))
    some = sample.scores[:, rng.permutation(sample.scores.shape[1])[:_DRAWS_IN_JACKKNIFE]]
    values = statistic(replace(sample, scores=some, predicted=some, weights=left_out)).mean(axis=1)
    values = statistic.link.inside(values[np.isfinite(values)], statistic.step(len(source)))
    if len(values) < 2:
        return 0.0
    # Blocks without which the statistic is undefined are taken to deviate like the others.
    variance = Variance.jackknife(statistic.link.to_z(values), n_blocks) * (n_blocks / len(values))
    return stderr_multiplier(n_blocks, level) * float(variance.stderr)


def _some_sources(source: Ints, rng: np.random.Generator) -> Ints:
    order = rng.permutation(source.max() + 1)
    sizes = np.bincount(source)[order]
    return np.flatnonzero(np.isin(source, order[np.cumsum(sizes) - sizes < _MOST_IN_SOURCES]))


def _for_sources(
    value: float, mos: Floats, truths: Floats, *, shifts: Floats, source: Ints, tied_share: float
) -> float:
    """Correct the ceiling of a statistic that is taken within sources.

    The truths were drawn without regard to sources, within which quality may vary much less.
    So the value moves as their PCC within sources must, to be the ceiling there. Tied items do not
    follow the part of that move which the whole test would need too.
    """

    def excess(group: Ints) -> tuple[float, Floats]:
        """Return the truths' PCC within these groups, and its excess in z over the
        ceiling there.
        """

        def centred(values: Floats) -> Floats:
            return values - pd.DataFrame(values).groupby(group).transform("mean").to_numpy()

        y, x = centred(mos[:, None]), centred(truths)
        norms = np.maximum(np.sqrt((x * x).sum(axis=0) * (y * y).sum()), 1e-100)
        reached = float(np.mean((x * y).sum(axis=0) / norms))
        possible = pcc_ceiling(float(np.mean(centred(shifts) ** 2)), float(np.mean(y * y)))
        return reached, fisher_z(reached) - fisher_z(possible)

    (reached, within), (_, overall) = excess(source), excess(np.zeros_like(source))
    moved = np.tanh(fisher_z(reached) - within + tied_share * overall)
    return float(follow_pcc("srcc", value, reached, moved))
