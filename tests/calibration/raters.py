"""Reliability's intervals against known coefficients; screening against planted random voters."""

from functools import partial

import numpy as np
import pandas as pd

import mosbounds
from mosbounds.noise.scale import as_scale
from tests import real_data

# Sources, items of each, raters, raters an item, and the standard deviation of quality.
PANELS = {
    "60 items, 15 raters": (60, 1, 15, 15, 1),
    "20 items, 5 raters": (20, 1, 5, 5, 1),
    "8 sources of 10 items, 20 raters": (8, 10, 20, 20, 1),
    "300 items, 4 of 40 raters": (300, 1, 40, 4, 1),
    "items that hardly differ": (60, 1, 15, 15, 0.15),
}
BIAS, NOISE, SCALE = 0.4, 0.7, as_scale((-8, 8))


def _rated(panel, rng):
    sources, each, raters, votes, spread = panel
    quality = rng.normal(0, spread / 2, (sources, 1)) + rng.normal(
        0, spread * 0.75**0.5, (sources, each)
    )
    rater = rng.random((quality.size, raters)).argsort(axis=1)[:, :votes].ravel()
    item = np.repeat(np.arange(quality.size), votes)
    vote = (
        quality.ravel()[item] + rng.normal(0, BIAS, raters)[rater] + rng.normal(0, NOISE, len(item))
    )
    test = mosbounds.SubjectiveTest.from_votes(
        pd.DataFrame({"item": item, "rater": rater, "vote": vote}), SCALE
    )
    test.items["src"] = test.items.index // each
    return test


def true_coefficients(panel):
    _, _, raters, k, spread = panel
    quality, error = spread**2, BIAS**2 + NOISE**2
    one, consistent = quality / (quality + error), NOISE**2 + BIAS**2 * (1 - k / raters)
    absolute, spread_of_mos = quality / (quality + error / k), quality + error / k
    room = 64 - spread_of_mos
    return pd.Series(
        {
            "icc1": one,
            "icc2": one,
            "icc3": quality / (quality + NOISE**2),
            "icc1k": absolute,
            "icc2k": absolute,
            "icc3k": quality / (quality + consistent / k),
            "alpha_interval": one,
            "alpha_ordinal": 6 / np.pi * np.arcsin(one / 2),
            "sos": error * room / (room**2 + 2 * spread_of_mos**2),
        }
    )


def _split_half(panel, rng):
    """By its definition, on a test of very many items."""
    votes, found = _rated((20_000, 1, *panel[2:]), rng).votes, []
    for _ in range(5):
        half = rng.permutation(panel[2])[votes["rater"]] % 2
        found.append(votes.groupby(["item", half])["vote"].mean().unstack().corr().iloc[0, 1])
    return np.mean(found)


def _coverage(n_studies, name):
    panel, rng = PANELS[name], np.random.default_rng(0)
    truth = true_coefficients(panel)
    truth["split_half"] = np.mean([_split_half(panel, rng) for _ in range(4)])
    tables = (
        mosbounds.reliability(test, groups=test.source_column or "none").table.loc[truth.index]
        for test in (_rated(panel, rng) for _ in range(n_studies))
    )
    covered = pd.DataFrame((x["low"] <= truth) & (truth <= x["high"]) for x in tables).mean()
    return {"test": name, **covered.add_suffix(" %")}


def coverage(names=tuple(PANELS), n_studies=400, run=map):
    return pd.DataFrame(list(run(partial(_coverage, n_studies), names)))


def _screening(n_runs, case):
    (name, most), rng, outcomes = case, np.random.default_rng(0), []
    test = real_data.avt_test() if name == "AVT test 1" else real_data.listening_test(name)[0]
    votes = test.votes.sample(frac=1, random_state=0).groupby("rater").head(most or len(test.votes))
    raters = votes["rater"].unique()
    for _ in range(n_runs):
        planted = rng.choice(raters, round(len(raters) / 10), replace=False)
        noise = rng.integers(test.scale.low, test.scale.high + 1, len(votes))
        spoiled = test.with_votes(
            votes.assign(vote=votes["vote"].mask(votes["rater"].isin(planted), noise)), ""
        )
        rejected = [
            mosbounds.recover(spoiled, x).raters["rejected"] for x in ("correlation", "bt500")
        ]
        outcomes.append(
            [
                rejected[0][planted].mean(),
                rejected[0].drop(planted).mean(),
                rejected[1][planted].mean(),
            ]
        )
    columns = "caught %", "others rejected %", "caught by bt500 %"
    label = f"{name}, {most} votes a rater" if most else name
    return {"test": label, **dict(zip(columns, np.mean(outcomes, axis=0), strict=True))}


SCREENED = (
    ("VCC 2020", None),
    ("MUSHRA", None),
    ("P.Sup23", None),
    ("AVT test 1", None),
    ("AVT test 1", 20),
)


def screening(cases=SCREENED, n_runs=100, run=map):
    """A tenth of the raters are replaced by ones who vote uniformly at random."""
    return pd.DataFrame(list(run(partial(_screening, n_runs), cases)))


P910_DESIGNS = ((200, 3, 30), (200, 4, 30), (2000, 4, 270), (200, 3, 3), (60, 8, 8), (100, 24, 24))


def _p910(n_tests, design):
    (n_items, n_votes, n_raters), rng, covered = design, np.random.default_rng(910), []
    for _ in range(n_tests):
        test = mosbounds.simulate_test(
            n_items=n_items, n_votes=n_votes, n_raters=n_raters, rater_bias=0.4, rng=rng
        )
        (item, rater, _, _), quality = test.coded_votes(), test.values("quality")
        bias, sd = rng.normal(0, 0.4, n_raters), rng.uniform(0.4, 0.9, n_raters)
        normal = test.votes.assign(vote=rng.normal(quality[item] + bias[rater], sd[rater]))
        fits = (mosbounds.recover(x).items for x in (test, mosbounds.read_votes(normal, None)))
        covered.append([np.mean(np.abs(x["score"] - quality) < 1.96 * x["stderr"]) for x in fits])
    shares = zip(("BinoVotes %", "normal votes %"), np.mean(covered, axis=0), strict=True)
    return {"test": f"{n_items} x {n_votes} of {n_raters}", **dict(shares)}


def p910_errors(designs=P910_DESIGNS, n_tests=200, run=map):
    """How often true quality lies within 1.96 standard errors of its score."""
    return pd.DataFrame(list(run(partial(_p910, n_tests), designs)))
