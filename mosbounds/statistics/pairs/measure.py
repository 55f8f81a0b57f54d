"""From a ratio of counts of pairs to a statistic, in resamples and for fresh panels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from mosbounds.base import Floats, Ints
from mosbounds.statistics.links import Logit
from mosbounds.statistics.pairs.exact import ranked_ratio, whole_tally
from mosbounds.statistics.pairs.listed import Pairs, quantile_edges
from mosbounds.statistics.pairs.tally import N_KINDS, Ratio, Tally, Threshold, decided, kinds
from mosbounds.statistics.sample import Sample
from mosbounds.statistics.statistic import STATISTICS, Statistic

N_BINS = 128  # of the score differences, in resamples
_LOG_STEP = 0.2  # about how far a fresh panel moves a standard error


def _quotient(numerator: Any, denominator: Any) -> Floats:
    return numerator / np.where(np.asarray(denominator) > 0, denominator, np.nan)


@dataclass(frozen=True)
class _OverPairs:
    ratio: Ratio
    threshold: Threshold
    is_ranked: bool

    def __call__(self, sample: Sample) -> Floats:
        """Compute the statistic in each row of the sample.

        Resamples are of listed pairs in bins, moved so that the data itself is exact.
        """
        exact = self._exact(sample)
        if sample.weights.is_whole:
            return exact[None]
        pairs = Pairs.among(len(sample.mos))
        columns = []
        by_votes = decided(pairs.gaps(sample.mos), self._thresholds(sample, pairs))
        for gaps, value in zip(map(pairs.gaps, sample.scores.T), exact, strict=True):
            start, n_cells = self._bins(gaps)
            cell = start + kinds(by_votes, gaps)
            rough = self._value(np.bincount(cell, minlength=n_cells).astype(float))
            columns.append(self._value(pairs.counts(cell, n_cells, sample.weights)) - rough + value)
        return np.clip(np.column_stack(columns), 0, 1)

    def response(self, sample: Sample) -> Floats:
        """Return two tables of item by candidate: the slopes against its MOS, and against its log
        error.

        A fresh panel moves both, and with them which pairs count as different.
        """
        pairs = Pairs.among(len(sample.mos))
        rated = sample.facts
        n = len(sample.mos)
        mos_gaps = pairs.gaps(sample.mos)
        thresholds = self._thresholds(sample, pairs)
        least = rated.stderr.mean() / 2 or 1.0  # for an item on which all the votes agree
        steps = np.array([np.maximum(rated.stderr, least), np.full(n, _LOG_STEP)])
        stretched = rated.beside_stretched(np.exp([_LOG_STEP, -_LOG_STEP]))
        moves = []
        for own, other, sign in ((pairs.first, pairs.second, 1), (pairs.second, pairs.first, -1)):
            moved = [decided(mos_gaps + k * sign * steps[0, own], thresholds) for k in (1, -1)]
            widened = [
                decided(mos_gaps, self.threshold(stretched, own + k * n, other)) for k in (1, 2)
            ]
            for table, (up, down) in enumerate((moved, widened)):
                flips = np.flatnonzero(up != down)
                moves.append((table, own[flips], flips, up[flips], down[flips]))
        by_votes = decided(mos_gaps, thresholds)
        slopes = np.zeros((2, *sample.scores.shape))
        for k, gaps in enumerate(map(pairs.gaps, sample.scores.T)):
            start, n_cells = self._bins(gaps)
            counts = np.bincount(start + kinds(by_votes, gaps), minlength=n_cells).astype(float)
            worth = np.nan_to_num(self._value(counts + np.eye(n_cells)) - self._value(counts))
            for table, items, flips, *ends in moves:
                above, below = (worth[start[flips] + kinds(each, gaps[flips])] for each in ends)
                slopes[table, :, k] += np.bincount(items, above - below, n) / (2 * steps[table])
        return slopes

    def _exact(self, sample: Sample) -> Floats:
        if self.is_ranked:
            return _quotient(
                *np.transpose(
                    [
                        ranked_ratio(x, sample.mos, sample.facts, self.threshold, self.ratio)
                        for x in sample.scores.T
                    ]
                )
            )
        return _quotient(
            *self.ratio(whole_tally(sample.scores, sample.mos, sample.facts, self.threshold))
        )

    def _thresholds(self, sample: Sample, pairs: Pairs) -> Floats:
        return self.threshold(sample.facts, pairs.first, pairs.second)

    def _bins(self, gaps: Floats) -> tuple[Ints, int]:
        """Return each pair's first cell, and the number of cells."""
        if not self.is_ranked:
            return np.zeros(len(gaps), dtype=np.intp), N_KINDS
        edges = quantile_edges(sizes := np.abs(gaps), N_BINS)
        return np.searchsorted(edges, sizes, "right") * N_KINDS, (len(edges) + 1) * N_KINDS

    def _value(self, counts: Floats) -> Floats:
        return _quotient(*self.ratio(Tally.of(counts)))


def _step(grain: float, n_items: Floats) -> Floats:
    return grain / n_items


def pair_statistic(
    threshold: Threshold, grain: float, is_ranked: bool = False, **traits: Any
) -> Callable[[Ratio], Ratio]:
    """Register a ratio under its name. If it ``is_ranked``, it needs the bins of the Tally.

    Wrong pairs come an item at a time, so it is resolved no finer than ``grain`` over their number.
    """

    def register(ratio: Ratio) -> Ratio:
        measure = _OverPairs(ratio, threshold, is_ranked)
        name = ratio.__name__
        common: dict[str, Any] = {"is_mapped": False, "finest_step": partial(_step, grain)}
        common |= {"needs": ("noise", "pairs"), "response": measure.response}
        STATISTICS[name] = Statistic(name, measure, Logit(), None, **common, **traits)
        return ratio

    return register
