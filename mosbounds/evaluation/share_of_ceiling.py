"""A correlation as a share of its ceiling, with both resampled together."""

import numpy as np

from mosbounds.evaluation.correlations import moments
from mosbounds.evaluation.intervals import Calibrated, Percentile, deviations, spread
from mosbounds.evaluation.resampling import Resamples
from mosbounds.noise.ceilings import follow_pcc
from mosbounds.noise.floors import pcc_ceiling
from mosbounds.votes.bounds import NoiseBounds
from pooling.arrays import Floats


def resampled_ceiling(bounds: NoiseBounds, bound: str, resamples: Resamples) -> Floats:
    mos, n = bounds.scores.mos, resamples.sizes
    mos_var = np.nan_to_num(moments(mos - mos.mean(), resamples)[1]) * n / np.maximum(n - 1, 1)
    pcc = pcc_ceiling(resamples.means(bounds.scores.noise[:, None])[:, 0], mos_var)
    return pcc if bound == "pcc" else follow_pcc(bound, bounds.estimate(bound).value, pcc[0], pcc)


def share_of_ceiling(
    values: Floats, ends: tuple[Floats, ...], ceiling: Floats, method: Calibrated
) -> tuple[Floats, ...]:
    """The share and its interval, from a correlation and its own. NaN where the ceiling is 0."""
    if ceiling[0] <= 0:
        return (np.full(values.shape[1], np.nan),) * 3
    share, resamples = values[0] / ceiling[0], method.resamples
    if isinstance(method, Percentile):
        ratios = values / np.where(ceiling > 0, ceiling, np.nan)[:, None]
        return share, *method.interval("plcc", ratios)
    centred, weights = deviations(values[resamples.drawn], resamples.probabilities)
    moves = deviations(ceiling[resamples.drawn, None], resamples.probabilities)[0]
    scale = np.sqrt((weights * centred**2).sum(axis=0) * (weights * moves**2).sum(axis=0))
    together = (weights * centred * moves).sum(axis=0) / np.maximum(scale, 1e-150)
    by_ceiling = share * method.multiplier(resamples.n_groups - 1)
    by_ceiling *= spread(ceiling[:, None], resamples).bootstrap
    below, above = (
        np.sqrt(np.maximum(own**2 + by_ceiling**2 - 2 * together * own * by_ceiling, 0))
        / ceiling[0]
        for own in np.abs(np.array(ends) - values[0])
    )
    limit = np.maximum(np.abs(share), 1)  # no predictor's expected share passes 1
    return share, np.maximum(share - below, -limit), np.minimum(share + above, limit)
