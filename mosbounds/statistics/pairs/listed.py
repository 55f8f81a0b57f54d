"""A list of pairs of items, and counts of them under the weights of resamples."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mosbounds.base import Floats, InputError, Ints, chunks
from mosbounds.statistics.weights import Weights

MAX_ITEMS = 50_000  # the work grows with their square
MOST_LISTED = 2_000_000  # all the pairs of 2,000 items
_FEW_GROUPS = 100  # up to here, counts are kept for each pair of groups


def require_few_enough(n_items: int) -> None:
    if n_items > MAX_ITEMS:
        raise InputError(
            f"{n_items:,} items pass the limit of {MAX_ITEMS:,} for statistics of pairs. Pick some "
            "with `where=`."
        )


@dataclass(frozen=True, eq=False)
class Pairs:
    """Unless the list ``is_whole``, each item has equally many partners, picked at random."""

    first: Ints
    second: Ints
    is_whole: bool

    @staticmethod
    @lru_cache(maxsize=1)
    def among(n_items: int, most: int = MOST_LISTED) -> "Pairs":
        if n_items * (n_items - 1) // 2 <= most:
            return Pairs(*np.triu_indices(n_items, 1), is_whole=True)
        ring = np.random.default_rng(0).permutation(n_items)
        lags = max(most // n_items, 1)
        partners = np.concatenate([np.roll(ring, lag + 1) for lag in range(lags)])
        return Pairs(np.tile(ring, lags), partners, is_whole=False)

    @classmethod
    def within(cls, source: Ints) -> "Pairs":
        """List the pairs of items that share a source.

        If those are too many, all sources are thinned alike.
        """
        order = np.argsort(source, kind="stable")
        sizes = np.bincount(source)
        share = min(MOST_LISTED / max((sizes * (sizes - 1) // 2).sum(), 1), 1)
        starts, found = np.cumsum(sizes) - sizes, []
        for size in np.unique(sizes).tolist():
            own = cls.among(size, int(np.ceil(share * size * (size - 1) / 2)))
            found.append(
                [order[starts[sizes == size, None] + x].ravel() for x in (own.first, own.second)]
            )
        first, second = map(np.concatenate, zip(*found, strict=True))
        return cls(first, second, is_whole=share == 1)

    def __len__(self) -> int:
        return len(self.first)

    def only(self, kept: np.ndarray) -> "Pairs":
        return Pairs(self.first[kept], self.second[kept], self.is_whole)

    def gaps(self, values: np.ndarray) -> Floats:
        return values[self.first] - values[self.second]

    def counts(self, cell: Ints, n_cells: int, weights: Weights) -> Floats:
        """Count the pairs in each cell, for each row of weights.

        A pair counts as the product of its items' weights.

        Among many groups, that product is taken to first order in each weight.
        """
        n = weights.n_groups
        totals = np.zeros((len(weights), n_cells))
        first, second = weights.group[self.first], weights.group[self.second]
        if n <= _FEW_GROUPS:
            one, other = np.triu_indices(n)
            position = np.zeros((n, n), dtype=np.intp)
            position[one, other] = position[other, one] = np.arange(len(one))
            table = _table(position[first, second], len(one), cell, n_cells)
            for rows in chunks(len(weights), len(one), 1 << 21):
                counts = weights.counts[rows].astype(float)
                totals[rows] = (counts[:, one] * counts[:, other]) @ table
            return totals
        table = _table(first, n, cell, n_cells) + _table(second, n, cell, n_cells)
        scale = weights.sizes[:, None] / len(weights.group)
        return np.maximum(scale * weights.weigh(table) - scale**2 * table.sum(axis=0) / 2, 0)

    def counts_within(self, cell: Ints, n_cells: int, weights: Weights) -> Floats:
        """Count likewise pairs that lie within one group, and so count as often as it does."""
        return weights.weigh(_table(weights.group[self.first], weights.n_groups, cell, n_cells))


def _table(row: Ints, n_rows: int, cell: Ints, n_cells: int) -> Floats:
    found = np.bincount(row * n_cells + cell, minlength=n_rows * n_cells)
    return found.reshape(n_rows, n_cells).astype(float)


def quantile_edges(values: Floats, n_bins: int) -> Floats:
    """Return the lower edges of all bins but the first. Equal values share a bin."""
    some = np.sort(values[:: max(len(values) // 100_000, 1)])
    return np.unique(some[np.arange(1, n_bins) * len(some) // n_bins]) if len(some) else some
