"""Plots of a comparison."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from mosbounds.analyses.compare.result import Comparison
from mosbounds.analyses.joined.result import Benchmark
from mosbounds.analyses.ranking import Ranking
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
    SKY,
    VERMILION,
)
from mosbounds.report.view import marked

# Shape repeats what colour says, for print in grey.
VERDICTS = {
    "better": ("^", BLUE),
    "better here": ("^", SKY),
    "unresolved": ("o", ORANGE),
    "equivalent": ("P", PURPLE),
    "within noise": ("x", GREY),
    "worse here": ("v", VERMILION),
    "worse": ("v", VERMILION),
    "baseline": ("s", "black"),
    "identical": ("D", GREY),
}
_MOST_GROUPS_NAMED = 12
_MOST_WHOLE_DOTS = 300
_ZOOM, _FEWEST_TO_ZOOM = 2.5, 6  # times the median interval's reach; rows


def _answers(table: Any) -> Any:
    """The verdict on new sources or, where that is open, the one on these."""
    is_here = (table["verdict"] == "unresolved") & table["verdict_here"].isin(["better", "worse"])
    return table["verdict"].where(~is_here, table["verdict_here"] + " here")


def _mark(canvas: Canvas, answer: str, x: Any, y: Any, size: float = 3.5) -> None:
    canvas.plot(answer, x, y, *VERDICTS[answer], size, hollow=answer.endswith(" here"))


def _intervals(canvas: Canvas, table: Any, column: str, width: float = 1) -> None:
    for answer, (_, colour) in VERDICTS.items():
        if (rows := np.flatnonzero(_answers(table) == answer)).size:
            value, low, high = (table[column + end].iloc[rows] for end in ("", "_low", "_high"))
            canvas.ax.hlines(rows, low, high, color=colour, linewidth=width, zorder=2)
            _mark(canvas, answer, value, rows, 3 + width)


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


def gains(result: Comparison | Benchmark | Tuning, *, ax: Axes | None = None) -> Axes:
    """Gains over the baseline (for a tuning, over the default), with noise floors and verdicts.

    Parameters
    ----------
    result
        The result of ``compare``, ``evaluate``, ``benchmark`` or ``tune``.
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
    require_result(result, (Ranking, Tuning), "compare, evaluate, benchmark or tune")
    table = result.table.dropna(subset="gain")
    ax = (canvas := Canvas.of_rows(ax, marked(table.index, getattr(result, "reversed", ())))).ax
    floor = table["noise_floor"].fillna(0)
    bars = ax.barh(range(len(table)), 2 * floor, left=-floor, height=0.8, color=PALE)
    ax.use_sticky_edges = False
    ax.axvline(0, color=GREY, linewidth=0.5)
    _intervals(canvas, table, "gain")
    _zoom(ax, table)
    canvas.name("noise floor" * bool(floor.any()), bars)
    return canvas.finish(_gain_label(result), n_columns=3)


def _zoom(ax: Axes, table: Any) -> None:
    """A few hopeless predictors must not squeeze the rest. Their gains stand at the left edge."""
    ends = table[["gain_low", "gain_high"]]
    reach = _ZOOM * ends.abs().max(axis=1).median()
    near = ends[(table["gain"] >= 0) | (ends.abs().max(axis=1) <= reach)]
    if len(table) < _FEWEST_TO_ZOOM or len(near) == len(table) or not reach:
        return
    low, high = min(near["gain_low"].min(), -reach / _ZOOM), max(near["gain_high"].max(), 0)
    low, high = low - 0.05 * (high - low), high + 0.05 * (high - low)
    ax.set_xlim(low, high)
    for row in np.flatnonzero(table["gain"] < low).tolist():
        box = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
        ax.text(
            low, row, f" ← {table['gain'].iloc[row]:.2g}", fontsize=FONT - 1, va="center", bbox=box
        )


def _gain_label(result: Ranking | Tuning) -> str:
    (baseline,) = shortened([result.settings.baseline or "default"], 16)
    return f"{result.settings.statistic.upper()} gain over {baseline}"


def forest(result: Benchmark, *, ax: Axes | None = None) -> Axes:
    """Each predictor's overall gain with its interval, above its gains in the single tests.

    Parameters
    ----------
    result
        The result of ``benchmark``, or of a comparison's ``by``.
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
    >>> result = mosbounds.evaluate(study.frames, study.test, "perc5")
    >>> forest(result.by(["a", "b"] * 60)).get_xlabel()
    'PLCC gain over mean'
    """
    require_result(result, Benchmark, "benchmark")
    table, tests = result.table.dropna(subset="gain"), list(result.results)
    names = shortened(tests, 12) if len(tests) <= len(COLOURS) else []
    canvas = Canvas.of_rows(ax, marked(table.index, result.reversed), 0.13 + 0.04 * len(names))
    canvas.ax.axvline(0, color=GREY, linewidth=0.5)
    _intervals(canvas, table, "gain", 1.4)
    for i, test in enumerate(tests):
        own = result.by_test.loc[test].reindex(table.index)
        own = own[["gain", "gain_low", "gain_high"]].mask(own["verdict"] == "baseline")
        rows = np.arange(len(table)) + (0.2 + 0.5 * i / max(len(names) - 1, 1) if names else 0.3)
        canvas.plot(
            names[i] if names else "one test" * (i == 0),
            own["gain"],
            rows,
            "osdpXh"[i] if names else ".",
            GREY,
            2,
        )
        if names:  # a single test's interval may run off the plot
            ends = np.stack([own[["gain_low", "gain_high"]], np.column_stack([rows, rows])], axis=2)
            canvas.ax.add_collection(
                LineCollection(list(ends), colors="#bbbbbb", linewidths=0.5, zorder=1),
                autolim=False,
            )
    _zoom(canvas.ax, table)
    canvas.ax.set_ylim(len(table) - 0.1, -0.5)
    return canvas.finish(_gain_label(result), n_columns=3)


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
    thinning = min(1, np.sqrt(_MOST_WHOLE_DOTS / len(x)))  # so that density still shows
    size, alpha = 9 * thinning, 0.8 * thinning**0.6
    scatter = partial(
        canvas.ax.scatter, s=size, alpha=alpha, linewidths=0, rasterized=len(x) > 2000
    )
    for i, name in enumerate(named):
        rows, marker = (result.groups == groups[i]).to_numpy(), "os^vDP"[(i + i // 6) % 6]
        scatter(x[rows], mos[rows], color=COLOURS[i % 6], marker=marker)
        canvas.plot(name, [], [], marker, COLOURS[i % 6], 3)
    if not named:
        scatter(x, mos, color=BLUE)
    along = np.linspace(x.min(), x.max(), 300)
    if candidates.curves:
        canvas.plot(result.settings.mapping, along, candidates.curves[column](along), "-", "black")
    else:
        canvas.plot("score = MOS", along, along, "-", "black")
    return canvas.finish(shortened([predictor], 44)[0], "MOS")


def pairwise(result: Comparison | Benchmark, *, ax: Axes | None = None) -> Axes:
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
    require_result(result, Ranking, "compare, evaluate or benchmark")
    names, pairs = [name for name in result.table.index if name in result.names], result.pairwise()
    ax = (canvas := Canvas.of_rows(ax, names)).ax
    labels = shortened(marked(names, result.reversed), 22)
    ax.set_yticks(range(len(names)), [f"{n} {i + 1:2}" for i, n in enumerate(labels)], **AS_TEXT)
    numbered = range(0, len(names), 1 + len(names) // 12)
    ax.set_xticks(numbered, [str(i + 1) for i in numbered], fontsize=FONT)
    ax.set_xlim(-0.6, len(names) - 0.4)
    first, second = (np.array([names.index(pair[side]) for pair in pairs.index]) for side in (0, 1))
    answers = _answers(pairs)
    mirrored = answers.replace(
        {
            "better": "worse",
            "worse": "better",
            "better here": "worse here",
            "worse here": "better here",
        }
    )
    rows, columns = np.r_[first, second], np.r_[second, first]
    for answer in VERDICTS:
        if (chosen := np.r_[answers, mirrored] == answer).any():
            size = 4.2 if answer in ("better", "worse") else 2.6
            _mark(canvas, answer, columns[chosen], rows[chosen], size)
    return canvas.finish("against", n_columns=3)
