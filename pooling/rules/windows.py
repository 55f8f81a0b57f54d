"""Rules built on the means of sliding windows."""

from collections.abc import Sequence

import numpy as np

from mosbounds.base import Floats
from pooling.rules.parameters import Parameter, n_samples, number_list, seconds
from pooling.rules.registry import rule

_CUMULATIVE_WEIGHTS = Parameter(
    "last, average, worst, best",
    "four weights of 0 or more, not all 0",
    lambda w: number_list("").accepts(w) and len(w) == 4 and min(w) >= 0 and sum(w) > 0,
)


def window_means(q: Floats, length: int) -> Floats:
    """Return the mean of each run of ``length`` frames, or of the whole clip if that is shorter."""
    if length >= len(q):
        return np.array([q.mean()])
    totals = np.concatenate([[0.0], np.cumsum(q - q[0])])
    return q[0] + (totals[length:] - totals[:-length]) / length


def worst_run(q: Floats, length: int) -> slice:
    start = int(np.argmin(window_means(q, length)))
    return slice(start, min(start + length, len(q)))


@rule(origin="Rimac-Drlje et al. 2009", seeks_worst=True, window=seconds())
def worst_window(q: Floats, *, fps: float, window: float = 4) -> float:
    """The worst mean over consecutive frames.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    fps
        The video's frame rate, unless the clip has it.
    window
        The window's length in seconds.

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
    >>> worst_window([90, 30, 50, 90], fps=1, window=2)
    40.0
    """
    return q[worst_run(q, n_samples(window, fps))].mean()


def cumulative_values(q: Floats, fps: float, weights: Sequence[float]) -> Floats:
    """Compute the cumulative quality of the clip up to each frame."""
    last, average, worst, best = np.divide(weights, sum(weights))
    seen = np.arange(1, len(q) + 1)
    so_far = np.cumsum(q) / seen
    step = n_samples(1, fps)

    def stepped(duration: float) -> tuple[Floats, np.ndarray, np.ndarray]:
        length = n_samples(duration, fps)
        return window_means(q, length)[::step], np.maximum(seen - length, 0) // step, seen < length

    means, latest, too_early = stepped(50)
    extremes = last * means + worst * np.minimum.accumulate(means)
    extremes += best * np.maximum.accumulate(means)
    curve = np.where(too_early, (1 - average) * so_far, extremes[latest])
    means, latest, too_early = stepped(60)
    return curve + average * np.where(too_early, so_far, np.cumsum(means)[latest] / (latest + 1))


@rule(origin="Tran et al. 2021", seeks_worst=True, weights=_CUMULATIVE_WEIGHTS)
def cumulative_quality(
    q: Floats, *, fps: float, weights: Sequence[float] = (0.28, 0.426, 0.28, 0.014)
) -> float:
    """A blend of the last, average, worst and best windows; the mean on clips up to 50 s.

    The default weights are not those of the authors' code, which has (0.31, 0.37, 0.31, 0.01).

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    fps
        The video's frame rate, unless the clip has it.
    weights
        Of the last, average, worst and best window.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    Tran et al. (2021), "Cumulative Quality Modeling for HTTP Adaptive Streaming".

    Examples
    --------
    >>> round(cumulative_quality([4.0] * 60 + [2.0] * 60, fps=1), 3)
    2.454
    """
    return q.mean() if len(q) <= n_samples(50, fps) else cumulative_values(q, fps, weights)[-1]
