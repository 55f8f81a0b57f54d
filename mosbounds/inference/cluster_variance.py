"""The variance of an estimate over new groups, from its cluster bootstrap and its jackknife."""

from typing import NamedTuple

import numpy as np

from mosbounds.base import Floats
from mosbounds.base.variance import Variance, satterthwaite_df
from mosbounds.inference import constants
from mosbounds.inference.design import Design


class ClusterVariance(NamedTuple):
    """One estimate's variance in three forms, each with a value for every column.

    ``bootstrap`` has one degree of freedom less than there are groups. ``with_effective_df`` is
    the same variance, with fewer if a few groups carry most of it. ``conservative`` is the larger
    of the bootstrap's variance and the jackknife's.
    """

    bootstrap: Variance
    with_effective_df: Variance
    conservative: Variance


def cluster_variance(values: Floats, design: Design) -> ClusterVariance:
    """Estimate the variance of each column of ``values``, which has a row for each of the design's.

    See "Resamples" and "Crossed factors" in docs/formulas.md.
    """
    if not design.crossed:
        return _one_way(values, design)
    first, second, cells = (_one_way(own, factor) for own, factor in design.split(values))
    bootstrap = Variance.two_way(first.bootstrap, second.bootstrap, cells.bootstrap)
    with_effective_df = Variance.two_way(
        first.with_effective_df, second.with_effective_df, cells.with_effective_df
    )
    conservative = Variance.two_way(first.conservative, second.conservative, cells.conservative)
    return ClusterVariance(bootstrap, with_effective_df, bootstrap.at_least(conservative.value))


def _one_way(values: Floats, design: Design) -> ClusterVariance:
    n_groups = design.n_groups
    centred, weights = centred_resamples(values[design.drawn], design.probabilities)
    # Like a variance that divides by n, the bootstrap's is too small by (n - 1) / n.
    variance = (weights * centred**2).sum(axis=0) * n_groups / (n_groups - 1)
    bootstrap = Variance(variance, np.full(len(variance), n_groups - 1))
    replicates = values[design.left_out]
    jackknife = Variance.jackknife(replicates, n_groups)
    return ClusterVariance(
        bootstrap=bootstrap,
        with_effective_df=Variance(variance, _effective_df(replicates, n_groups)),
        conservative=bootstrap.at_least(np.nan_to_num(jackknife.value)),
    )


def _effective_df(replicates: Floats, n_groups: int) -> Floats:
    """Count the degrees of freedom from how evenly the groups share the jackknife's variance.

    Each group's squared deviation is a part of that variance with one degree of freedom. Without
    a jackknife, or any variance, all groups count. See "A gain" in docs/formulas.md.

    The effective number of G groups is G over their sample kurtosis, which for normal data is
    3 (G - 1) / (G + 1) on average. The factor (G - 1) / (G + 1) takes that dependence on G out.
    """
    squares = centred_resamples(replicates)[0] ** 2
    n_effective = np.where(squares.sum(axis=0) > 1e-24, satterthwaite_df(squares, 1), n_groups)
    df = constants.DF_PER_EFFECTIVE_GROUP * n_effective * (n_groups - 1) / (n_groups + 1)
    return np.minimum(np.maximum(df, constants.LEAST_DF), n_groups - 1)


def centred_resamples(values: Floats, probabilities: Floats | None = None) -> tuple[Floats, Floats]:
    """Return each column's deviations from its mean over the rows, and the rows' weights.

    The weights sum to 1 in each column. A row in which a value is undefined has no weight there.
    """
    weights = np.isfinite(values) * (1.0 if probabilities is None else probabilities[:, None])
    weights /= np.maximum(weights.sum(axis=0), 1e-300)
    values = np.where(weights > 0, values, 0)
    return (values - (weights * values).sum(axis=0)) * (weights > 0), weights
