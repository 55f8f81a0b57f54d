"""How far the choice of seeds and splits moves a learned predictor's statistic."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Ints
from mosbounds.inference.intervals import Calibrated, Extra
from mosbounds.inference.spread import spread
from mosbounds.statistics.runs import FACTORS, Runs
from mosbounds.statistics.statistic import Statistic


class RunNoise(NamedTuple):
    """Label by candidate, in z: independent moves, whose squares sum to a variance.

    ``here`` is on these very sources. ``new`` is only what runs gain or lose on all sources alike,
    since resampling the sources shows the rest.
    """

    labels: pd.Index
    new: Floats
    here: Floats
    freedom: Floats

    @classmethod
    def of(cls, runs: Runs, statistic: Statistic, values: Floats, method: Calibrated) -> "RunNoise":
        """``values`` is resample by column."""
        new, here = np.zeros((2, len(runs.labels), len(runs.sizes)))
        link = statistic.link
        for name in np.flatnonzero(np.isfinite(runs.freedom).any(axis=0)):
            own = runs.owner == name
            # The runs' values are averaged, not their z, so a poor run moves the mean most.
            each = link.from_z(method.z(statistic, values[:, own])[0])
            slope = link.slope(link.to_z(each.mean(axis=1, keepdims=True)))
            moves = each @ runs.contrasts[:, own].T / slope
            whole = np.sum(moves[0] ** 2)
            shown = np.sum(spread(moves, method.design).bootstrap ** 2)
            here[:, name] = moves[0]
            new[:, name] = moves[0] * np.sqrt(max(1 - shown / max(whole, 1e-200), 0))
        return cls(runs.labels, new, here, runs.freedom)


def run_errors(
    by_test: Sequence[RunNoise], firsts: Ints, seconds: Ints | None = None
) -> tuple[Extra, Extra]:
    """On new sources and on these: of each first candidate, less the second, over the tests.

    The positions are test by column, and -1 where a test lacks the candidate.
    """
    labels = by_test[0].labels.append([x.labels for x in by_test[1:]]).unique()
    weights = (firsts >= 0) / (firsts >= 0).sum(axis=0)
    moves = np.zeros((2, len(labels), firsts.shape[1]))
    counts = np.full((len(FACTORS), firsts.shape[1]), np.inf)
    for sign, side in ((1, firsts), (-1, seconds)):
        for noise, own, weight in zip(by_test, () if side is None else side, weights, strict=False):
            both = np.array([noise.new, noise.here])
            moves[:, labels.get_indexer(noise.labels)] += sign * weight * both[..., own]
            counts = np.where(weight > 0, np.minimum(counts, noise.freedom[:, own]), counts)
    new, here = np.linalg.norm(moves, axis=1)
    parts = np.array([[x.startswith(factor) for x in labels] for factor in FACTORS]) @ moves[1] ** 2
    shares = parts / np.maximum(here**2, 1e-200)
    freedom = 1 / np.maximum((shares**2 / counts).sum(axis=0), 1e-9)  # Satterthwaite's
    # What is left after a subtraction is as uncertain as the whole was.
    share = np.maximum(new / np.maximum(here, 1e-100), 1e-3) ** 2
    return Extra(new, freedom * share**2), Extra(here, freedom)
