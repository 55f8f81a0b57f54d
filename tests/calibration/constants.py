"""Does each constant of the intervals earn its place? The same draws are judged without it."""

from dataclasses import replace
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd

from mosbounds.inference import constants
from tests.calibration.designs import Design, covers

ERRORS = (1, 0.5, 0.8, 1.5)
# The value that turns a constant off, and a design on which it acts.
CASES = (
    ("UNSEEN_GROUP_ERROR", 0, Design(50, tails=3)),
    ("STRETCH_DF", np.inf, Design(12, tails=3)),
    ("DF_PER_EFFECTIVE_GROUP", np.inf, Design(12, tails=3)),
    ("LEAST_DF", 1, Design(8)),
    ("LONGEST_STRETCH", np.inf, Design(2)),
    ("FARTHEST_RESAMPLE", np.inf, Design(6, clips=1)),
    ("FARTHEST_MIDPOINT", np.inf, Design(3, clips=2)),
)


def _outcome(design, result):
    table = replace(result).table.loc[list("0123")]  # a copy has nothing cached
    shares = *covers(table, "plcc", design.truth(ERRORS)[0]), table["verdict"]["1"] == "better"
    return *np.multiply(shares, 100), (table["gain_high"] - table["gain_low"]).iloc[1:].mean()


def _row(n_studies, case):
    (name, off, design), outcomes = case, []
    for seed in range(n_studies):
        rng = np.random.default_rng([seed, design.groups])
        result = design.result(*design.draw(ERRORS, rng), rng)
        with_it = _outcome(design, result)
        with mock.patch.object(constants, name, off):
            outcomes.append((with_it, _outcome(design, result)))
    digits = {"value covered": 1, "gain covered": 1, "found": 1, "gain's width": 2}
    means = zip(digits.items(), *np.mean(outcomes, axis=0), strict=True)
    sizes = f"{design.groups} x {design.clips}, {design.describe()['scene errors']}"
    cells = {column: f"{a:.{n}f}, {b:.{n}f}" for (column, n), a, b in means}
    return {"constant": f"`{name}`", "design": sizes, **cells}


def each_left_out(n_studies=400, run=map):
    return pd.DataFrame(list(run(partial(_row, n_studies), CASES)))
