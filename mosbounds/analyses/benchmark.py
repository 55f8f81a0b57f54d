"""``benchmark`` and ``combine``: one answer from several tests, each with its own mapping."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from mosbounds.analyses.compare.result import Comparison
from mosbounds.analyses.joined.result import MAX_TESTS, Benchmark, sources_of
from mosbounds.analyses.joined.sources import SameSources
from mosbounds.analyses.predictions import Predictions
from mosbounds.base import InputError, as_list, listing, require_choice, require_result
from mosbounds.base.seeds import Seed
from mosbounds.inference.judge import GAIN_COLUMNS
from mosbounds.inference.options import Options
from mosbounds.votes.noise_methods import Borrowed
from mosbounds.votes.subjective_test import ByItem

_MUST_AGREE = "statistic", "mapping", "confidence_level", "interval", "adjust", "margin"


def benchmark(
    results: Mapping[str, Comparison] | Predictions,
    *,
    same_sources: SameSources | None = None,
    statistics: Sequence[str] | None = None,
    baseline: str | None = None,
    groups: ByItem | None = None,
    statistic: str | None = None,
    mapping: str | None = None,
    n_resamples: int | None = None,
    confidence_level: float | None = None,
    rng: Seed = None,
    interval: str | None = None,
    method: str | None = None,
    borrow: Borrowed | None = None,
    system: ByItem | None = None,
    adjust: str | None = None,
    margin: float | None = None,
) -> Benchmark:
    """Judge the predictors over several tests, which count equally and may share sources.

    A predictor that some tests lack is compared on those that have both it and its rival.

    Parameters
    ----------
    results
        Two or more comparisons, by the name of their test; or the result of
        :func:`cross_validate` across tests.
    same_sources
        Equal labels are one source, and by default so is a label that only adds a suffix to another
        test's. Lists of labels, or a mapping of label to source, replace that second rule.
        ``"none"`` says that even equal labels are different sources.
    statistics
        Those that the printed table shows for each test. By default those that the results show,
        or else the chosen one and SRCC.
    baseline
        By default, that of the results.
    groups, statistic, mapping, n_resamples, confidence_level, rng, interval, method, borrow, system
        As in :func:`compare`. With any of these, each test is judged again.
    adjust, margin
        Likewise.

    Returns
    -------
    Benchmark
        Its ``table`` has a row per predictor, best first.

    Examples
    --------
    >>> import mosbounds
    >>> studies = {"A": mosbounds.simulate_study(rng=0), "B": mosbounds.simulate_study(rng=1)}
    >>> results = {name: mosbounds.evaluate(study.frames, study.test, "worst_window")
    ...            for name, study in studies.items()}
    >>> bench = benchmark(results, same_sources="none")
    >>> bench.settings["n_groups"], bench.table["verdict"].to_dict()
    (24, {'worst_window': 'better', 'mean': 'baseline'})
    """
    return _joined(locals())


def combine(
    results: Mapping[str, Comparison],
    *,
    same_sources: SameSources | None = None,
    baseline: str | None = None,
    groups: ByItem | None = None,
    statistic: str | None = None,
    mapping: str | None = None,
    n_resamples: int | None = None,
    confidence_level: float | None = None,
    rng: Seed = None,
    interval: str | None = None,
    method: str | None = None,
    borrow: Borrowed | None = None,
    system: ByItem | None = None,
    adjust: str | None = None,
    margin: float | None = None,
) -> pd.DataFrame:
    """The gains of :func:`benchmark` as a plain table, beside each test's own values.

    Parameters
    ----------
    results, same_sources, baseline, adjust, margin
        As in :func:`benchmark`.
    groups, statistic, mapping, n_resamples, confidence_level, rng, interval, method, borrow, system
        As in :func:`benchmark`.

    Returns
    -------
    pandas.DataFrame
        A row per predictor. Beside the combined columns stand each test's statistic and share of
        its own ceiling.

    Examples
    --------
    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> result = mosbounds.evaluate(study.frames, study.test, "worst_window")
    >>> combine({"a": result, "b": result})["verdict"].to_dict()
    {'worst_window': 'better', 'mean': 'baseline'}
    """
    bench = _joined(locals())
    chosen = bench.settings.statistic
    by_test = {
        f"{column} ({name})": result.table[column]
        for name, result in bench.results.items()
        for column in (chosen, "of_ceiling")
    }
    return bench.table[[chosen, *GAIN_COLUMNS]].assign(**by_test, note=bench.table["note"])


def _joined(arguments: Mapping[str, Any]) -> Benchmark:
    given, baseline = arguments["results"], arguments["baseline"]
    if not isinstance(given, Mapping) or not 2 <= len(given) <= MAX_TESTS:
        raise InputError(f"Give 2 to {MAX_TESTS} results, as a mapping of test name to comparison.")
    changes = {
        x.name: arguments[x.name] for x in fields(Options) if arguments.get(x.name) is not None
    }
    same_sources = arguments["same_sources"]
    if isinstance(given, Predictions):
        same_sources = given.same_sources if same_sources is None else same_sources
        given, changes = given.compared(**changes), {"statistics": changes.get("statistics", [])}
    results: dict[str, Comparison] = {str(name): result for name, result in given.items()}
    for result in results.values():
        require_result(result, Comparison, "compare or evaluate")
    shown = as_list(changes.pop("statistics", []))
    shown = shown or list(
        dict.fromkeys(x for y in results.values() for x in y.options.statistics or ())
    )
    if shown and not arguments.get("statistics"):
        shown.insert(0, changes.get("statistic", next(iter(results.values())).settings.statistic))
    for name, result in results.items():
        if changes or not set(shown) <= set(result.draws.values.indexes["statistic"]):
            options = replace(result.options, statistics=shown, **changes)
            results[name] = result.again(result.settings.baseline, options, None)
    for key in (*_MUST_AGREE, *["baseline"] * (not baseline)):
        if len(values := {str(x.settings.get(key)) for x in results.values()}) > 1:
            raise InputError(f"The results differ in `{key}=`: {listing(sorted(values))}. Set it.")
    if len({x.draws.target.is_by_system for x in results.values()}) > 1:
        raise InputError(
            "Some results are of systems and some of single items. Set `system=` for all."
        )
    baseline = baseline or next(iter(results.values())).settings.baseline
    require_choice(
        "baseline", baseline, dict.fromkeys(n for x in results.values() for n in x.names)
    )
    results = {
        name: x.against(baseline) if baseline in x.names else x for name, x in results.items()
    }
    sources = sources_of({name: x.draws for name, x in results.items()}, same_sources)
    return Benchmark.of(results, baseline, sources, shown)
