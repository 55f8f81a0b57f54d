"""The field's usual tests of two predictors. They take clips to be independent."""

import numpy as np
import pandas as pd
from scipy.special import fdtr, stdtr

from mosbounds.base import Floats
from mosbounds.inference.draws import Draws
from mosbounds.noise.ceilings import fisher_z
from mosbounds.statistics.mappings.curve import MAPPINGS

CAVEAT = "Takes clips to be independent, and is not adjusted."
TESTS = ("f_test", "fisher_z", "rmse")
_NORMAL_FROM = 30  # items


def classical_tests(draws: Draws, pairs: pd.MultiIndex) -> pd.DataFrame:
    """Two-sided p-values, and the verdicts that papers draw from them."""
    first, second = (draws.positions(pairs.get_level_values(side)) for side in (0, 1))
    residuals, n = draws.candidates.fitted - draws.target.mos[:, None], len(draws.target.mos)

    def by_ratio(squares: Floats, freedom: int) -> tuple[Floats, Floats]:
        squares = draws.candidates.runs.mean(squares)
        lead = np.log(squares[second] + 1e-300) - np.log(squares[first] + 1e-300)
        return lead, 2 * fdtr(freedom, freedom, np.exp(-np.abs(lead)))

    z = fisher_z(draws["plcc"][0])
    ratio = (z[first] - z[second]) * np.sqrt((n - 3) / 2)
    found = (
        by_ratio(residuals.var(axis=0), n - 1),
        (ratio, 2 * stdtr(n - 1 if n < _NORMAL_FROM else 1e12, -np.abs(ratio))),
        by_ratio((residuals**2).mean(axis=0), n - MAPPINGS[draws.settings.mapping].n_parameters),
    )
    p_values, verdicts = {}, {}
    for name, (lead, p) in zip(TESTS, found, strict=True):
        p_values[f"p_{name}"], side = np.minimum(p, 1), np.where(lead > 0, "better", "worse")
        verdicts[f"verdict_{name}"] = np.where(p < 1 - draws.method.level, side, "tie")
    return pd.DataFrame({**p_values, **verdicts, "note": CAVEAT}, pairs)
