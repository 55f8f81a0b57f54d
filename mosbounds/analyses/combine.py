"""One answer from several tests, each with its own mapping and ceiling."""

from collections.abc import Mapping
from dataclasses import fields, replace
from itertools import combinations

import pandas as pd

from mosbounds.analyses.compare.result import Comparison
from mosbounds.base import InputError, Seed, listing, require_result
from mosbounds.inference.groups import resolve_groups
from mosbounds.inference.judge import GAIN_COLUMNS, NOT_SCORED, judge
from mosbounds.inference.options import Options
from mosbounds.tables.table import simplify
from mosbounds.votes.subjective_test import ByItem
from mosbounds.votes.target import Borrowed


def combine(
    results: Mapping[str, Comparison],
    *,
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
    """Average the comparisons of several tests in z, each test counting once, and judge the gains.

    Tests that share a source label are refused: counting a source twice would make the intervals
    too narrow.

    Parameters
    ----------
    results
        Two or more comparisons, by the name of their test.
    baseline
        As in :func:`compare`. If this or another option is given, each test is judged again with
        it.
    groups, statistic, mapping, n_resamples, confidence_level, rng, interval, method, borrow, system
        As in :func:`compare`. By default, those of the results.
    adjust, margin
        Likewise.

    Returns
    -------
    pandas.DataFrame
        A row per predictor. Beside the combined columns stand each test's statistic and share of
        its own ceiling.

    Examples
    --------
    >>> import mosbounds
    >>> results = {}
    >>> for seed, name in enumerate("AB"):
    ...     study = mosbounds.simulate_study(rng=seed)
    ...     sources = name + study.test.items["src"]  # other sources, so other labels
    ...     results[name] = mosbounds.evaluate(
    ...         study.frames, study.test, "worst_window", groups=sources)
    >>> combine(results)["verdict"].to_dict()
    {'worst_window': 'better', 'mean': 'baseline'}
    """
    arguments = locals()
    changes = {x.name: arguments[x.name] for x in fields(Options) if arguments[x.name] is not None}
    if not isinstance(results, Mapping) or len(results) < 2:
        raise InputError("Give two or more results, as a mapping of test name to comparison.")
    for result in results.values():
        require_result(result, Comparison, "compare or evaluate")
    if baseline or changes:
        results = {
            name: x.again(baseline or x.settings.baseline, replace(x.options, **changes))
            for name, x in results.items()
        }
    _require_combinable(results)
    tests = list(results.values())
    names = [name for name in tests[0].names if all(name in test.names for test in tests)]
    judged = judge([x.draws for x in tests], names, [tests[0].settings.baseline] * len(names))
    chosen = tests[0].draws.statistic
    table = judged[["first_value", *GAIN_COLUMNS]].rename(columns={"first_value": chosen.name})
    table = table.set_axis(pd.Index(names, name="predictor"))
    table = table.sort_values(chosen.name, ascending=chosen.link.sign < 0, kind="stable")
    everyone = (name for test in (table, *(x.table for x in tests)) for name in test.index)
    table = table.reindex(list(dict.fromkeys(everyone)))
    for label, test in results.items():
        table[f"{chosen.name} ({label})"] = test.table[chosen.name]
        table[f"of_ceiling ({label})"] = test.table["of_ceiling"]
    places = (listing(k for k, x in results.items() if name in x.reversed) for name in table.index)
    table["note"] = [each and f"Its sign was reversed from the data in {each}." for each in places]
    return table.fillna({"verdict": NOT_SCORED, "verdict_here": NOT_SCORED})


def _require_combinable(results: Mapping[str, Comparison]) -> None:
    for key in ("statistic", "mapping", "baseline", "confidence_level", "interval"):
        if len(values := {test.settings[key] for test in results.values()}) > 1:
            raise InputError(f"The results differ in `{key}=`: {listing(sorted(values))}. Set it.")
    sources = {name: _sources(result) for name, result in results.items()}
    for first, second in combinations(sources, 2):
        if shared := [label for key, label in sources[second].items() if key in sources[first]]:
            raise InputError(
                f"Tests {first} and {second} share sources: {listing(shared)}. Counting them twice "
                "gives false verdicts. Leave them out of one test; or, if only the labels are "
                "alike, compare again with distinct ones in `groups=`."
            )


def _sources(result: Comparison) -> dict[str, str]:
    """By simplest spelling. A bootstrap over clips has sources too, though it ignores them."""
    test, options, labels = result.bounds.test, result.options, result.groups
    if options.over_clips and (options.groups is not None or test.source_column):
        labels = resolve_groups(test, options.groups, options.system)
    return {simplify(label) or label: label for label in labels.unique()}
