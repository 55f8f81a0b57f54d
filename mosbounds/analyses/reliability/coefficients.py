"""Intraclass correlations, Krippendorff's alpha and the SOS parameter, on any pattern of votes."""

from functools import cached_property

import numpy as np

from mosbounds.analyses.reliability.ratings import Ratings
from mosbounds.base import Floats
from mosbounds.inference.systems.layout import crossing
from mosbounds.noise.floors import fill_unknown_variances, largest_variances
from mosbounds.noise.panel import Panel
from mosbounds.noise.scale import Scale

NAMES = (
    *("icc1", "icc2", "icc3", "icc1k", "icc2k", "icc3k"),
    *("alpha_interval", "alpha_ordinal", "split_half", "sos"),
)


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else np.nan


class Agreement:
    """A rater's repeated votes on an item never count as agreement between raters."""

    def __init__(self, ratings: Ratings, scale: Scale) -> None:
        self.ratings, self.scale, self.n_votes = ratings, scale, ratings.by_item(1.0)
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
        """By item: half the mean squared difference between two raters' votes."""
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
        """On a complete test, the ICCs are Shrout and Fleiss's."""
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
        spread, per_vote = self.mos.var(ddof=1), float(np.nanmean(within))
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
        n, mean = weights.sum(), np.average(values, weights=weights)
        expected = weights @ (values - mean) ** 2 / (n - 1)
        return 1 - _ratio(np.nansum(self.n_votes * within) / n, expected * (np.ptp(values) > 0))

    def _midranks(self) -> Floats:
        """Krippendorff's ordinal distance is the difference of these."""
        level = np.unique(self.ratings.vote, return_inverse=True)[1]
        counts = np.bincount(level, self.ratings.count * self._is_paired[self.ratings.item])
        return (np.cumsum(counts) - counts / 2)[level]
