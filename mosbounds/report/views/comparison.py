"""Views of a comparison."""

from contextlib import suppress
from functools import partial

from mosbounds.analyses.compare.diagnostics import MEDIAN
from mosbounds.analyses.compare.result import Comparison
from mosbounds.base import InputError, counted
from mosbounds.report.view import (
    View,
    marked,
    number,
    parameter_remarks,
    with_interval,
)
from mosbounds.report.views.bounds import ceiling_methods
from mosbounds.report.views.explanation import explanation_view
from mosbounds.report.views.figures import figure
from mosbounds.report.views.finding import finding_of_logs, kind_of
from mosbounds.report.views.log_checks import log_checks_view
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
_MEDIAN_KEY = " median: over the splits and seeds, each scored alone, as papers quote it."
_RUNS_METHOD = (
    " Held-out predictions were pooled over the folds. Seeds and repeated splits were scored "
    "apart and averaged, and their variation was added to the error."
)


def _methods(result: Comparison) -> str:
    settings = result.settings
    rules = f"Per-frame scores were pooled by {'; '.join(dict.fromkeys(result.rules.values()))}. "
    refitted = "The mapping was refitted in each, and its fit to the scored items allowed for. "
    return (
        f"{rules if result.rules else ''}{len(result.names)} predictors were compared with the MOS "
        f"of {settings.n_items} items, by {settings.statistic.upper()} against the baseline "
        f"{settings.baseline}. {mapping_methods(settings)} {ceiling_methods(result.bounds)} "
        + interval_methods(settings, "" if settings.mapping == NO_MAPPING else refitted)
        + (_RUNS_METHOD if result._inputs.held_out else "")
    )


def _gap_to_ceiling(result: Comparison) -> list[View]:
    """Return the views of the explanation, where the test allows one, and of any suspect logs."""
    views = []
    with suppress(InputError):
        views.append(explanation_view(result.explain()))
    if (checks := result.log_checks) is not None and not checks.table.empty:
        views.append(log_checks_view(checks))
    return views


def comparison_view(result: Comparison) -> View:
    table, settings = result.table, result.settings
    asked = result._inputs.options.asked[1:]
    others = asked or [name for name in REPORTED if name != settings.statistic]
    kind = kind_of(result)
    cells = {
        kind: marked(table.index, result.reversed),
        settings.statistic.upper(): with_interval(table, settings.statistic, 3, 2),
        **{
            x.upper(): with_interval(table, x, 3, 2) if asked else list(map(number, table[x]))
            for x in others
        },
    }
    if has_median := MEDIAN in table and table[MEDIAN].notna().any():
        cells["median"] = list(map(number, table[MEDIAN]))
    if has_ceiling := result.bounds.has_noise:
        cells["ceil"] = [number(value, ".0%") for value in table["of_ceiling"]]
    ceiling_key = "ceil: share of the ceiling. " if has_ceiling else ""
    key = (
        f"Mapping: {settings.mapping}. Brackets: {settings.confidence_level * 100:g}% "
        f"{settings.interval} intervals. {ceiling_key}gain: over "
        f"{settings.baseline}.{_MEDIAN_KEY if has_median else ''}"
    )
    title = f"{counted(len(table), kind)} against the MOS of"
    view = judged_view(result, {"": result.bounds}, title, cells | gain_cells(table), key)
    view.finding, view.methods, shared = finding_of_logs(result), _methods(result), view.details
    view.remarks += parameter_remarks(result.rules)
    view.details = lambda: {
        **shared(),
        "effects": records(result.effects),
        "ceilings": records(result.ceilings),
    }
    view.not_in_terminal = ("p adj.", *(name.upper() for name in others[1:] if not asked))
    view.if_room = () if asked else (others[0].upper(),)
    if has_ceiling:
        view.if_room += ("ceil",)
    if asked and has_ceiling:
        limits = (f"{x.upper()} {number(result.ceilings.loc[x, 'value'])}" for x in asked)
        view.context.insert(-1, f"A perfect predictor would also have: {', '.join(limits)}.")
    view.figures[1:1] = [figure("ranking", result), figure("scatter", result)]
    view.main_figure = 1
    view.sections = partial(_gap_to_ceiling, result)
    if 2 < len(result.names) <= MOST_IN_MATRIX:
        view.figures.append(figure("pairwise", result))
    return view
