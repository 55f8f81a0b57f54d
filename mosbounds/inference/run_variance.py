"""How far the choice of seeds and splits moves a learned predictor's statistic.

A run is one seed in one repeat of the folds. A fixed metric has one run, and no such variance. See
"Seeds and splits" in docs/formulas.md.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Ints
from mosbounds.base.variance import Variance, satterthwaite_df
from mosbounds.inference.cluster_variance import cluster_variance
from mosbounds.inference.interval_methods import Calibrated
from mosbounds.statistics.runs import FACTORS, Runs
from mosbounds.statistics.statistic import Statistic

_LEAST_SHARE = 1e-6  # of a variance that is left after a subtraction; it keeps the df above 0


class RunDeviations(NamedTuple):
    """How far each seed and each split lies from its predictor's mean: label by predictor, in z.

    They are scaled so that a column's squares sum to the variance of that mean. They are kept
    singly because runs with the same label are paired, between predictors and between tests.

    ``on_these_sources`` is the whole deviation. ``on_new_sources`` is only what a run gains or
    loses on all sources alike, since the cluster bootstrap shows the rest. ``df`` is factor by
    predictor, and infinite for a factor that does not vary.
    """

    labels: pd.Index
    on_new_sources: Floats
    on_these_sources: Floats
    df: Floats

    @classmethod
    def of(
        cls, runs: Runs, statistic: Statistic, values: Floats, method: Calibrated
    ) -> "RunDeviations":
        """Compute them from ``values``, which is resample by run."""
        on_new, on_these = np.zeros((2, len(runs.labels), len(runs.sizes)))
        link = statistic.link
        for predictor in np.flatnonzero(np.isfinite(runs.df).any(axis=0)):
            is_own = runs.owner == predictor
            # The runs' values are averaged, not their z, so the deviations are carried to z by the
            # slope at that mean.
            (z,) = method.to_z(statistic, values[:, is_own])
            own_values = link.from_z(z)
            slope = link.slope(link.to_z(own_values.mean(axis=1, keepdims=True)))
            deviations = own_values @ runs.contrasts[:, is_own].T / slope
            observed = deviations[0]
            in_bootstrap = cluster_variance(deviations, method.design).bootstrap.value.sum()
            share_left = max(1 - in_bootstrap / max(np.sum(observed**2), 1e-200), 0)
            on_these[:, predictor] = observed
            on_new[:, predictor] = observed * np.sqrt(share_left)
        return cls(runs.labels, on_new, on_these, runs.df)


class RunVariance(NamedTuple):
    on_new_sources: Variance
    on_these_sources: Variance


def run_variance(
    by_test: Sequence[RunDeviations], firsts: Ints, seconds: Ints | None = None
) -> RunVariance:
    """Return the variance of the mean over tests of each first predictor's z, less the second's.

    ``firsts`` and ``seconds`` are test by column: the predictors' positions in each test, or -1
    where a test lacks them.
    """
    labels = by_test[0].labels.append([x.labels for x in by_test[1:]]).unique()
    weights = (firsts >= 0) / (firsts >= 0).sum(axis=0)
    on_new, on_these = np.zeros((2, len(labels), firsts.shape[1]))
    df_by_factor = np.full((len(FACTORS), firsts.shape[1]), np.inf)
    signed = [(1, firsts)] if seconds is None else [(1, firsts), (-1, seconds)]
    for sign, positions in signed:
        for test, own, weight in zip(by_test, positions, weights, strict=True):
            rows = labels.get_indexer(test.labels)
            on_new[rows] += sign * weight * test.on_new_sources[:, own]
            on_these[rows] += sign * weight * test.on_these_sources[:, own]
            df_by_factor = np.minimum(df_by_factor, np.where(weight > 0, test.df[:, own], np.inf))

    is_of_factor = np.array([[label.startswith(factor) for label in labels] for factor in FACTORS])
    by_factor = is_of_factor @ on_these**2
    whole = Variance(by_factor.sum(axis=0), satterthwaite_df(by_factor, df_by_factor))
    # Two predictors' deviations were shrunk by different shares, which can undo their pairing.
    left = np.minimum((on_new**2).sum(axis=0), whole.value)
    # What is left after a subtraction is as uncertain as the whole was, in absolute terms.
    share_left = np.maximum(left / np.maximum(whole.value, 1e-200), _LEAST_SHARE)
    return RunVariance(Variance(left, whole.df * share_left**2), whole)
