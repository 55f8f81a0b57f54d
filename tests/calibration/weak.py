"""Useless and weak predictors, which a curve fitted on the same items flatters most."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd

import mosbounds
from tests.calibration.designs import inside

TRUTHS = {"0.6": 0.6, "0.3": 0.3, "noise": 0.0}
SIZES = ((30, None), (30, 6), (100, None), (100, 10), (1000, None), (1000, 25))
MAPPINGS = ("logistic4", "logistic5", "cubic", "linear")


def draw(n_items, n_groups, rng):
    """MOS and scores are jointly normal. Half of each one's variance belongs to the groups."""
    group = np.arange(n_items) % (n_groups or n_items)
    shape = (n_items, 1 + len(TRUTHS))
    y, *errors = (rng.standard_normal(shape) + rng.standard_normal(shape)[group]).T / np.sqrt(2)
    items = pd.DataFrame({"item": range(n_items), "mos": 50 + 8 * y, "sd": 8, "src": group})
    test = mosbounds.read_votes(items, (0, 100), n_votes=24)
    columns = {
        name: r * y + np.sqrt(1 - r**2) * error
        for (name, r), error in zip(TRUTHS.items(), errors, strict=True)
    }
    return pd.DataFrame(columns, test.items.index), test


def _row(n_studies, case):
    mapping, (n_items, n_groups) = case
    outcomes, truth = [], pd.Series(TRUTHS)
    for seed in range(n_studies):
        rng = np.random.default_rng([seed, n_items, n_groups or 0])
        result = mosbounds.compare(*draw(n_items, n_groups, rng), mapping=mapping, n_resamples=500)
        table = result.table.loc[truth.index]
        covered, gains = inside(table, "plcc", truth), inside(table, "gain", truth - truth.iloc[0])
        outcomes.append(
            {
                "noise above 0 %": table.loc["noise", "plcc_low"] > 0,
                "0.3 covered %": covered["0.3"],
                "0.6 covered %": covered["0.6"],
                "gain of noise covered %": gains["noise"],
                "gain of 0.3 covered %": gains["0.3"],
                "0.3 above 0 %": table.loc["0.3", "plcc_low"] > 0,
            }
        )
    design = {"mapping": mapping, "items": n_items, "groups": n_groups or "none"}
    return design | pd.DataFrame(outcomes).mean().to_dict()


def weak_predictors(mappings=MAPPINGS, sizes=SIZES, n_studies=400, run=map):
    return pd.DataFrame(list(run(partial(_row, n_studies), product(mappings, sizes))))
