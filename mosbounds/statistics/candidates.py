"""The predictors that are judged together, each oriented and mapped."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mosbounds.base import Floats, Ints, track
from mosbounds.statistics.mappings.curve import MAPPINGS, NO_MAPPING, Curve, fit_curve
from mosbounds.statistics.moments import pearson
from mosbounds.statistics.ranks import mid_ranks
from mosbounds.statistics.rated import Rated
from mosbounds.statistics.sample import Sample
from mosbounds.statistics.statistic import Statistic
from mosbounds.statistics.weights import Weights


def first_twins(scores: Floats) -> Ints:
    """For each column, the first column with the same scores, up to rounding error."""
    twins, tolerance = np.arange(scores.shape[1]), 1e-11 * np.abs(scores).max(axis=0)
    for column in range(1, scores.shape[1]):
        starts_alike = np.abs(scores[0, :column] - scores[0, column]) <= tolerance[column]
        for other in np.flatnonzero(starts_alike):
            if np.all(np.abs(scores[:, other] - scores[:, column]) <= tolerance[column]):
                twins[column] = twins[other]
                break
    return twins


@dataclass(frozen=True, eq=False)
class Candidates:
    """``scores`` and ``fitted`` (MOS) are item by column; ``signs`` orient the scores.

    ``curves`` were fitted on these very items. Held-out predictions have none, and may have
    several columns to a name: repeats, whose statistics are averaged. Averaging the predictions
    would score an ensemble. ``twins`` is, for each name, the first with the same scores.
    """

    names: list[str]
    scores: Floats
    signs: Floats
    fitted: Floats
    twins: Ints
    curves: Sequence[Curve] = ()
    is_unmapped: bool = False
    rated: Rated | None = None
    _responses: dict[str, Floats] = field(default_factory=dict, init=False)

    @classmethod
    def fit(
        cls, names: list[str], scores: Floats, mos: Floats, mapping: str, expected: Floats
    ) -> "Candidates":
        """``expected`` is each one's known sign against MOS, or 0 to take it from the data."""
        if mapping == NO_MAPPING:
            return cls(names, scores, np.ones(len(names)), scores, first_twins(scores), (), True)
        agreement = mid_ranks(mos) @ mid_ranks(scores)
        curves = [fit_curve(mapping, x, mos, e) for x, e in zip(scores.T, expected, strict=True)]
        fitted = np.column_stack([curve(x) for curve, x in zip(curves, scores.T, strict=True)])
        signs = np.where(expected, expected, np.where(agreement < 0, -1.0, 1.0))
        return cls(names, scores, signs, fitted, first_twins(scores * signs), curves)

    @property
    def curve_signs(self) -> Floats:
        return np.sign([curve.radius for curve in self.curves]) if self.curves else self.signs

    def measure(self, statistics: Sequence[Statistic], mos: Floats, weights: Weights) -> Floats:
        """Row by name by statistic.

        Curves are fitted again in each resample, but not for fresh panels: at an optimum that is of
        second order. Only a resample of the scores themselves can be undefined; elsewhere no
        spread is no correlation.
        """
        sample = self._sample(mos, weights)
        if self.curves and len(weights) > 1 and any(each.is_mapped for each in statistics):
            sample = replace(sample, refitted=self._refitted(sample))
        values = np.stack([each(sample) for each in statistics], axis=-1)
        if len(weights) == 1 or not (self.curves or self.is_unmapped):
            values = np.where(np.isnan(values), [x.link.chance for x in statistics], values)
        return values.reshape(len(values), len(self.names), -1, len(statistics)).mean(axis=2)

    def response(self, statistic: Statistic, mos: Floats) -> Floats:
        """Two tables of item by name, for a statistic that has one."""
        assert statistic.response is not None
        if statistic.name not in self._responses:  # the MOS is always that of their own test
            slopes = statistic.response(self._sample(mos, Weights.whole(len(mos))))
            self._responses[statistic.name] = slopes.reshape(2, len(mos), len(self.names), -1).mean(
                3
            )
        return self._responses[statistic.name]

    def influence(self, statistic: Statistic, mos: Floats) -> Floats:
        """Noise by name, for a statistic that has one."""
        assert statistic.influence is not None
        moves = statistic.influence(self._sample(mos, Weights.whole(len(mos))))
        return moves.reshape(len(moves), len(self.names), -1).mean(axis=2)

    def _sample(self, mos: Floats, weights: Weights) -> Sample:
        scores = self.scores * self.signs
        return Sample(scores, self.fitted, mos, weights, None, self.is_unmapped, self.rated)

    def _refitted(self, sample: Sample) -> Floats:
        if all(curve.family is MAPPINGS["linear"] for curve in self.curves):
            return pearson(self.scores * self.curve_signs, sample.mos, sample.weights)
        steps = track(list(zip(self.curves, self.scores.T, strict=True)), "Resampling")
        plcc = np.column_stack([curve.refit(x, sample.mos, sample.weights) for curve, x in steps])
        plcc[0] = replace(sample, weights=Weights.whole(len(sample.mos))).correlation[0]
        return plcc
