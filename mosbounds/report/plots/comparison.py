"""Plots of a comparison."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mosbounds.analyses.compare.result import Comparison
from mosbounds.analyses.joined.result import Benchmark
from mosbounds.analyses.ranking import Ranking
from mosbounds.analyses.systems.result import Systems
from mosbounds.base import require_choice, require_result
from mosbounds.report.plots.canvas import (
    AS_TEXT,
    BLUE,
    COLOURS,
    FONT,
    GREEN,
    Canvas,
    shortened,
)
from mosbounds.report.plots.verdict_marks import VERDICTS, answers_in, draw_intervals, mark
from mosbounds.report.view import marked

_MOST_GROUPS_NAMED = 12
_MOST_WHOLE_DOTS = 300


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
    table = result.table.dropna(subset="gain")
    statistic = result._draws.statistic
    ax = (canvas := Canvas.of_rows(ax, marked(table.index, result.reversed))).ax
    value, low, high = result.bounds.estimate(statistic.name)
    if result.bounds.has_noise:
        band = ax.axvspan(low, high, color=GREEN, alpha=0.3, linewidth=0)
        line = ax.axvline(value, color=GREEN, linewidth=0.8)
        canvas.name("ceiling" if statistic.link.sign > 0 else "floor", (band, line))
    draw_intervals(canvas, table, statistic.name)
    return canvas.finish(statistic.name.upper(), n_columns=3)


def scatter(result: Comparison, predictor: str | None = None, *, ax: Axes | None = None) -> Axes:
    """MOS against one predictor (default: the top one) by source, with the fitted mapping.

    Of a predictor with several seeds or splits, it shows the first run.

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
    candidates = result._draws.candidates
    column = candidates.runs.first[result.names.index(predictor)]
    x = candidates.scores[:, column]
    mos = result._draws.target.mos
    groups = result._groups.unique()
    named = shortened(groups, 20) if len(groups) <= _MOST_GROUPS_NAMED else []
    canvas = Canvas(ax, 2.6 + 0.07 * len(named))
    thinning = min(1, np.sqrt(_MOST_WHOLE_DOTS / len(x)))  # so that density still shows
    size, alpha = 9 * thinning, 0.8 * thinning**0.6
    scatter = partial(
        canvas.ax.scatter, s=size, alpha=alpha, linewidths=0, rasterized=len(x) > 2000
    )
    for i, name in enumerate(named):
        rows = (result._groups == groups[i]).to_numpy()
        marker = "os^vDP"[(i + i // 6) % 6]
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


def pairwise(result: Comparison | Benchmark | Systems, *, ax: Axes | None = None) -> Axes:
    """The verdict of each row against each column. Columns are numbered like the rows.

    Parameters
    ----------
    result
        The result of ``compare``, ``evaluate``, ``benchmark`` or ``compare_systems``.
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
    require_result(
        result, (Ranking, Systems), "compare, benchmark or, on one scale, compare_systems"
    )
    names = list(result.table.index)
    pairs = result.pairwise()
    names = [name for name in names if name in getattr(result, "names", names)]
    ax = (canvas := Canvas.of_rows(ax, names)).ax
    labels = shortened(marked(names, getattr(result, "reversed", ())), 22)
    ax.set_yticks(range(len(names)), [f"{n} {i + 1:2}" for i, n in enumerate(labels)], **AS_TEXT)
    numbered = range(0, len(names), 1 + len(names) // 12)
    ax.set_xticks(numbered, [str(i + 1) for i in numbered], fontsize=FONT)
    ax.set_xlim(-0.6, len(names) - 0.4)
    first, second = (pd.Index(names).get_indexer(pairs.index.get_level_values(i)) for i in (0, 1))
    answers = answers_in(pairs)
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
            size = (4.2 if answer in ("better", "worse") else 2.6) * min(1, 34 / len(names))
            mark(canvas, answer, columns[chosen], rows[chosen], size)
    return canvas.finish("against", n_columns=3)
