"""One answer from several tests, each with its own mapping and ceiling."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from mosbounds.evaluation.comparison import Comparison
from mosbounds.evaluation.intervals import gain_ends, largest_gain, lead_range, two_sided_p
from mosbounds.evaluation.statistics import from_z, merit, to_z
from mosbounds.evaluation.verdicts import NOT_SCORED, holm, verdict_words
from pooling.arrays import Floats
from pooling.errors import InputError, listing
from pooling.tables.table import simplify


def combine(results: Mapping[str, Comparison]) -> pd.DataFrame:
    """Average the comparisons of several tests in z, each test counting once, and judge the gains.

    Beside the combined columns stand each test's statistic and share of its own ceiling. Tests that
    share a source label are refused: counting a source twice would make the intervals too narrow.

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
    _require_combinable(results)
    tests = list(results.values())
    statistic, baseline = (tests[0].settings[key] for key in ("statistic", "baseline"))
    names = [name for name in tests[0].names if all(name in test.names for test in tests)]
    rows = pd.concat([test.table.loc[names].join(test.effects) for test in tests])

    def by_test(column: str) -> np.ndarray:
        return rows[column].to_numpy().reshape(len(tests), len(names))

    z, base = to_z(statistic, by_test(statistic)), names.index(baseline)
    middles, level = (z + z[:, [base]]) / 2, from_z(statistic, z.mean(axis=0))
    middle, effect = middles.mean(axis=0), by_test("effect").mean(axis=0)
    variances = (by_test("effect_stderr") / len(tests)) ** 2 + 1e-100
    stderr = np.sqrt(variances.sum(axis=0))
    freedom = stderr**4 / (variances**2 / by_test("degrees_of_freedom")).sum(axis=0)  # Welch
    k = tests[0].evidence.method.multiplier(freedom)
    own = np.linalg.norm(by_test("own_stderr"), axis=0) / len(tests)
    leader, other = np.where(effect >= 0, own, own[base]), np.where(effect >= 0, own[base], own)
    least, most = lead_range(effect, by_test("effect_bias").mean(axis=0))
    near, far = gain_ends(statistic, middle, (least, most), k * stderr, k * leader, k * other)
    worst_rmse = np.exp(np.mean([np.log(test.evidence.method.worst_rmse) for test in tests]))
    room = largest_gain(statistic, level, worst_rmse)
    floors = by_test("noise_floor") / _slope(statistic, middles)  # in z, where tests share a unit
    table = pd.DataFrame(
        {
            statistic: level,
            "gain": merit(statistic, level - level[base]) + 0.0,
            "gain_low": np.maximum(np.where(effect >= 0, near, -far), -room),
            "gain_high": np.minimum(np.where(effect >= 0, far, -near), room[base]),
            "noise_floor": np.linalg.norm(floors, axis=0) / len(tests) * _slope(statistic, middle),
            "p_value": two_sided_p(least, stderr, freedom),
        },
        index=pd.Index(names, name="predictor"),
    )
    twins = [[test.evidence.twins[test.names.index(name)] for test in tests] for name in names]
    families = np.unique(twins, axis=0, return_inverse=True)[1].ravel()
    identical = families == families[base]
    table["p_adjusted"] = holm(table["p_value"].to_numpy(), families, ~identical)
    table["verdict"] = verdict_words(table, identical, tests[0].settings["confidence_level"])
    table.loc[baseline, "verdict"] = "baseline"
    everyone = dict.fromkeys(name for test in tests for name in test.table.index)
    table = table.iloc[np.argsort(-merit(statistic, level), kind="stable")]
    table = table.reindex([*table.index, *(name for name in everyone if name not in names)])
    for label, test in results.items():
        table[f"{statistic} ({label})"] = test.table[statistic]
        table[f"of_ceiling ({label})"] = test.table["of_ceiling"]
    places = (listing(k for k, x in results.items() if name in x.reversed) for name in table.index)
    table["note"] = [each and f"Its sign was reversed from the data in {each}." for each in places]
    return table.fillna({"verdict": NOT_SCORED})


def _slope(statistic: str, z: Floats) -> Floats:
    """Units of the statistic to one of z."""
    return from_z(statistic, z) if statistic == "rmse" else np.cosh(z) ** -2


def _require_combinable(results: Mapping[str, Comparison]) -> None:
    if not isinstance(results, Mapping) or len(results) < 2:
        raise InputError("Give two or more results, as a mapping of test name to comparison.")
    for key in ("statistic", "mapping", "baseline", "confidence_level", "interval"):
        if len(values := {test.settings[key] for test in results.values()}) > 1:
            raise InputError(f"The results differ in `{key}=`: {listing(sorted(values))}.")
    sources = {
        name: {simplify(label) or label: label for label in test.groups.unique()}
        for name, test in results.items()
    }
    for first, second in combinations(sources, 2):
        if shared := [label for key, label in sources[second].items() if key in sources[first]]:
            raise InputError(
                f"Tests {first} and {second} share sources: {listing(shared)}. Counting them twice "
                "gives false verdicts. Leave them out of one test; or, if only the labels are "
                "alike, compare again with distinct ones in `groups=`."
            )
