"""What MOS values and spreads give away when every vote is a whole number."""

import numpy as np

from mosbounds.base import Floats
from mosbounds.tables.summaries import half_unit

_MOST_VOTES = 200
_CONCLUSIVE = 1e-4  # the chance of so many near misses


def rounding(values: Floats) -> float:
    """Return how far the printing of a column may have moved its values."""
    return float(half_unit(values[np.isfinite(values)][:2000]).min(initial=0.5))


def _is_conclusive(misses: Floats, tolerances: Floats, period: float) -> bool:
    telling = 2 * tolerances < period / 2
    hits = telling & (misses <= tolerances)
    chance = np.log(2 * tolerances[hits] / period).sum()
    return bool(hits.sum() >= 0.9 * telling.sum() and chance < np.log(_CONCLUSIVE))


def common_count(mos: Floats) -> int | None:
    """Return the fewest whole votes that could give every MOS, if the values show one."""
    mos = np.unique(mos[np.isfinite(mos) & (mos % 1 > 0)])[:500]
    for count in range(2, _MOST_VOTES):
        misses = np.abs(mos * count - np.round(mos * count))
        tolerances = np.full(len(mos), count * rounding(mos))
        if np.all(misses <= tolerances) and _is_conclusive(misses, tolerances, 1):
            return count
    return None


def fits_whole_votes(variance: Floats, error: Floats, mos: Floats, n_votes: Floats) -> bool:
    """Tell whether whole votes could have these variances.

    Their squares have a whole sum, which is odd or even as their own sum is.
    """
    total = np.round(mos * n_votes)
    slack = n_votes * rounding(mos)
    rows = np.abs(mos * n_votes - total) <= slack
    if rows.mean() < 0.5:
        return False
    rows &= variance > 0
    variance, error, total, n_votes = variance[rows], error[rows], total[rows], n_votes[rows]
    excess = (variance * (n_votes - 1) + total**2 / n_votes - total) % 2
    tolerances = (error + 1e-4 * variance) * (n_votes - 1)
    return _is_conclusive(np.minimum(excess, 2 - excess), tolerances, 2)
