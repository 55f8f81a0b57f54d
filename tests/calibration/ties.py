"""Ceilings of ranks, against the true quality's own score, where many items are truly equal."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

import mosbounds
from mosbounds.statistics.statistic import agreement_of

TIED_AT = {"top": [5], "bottom": [1], "both ends": [1, 5], "every level": [1, 2, 3, 4, 5]}
# BinoVotes, or else the standard deviation of a normal error, after which votes are rounded.
VOTES = {"BinoVotes": None, "near-unanimous": 0.3, "rounded normal": 0.6}
SHARES, N_VOTES, N_ITEMS = (0, 0.25, 0.5, 0.75, 0.9), (2, 3, 6, 24), (300, 1600)
ORACLES = {"srcc": stats.spearmanr, "krcc": stats.kendalltau}


def tied_test(votes, tied_at, share, n_votes, n_items, rng):
    """The other items are uniform over the scale. One panel, whose raters are biased, rates all."""
    is_tied = rng.random(n_items) < share
    quality = np.where(is_tied, rng.choice(TIED_AT[tied_at], n_items), rng.uniform(1, 5, n_items))
    if (sd := VOTES[votes]) is None:
        return mosbounds.simulate_test(quality, n_votes=n_votes, rater_bias=0.3, rng=rng)
    opinions = quality[:, None] + rng.normal(0, sd / 3, n_votes)
    opinions += rng.normal(0, sd, opinions.shape)
    test = mosbounds.read_votes(np.clip(opinions.round(), 1, 5), layout="wide")
    test.items["quality"] = quality
    return test


def _rank_case(n_tests, case):
    rng, estimates, oracles = np.random.default_rng(2027), [], []
    for _ in range(n_tests):
        test = tied_test(*case, rng)
        bounds, items = mosbounds.noise_bounds(test), test.items
        estimates.append([bounds.estimate(name) for name in ORACLES])
        oracles.append([f(items["quality"], items["mos"]).statistic for f in ORACLES.values()])
    truth, (value, low, high) = np.mean(oracles, axis=0), np.moveaxis(estimates, 2, 0)
    return *(value.mean(axis=0) - truth), *((low <= truth) & (truth <= high)).mean(axis=0)


def by_design(cases, n_tests, run=map):
    """A row for each case: how votes are drawn, where ties are, their share, votes and items."""
    designs = pd.DataFrame(cases, columns=["votes", "tied at", "share", "n_votes", "n_items"])
    columns = ["SRCC error", "KRCC error", "SRCC covered %", "KRCC covered %"]
    return designs.join(pd.DataFrame(run(partial(_rank_case, n_tests), cases), columns=columns))


def rank_ceilings(n_tests=100, run=map):
    """The worst case among all shares, numbers of votes and sizes."""
    table = by_design(list(product(VOTES, TIED_AT, SHARES, N_VOTES, N_ITEMS)), n_tests, run)
    worst = {
        name: "min" if "covered" in name else lambda errors: max(errors, key=abs)
        for name in table.filter(like="RCC")
    }
    return table.groupby(["votes", "tied at"], sort=False).agg(worst).reset_index()


OTHERS = ("within_srcc", "cci", "c0", "auc_ds", "auc_bw")


def _other_case(n_tests, case):
    rng, estimates, oracles = np.random.default_rng(2027), [], []
    for _ in range(n_tests):
        test = tied_test(*case, 320, rng)
        test.items["src"] = np.arange(320) // 16
        bounds, quality = mosbounds.noise_bounds(test), test.values("quality")[:, None]
        estimates.append([bounds.estimate(name) for name in OTHERS])
        oracles.append([agreement_of(quality, test.values("mos"), x, bounds.rated) for x in OTHERS])
    truth, (value, low, high) = np.mean(oracles, axis=0).ravel(), np.moveaxis(estimates, 2, 0)
    row = dict(zip(("votes", "tied at", "tied %", "votes each"), case, strict=True))
    row |= dict(zip((f"{x} error" for x in OTHERS), value.mean(axis=0) - truth, strict=True))
    return row | {"least covered %": ((low <= truth) & (truth <= high)).mean(axis=0).min()}


OTHER_CASES = (
    ("BinoVotes", "top", 0.8, 3),
    ("BinoVotes", "every level", 0.8, 8),
    ("near-unanimous", "top", 0.8, 3),
    ("near-unanimous", "every level", 0.8, 3),
    ("rounded normal", "top", 0.5, 24),
    ("rounded normal", "bottom", 0.8, 4),
)


def other_ceilings(cases=OTHER_CASES, n_tests=100, run=map):
    return pd.DataFrame(list(run(partial(_other_case, n_tests), cases)))
