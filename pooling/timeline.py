"""What happens inside a clip: the curves behind rules, and the worst stretch."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
from numpy.typing import ArrayLike

from mosbounds.base import Floats, require_choice
from pooling.clip import Clip
from pooling.frames import checked_frames
from pooling.rules.memory import hysteresis_values, soft_hysteresis_values
from pooling.rules.parameters import n_samples
from pooling.rules.registry import RULES, direction_of, sample_rate
from pooling.rules.specification import RuleLike, specify
from pooling.rules.windows import cumulative_values, worst_run

_CURVES: dict[str, Callable[..., Floats]] = {
    "hysteresis": hysteresis_values,
    "soft_hysteresis": lambda q, fps, **options: soft_hysteresis_values(q, **options),
    "cumulative_quality": cumulative_values,
}


class Stretch(NamedTuple):
    """Seconds from the clip's start, and the mean score between them."""

    start: float
    end: float
    mean: float


def one_clip(q: ArrayLike, fps: float | None, higher_is_better: bool | None) -> Clip:
    return checked_frames({"q": q}, fps, higher_is_better)["q"]


def quality_curve(
    q: ArrayLike,
    rule: RuleLike = "hysteresis",
    *,
    fps: float | None = None,
    higher_is_better: bool | None = None,
) -> pd.Series:
    """The time-varying quality behind a rule, indexed by seconds.

    A hysteresis rule is the mean of its curve; ``cumulative_quality`` is its last value.

    Parameters
    ----------
    q
        One clip's per-frame scores, or a :class:`~pooling.Clip`.
    rule
        hysteresis, soft_hysteresis or cumulative_quality, with any options.
    fps
        The video's frame rate, unless the clip has it.
    higher_is_better
        The metric's direction, where its name does not give it.

    Returns
    -------
    pandas.Series
        A value per sample.

    Examples
    --------
    >>> quality_curve([90, 30, 90, 90], "hysteresis(tau=1, alpha=0)", fps=1).tolist()
    [90.0, 90.0, 30.0, 90.0]
    """
    spec = specify(rule)
    clip = one_clip(q, fps, higher_is_better)
    require_choice("rule with a curve", spec.name, _CURVES)
    rate = sample_rate(clip, None, spec.name)
    options = spec.all_options
    given = options.pop("higher_is_better", None)
    sign = 1 if (direction_of(clip, spec.name) if given is None else given) else -1
    curve = sign * _CURVES[spec.name](sign * clip.values, rate, **options)
    seconds = pd.Index(clip.seconds(rate), name="seconds")
    return pd.Series(curve, index=seconds, name=spec.label)


def worst_stretch(
    q: ArrayLike,
    *,
    fps: float | None = None,
    window: float = 4,
    higher_is_better: bool | None = None,
) -> Stretch:
    """When the window that ``worst_window`` reports occurs; the first, if several tie.

    Parameters
    ----------
    q
        One clip's per-frame scores, or a :class:`~pooling.Clip`.
    fps
        The video's frame rate, unless the clip has it.
    window
        The window's length in seconds.
    higher_is_better
        The metric's direction, where its name does not give it.

    Returns
    -------
    tuple
        Its ``start`` and ``end`` in seconds, and its ``mean``.

    Examples
    --------
    >>> worst_stretch([90, 30, 50, 90], fps=1, window=2)
    Stretch(start=1.0, end=3.0, mean=40.0)
    """
    RULES["worst_window"].check({"window": window})
    clip = one_clip(q, fps, higher_is_better)
    rate = sample_rate(clip, None, "worst_stretch")
    sign = 1 if direction_of(clip, "worst_stretch") else -1
    run = worst_run(sign * clip.values, n_samples(window, rate))
    start, end = clip.seconds(rate)[run][[0, -1]].tolist()
    return Stretch(round(start, 9), round(end + 1 / rate, 9), float(clip.values[run].mean()))
