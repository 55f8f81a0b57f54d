"""The statistics of pairs: their intervals, verdicts, noise floors and ceilings."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

import mosbounds
from mosbounds.inference.gains import judge_gains
from tests.calibration import verdicts
from tests.calibration.designs import Design, inside
from tests.literal_pairs import literal

NAMES = ("within_srcc", "cci", "c0", "auc_ds", "auc_bw")
ERRORS = (1, 0.5, 0.8, 1.5, 6, 200)  # the last two are weak and useless


@dataclass(frozen=True)
class PairDesign(Design):
    @cache  # noqa: B019
    def truth(self, errors):
        """Over 10,000 groups, and a million pairs of their items."""
        rng = np.random.default_rng(0)
        quality, group, x = self.scores(errors, 10_000, rng)
        votes = 1 + rng.binomial(4, (quality[:, None] - 1) / 4, (len(quality), self.votes))
        items = pd.DataFrame({"mos": votes.mean(1), "vote_var": votes.var(1, ddof=1), "src": group})
        pairs, items["n_votes"] = rng.integers(len(items), size=(2, 1_000_000)), self.votes
        return np.array([literal(self.statistic, each, items, pairs) for each in x.T])


SHAPES = (
    {"groups": 6, "votes": 24},
    {"groups": 6, "votes": 8, "balanced": False, "tails": 5},
    {"groups": 20, "votes": 15, "tails": 5},
    {"groups": 120, "votes": 8, "clips": 4},
)


def _study(design, rng):
    scores, test = design.draw((*ERRORS, *(1,) * 5), rng)
    name, truth = design.statistic, design.truth(ERRORS)
    rising = dict.fromkeys(scores, False)
    result = design.result(scores, test, rng, lower_is_better=rising)
    # The table would also simulate the ceiling, which takes longer than the rest.
    table = judge_gains(result._joint, list("012345"), ["0"] * 6)
    table[[name, f"{name}_low", f"{name}_high"]] = np.transpose(result._draws.interval(name))[:6]
    values, gains = inside(table, name, truth), inside(table, "gain", truth - truth[0])
    equals = judge_gains(result._joint, list(scores.columns[6:]), ["0"] * 5)
    return {
        "value %": values[:4].mean(),
        "gain %": gains[1:4].mean(),
        "weak value %": values[4:].mean(),
        "weak gain %": gains[4:].mean(),
        "false verdicts %": equals["verdict"].isin(["better", "worse"]).any(),
        "half the error found %": judge_gains(result._joint, ["1"], ["0"])["verdict"][0]
        == "better",
    }


def _row(n_studies, design):
    seeds = range(n_studies // (1 + (design.groups > 6)))
    outcomes = (_study(design, np.random.default_rng([seed, design.groups])) for seed in seeds)
    return design.describe() | pd.DataFrame(outcomes).astype(float).mean().to_dict()


def coverage(names=NAMES, shapes=SHAPES, n_studies=400, run=map):
    """False verdicts are among six equal predictors."""
    designs = [PairDesign(**shape, statistic=name) for name in names for shape in shapes]
    return pd.DataFrame(list(run(partial(_row, n_studies), designs)))


def floors(names=NAMES, n_panels=240, run=map):
    kinds = (8, 15, "complete"), (20, 4, "sparse"), (8, 15, "MOS and sd")
    cases = [(Design(g, votes, statistic=x), kind) for x in names for g, votes, kind in kinds]
    table = verdicts.noise_floor(cases, n_panels, run)
    return (
        table.pivot_table("passed %", "statistic", "panel", sort=False)
        .add_suffix(" %")
        .reset_index()
    )


# Sources, items of each, votes, raters, and the spread of quality within a source.
TESTS = {
    "6 x 30, 24 votes": (6, 30, 24, 24, 1),
    "12 x 8, 8 votes": (12, 8, 8, 8, 1),
    "30 x 10, 4 of 40 raters": (30, 10, 4, 40, 1),
    "20 x 10, alike within a source": (20, 10, 15, 15, 0.25),
}


def _ceiling(n_tests, case):
    (name, (sources, each, votes, raters, spread)), rng, rows = case, np.random.default_rng(0), []
    for _ in range(n_tests):
        share = spread * rng.beta(2, 1.5, (sources, each)) + (1 - spread) * rng.random((sources, 1))
        quality = 1 + 4 * share.ravel()
        test = mosbounds.simulate_test(
            quality, n_votes=votes, n_raters=raters, rater_bias=0.3, rng=rng
        )
        test.items["src"] = np.repeat(range(sources), each)
        bounds = mosbounds.noise_bounds(test)
        rows.append([[literal(x, quality, test.items), *bounds.estimate(x)] for x in NAMES])
    oracle, value, low, high = np.moveaxis(rows, 2, 0)
    truth = oracle.mean(axis=0)
    errors = {
        f"{x} error": error for x, error in zip(NAMES, value.mean(axis=0) - truth, strict=True)
    }
    return {
        "test": name,
        **errors,
        "least covered %": ((low <= truth) & (truth <= high)).mean(axis=0).min(),
    }


def ceilings(names=tuple(TESTS), n_tests=100, run=map):
    """The mean stated ceiling, less what the true quality scores on average."""
    return pd.DataFrame(list(run(partial(_ceiling, n_tests), [(x, TESTS[x]) for x in names])))
