"""Standard errors from resampled values."""

from typing import NamedTuple

import numpy as np

from mosbounds.base import Floats
from mosbounds.inference import constants
from mosbounds.inference.design import Design


class Spread(NamedTuple):
    """Standard errors by column, with their degrees of freedom."""

    bootstrap: Floats
    larger: Floats  # of the bootstrap's and the jackknife's
    group_freedom: Floats  # by the number of groups
    freedom: Floats  # fewer where a few groups carry the variance


def deviations(values: Floats, probabilities: Floats | None) -> tuple[Floats, Floats]:
    """Centred values and their weights. A resample in which a value is undefined has none."""
    weights = np.isfinite(values) * (1.0 if probabilities is None else probabilities[:, None])
    weights /= np.maximum(weights.sum(axis=0), 1e-300)
    values = np.where(weights > 0, values, 0)
    return (values - (weights * values).sum(axis=0)) * (weights > 0), weights


def spread(z: Floats, design: Design) -> Spread:
    """Of two crossed factors, each one's variance holds the cells' own, which must count once."""
    if not design.crossed:
        return _one_way(z, design)
    bootstrap, larger, *freedoms = np.stack([_one_way(*each) for each in design.split(z)], axis=1)
    variances = np.array([bootstrap, larger]) ** 2 + 1e-100
    totals = np.maximum([1, 1, -1] @ variances, variances[:, :2].max(axis=1))
    shares = (variances[0] / totals[0]) ** 2
    joined = (np.maximum(1 / (shares / x).sum(axis=0), x[:2].min(axis=0)) for x in freedoms)
    return Spread(np.sqrt(totals[0]), np.sqrt(totals.max(axis=0)), *joined)


def _one_way(z: Floats, design: Design) -> Spread:
    n = design.n_groups
    centred, weights = deviations(z[design.drawn], design.probabilities)
    bootstrap = np.sqrt((weights * centred**2).sum(axis=0) * n / (n - 1))
    squares = deviations(z[design.left_out], None)[0] ** 2
    total = squares.sum(axis=0)
    effective = np.where(total > 1e-24, total**2 / np.maximum((squares**2).sum(axis=0), 1e-300), n)
    freedom = constants.FREEDOM_PER_EFFECTIVE_GROUP * effective * (n - 1) / (n + 1)
    larger, by_groups = (
        np.maximum(bootstrap, np.sqrt(total * (n - 1) / n)),
        np.full(len(total), n - 1.0),
    )
    return Spread(bootstrap, larger, by_groups, np.clip(freedom, constants.LEAST_FREEDOM, n - 1))
