"""The field's usual tests of two predictors. They take clips to be independent."""

import numpy as np
import pandas as pd
from scipy.special import fdtr

from mosbounds.analyses.compare.diagnostics import NORMAL_FROM
from mosbounds.base import Floats
from mosbounds.base.variance import Variance
from mosbounds.inference.draws import Draws
from mosbounds.inference.judge import NO_ADJUSTMENT, Evidence, judge
from mosbounds.noise.ceilings import fisher_z
from mosbounds.statistics.mappings.curve import MAPPINGS

CAVEAT = "Takes clips to be independent, and is not adjusted."


def classical_tests(draws: Draws, pairs: pd.MultiIndex) -> pd.DataFrame:
    """Return two-sided p-values, and the verdicts that papers draw from them.

    See "The classical tests" in docs/formulas.md.
    """
    first, second = (draws.positions(pairs.get_level_values(side)) for side in (0, 1))
    residuals = draws.candidates.fitted - draws.target.mos[:, None]
    n = len(draws.target.mos)

    def f_test(squares: Floats, df: int) -> Evidence:
        squares = draws.candidates.runs.mean(squares)
        log_ratio = np.log(squares[second] + 1e-300) - np.log(squares[first] + 1e-300)
        p_value = np.minimum(2 * fdtr(df, df, np.exp(-np.abs(log_ratio))), 1)
        return Evidence(gain=log_ratio, p_value=p_value, p_here=p_value)

    z = fisher_z(draws["plcc"][0])
    variance = Variance(2 / (n - 3) if n > 3 else np.inf, n - 1 if n < NORMAL_FROM else np.inf)
    p_fisher = variance.p_value(z[first] - z[second])
    n_parameters = MAPPINGS[draws.settings.mapping].n_parameters
    tests = {
        "f_test": f_test(residuals.var(axis=0), n - 1),
        "fisher_z": Evidence(gain=z[first] - z[second], p_value=p_fisher, p_here=p_fisher),
        "rmse": f_test((residuals**2).mean(axis=0), n - n_parameters),
    }
    p_values = {f"p_{name}": evidence.p_value for name, evidence in tests.items()}
    # These tests say nothing of new sources, so they take the words of the verdict here.
    verdicts = {
        f"verdict_{name}": judge(evidence, draws.method.level, NO_ADJUSTMENT)["verdict_here"].array
        for name, evidence in tests.items()
    }
    return pd.DataFrame({**p_values, **verdicts, "note": CAVEAT}, pairs)
