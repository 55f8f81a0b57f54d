"""``verdict_here``, for predictors that are equal on these very clips: only the panel is new."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import optimize, stats

import mosbounds
from tests.calibration.designs import Design, reference

CASES = (
    (Design(6, votes=24), "complete"),
    (Design(6, votes=8), "complete"),
    (Design(6, votes=24, mapping="logistic4"), "complete"),
    (Design(6, votes=24, statistic="srcc"), "complete"),
    (Design(6, votes=15, statistic="rmse"), "complete"),
    (Design(20, votes=4), "sparse"),
    (Design(6, votes=15), "MOS and sd"),
)
_LAYOUTS = 8


def _panel(quality, design, kind, rng):
    options = {
        "rater_bias": 0.4 * (kind != "MOS and sd"),
        "n_raters": 60 if kind == "sparse" else None,
    }
    test = mosbounds.simulate_test(quality, n_votes=design.votes, rng=rng, **options)
    return (
        mosbounds.read_votes(test.items[["mos", "vote_var", "n_votes"]])
        if kind == "MOS and sd"
        else test
    )


def _equals(design, kind, rng):
    """Ten predictors, each one's error scaled until its expected correlation is the first's."""
    quality, group = rng.uniform(1, 5, design.groups * 10), np.repeat(range(design.groups), 10)
    errors = rng.normal(0, 0.3, (design.groups, 10))[group] + rng.normal(0, 0.3, (len(group), 10))
    panels = np.array([_panel(quality, design, kind, rng).values("mos") for _ in range(1000)])
    is_ranked = design.statistic == "srcc"
    expected = stats.zscore(stats.rankdata(panels, axis=1) if is_ranked else panels, axis=1).mean(0)

    def agreement(size, error):
        x = design.bent(quality + size * error)
        return reference("plcc", design.mapping, stats.rankdata(x) if is_ranked else x, expected)

    level = agreement(1, errors[:, 0])
    sizes = [
        optimize.brentq(lambda size, e=e: agreement(size, e) - level, 0.3, 3) for e in errors.T
    ]
    return quality, group, design.bent(quality[:, None] + sizes * errors)


def _row(n_studies, case):
    (design, kind), outcomes = case, []
    for layout in range(min(_LAYOUTS, n_studies // 50)):
        rng = np.random.default_rng([layout, design.votes])
        quality, group, x = _equals(design, kind, rng)
        for _ in range(max(n_studies // _LAYOUTS, 50)):
            test = _panel(quality, design, kind, rng)
            test.items["src"] = group
            result = design.result(pd.DataFrame(x, test.items.index).rename(columns=str), test, rng)
            tables = result.table, result.pairwise()
            outcomes.append([x["verdict_here"].isin(["better", "worse"]).any() for x in tables])
    about = {name: design.describe()[name] for name in ("groups", "votes", "statistic")}
    shares = zip(
        ("against the baseline %", "among all pairs %"), np.mean(outcomes, axis=0), strict=True
    )
    return about | {"panel": kind, **dict(shares)}


def false_verdicts(cases=CASES, n_studies=800, run=map):
    return pd.DataFrame(list(run(partial(_row, n_studies), cases)))
