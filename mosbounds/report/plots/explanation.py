"""The plots of where a predictor's error lies, and of how the frames should count."""

import numpy as np
from matplotlib.axes import Axes

from mosbounds.analyses.explain.result import Explanation
from mosbounds.base import InputError, require_choice, require_result
from mosbounds.report.plots.canvas import BLUE, GREY, PALE, SKY, VERMILION, Canvas
from mosbounds.tables.table import as_text

MOST_ROWS = 30
_SLICES = {"rank": "Frames from worst to best (%)", "time": "Frames from first to last (%)"}


def error_shares(why: Explanation, *, ax: Axes | None = None) -> Axes:
    """Each part's share of the squared error, with its interval.

    Parameters
    ----------
    why
        The result of ``explain``.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> why = mosbounds.evaluate(study.frames, study.test, "mean").explain()
    >>> len(error_shares(why).get_yticks())
    3
    """
    require_result(why, Explanation, "explain")
    table, rows = 100 * why.table, range(len(why.table))
    ax = (canvas := Canvas.of_rows(ax, list(why.table.index), 0.2)).ax
    canvas.name("share", ax.barh(rows, table["share"], 0.6, color=SKY))
    lines = ax.hlines(rows, table["share_low"], table["share_high"], color=GREY, linewidth=1)
    canvas.name("interval", lines)
    ax.set_xlim(0, 100)
    return canvas.finish("Share of the squared error (%)")


def residuals(why: Explanation, by: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Each item's MOS less its prediction, by source or by an attribute.

    Of more than 30 levels, those with the 15 lowest and 15 highest means are drawn.

    Parameters
    ----------
    why
        The result of ``explain``.
    by
        ``"source"``, or an attribute that it was given. By default the first of them; if there is
        none, the residuals are drawn against the predicted MOS.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> why = mosbounds.evaluate(study.frames, study.test, "mean").explain()
    >>> len(residuals(why, "source").get_yticks())
    12
    """
    require_result(why, Explanation, "explain")
    predicted, residual = why.items["predicted"], why.items["residual"]
    if by is None and not why._labels:
        (canvas := Canvas(ax)).ax.axhline(0, color=GREY, linewidth=0.6)
        canvas.name("item", canvas.ax.scatter(predicted, residual, 4, BLUE, rasterized=True))
        return canvas.finish("Predicted MOS", "MOS less its prediction")
    require_choice("factor", by := by or next(iter(why._labels)), why._labels)
    labels = why._labels[by].loc[residual.index]
    means = residual.groupby(labels).mean()
    if by == "source" or len(means) > MOST_ROWS:
        means = means.sort_values()
    shown = (
        "mean" if len(means) <= MOST_ROWS else f"mean: the {MOST_ROWS} outermost of {len(means)}"
    )
    means = means.drop(means.index[MOST_ROWS // 2 : -MOST_ROWS // 2])
    ax = (canvas := Canvas.of_rows(ax, list(map(as_text, means.index)), 0.16)).ax
    rows = means.index.get_indexer(labels)
    heights = rows + np.random.default_rng(0).uniform(-0.25, 0.25, len(rows))
    ax.axvline(0, color=GREY, linewidth=0.6)
    dots = ax.scatter(residual[rows >= 0], heights[rows >= 0], 4, BLUE, lw=0, rasterized=True)
    canvas.name("item", dots)
    canvas.plot(shown, means, range(len(means)), "D", VERMILION)
    return canvas.finish("MOS less its prediction")


def pooling_weights(why: Explanation, by: str = "rank", *, ax: Axes | None = None) -> Axes:
    """How much each slice of the frames counts in the best weighting, with its interval.

    Parameters
    ----------
    why
        The result of ``explain``, after ``evaluate``.
    by
        ``"rank"`` shows whether the worst moments count more, and ``"time"`` whether the last do.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> why = mosbounds.evaluate(study.frames, study.test, "mean").explain()
    >>> pooling_weights(why, "time").get_xlabel()
    'Frames from first to last (%)'
    """
    require_result(why, Explanation, "explain")
    require_choice("order", by, _SLICES)
    if why.weights is None:
        raise InputError("There are no weights: they need the frames, as evaluate has them.")
    table = why.weights.loc[by]
    edges = [0, *table.index.get_level_values("to_percent")]
    ax = (canvas := Canvas(ax, 2.2)).ax
    low, high = table["weight_low"].to_numpy(), table["weight_high"].to_numpy()
    band = ax.stairs(high, edges, baseline=low, fill=True, color=PALE)
    canvas.name(
        "best weights", ax.stairs(table["weight"], edges, baseline=None, color=BLUE, lw=1.2)
    )
    canvas.name("interval", band)
    canvas.name("the mean's", ax.axhline(1, color=GREY, linestyle="--", linewidth=0.8))
    ax.set(xlim=(0, 100), ylim=(0, 1.05 * max(high.max(), 1)))
    return canvas.finish(_SLICES[by], "Relative weight", n_columns=3)
