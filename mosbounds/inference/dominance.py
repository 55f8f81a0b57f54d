"""Whether one source carries most of an estimate's uncertainty."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mosbounds.inference.joint import Joint
from mosbounds.inference.spread import deviations

# Among few sources one often carries half, so it must also stand out by Grubbs' test at this level.
_BY_CHANCE = 0.01
_FEWEST_SOURCES = 4  # of three, one always carries half


class Dominance(NamedTuple):
    """``share`` is of the jackknife variance: of the predictor's gain, or of its own value."""

    source: str
    share: float
    of_gain: bool


def dominance(joint: Joint, name: str, baseline: str) -> Dominance | None:
    """Needs the jackknife, which tests of very many sources go without."""
    parts = []
    for draws, sources in zip(joint.tests, joint.sources, strict=True):
        design, columns = draws.method.design, draws.positions([name, baseline])
        if not design.n_left_out:
            return None
        if columns.min() >= 0:
            z = draws.method.z(draws.statistic, draws[draws.statistic.name][:, columns])[0]
            moves = deviations(z[design.left_out] @ [[1, 1], [0, -1]], None)[0]
            parts.append(pd.DataFrame(moves * np.sqrt(1 - 1 / design.n_groups), sources))
    squares = pd.concat(parts).groupby(level=0, sort=False).sum() ** 2
    if (n := len(squares)) < _FEWEST_SOURCES:
        return None
    shares = squares / squares.sum().clip(lower=1e-20)
    t = stdtrit(n - 2, _BY_CHANCE / (2 * n))  # Grubbs' test, as a share of the sum of squares
    column = int(shares.max().idxmax())
    if (share := shares[column].max()) <= max(0.5, (n - 1) / n * t**2 / (n - 2 + t**2)):
        return None
    return Dominance(shares[column].idxmax(), float(share), bool(column))
