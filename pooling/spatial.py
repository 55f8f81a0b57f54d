"""Spatial pooling: a quality map to one score per frame."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from mosbounds.base import Floats, InputError, Labelled, as_floats, listing
from pooling.rules.means import power_mean
from pooling.rules.registry import RULES, Array
from pooling.rules.specification import RuleLike, Specification, specify

_POWERS = {"geometric_mean": 0, "harmonic_mean": -1}
_PERCENTS = {"median": 50, "perc1": 1, "perc5": 5, "perc10": 10, "perc20": 20}


class _Options(TypedDict, total=False):
    weights: ArrayLike | None
    border: int
    higher_is_better: bool


@overload
def spatial_pool(maps: Array, rule: RuleLike = ..., **how: Unpack[_Options]) -> Array: ...
@overload
def spatial_pool(maps: ArrayLike, rule: RuleLike = ..., **how: Unpack[_Options]) -> Floats: ...
def spatial_pool(
    maps: ArrayLike | Labelled,
    rule: RuleLike = "mean",
    *,
    weights: ArrayLike | None = None,
    border: int = 0,
    higher_is_better: bool = True,
) -> Floats | float | Labelled:
    """Pool the last two axes (height, width) by an order-free rule.

    Parameters
    ----------
    maps
        An array or a DataArray whose last two axes are height and width.
    rule
        One that does not depend on order.
    weights
        Sensitivities that broadcast against the maps. With them, percentiles are shares of the
        total weight.
    border
        Pixels to drop from each side.
    higher_is_better
        The maps' direction.

    Returns
    -------
    numpy.ndarray or xarray.DataArray
        A score per frame, ready for any temporal rule; a number for one map.

    Examples
    --------
    >>> import pooling
    >>> video = np.full((3, 10, 10), 0.99)
    >>> video[1, 0, :5] = 0.70
    >>> per_frame = spatial_pool(video, "percentile(p=5)")
    >>> per_frame.round(2).tolist(), round(pooling.mean(per_frame), 3)
    ([0.99, 0.7, 0.99], 0.893)
    """
    spec = specify(rule)
    if spec.rule and not spec.rule.order_free:
        usable = listing((name for name, each in RULES.items() if each.order_free), 30)
        raise InputError(f"{spec.name} depends on frame order. For a map use one of: {usable}.")
    if len(getattr(maps, "dims", ())) >= 2:
        plain = partial(spatial_pool, rule=spec, border=border, higher_is_better=higher_is_better)
        return _labelled(plain, maps, weights)
    maps = maps if isinstance(maps, np.ndarray) else as_floats(maps, "Maps")
    if maps.ndim < 2 or border != int(border) or not 0 <= 2 * border < min(maps.shape[-2:]):
        raise InputError(f"Maps of shape {maps.shape} have no pixels inside a border of {border}.")
    inner = tuple(slice(int(border), size - int(border)) for size in maps.shape[-2:])
    weights = None if weights is None else _broadcast_weights(weights, maps.shape)
    if spec.rule:
        spec = spec.with_options({"higher_is_better": higher_is_better, **spec.options})
    scores = np.empty(maps.shape[:-2])
    for frame in np.ndindex(scores.shape):
        pixels = as_floats(maps[frame][inner], "Maps").ravel()
        if not np.isfinite(pixels).all():
            raise InputError(f"The map at {frame} has NaN or infinite pixels. Replace them.")
        if weights is None:
            scores[frame] = spec.function(pixels, **spec.options)
        else:
            scores[frame] = _weighted(spec, pixels, weights[frame][inner].ravel())
    return scores if scores.ndim else float(scores)


def _labelled(pool: Callable[..., Any], maps: Any, weights: Any) -> Any:
    plane = ("height", "width") if {"height", "width"} <= set(maps.dims) else maps.dims[-2:]
    maps = maps.transpose(..., *plane)
    if hasattr(weights, "dims"):
        weights = weights.broadcast_like(maps).transpose(*maps.dims)
    pooled = np.asarray(pool(maps.values, weights=weights))
    return maps.isel(dict.fromkeys(plane, 0), drop=True).copy(data=pooled)


def _broadcast_weights(weights: Any, shape: tuple[int, ...]) -> Floats:
    weights = as_floats(weights, "Weights")
    if not np.all(np.isfinite(weights) & (weights >= 0)):
        raise InputError("Weights must be finite and 0 or more.")
    try:
        return np.broadcast_to(weights, shape)
    except ValueError:
        raise InputError(f"Weights of shape {weights.shape} do not fit maps of {shape}.") from None


def _weighted(spec: Specification, q: Floats, weights: Floats) -> float:
    if not weights.any():
        raise InputError("All weights inside a map's border are 0.")
    q, weights = q[weights > 0], weights[weights > 0]
    name = spec.name if spec.rule else ""
    options = spec.all_options
    if np.ptp(weights) == 0 or name in ("minimum", "maximum"):
        return spec.function(q, **spec.options)
    if name == "mean":
        return float(np.average(q, weights=weights))
    if name in (*_POWERS, "minkowski"):
        return power_mean(q, _POWERS.get(name, options.get("p", 0)), weights)
    if name == "vmaf_harmonic_mean":
        return power_mean(q + 1, -1, weights) - 1
    if name not in (*_PERCENTS, "kth_percentile", "percentile"):
        raise InputError(f"{spec.name} has no weighted form. Use a mean or a percentile.")
    sign = 1 if options["higher_is_better"] or name == "kth_percentile" else -1
    order = np.argsort(sign * q)
    q, weights = q[order], weights[order]
    before = np.cumsum(weights) - weights
    share = _PERCENTS.get(name, options.get("k", options.get("p", 0))) / 100 * weights.sum()
    if name == "percentile" and share > 0:
        return float(np.average(q, weights=np.clip(share - before, 0, weights)))
    return q[max(0, int(np.searchsorted(before, share)) - 1)]
