"""The estimated ceilings against the true oracle's, on simulated tests."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import mosbounds

BELL, SKEWED = stats.beta(3, 3, 1, 4), stats.beta(2, 0.8, 1, 4)
CLUSTERED = stats.rv_histogram(([50, 40, 3], [1.2, 4.15, 4.65, 4.9]), density=False)()
UNEQUAL = np.resize([1, 2, 3, 5, 8, 12], 600)
EVEN = np.linspace(1, 5, 600)
CASES = {
    "complete, 150 x 24": {"n_items": 150, "n_votes": 24, "rater_bias": 0.3},
    "complete, 60 x 8": {"n_items": 60, "n_votes": 8, "rater_bias": 0.3},
    "complete, skewed quality": {"quality": SKEWED, "n_items": 200, "n_votes": 15},
    "complete, 40% in a cluster": {"quality": CLUSTERED, "n_items": 180, "n_votes": 24},
    "sparse, 2,000 x 4 of 100": {"n_items": 2000, "n_votes": 4, "n_raters": 100, "rater_bias": 0.3},
    "sparse, bell-shaped quality": {
        "quality": BELL,
        "n_items": 1000,
        "n_votes": 4,
        "n_raters": 100,
        "rater_bias": 0.3,
    },
    "unequal, 1 to 12 votes": {
        "n_items": 600,
        "n_votes": UNEQUAL,
        "n_raters": 50,
        "rater_bias": 0.3,
    },
    "1 vote at the ends, 5 elsewhere": {
        "quality": EVEN,
        "n_votes": np.where(np.abs(EVEN - 3) > 1.3, 1, 5),
        "n_raters": 40,
        "rater_bias": 0.3,
    },
    "complete, 400 x 2": {"n_items": 400, "n_votes": 2, "rater_bias": 0.3},
    "complete, 400 x 3": {"n_items": 400, "n_votes": 3, "rater_bias": 0.3},
    "strong bias, complete": {"n_items": 150, "n_votes": 15, "rater_bias": 0.8},
    "strong bias, sparse": {"n_items": 600, "n_votes": 5, "n_raters": 40, "rater_bias": 0.8},
    "strong bias, 30% missing": {"n_items": 150, "n_votes": 20, "rater_bias": 0.8, "missing": 0.3},
}
ORACLES = {"pcc": stats.pearsonr, "srcc": stats.spearmanr, "krcc": stats.kendalltau}


def _case(n_tests, name):
    estimates, oracles = [], []
    for seed in range(n_tests):
        test = mosbounds.simulate_test(**CASES[name], rng=seed)
        bounds, items = mosbounds.noise_bounds(test), test.items
        estimates.append([bounds.estimate(bound) for bound in ORACLES])
        oracles.append([f(items["quality"], items["mos"]).statistic for f in ORACLES.values()])
    truth, (value, low, high) = np.mean(oracles, axis=0), np.moveaxis(estimates, 2, 0)
    bias, covered = value.mean(axis=0) - truth, ((low <= truth) & (truth <= high)).mean(axis=0)
    row = {"test": name}
    for i, bound in enumerate(ORACLES):
        row |= {f"{bound.upper()} error": bias[i], f"{bound.upper()} covered %": covered[i]}
    return row


def accuracy(cases=tuple(CASES), n_tests=300, run=map):
    return pd.DataFrame(list(run(partial(_case, n_tests), cases)))


def _fits(n_tests, case):
    (n_items, n_votes, rho), rows = case, []
    for seed in range(n_tests):
        test = mosbounds.simulate_test(n_items=n_items, n_votes=n_votes, rho=rho, rng=seed)
        models, truth = (
            mosbounds.check_vote_model(test, rng=seed + 1).models,
            "gsd" if rho else "binovotes",
        )
        rejected = {f"{name} rejected %": not models["fits"][name] for name in sorted(models.index)}
        rows.append(
            rejected | {"truth likeliest %": models.index[0] == truth, "rho": models["rho"]["gsd"]}
        )
    votes = f"GSD, rho {rho}" if rho else "BinoVotes"
    return {"votes": votes, "test": f"{n_items} x {n_votes}", **pd.DataFrame(rows).mean()}


FITTED = ((30, 8, None), (100, 24, None), (300, 4, None), (100, 24, 0.9), (300, 4, 0.7))


def model_fits(cases=FITTED, n_tests=1000, run=map):
    return pd.DataFrame(list(run(partial(_fits, n_tests), cases)))
