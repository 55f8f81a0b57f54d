"""From draws to verdicts. Nothing else makes one."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.base import Floats
from mosbounds.inference.gains import gains
from mosbounds.inference.joint import Joint
from mosbounds.inference.multiplicity import adjusted, equivalence_level
from mosbounds.inference.systems.student import Errors

NOT_SCORED = "not scored"
NO_FLOOR = "unknown"
SHOWN = ["better", "worse"]
GAIN_COLUMNS = ["gain", "gain_low", "gain_high", "noise_floor", "p_value", "p_adjusted", "verdict"]
GAIN_COLUMNS += ["p_here", "verdict_here"]
EFFECT_COLUMNS = ["effect", "effect_bias", "effect_stderr", "degrees_of_freedom"]


def judge(
    joint: Joint,
    firsts: Sequence[str],
    seconds: Sequence[str],
    useful: Collection[str] | None = None,
    adjust: str | None = None,
) -> pd.DataFrame:
    """The gains of the first candidates over the second, as one family, in one or several tests.

    A candidate set against itself is the baseline. Only the ``useful`` ones, if given, can win.
    A pair is judged on the tests that have both sides, if any does.
    ``verdict`` is for new sources, and ``verdict_here`` for these with a fresh panel.
    """
    settings = joint.tests[0].settings
    sides = np.array([joint.positions(firsts), joint.positions(seconds)])
    has = (sides >= 0).all(axis=0)
    sides, is_scored = np.where(has, sides, -1), has.any(axis=0)
    pairs, differs = np.sort(sides, axis=0).T, (sides[0] != sides[1]).any(axis=0)
    level, adjust = settings.confidence_level, adjust or settings.adjust
    n_tried = len(np.unique(pairs[differs], axis=0)) if settings.margin else 1
    table = gains(
        joint,
        sides[0][:, is_scored],
        sides[1][:, is_scored],
        equivalence_level(level, n_tried, adjust),
    )
    table = table.set_axis(np.flatnonzero(is_scored)).reindex(range(len(firsts)))
    gain = joint.tests[0].statistic.link.sign * (table["first_value"] - table["second_value"]) + 0.0
    p_adjusted, p_here = (
        adjusted(table[name].to_numpy(), pairs, differs, adjust) for name in ("p_value", "p_here")
    )
    can_win = True if useful is None else np.isin(np.where(gain > 0, firsts, seconds), list(useful))
    alpha, is_noise = 1 - level, gain.abs() <= table["noise_floor"] + 1e-12
    is_shown_here = can_win & (p_here < alpha) & ~is_noise
    # New sources would come with a new panel too, so what does not hold here cannot hold there.
    is_shown = can_win & (p_adjusted < alpha) & (is_shown_here | np.isnan(p_here))
    is_baseline = np.array(firsts) == np.array(seconds)
    verdict = _first_that_holds(
        {
            NOT_SCORED: ~is_scored,
            "baseline": is_baseline,
            "identical": ~differs,
            "better": is_shown & (gain > 0),
            "worse": is_shown,
            "equivalent": table["largest_gain"] < (settings.margin or 0),
            "within noise": is_noise,
        },
        "unresolved",
    )
    here = {
        NOT_SCORED: ~is_scored,
        "baseline": is_baseline,
        "better": is_shown_here & (gain > 0),
        "worse": is_shown_here,
        NO_FLOOR: differs & np.isnan(p_here),
    }
    verdict_here = _first_that_holds(here, "tie")
    return table.assign(
        n_tests=has.sum(axis=0),
        gain=gain,
        p_adjusted=p_adjusted,
        p_here=p_here,
        verdict=verdict,
        verdict_here=verdict_here,
    )


def judge_differences(
    lead: Floats, new: Errors, here: Errors, level: float, adjust: str, margin: float | None
) -> pd.DataFrame:
    """Differences between systems, positive where the first is better, as one family."""
    p_value, each = new.p_value(lead), np.arange(len(lead))
    p_adjusted, p_here = (
        adjusted(p, each, each >= 0, adjust) for p in (p_value, here.p_value(lead))
    )

    def shown(p: Floats) -> dict[str, Any]:
        return {"better": (p < 1 - level) & (lead > 0), "worse": p < 1 - level}

    is_close = np.abs(lead) + new.reach(equivalence_level(level, len(lead), adjust)) < (margin or 0)
    verdict = _first_that_holds(shown(p_adjusted) | {"equivalent": is_close}, "unresolved")
    verdict_here = _first_that_holds(shown(p_here) | {NO_FLOOR: np.isnan(p_here)}, "tie")
    found = p_value, p_adjusted, verdict, p_here, verdict_here
    return pd.DataFrame(dict(zip(GAIN_COLUMNS[-len(found) :], found, strict=True)))


def _first_that_holds(conditions: dict[str, Any], otherwise: str) -> np.ndarray:
    return np.select(list(conditions.values()), list(conditions), otherwise)


def beaten(joint: Joint, names: Sequence[str], pairs: pd.DataFrame) -> set[str]:
    """Those that lose a pair by its verdict, and also one-sidedly against all their rivals."""
    n_rivals = np.unique(joint.positions(names), axis=1).shape[1] - 1
    is_clear = pairs["p_value"] / 2 * n_rivals < 1 - joint.tests[0].method.level
    clear = pairs[is_clear & pairs["verdict"].isin(SHOWN)]
    return {second if gain > 0 else first for (first, second), gain in clear["gain"].items()}
