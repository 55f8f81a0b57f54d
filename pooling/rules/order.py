"""Rules that look only at the sorted scores."""

import math
from typing import Any

import numpy as np

from mosbounds.base import Floats
from pooling.rules.parameters import between, one_of, require_non_negative
from pooling.rules.registry import rule

METHOD = one_of(
    *("linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf", "averaged_inverted_cdf"),
    *("closest_observation", "interpolated_inverted_cdf", "hazen", "weibull", "median_unbiased"),
    "normal_unbiased",
)
_vmaf_percentile = rule(origin="VMAF tools", seeks_worst=True, order_free=True, method=METHOD)


def _percentile(q: Floats, percent: float, method: Any) -> float:
    return np.percentile(q, percent, method=method)


@rule(origin="common practice", order_free=True)
def median(q: Floats) -> float:
    """The middle score.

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
    >>> median([95] * 9 + [30])
    95.0
    """
    return float(np.median(q))


@rule(origin="common practice", order_free=True)
def minimum(q: Floats) -> float:
    """The lowest score, whichever direction is better.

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
    >>> minimum([95, 30, 80])
    30.0
    """
    return q.min()


@rule(origin="common practice", order_free=True)
def maximum(q: Floats) -> float:
    """The highest score, whichever direction is better.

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
    >>> maximum([95, 30, 80])
    95.0
    """
    return q.max()


@rule(
    origin="Rimac-Drlje et al. 2009",
    order_free=True,
    k=between(0, 100, "percent", (0, 1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99, 100)),
    method=METHOD,
)
def kth_percentile(q: Floats, *, k: float = 50, method: str = "linear") -> float:
    """The score at the k-th percentile, counted from the low end.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    k
        The percentile, from 0 to 100.
    method
        How to interpolate, as in ``numpy.percentile``.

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
    >>> kth_percentile([10, 20, 30], k=25)
    15.0
    """
    return _percentile(q, k, method)


@_vmaf_percentile
def perc1(q: Floats, *, method: str = "linear") -> float:
    """The score 1% of the way in from the worst frame.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    method
        How to interpolate, as in ``numpy.percentile``.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    The VMAF tools' pooling methods.

    Examples
    --------
    >>> perc1(range(101))
    1.0
    """
    return _percentile(q, 1, method)


@_vmaf_percentile
def perc5(q: Floats, *, method: str = "linear") -> float:
    """The score 5% of the way in from the worst frame.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    method
        How to interpolate, as in ``numpy.percentile``.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    The VMAF tools' pooling methods.

    Examples
    --------
    >>> perc5(range(101)), perc5(range(101), higher_is_better=False)
    (5.0, 95.0)
    """
    return _percentile(q, 5, method)


@_vmaf_percentile
def perc10(q: Floats, *, method: str = "linear") -> float:
    """The score 10% of the way in from the worst frame.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    method
        How to interpolate, as in ``numpy.percentile``.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    The VMAF tools' pooling methods.

    Examples
    --------
    >>> perc10([95] * 270 + [30] * 30, method="inverted_cdf")
    30.0
    """
    return _percentile(q, 10, method)


@_vmaf_percentile
def perc20(q: Floats, *, method: str = "linear") -> float:
    """The score 20% of the way in from the worst frame.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    method
        How to interpolate, as in ``numpy.percentile``.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    The VMAF tools' pooling methods.

    Examples
    --------
    >>> perc20(range(101))
    20.0
    """
    return _percentile(q, 20, method)


@rule(
    origin="common practice",
    seeks_worst=True,
    order_free=True,
    p=between(0, 100, "percent", (0, 1, 2, 5, 10, 15, 20, 30, 40, 50, 65, 80, 100)),
)
def percentile(q: Floats, *, p: float = 5) -> float:
    """The mean of the worst p% of the frames, rounded up to at least one frame.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    p
        The share of the frames, in percent.

    Returns
    -------
    float
        The pooled score.

    Examples
    --------
    >>> percentile(range(1, 101), p=7)
    4.0
    """
    n_worst = max(1, math.ceil(round(p * len(q) / 100, 9)))
    return np.partition(q, n_worst - 1)[:n_worst].mean()


@rule(origin="Park et al. 2013", order_free=True)
def vqpooling_temporal(q: Floats, *, higher_is_better: bool = True) -> float:
    """Split the frames into a worse and a better group, and weigh the better one down.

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
    Park et al. (2013), VQPooling.

    Examples
    --------
    >>> round(vqpooling_temporal([2, 10]), 4)
    5.122
    """
    require_non_negative(q)
    q = np.sort(q)
    if q[0] == q[-1]:
        return q[0]
    n_low = np.arange(1.0, len(q))
    between_groups = np.cumsum(q - q.mean())[:-1] ** 2 / (n_low * (len(q) - n_low))
    low, high = np.split(q, [int(np.argmax(between_groups)) + 1])
    weight = (1 - low.mean() / high.mean()) ** 2 if high.mean() > 0 else 0.0
    worse, better = (low, high) if higher_is_better else (high, low)
    return (worse.sum() + weight * better.sum()) / (len(worse) + weight * len(better))
