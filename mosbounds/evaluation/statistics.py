"""The four statistics of agreement with MOS, and the scales on which they are judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mosbounds.evaluation import correlations
from mosbounds.evaluation.mappings.curve import Curve, fit_curve
from mosbounds.evaluation.resampling import Resamples
from mosbounds.noise.ceilings import fisher_z
from pooling.arrays import Floats
from pooling.progress import track

STATISTICS = ("plcc", "srcc", "krcc", "rmse")
CEILING_OF = {"plcc": "pcc", "srcc": "srcc", "krcc": "krcc", "rmse": "pcc"}


def to_z(statistic: str, values: Any) -> Floats:
    """Higher is better, and the spread depends little on the level: Fisher z, or -log RMSE."""
    return -np.log(np.maximum(values, 1e-12)) if statistic == "rmse" else fisher_z(values)


def from_z(statistic: str, z: Any) -> Floats:
    return np.exp(-np.maximum(z, -50)) if statistic == "rmse" else np.tanh(z)


def merit(statistic: str, values: Any) -> Any:
    """Signed so that a positive difference is a gain."""
    return -values if statistic == "rmse" else values


@dataclass(frozen=True, eq=False)
class Predictors:
    """Scores (item by predictor), oriented and mapped once on all the data."""

    scores: Floats
    mos: Floats
    signs: Floats
    curves: list[Curve]
    fitted: Floats
    mapping: str

    @classmethod
    def fit(cls, scores: Floats, mos: Floats, mapping: str) -> "Predictors":
        agreement = correlations.mid_ranks(mos) @ correlations.mid_ranks(scores)
        curves = [fit_curve(mapping, column, mos) for column in scores.T]
        fitted = np.column_stack([curve(x) for curve, x in zip(curves, scores.T, strict=True)])
        return cls(scores, mos, np.where(agreement < 0, -1.0, 1.0), curves, fitted, mapping)

    @property
    def oriented(self) -> Floats:
        return self.scores * self.signs

    def measure(self, resamples: Resamples) -> dict[str, Floats]:
        """Each statistic, resample by predictor, with the mapping refitted in every resample."""
        if self.mapping == "linear":
            directions = np.sign([curve.radius for curve in self.curves])
            plcc = correlations.pearson(self.scores * directions, self.mos, resamples)
        else:
            steps = track(list(zip(self.curves, self.scores.T, strict=True)), "Resampling")
            plcc = np.column_stack([curve.refit(x, self.mos, resamples) for curve, x in steps])
            plcc[0] = correlations.pearson(self.fitted, self.mos, Resamples.whole(len(self.mos)))[0]
        mos_var = correlations.moments(self.mos - self.mos.mean(), resamples)[1]
        return {
            "plcc": plcc,
            "srcc": correlations.spearman(self.oriented, self.mos, resamples),
            "krcc": correlations.kendall(self.oriented, self.mos, resamples),
            "rmse": np.sqrt(mos_var[:, None] * (1 - np.maximum(plcc, 0) ** 2)),
        }
