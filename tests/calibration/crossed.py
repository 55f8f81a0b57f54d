"""Sources crossed with a second factor, such as a pattern of stalls, that has errors of its own."""

from functools import partial

import numpy as np
import pandas as pd

import mosbounds
from tests.calibration.designs import covers

# The levels of each factor, and a predictor's error for a source, a pattern and a clip.
DESIGNS = (
    ((8, 8), (0.25, 0.25, 0.25)),
    ((20, 6), (0.25, 0.25, 0.25)),
    ((12, 12), (0.3, 0, 0.3)),
    ((12, 12), (0, 0, 0.4)),
)
VOTES = 15


def draw(levels, sds, errors, rng):
    source, pattern = np.indices(levels).reshape(2, -1)
    quality = rng.uniform(1, 5, len(source))
    test = mosbounds.simulate_test(quality, n_votes=VOTES, rng=rng)
    test.items["src"], test.items["pattern"] = source, pattern
    parts = zip(sds, (source, pattern, np.arange(len(source))), strict=True)
    error = sum(rng.normal(0, sd, (of.max() + 1, len(errors)))[of] for sd, of in parts)
    return pd.DataFrame(quality[:, None] + errors * error, test.items.index).rename(
        columns=str
    ), test


def _row(n_studies, design):
    (levels, sds), errors, outcomes = design, np.array([1, 0.5, 0.8, 1.5]), []
    quality_var, noise = 4 / 3, 2 / 3 / VOTES  # uniform on 1-5, with BinoVotes
    truth = quality_var / np.sqrt(
        (quality_var + noise) * (quality_var + errors**2 * np.dot(sds, sds))
    )

    def table(errors, rng, groups=("src", "pattern")):
        scores, test = draw(levels, sds, errors, rng)
        options = {"groups": groups, "mapping": "linear", "n_resamples": 500, "rng": rng}
        return mosbounds.compare(scores, test, **options).table.loc[scores.columns]

    for seed in range(n_studies):
        rng = np.random.default_rng([seed, *levels])
        equals = table(np.ones(10), rng), table(np.ones(10), rng, "src")
        false = [each["verdict"].isin(["better", "worse"]).any() for each in equals]
        outcomes.append((*covers(table(errors, rng), "plcc", truth), *false))
    names = "value %", "gain %", "false verdicts %", "false, by sources alone %"
    about = {"sources x patterns": "{} x {}".format(*levels), "errors": ", ".join(map(str, sds))}
    return about | dict(zip(names, np.mean(outcomes, axis=0), strict=True))


def coverage(designs=DESIGNS, n_studies=400, run=map):
    return pd.DataFrame(list(run(partial(_row, n_studies), designs)))
