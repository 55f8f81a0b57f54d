"""Plots of a tuning."""

import numpy as np
from matplotlib.axes import Axes

from mosbounds.analyses.tune.result import Tuning
from mosbounds.base import require_choice, require_result
from mosbounds.report.plots.canvas import (
    AS_TEXT,
    BLUE,
    GREY,
    ORANGE,
    PALE,
    canvas,
    label_axes,
    legend_above,
    rows_canvas,
    shortened,
)
from pooling.rules.specification import format_options


def tuning_curve(
    result: Tuning, rule: str | None = None, parameter: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Training beside held-out SRCC along one parameter, the others staying as chosen.

    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> tuning_curve(mosbounds.tune(study.frames, study.test, "minkowski")).get_xlabel()
    'p of minkowski'
    """
    require_result(result, Tuning, "tune")
    rule = rule or next((name for name in result.table.index if name in result.grids), "")
    curve, grid = result.curve(rule), result.grids[rule]
    best = grid.labels.index(result.table.loc[rule, "chosen"])
    chosen = grid.points[best]
    parameter = parameter or next(iter(chosen))
    require_choice("parameter", parameter, chosen)
    others = {name: value for name, value in chosen.items() if name != parameter}
    along = [i for i, point in enumerate(grid.points) if others.items() <= point.items()]
    along.sort(key=lambda i: grid.points[i][parameter])
    ax = canvas(ax)
    (train,) = ax.plot(
        curve["train_srcc"].to_numpy()[along], "o--", color=ORANGE, markersize=3, linewidth=1
    )
    (held,) = ax.plot(
        curve["held_out_srcc"].to_numpy()[along], "s-", color=BLUE, markersize=3, linewidth=1
    )
    entries = [(train, "training"), (held, "held out")]
    for point, label, style in ((best, "chosen", "-"), (0, "default", ":")):
        if point in along:
            entries.append(
                (ax.axvline(along.index(point), color=GREY, linestyle=style, linewidth=0.8), label)
            )
    ticks = range(0, len(along), 1 + len(along) // 21)
    values = shortened((grid.points[along[i]][parameter] for i in ticks), 12)
    ax.set_xticks(ticks, values, rotation=90 if len("".join(values)) > 24 else 0, **AS_TEXT)
    legend_above(ax, entries, 4)
    at = f" at {format_options(others)}" if others else ""
    return label_axes(ax, shortened([f"{parameter} of {rule}{at}"], 52)[0], "SRCC")


def overfitting(result: Tuning, *, ax: Axes | None = None) -> Axes:
    """Each tuned rule's score on the training groups and on the held-out ones.

    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> overfitting(mosbounds.tune(study.frames, study.test, "minkowski")).get_xlabel()
    'SRCC'
    """
    require_result(result, Tuning, "tune")
    table = result.table.dropna(subset="gain")
    ax, rows = rows_canvas(ax, list(table.index)), np.arange(len(table))
    ax.hlines(rows, table["held_out_tuned"], table["train_tuned"], color=PALE, linewidth=2)
    mean = ax.axvline(result.settings["held_out_mean"], color=GREY, linestyle=":", linewidth=0.8)
    (train,) = ax.plot(table["train_tuned"], rows, "o", color=ORANGE, markersize=3.5)
    (held,) = ax.plot(table["held_out_tuned"], rows, "s", color=BLUE, markersize=3.5)
    legend_above(ax, [(train, "training"), (held, "held out"), (mean, "mean, held out")], 3)
    return label_axes(ax, result.settings.statistic.upper())
