"""Pinson's confidence intervals of a metric: how often its decisions match those of viewers."""

import numpy as np
import pandas as pd

from mosbounds.base import Floats, chunks

RATES = ("correct_ranking", "false_ranking", "false_distinction", "false_tie", "correct_tie")
VIEWERS_GAP = 1 / 8  # of the scale: 0.5 on one from 1 to 5
N_STEPS = 100
_IDEAL_FALSE_RANKING, _IDEAL_FALSE_DISTINCTION, _PRACTICAL_ERRORS = 0.01, 0.10, 0.165
_AD_HOC = {12: 0.0325, 9: 0.0395, 6: 0.056, 3: 0.0765, 2: 0.0995, 1: 0.1285}  # most false rankings


def decision_rates(x: Floats, mos: Floats, gap: float) -> pd.DataFrame:
    """Compute the shares of all pairs at each threshold.

    At 0, the metric ties only equal scores.
    """
    order, n = np.argsort(x), len(x)
    x, mos, step = x[order], mos[order], np.ptp(x) / N_STEPS
    thresholds = step * np.arange(N_STEPS)
    counts = np.zeros(((N_STEPS + 1), 3))
    for rows in chunks(n, n, 1 << 19):
        gaps, mos_gaps = (v[rows, None] - v[: rows.stop] for v in (x, mos))
        n_passed = np.minimum(gaps / step + 1e-9, N_STEPS - 1).astype(np.intp) + (gaps > 0)
        by_viewers = (
            1 + (mos_gaps > gap + 1e-11).view(np.int8) - (mos_gaps < -gap - 1e-11).view(np.int8)
        )
        is_pair = np.arange(n)[rows, None] > np.arange(rows.stop)
        counts += np.bincount((3 * n_passed + by_viewers)[is_pair], minlength=counts.size).reshape(
            -1, 3
        )
    tied = np.cumsum(counts, axis=0)[:-1] / counts.sum()
    told = counts.sum(axis=0) / counts.sum() - tied
    columns = told[:, 2], told[:, 0], told[:, 1], tied[:, 0] + tied[:, 2], tied[:, 1]
    return pd.DataFrame(
        dict(zip(RATES, np.maximum(columns, 0), strict=True)),
        pd.Index(thresholds, name="threshold"),
    )


def chosen_thresholds(rates: pd.DataFrame) -> dict[str, float]:
    """Pick the ideal and the practical threshold; NaN where none is enough."""
    ranking, distinction = (rates[name].iloc[1:] for name in RATES[1:3])
    suffices = {
        "ideal": (ranking < _IDEAL_FALSE_RANKING) & (distinction < _IDEAL_FALSE_DISTINCTION),
        "practical": ranking + distinction < _PRACTICAL_ERRORS,
    }
    return {name: float(x.idxmax()) if x.any() else np.nan for name, x in suffices.items()}


def ad_hoc_viewers(rates: pd.DataFrame) -> int:
    """Return the size of the ad-hoc panel that the metric equals; 0 if it is worse than one viewer.

    A tie is a toss of a coin, or rounding would improve a metric.
    """
    wrong = rates["false_ranking"].iloc[0] + rates["false_tie"].iloc[0] / 2
    return next((n for n, most in _AD_HOC.items() if wrong <= most), 0)
