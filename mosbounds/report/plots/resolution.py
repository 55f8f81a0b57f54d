"""Plots of what a metric's differences mean."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from mosbounds.analyses.resolution.pinson import RATES, chosen_thresholds
from mosbounds.analyses.resolution.result import PERCENTS, Resolution
from mosbounds.base import require_choice, require_result
from mosbounds.report.plots.canvas import (
    BLUE,
    COLOURS,
    GREY,
    PALE,
    VERMILION,
    Canvas,
    offset_in_row,
    shortened,
)
from mosbounds.votes.subjective_test import ByItem

_SCOPES = {"within": ("within a source", "-", BLUE), "across": ("across sources", "--", VERMILION)}
_NEARLY_THERE = 0.99


def _chosen(result: Resolution, predictor: str | None) -> tuple[str, str]:
    """Return the predictor, and the label of an axis of its differences."""
    require_result(result, Resolution, "resolution")
    require_choice("predictor", predictor := predictor or result.names[0], result.names)
    return predictor, f"Difference in {shortened([predictor], 30)[0]}"


def agreement_curve(
    result: Resolution, predictor: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """How often viewers agree with one metric (default: the first), against its difference.

    Parameters
    ----------
    result
        The result of ``resolution``.
    predictor
        Its name.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds, pooling
    >>> study = mosbounds.simulate_study()
    >>> meaning = mosbounds.resolution(pooling.pool(study.frames, ["mean"]), study.test)
    >>> agreement_curve(meaning).get_xlabel()
    'Difference in mean'
    """
    predictor, label = _chosen(result, predictor)
    ax, ends = (canvas := Canvas(ax)).ax, []
    for percent in PERCENTS:
        ax.axhline(percent, color=PALE, linewidth=0.6, zorder=0)
    for scope, curves in result.curves.items():
        if curve := curves[predictor]:
            name, style, colour = _SCOPES[scope]
            ax.fill_between(
                curve.delta,
                100 * curve.low,
                100 * curve.high,
                color=colour,
                alpha=0.18,
                linewidth=0,
            )
            canvas.plot(name, curve.delta, 100 * curve.probability, style, colour)
            ends.append(np.fmin(1.3 * curve.delta_for(_NEARLY_THERE)[0], curve.delta[-2]))
    lowest = min([50, *(np.min(line.get_ydata()) for line in ax.lines)])
    ax.set(xlim=(0, max(ends, default=1)), ylim=(lowest - 1, 101))
    ax.locator_params(axis="x", nbins=5)
    return canvas.finish(label, "Viewers agree, %")


def decision_rates(
    result: Resolution, predictor: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Pinson's five rates against the least difference that the metric takes seriously.

    Parameters
    ----------
    result
        The result of ``resolution``.
    predictor
        Its name; by default, the first.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds, pooling
    >>> study = mosbounds.simulate_study()
    >>> meaning = mosbounds.resolution(pooling.pool(study.frames, ["mean"]), study.test)
    >>> decision_rates(meaning).get_ylabel()
    'Pairs, %'
    """
    predictor, label = _chosen(result, predictor)
    rates = result.rates_of(predictor)
    canvas = Canvas(ax, 2.8)
    for name, style, colour in zip(RATES, ("-", "-", "--", "--", "-."), COLOURS, strict=False):
        canvas.plot(name.replace("_", " "), rates.index, 100 * rates[name], style, colour)
    for (name, threshold), style in zip(chosen_thresholds(rates).items(), "-:", strict=True):
        if np.isfinite(threshold):
            canvas.name(
                f"{name} interval",
                canvas.ax.axvline(threshold, color=GREY, linestyle=style, linewidth=0.8),
            )
    canvas.ax.locator_params(axis="x", nbins=5)
    canvas.ax.margins(x=0)
    return canvas.finish(label, "Pairs, %", n_columns=3)


def condition_bias(result: Resolution, by: ByItem | None = None, *, ax: Axes | None = None) -> Axes:
    """Each metric's bias toward each value of an attribute, in MOS. Filled marks have a verdict.

    Parameters
    ----------
    result
        The result of ``resolution``.
    by
        The attribute; by default, the one that ``resolution`` was given.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds, pooling
    >>> study = mosbounds.simulate_study()
    >>> meaning = mosbounds.resolution(pooling.pool(study.frames, ["mean"]), study.test)
    >>> condition_bias(meaning, ["a", "b"] * 60).get_xlabel()
    'Bias at equal MOS'
    """
    require_result(result, Resolution, "resolution")
    table = result.bias(by)
    values = table.index.unique(1)
    is_named = len(values) <= len(COLOURS)  # in the legend; more get a row each
    rows = result.names if is_named else [f"{value} ({name})" for name, value in table.index]
    canvas = Canvas.of_rows(ax, list(rows), 0.06 + 0.065 * (len(values) if is_named else 1))
    canvas.ax.axvline(0, color=GREY, linewidth=0.5)
    parts = [table.iloc[k :: len(values)] for k in range(len(values))] if is_named else [table]
    looks = zip(parts, shortened(values, 12), cycle(COLOURS), cycle("osD^vP"), strict=False)
    for k, (part, label, colour, marker) in enumerate(looks):
        y = np.arange(len(part)) + offset_in_row(k, len(parts))
        is_shown = part["verdict"] != "unresolved"
        canvas.ax.hlines(y, part["bias_low"], part["bias_high"], color=colour, linewidth=0.8)
        canvas.plot("", part["bias"][~is_shown], y[~is_shown], marker, colour, 3, hollow=True)
        canvas.plot(label * is_named, part["bias"][is_shown], y[is_shown], marker, colour, 3)
    return canvas.finish("Bias at equal MOS", n_columns=3)
