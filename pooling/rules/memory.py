"""Hysteresis: viewers punish a drop at once and forgive it slowly."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mosbounds.base import Floats, chunks
from pooling.rules.parameters import MIXING_WEIGHT, count, n_samples, seconds
from pooling.rules.registry import rule


def _trailing_minimum(q: Floats, length: int) -> Floats:
    """Return the minimum of the up to ``length`` frames that end at each frame."""
    lowest, span = q.copy(), 1
    while span < min(length, len(q)):
        shift = min(span, length - span)
        lowest[shift:] = np.minimum(lowest[shift:], lowest[:-shift])
        span += shift
    return lowest


def _windows_ahead(q: Floats, length: int) -> Floats:
    return sliding_window_view(np.concatenate([q, np.full(length - 1, np.inf)]), length)


@lru_cache(64)  # the clips of a run mostly share their windows' sizes
def _rank_weights(width: int, n_rows: int) -> Floats:
    """Return the weights of the ranks, for windows of ``width`` frames, one fewer, and so on."""
    rank = np.arange(width)
    sizes = width - np.arange(n_rows)
    sigma = (2 * sizes[:, None] - 1) / 12
    weights = np.exp(-0.5 * np.minimum(rank / sigma, 12) ** 2) * (rank < sizes[:, None])
    return weights / weights.sum(axis=1, keepdims=True)


def hysteresis_values(q: Floats, fps: float, tau: float, alpha: float) -> Floats:
    n = min(n_samples(tau, fps), len(q))
    memory = np.concatenate([q[:1], _trailing_minimum(q, n)[:-1]])
    if alpha == 0:
        return memory
    windows = _windows_ahead(q, n + 1)
    n_whole = len(q) - n
    current = np.empty(len(q))
    whole_weights = _rank_weights(n + 1, 1)[0]
    for rows in chunks(n_whole, n + 1):
        current[rows] = np.sort(windows[rows], axis=1) @ whole_weights
    for rows in chunks(n, n):  # windows that the clip's end cuts short
        ranked = np.minimum(np.sort(windows[n_whole:][rows, : n - rows.start], axis=1), q.max())
        current[n_whole:][rows] = np.vecdot(ranked, _rank_weights(n - rows.start, len(ranked)))
    return alpha * current + (1 - alpha) * memory


@rule(origin="Seshadrinathan and Bovik 2011", seeks_worst=True, tau=seconds(7), alpha=MIXING_WEIGHT)
def hysteresis(q: Floats, *, fps: float, tau: float = 2, alpha: float = 0.8) -> float:
    """Blend the worst of the last ``tau`` seconds with a worst-first mean of the next.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    fps
        The video's frame rate, unless the clip has it.
    tau
        The memory, in seconds.
    alpha
        The weight of the frames ahead, from 0 to 1.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    Seshadrinathan and Bovik (2011), "Temporal Hysteresis Model of Time Varying Subjective Video
    Quality".

    Examples
    --------
    >>> round(hysteresis([90, 90, 30, 90, 90], fps=1), 2)
    57.93
    """
    return hysteresis_values(q, fps, tau, alpha).mean()


def soft_hysteresis_values(q: Floats, n_frames: int, beta: float) -> Floats:
    n = min(int(n_frames), len(q))
    if beta == 0:
        return _trailing_minimum(q, n)
    windows = _windows_ahead(q, n)
    current = np.empty(len(q))
    for rows in chunks(len(q), n):
        weights = np.exp(windows[rows].min(axis=1, keepdims=True) - windows[rows])
        current[rows] = np.vecdot(np.minimum(windows[rows], q.max()), weights) / weights.sum(axis=1)
    return beta * current + (1 - beta) * _trailing_minimum(q, n)


@rule(
    origin="Li et al. 2019 (VSFA)",
    seeks_worst=True,
    n_frames=count("samples", (1, 3, 6, 12, 30, 100, 300)),
    beta=MIXING_WEIGHT,
)
def soft_hysteresis(q: Floats, *, n_frames: int = 12, beta: float = 0.5) -> float:
    """Blend a softmin-weighted mean of the next frames with the minimum of the last ones.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    n_frames
        The memory, in samples.
    beta
        The weight of the frames ahead, from 0 to 1.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    Li et al. (2019), "Quality Assessment of In-the-Wild Videos".

    Examples
    --------
    >>> round(soft_hysteresis([0.9, 0.3, 0.9], n_frames=2), 3)
    0.571
    """
    return soft_hysteresis_values(q, n_frames, beta).mean()
