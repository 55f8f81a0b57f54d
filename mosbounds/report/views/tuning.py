"""The view of a tuning."""

import textwrap

import pandas as pd

from mosbounds.analyses.tune.result import Tuning
from mosbounds.report.view import View, in_words, number, with_interval
from mosbounds.report.views.bounds import ceiling_methods
from mosbounds.report.views.figures import figure
from mosbounds.report.views.finding import differ, with_and_without
from mosbounds.report.views.verdicts import (
    SEVERAL_METHOD,
    gain_cells,
    interval_methods,
    judged_view,
    mapping_methods,
)
from mosbounds.statistics.mappings.curve import NO_MAPPING

MOST_CURVES = 4


def _finding(table: pd.DataFrame) -> str:
    columns = "verdict", "verdict_over_mean"
    improved, beat_mean = (list(table.index[table[column] == "better"]) for column in columns)
    first = f"makes {in_words(improved)} better than the default" if improved else ""
    second = f"{in_words(beat_mean)} {'is' if len(beat_mean) == 1 else 'are'}" if beat_mean else ""
    return (
        f"On held-out groups, tuning {first or 'is not shown to improve any rule on its default'}; "
        f"once tuned, {second or 'no rule is shown to be'} better than the mean."
    )


def tuning_view(result: Tuning) -> View:
    table, settings, by_test = result.table, result.settings, result.bounds_by_test
    statistic = settings.statistic.upper()
    level = settings.confidence_level * 100

    def pair(prefix: str) -> list[str]:
        values = table[[f"{prefix}_default", f"{prefix}_tuned"]].to_numpy()
        return [f"{number(default)}, {number(tuned)}" for default, tuned in values]

    def short(column: str) -> list[str]:
        return [textwrap.shorten(text, 48, placeholder=" ...") for text in table[column]]

    cells = {
        "rule": list(table.index),
        "default": short("default"),
        "chosen": short("chosen"),
        "stable": [number(value, ".0%") for value in table["stability"]],
        "training": pair("train"),
        "held out": pair("held_out"),
        **gain_cells(table),
        "over mean": with_interval(table, "gain_over_mean", 3, sign="+"),
        "vs. mean": list(table["verdict_over_mean"]),
    }
    key = (
        f"training, held out: {statistic} of the default, then of the tuned rule. The mean has "
        f"{settings.held_out_mean:.3f} held out. stable: how far folds agree. gain: tuned "
        f"over default, held out, with its {level:g}% {settings.interval} interval."
    )
    if table["stability"].isna().all():
        del cells["stable"]
        key = key.replace(" stable: how far folds agree.", "")
    title = f"{len(table)} rule(s) tuned ({settings.protocol}) and tested on"
    view = judged_view(result, by_test, title, cells, key)
    view.finding = _finding(table)
    if (cleaned := result.without_suspect_logs) and differ(table, cleaned.table):
        view.finding = with_and_without(view.finding, _finding(cleaned.table))
    view.not_in_terminal = tuple({"floor", "p adj."} & set(cells))
    joined = (
        SEVERAL_METHOD
        if len(by_test) > 1
        else "A mapping was fitted to each fold's training part, and the folds were then joined."
    )
    ceilings = " ".join(dict.fromkeys(map(ceiling_methods, by_test.values())))
    view.methods = (
        f"Parameters were chosen on training groups alone ({settings.protocol}), by SRCC, then "
        f"PLCC, then nearness to the default, and scored by {statistic} on the others. "
        f"{mapping_methods(settings)} {joined * (settings.mapping != NO_MAPPING)} "
        f"{interval_methods(settings)} {ceilings}"
    )
    searched = [name for name in table.index if name in result._grids][:MOST_CURVES]
    curves = [figure("tuning_curve", result, x, caption=f"The grid of {x}.") for x in searched]
    view.figures[1:1] = [figure("overfitting", result), *curves]
    return view
