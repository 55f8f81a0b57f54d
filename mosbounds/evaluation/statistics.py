"""The four statistics of agreement with MOS, and the scales on which they are judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mosbounds.evaluation import correlations
from mosbounds.evaluation.mappings.curve import MAPPINGS, Curve, fit_curve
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


def half_swap(statistic: str, n_items: Any) -> Any:
    """Half of what one swapped pair costs a rank correlation: the finest step it can show."""
    n = np.maximum(n_items, 3.0)
    return 2 / (n * (n - 1)) if statistic == "krcc" else 6 / (n**3 - n)


def flattery(statistic: str, values: Floats, optimism: Floats | float) -> Floats:
    """What a statistic loses, in z, when ``optimism`` is added to the log of the squared error."""
    if statistic == "rmse":
        return np.zeros(values.shape) + optimism / 2
    if statistic != "plcc":
        return np.zeros(values.shape)
    fair = np.sqrt(np.maximum(1 - (1 - values**2) * np.exp(optimism), 0))
    return np.maximum(fisher_z(values) - fisher_z(fair), 0) * (np.asarray(optimism) > 0)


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
    def fit(cls, scores: Floats, mos: Floats, mapping: str, expected: Floats) -> "Predictors":
        """``expected`` is each one's known sign against MOS, or 0 to take it from the data."""
        agreement = correlations.mid_ranks(mos) @ correlations.mid_ranks(scores)
        curves = [fit_curve(mapping, x, mos, e) for x, e in zip(scores.T, expected, strict=True)]
        fitted = np.column_stack([curve(x) for curve, x in zip(curves, scores.T, strict=True)])
        signs = np.where(expected, expected, np.where(agreement < 0, -1.0, 1.0))
        return cls(scores, mos, signs, curves, fitted, mapping)

    @property
    def oriented(self) -> Floats:
        return self.scores * self.signs

    @property
    def curve_signs(self) -> Floats:
        return np.sign([curve.radius for curve in self.curves])

    def judged_by(self, statistic: str) -> Floats:
        """Under a flat curve, which a backwards predictor gets, PLCC is that of the scores."""
        if statistic in ("srcc", "krcc"):
            return self.oriented
        is_flat = [statistic == "plcc" and not curve.height for curve in self.curves]
        return np.where(is_flat, self.scores * self.curve_signs, self.fitted)

    def measure(self, resamples: Resamples) -> dict[str, Floats]:
        """Each statistic, resample by predictor, with the mapping refitted in every resample."""
        if self.mapping == "linear":
            plcc = correlations.pearson(self.scores * self.curve_signs, self.mos, resamples)
        else:
            steps = track(list(zip(self.curves, self.scores.T, strict=True)), "Resampling")
            plcc = np.column_stack([curve.refit(x, self.mos, resamples) for curve, x in steps])
            whole = Resamples.whole(len(self.mos))
            plcc[0] = correlations.pearson(self.judged_by("plcc"), self.mos, whole)[0]
        mos_var = correlations.moments(self.mos - self.mos.mean(), resamples)[1]
        return {
            "plcc": plcc,
            "srcc": correlations.spearman(self.oriented, self.mos, resamples),
            "krcc": correlations.kendall(self.oriented, self.mos, resamples),
            "rmse": np.sqrt(mos_var[:, None] * (1 - np.maximum(plcc, 0) ** 2)),
        }

    def optimism(self, rmse: Floats, resamples: Resamples) -> Floats:
        """How much higher the log of each mean squared error would be on new items.

        On its own items a fit beats the true curve, and on new ones it loses as much again
        (Akaike). To a resample, the curve of all the data is the true one, so what refitting gains
        on it measures that; the offset, which costs no correlation, is left free. For a useless
        predictor this is too little, so the loss of degrees of freedom is the least.
        """
        errors = self.fitted - self.mos[:, None]
        mean, square = np.hsplit(resamples.means(np.hstack([errors, errors**2])), 2)
        fixed, refitted = (
            np.average(np.nan_to_num(each[resamples.drawn]), 0, resamples.probabilities)
            + 1e-12 * self.mos.var()
            for each in (square - mean**2, rmse**2)
        )
        n_items, n_parameters = len(self.mos), MAPPINGS[self.mapping].n_parameters
        return 2 * np.log(np.maximum(fixed / refitted, (n_items - 1) / (n_items - n_parameters)))
