"""On real votes: two disjoint panels should correlate at the square of one panel's ceiling."""

from functools import partial

import numpy as np
import pandas as pd

import mosbounds
from tests import real_data

METHODS = ("raters", "data", "binovotes")
PANEL = 8


def _table(n_splits, path):
    test = real_data.votes(path)
    votes = test.votes.pivot_table("vote", "item", "rater").to_numpy()
    rng, observed, predicted = np.random.default_rng(0), [], []
    for _ in range(n_splits):
        raters = rng.permutation(votes.shape[1])
        panels = votes[:, raters[:PANEL]], votes[:, raters[PANEL : 2 * PANEL]]
        rated = np.all([np.isfinite(panel).sum(axis=1) > 0 for panel in panels], axis=0)
        tests = [mosbounds.read_votes(panel[rated], test.scale, layout="wide") for panel in panels]
        observed.append(np.corrcoef(*(each.items["mos"] for each in tests))[0, 1])
        predicted.append(
            [np.prod([mosbounds.noise_bounds(t, m).pcc for t in tests]) for m in METHODS]
        )
    name = path.parent.name if path.stem == "votes" else path.stem
    error = np.mean(predicted, axis=0) - np.mean(observed)
    return {"test": name, "observed": np.mean(observed), **dict(zip(METHODS, error, strict=True))}


def errors(n_splits=200, run=map):
    """Predicted minus observed correlation; the last row is the mean absolute error."""
    paths = [*real_data.wide_lab_tables(), real_data.DATA / "votes" / "live_yt_hfr.csv"]
    table = pd.DataFrame(list(run(partial(_table, n_splits), paths)))
    table.loc[len(table)] = {"test": "mean absolute error", **table[list(METHODS)].abs().mean()}
    return table
