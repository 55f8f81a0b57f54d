"""Looking inside a comparison: group by group, and by the measures of ITU-T P.1401."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from mosbounds.evaluation import correlations
from mosbounds.evaluation.mappings.curve import MAPPINGS
from mosbounds.evaluation.resampling import Resamples
from mosbounds.evaluation.statistics import Predictors, half_swap
from mosbounds.noise.ceilings import fisher_z
from mosbounds.votes.bounds import NoiseBounds
from mosbounds.votes.noise import applicable_methods, estimate_noise
from pooling.arrays import Floats
from pooling.errors import InputError, listing

FISHER_MEAN = "fisher_z_mean"


def within_groups(predictors: Predictors, labels: pd.Series, statistic: str) -> pd.DataFrame:
    """Predictor by group. The scores are not mapped: a curve can be flat across a whole group."""
    x = predictors.oriented
    members = {name: rows for name, rows in labels.groupby(labels).indices.items() if len(rows) > 2}
    if not members:
        raise InputError("Correlations within groups need groups of three or more items.")
    table = pd.DataFrame(np.nan, range(x.shape[1]), labels.unique())
    for name, rows in members.items():
        whole = Resamples.whole(len(rows))
        table[name] = correlations.BY_NAME[statistic](x[rows], predictors.mos[rows], whole)[0]
    # A small group can agree perfectly. Half of one swapped pair keeps its z finite.
    values, sizes = table.to_numpy(), labels.value_counts()[table.columns].to_numpy()
    is_perfect, cap = np.abs(values) > 1 - 1e-9, 1 - half_swap(statistic, sizes)
    if statistic == "plcc":  # an imperfect PLCC can be higher still
        cap = np.fmax(cap, np.fmax.reduce(np.where(is_perfect, 0, np.abs(values)), 1)[:, None])
    mean = np.tanh(pd.DataFrame(fisher_z(np.where(is_perfect, values * cap, values))).mean(axis=1))
    left_out = [listing(table.columns[row]) for row in np.isnan(values)]
    table.insert(0, "n_groups", table.notna().sum(axis=1), allow_duplicates=True)
    table.insert(0, FISHER_MEAN, mean, allow_duplicates=True)
    if any(left_out):
        notes = [names and f"No correlation, so not in the mean: {names}." for names in left_out]
        table.insert(table.shape[1], "note", notes, allow_duplicates=True)
    return table


def p1401_measures(predictors: Predictors, bounds: NoiseBounds) -> dict[str, Floats | float]:
    """An error counts only beyond the 95% confidence interval of its item's MOS."""
    test, scores = bounds.test, bounds.scores
    method = "data" if "data" in applicable_methods(test) else bounds.method
    noise = scores.noise
    if method != bounds.method:
        noise = (scores.averaging * scores.averaging) @ estimate_noise(test, method).noise
    n_votes = np.nan_to_num(scores.n_votes, nan=np.inf)
    # One vote has no spread of its own, so its variance came from the other items.
    is_small = (n_votes >= 2) & (n_votes < 30)
    quantile = np.where(is_small, stdtrit(np.clip(n_votes - 1, 1, 30), 0.975), ndtri(0.975))
    errors = np.abs(predictors.fitted - predictors.mos[:, None])
    excess = np.maximum(errors - (quantile * np.sqrt(np.maximum(noise, 0)))[:, None], 0)
    freedom = len(errors) - MAPPINGS[predictors.mapping].n_parameters
    return {
        "rmse_p1401": np.sqrt((errors**2).sum(axis=0) / freedom),
        "rmse_star": np.sqrt((excess**2).sum(axis=0) / freedom),
        "outlier_ratio": (excess > 0).mean(axis=0),
        "mse": (errors**2).mean(axis=0),
        "mse_floor": bounds.mse,
    }
