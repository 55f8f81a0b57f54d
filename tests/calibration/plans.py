"""Whether a test that is run as planned has the power that the plan states."""

from functools import partial

import numpy as np
import pandas as pd

import mosbounds
from tests.calibration import listening
from tests.calibration.designs import Design
from tests.calibration.listening import CROWD_LIKE, MUSHRA_LIKE, simulated

_MOST_SOURCES = 1500  # a larger plan is run with these, which can only lower its power


def _several_items(n_systems, contents, raters, _, rng):
    """Each system has five items on a content, such as bitrates."""
    return np.repeat(listening.complete(n_systems, contents, raters), 5, axis=1)


def _crowd(make, n_systems, contents, raters, votes, rng):
    system, content, _ = make(n_systems, contents, per_item := votes // (n_systems * contents))
    picks = rng.random((n_systems * contents, raters)).argsort(axis=1)[:, :per_item]
    return np.array([system, content, pd.factorize(picks.ravel())[0]])


crowd, nested_crowd = partial(_crowd, listening.complete), partial(_crowd, listening.nested)
# How votes are dealt, the variances, the means, and the pilot's contents, raters and votes.
PILOTS = {
    "5 items to a cell, 8 x 24": (_several_items, MUSHRA_LIKE, [14, 0, 0], (8, 24, 2880)),
    "5 items to a cell, 20 x 30": (_several_items, MUSHRA_LIKE, [12, 0, 0], (20, 30, 9000)),
    "crowd, 20 votes a rater": (crowd, CROWD_LIKE, [0.3, 0, 0, 0], (50, 40, 800)),
    "crowd, 6 votes a rater": (crowd, CROWD_LIKE, [0.3, 0, 0, 0], (60, 200, 1200)),
    "crowd, 100 votes a rater": (crowd, CROWD_LIKE, [0.3, 0, 0, 0, 0, 0], (100, 30, 3000)),
    "crowd, nested contents": (nested_crowd, CROWD_LIKE, [0.4, 0, 0], (60, 36, 720)),
}


def _systems(n_studies, name):
    (deal, sds, means, pilot), rng, rows = PILOTS[name], np.random.default_rng(6), []

    def analysed(contents, raters, votes):
        design = deal(len(means), contents, raters, votes, rng)
        assert design.shape[1] == votes
        return mosbounds.compare_systems(simulated(design, sds, rng, means).test())

    for _ in range(n_studies):
        plans = mosbounds.plan(analysed(*pilot), difference=means[0])
        row = plans.iloc[plans["votes"].argmin()]
        result = analysed(*row[["contents", "raters", "votes"]].astype(int))
        rows.append(
            [row["votes"], row["power"], result.pairs["verdict"].get(("0", "1")) == "better"]
        )
    votes, stated, found = np.transpose(rows)
    return {
        "pilot": name,
        "votes planned": round(np.median(votes)),
        "stated %": stated.mean(),
        "found %": found.mean(),
    }


def systems(names=tuple(PILOTS), n_studies=400, run=map):
    """Each study is planned from a pilot of its own."""
    return pd.DataFrame(list(run(partial(_systems, n_studies), names)))


# The pilot's sources, its rivals, and the range of their errors as a share of the baseline's.
RIVALS = (
    (6, 1, 0.5, 1.1),
    (6, 5, 0.6, 1.4),
    (8, 3, 0.6, 1.2),
    (6, 12, 0.6, 1.6),
    (12, 1, 0.5, 1.1),
    (6, 1, 0.7, 0.7),
    (6, 1, 0.85, 0.85),
)


def _sources(n_studies, case):
    (n_sources, n_rivals, least, most), rng, outcomes = case, np.random.default_rng(7), []

    def analysed(n_groups, errors):
        design = Design(n_groups)
        return design.result(*design.draw((1, *errors), rng), rng)

    while sum(x is not None for x in outcomes) < n_studies:
        errors = rng.uniform(least, most, n_rivals)
        row = mosbounds.plan(analysed(n_sources, errors)).iloc[0]
        if row["verdict"] != "unresolved" or row["gain"] < 0:
            continue
        if pd.isna(needed := row["groups_needed"]):
            outcomes.append(None)
        else:
            result = analysed(min(needed, _MOST_SOURCES), errors)
            outcomes.append((needed, result.table.loc[row.name, "verdict"] == "better"))
    needed, found = np.transpose([x for x in outcomes if x])
    return {
        "pilot's sources": n_sources,
        "rivals": n_rivals,
        "their error": f"{least:g}" + f" to {most:g}" * (most > least),
        "no promise %": 1 - n_studies / len(outcomes),
        "sources planned": round(np.median(needed)),
        "found %": found.mean(),
    }


def sources(cases=RIVALS, n_studies=400, run=map):
    """From pilots in which a rival leads, unresolved. The stated power is 80%."""
    return pd.DataFrame(list(run(partial(_sources, n_studies), cases)))
