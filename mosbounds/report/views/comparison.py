"""Views of a comparison."""

from dataclasses import replace

from mosbounds.analyses.compare.result import Comparison
from mosbounds.inference.multiplicity import ADJUSTMENTS
from mosbounds.report.view import (
    View,
    in_words,
    marked,
    number,
    parameter_remarks,
    plain_cells,
    row_remarks,
    with_interval,
)
from mosbounds.report.views.bounds import ceiling_methods
from mosbounds.report.views.figures import figure
from mosbounds.report.views.verdicts import (
    gain_cells,
    interval_methods,
    judged_view,
    mapping_methods,
)
from mosbounds.statistics.mappings.curve import NO_MAPPING
from mosbounds.statistics.statistic import REPORTED
from mosbounds.tables.saved_result import records

MOST_IN_MATRIX = 30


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
        others = names[1:] and f"; so {'is' if len(names) == 2 else 'are'} {in_words(names[1:])}"
        return f"{names[0]} is better than {baseline}, by {gain}{others or ''}."
    if not len(ahead):
        return f"No {kind} is better than {baseline}, which has the best {statistic} here."
    top = ahead.iloc[0]
    few = f"{settings.n_groups} groups do not establish that for new content"
    reason = "that is within the vote noise" if top["verdict"] == "within noise" else few
    return (
        f"No {kind} is shown to be better than {baseline}: {top.name} leads by {top['gain']:.2g} "
        f"in {statistic}, but {reason}."
    )


def _methods(result: Comparison) -> str:
    settings = result.settings
    rules = f"Per-frame scores were pooled by {'; '.join(result.rules.values())}. "
    refitted = "The mapping was refitted in each, and its fit to the scored items allowed for. "
    return (
        f"{rules if result.rules else ''}{len(result.names)} predictors were compared with the MOS "
        f"of {settings.n_items} items, by {settings.statistic.upper()} against the baseline "
        f"{settings.baseline}. {mapping_methods(settings)} {ceiling_methods(result.bounds)} "
        + interval_methods(settings, refitted * (settings.mapping != NO_MAPPING))
    )


def comparison_view(result: Comparison) -> View:
    table, settings = result.table, result.settings
    others = [name for name in REPORTED if name != settings.statistic]
    kind = "rule" if result.rules else "predictor"
    cells = {
        kind: marked(table.index, result.reversed),
        settings.statistic.upper(): with_interval(table, settings.statistic, ".3f", ".2f"),
        **{name.upper(): [number(value) for value in table[name]] for name in others},
        "ceil": [number(value, ".0%") for value in table["of_ceiling"]],
    }
    key = (
        f"Mapping: {settings.mapping}. Brackets: {settings.confidence_level * 100:g}% "
        f"{settings.interval} intervals. ceil: share of the ceiling. gain: over "
        f"{settings.baseline}. floor: how far vote noise alone moves that gain."
    )
    title = f"{len(table)} {kind}s against the MOS of"
    view = judged_view(result, title, cells | gain_cells(table), key)
    view.finding, view.methods, shared = _finding(result), _methods(result), view.details
    view.remarks += parameter_remarks(result.rules)
    view.details = lambda: {**shared(), "effects": records(result.effects)}
    view.not_in_terminal = (*(name.upper() for name in others[1:]), "p adj.")
    view.figures[:1] = figure("ranking", result), view.figures[0], figure("scatter", result)
    view.figures += [figure("pairwise", result)] * (2 < len(result.names) <= MOST_IN_MATRIX)
    return view


def detail_view(result: Comparison, part: str, adjust: str) -> View:
    """The comparison's view, with another of its tables in place of the ranking."""
    view = comparison_view(result)
    if part == "ranking":
        return view
    if part == "pairwise":
        table, best = result.pairwise(adjust), result.best_set()
        cells = table.index.to_frame(index=False).assign(**gain_cells(table))
        title = f"Every pair, {ADJUSTMENTS[adjust]}."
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
    view.context.pop()  # the key to the ranking's columns
    return replace(view, title=title, data=table, cells=cells, not_in_terminal=())
