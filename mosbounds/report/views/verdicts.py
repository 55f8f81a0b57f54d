"""What the views of comparisons and of tunings share."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mosbounds.analyses.compare.result import Comparison
from mosbounds.analyses.noise_bounds import NoiseBounds
from mosbounds.analyses.tune.result import Tuning
from mosbounds.base import labelled
from mosbounds.base.settings import Settings
from mosbounds.inference.interval_methods import INTERVALS, Percentile
from mosbounds.inference.judge import ADJUSTMENTS, NOT_SCORED
from mosbounds.report.view import View, number, p_value, row_remarks, with_interval
from mosbounds.report.views.bounds import ceiling_sentence, notices
from mosbounds.report.views.figures import figure
from mosbounds.statistics.mappings.curve import MAPPINGS, NO_MAPPING
from mosbounds.statistics.statistic import STATISTICS
from mosbounds.tables.saved_result import records
from mosbounds.votes.noise_methods import UNKNOWN

PAIRED_METHOD = (
    "Gains were tested as paired differences in Fisher z (log for errors, log odds for shares of "
    "pairs) by Student's t, with standard errors from a cluster bootstrap."
)
SEVERAL_METHOD = (
    "Each test had its own mapping, and the tests were averaged with equal weights in Fisher z "
    "(log for errors, log odds for shares of pairs). One draw over all distinct sources gave the "
    "correlation of their errors."
)
GAINS_KEY = (
    "Lines are intervals for new sources, and may run off the plot. Any grey bars are the noise "
    "floor on these sources."
)
FLOOR_METHOD = (
    "A gain counts only if it also passes the noise floor: the half-width of the range over which "
    "fresh panels of raters move it. The verdict on these very sources tests the gain against that "
    "variation alone."
)


def gain_cells(table: pd.DataFrame) -> dict[str, list[str]]:
    digits = 3 if table["gain"].abs().max() >= 0.005 else 5
    cells = {
        "gain": with_interval(table, "gain", digits, sign="+"),
        "floor": [number(value, f".{digits}f") for value in table["noise_floor"]],
        "p adj.": [p_value(value) for value in table["p_adjusted"]],
    }
    cells["here"] = list(table["verdict_here"])
    no_gain = table["verdict"].isin(["baseline", "identical", NOT_SCORED]).tolist()
    blanked = {name: np.where(no_gain, "", column).tolist() for name, column in cells.items()}
    if table["noise_floor"].isna().all():
        del blanked["floor"], blanked["here"]
    return {**blanked, "verdict": list(table["verdict"])}


def gain_key(table: pd.DataFrame) -> str:
    if table["noise_floor"].isna().all():
        return "verdict: on new sources."
    return (
        "floor: how far vote noise alone moves the gain. here: the verdict on these sources. "
        "verdict: on new ones."
    )


def judged_view(
    result: Comparison | Tuning,
    by_test: Mapping[str, NoiseBounds],
    title: str,
    cells: dict[str, list[str]],
    key: str,
) -> View:
    """Build the view that comparisons and tunings share.

    ``key`` explains the cells. The first figure is that of the gains.
    """
    settings = result.settings
    bound = STATISTICS[settings.statistic].correlation.bound_name
    over = f"Gains over {settings.get('baseline') or 'the defaults, held out'}"
    gains = figure("gains", result, caption=f"{over}. {GAINS_KEY}")
    rows = {name: records(x.table)[0] for name, x in by_test.items()}
    return View(
        f"{title} {settings.n_items} items in {settings.n_groups} groups ({settings.groups}).",
        result.table,
        pd.DataFrame(cells),
        context=[
            *notices(result.notes),
            *(labelled(k, ceiling_sentence(x, bound)) for k, x in by_test.items()),
            f"{key} {gain_key(result.table)}",
        ],
        remarks=row_remarks(result.table["note"]),
        notes=result.notes,
        settings=settings,
        details=lambda: {"bounds": rows.get("", rows)},
        figures=[
            gains,
            *(figure("ceiling_by_votes", x) for k, x in by_test.items() if not k and x.has_noise),
        ],
        inputs=tuple(path for x in by_test.values() for path in x.test.inputs),
    )


def interval_methods(settings: Settings, refitted: str = "") -> str:
    drawn = f"{settings.n_resamples} bootstrap resamples of"
    how = (
        f"of each test are percentiles of {drawn} single items, which ignores shared sources."
        if INTERVALS[settings.interval] is Percentile
        else f"come from {drawn} the {settings.n_groups} groups ({settings.groups}), with a "
        f"small-sample correction and an allowance for groups not seen. {refitted}{PAIRED_METHOD}"
    )
    floor = "" if settings.method == UNKNOWN else f"{FLOOR_METHOD} "
    if settings.method not in (UNKNOWN, "raters", "pairs"):
        floor += (
            "Where raters were not known, it allowed for the interactions of raters with sources "
            "and conditions that public tests show. "
        )
    return (
        f"The {settings.confidence_level * 100:g}% intervals {how} {floor}P-values were "
        f"{ADJUSTMENTS[settings.adjust]}."
    )


def mapping_methods(settings: Settings) -> str:
    if settings.mapping == NO_MAPPING:
        return "Scores were taken as predictions of MOS, with no mapping."
    curve = MAPPINGS[settings.mapping].description
    return f"PLCC and errors follow a {curve} fitted by least squares."
