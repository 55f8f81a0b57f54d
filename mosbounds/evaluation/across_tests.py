"""One answer from several tests, each with its own mapping and ceiling."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mosbounds.evaluation.comparison import Comparison
from mosbounds.evaluation.intervals import gain_at, two_sided_p
from mosbounds.evaluation.statistics import from_z, merit, to_z
from mosbounds.evaluation.verdicts import NOT_SCORED, holm, verdict_words
from pooling.errors import InputError, listing


def combine(results: Mapping[str, Comparison]) -> pd.DataFrame:
    """Average the comparisons of several tests in z, each test counting once, and judge the gains.

    Beside the combined columns stand each test's statistic and share of its own ceiling. The tests
    must be independent: sources that two of them share would make the intervals too narrow.

    >>> import mosbounds
    >>> studies = {name: mosbounds.simulate_study(rng=seed) for seed, name in enumerate("AB")}
    >>> results = {name: mosbounds.evaluate(study.frames, study.test, "worst_window")
    ...            for name, study in studies.items()}
    >>> combine(results)["verdict"].to_dict()
    {'worst_window': 'better', 'mean': 'baseline'}
    """
    tests = list(results.values()) if isinstance(results, Mapping) else []
    if len(tests) < 2:
        raise InputError("Give two or more results, as a mapping of test name to comparison.")
    for key in ("statistic", "baseline", "confidence_level", "interval"):
        if len(values := {test.settings[key] for test in tests}) > 1:
            raise InputError(f"The results differ in `{key}=`: {listing(sorted(values))}.")
    statistic, baseline = (tests[0].settings[key] for key in ("statistic", "baseline"))
    names = [name for name in tests[0].names if all(name in test.names for test in tests)]
    rows = pd.concat([test.table.loc[names].join(test.effects) for test in tests])

    def by_test(column: str) -> np.ndarray:
        return rows[column].to_numpy().reshape(len(tests), len(names))

    z = to_z(statistic, by_test(statistic)).mean(axis=0)
    level, base = from_z(statistic, z), names.index(baseline)
    effect, middle = z - z[base], (z + z[base]) / 2
    variances = (by_test("effect_stderr") / len(tests)) ** 2 + 1e-100
    stderr = np.sqrt(variances.sum(axis=0))
    freedom = stderr**4 / (variances**2 / by_test("degrees_of_freedom")).sum(axis=0)  # Welch
    reach = tests[0].evidence.method.multiplier(freedom) * stderr
    table = pd.DataFrame(
        {
            statistic: level,
            "gain": merit(statistic, level - level[base]) + 0.0,
            "gain_low": gain_at(statistic, middle, effect - reach),
            "gain_high": gain_at(statistic, middle, effect + reach),
            "noise_floor": np.linalg.norm(by_test("noise_floor"), axis=0) / len(tests),
            "p_value": two_sided_p(np.abs(effect), stderr, freedom),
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
    table = table.iloc[np.argsort(-z, kind="stable")]
    table = table.reindex([*table.index, *(name for name in everyone if name not in names)])
    for label, test in results.items():
        table[f"{statistic} ({label})"] = test.table[statistic]
        table[f"of_ceiling ({label})"] = test.table["of_ceiling"]
    return table.fillna({"verdict": NOT_SCORED})
