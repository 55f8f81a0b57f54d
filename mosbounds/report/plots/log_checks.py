"""The plot of a source's logs, with what is suspect in them."""

import pandas as pd
from matplotlib.axes import Axes

from mosbounds.base import InputError, require_result
from mosbounds.report.plots.canvas import BLUE, GREY, ORANGE, VERMILION, Canvas, shortened
from pooling.checks.result import LogChecks
from pooling.checks.source_logs import LOW_AND_FLAT, Suspect
from pooling.rules.registry import sample_rate

_NARROWEST_SPAN = 0.01  # of the clip, so that a single frame can be seen


def _usual_best(checks: LogChecks, suspect: Suspect) -> float | None:
    """Return the median, over the other sources, of the best encode's mean score."""
    frames = checks._by_metric[suspect.metric]
    means = pd.Series({name: clip.values.mean() for name, clip in frames.items()})
    by_source = means.groupby(checks._sources)
    best = by_source.max() if frames[suspect.clips[0]].higher_is_better else by_source.min()
    return float(best.drop(suspect.source).median()) if len(best) > 1 else None


def suspect_logs(checks: LogChecks, finding: int | None = None, *, ax: Axes | None = None) -> Axes:
    """All the encodes of a source over time, with the stretch of one finding.

    Parameters
    ----------
    checks
        The result of ``check_logs``.
    finding
        Its number in the table. By default the first; if there is none, the first source is drawn.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import pooling
    >>> frames = {"a": [90.0] * 50, "b": [70.0] * 50, "c": [50.0] * 20}
    >>> checks = pooling.check_logs(frames, dict.fromkeys(frames, "park"), fps=25)
    >>> suspect_logs(checks).get_xlabel()
    'Seconds of park'
    """
    require_result(checks, LogChecks, "check_logs")
    if finding is not None and finding not in checks.table.index:
        raise InputError(f"There is no finding {finding!r}; the table has {len(checks.table)}.")
    suspect = checks._suspects[(finding or 1) - 1] if checks._suspects else None
    source = suspect.source if suspect else next(iter(checks._sources.values()))
    metric = suspect.metric if suspect else next(iter(checks._by_metric))
    clips = {k: x for k, x in checks._by_metric[metric].items() if checks._sources[k] == source}
    alone = suspect.clips if suspect and len(suspect.clips) < len(clips) else ()
    ax = (canvas := Canvas(ax, 2.2)).ax
    lines = {}
    for name, clip in sorted(clips.items(), key=lambda pair: pair[0] in alone):
        label, colour = ("suspect clip", VERMILION) if name in alone else ("an encode", BLUE)
        seconds = clip.seconds(sample_rate(clip, None, "suspect_logs"))
        (lines[label],) = ax.plot(seconds, clip.values, color=colour, lw=0.4, rasterized=True)
    for label, line in lines.items():
        canvas.name(label, line)
    if suspect:
        margin = 0 if suspect.kind == LOW_AND_FLAT else _NARROWEST_SPAN / 2 * ax.get_xlim()[1]
        ends = suspect.start - margin, suspect.end + margin
        canvas.name(suspect.kind, ax.axvspan(*ends, color=ORANGE, alpha=0.25, linewidth=0))
    if suspect and suspect.kind == LOW_AND_FLAT and (usual := _usual_best(checks, suspect)):
        canvas.name("other sources' best", ax.axhline(usual, color=GREY, linestyle="--", lw=0.8))
    label = metric or next(iter(clips.values())).metric or "Score"
    return canvas.finish(f"Seconds of {shortened([source])[0]}", shortened([label])[0], 3)
