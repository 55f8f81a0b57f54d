"""Tables of simulated studies, kept in ``pinned.json`` so that no number changes unnoticed.

After a change that is meant to move them, and is in the changelog: ``python -m tests.pinned``.
"""

import json
from functools import cache, partial
from pathlib import Path

import pandas as pd

import mosbounds

FILE = Path(__file__).with_suffix(".json")
RULES = ["perc5", "worst_window", "late_dominance", "cumulative_quality"]


@cache
def study(seed):
    simulated = mosbounds.simulate_study(n_sources=7, n_encodes=6, duration=12, fps=4, rng=seed)
    items = simulated.test.items
    items["src"] = f"test{seed} " + items["src"]
    items["system"] = [i % 14 for i in range(len(items))]
    return simulated


def evaluated(seed=0, **options):
    return mosbounds.evaluate(
        study(seed).frames, study(seed).test, RULES, n_resamples=200, **options
    )


def ranking(**options):
    return evaluated(**options).table


def tuned(**options):
    rules = ["hysteresis", "percentile", "blend"]
    return mosbounds.tune(study(0).frames, study(0).test, rules, n_resamples=200, **options).table


def combined(**options):
    return mosbounds.combine({str(seed): evaluated(seed, **options) for seed in range(3)})


TABLES = {
    "plcc": ranking,
    "srcc, cubic": partial(ranking, statistic="srcc", mapping="cubic"),
    "krcc, data": partial(ranking, statistic="krcc", mapping="linear", method="data"),
    "rmse, binovotes": partial(ranking, statistic="rmse", method="binovotes"),
    "clips": partial(ranking, interval="clip_percentile"),
    "systems": partial(ranking, system="system"),
    "pairwise": lambda: evaluated().pairwise(),
    "by_group": lambda: evaluated().by_group(),
    "influence": lambda: evaluated().influence(),
    "p1401": lambda: evaluated().p1401(),
    "plan": lambda: mosbounds.plan(evaluated()),
    "tune": tuned,
    "tune, rmse, folds": partial(tuned, statistic="rmse", n_folds=3, n_repeats=2),
    "combine": combined,
    "combine, rmse": partial(combined, statistic="rmse"),
    "bounds": lambda: mosbounds.bounds_table(study(0).test),
    "vote model": lambda: mosbounds.check_vote_model(study(0).test).table,
}


def as_text(table: pd.DataFrame) -> str:
    return table.to_csv(float_format="%.12g", lineterminator="\n")


if __name__ == "__main__":
    lines = {name: as_text(make()).splitlines() for name, make in TABLES.items()}
    FILE.write_text(json.dumps(lines, indent=1) + "\n")
