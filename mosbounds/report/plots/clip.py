"""One clip over time."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from mosbounds.report.plots.canvas import COLOURS, GREY, PALE, Canvas, shortened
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

    Parameters
    ----------
    q
        One clip's per-frame scores, or a :class:`~pooling.Clip`.
    rules
        Those to draw, as in :func:`~pooling.pool`.
    fps
        The video's frame rate, unless the clip has it.
    window
        The window's length in seconds.
    higher_is_better
        The metric's direction, where its name does not give it.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> timeline([90, 85, 30, 40, 88, 92], fps=2).get_xlabel()
    'Seconds'
    """
    clip = one_clip(q, fps, higher_is_better)
    pooled = pool({"clip": clip}, rules).iloc[0]
    rate = sample_rate(clip, None, "timeline")
    ax = (canvas := Canvas(ax, 2.3 + 0.07 * len(pooled))).ax
    start, end, worst = worst_stretch(clip, window=window)
    canvas.name(f"worst {window:g} s: {worst:.4g}", ax.axvspan(start, end, color=PALE))
    seconds = np.append(clip.seconds(rate), clip.seconds(rate)[-1] + 1 / rate)
    ax.step(seconds, np.append(clip, clip.values[-1]), where="post", color=GREY, linewidth=0.7)
    for i, (name, value) in enumerate(zip(shortened(pooled.index, 18), pooled, strict=True)):
        line = ax.axhline(value, color=COLOURS[i % 6], ls=("-", "--", ":", "-.")[i % 4], lw=1)
        canvas.name(f"{name}: {value:.4g}", line)
    return canvas.finish("Seconds", shortened([clip.metric or "Score"])[0])
