"""The clip scores that ffmpeg and ColorVideoVDP print, recomputed from per-frame scores."""

import numpy as np

from mosbounds.base import DomainError, Floats
from pooling.rules.registry import rule

_JOD_GAIN, _JOD_POWER, _LINEAR_BELOW = 0.0439569391, 0.9302042723, 0.1
_JOD_SLOPE = _JOD_GAIN * _LINEAR_BELOW ** (_JOD_POWER - 1)


def _decibel_mean(q: Floats, decibels_per_decade: float) -> float:
    worst = q.min()
    if worst == np.inf:
        return np.inf
    ratios = 10 ** ((worst - q) / decibels_per_decade)
    return worst - decibels_per_decade * np.log10(ratios.mean())


@rule(origin="ffmpeg psnr filter", order_free=True, allows_infinite=True)
def psnr_of_mean_mse(q: Floats) -> float:
    """The PSNR of the mean squared error. Infinite frames count as no error.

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
    ffmpeg's psnr filter.

    Examples
    --------
    >>> round(psnr_of_mean_mse([30, float("inf")]), 2)
    33.01
    """
    return _decibel_mean(q, 10)


@rule(origin="ffmpeg xpsnr filter", order_free=True, allows_infinite=True)
def xpsnr_average(q: Floats) -> float:
    """The XPSNR of the mean root error. Infinite frames count as no error.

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
    ffmpeg's xpsnr filter.

    Examples
    --------
    >>> round(xpsnr_average([30, float("inf")]), 2)
    36.02
    """
    return _decibel_mean(q, 20)


def cvvdp_norm(values: Floats, p: float, axis: int, divisor: float = 1) -> Floats:
    """Compute an Lp norm with the offset that ColorVideoVDP puts into every power."""

    def offset_power(base: Floats, exponent: float) -> Floats:
        return (base + 1e-5) ** exponent - 1e-5**exponent

    return offset_power(offset_power(values, p).sum(axis=axis) / divisor, 1 / p)


def jod_from_distortion(distortion: Floats) -> Floats:
    curved = _JOD_GAIN * np.maximum(distortion, _LINEAR_BELOW) ** _JOD_POWER
    return 10 - np.where(distortion < _LINEAR_BELOW, _JOD_SLOPE * distortion, curved)


@rule(origin="ColorVideoVDP 0.5", order_free=True)
def combined_jod(q: Floats) -> float:
    """ColorVideoVDP's clip score: the JOD of the frames' root-mean-square distortion.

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
    ColorVideoVDP 0.5.

    Examples
    --------
    >>> round(combined_jod([10, 10, 7]), 2)
    8.2
    """
    if q.max() > 10:
        raise DomainError(f"needs JOD scores of at most 10, but one is {q.max():g}.")
    drop = 10 - q
    is_linear = drop < _JOD_SLOPE * _LINEAR_BELOW
    distortion = np.where(is_linear, drop / _JOD_SLOPE, (drop / _JOD_GAIN) ** (1 / _JOD_POWER))
    return float(jod_from_distortion(cvvdp_norm(distortion, 2, 0, divisor=len(q))))
