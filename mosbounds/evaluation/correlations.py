"""Pearson, Spearman and Kendall correlations in every resample, without sorting again.

Predictors are the columns of ``x``. Results are resample by predictor, NaN where undefined.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from mosbounds.evaluation.resampling import Resamples
from pooling.arrays import Floats, Ints, chunks

_FEW_GROUPS = 256
_FEW_ITEMS = 2000
# Multiplies item-by-k columns by a matrix of pairwise signs.
PairProduct = Callable[[Floats], Floats]


def variance(mean_square: Floats, mean: Floats) -> Floats:
    """NaN where only rounding error is left."""
    spread = mean_square - mean**2
    return np.where(spread > 1e-12 * mean_square + 1e-100, spread, np.nan)


def moments(y: Floats, resamples: Resamples) -> tuple[Floats, Floats]:
    mean, mean_square = resamples.means(np.column_stack([y, y * y])).T
    return mean, variance(mean_square, mean)


def pearson(x: Floats, y: Floats, resamples: Resamples, centre: bool = True) -> Floats:
    if centre:
        x = x - np.median(x, axis=0)
        x = x / np.maximum(np.abs(x).max(axis=0), 1e-300)
    y = y - y.mean()
    mean_y, var_y = (moment[:, None] for moment in moments(y, resamples))
    mean, square, product = np.hsplit(resamples.means(np.hstack([x, x * x, x * y[:, None]])), 3)
    return np.clip((product - mean * mean_y) / np.sqrt(variance(square, mean) * var_y), -1, 1)


def dense_ranks(values: Floats) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def mid_ranks(values: Floats) -> Floats:
    """Ranks down each column, ties averaged, shifted to a mean of 0."""
    columns = values.reshape(len(values), -1).T
    ranks = np.empty(columns.shape)
    for row, column in zip(ranks, columns, strict=True):
        _, level, counts = np.unique(column, return_inverse=True, return_counts=True)
        row[:] = (np.cumsum(counts) - counts / 2 - len(column) / 2)[level]
    return ranks.T.reshape(values.shape)


def _running_totals(columns: Floats, order: Ints) -> Floats:
    totals = np.zeros((len(order) + 1, columns.shape[1]))
    np.cumsum(columns[order], axis=0, out=totals[1:])
    return totals


def _sign_product(values: Floats) -> PairProduct:
    """Weight below each item minus weight above it: twice its centred mid-rank."""
    order = np.argsort(values)
    below, not_above = (np.searchsorted(values[order], values, side) for side in ("left", "right"))

    def product(columns: Floats) -> Floats:
        totals = _running_totals(columns, order)
        return totals[below] + totals[not_above] - totals[-1]

    return product


def spearman(x: Floats, y: Floats, resamples: Resamples) -> Floats:
    by_group = resamples.n_groups <= _FEW_GROUPS
    members = resamples.membership.T.toarray() if by_group else None

    def ranker(values: Floats) -> Callable[[Floats, Floats], Floats]:
        product = _sign_product(values)
        if members is None:
            return lambda counts, weights: product(weights)
        per_group = product(members)
        return lambda counts, weights: per_group @ counts

    def block(x: Floats) -> Floats:
        rank_y, rankers = ranker(y), [ranker(column) for column in x.T]
        result = np.empty((len(resamples), len(rankers)))
        for rows in chunks(len(resamples), len(y), max(1 << 16, 32 * len(y))):
            counts = np.ascontiguousarray(resamples.counts[rows].T, dtype=float)
            weights = counts[resamples.group]
            ranks_y = rank_y(counts, weights)
            weighted_y = weights * ranks_y
            spread_y = np.einsum("ib,ib->b", weighted_y, ranks_y)
            for column, rank in enumerate(rankers):
                ranks = rank(counts, weights)
                spread = spread_y * np.einsum("ib,ib,ib->b", weights, ranks, ranks)
                result[rows, column] = _ratio(np.einsum("ib,ib->b", weighted_y, ranks), spread)
        return result

    footprint = len(y) * (resamples.n_groups if by_group else 1)
    return np.hstack([block(x[:, part]) for part in chunks(x.shape[1], footprint, 1 << 23)])


def _ratio(agreement: Floats, spread: Floats) -> Floats:
    return np.clip(agreement / np.sqrt(np.where(spread > 0, spread, np.nan)), -1, 1)


def _concordance(x: Ints, y: Ints, columns: Floats) -> Floats:
    """Sum over j of sign(xi - xj) sign(yi - yj) columns[j], one bit of y's rank at a time."""
    if len(x) <= 500:
        return (np.sign(x[:, None] - x) * np.sign(y[:, None] - y)).astype(float) @ columns
    total, width = np.zeros(columns.shape), int(x.max()) + 1
    for bit in range(int(y.max()).bit_length()):
        bucket = y >> bit
        keys = bucket * width + x
        order = np.argsort(keys)
        totals, sibling = _running_totals(columns, order), (bucket ^ 1) * width
        start, below, not_above, end = (
            totals[np.searchsorted(keys[order], sibling + offset)]
            for offset in (0, x, x + 1, width)
        )
        total += (2.0 * (bucket & 1) - 1)[:, None] * (below - start - end + not_above)
    return total


def _untied(ranks: Ints, columns: Floats) -> Floats:
    totals = _running_totals(columns, np.argsort(ranks))
    tied = np.diff(totals[np.concatenate([[0], np.cumsum(np.bincount(ranks))])], axis=0)
    return totals[-1] - tied[ranks]


def kendall(x: Floats, y: Floats, resamples: Resamples) -> Floats:
    """Tau-b. Past 256 groups and 2,000 items, resamples follow from each group's influence."""
    membership, ranks_y = resamples.membership, dense_ranks(y)
    is_exact = resamples.n_groups <= _FEW_GROUPS or len(y) <= _FEW_ITEMS
    members = membership.T.toarray() if is_exact else np.ones((len(y), 1))

    def pair_totals(product: PairProduct) -> Floats:
        by_group = membership @ product(members)
        if not is_exact:
            return 2 * resamples.weigh(by_group[:, 0]) * len(y) / resamples.sizes - by_group.sum()
        parts = chunks(len(resamples), resamples.n_groups, 1 << 18)
        blocks = (resamples.counts[rows].astype(float) for rows in parts)
        return np.concatenate([np.vecdot(counts @ by_group, counts) for counts in blocks])

    untied_y, results = pair_totals(partial(_untied, ranks_y)), []
    untied_without_ties = pair_totals(partial(_untied, np.arange(len(y))))
    for ranks in map(dense_ranks, x.T):
        has_ties = ranks.max() + 1 < len(y)
        untied = pair_totals(partial(_untied, ranks)) if has_ties else untied_without_ties
        results.append(
            _ratio(pair_totals(partial(_concordance, ranks, ranks_y)), untied * untied_y)
        )
    return np.column_stack(results)


BY_NAME: dict[str, Callable[[Floats, Floats, Resamples], Floats]] = {
    "plcc": pearson,
    "srcc": spearman,
    "krcc": kendall,
}
