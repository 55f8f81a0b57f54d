"""One clip over time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from mosbounds.report.plots.canvas import (
    COLOURS,
    GREY,
    PALE,
    canvas,
    label_axes,
    legend_above,
    shortened,
)
from pooling.batch import pool
from pooling.rules.registry import sample_rate
from pooling.rules.specification import RulesLike
from pooling.timeline import one_clip, worst_stretch


def timeline(
    q: ArrayLike,
    rules: RulesLike = ("mean", "perc5", "hysteresis"),
    *,
    fps: float | None = None,
    window: float = 1,
    higher_is_better: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A clip's scores over time, with pooled values and its worst ``window`` seconds.

    >>> timeline([90, 85, 30, 40, 88, 92], fps=2).get_xlabel()
    'Seconds'
    """
    clip = one_clip(q, fps, higher_is_better)
    pooled, rate = pool({"clip": clip}, rules).iloc[0], sample_rate(clip, None, "timeline")
    ax, worst = canvas(ax, 2.3 + 0.07 * len(pooled)), worst_stretch(clip, window=window)
    entries: list[Any] = [
        (ax.axvspan(worst.start, worst.end, color=PALE), f"worst {window:g} s: {worst.mean:.4g}")
    ]
    seconds = clip.seconds(rate)
    seconds = np.append(seconds, seconds[-1] + 1 / rate)
    ax.step(
        seconds, np.append(clip.values, clip.values[-1]), where="post", color=GREY, linewidth=0.7
    )
    for i, (name, value) in enumerate(zip(shortened(pooled.index, 18), pooled, strict=True)):
        line = ax.axhline(
            value, color=COLOURS[i % 6], linestyle=("-", "--", ":", "-.")[i % 4], linewidth=1
        )
        entries.append((line, f"{name}: {value:.4g}"))
    legend_above(ax, entries)
    return label_axes(ax, "Seconds", shortened([clip.metric or "Score"])[0])
