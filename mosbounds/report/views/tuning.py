"""The view of a tuning."""

import textwrap

import pandas as pd

from mosbounds.analyses.tune.result import Tuning
from mosbounds.report.view import View, in_words, number, row_remarks, with_interval
from mosbounds.report.views.bounds import ceiling_methods, ceiling_sentence, notices
from mosbounds.report.views.comparison import PAIRED_METHOD, gain_cells
from mosbounds.report.views.figures import figure
from mosbounds.statistics.statistic import STATISTICS
from mosbounds.tables.saved_result import records
from mosbounds.version import __version__

MOST_CURVES = 4


def _finding(table: pd.DataFrame) -> str:
    improved, beat_mean = (
        list(table.index[table[column] == "better"]) for column in ("verdict", "verdict_over_mean")
    )
    first = f"makes {in_words(improved)} better than the default" if improved else ""
    second = f"{in_words(beat_mean)} {'is' if len(beat_mean) == 1 else 'are'}" if beat_mean else ""
    return (
        f"On held-out groups, tuning {first or 'is not shown to improve any rule on its default'}; "
        f"once tuned, {second or 'no rule is shown to be'} better than the mean."
    )


def tuning_view(result: Tuning) -> View:
    table, settings = result.table, result.settings
    statistic = settings.statistic.upper()

    def pair(prefix: str) -> list[str]:
        values = table[[f"{prefix}_default", f"{prefix}_tuned"]].to_numpy()
        return [f"{number(default)}, {number(tuned)}" for default, tuned in values]

    def short(column: str) -> list[str]:
        return [textwrap.shorten(text, 48, placeholder=" ...") for text in table[column]]

    gains = gain_cells(table)
    cells = pd.DataFrame(
        {
            "rule": list(table.index),
            "default": short("default"),
            "chosen": short("chosen"),
            "stable": [number(value, ".0%") for value in table["stability"]],
            "training": pair("train"),
            "held out": pair("held_out"),
            **gains,
            "over mean": with_interval(table, "gain_over_mean", "+.3f"),
            "vs. mean": list(table["verdict_over_mean"]),
        }
    )
    searched = [name for name in table.index if name in result.grids][:MOST_CURVES]
    return View(
        f"{len(table)} rule(s) tuned ({settings.protocol}) and tested on {settings.n_items} "
        f"items in {settings.n_groups} groups ({settings.groups}).",
        table,
        cells,
        finding=_finding(table),
        context=[
            *notices(result.notes),
            ceiling_sentence(result.bounds, STATISTICS[settings.statistic].correlation.bound),
            f"training, held out: {statistic} of the default, then of the tuned rule. The mean has "
            f"{settings.held_out_mean:.3f} held out. stable: how far folds agree. gain: tuned "
            f"over default, held out, with its {settings.confidence_level * 100:g}% interval.",
        ],
        remarks=row_remarks(table["note"]),
        notes=result.notes,
        settings=settings,
        details=lambda: {"bounds": records(result.bounds.table)[0]},
        not_in_terminal=("floor", "p adj."),
        methods=f"Parameters were chosen on training groups alone ({settings.protocol}; groups: "
        f"{settings.groups}), by SRCC, then PLCC, then nearness to the default. Fold scores "
        f"were mapped to MOS by a {settings.mapping} fit to its training part, then joined and "
        f"scored by {statistic}. {PAIRED_METHOD} The bootstrap had {settings.n_resamples} "
        f"resamples. {ceiling_methods(result.bounds)} Computed with mosbounds {__version__}, seed "
        f"{settings.rng}.",
        figures=[
            figure(
                "Held-out gain of tuned over default; grey bars are the noise floor.",
                "gains",
                result,
            ),
            figure("Training beside held-out scores.", "overfitting", result),
            *(figure(f"The grid of {name}.", "tuning_curve", result, name) for name in searched),
            figure("What more votes would do to the ceiling.", "ceiling_by_votes", result.bounds),
        ],
        inputs=result.bounds.test.inputs,
    )
