"""The ``@rule`` decorator, which turns a one-clip kernel into a checked, registered rule."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mosbounds.base import Floats, InputError, as_floats, listing
from pooling.rules.parameters import FLAG, FPS, Parameter

REQUIRED = inspect.Parameter.empty
RuleFunction = Callable[..., Any]
ASK_DIRECTION = "Set `higher_is_better=True` or `higher_is_better=False`."


@dataclass(frozen=True)
class Rule:
    name: str
    function: RuleFunction
    parameters: Mapping[str, Parameter]
    defaults: Mapping[str, Any]
    needs_fps: bool
    needs_direction: bool
    origin: str
    order_free: bool
    allows_infinite: bool

    def check(self, options: Mapping[str, Any]) -> None:
        for name, value in options.items():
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
) -> Callable[[Callable[..., float]], RuleFunction]:
    """Register a kernel that pools one clip of finite scores, higher meaning better.

    The rule gains ``axis``, ``dim`` and ``higher_is_better``. With ``seeks_worst``, a
    lower-is-better clip is pooled negated, so the kernel always finds its worst at the low end.
    """

    def register(kernel: Callable[..., float]) -> RuleFunction:
        name, signature = kernel.__name__, inspect.signature(kernel)

        @functools.wraps(kernel)
        def pooled(
            q: Any,
            *,
            axis: int = -1,
            dim: str | None = None,
            higher_is_better: bool | None = None,
            **options: Any,
        ) -> Any:
            given = {"fps": options.pop("fps", None)} if entry.needs_fps else {}
            entry.check(options)
            if higher_is_better is None:
                higher_is_better = direction_of(q, name) if entry.needs_direction else True
            check_option(name, "higher_is_better", FLAG, higher_is_better)
            if entry.needs_fps:
                given["fps"] = sample_rate(q, given["fps"], name)
            if "higher_is_better" in signature.parameters:
                given["higher_is_better"] = higher_is_better
            sign = -1.0 if seeks_worst and not higher_is_better else 1.0

            def one_clip(values: Floats) -> float:
                try:
                    check_scores(values, allows_infinite)
                    return sign * float(kernel(sign * values, **given, **options)) + 0.0
                except InputError as error:
                    raise type(error)(f"{name}: {error}") from None

            if allows_infinite and getattr(q, "uncapped", None) is not None:
                q = q.uncapped
            return _along(one_clip, q, axis, dim)

        defaults = {key: signature.parameters[key].default for key in parameters}
        needs_fps = "fps" in signature.parameters
        needs_direction = seeks_worst or "higher_is_better" in signature.parameters
        traits = needs_fps, needs_direction, origin, order_free, allows_infinite
        entry = Rule(name, pooled, parameters, defaults, *traits)
        common = list(inspect.signature(pooled, follow_wrapped=False).parameters.values())[1:-1]
        own = [each for each in signature.parameters.values() if each.name != "higher_is_better"]
        pooled.__signature__ = signature.replace(parameters=[*own, *common])  # type: ignore[attr-defined]
        RULES[name] = entry
        return pooled

    return register


def sample_rate(q: Any, fps: float | None, owner: str) -> float:
    """Samples a second: by the log's own times, or the frame rate over the clip's subsampling."""
    fps, clock = getattr(q, "fps", None) if fps is None else fps, getattr(q, "clock", None)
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
    """Whether higher is better: so for a plain array, and never guessed for a log."""
    if (higher_is_better := getattr(q, "higher_is_better", True)) is None:
        raise InputError(
            f"{owner} looks for the worst frames, but the direction of {q.metric!r} is not known. "
            f"{ASK_DIRECTION}"
        )
    return higher_is_better


def check_scores(values: Floats, allows_infinite: bool = False) -> None:
    if values.size == 0:
        raise InputError("the clip has no frames.")
    usable = np.isfinite(values) | (allows_infinite & (values == np.inf))
    if not usable.all():
        frame = int(np.argmin(usable))
        raise InputError(f"frame {frame} is {values.flat[frame]}. Remove or replace it.")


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
