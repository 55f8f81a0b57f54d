"""Tables of simulated studies, kept in ``pinned.json`` so that no number changes unnoticed.

After a change that is meant to move them, and is in the changelog: ``python -m tests.pinned``.
"""

import json
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

import mosbounds

FILE = Path(__file__).with_suffix(".json")
RULES = ["perc5", "worst_window", "late_dominance", "cumulative_quality"]
SUMMARY = ["mos", "vote_var", "n_votes"]
QUICK = {"n_resamples": 200, "mapping": "linear"}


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


def tuned_across_tests():
    frames, tests = ({x: getattr(study(x), part) for x in (0, 1)} for part in ("frames", "test"))
    return mosbounds.tune(frames, tests, "percentile", n_resamples=200).table


def separate_tests(**options):
    return mosbounds.benchmark({str(seed): evaluated(seed, **options) for seed in range(3)}).table


def predicted(sources, seed=0, n_votes=12, **panel):
    """Three predictors and a test, with six items of each source.

    A source brings the same errors to every test that has it.
    """
    rng, source = np.random.default_rng(seed), np.repeat(sources, 6)
    quality = rng.uniform(1.2, 4.8, len(source))
    test = mosbounds.simulate_test(quality, n_votes=n_votes, rater_bias=0.3, rng=rng, **panel)
    test.items["src"] = [f"source {x}" for x in source]
    test.items["codec"] = list("abc") * (len(source) // 3)
    test.items["level"] = [f"level {x % 6}" for x in range(len(source))]
    by_source = np.random.default_rng(99).standard_t(4, (40, 3))[source]
    errors = [0.4, 0.2, 0.38] * (by_source + rng.normal(size=by_source.shape))
    return pd.DataFrame(quality[:, None] + errors, test.items.index, ["old", "new", "alike"]), test


def compared(n_sources=14, form=lambda test: test, votes=None, **options):
    scores, test = predicted(range(n_sources), **votes or {})
    return mosbounds.compare(scores, form(test), **QUICK | options)


def as_summary(test, columns=SUMMARY, **options):
    attributes = [x for x in ("src", "system", "content") if x in test.items]
    return mosbounds.read_votes(test.items[[*columns, *attributes]], **options)


def as_bare_mos(test):
    return as_summary(test, ["mos", "n_votes"])


def as_published_dmos(test):
    return mosbounds.read_votes(test.items[[*SUMMARY, "src"]].rename(columns={"mos": "dmos"}))


def as_dmos(test, form=lambda test: test):
    is_reference = pd.Series(np.arange(len(test.items)) % 6 == 0, test.items.index)
    return mosbounds.dmos(form(test), is_reference, source="src")


@cache
def shared_sources():
    """The first two tests share four sources and their raters' names. The third lacks one rival."""
    tests = [predicted(range(8), 1), predicted(range(4, 14), 2), predicted(range(12, 19), 3)]
    tests[2] = tests[2][0].drop(columns="alike"), tests[2][1]
    results = {str(k): mosbounds.compare(*each, **QUICK) for k, each in enumerate(tests)}
    return mosbounds.benchmark(results)


def seeds(first_source=0):
    """Two models in four folds, with three seeds and two repeats. A seed is lucky on every item."""
    scores, test = predicted(range(first_source, first_source + 8), first_source)
    rng, source, runs = np.random.default_rng(4), np.repeat(np.arange(8), 6), []
    for split, seed in np.ndindex(2, 3):
        luck = rng.uniform(0.1, 0.7, 2) * rng.normal(size=(len(scores), 2))
        fold = rng.permutation(8)[source] % 4 if seed == 0 else runs[-1]["fold"].to_numpy()
        runs.append((scores[["old", "new"]] + luck).assign(split=split, seed=seed, fold=fold))
    return mosbounds.compare(pd.concat(runs), test, **QUICK)


@cache
def listening_test(share_kept=1.0):
    test = mosbounds.simulate_systems(n_contents=6, n_raters=8)
    is_kept = np.random.default_rng(0).random(len(test.votes)) < share_kept
    return test.with_votes(test.votes[is_kept], "Some votes were left out.")


def systems(share_kept=1.0, form=lambda test: test, **options):
    return mosbounds.compare_systems(form(listening_test(share_kept)), **options)


@cache
def resolved():
    return mosbounds.resolution(*predicted(range(14)), n_resamples=100)


def reliability(form=lambda test: test, **panel):
    return mosbounds.reliability(form(predicted(range(5), n_votes=5, **panel)[1])).table


@cache
def scaled(n_raters=9, **options):
    quality = np.linspace(0, -2.5, 5) * np.array([[1], [0.8], [1.2], [0.6]])
    pairs = mosbounds.simulate_pairs(quality, n_raters=n_raters)
    return mosbounds.scale_pairs(pairs, n_resamples=100, **options)


def against_jods(**options):
    items = scaled().without_references().items
    errors = np.random.default_rng(0).normal(0, [0.6, 0.3], (len(items), 2))
    scores = pd.DataFrame(items[["mos"]].to_numpy() + errors, items.index, ["old", "new"])
    return mosbounds.compare(scores, scaled(), **QUICK, **options).table


def bounds(form=lambda test: test, n_sources=14, votes=None, **options):
    return mosbounds.noise_bounds(form(predicted(range(n_sources), **votes or {})[1]), **options)


TABLES = {
    "plcc": ranking,
    "srcc, cubic": partial(ranking, statistic="srcc", mapping="cubic"),
    "krcc, data": partial(ranking, statistic="krcc", mapping="linear", method="data"),
    "rmse, binovotes": partial(ranking, statistic="rmse", method="binovotes"),
    "clips": partial(ranking, interval="clip_percentile"),
    "system means": partial(ranking, system="system"),
    "pairwise": lambda: evaluated().pairwise(),
    "classical": lambda: evaluated().classical(),
    "by_group": lambda: evaluated().by_group(),
    "influence": lambda: evaluated().influence(),
    "p1401": lambda: evaluated().p1401(),
    "plan": lambda: mosbounds.plan(evaluated()),
    "tune": tuned,
    "tune, rmse, folds": partial(tuned, statistic="rmse", n_folds=3, n_repeats=2),
    "tune across tests": tuned_across_tests,
    "margin": lambda: compared(margin=0.2).pairwise("holm"),
    "effects": lambda: compared().effects,
    "crossed factors": lambda: compared(groups=["src", "level"]).table,
    "three raters": lambda: compared(votes={"n_votes": 3}).table,
    "sparse panel": lambda: compared(votes={"n_votes": 4, "n_raters": 20}).table,
    "summary": lambda: compared(form=as_summary).table,
    "dmos of summaries": lambda: compared(form=partial(as_dmos, form=as_summary)).table,
    "no mapping": lambda: compared(mapping="none", statistic="mse").ceilings,
    "statistics of pairs": lambda: compared(6, statistic="cci", statistics=["auc_bw"]).table,
    "subsets": lambda: compared().by("codec").table,
    "without a source": lambda: compared().without("source 3").table,
    "separate tests": separate_tests,
    "separate tests, rmse": partial(separate_tests, statistic="rmse"),
    "shared sources": lambda: shared_sources().table,
    "shared sources, pairs": lambda: shared_sources().pairwise(),
    "seeds": lambda: seeds().table,
    "seeds, two tests": lambda: mosbounds.benchmark({"a": seeds(), "b": seeds(5)}).table,
    "systems": lambda: systems(against=3.5).table,
    "systems, pairs": lambda: systems(margin=0.9).pairwise(),
    "systems, sparse": lambda: systems(0.5).pairwise(),
    "systems, components": lambda: systems(0.5).components,
    "systems, summary": lambda: systems(form=as_summary).pairwise(),
    "systems, plan": lambda: mosbounds.plan(systems(), difference=0.4),
    "resolution": lambda: resolved().table,
    "resolution, agreement": lambda: resolved().agreement(0.5),
    "resolution, bias": lambda: resolved().bias("codec"),
    "reliability": reliability,
    "reliability, sparse": partial(reliability, n_raters=9),
    "reliability, summary": partial(reliability, as_summary),
    "jods": lambda: scaled().table,
    "jods, two observers": lambda: scaled(2, model="bradley_terry").table,
    "jods, observers": lambda: scaled().observers,
    "jods, bounds": lambda: mosbounds.noise_bounds(scaled()).table,
    "jods, predictors": against_jods,
    "jods, choice_share": partial(against_jods, statistic="choice_share"),
    "bounds": lambda: mosbounds.bounds_table(study(0).test),
    "bounds, three sources": lambda: bounds(n_sources=3).table,
    "bounds, sparse panel": lambda: bounds(votes={"n_votes": 3, "n_raters": 20}).table,
    "bounds, summary": lambda: bounds(as_summary).table,
    "bounds, bare MOS": lambda: bounds(as_bare_mos).table,
    "bounds, dmos": lambda: bounds(as_dmos).table,
    "bounds, published dmos": lambda: bounds(as_published_dmos).table,
    "bounds, single votes": lambda: bounds(votes={"n_votes": [1, 4] * 42, "n_raters": 9}).table,
    "bounds, system means": lambda: (
        mosbounds.noise_bounds(listening_test(0.5), system="system", groups="none").table
    ),
    "p910": lambda: mosbounds.recover(listening_test(0.5)).raters,
    "vote model": lambda: mosbounds.check_vote_model(study(0).test).table,
}


def as_text(table: pd.DataFrame) -> str:
    return table.to_csv(float_format="%.12g", lineterminator="\n")


if __name__ == "__main__":
    lines = {name: as_text(make()).splitlines() for name, make in TABLES.items()}
    FILE.write_text(json.dumps(lines, indent=1) + "\n")
