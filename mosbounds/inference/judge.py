"""From draws to verdicts. Nothing else makes one."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.inference.draws import Draws
from mosbounds.inference.gains import gains_across, gains_in
from mosbounds.inference.multiplicity import adjusted

NOT_SCORED = "not scored"
NO_FLOOR = "unknown"
GAIN_COLUMNS = ["gain", "gain_low", "gain_high", "noise_floor", "p_value", "p_adjusted", "verdict"]
GAIN_COLUMNS += ["verdict_here"]
EFFECT_COLUMNS = ["effect", "effect_bias", "effect_stderr", "degrees_of_freedom"]


def judge(
    tests: Sequence[Draws],
    firsts: Sequence[str],
    seconds: Sequence[str],
    useful: Collection[str] | None = None,
    adjust: str | None = None,
) -> pd.DataFrame:
    """The gains of the first candidates over the second, as one family, in one or several tests.

    A candidate set against itself is the baseline. Only the ``useful`` ones, if given, can win.
    ``verdict`` is for new sources, and ``verdict_here`` for these with a fresh panel.
    """
    by_test = [gains_in(draws, firsts, seconds) for draws in tests]
    table = by_test[0] if len(tests) == 1 else gains_across(tests, by_test)
    gain = tests[0].statistic.link.sign * (table["first_value"] - table["second_value"]) + 0.0
    pairs = np.stack([np.sort(each[["first", "second"]], axis=1) for each in by_test], axis=1)
    differs = np.ptp(pairs, axis=2).any(axis=1)
    settings = tests[0].settings
    p_adjusted, p_here = (
        adjusted(table[name].to_numpy(), pairs, differs, adjust or settings.adjust)
        for name in ("p_value", "p_here")
    )
    can_win = True if useful is None else np.isin(np.where(gain > 0, firsts, seconds), list(useful))
    alpha, is_noise = 1 - settings.confidence_level, gain.abs() <= table["noise_floor"] + 1e-12
    is_shown, is_baseline = (
        can_win & (p_adjusted < alpha) & ~is_noise,
        np.array(firsts) == np.array(seconds),
    )
    verdict = _first_that_holds(
        {
            "baseline": is_baseline,
            "identical": ~differs,
            "better": is_shown & (gain > 0),
            "worse": is_shown,
            "equivalent": np.maximum(-table["gain_low"], table["gain_high"])
            < (settings.margin or 0),
            "within noise": is_noise,
        },
        "unresolved",
    )
    is_shown = can_win & (p_here < alpha) & ~is_noise
    here = {"baseline": is_baseline, "better": is_shown & (gain > 0), "worse": is_shown}
    here[NO_FLOOR] = differs & np.isnan(p_here)
    verdict_here = _first_that_holds(here, "tie")
    return table.assign(
        gain=gain, p_adjusted=p_adjusted, verdict=verdict, verdict_here=verdict_here
    )


def _first_that_holds(conditions: dict[str, Any], otherwise: str) -> np.ndarray:
    return np.select(list(conditions.values()), list(conditions), otherwise)


def beaten(draws: Draws, pairs: pd.DataFrame) -> pd.Series:
    """The pairs whose first side wins one-sidedly, allowing for all the loser's rivals."""
    n_rivals = len(set(draws.candidates.twins)) - 1
    is_clear = pairs["p_value"] / 2 * n_rivals < 1 - draws.method.level
    return is_clear & (pairs["gain"] > pairs["noise_floor"].fillna(0) + 1e-12)
