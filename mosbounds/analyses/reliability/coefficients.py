"""The ICCs, Krippendorff's alpha, split halves and the SOS parameter, on any pattern of votes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mosbounds.base import Floats, InputError, Ints, Mask
from mosbounds.inference.systems.layout import crossing
from mosbounds.noise.floors import fill_unknown_variances, largest_variances
from mosbounds.noise.panel import Panel
from mosbounds.noise.scale import Scale
from mosbounds.votes.noise_methods import MIN_ITEMS
from mosbounds.votes.subjective_test import SubjectiveTest

_MOST_SPLITS, _FEWEST_SPLITS = 200, 5
_VOTES_TO_SPLIT = 10_000_000  # over all the splits; the more votes, the less they differ
NAMES = (
    *("icc1", "icc2", "icc3", "icc1k", "icc2k", "icc3k"),
    *("alpha_interval", "alpha_ordinal", "split_half", "sos"),
)


@dataclass(frozen=True, eq=False)
class Ratings:
    """Votes in one form, whether published singly, as histograms, or as MOS with spread.

    Each entry stands for ``count`` equal votes.
    Unless they ``are_real``, the entries only have their item's mean and variance.
    """

    item: Ints
    vote: Floats
    count: Floats
    rater: Ints | None = None
    are_real: bool = True

    @classmethod
    def of(cls, test: SubjectiveTest) -> "Ratings":
        if test.votes is not None:
            item = test.items.index.get_indexer(test.votes["item"])
            rater = test.coded_votes()[1] if test.has_raters else None
            return cls(item, test.votes["vote"].to_numpy(dtype=float), np.ones(len(item)), rater)
        if test.histogram is not None:
            item, level = np.nonzero(counts := test.histogram.to_numpy(dtype=float))
            return cls(
                item, test.histogram.columns.to_numpy(dtype=float)[level], counts[item, level]
            )
        n, variance = test.values("n_votes"), test.values("vote_var")
        if np.isnan(n).any() or np.isnan(variance[n > 1]).any():
            raise InputError(
                "Reliability needs the votes, or each item's spread with its vote count "
                "(`n_votes=`)."
            )
        half_gap = np.sqrt(np.nan_to_num(variance) * (n - 1) / n)
        votes = test.values("mos") + np.array([-half_gap, half_gap])
        return cls(np.tile(np.arange(len(n)), 2), votes.ravel(), np.tile(n / 2, 2), are_real=False)

    def only(self, kept: Mask) -> "Ratings":
        item = pd.factorize(self.item[kept])[0]
        rater = None if self.rater is None else self.rater[kept]
        return replace(self, item=item, vote=self.vote[kept], count=self.count[kept], rater=rater)

    def by_item(self, values: Floats | float) -> Floats:
        """Sum the values over each item's votes."""
        return np.bincount(self.item, self.count * values).astype(float)


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else np.nan


class Agreement:
    """A rater's repeated votes on an item never count as agreement between raters."""

    def __init__(self, ratings: Ratings, scale: Scale) -> None:
        self.ratings = ratings
        self.scale = scale
        self.n_votes = ratings.by_item(1.0)
        self.mos = ratings.by_item(ratings.vote) / self.n_votes
        self.panel = None
        if ratings.rater is not None:
            self.panel = Panel.from_votes(ratings.item, ratings.rater, ratings.vote, scale)

    @cached_property
    def concentration(self) -> Floats:
        """By item: the chance that two of its votes are one rater's."""
        panel = self.panel
        return panel.matrix(panel.shares**2).sum(axis=1) if panel else 1 / self.n_votes

    @cached_property
    def _is_paired(self) -> np.ndarray:
        return self.concentration < 1 - 1e-9

    @property
    def n_paired_items(self) -> int:
        return int(self._is_paired.sum())

    def _disagreement(self, values: Floats) -> Floats:
        """Compute for each item half the mean squared difference between two raters' votes."""
        ratings, n = self.ratings, self.n_votes
        centred = values - (ratings.by_item(values) / n)[ratings.item]
        total = n * ratings.by_item(centred**2)
        if self.panel and self.panel.repeats.max() > 1:
            assert ratings.rater is not None
            cell = crossing(ratings.item, ratings.rater)
            repeats = np.bincount(cell)[cell]
            total -= ratings.by_item(
                repeats * (centred - np.bincount(cell, centred)[cell] / repeats) ** 2
            )
        return total / np.where(self._is_paired, n**2 * (1 - self.concentration), np.nan)

    def coefficients(self) -> dict[str, float]:
        """Compute all the coefficients that the data allow.

        On a complete test, the ICCs are Shrout and Fleiss's.
        """
        within = self._disagreement(self.ratings.vote)
        found = self._iccs(within) | {"alpha_interval": self._alpha(self.ratings.vote, within)}
        if self.ratings.are_real:
            ranks = self._midranks()
            found["alpha_ordinal"] = self._alpha(ranks, self._disagreement(ranks))
        if self.scale.is_bounded:
            room = self.scale.parabola(self.mos[self._is_paired])
            found["sos"] = _ratio(room @ within[self._is_paired], room @ room)
        return found

    def _iccs(self, within: Floats) -> dict[str, float]:
        spread = self.mos.var(ddof=1)
        per_vote = float(np.nanmean(within))
        largest = largest_variances(self.mos, within, 1 / self.concentration, self.scale)
        quality = spread - np.mean(fill_unknown_variances(within, largest) * self.concentration)
        found = {"icc1": _ratio(quality, quality + per_vote), "icc1k": _ratio(quality, spread)}
        if (panel := self.panel) and panel.degrees_of_freedom > 0:
            residual = panel.residual_var + panel.repeat_var * (1 - np.mean(1 / panel.repeats))
            noise = float(np.mean(panel.residual_noise + panel.bias_noise))
            bias = panel.within_items_var - panel.residual_var  # may be negative, as in ANOVA
            quality = spread - noise
            found["icc2"] = _ratio(quality, quality + residual + bias)
            found["icc3"] = _ratio(quality, quality + residual)
            absolute = panel.residual_noise.mean() + bias * self.concentration.mean()
            found["icc2k"] = _ratio(quality, quality + absolute)
            found["icc3k"] = _ratio(quality, spread)
        return found

    def _alpha(self, values: Floats, within: Floats) -> float:
        weights = self.ratings.count * self._is_paired[self.ratings.item]
        n = weights.sum()
        mean = np.average(values, weights=weights)
        expected = weights @ (values - mean) ** 2 / (n - 1)
        return 1 - _ratio(np.nansum(self.n_votes * within) / n, expected * (np.ptp(values) > 0))

    def _midranks(self) -> Floats:
        """Return the votes' mid-ranks, whose difference is Krippendorff's ordinal distance."""
        level = np.unique(self.ratings.vote, return_inverse=True)[1]
        counts = np.bincount(level, self.ratings.count * self._is_paired[self.ratings.item])
        return (np.cumsum(counts) - counts / 2)[level]


def split_half(ratings: Ratings, rng: np.random.Generator) -> float:
    """Average the correlation between the MOS of two random halves of the panel.

    Each split leaves out the items on which one half has no vote.
    """
    counts = ratings.count.round().astype(int)
    if not ratings.are_real or counts.sum() > _VOTES_TO_SPLIT:
        return np.nan
    item, vote = np.repeat(ratings.item, counts), np.repeat(ratings.vote, counts)
    n_splits = int(np.clip(_VOTES_TO_SPLIT // len(vote), _FEWEST_SPLITS, _MOST_SPLITS))
    found = []
    for first in _splits(item, ratings.rater, n_splits, rng):
        n, total = (
            np.bincount(2 * item + first, x, 2 * item.max() + 2).reshape(-1, 2)
            for x in (None, vote)
        )
        means = total[both := n.all(axis=1)] / n[both]
        if len(means) >= MIN_ITEMS and np.ptp(means, axis=0).all():
            found.append(np.asarray(np.corrcoef(means.T))[0, 1])
    return float(np.mean(found)) if found else np.nan


def _splits(
    item: np.ndarray, rater: np.ndarray | None, n_splits: int, rng: np.random.Generator
) -> Iterator[Mask]:
    """Halve the raters or, where they are not known, each item's votes."""
    for _ in range(n_splits):
        if rater is None:
            first = np.zeros(len(item), dtype=bool)
            first[np.argsort(item + rng.random(len(item)))[::2]] = True
            yield first
        else:
            yield rng.permutation(rater.max() + 1)[rater] % 2 == 0
