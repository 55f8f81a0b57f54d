"""The ``@rule`` decorator, which turns a one-clip kernel into a checked, registered rule."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from mosbounds.base import Floats, InputError, Labelled, as_floats, listing
from pooling.clip import Clip
from pooling.rules.parameters import FLAG, FPS, Parameter

REQUIRED = inspect.Parameter.empty
ASK_DIRECTION = "Set `higher_is_better=True` or `higher_is_better=False`."


P = ParamSpec("P")
Array = TypeVar("Array", bound=Labelled)


class PoolingRule(Protocol[P]):
    """A rule as an editor sees it: its own options, or any of them beside one that all share.

    Along an ``axis``, the result is a number or an array, as the scores' shape decides.
    """

    @overload
    def __call__(self, q: Array, /, **options: object) -> Array: ...
    @overload
    def __call__(self, q: ArrayLike, /, *args: P.args, **options: P.kwargs) -> float: ...
    @overload
    def __call__(self, q: ArrayLike, /, *, axis: int, **options: object) -> Any: ...
    @overload
    def __call__(self, q: ArrayLike, /, *, higher_is_better: bool, **options: object) -> float: ...
    @overload
    def __call__(self, q: Clip, /, **options: object) -> float: ...


@dataclass(frozen=True)
class Rule:
    """``function`` is the public one, and ``accepts`` holds the kernel's parameters."""

    name: str
    kernel: Callable[..., float]
    function: Callable[..., Any]
    parameters: Mapping[str, Parameter]
    accepts: Mapping[str, inspect.Parameter]
    origin: str
    seeks_worst: bool = False
    order_free: bool = False
    allows_infinite: bool = False

    @functools.cached_property
    def defaults(self) -> dict[str, Any]:
        return {name: self.accepts[name].default for name in self.parameters}

    @property
    def needs_fps(self) -> bool:
        return "fps" in self.accepts

    @property
    def needs_direction(self) -> bool:
        return self.seeks_worst or "higher_is_better" in self.accepts

    def scores_of(self, q: Any) -> Any:
        is_uncapped = self.allows_infinite and isinstance(q, Clip) and q.n_capped
        return q.uncapped if is_uncapped else q

    def pool(
        self, q: object, values: Floats, higher_is_better: bool | None = None, **options: Any
    ) -> float:
        """Pool one clip's checked ``values``, by checked options.

        ``q`` may know rate and direction.
        """
        if higher_is_better is None:
            higher_is_better = direction_of(q, self.name) if self.needs_direction else True
        check_option(self.name, "higher_is_better", FLAG, higher_is_better)
        if self.needs_fps:
            options["fps"] = sample_rate(q, options.get("fps"), self.name)
        if "higher_is_better" in self.accepts:
            options["higher_is_better"] = higher_is_better
        if isinstance(q, Clip) and q.is_lossless:  # any cap could lie below another run's scores
            return np.inf
        sign = -1.0 if self.seeks_worst and not higher_is_better else 1.0
        try:
            return sign * float(self.kernel(sign * values, **options)) + 0.0
        except InputError as error:
            raise type(error)(f"{self.name}: {error}") from None

    def check(self, options: Mapping[str, Any]) -> None:
        for name, value in options.items():
            if name == "higher_is_better" or (name == "fps" and self.needs_fps):
                continue  # checked with the clip, which may have its own
            if name not in self.parameters:
                known = listing(self.parameters) or "none"
                raise InputError(f"{self.name} has no option {name!r}. Its options: {known}.")
            check_option(self.name, name, self.parameters[name], value)
        for name, default in self.defaults.items():
            if default is REQUIRED and name not in options:
                raise InputError(f"{self.name} needs {name}, {self.parameters[name].expects}.")


RULES: dict[str, Rule] = {}


def check_option(owner: str, name: str, parameter: Parameter, value: Any) -> None:
    if not parameter.accepts(value):
        raise InputError(f"{owner}: {name} must be {parameter.expects}, not {value!r}.")


def rule(
    *,
    origin: str,
    seeks_worst: bool = False,
    order_free: bool = False,
    allows_infinite: bool = False,
    **parameters: Parameter,
) -> Callable[[Callable[Concatenate[Floats, P], float]], PoolingRule[P]]:
    """Register a kernel that pools one clip of finite scores, higher meaning better.

    The rule gains ``axis``, ``dim`` and ``higher_is_better``. With ``seeks_worst``, a
    lower-is-better clip is pooled negated, so the kernel always finds its worst at the low end.
    """

    def register(kernel: Callable[..., float]) -> Any:
        name = kernel.__name__
        signature = inspect.signature(kernel)

        def pooled(
            q: ArrayLike,
            *,
            axis: int = -1,
            dim: str | None = None,
            higher_is_better: bool | None = None,
            **options: Any,
        ) -> Any:
            def one_clip(values: Floats) -> float:
                check_scores(name, values, allows_infinite)
                return entry.pool(q, values, higher_is_better, **options)

            entry.check(options)
            return _along(one_clip, entry.scores_of(q), axis, dim)

        RULES[name] = entry = Rule(
            name,
            kernel,
            pooled,
            parameters,
            signature.parameters,
            origin=origin,
            seeks_worst=seeks_worst,
            order_free=order_free,
            allows_infinite=allows_infinite,
        )
        q, *common, _ = inspect.signature(pooled).parameters.values()
        own = [x for x in signature.parameters.values() if x.name not in ("q", "higher_is_better")]
        pooled.__signature__ = signature.replace(parameters=[q, *own, *common])  # type: ignore[attr-defined]
        return functools.update_wrapper(pooled, kernel)

    return register


def sample_rate(q: Any, fps: float | None, owner: str) -> float:
    """Return the samples a second: by the log's own times, or the frame rate over the clip's
    subsampling.
    """
    fps = getattr(q, "fps", None) if fps is None else fps
    clock = getattr(q, "clock", None)
    if clock and clock.rate:
        return clock.rate
    if fps is None:
        raise InputError(f"{owner} works in seconds and needs the frame rate. Set `fps=`.")
    check_option(owner, "fps", FPS, fps)
    rate = float(fps) / getattr(q, "step", 1)
    # Times in an unknown unit: the frame rate must show them to be seconds or milliseconds.
    if clock and not any(abs(clock.step * unit * rate - 1) < 0.03 for unit in (1, 1e-3)):
        problem = "is uneven" if np.isnan(clock.step) else "has no unit that fits the frame rate"
        raise InputError(
            f"{owner} works in seconds, but the log's {clock.column!r} {problem}. If it holds even "
            "times, call it seconds or time_ms; if each row is a frame, number the rows in a "
            "column called frame."
        )
    return rate


def direction_of(q: Any, owner: str) -> bool:
    """Tell whether higher is better: so for a plain array, and never guessed for a log."""
    if (higher_is_better := getattr(q, "higher_is_better", True)) is None:
        raise InputError(
            f"{owner} looks for the worst frames, but the direction of {q.metric!r} is not known. "
            f"{ASK_DIRECTION}"
        )
    return higher_is_better


def check_scores(owner: str, values: Floats, allows_infinite: bool = False) -> None:
    if values.size == 0:
        raise InputError(f"{owner}: the clip has no frames.")
    usable = np.isfinite(values) | (allows_infinite & (values == np.inf))
    if not usable.all():
        frame = int(np.argmin(usable))
        raise InputError(f"{owner}: frame {frame} is {values.flat[frame]}. Remove or replace it.")


def _along(one_clip: Callable[[Floats], float], q: Any, axis: int, dim: str | None) -> Any:
    if hasattr(q, "dims"):
        dim = dim or ("frame" if "frame" in q.dims and axis == -1 else q.dims[axis])
        if dim not in q.dims:
            raise InputError(f"No dimension {dim!r}. The array has: {listing(q.dims)}.")
        return q.reduce(lambda data, axis: np.asarray(_along(one_clip, data, axis, None)), dim)
    if dim is not None:
        raise InputError("`dim=` needs an xarray DataArray. For a plain array set `axis=`.")
    values = as_floats(q, "Scores")
    if not -values.ndim <= axis < values.ndim:
        raise InputError(f"Scores with {values.ndim} dimension(s) have no axis {axis} to pool.")
    if values.ndim == 1 or values.size == 0:
        return one_clip(values)
    return np.apply_along_axis(one_clip, axis, values)
