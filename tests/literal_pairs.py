"""The statistics of pairs, as their definitions read. ``pairs`` is two arrays of items."""

import numpy as np
import pandas as pd
from scipy import stats


def _area(positives, negatives):
    return (
        stats.mannwhitneyu(positives, negatives, method="asymptotic").statistic
        / len(positives)
        / len(negatives)
    )


def of_pairs(name, x, mos, variance, n_votes, pairs=None):
    i, j = np.triu_indices(len(x), 1) if pairs is None else pairs
    signed = (x[i] - x[j]) * np.sign(mos[i] - mos[j])
    if name == "cci":
        half = stats.t.ppf(0.975, n_votes - 1) * np.sqrt(variance / n_votes)
        low, high = mos - half, mos + half
        return np.mean(signed[(low[i] > high[j]) | (low[j] > high[i])] > 0)
    error = np.sqrt((variance / n_votes)[i] + (variance / n_votes)[j])
    differs, size = np.abs(mos[i] - mos[j]) > 1.959964 * error, np.abs(x[i] - x[j])
    if name == "auc_ds":
        return _area(size[differs], size[~differs])
    return (
        np.mean(signed[differs] > 0) if name == "c0" else _area(signed[differs], -signed[differs])
    )


def within_srcc(x, mos, source):
    table = pd.DataFrame({"x": x, "mos": mos}).groupby(source).rank().groupby(source)
    r, n = table.corr().xs("x", level=1)["mos"], table.size()
    return np.tanh(
        np.arctanh(r.where(r.abs() < 1 - 1e-9, r * (1 - np.minimum(6 / (n**3 - n), 0.01)))).mean()
    )


def literal(name, x, items, pairs=None):
    """``items`` has mos, vote_var, n_votes and src."""
    mos, variance, n_votes, source = (
        items[k].to_numpy() for k in ("mos", "vote_var", "n_votes", "src")
    )
    if name == "within_srcc":
        return within_srcc(x, mos, source)
    return of_pairs(name, x, mos, variance, n_votes, pairs)
