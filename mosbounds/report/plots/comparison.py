"""Plots of a comparison."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mosbounds.analyses.compare.result import Comparison
from mosbounds.analyses.tune.result import Tuning
from mosbounds.base import require_choice, require_result
from mosbounds.report.plots.canvas import AS_TEXT, FONT, Canvas, shortened
from mosbounds.report.plots.colours import (
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    ORANGE,
    PALE,
    PURPLE,
    VERMILION,
)
from mosbounds.report.view import marked

# Shape repeats what colour says, for print in grey.
VERDICTS = {
    "better": ("^", BLUE),
    "unresolved": ("o", ORANGE),
    "equivalent": ("P", PURPLE),
    "within noise": ("x", GREY),
    "worse": ("v", VERMILION),
    "baseline": ("s", "black"),
    "identical": ("D", GREY),
}
_MOST_GROUPS_NAMED = 12


def _intervals(canvas: Canvas, table: Any, column: str) -> None:
    for verdict, (marker, colour) in VERDICTS.items():
        if (rows := np.flatnonzero(table["verdict"] == verdict)).size:
            value, low, high = (table[column + end].iloc[rows] for end in ("", "_low", "_high"))
            canvas.ax.hlines(rows, low, high, color=colour, linewidth=1)
            canvas.plot(verdict, value, rows, marker, colour)


def ranking(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """The predictors ranked, with their intervals, under the band of the ceiling.

    Parameters
    ----------
    result
        The result of ``compare`` or ``evaluate``.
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
    >>> ranking(mosbounds.evaluate(study.frames, study.test, "perc5")).figure.savefig("ranks.pdf")
    """
    require_result(result, Comparison, "compare or evaluate")
    table, statistic = result.table.dropna(subset="gain"), result.draws.statistic
    ax = (canvas := Canvas.of_rows(ax, marked(table.index, result.reversed))).ax
    value, low, high = result.bounds.estimate(statistic.bound)
    _intervals(canvas, table, statistic.name)
    if result.bounds.target.has_noise:
        band = ax.axvspan(low, high, color=GREEN, alpha=0.3, linewidth=0)
        line = ax.axvline(value, color=GREEN, linewidth=0.8)
        canvas.name("ceiling" if statistic.link.sign > 0 else "floor", (band, line))
    return canvas.finish(statistic.name.upper(), n_columns=3)


def gains(result: Comparison | Tuning, *, ax: Axes | None = None) -> Axes:
    """Gains over the baseline (for a tuning, over the default), with noise floors and verdicts.

    Parameters
    ----------
    result
        The result of ``compare``, ``evaluate`` or ``tune``.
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
    >>> gains(mosbounds.evaluate(study.frames, study.test, "perc5")).get_xlabel()
    'PLCC gain over mean'
    """
    require_result(result, (Comparison, Tuning), "compare, evaluate or tune")
    table = result.table.dropna(subset="gain")
    ax = (canvas := Canvas.of_rows(ax, marked(table.index, getattr(result, "reversed", ())))).ax
    floor = table["noise_floor"].fillna(0)
    bars = ax.barh(range(len(table)), 2 * floor, left=-floor, height=0.8, color=PALE)
    ax.use_sticky_edges = False
    ax.axvline(0, color=GREY, linewidth=0.5)
    _intervals(canvas, table, "gain")
    canvas.name("noise floor" * bool(floor.any()), bars)
    (baseline,) = shortened([result.settings.baseline or "default"], 16)
    return canvas.finish(f"{result.settings.statistic.upper()} gain over {baseline}", n_columns=3)


def scatter(result: Comparison, predictor: str | None = None, *, ax: Axes | None = None) -> Axes:
    """MOS against one predictor (default: the top one) by source, with the fitted mapping.

    Parameters
    ----------
    result
        The result of ``compare`` or ``evaluate``.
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
    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> scatter(mosbounds.evaluate(study.frames, study.test, "perc5"), "mean").get_xlabel()
    'mean'
    """
    require_result(result, Comparison, "compare or evaluate")
    predictor = predictor or result.table.index[0]
    require_choice("predictor", predictor, result.names)
    column, candidates = result.names.index(predictor), result.draws.candidates
    x, mos, groups = candidates.scores[:, column], result.draws.target.mos, result.groups.unique()
    named = shortened(groups, 20) if len(groups) <= _MOST_GROUPS_NAMED else []
    canvas = Canvas(ax, 2.6 + 0.07 * len(named))
    scatter = partial(canvas.ax.scatter, s=9, alpha=0.8, linewidths=0, rasterized=len(x) > 2000)
    for i, name in enumerate(named):
        rows, marker = (result.groups == groups[i]).to_numpy(), "os^vDP"[(i + i // 6) % 6]
        canvas.name(name, scatter(x[rows], mos[rows], color=COLOURS[i % 6], marker=marker))
    if not named:
        scatter(x, mos, color=BLUE)
    along = np.linspace(x.min(), x.max(), 300)
    if candidates.curves:
        canvas.plot(result.settings.mapping, along, candidates.curves[column](along), "-", "black")
    else:
        canvas.plot("score = MOS", along, along, "-", "black")
    return canvas.finish(shortened([predictor], 44)[0], "MOS")


def pairwise(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """The verdict of each row against each column. Columns are numbered like the rows.

    Parameters
    ----------
    result
        The result of ``compare`` or ``evaluate``.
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
    >>> len(pairwise(mosbounds.evaluate(study.frames, study.test, "perc5")).get_yticks())
    2
    """
    require_result(result, Comparison, "compare or evaluate")
    names, pairs = list(result.table.dropna(subset="gain").index), result.pairwise()
    ax = (canvas := Canvas.of_rows(ax, names)).ax
    labels = shortened(marked(names, result.reversed), 22)
    ax.set_yticks(range(len(names)), [f"{n} {i + 1:2}" for i, n in enumerate(labels)], **AS_TEXT)
    numbered = range(0, len(names), 1 + len(names) // 12)
    ax.set_xticks(numbered, [str(i + 1) for i in numbered], fontsize=FONT)
    ax.set_xlim(-0.6, len(names) - 0.4)
    first, second = (np.array([names.index(pair[side]) for pair in pairs.index]) for side in (0, 1))
    mirrored = pairs["verdict"].replace({"better": "worse", "worse": "better"})
    rows, columns = np.r_[first, second], np.r_[second, first]
    for verdict, (marker, colour) in VERDICTS.items():
        if (chosen := np.r_[pairs["verdict"], mirrored] == verdict).any():
            size = 4.2 if verdict in ("better", "worse") else 2.2
            canvas.plot(verdict, columns[chosen], rows[chosen], marker, colour, size)
    return canvas.finish("against", n_columns=3)
