"""Predictors far apart: weak ones, which a fitted curve flatters most, and large gains."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

import mosbounds
from tests import real_data
from tests.calibration.designs import inside

TRUTHS = {"0.6": 0.6, "0.3": 0.3, "noise": 0.0}
FAR_APART = {"0.9": 0.9, "0.97": 0.97, "0.8": 0.8, "0.5": 0.5}
SIZES = ((30, None), (30, 6), (100, None), (100, 10), (1000, None), (1000, 25))
MAPPINGS = ("logistic4", "logistic5", "cubic", "linear")


def draw(n_items, n_groups, rng, truths=TRUTHS):
    """MOS and scores are jointly normal. Half of each one's variance belongs to the groups."""
    group = np.arange(n_items) % (n_groups or n_items)
    shape = (n_items, 1 + len(truths))
    y, *errors = (rng.standard_normal(shape) + rng.standard_normal(shape)[group]).T / np.sqrt(2)
    items = pd.DataFrame({"item": range(n_items), "mos": 50 + 8 * y, "sd": 8, "src": group})
    test = mosbounds.read_votes(items, (0, 100), n_votes=24)
    columns = {
        name: r * y + np.sqrt(1 - r**2) * error
        for (name, r), error in zip(truths.items(), errors, strict=True)
    }
    return pd.DataFrame(columns, test.items.index), test


def _row(n_studies, case):
    mapping, (n_items, n_groups) = case
    outcomes, truth = [], pd.Series(TRUTHS)
    for seed in range(n_studies):
        rng = np.random.default_rng([seed, n_items, n_groups or 0])
        result = mosbounds.compare(*draw(n_items, n_groups, rng), mapping=mapping, n_resamples=500)
        table = result.table.loc[truth.index]
        covered, gains = inside(table, "plcc", truth), inside(table, "gain", truth - truth.iloc[0])
        outcomes.append(
            {
                "noise above 0 %": table.loc["noise", "plcc_low"] > 0,
                "0.3 covered %": covered["0.3"],
                "0.6 covered %": covered["0.6"],
                "gain of noise covered %": gains["noise"],
                "gain of 0.3 covered %": gains["0.3"],
                "0.3 above 0 %": table.loc["0.3", "plcc_low"] > 0,
            }
        )
    design = {"mapping": mapping, "items": n_items, "groups": n_groups or "none"}
    return design | pd.DataFrame(outcomes).mean().to_dict()


def weak_predictors(mappings=MAPPINGS, sizes=SIZES, n_studies=400, run=map):
    return pd.DataFrame(list(run(partial(_row, n_studies), product(mappings, sizes))))


def _gains_covered(n_studies, case):
    (n_items, n_groups), n_tests = case
    outcomes, truth = [], pd.Series(FAR_APART)
    for seed in range(n_studies):
        rng, results = np.random.default_rng([seed, n_items, n_tests]), {}
        for name in "abc"[:n_tests]:
            scores, test = draw(n_items, n_groups, rng, FAR_APART)
            sources = name + test.items["src"].astype(str)
            options = {"groups": sources, "mapping": "linear", "n_resamples": 500}
            results[name] = mosbounds.compare(scores, test, **options)
        table = mosbounds.combine(results) if n_tests > 1 else results["a"].table
        outcomes.append(inside(table.loc[truth.index], "gain", truth - truth.iloc[0]).iloc[1:])
    design = {"tests": n_tests, "items": n_items, "groups": n_groups or "none"}
    return design | pd.DataFrame(outcomes).mean().add_suffix(" covered %").to_dict()


def large_gains(
    sizes=((30, None), (200, None), (60, 6), (400, 40)), tests=(1, 3), n_studies=1000, run=map
):
    """Gains over a PLCC of 0.9, in one test and combined over several."""
    cases = [(size, n_tests) for n_tests in tests for size in sizes]
    return pd.DataFrame(list(run(partial(_gains_covered, n_studies), cases)))


def _settled(result, allowance):
    """The pairs that are settled with this share of the fitted curve's allowance."""
    draws = replace(result.draws, optimism=result.draws.optimism * allowance)
    pairs = replace(result, draws=draws).pairwise()
    return pairs.index[pairs["verdict"] == "better"]


def _allowance(n_studies, case):
    (name, mapping), rng, rows = case, np.random.default_rng(13), []
    for _ in range(1 if name == "AVT-VQDB-UHD-1-NVC" else n_studies):
        if name == "AVT-VQDB-UHD-1-NVC":
            scores, test = real_data.avt_nvc()
        elif name == "13 simulated, 6 x 36":
            scores, test = draw(216, 6, rng, {f"m{r:.2f}": r for r in np.linspace(0.25, 0.93, 13)})
        else:
            scores, test = draw(30, None, rng, {"a": 0, "b": 0})
        result = mosbounds.compare(scores, test, mapping=mapping, n_resamples=500)
        rows.append([len(_settled(result, allowance)) for allowance in (1, 0)])
    counts = zip(("pairs settled", "without the allowance"), np.mean(rows, axis=0), strict=True)
    return {"predictors": name, "mapping": mapping, **{k: f"{x:.3g}" for k, x in counts}}


def curve_allowance(n_studies=400, run=map):
    """What the fitted curve's allowance costs among 78 pairs, and buys for a useless pair."""
    names = ["AVT-VQDB-UHD-1-NVC"] * real_data.DATA.is_dir()
    names += ["13 simulated, 6 x 36", "2 useless, 30 items"]
    cases = product(names, ("linear", "logistic4"))
    return pd.DataFrame(list(run(partial(_allowance, n_studies), cases)))
