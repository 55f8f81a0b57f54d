"""Views of a comparison."""

from dataclasses import replace

import pandas as pd

from mosbounds.analyses.compare.result import Comparison
from mosbounds.report.view import (
    View,
    in_words,
    marked,
    number,
    p_value,
    parameter_remarks,
    plain_cells,
    row_remarks,
    with_interval,
)
from mosbounds.report.views.bounds import ceiling_methods, ceiling_sentence, notices
from mosbounds.report.views.figures import figure
from mosbounds.statistics.mappings.curve import MAPPINGS
from mosbounds.statistics.statistic import REPORTED
from mosbounds.tables.saved_result import records
from mosbounds.version import __version__

MOST_IN_MATRIX = 30
PAIRED_METHOD = (
    "Gains were tested as paired differences in Fisher z (log for RMSE) by Student's t, with "
    "standard errors from a bootstrap over whole groups, and adjusted by Holm's "
    "method. A gain counts only if it also passes the noise floor: the half-width of the range "
    "over which fresh panels of raters move it."
)


def gain_cells(table: pd.DataFrame) -> dict[str, list[str]]:
    digits = 3 if table["gain"].abs().max() >= 0.005 else 5
    cells = {
        "gain": with_interval(table, "gain", f"+.{digits}f"),
        "floor": [number(value, f".{digits}f") for value in table["noise_floor"]],
        "p adj.": [p_value(value) for value in table["p_adjusted"]],
    }
    no_gain = table["verdict"].isin(["baseline", "identical"]).tolist()
    blanked = {
        name: ["" if skip else cell for cell, skip in zip(column, no_gain, strict=True)]
        for name, column in cells.items()
    }
    return {**blanked, "verdict": list(table["verdict"])}


def _finding(result: Comparison) -> str:
    table, settings = result.table, result.settings
    baseline, statistic = settings.baseline, settings.statistic.upper()
    kind = "rule" if result.rules else "predictor"
    better, ahead = table[table["verdict"] == "better"], table[table["gain"] > 0]
    if len(result.names) == 1:
        value = table.iloc[0][settings.statistic]
        return f"Only {baseline} could be scored, with {statistic} {value:.3f}."
    if len(better):
        top, names = better.iloc[0], list(better.index)
        gain = f"{top['gain']:.3f} in {statistic} [{top['gain_low']:.3f}, {top['gain_high']:.3f}]"
        others = (
            f"; so {'is' if len(names) == 2 else 'are'} {in_words(names[1:])}" if names[1:] else ""
        )
        return f"{names[0]} is better than {baseline}, by {gain}{others}."
    if not len(ahead):
        return f"No {kind} is better than {baseline}, which has the best {statistic} here."
    top = ahead.iloc[0]
    reason = (
        "that is within the vote noise"
        if top["verdict"] == "within noise"
        else f"{settings.n_groups} groups do not establish that for new content"
    )
    return (
        f"No {kind} is shown to be better than {baseline}: {top.name} leads by {top['gain']:.2g} "
        f"in {statistic}, but {reason}."
    )


def _methods(result: Comparison) -> str:
    settings = result.settings
    mapping = MAPPINGS[settings.mapping].description
    rules = f"Per-frame scores were pooled by {'; '.join(result.rules.values())}. "
    if settings.interval == "clip_percentile":
        intervals = (
            f"are percentiles of {settings.n_resamples} bootstrap resamples of single items, "
            "which ignores shared sources. P-values were adjusted by Holm's method."
        )
    else:
        intervals = (
            f"come from {settings.n_resamples} bootstrap resamples of the "
            f"{settings.n_groups} groups ({settings.groups}), with the mapping "
            "refitted in each, a small-sample correction, and allowances for groups not seen and "
            f"for a mapping fitted on the scored items. {PAIRED_METHOD}"
        )
    return (
        f"{rules if result.rules else ''}{len(result.names)} predictors were compared with the MOS "
        f"of {settings.n_items} items, by {settings.statistic.upper()} against the baseline "
        f"{settings.baseline}. PLCC and RMSE follow a {mapping} "
        f"fitted by least squares. {ceiling_methods(result.bounds)} The "
        f"{settings.confidence_level * 100:g}% intervals {intervals} Computed with mosbounds "
        f"{__version__}, seed {settings.rng}."
    )


def comparison_view(result: Comparison) -> View:
    table, settings = result.table, result.settings
    statistic = settings.statistic
    others = [name for name in REPORTED if name != statistic]
    kind = "rule" if result.rules else "predictor"
    cells = pd.DataFrame(
        {
            kind: marked(table.index, result.reversed),
            statistic.upper(): with_interval(table, statistic, ".3f", ".2f"),
            **{name.upper(): [number(value) for value in table[name]] for name in others},
            "ceil": [number(value, ".0%") for value in table["of_ceiling"]],
            **gain_cells(table),
        }
    )
    figures = [
        figure("Each predictor with its interval, under the ceiling's band.", "ranking", result),
        figure(f"Gains over {settings.baseline}; grey bars are the noise floor.", "gains", result),
        figure("MOS against the top predictor, with the fitted mapping.", "scatter", result),
        figure("What more votes would do to the ceiling.", "ceiling_by_votes", result.bounds),
    ]
    if 2 < len(result.names) <= MOST_IN_MATRIX:
        figures.append(
            figure("Every pair: the row's verdict against the column.", "pairwise", result)
        )
    return View(
        f"{len(table)} {kind}s against the MOS of {settings.n_items} items in "
        f"{settings.n_groups} groups ({settings.groups}).",
        table,
        cells,
        finding=_finding(result),
        context=[
            *notices(result.notes),
            ceiling_sentence(result.bounds, result.draws.statistic.correlation.bound),
            f"Mapping: {settings.mapping}. Brackets: {settings.confidence_level * 100:g}% "
            f"{settings.interval} intervals. ceil: share of the ceiling. gain: over "
            f"{settings.baseline}. floor: how far vote noise alone moves that gain.",
        ],
        remarks=[*row_remarks(table["note"]), *parameter_remarks(result.rules)],
        notes=result.notes,
        settings=settings,
        details=lambda: {
            "bounds": records(result.bounds.table)[0],
            "effects": records(result.effects),
        },
        not_in_terminal=(*(name.upper() for name in others[1:]), "p adj."),
        methods=_methods(result),
        figures=figures,
        inputs=result.bounds.test.inputs,
    )


def detail_view(result: Comparison, part: str) -> View:
    """The comparison's view, with another of its tables in place of the ranking."""
    view = comparison_view(result)
    if part == "ranking":
        return view
    if part == "pairwise":
        table, best = result.pairwise(), result.best_set()
        cells = table.index.to_frame(index=False).assign(**gain_cells(table))
        title = "Every pair, adjusted over all the pairs."
        view = replace(view, finding=f"Cannot be told from the best: {', '.join(best)}.")
        view.details = lambda: {"best_set": best}
    else:
        title, make = {
            "groups": (f"{result.correlation.upper()} within each group.", result.by_group),
            "influence": ("The gain minus the gain without each group.", result.influence),
            "p1401": ("The measures of ITU-T P.1401, and MSE beside its floor.", result.p1401),
        }[part]
        table = make()
        has_notes = table.dtypes.iloc[-1].kind != "f"
        cells = plain_cells(table.iloc[:, :-1] if has_notes else table)
        view.remarks += row_remarks(table.iloc[:, -1]) if has_notes else []
    for position in range(table.index.nlevels):
        cells.isetitem(position, marked(cells.iloc[:, position], result.reversed))
    if result.reversed:
        for level in table.index.names:
            table[f"{level}_reversed"] = table.index.get_level_values(level).isin(result.reversed)
    return replace(
        view, title=title, data=table, cells=cells, context=view.context[:-1], not_in_terminal=()
    )
