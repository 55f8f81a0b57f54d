"""Does each constant of the intervals earn its place? The same draws are judged without it."""

from dataclasses import replace
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd

from mosbounds.inference import constants
from tests.calibration.designs import Design, covers

ERRORS = (1, 0.5, 0.8, 1.5)
NEUTRAL = (
    ("UNSEEN_GROUP_ERROR", 0),
    ("STRETCH_FREEDOM", np.inf),
    ("LONGEST_STRETCH", np.inf),
    ("FREEDOM_PER_EFFECTIVE_GROUP", np.inf),
    ("LEAST_FREEDOM", 1),
    ("FARTHEST_RESAMPLE", np.inf),
    ("FARTHEST_MIDDLE", np.inf),
)
DESIGNS = {
    "t(3), 12": Design(12, tails=3),
    "t(3), 50": Design(50, tails=3),
    "normal, 8": Design(8),
    "3 x 2 items": Design(3, clips=2),
}


def _outcome(design, result):
    table = replace(result).table.loc[list("0123")]  # a copy has nothing cached
    value, gain = covers(table, "plcc", design.truth(ERRORS)[0])
    width = (table["gain_high"] - table["gain_low"]).iloc[1:].mean()
    return {
        "value %": value,
        "gain %": gain,
        "found %": table["verdict"]["1"] == "better",
        "width": width,
    }


def _column(n_studies, design):
    rows = []
    for seed in range(n_studies):
        rng = np.random.default_rng([seed, design.groups])
        result = design.result(*design.draw(ERRORS, rng), rng)
        rows.append({"change": "none", **_outcome(design, result)})
        for name, value in NEUTRAL:
            with mock.patch.object(constants, name, value):
                rows.append({"change": f"`{name}` = {value}", **_outcome(design, result)})
    return pd.DataFrame(rows).groupby("change", sort=False).mean()


def each_left_out(n_studies=500, run=map):
    columns = dict(zip(DESIGNS, run(partial(_column, n_studies), DESIGNS.values()), strict=True))
    return pd.concat(
        [x.add_prefix(f"{name}: ") for name, x in columns.items()], axis=1
    ).reset_index()
