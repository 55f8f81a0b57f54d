"""Bounds from a few numbers, and the votes needed to reach a target. NumPy only, to load fast."""

import warnings
from collections.abc import Sequence
from typing import Any, Generic, Protocol, TypedDict, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from mosbounds.base import Floats, InputError, Ints, as_floats
from mosbounds.noise.binomial import Binomial
from mosbounds.noise.floors import NO_SPREAD, pcc_ceiling
from mosbounds.noise.scale import Scale, as_scale, vote_counts

T = TypeVar("T")


class Distribution(Protocol):
    """A frozen SciPy distribution."""

    def cdf(self, x: float, /) -> float: ...


class Pilot(Protocol):
    """The result of ``noise_bounds``."""

    def estimate(self, bound: str) -> tuple[float, ...]: ...


class _Assumed(TypedDict, Generic[T], total=False):
    levels: float | None
    quality: Distribution | None
    vote_var: T | None


class _Given(_Assumed[T], total=False):
    mos: ArrayLike | None


class _Wanted(_Assumed[T], total=False):
    pcc: T | None
    mse: T | None
    rmse: T | None
    scale: Sequence[float]
    pilot: Pilot | None


@overload
def pcc_bound(
    n_votes: float, scale: Sequence[float] = ..., **given: Unpack[_Given[float]]
) -> float: ...
@overload
def pcc_bound(
    n_votes: ArrayLike, scale: Sequence[float] = ..., **given: Unpack[_Given[ArrayLike]]
) -> Floats: ...
def pcc_bound(
    n_votes: ArrayLike,
    scale: Sequence[float] = (1, 5),
    *,
    levels: float | None = None,
    quality: Distribution | None = None,
    mos: ArrayLike | None = None,
    vote_var: ArrayLike | None = None,
) -> float | Floats:
    """The Pearson correlation with MOS that a perfect predictor is expected to reach.

    Parameters
    ----------
    n_votes
        Votes per item. Arrays broadcast; beside ``mos``, one of its length has a value per item.
    scale
        The lowest and the highest vote.
    levels
        The scale's effective levels: by default one per integer up to 11, and otherwise 7.
    quality
        A frozen SciPy distribution of true quality; by default, uniform over the scale.
    mos
        Observed MOS values, in place of ``quality``.
    vote_var
        One vote's variance; by default, that of BinoVotes.

    Returns
    -------
    float or numpy.ndarray
        The ceiling.

    References
    ----------
    Pieper and Voran, "Bounds on Agreement between Subjective and Objective Measurements".

    Examples
    --------
    >>> round(pcc_bound(n_votes=15, scale=(1, 5)), 5)
    0.98374
    >>> pcc_bound([1, 4, 24]).round(4).tolist()
    [0.8165, 0.9428, 0.9897]
    """
    floor, mos_var = _floor_and_spread(n_votes, as_scale(scale, levels), quality, mos, vote_var)
    if np.any(floor >= mos_var):
        warnings.warn(NO_SPREAD, stacklevel=2)
    return _plain(pcc_ceiling(floor, mos_var))


@overload
def mse_bound(
    n_votes: float, scale: Sequence[float] = ..., **given: Unpack[_Given[float]]
) -> float: ...
@overload
def mse_bound(
    n_votes: ArrayLike, scale: Sequence[float] = ..., **given: Unpack[_Given[ArrayLike]]
) -> Floats: ...
def mse_bound(
    n_votes: ArrayLike,
    scale: Sequence[float] = (1, 5),
    *,
    levels: float | None = None,
    quality: Distribution | None = None,
    mos: ArrayLike | None = None,
    vote_var: ArrayLike | None = None,
) -> float | Floats:
    """The mean squared error expected of a perfect predictor.

    Parameters
    ----------
    n_votes, scale, levels, quality, mos, vote_var
        As in :func:`pcc_bound`.

    Returns
    -------
    float or numpy.ndarray
        The floor.

    References
    ----------
    Pieper and Voran, "Bounds on Agreement between Subjective and Objective Measurements".

    Examples
    --------
    >>> round(mse_bound(n_votes=15, scale=(1, 5)), 5)
    0.04444
    """
    return _plain(_floor_and_spread(n_votes, as_scale(scale, levels), quality, mos, vote_var)[0])


@overload
def votes_needed(**given: Unpack[_Wanted[float]]) -> int: ...
@overload
def votes_needed(**given: Unpack[_Wanted[ArrayLike]]) -> Ints: ...
def votes_needed(
    *,
    pcc: ArrayLike | None = None,
    mse: ArrayLike | None = None,
    rmse: ArrayLike | None = None,
    scale: Sequence[float] = (1, 5),
    levels: float | None = None,
    quality: Distribution | None = None,
    vote_var: ArrayLike | None = None,
    pilot: Pilot | None = None,
) -> int | Ints:
    """The fewest votes per item that reach a ceiling (``pcc``) or a floor (``mse``, ``rmse``).

    Parameters
    ----------
    pcc, mse, rmse
        The target. Give one of them.
    scale, levels, quality, vote_var
        As in :func:`pcc_bound`.
    pilot
        The result of ``noise_bounds`` on a similar test. Its spread of quality and its vote noise
        then replace those assumptions.

    Returns
    -------
    int or numpy.ndarray
        Votes per item.

    References
    ----------
    Pieper and Voran, "Bounds on Agreement between Subjective and Objective Measurements".

    Examples
    --------
    >>> votes_needed(pcc=0.99, scale=(1, 5)), votes_needed(rmse=0.2)
    (25, 17)
    """
    given = [value for value in (pcc, mse, rmse) if value is not None]
    if len(given) != 1:
        raise InputError("Set exactly one target: `pcc=`, `mse=` or `rmse=`.")
    target = as_floats(given[0], "The target")
    if not np.all((target > 1e-9) & (target < (1 - 1e-12 if pcc is not None else np.inf))):
        raise InputError("The target must be above 0, and a correlation below 1.")
    noise, quality_var = (
        _assumed(as_scale(scale, levels), quality, vote_var) if pilot is None else _measured(pilot)
    )
    if pcc is not None and quality_var <= 0:
        raise InputError("The items do not differ in quality, so no panel reaches that ceiling.")
    floor = quality_var * (target**-2 - 1) if pcc is not None else target ** (1 + (mse is None))
    return _plain(np.clip(np.ceil(noise / floor * (1 - 1e-12)), 1, 1e18).astype(np.int64))


def _measured(pilot: Any) -> tuple[Any, float]:
    if not hasattr(pilot, "quality_var"):
        raise InputError("`pilot=` takes the result of noise_bounds(test).")
    if np.isnan(pilot.n_votes):
        raise InputError("The pilot's number of votes is unknown. Set `n_votes=`.")
    return pilot.mse * pilot.n_votes, pilot.quality_var


def _plain(values: Any) -> Any:
    return values if np.ndim(values) else np.asarray(values).item()


def _variances(vote_var: Any) -> Floats:
    variances = as_floats(vote_var, "`vote_var=`")
    if not np.all(np.isfinite(variances) & (variances >= 0)):
        raise InputError("`vote_var=` must be finite and 0 or more.")
    return variances


def check_quality_distribution(quality: Any, scale: Scale) -> None:
    if not hasattr(quality, "cdf") or not hasattr(quality, "var"):
        raise InputError("`quality=` must be a frozen SciPy distribution; for data set `mos=`.")
    slack = 1e-9 * scale.span
    if not quality.cdf(scale.high + slack) - quality.cdf(scale.low - slack) > 0.999:
        raise InputError(f"The quality distribution reaches beyond the scale {scale}. Truncate it.")


def _assumed(scale: Scale, quality: Any, vote_var: Any) -> tuple[Any, float]:
    """The mean variance of one vote, and the variance of true quality."""
    if quality is None:
        mean, variance = (scale.low + scale.high) / 2, scale.span**2 / 12
    else:
        check_quality_distribution(quality, scale)
        mean, variance = float(quality.mean()), float(quality.var())
    if vote_var is not None:
        return _variances(vote_var), variance
    return np.maximum(Binomial(scale).variance(mean, variance), 0), variance


def _floor_and_spread(
    n_votes: Any, scale: Scale, quality: Any, mos: Any, vote_var: Any
) -> tuple[Floats, Any]:
    counts = vote_counts(n_votes)
    if mos is None:
        noise, quality_var = _assumed(scale, quality, vote_var)
        return noise / counts, quality_var + noise / counts
    if quality is not None:
        raise InputError("Set either `quality=` or `mos=`, not both.")
    mos = scale.checked(mos, "MOS")
    if mos.ndim != 1 or len(mos) < 2:
        raise InputError("`mos=` must be a list of at least two values.")

    def by_item(values: Floats) -> Floats:
        return values if values.shape[-1:] == mos.shape else values[..., None]

    if vote_var is None:
        noise = Binomial(scale).mos_noise(mos, by_item(counts))
    else:
        noise = by_item(_variances(vote_var)) / by_item(counts)
    return np.maximum(noise.mean(axis=-1), 0), mos.var(ddof=1)
