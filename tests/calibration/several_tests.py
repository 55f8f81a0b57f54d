"""``benchmark`` on tests that share none, half or all of their sources."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

import mosbounds
from tests.calibration.designs import CLIP_SD, SCENE_SD, Design, covers


@dataclass(frozen=True)
class Tests:
    """A shared source brings each predictor's error for it. Clips and votes are always new."""

    each: Design
    n_tests: int
    shared: int

    def describe(self):
        about = self.each.describe()
        sizes = {"tests": self.n_tests, "sources each": self.each.groups, "shared": self.shared}
        return sizes | {name: about[name] for name in ("scene errors", "statistic")}

    def benchmark(self, errors, rng):
        design, results = self.each, {}
        common, group = (
            design.scene_errors((self.shared, len(errors)), rng),
            np.repeat(range(design.groups), design.clips),
        )
        for name in map(str, range(self.n_tests)):
            scene = np.vstack(
                [common, design.scene_errors((design.groups - self.shared, len(errors)), rng)]
            )
            quality, clip = (
                rng.uniform(1, 5, len(group)),
                rng.standard_normal((len(group), len(errors))),
            )
            x = design.bent(
                quality[:, None] + np.array(errors) * (SCENE_SD * scene[group] + CLIP_SD * clip)
            )
            test = mosbounds.simulate_test(quality, n_votes=design.votes, rng=rng)
            test.items["src"] = [f"{'all' if g < self.shared else name}x{g}" for g in group]
            results[name] = design.result(
                pd.DataFrame(x, test.items.index).rename(columns=str), test, rng
            )
        return mosbounds.benchmark(results).table.loc[list(map(str, range(len(errors))))]


DESIGNS = (
    *(Tests(Design(6), 3, shared) for shared in (0, 3, 6)),
    *(Tests(Design(6, tails=5, mapping="logistic4"), 3, shared) for shared in (0, 3, 6)),
    Tests(Design(12, tails=5, statistic="srcc"), 2, 6),
    Tests(Design(6, statistic="rmse"), 5, 3),
)


def _row(n_studies, tests):
    errors, outcomes = (1, 0.5, 0.8, 1.5), []
    for seed in range(n_studies):
        rng = np.random.default_rng([seed, tests.n_tests, tests.shared])
        is_false = tests.benchmark((1,) * 10, rng)["verdict"].isin(["better", "worse"]).any()
        table = tests.benchmark(errors, rng)
        outcomes.append(
            (is_false, *covers(table, tests.each.statistic, tests.each.truth(errors)[0]))
        )
    shares = zip(("false verdicts %", "value %", "gain %"), np.mean(outcomes, axis=0), strict=True)
    return tests.describe() | dict(shares)


def coverage(designs=DESIGNS, n_studies=400, run=map):
    return pd.DataFrame(list(run(partial(_row, n_studies), designs)))


def _found(n_studies, tests):
    tables = (
        tests.benchmark((1, 0.5, *(1,) * 8), np.random.default_rng([seed, 4]))
        for seed in range(n_studies)
    )
    return tests.describe() | {
        "found among ten %": np.mean([x["verdict"]["1"] == "better" for x in tables])
    }


def power(designs=None, n_studies=300, run=map):
    """How often a predictor with half the baseline's error is called ``better``."""
    designs = designs or [Tests(Design(6, mapping=x), 4, 0) for x in ("linear", "logistic4")]
    return pd.DataFrame(list(run(partial(_found, n_studies), designs)))
