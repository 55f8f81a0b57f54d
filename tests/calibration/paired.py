"""Scaled paired comparisons: on the design of the light-field study, and on halves of its panel."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import ndtr

import mosbounds
from tests import real_data
from tests.calibration.designs import inside

JOD = 1.4826
# The standard deviation of an observer's taste for an item, and whether observers are known.
OBSERVERS = {"alike": (0, True), "with interactions": (0.5, True), "alike and unnamed": (0, False)}


@cache
def light_fields():
    pairs = mosbounds.read_pairs(real_data.DATA / "pairs" / "light_fields.csv")
    return pairs, mosbounds.scale_pairs(pairs)


def chosen_again(taste, rng):
    """The study's trials, answered anew, with its own scale as the truth."""
    pairs, test = light_fields()
    first, second = (test.items.index.get_indexer(test.trials[x]) for x in ("first", "second"))
    rater, truth = pd.factorize(test.trials["rater"])[0], test.values("mos")
    felt = truth + rng.normal(0, taste, (rater.max() + 1, len(truth)))
    gap = (
        felt[rater, first]
        - felt[rater, second]
        + rng.normal(0, np.sqrt(JOD**2 - 2 * taste**2), len(rater))
    )
    return replace(pairs, trials=pairs.trials.assign(first_wins=1.0 * (gap > 0)))


def _simulated(n_studies, name):
    (taste, are_known), rng, rows, gains = OBSERVERS[name], np.random.default_rng(0), [], []
    real = light_fields()[1].without_references()
    truth = real.items["mos"]
    gaps = (real.trials["first"].map(truth) - real.trials["second"].map(truth)).dropna()
    scores = pd.DataFrame({k: truth + rng.normal(0, 0.8, len(truth)) for k in "abc"})
    for _ in range(n_studies):
        pairs = chosen_again(taste, rng)
        pairs = pairs if are_known else replace(pairs, trials=pairs.trials.drop(columns="rater"))
        test = mosbounds.scale_pairs(pairs, n_resamples=200, rng=rng)
        bounds, table = mosbounds.noise_bounds(test), test.table.loc[truth.index]
        rows.append(
            [
                inside(table, "mos", truth).mean(),
                table["mos"].corr(truth),
                *bounds.estimate("pcc"),
                bounds.estimate("choice_share").value,
            ]
        )
        results = (
            mosbounds.compare(scores, test, statistic=x, mapping="linear", n_resamples=20)
            for x in ("plcc", "choice_share")
        )
        gains.append([x.table.loc[["b", "c"], ["gain", "noise_floor"]] for x in results])
    covered, oracle, ceiling, low, high, share = np.transpose(rows)
    gain, floor = np.moveaxis(gains, 3, 0)
    passed = (np.abs(gain - gain.mean(axis=0)) > floor).mean(axis=(0, 2))
    return {
        "observers": name,
        "JOD covered %": covered.mean(),
        "ceiling's error": ceiling.mean() - oracle.mean(),
        "ceiling covered %": np.mean((low <= oracle.mean()) & (oracle.mean() <= high)),
        "best share's error": share.mean() - ndtr(gaps.abs() / JOD).mean(),
        "PLCC passes its floor %": passed[0],
        "share passes its floor %": passed[1],
    }


def simulated(names=tuple(OBSERVERS), n_studies=200, run=map):
    return pd.DataFrame(list(run(partial(_simulated, n_studies), names)))


def _split(seed):
    (pairs, _), rng = light_fields(), np.random.default_rng(seed)
    while True:  # until both halves have three observers of every source
        raters = rng.permutation(pairs.trials["rater"].unique())
        halves = [pairs.without_raters(x) for x in np.array_split(raters, 2)]
        if all(
            x.trials.groupby("src")["rater"]
            .nunique()
            .reindex(pairs.trials["src"].unique())
            .fillna(0)
            .min()
            >= 3
            for x in halves
        ):
            break
    tests = [mosbounds.scale_pairs(x, n_resamples=200).without_references() for x in halves]
    return np.prod([mosbounds.noise_bounds(x).pcc for x in tests]), tests[0].items["mos"].corr(
        tests[1].items["mos"]
    )


def halves(n_splits=100, run=map):
    product, observed = np.mean(list(run(_split, range(n_splits))), axis=0)
    return pd.DataFrame(
        [{"product of the ceilings": product, "correlation of the halves": observed}]
    )


def _verdicts(n_studies, n_sources):
    errors, rng, outcomes = np.array([0.8, 0.4, 1.2, *[0.8] * 5]), np.random.default_rng(0), []
    gap = rng.uniform(0.2, 4, 10**6) - rng.uniform(0.2, 4, 10**6)
    # An error's size differs between sources, as it would for a metric that suits some content.
    sizes = np.sqrt(2) * errors[:, None] * rng.lognormal(0, 0.3, 10**6)
    truth = (0.5 + 2 * (ndtr(gap / JOD) - 0.5) * (ndtr(gap / sizes) - 0.5)).mean(axis=1)
    for _ in range(n_studies):
        quality = -rng.uniform(0.2, 4, (n_sources, 6))
        test = mosbounds.scale_pairs(
            mosbounds.simulate_pairs(quality, n_raters=10, rng=rng), n_resamples=20
        )
        noise = rng.normal(0, errors, (n_sources, 6, 8)) * rng.lognormal(0, 0.3, (n_sources, 1, 8))
        names = [f"source{s + 1:02}|encode{c + 1:02}" for s in range(n_sources) for c in range(6)]
        scores = pd.DataFrame((quality[..., None] + noise).reshape(-1, 8), names).rename(
            columns=str
        )
        compare = partial(
            mosbounds.compare,
            test=test,
            statistic="choice_share",
            mapping="linear",
            n_resamples=500,
        )
        table, equals = (
            compare(scores.iloc[:, :3]).table.sort_index(),
            compare(scores.drop(columns=["1", "2"])).table,
        )
        gains = inside(table, "gain", truth[:3] - truth[0])[1:]
        outcomes.append(
            [
                inside(table, "choice_share", truth[:3]).mean(),
                gains.mean(),
                equals["verdict"].isin(["better", "worse"]).any(),
            ]
        )
    return {
        "sources": n_sources,
        **dict(
            zip(("value %", "gain %", "false verdicts %"), np.mean(outcomes, axis=0), strict=True)
        ),
    }


def choice_share(sizes=(6, 20), n_studies=300, run=map):
    return pd.DataFrame(list(run(partial(_verdicts, n_studies), sizes)))
