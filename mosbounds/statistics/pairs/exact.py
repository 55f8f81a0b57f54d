"""A ratio over every pair of items, a few million pairs at a time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from mosbounds.base import Floats, Ints, chunks, track
from mosbounds.statistics.pairs.listed import MOST_LISTED, Pairs, quantile_edges
from mosbounds.statistics.pairs.tally import N_KINDS, Ratio, Tally, Threshold, decided, kinds
from mosbounds.statistics.rated import Rated


def whole_tally(scores: Floats, mos: Floats, rated: Rated, threshold: Threshold) -> Tally:
    """Count all the pairs of each kind for each candidate, in one bin."""
    order = np.argsort(mos)
    columns, mos, rated, n = (
        np.ascontiguousarray(scores[order].T),
        mos[order],
        rated[order],
        len(mos),
    )
    n_different = 0
    right = np.zeros(len(columns))
    wrong = np.zeros(len(columns))
    for rows in chunks(n, n, 1 << 19):
        above, below = (rows, None), slice(rows.stop)
        is_clear = mos[above] - mos[below] > threshold(rated, above, below)
        n_different += int(np.count_nonzero(is_clear))
        for k, x in enumerate(columns):
            right[k] += np.count_nonzero((x[above] > x[below]) & is_clear)
            wrong[k] += np.count_nonzero((x[above] < x[below]) & is_clear)
    similar = np.full(len(columns), n * (n - 1) / 2 - n_different)
    return Tally(*(x[:, None] for x in (similar, right, wrong, n_different - right - wrong)))


def ranked_ratio(
    x: Floats, mos: Floats, rated: Rated, threshold: Threshold, ratio: Ratio
) -> tuple[float, float]:
    """Compute the ratio's two terms exactly, with a bin for each distinct score difference.

    The differences are taken range by range. The ratio over those ranges as bins lacks only what
    the order within each adds to its numerator.
    """
    order = np.argsort(x)
    n_ranges = len(x) * (len(x) - 1) // 2 // MOST_LISTED + 1
    # A power of two changes no tie, and below 1 a float's first two bits are free.
    x = np.ldexp(x[order], -np.frexp(np.ptp(x))[1])
    mos = mos[order]
    rated = rated[order]
    inner = quantile_edges(np.abs(Pairs.among(len(x)).gaps(x)), n_ranges) if n_ranges > 1 else x[:0]
    coarse, within = [], 0.0
    for low, high in track(list(pairwise([0.0, *inner, np.inf])), "Ranking pairs"):
        keys, counts = [], []
        for upper, lower in _near_range(x, low, high):
            gaps = x[upper] - x[lower]
            kind = kinds(decided(mos[upper] - mos[lower], threshold(rated, upper, lower)), gaps)
            packed = gaps.view(np.uint64) << np.uint64(2) | kind.astype(np.uint64)
            found = np.unique(packed[(low <= gaps) & (gaps < high)], return_counts=True)
            keys.append(found[0])
            counts.append(found[1])
        fine = _by_distinct_gap(np.concatenate(keys), np.concatenate(counts))
        coarse.append(fine.sum(axis=0))
        within += float(ratio(Tally.of(fine.ravel()))[0] - ratio(Tally.of(coarse[-1]))[0])
    numerator, denominator = ratio(Tally.of(np.concatenate(coarse)))
    return float(numerator) + within, float(denominator)


def _near_range(x: Floats, low: float, high: float) -> Iterator[tuple[Ints, Ints]]:
    """Yield the pairs of the sorted ``x`` whose gap is in the range or, by rounding, may be."""
    slack = 4 * np.spacing(np.abs(x).max() + 1)
    items = np.arange(len(x))
    starts = np.maximum(np.searchsorted(x, x + low - slack), items + 1)
    sizes = np.maximum(np.searchsorted(x, x + high + slack) - starts, 0)
    before = np.cumsum(sizes) - sizes
    for lower in np.split(items, np.flatnonzero(np.diff(before // (2 * MOST_LISTED))) + 1):
        shift = np.repeat(starts[lower] - before[lower] + before[lower[0]], sizes[lower])
        yield np.arange(len(shift)) + shift, np.repeat(lower, sizes[lower])


def _by_distinct_gap(keys: np.ndarray, counts: Ints) -> Floats:
    order = np.argsort(keys, kind="stable")
    gaps = keys[order] >> np.uint64(2)
    kind = (keys[order] & np.uint64(3)).astype(np.intp)
    position = np.cumsum(np.diff(gaps, prepend=gaps[:1]) > 0)
    size = (position.max(initial=0) + 1) * N_KINDS
    return (
        np.bincount(position * N_KINDS + kind, counts[order], size)
        .astype(float)
        .reshape(-1, N_KINDS)
    )
