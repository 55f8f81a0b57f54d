"""``compare_systems`` and its plans, against known means and against the other half of a test."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import norm

import mosbounds
from mosbounds.analyses.systems.labels import system_labels
from tests import real_data
from tests.calibration import listening
from tests.calibration.listening import DESIGNS, Votes, design_named, simulated

VARIANCES = {
    "as in the codec test": (listening.MUSHRA_LIKE, False),
    "the same, unequal": (listening.MUSHRA_LIKE, True),
    "as in VCC": (listening.CROWD_LIKE, False),
    "hard contents, unequal": (listening.HARD_CONTENTS, True),
    "no interactions": (listening.NOISE_ONLY, False),
}
SIGNIFICANT = ["better", "worse"]


def available(names):
    return [x for x in names if x not in listening.REAL_DESIGNS or real_data.DATA.is_dir()]


def covered(result, truth, ends=("mos", "difference")):
    """The shares of the means' and of the differences' intervals that hold the truth."""
    table, pairs = result.table, result.pairs
    first, second = (truth[pairs.index.get_level_values(i).astype(int)] for i in (0, 1))
    both = zip((table, pairs), (truth[table.index.astype(int)], first - second), ends, strict=True)
    return [
        ((x[f"{end}_low"] <= true) & (true <= x[f"{end}_high"])).mean() for x, true, end in both
    ]


def _equal_systems(n_studies, case):
    (name, variances), rng, outcomes = case, np.random.default_rng(2), []
    design, (sds, unequal) = design_named(name), VARIANCES[variances]
    for _ in range(n_studies // (4 if name == "VCC 2020" else 1)):
        votes = simulated(design, sds, rng, unequal=unequal)
        result = mosbounds.compare_systems(votes.test())
        is_false = result.pairs["verdict"].isin(SIGNIFICANT).any()
        here = covered(result, votes.here, ("here", "here"))
        outcomes.append([*covered(result, 0 * votes.here), is_false, *here])
    columns = "means %", "differences %", "false verdicts %", "means here %", "differences here %"
    return {
        "design": name,
        "variances": variances,
        **dict(zip(columns, np.mean(outcomes, axis=0), strict=True)),
    }


def required(designs=DESIGNS[:4], variances=tuple(VARIANCES), n_studies=1000, run=map):
    cases = [(name, each) for name in available(designs) for each in variances]
    return pd.DataFrame(list(run(partial(_equal_systems, n_studies), cases)))


def other_designs(run=map):
    """Each row averages three kinds of variances."""
    table = required(DESIGNS[4:], list(VARIANCES)[1:4], 300, run).drop(columns="variances")
    return table.groupby("design", sort=False).mean().reset_index()


def _five_points(n_studies, name):
    design, rng, outcomes = design_named(name), np.random.default_rng(3), []
    sds, latent = np.array(listening.CROWD_LIKE), np.linspace(0.6, 5.4, design[0].max() + 1)
    truth = 1 + norm.sf(np.arange(1.5, 5)[:, None], latent, np.linalg.norm(sds)).sum(axis=0)
    for _ in range(n_studies // (4 if name == "VCC 2020" else 1)):
        vote = simulated(design, sds, rng, latent).vote.round().clip(1, 5)
        result = mosbounds.compare_systems(Votes(design, vote, truth).test((1, 5)))
        best = result.table.loc[str(len(truth) - 1)]
        outcomes.append([*covered(result, truth), best["mos_low"] <= truth[-1] <= best["mos_high"]])
    columns = "means %", "differences %", "the top system's mean %"
    return {"design": name, **dict(zip(columns, np.mean(outcomes, axis=0), strict=True))}


def five_points(designs=DESIGNS[:4], n_studies=600, run=map):
    """Votes are rounded and held to the scale, with true MOS from 1.2 to 4.8."""
    return pd.DataFrame(list(run(partial(_five_points, n_studies), available(designs))))


def _some_equal(n_studies, name):
    design, rng, outcomes = design_named(name), np.random.default_rng(4), []
    means = 100.0 * (np.arange(design[0].max() + 1) // 3)
    for _ in range(n_studies):
        result = mosbounds.compare_systems(
            simulated(design, listening.MUSHRA_LIKE, rng, means, True).test()
        )
        first, second = (means[result.pairs.index.get_level_values(i).astype(int)] for i in (0, 1))
        fdr, holm = (result.pairwise(x)["verdict"].isin(SIGNIFICANT) for x in ("fdr", "holm"))
        outcomes.append(
            [
                fdr[first == second].any(),
                fdr[first == second].sum() / max(fdr.sum(), 1),
                holm[first == second].any(),
            ]
        )
    columns = "fdr: studies %", "fdr: verdicts %", "holm: studies %"
    return {"design": name, **dict(zip(columns, np.mean(outcomes, axis=0), strict=True))}


def some_equal(designs=(DESIGNS[0], *DESIGNS[2:4]), n_studies=600, run=map):
    """The systems are equal in threes, and those sets lie far apart."""
    return pd.DataFrame(list(run(partial(_some_equal, n_studies), available(designs))))


# A name, the systems' means (the plan is for the first two), and the plan's options.
PLANS = (
    ("2 systems", [10, 0], {}),
    ("2 systems, far apart", [30, 0], {}),
    ("6, one ahead", [15, 0, 0, 0, 0, 0], {}),
    ("6, one ahead, fdr", [15, 0, 0, 0, 0, 0], {"adjust": "fdr"}),
    ("6, spread out", [12, 0, 30, 50, -20, -45], {}),
    ("4, nested contents", [15, 0, 0, 0], {"make": listening.nested}),
    ("3, 4 votes an item", [10, 0, 0], {"votes_per_item": 4}),
)


def _power(n_studies, n_pilots, case):
    (name, means, options), rng = case, np.random.default_rng(5)
    make, votes_per_item = options.get("make", listening.complete), options.get("votes_per_item")

    def analysed(contents, raters, votes_per_item=None):
        design = make(len(means), contents, raters)
        if votes_per_item:
            hears, loads = np.zeros((contents, raters), dtype=bool), np.zeros(raters)
            for row in hears:  # those who have heard least so far
                row[np.argsort(loads + rng.random(raters))[:votes_per_item]] = True
                loads += row
            design = design[:, hears[design[1], design[2]]]
        test = simulated(design, listening.MUSHRA_LIKE, rng, means).test()
        return mosbounds.compare_systems(test, adjust=options.get("adjust", "holm"))

    def planned(pilot):
        plans = mosbounds.plan(pilot, difference=means[0] - means[1], votes_per_item=votes_per_item)
        return plans.iloc[plans["raters"].add(plans["contents"]).argmin()]

    def is_found(row):
        result = analysed(int(row["contents"]), int(row["raters"]), votes_per_item)
        return result.pairs["verdict"].get(("0", "1")) == "better"

    large = [planned(analysed(100, 100)) for _ in range(n_studies // 20)]
    small = [is_found(planned(analysed(12, 16))) for _ in range(n_pilots)]
    return {
        "systems": name,
        **{x: round(np.mean([row[x] for row in large])) for x in ("raters", "contents")},
        "stated %": np.mean([row["power"] for row in large]),
        "found %": np.mean([is_found(row) for row in large for _ in range(20)]),
        "from small pilots %": np.mean(small or np.nan),
    }


def power(plans=PLANS, n_studies=800, n_pilots=200, run=map):
    """Pilots of 100 raters by 100 contents plan 20 studies each; small ones, 16 by 12, plan one."""
    return pd.DataFrame(list(run(partial(_power, n_studies, n_pilots), plans)))


def real_test(name):
    if name == "AVT test 1":
        test = real_data.avt_test()
        return test, ["video_codec", "video_target_bitrate", "video_height"], test.items["src"]
    if name == "P.Sup23":
        test, system = real_data.listening_test(name)
        return test, system, test.items.index.to_series()
    return listening.mushra() if name == "MUSHRA" else listening.vcc()


def _halves(n_splits, name):
    (test, system, content), rng, outcomes = real_test(name), np.random.default_rng(0), []
    content, votes = test.attribute(content, "content"), test.votes
    rater = pd.factorize(votes["rater"])[0]
    # Each system must keep contents in both halves, so those of one system are dealt in turn.
    first_system = system_labels(test, system).groupby(content).min()
    for _ in range(n_splits):
        dealt = first_system.sample(frac=1, random_state=rng).groupby(first_system).cumcount() % 2
        who, heard = (
            rng.permutation(rater.max() + 1)[rater] % 2,
            votes["item"].map(content).map(dealt),
        )
        halves = [test.with_votes(votes[(who == k) & (heard == k)], "") for k in (0, 1)]
        first, second = (mosbounds.compare_systems(x, system, content) for x in halves)
        outcomes.append(
            [
                _agree(first.table, second.table, "mos"),
                _agree(*map(_both_ways, (first, second)), "difference"),
            ]
        )
    columns = "means %", "differences %"
    return {"test": name, **dict(zip(columns, np.mean(outcomes, axis=0), strict=True))}


def _both_ways(result):
    pairs = result.pairs.filter(like="difference")
    mirrored = -pairs.swaplevel().rename(
        columns={"difference_low": "difference_high", "difference_high": "difference_low"}
    )
    return pd.concat([pairs, mirrored.rename_axis(pairs.index.names)])


def _agree(first, second, name):
    """The joint interval adds, in squares, the two reaches that face each other."""
    first, second = first.align(second, join="inner")
    gap = first[name] - second[name]
    down, up = (
        np.hypot(a[name] - a[f"{name}_low"], b[f"{name}_high"] - b[name])
        for a, b in ((first, second), (second, first))
    )
    return ((gap <= down) & (-gap <= up)).mean()


def halves(names=("MUSHRA", "VCC 2020", "P.Sup23", "AVT test 1"), n_splits=200, run=map):
    """The halves share no rater and no content."""
    return pd.DataFrame(list(run(partial(_halves, n_splits), names)))
