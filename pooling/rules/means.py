"""Power means."""

import numpy as np

from mosbounds.base import DomainError, Floats
from pooling.rules.parameters import power, require_non_negative
from pooling.rules.registry import rule

POWERS = (-32, -16, -8, -4, -2, -1, -0.5, 0, 0.5, 1, 2, 4, 8, 16, 32)


def power_mean(q: Floats, p: float, weights: Floats | None = None) -> float:
    require_non_negative(q)
    if weights is not None and not weights.all():
        q, weights = q[weights > 0], weights[weights > 0]

    def average(terms: Floats) -> float:
        return terms.sum() / len(q) if weights is None else (terms * weights).sum() / weights.sum()

    # Relative to the dominant score every term is at most 1, so no power overflows.
    pivot = q.max() if p > 0 else q.min()
    if pivot == 0:
        return 0.0
    with np.errstate(divide="ignore", over="ignore"):
        logs = np.log(q) - np.log(pivot)
        if abs(p) < 1e-100:
            return pivot * np.exp(average(logs))
        excess = average(np.expm1(p * logs))
        if excess > -0.5:  # keeps its digits as p nears 0
            return pivot * np.exp(np.log1p(excess) / p)
        return pivot * average(np.exp(p * logs)) ** (1 / p)


@rule(origin="common practice", order_free=True)
def mean(q: Floats) -> float:
    """The arithmetic mean, and the usual baseline.

    Parameters
    ----------
    q
        Per-frame scores: one clip's, an array of several, a DataArray or a :class:`Clip`.
    axis
        The axis of the frames; by default, the last.
    dim
        For a DataArray, their dimension; by default, ``"frame"``.
    higher_is_better
        The direction, for a rule that looks for the worst frames. By default a clip's own, and True
        for an array.

    Returns
    -------
    float
        Or an array, for several clips.

    Examples
    --------
    >>> mean([95] * 9 + [30])
    88.5
    """
    return q.mean()


@rule(origin="common practice", order_free=True)
def geometric_mean(q: Floats) -> float:
    """The geometric mean; 0 if a frame is 0.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.

    Returns
    -------
    float
        The pooled score.

    Examples
    --------
    >>> round(geometric_mean([2, 8]), 6)
    4.0
    """
    return power_mean(q, 0)


@rule(origin="common practice", order_free=True)
def harmonic_mean(q: Floats) -> float:
    """The harmonic mean; 0 if a frame is 0.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.

    Returns
    -------
    float
        The pooled score.

    Examples
    --------
    >>> round(harmonic_mean([95] * 9 + [30]), 3)
    78.082
    """
    return power_mean(q, -1)


@rule(origin="libvmaf", order_free=True)
def vmaf_harmonic_mean(q: Floats) -> float:
    """The harmonic mean of ``q + 1``, minus 1: what libvmaf prints as ``harmonic_mean``.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    libvmaf's pooled metrics.

    Examples
    --------
    >>> round(vmaf_harmonic_mean([95] * 9 + [30]), 2)
    78.36
    """
    if q.min() <= -1:
        raise DomainError(f"needs scores above -1, but one is {q.min():g}.")
    return power_mean(q + 1, -1) - 1


@rule(origin="Rimac-Drlje et al. 2009", order_free=True, p=power(POWERS))
def minkowski(q: Floats, *, p: float = 2) -> float:
    """The power mean. High scores dominate above ``p=1``, low scores below it.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    p
        The power.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    Rimac-Drlje et al. (2009), "Influence of Temporal Pooling Method on the Objective Video Quality
    Evaluation".

    Examples
    --------
    >>> round(minkowski([1, 7]), 6)
    5.0
    """
    return power_mean(q, p)
