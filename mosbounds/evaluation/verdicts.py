"""From paired gains to verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mosbounds.evaluation.intervals import Calibrated
from mosbounds.evaluation.statistics import flattery, merit
from pooling.arrays import Floats, Ints, chunks

NOT_SCORED = "not scored"
GAIN_COLUMNS = ("gain", "gain_low", "gain_high", "noise_floor", "p_value", "p_adjusted", "verdict")
EFFECT_COLUMNS = ("effect", "effect_bias", "effect_stderr", "degrees_of_freedom", "own_stderr")


def first_twins(scores: Floats) -> Ints:
    """For each column, the first column with the same scores, up to rounding error."""
    twins, tolerance = np.arange(scores.shape[1]), 1e-11 * np.abs(scores).max(axis=0)
    for column in range(1, scores.shape[1]):
        for other in np.flatnonzero(
            np.abs(scores[0, :column] - scores[0, column]) <= tolerance[column]
        ):
            if np.all(np.abs(scores[:, other] - scores[:, column]) <= tolerance[column]):
                twins[column] = twins[other]
                break
    return twins


def holm(p_values: Floats, families: np.ndarray, counted: np.ndarray) -> Floats:
    """Holm's adjustment, in which tests with one ``families`` label count once.

    statsmodels' version, which the tests compare with, runs the garbage collector on every call.
    """
    adjusted = np.ones(len(p_values))
    _, first, inverse = np.unique(families[counted], return_index=True, return_inverse=True)
    distinct = p_values[counted][first]
    order = np.argsort(distinct)
    stepped = np.maximum.accumulate(distinct[order] * np.arange(len(order), 0, -1))
    adjusted[counted] = np.minimum(stepped[np.argsort(order)], 1)[inverse]
    return np.maximum(adjusted, p_values)


def verdict_words(table: pd.DataFrame, identical: np.ndarray, level: float) -> np.ndarray:
    gain = table["gain"].to_numpy()
    conditions = [
        identical,
        np.abs(gain) <= table["noise_floor"].to_numpy() + 1e-12,
        table["p_adjusted"].to_numpy() >= 1 - level,
        gain > 0,
    ]
    return np.select(conditions, ["identical", "within noise", "unresolved", "better"], "worse")


@dataclass(frozen=True, eq=False)
class Evidence:
    """One statistic for every predictor: over resampled groups, and over fresh panels."""

    statistic: str
    resampled: Floats
    method: Calibrated
    panels: Floats
    panel_freedom: float
    twins: Ints
    optimism: Floats

    def judge(self, first: Sequence[int] | Ints, second: Sequence[int] | Ints) -> pd.DataFrame:
        """Gains of the first columns over the second, as one family of tests."""
        first, second = self.twins[list(first)], self.twins[list(second)]
        parts = chunks(len(first), len(self.resampled), 1 << 20)
        table = pd.concat(
            [self._gains(first[part], second[part]) for part in parts], ignore_index=True
        )
        pairs = np.minimum(first, second) * len(self.twins) + np.maximum(first, second)
        table["p_adjusted"] = holm(table["p_value"].to_numpy(), pairs, first != second)
        table["verdict"] = verdict_words(table, first == second, self.method.level)
        return table[[*GAIN_COLUMNS, *EFFECT_COLUMNS]]

    def _gains(self, first: Ints, second: Ints) -> pd.DataFrame:
        ours, theirs = self.resampled[:, first], self.resampled[:, second]
        moves = (self.panels[:, first] - self.panels[:, second]).std(axis=0, ddof=1)
        bias = flattery(self.statistic, self.resampled[0], self.optimism)
        tested = self.method.gain(self.statistic, ours, theirs, bias[first] - bias[second])
        return pd.DataFrame(
            {
                "gain": merit(self.statistic, ours[0] - theirs[0]) + 0.0,
                "noise_floor": moves * self.method.multiplier(min(self.panel_freedom, 10**6)),
                **tested._asdict(),
            }
        )
