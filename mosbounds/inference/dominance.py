"""Whether one source carries most of an estimate's uncertainty."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mosbounds.base.variance import t_quantile
from mosbounds.inference.cluster_variance import centred_resamples
from mosbounds.inference.joint import Joint

# Among few sources one often carries half, so it must also stand out by Grubbs' test at this level.
_GRUBBS_ALPHA = 0.01
_FEWEST_SOURCES = 4  # of three, one always carries half


class Dominance(NamedTuple):
    """``share`` is of the jackknife variance: of the predictor's gain, or of its own value."""

    source: str
    share: float
    of_gain: bool


def dominance(joint: Joint, name: str, baseline: str) -> Dominance | None:
    """Find a source that dominates. See "A source that dominates" in docs/formulas.md.

    It needs the jackknife, which tests of very many sources go without.
    """
    by_test = []
    for draws, sources in zip(joint.tests, joint.sources, strict=True):
        design = draws.method.design
        columns = draws.positions([name, baseline])
        if not design.n_left_out:
            return None
        if columns.min() >= 0:
            (z,) = draws.method.to_z(draws.statistic, draws[draws.statistic.name][:, columns])
            own, of_baseline = z[design.left_out].T
            deviations, _ = centred_resamples(np.column_stack([own, own - of_baseline]))
            scaled = deviations * np.sqrt(1 - 1 / design.n_groups)
            by_test.append(pd.DataFrame(scaled, sources, ["value", "gain"]))
    # A source that tests share is left out of them all at once.
    squares = pd.concat(by_test).groupby(level=0, sort=False).sum() ** 2
    if len(squares) < _FEWEST_SOURCES:
        return None
    shares = squares / squares.sum().clip(lower=1e-20)
    estimate = shares.max().idxmax()
    if (share := shares[estimate].max()) <= max(0.5, _grubbs_share(len(squares))):
        return None
    return Dominance(shares[estimate].idxmax(), float(share), of_gain=estimate == "gain")


def _grubbs_share(n: int) -> float:
    """Return Grubbs' critical value for one outlier among n, as a share of the sum of squares."""
    t = float(t_quantile(n - 2, 1 - _GRUBBS_ALPHA / n))
    return (n - 1) / n * t**2 / (n - 2 + t**2)
