"""From draws to verdicts. Nothing else makes one."""

import gc
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from mosbounds.base import Floats, Ints, Mask
from mosbounds.inference.draws import Draws
from mosbounds.inference.gains import gains_across, gains_in

NOT_SCORED = "not scored"
GAIN_COLUMNS = ["gain", "gain_low", "gain_high", "noise_floor", "p_value", "p_adjusted", "verdict"]
EFFECT_COLUMNS = ["effect", "effect_bias", "effect_stderr", "degrees_of_freedom"]


def judge(
    tests: Sequence[Draws],
    firsts: Sequence[str],
    seconds: Sequence[str],
    useful: Collection[str] | None = None,
) -> pd.DataFrame:
    """The gains of the first candidates over the second, as one family, in one or several tests.

    A candidate set against itself is the baseline. Only the ``useful`` ones, if given, can win.
    """
    by_test = [gains_in(draws, firsts, seconds) for draws in tests]
    table = by_test[0] if len(tests) == 1 else gains_across(tests, by_test)
    gain = tests[0].statistic.link.sign * (table["first_value"] - table["second_value"]) + 0.0
    pairs = np.stack([np.sort(each[["first", "second"]], axis=1) for each in by_test], axis=1)
    differs = np.ptp(pairs, axis=2).any(axis=1)
    p_adjusted = holm(table["p_value"].to_numpy(), pairs, differs)
    can_win = True if useful is None else np.isin(np.where(gain > 0, firsts, seconds), list(useful))
    conditions = {
        "baseline": np.array(firsts) == np.array(seconds),
        "identical": ~differs,
        "within noise": gain.abs() <= table["noise_floor"] + 1e-12,
        "unresolved": ~(can_win & (p_adjusted < 1 - tests[0].method.level)),
        "better": gain > 0,
    }
    verdict = np.select(list(conditions.values()), list(conditions), "worse")
    return table.assign(gain=gain, p_adjusted=p_adjusted, verdict=verdict)


def holm(p_values: Floats, pairs: Ints, counted: Mask) -> Floats:
    """Holm's adjustment of the ``counted`` tests, in which those of one pair count once."""
    adjusted = np.ones(len(p_values))
    if counted.any():
        _, first, inverse = np.unique(pairs[counted], True, True, axis=0)
        gc.freeze()  # statsmodels runs the collector here, which takes longer than a comparison
        try:
            stepped = multipletests(p_values[counted][first], method="holm")[1]
        finally:
            gc.unfreeze()
        adjusted[counted] = stepped[inverse.ravel()]
    return np.maximum(adjusted, p_values)


def beaten(draws: Draws, pairs: pd.DataFrame) -> pd.Series:
    """The pairs whose first side wins one-sidedly, allowing for all the loser's rivals."""
    n_rivals = len(set(draws.candidates.twins)) - 1
    is_clear = pairs["p_value"] / 2 * n_rivals < 1 - draws.method.level
    return is_clear & (pairs["verdict"] != "within noise") & (pairs["gain"] > 0)
