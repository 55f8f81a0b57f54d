"""Rules that weigh frames by their position in the clip."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mosbounds.base import Floats, InputError
from pooling.rules.means import power_mean
from pooling.rules.parameters import FLAG, count, n_samples, number_list, power, seconds
from pooling.rules.registry import rule

_segment_rule = rule(
    origin="Duanmu et al. 2018", n_segments=count("segments", (1, 2, 3, 4, 6, 10, 20), most=10_000)
)


@rule(origin="Rimac-Drlje et al. 2009", duration=seconds())
def last_frames_mean(q: Floats, *, fps: float, duration: float = 5) -> float:
    """The mean of the final stretch.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    fps
        The video's frame rate, unless the clip has it.
    duration
        The stretch's length in seconds.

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
    >>> last_frames_mean([90, 90, 40, 60], fps=1, duration=2)
    50.0
    """
    return q[-n_samples(duration, fps) :].mean()


@rule(
    origin="Rimac-Drlje et al. 2009",
    p=power((-8, -2, -1, 0, 1, 2, 8)),
    tau=seconds(7),
    normalize=FLAG,
)
def exp_weighted_minkowski(
    q: Floats, *, fps: float, p: float = 2, tau: float = 4, normalize: bool = True
) -> float:
    """A power mean whose weights fade with the time before the last frame.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    fps
        The video's frame rate, unless the clip has it.
    p
        The power.
    tau
        The memory, in seconds.
    normalize
        Divide by the sum of the weights, and not by the number of frames.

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
    >>> round(exp_weighted_minkowski([0, 100], fps=1, p=1, tau=1), 2)
    73.11
    """
    weights = np.exp(-np.arange(len(q))[::-1] / fps / tau)
    if normalize:
        return power_mean(q, p, weights)
    if p == 0:
        raise InputError("p=0 is defined only with normalize=True.")
    return power_mean(q, p, weights) * weights.mean() ** (1 / p)


def _weigh_segments(q: Floats, weights: Sequence[float] | Floats) -> float:
    n_segments = len(weights)
    if len(q) < n_segments:  # every segment then covers an equal share of the time
        edges = np.linspace(0, len(q), n_segments + 1)
        totals = np.interp(edges, np.arange(len(q) + 1), np.cumsum([0, *q]))
        means = np.diff(totals) / np.diff(edges)
    else:
        size, n_longer = divmod(len(q), n_segments)
        starts = pairwise(i * size + min(i, n_longer) for i in range(n_segments + 1))
        means = np.array([q[start:stop].sum() / (stop - start) for start, stop in starts])
    return float((means * weights).sum() / sum(weights))


@rule(
    origin="Duanmu et al. 2018",
    weights=number_list(
        "weights",
        [(a, b, 4 - a - b) for a in range(5) for b in range(5 - a)],
    ),
)
def segment_weighted(q: Floats, *, weights: Sequence[float] = (1, 1, 1)) -> float:
    """The weighted mean of near-equal segments, one segment for each weight.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    weights
        One for each segment.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    Duanmu et al. (2018), segment weights.

    Examples
    --------
    >>> segment_weighted([10, 10, 2], weights=[1, 0, 1])
    6.0
    """
    if min(weights) < 0 or sum(weights) <= 0:
        raise InputError("weights must be 0 or more, and not all 0.")
    return _weigh_segments(q, weights)


@_segment_rule
def early_dominance(q: Floats, *, n_segments: int = 3) -> float:
    """The mean of the first segment.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    n_segments
        How many near-equal segments.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    Duanmu et al. (2018), segment weights.

    Examples
    --------
    >>> early_dominance([10, 10, 2])
    10.0
    """
    return _weigh_segments(q, [1] + [0] * (int(n_segments) - 1))


@_segment_rule
def late_dominance(q: Floats, *, n_segments: int = 3) -> float:
    """The mean of the last segment.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    n_segments
        How many near-equal segments.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    Duanmu et al. (2018), segment weights.

    Examples
    --------
    >>> late_dominance([10, 10, 2])
    2.0
    """
    return _weigh_segments(q, [0] * (int(n_segments) - 1) + [1])


@_segment_rule
def increasing_weights(q: Floats, *, n_segments: int = 3) -> float:
    """Segment means weighted 1, 2, 3, ...

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    n_segments
        How many near-equal segments.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    Duanmu et al. (2018), segment weights.

    Examples
    --------
    >>> increasing_weights([10, 10, 2])
    6.0
    """
    return _weigh_segments(q, range(1, int(n_segments) + 1))


@_segment_rule
def decreasing_weights(q: Floats, *, n_segments: int = 3) -> float:
    """Segment means weighted ..., 3, 2, 1.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    n_segments
        How many near-equal segments.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    Duanmu et al. (2018), segment weights.

    Examples
    --------
    >>> round(decreasing_weights([10, 10, 2]), 3)
    8.667
    """
    return _weigh_segments(q, range(int(n_segments), 0, -1))
