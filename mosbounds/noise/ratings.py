"""Distributions over a scale's levels (Chen et al. 2021). The last axis runs over the levels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mosbounds.base import Floats, InputError, as_floats
from mosbounds.noise.scale import as_scale


def max_entropy(
    mos: ArrayLike, scale: Sequence[float] = (1, 5), *, levels: float | None = None
) -> Floats:
    """The least committed distribution of votes that has this mean.

    Parameters
    ----------
    mos
        A mean, or an array of them.
    scale
        The lowest and the highest vote.
    levels
        The scale's effective levels: by default one per integer up to 11, and otherwise 7.

    Returns
    -------
    numpy.ndarray
        Probabilities, with a last axis over the levels.

    References
    ----------
    Chen et al. (2021), "Unsupervised Curriculum Domain Adaptation for No-Reference Video Quality
    Assessment".

    Examples
    --------
    >>> max_entropy([3, 5]).round(3).tolist()
    [[0.2, 0.2, 0.2, 0.2, 0.2], [0.0, 0.0, 0.0, 0.0, 1.0]]
    """
    scale = as_scale(scale, levels)
    steps = np.arange(len(scale.points))
    target = (scale.checked(mos, "MOS") - scale.low) / scale.span * steps[-1]
    low, high = np.full(target.shape, -50.0), np.full(target.shape, 50.0)
    for _ in range(60):  # the mean rises with the exponent, so bisection cannot fail
        exponent = (low + high) / 2
        logits = exponent[..., None] * steps
        masses = np.exp(logits - logits.max(axis=-1, keepdims=True))
        masses /= masses.sum(axis=-1, keepdims=True)
        too_low = masses @ steps < target
        low, high = np.where(too_low, exponent, low), np.where(too_low, high, exponent)
    masses = np.where(target[..., None] == 0, steps == 0, masses)
    return np.where(target[..., None] == steps[-1], steps == steps[-1], masses)


def as_distributions(values: Any) -> Floats:
    masses = as_floats(values, "A distribution")
    if masses.ndim == 0 or np.any(masses < 0) or not np.allclose(masses.sum(axis=-1), 1, atol=0.02):
        raise InputError("A distribution needs a probability for each level, summing to 1.")
    return masses / masses.sum(axis=-1, keepdims=True)


def rating_distance(first: ArrayLike, second: ArrayLike) -> Floats:
    """The root of the summed squared differences between two distributions' CDFs.

    Parameters
    ----------
    first, second
        Probabilities, with a last axis over the levels. They broadcast.

    Returns
    -------
    numpy.ndarray
        A distance for each pair of distributions.

    References
    ----------
    Chen et al. (2021), "Unsupervised Curriculum Domain Adaptation for No-Reference Video Quality
    Assessment".

    Examples
    --------
    >>> float(rating_distance([1, 0, 0, 0, 0], [0, 0, 0, 0, 1]))
    2.0
    """
    first, second = as_distributions(first), as_distributions(second)
    if first.shape[-1] != second.shape[-1]:
        raise InputError(f"Distributions over {first.shape[-1]} and {second.shape[-1]} levels.")
    return np.linalg.norm(np.cumsum(first - second, axis=-1), axis=-1)


def sampling_distance_squared(observed: Floats, n_votes: Floats) -> Floats:
    """Estimate without bias the squared distance of a histogram from the truth; NaN for
    one vote.
    """
    cdf = np.clip(np.cumsum(observed, axis=-1), 0, 1)
    return (cdf * (1 - cdf)).sum(axis=-1) / np.where(n_votes > 1, n_votes - 1, np.nan)
