"""What the rank correlations share."""

from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata

from mosbounds.base import Floats, Ints

FEW_GROUPS = 256  # up to here, it pays to work group by group
# Multiplies item-by-k columns by a matrix of pairwise signs.
PairProduct = Callable[[Floats], Floats]


def mid_ranks(values: Floats) -> Floats:
    """Rank down each column, with ties averaged, and shift the ranks to a mean of 0."""
    return rankdata(values, axis=0) - (len(values) + 1) / 2


def running_totals(columns: Floats, order: Ints) -> Floats:
    totals = np.zeros((len(order) + 1, columns.shape[1]), columns.dtype)
    np.cumsum(columns.take(order, axis=0), axis=0, out=totals[1:])
    return totals


def cosine(agreement: Floats, spread: Floats) -> Floats:
    return np.clip(agreement / np.sqrt(np.where(spread > 0, spread, np.nan)), -1, 1)


def half_swap(n_items: Floats) -> Floats:
    """Return half of what one swapped pair among so many items costs in SRCC."""
    return 6 / (n_items**3 - n_items)
