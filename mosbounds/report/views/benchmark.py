"""The view of a benchmark: the table that papers print."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mosbounds.analyses.joined.result import Benchmark
from mosbounds.report.view import (
    Mark,
    View,
    marked,
    number,
    parameter_remarks,
    row_remarks,
    with_interval,
)
from mosbounds.report.views.bounds import notices
from mosbounds.report.views.comparison import MOST_IN_MATRIX
from mosbounds.report.views.figures import figure
from mosbounds.report.views.finding import finding, kind_of
from mosbounds.report.views.verdicts import (
    GAINS_KEY,
    SEVERAL_METHOD,
    gain_cells,
    interval_methods,
    mapping_methods,
)
from mosbounds.statistics.statistic import STATISTICS
from mosbounds.tables.saved_result import records

CEILING, OVERALL = "(ceiling)", "overall"


class _Column(NamedTuple):
    """The best has the highest ``merit``."""

    test: str
    statistic: str
    ceiling: float
    values: pd.Series
    merit: pd.Series
    best_set: list[str]

    @property
    def marks(self) -> list[Mark | None]:
        is_best = self.merit >= self.merit.max() - 1e-12
        return [
            "best" if best else "near" if name in self.best_set else None
            for name, best in is_best.items()
        ]


def _columns(bench: Benchmark) -> list[_Column]:
    table, chosen, columns = bench.table, bench.settings.statistic, []
    for test, result in bench.results.items():
        for name in bench._statistics:
            values = result.table[name].reindex(table.index)
            ceiling = result.bounds.estimate(name)
            columns.append(
                _Column(
                    test,
                    name,
                    ceiling.value,
                    values,
                    STATISTICS[name].link.sign * values,
                    result.best_set(name),
                )
            )
    each = np.array([x.bounds.estimate(chosen).value for x in bench.results.values()])
    overall = np.nan if np.isnan(each).any() else float(STATISTICS[chosen].mean(each))
    # The mean of a predictor that some tests lack cannot be compared with the others'.
    merit = STATISTICS[chosen].link.sign * table[chosen].where(table["n_tests"] == len(each))
    return [*columns, _Column(OVERALL, chosen, overall, table[chosen], merit, bench.best_set())]


def _data(bench: Benchmark, columns: list[_Column]) -> pd.DataFrame:
    """Return the table with each test's values and marks beside it, and the ceilings in
    a last row.
    """
    *own, overall = columns
    added: dict[str, list[object]] = {"mark": [*overall.marks, None]}
    for column in own:
        added[f"{column.statistic} ({column.test})"] = [*column.values, column.ceiling]
        added[f"{column.statistic}_mark ({column.test})"] = [*column.marks, None]
    last = pd.DataFrame({overall.statistic: overall.ceiling}, pd.Index([CEILING], name="predictor"))
    return pd.concat([bench.table.astype({"n_tests": "Int64"}), last]).assign(**added)


def benchmark_view(bench: Benchmark) -> View:
    table = bench.table
    settings = bench.settings
    kind = kind_of(bench)
    columns = _columns(bench)
    cells = [("", kind, [CEILING, *marked(table.index, bench.reversed)])]
    cells += [
        (x.test, x.statistic.upper(), [*map(number, [x.ceiling, *x.values])]) for x in columns
    ]
    cells[-1][2][1:] = with_interval(table, settings.statistic, 3, 2)
    gains = {name: x for name, x in gain_cells(table).items() if name not in ("floor", "p adj.")}
    cells += [(OVERALL, name, ["", *column]) for name, column in gains.items()]
    word = bench.group_word
    is_error = STATISTICS[settings.statistic].link.sign < 0
    mean = "geometric mean" if is_error else f"mean in {STATISTICS[settings.statistic].link.name}"
    here = f"here: the verdict on these {word}. " if "here" in gains else ""
    key = (
        f"Mapping: {settings.mapping}. Overall: the {mean} over the {bench._unit}s, with "
        f"{settings.confidence_level * 100:g}% {settings.interval} intervals. gain: over "
        f"{settings.baseline}. "
        f"{here}verdict: on new {word}."
    )
    scales = {x.bounds.test.scale[:2] for x in bench.results.values()}
    if is_error and (
        len(scales) > 1 or not all(x.bounds.test.scale.is_bounded for x in bench.results.values())
    ):
        key += " If the tests' scales differ, read an overall gain as a share of the error."
    bare = [name for name, x in bench.results.items() if not x.bounds.has_noise]
    no_noise = (
        f"The vote noise of {', '.join(bare)} is not known, so there is no ceiling and no floor."
    )
    shown = [
        figure("forest", bench),
        figure("gains", bench, caption=f"Overall gains over {settings.baseline}. {GAINS_KEY}"),
    ]
    if 2 < len(bench.names) <= MOST_IN_MATRIX:
        shown.append(figure("pairwise", bench))
    return View(
        f"{len(table)} {kind}s in {len(bench.results)} {bench._unit}s: {settings.n_items} items "
        f"from {settings.n_groups} {word}.",
        _data(bench, columns),
        pd.DataFrame(
            zip(*(x[2] for x in cells), strict=True),
            columns=[f"{a} {b}".strip() for a, b, _ in cells],
        ),
        finding=finding(bench),
        context=[*notices(bench.notes), *([no_noise] if bare else []), key],
        remarks=row_remarks(table["note"]) + parameter_remarks(bench.rules),
        notes=bench.notes,
        settings=settings,
        details=lambda: _details(bench),
        groups=[group for group, _, _ in cells],
        marks={
            (i, j): mark
            for j, x in enumerate(columns, 1)
            for i, mark in enumerate(x.marks, 1)
            if mark
        },
        methods=f"{len(bench.names)} predictors were compared with MOS in {len(bench.results)} "
        "tests, by "
        f"{settings.statistic.upper()} against the baseline {settings.baseline}. "
        f"{mapping_methods(settings)} {SEVERAL_METHOD} {interval_methods(settings)}",
        figures=shown,
        inputs=tuple(path for x in bench.results.values() for path in x.bounds.test.inputs),
    )


def _details(bench: Benchmark) -> dict[str, object]:
    bounds = pd.concat({name: x.bounds.table for name, x in bench.results.items()}, names=["test"])
    parts = {
        "by_test": bench.by_test,
        "bounds": bounds,
        "shared_sources": bench.shared_sources,
        "effects": bench.effects,
    }
    return {name: records(table) for name, table in parts.items()}
