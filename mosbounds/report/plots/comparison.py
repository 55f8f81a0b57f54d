"""Plots of a comparison."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mosbounds.analyses.compare.result import Comparison
from mosbounds.analyses.tune.result import Tuning
from mosbounds.base import require_choice, require_result
from mosbounds.report.plots.canvas import (
    AS_TEXT,
    BLUE,
    COLOURS,
    FONT,
    GREEN,
    GREY,
    ORANGE,
    PALE,
    VERMILION,
    canvas,
    label_axes,
    legend_above,
    rows_canvas,
    shortened,
)
from mosbounds.report.view import marked

# Shape repeats what colour says, for print in grey.
VERDICTS: dict[str, dict[str, Any]] = {
    "better": {"color": BLUE, "marker": "^"},
    "unresolved": {"color": ORANGE, "marker": "o"},
    "within noise": {"color": GREY, "marker": "x"},
    "worse": {"color": VERMILION, "marker": "v"},
    "baseline": {"color": "black", "marker": "s"},
    "identical": {"color": GREY, "marker": "D"},
}
_MOST_GROUPS_NAMED = 12


def _intervals(ax: Axes, table: Any, column: str) -> list[tuple[Any, str]]:
    entries = []
    for verdict, style in VERDICTS.items():
        rows = np.flatnonzero(table["verdict"] == verdict)
        if rows.size:
            value, low, high = (table[column + end].iloc[rows] for end in ("", "_low", "_high"))
            ax.hlines(rows, low, high, color=style["color"], linewidth=1)
            entries.append(
                (ax.plot(value, rows, linestyle="", markersize=3.5, **style)[0], verdict)
            )
    return entries


def ranking(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """The predictors ranked, with their intervals, under the band of the ceiling.

    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> ranking(mosbounds.evaluate(study.frames, study.test, "perc5")).figure.savefig("ranks.pdf")
    """
    require_result(result, Comparison, "compare or evaluate")
    table, statistic = result.table.dropna(subset="gain"), result.settings.statistic
    ax = rows_canvas(ax, marked(table.index, result.reversed))
    is_error = result.draws.statistic.link.sign < 0
    value, low, high = result.bounds.estimate(result.draws.statistic.bound)
    band = ax.axvspan(low, high, color=GREEN, alpha=0.3, linewidth=0)
    line = ax.axvline(value, color=GREEN, linewidth=0.8)
    entries = [
        *_intervals(ax, table, statistic),
        ((band, line), "floor" if is_error else "ceiling"),
    ]
    legend_above(ax, entries, 3)
    return label_axes(ax, statistic.upper())


def gains(result: Comparison | Tuning, *, ax: Axes | None = None) -> Axes:
    """Gains over the baseline (for a tuning, over the default), with noise floors and verdicts.

    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> gains(mosbounds.evaluate(study.frames, study.test, "perc5")).get_xlabel()
    'PLCC gain over mean'
    """
    require_result(result, (Comparison, Tuning), "compare, evaluate or tune")
    table = result.table.dropna(subset="gain")
    ax = rows_canvas(ax, marked(table.index, getattr(result, "reversed", ())))
    floor = table["noise_floor"]
    bars = ax.barh(range(len(table)), 2 * floor, left=-floor, height=0.8, color=PALE)
    ax.use_sticky_edges = False
    ax.axvline(0, color=GREY, linewidth=0.5)
    legend_above(ax, [*_intervals(ax, table, "gain"), (bars, "noise floor")], 3)
    (baseline,) = shortened([result.settings.get("baseline", "default")], 16)
    return label_axes(ax, f"{result.settings.statistic.upper()} gain over {baseline}")


def scatter(result: Comparison, predictor: str | None = None, *, ax: Axes | None = None) -> Axes:
    """MOS against one predictor (default: the top one) by source, with the fitted mapping.

    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> scatter(mosbounds.evaluate(study.frames, study.test, "perc5"), "mean").get_xlabel()
    'mean'
    """
    require_result(result, Comparison, "compare or evaluate")
    predictor = predictor or result.table.index[0]
    require_choice("predictor", predictor, result.names)
    column, mos = result.names.index(predictor), result.draws.target.mos
    x, groups = result.draws.candidates.scores[:, column], result.groups.unique()
    named = len(groups) <= _MOST_GROUPS_NAMED
    ax = canvas(ax, 2.6 + 0.07 * len(groups) * named)
    members = [(result.groups == name).to_numpy() for name in groups] if named else [np.s_[:]]
    dots = [
        ax.scatter(
            x[rows],
            mos[rows],
            s=9,
            color=COLOURS[i % 6],
            marker="os^vDP"[(i + i // 6) % 6],
            alpha=0.8,
            linewidths=0,
            rasterized=len(x) > 2000,
        )
        for i, rows in enumerate(members)
    ]
    along = np.linspace(x.min(), x.max(), 300)
    (curve,) = ax.plot(
        along, result.draws.candidates.curves[column](along), color="black", linewidth=1
    )
    entries: list[Any] = list(zip(dots, shortened(groups, 20), strict=True)) if named else []
    legend_above(ax, [*entries, (curve, result.settings.mapping)])
    return label_axes(ax, shortened([predictor], 44)[0], "MOS")


def pairwise(result: Comparison, *, ax: Axes | None = None) -> Axes:
    """The verdict of each row against each column. Columns are numbered like the rows.

    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> len(pairwise(mosbounds.evaluate(study.frames, study.test, "perc5")).get_yticks())
    2
    """
    require_result(result, Comparison, "compare or evaluate")
    names, pairs = list(result.table.dropna(subset="gain").index), result.pairwise()
    ax = rows_canvas(ax, names)
    labels = shortened(marked(names, result.reversed), 22)
    ax.set_yticks(range(len(names)), [f"{n} {i + 1:2}" for i, n in enumerate(labels)], **AS_TEXT)
    numbered = range(0, len(names), 1 + len(names) // 12)
    ax.set_xticks(numbered, [str(i + 1) for i in numbered], fontsize=FONT)
    ax.set_xlim(-0.6, len(names) - 0.4)
    first, second = (np.array([names.index(pair[side]) for pair in pairs.index]) for side in (0, 1))
    mirrored = pairs["verdict"].replace({"better": "worse", "worse": "better"})
    rows, columns, verdicts = (
        np.r_[first, second],
        np.r_[second, first],
        np.r_[pairs["verdict"], mirrored],
    )
    entries = []
    for verdict, style in VERDICTS.items():
        if (chosen := verdicts == verdict).any():
            size = 4.2 if verdict in ("better", "worse") else 2.2
            (dots,) = ax.plot(columns[chosen], rows[chosen], linestyle="", markersize=size, **style)
            entries.append((dots, verdict))
    legend_above(ax, entries, 3)
    return label_axes(ax, "against")
