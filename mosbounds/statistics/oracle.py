"""Ceilings that no formula gives: what plausible true qualities score against the votes."""

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Ints
from mosbounds.noise.ceilings import Estimate, fisher_z, follow_pcc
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


def follow(statistic: Statistic, value: float, pcc: float, other_pcc: Floats) -> Floats:
    """Where a ceiling moves when that of PCC does: as far, on the scale where it is tested."""
    link = statistic.link
    moved = link.from_z(link.to_z(value) + fisher_z(other_pcc) - fisher_z(pcc))
    return np.where(other_pcc > 0, np.maximum(moved, link.chance), link.chance)


def simulated_ceiling(
    statistic: Statistic, target: Target, rated: Rated, pcc: Estimate, multiplier: float, seed: int
) -> Estimate:
    """The interval adds, to that of the PCC ceiling, how far the draws themselves differ."""
    if pcc.value == 0:
        chance = statistic.link.chance
        return Estimate(chance, chance, float(statistic.link.from_z(2 * fisher_z(pcc.high))))
    rng, is_within = np.random.default_rng(seed), "sources" in statistic.needs
    kept = _some_sources(rated.source, rng) if is_within else evenly_spaced(target.mos, _MOST_IN_PAIRS)
    mos, truths = target.mos[kept], target.mos[kept, None]
    if pcc.value < 1:
        n_votes = np.nan_to_num(target.n_votes[kept], nan=1)
        n_draws = np.clip(2 * _PAIRS_TO_SCORE // len(mos) ** 2, _FEWEST_DRAWS, _MOST_DRAWS)
        truths = deconvolve(mos, n_votes, pcc.value, target.test.scale).draw(n_draws, rng)
    draws = statistic(Sample(truths, truths, mos, Weights.whole(len(mos)), rated=rated[kept]))[0]
    value = float(draws.mean())
    if is_within and pcc.value < 1:
        shifts = target.panel_shifts(rng.standard_normal((target.n_noises, _N_PANELS))).T[kept]
        value = _for_sources(value, mos, truths, shifts, rated.source[kept])
    z = statistic.link.to_z(statistic.link.inside(draws, statistic.step(len(mos))))
    own = multiplier * z.std() * np.sqrt(len(mos) / len(target.mos))
    reach = np.hypot(fisher_z(np.array(pcc[1:])) - fisher_z(pcc.value), own)
    link, step = statistic.link, statistic.step(len(target.mos))
    ends = link.from_z(link.to_z(link.inside(np.array(value), step)) + reach * [-1, 1])
    low, high = np.clip(ends + step * np.array([-1, 1]), link.chance, 1).tolist()
    return Estimate(value, min(low, value), max(high, value))


def _some_sources(source: Ints, rng: np.random.Generator) -> Ints:
    order = rng.permutation(source.max() + 1)
    sizes = np.bincount(source)[order]
    return np.flatnonzero(np.isin(source, order[np.cumsum(sizes) - sizes < _MOST_IN_SOURCES]))


def _for_sources(value: float, mos: Floats, truths: Floats, shifts: Floats, source: Ints) -> float:
    """The truths were drawn without regard to sources, within which quality may vary much less."""

    def centred(values: Floats) -> Floats:
        return values - pd.DataFrame(values).groupby(source).transform("mean").to_numpy()

    y, x = centred(mos[:, None]), centred(truths)
    reached = np.mean(
        (x * y).sum(axis=0) / np.maximum(np.sqrt((x * x).sum(axis=0) * (y * y).sum()), 1e-100)
    )
    possible = pcc_ceiling(float(np.mean(centred(shifts) ** 2)), float(np.mean(y * y)))
    return float(follow_pcc("srcc", value, reached, possible))
