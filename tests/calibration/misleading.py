"""False verdicts under default settings, where the input hides something or many are tried."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

import mosbounds
from mosbounds.inference.judge import SIGNIFICANT
from tests import real_data
from tests.calibration import listening
from tests.calibration.designs import Design, equal_predictors
from tests.calibration.summaries import FORMS

COLUMNS = FORMS | {"MOS alone": ["mos"]}


def _any_verdicts(table):
    return [table[column].isin(SIGNIFICANT).any() for column in ("verdict", "verdict_here")]


def _from_summary(n_studies, case):
    (panel, is_stated, share, form), rng, rows = case, np.random.default_rng(23), []
    design = listening.complete(8, 12, 20)
    if panel == "separate":
        design[2] = np.arange(design.shape[1])
    # A vote's variance is 0.6, a twelfth of a step of it from rounding. In every other study the
    # contents do not interact with the systems, which are then equal on these contents too.
    rater, by_system, residual = np.sqrt(np.array([0.2, share, 0.8 - share]) * 0.6 - [0, 0, 1 / 12])
    for k in range(n_studies):
        sds = rater, 0.4, by_system, 0.15 * (k % 2), 0, residual
        votes = listening.simulated(design, sds, rng, 3)
        # Rounding and clipping treat both sides of 3 alike, so it stays each system's mean.
        test = replace(votes, vote=votes.vote.round().clip(1, 5)).test((1, 5))
        table = test.items[[*COLUMNS[form], "system", "src"]]
        summary = mosbounds.read_votes(table, panel=panel if is_stated else None, layout="summary")
        result = mosbounds.compare_systems(summary)
        is_covered = (result.table["mos_low"] <= 3) & (result.table["mos_high"] >= 3)
        rows.append([*_any_verdicts(result.pairs), is_covered.mean()])
    false, false_here, covered = np.transpose(rows)
    return {
        "panel": panel + ", unstated" * (not is_stated),
        "interaction %": share,
        "form": form,
        "false verdicts %": false.mean(),
        "false here %": false_here[::2].mean(),
        "means covered %": covered.mean(),
    }


SUMMARIES = (
    *product(["shared"], [False], (0.04, 0.15, 0.33), ["MOS and sd"]),
    ("shared", False, 0.33, "bare MOS"),
    ("shared", False, 0.33, "MOS alone"),
    *product(["separate"], (True, False), [0.33], ["MOS and sd"]),
    ("separate", True, 0.33, "bare MOS"),
)


def systems_from_summaries(cases=SUMMARIES, n_studies=1200, run=map):
    """Eight equal systems on 12 contents, with 20 votes an item."""
    return pd.DataFrame(list(run(partial(_from_summary, n_studies), cases)))


def _letters(n_studies, name):
    rng, split = np.random.default_rng(16), []
    design = listening.complete(16, 10, 20)
    if name == "separate":
        design = listening.crowd(16, 30, 100, 5)
    means = 40.0 * (np.arange(16) // 4)
    for _ in range(n_studies):
        test = listening.simulated(design, listening.MUSHRA_LIKE, rng, means).test()
        pairs = mosbounds.compare_systems(test).pairs
        first, second = (means[pairs.index.get_level_values(i).astype(int)] for i in (0, 1))
        split.append(pairs["verdict"][first == second].isin(SIGNIFICANT).any())
    return {"panel": name, "equal systems split %": np.mean(split)}


def letters(panels=("shared", "separate"), n_studies=600, run=map):
    """Sixteen systems that are equal in fours."""
    return pd.DataFrame(list(run(partial(_letters, n_studies), panels)))


def _equivalence(n_studies, case):
    (n_groups, n_raters), rng, found = case, np.random.default_rng(19), []
    design, errors = Design(n_groups), (1, *[1.15] * 19)
    baseline, rival = design.truth(errors[:2])[0]
    for _ in range(n_studies):
        quality, group, x = design.scores(errors, n_groups, rng)
        test = mosbounds.simulate_test(quality, n_votes=15, n_raters=n_raters, rng=rng)
        scores = pd.DataFrame(x, test.items.index).rename(columns=str)
        table = design.compare(scores, test, rng, groups=group, margin=0.999 * (baseline - rival))
        found.append((table["verdict"] == "equivalent").any())
    panel = "shared" if n_raters == 15 else "separate"
    return {"sources": n_groups, "panel": panel, "false equivalents %": np.mean(found)}


def equivalence(cases=((50, 15), (150, 15), (150, 300)), n_studies=400, run=map):
    """Nineteen predictors, each just past the margin."""
    return pd.DataFrame(list(run(partial(_equivalence, n_studies), cases)))


def _few_raters(n_studies, case):
    (n_raters, interaction), rng, rows = case, np.random.default_rng(3), []
    source, system = np.divmod(np.arange(480), 12)
    for k in range(n_studies):
        quality = rng.normal(0, 1, 480)
        by_system = rng.normal(0, np.sqrt(0.6 * interaction), (12, n_raters))[system]
        votes = quality[:, None] + by_system + rng.normal(0, np.sqrt(0.6), by_system.shape)
        test = mosbounds.read_votes(votes, None, layout="wide")
        errors = rng.normal(0, 0.5, (12, 6))[system] + rng.normal(0, 0.5, (480, 6))
        scores = pd.DataFrame(equal_predictors(quality, errors), test.items.index).rename(
            columns=str
        )
        scores["ahead"] = quality + 0.75 * errors[:, 0]
        options = {"groups": source, "mapping": "linear", "n_resamples": 20, "rng": k}
        tables = (
            mosbounds.compare(scores[names], test, **options).table
            for names in (list("012345"), ["0", "1"], ["0", "ahead"])
        )
        rows.append([_any_verdicts(table)[1] for table in tables])
    columns = "false among six %", "false between two %", "a quarter less error found %"
    shares = dict(zip(columns, np.mean(rows, axis=0), strict=True))
    return {"raters": n_raters, "interaction %": interaction, **shares}


def few_raters(cases=tuple(product((2, 3, 5), (0, 0.05, 0.33))), n_studies=800, run=map):  # noqa: B008
    """``verdict_here``, where raters and predictors both have effects for each of 12 systems."""
    return pd.DataFrame(list(run(partial(_few_raters, n_studies), cases)))


def _unlike_errors(n_studies, case):
    (design, shares), rng, found = case, np.random.default_rng(5), []
    source = np.repeat(np.arange(design.groups), design.clips)
    for _ in range(n_studies):
        quality = rng.uniform(1, 5, len(source))
        test = mosbounds.simulate_test(quality, n_votes=design.votes, rng=rng)
        test.items["src"] = source
        between = design.scene_errors((design.groups, 2), rng)[source]
        errors = np.sqrt(shares) * between
        errors += np.sqrt(np.subtract(1, shares)) * rng.normal(size=errors.shape)
        scores = design.bent(quality[:, None] + 0.42 * errors)
        table = design.compare(pd.DataFrame(scores, test.items.index, ["0", "1"]), test, rng)
        found.append(_any_verdicts(table)[0])
    described = {x: design.describe()[x] for x in ("groups", "scene errors", "statistic")}
    between = f"{shares[0]:.0%}, {shares[1]:.0%}"
    return described | {"error between groups": between, "false verdicts %": np.mean(found)}


UNLIKE_ERRORS = (
    (Design(6), (1.0, 0.0)),
    (Design(6), (0.8, 0.2)),
    (Design(6, mapping="logistic4"), (1.0, 0.0)),
    (Design(6, statistic="srcc"), (1.0, 0.0)),
    (Design(12), (1.0, 0.0)),
    (Design(30), (0.8, 0.2)),
    (Design(6, tails=5), (0.8, 0.2)),
    (Design(12, tails=5), (0.8, 0.2)),
)


def unlike_errors(cases=UNLIKE_ERRORS, n_studies=1000, run=map):
    """Two equal predictors, with different shares of their error between the groups."""
    return pd.DataFrame(list(run(partial(_unlike_errors, n_studies), cases)))


def _real_summary(n_studies, case):
    """A fresh panel is drawn from the test's raters, whose own MOS is then the truth."""
    (number, attribute), rng, found = case, np.random.default_rng(1), []
    test = real_data.votes(f"avt_uhd1/test_{number}/votes.csv")
    votes = test.votes.pivot(index="item", columns="rater", values="vote")
    source, level = (
        pd.factorize(votes.index.str.extract(pattern, expand=False))[0]
        for pattern in (r"^(.*?)_\d+kbps", ATTRIBUTES[attribute])
    )
    for k in range(n_studies):
        errors = rng.normal(0, 0.3, (level.max() + 1, 6))[level] + rng.normal(
            0, 0.1, (len(votes), 6)
        )
        scores = equal_predictors(votes.mean(axis=1).to_numpy(), errors)
        panel = votes.iloc[:, rng.integers(votes.shape[1], size=votes.shape[1])]
        table = pd.DataFrame({"mos": panel.mean(axis=1), "sd": panel.std(axis=1), "src": source})
        summary = mosbounds.read_votes(table, n_votes=votes.shape[1])
        scores = pd.DataFrame(scores, votes.index).rename(columns=str)
        result = mosbounds.compare(scores, summary, mapping="linear", n_resamples=20, rng=k)
        found.append(_any_verdicts(result.table)[1])
    return {
        "test": f"AVT test {number}",
        "errors follow": attribute,
        "false here %": np.mean(found),
    }


ATTRIBUTES = {
    "the bitrate": r"(\d+)kbps",
    "the resolution": r"_(\d+)p_",
    "the source": r"^(.*?)_\d+kbps",
}


def real_summaries(cases=tuple(product((1, 2, 4), ATTRIBUTES)), n_studies=600, run=map):  # noqa: B008
    return pd.DataFrame(list(run(partial(_real_summary, n_studies), cases)))


class RandomFeatures:
    """Ridge regression on a few random cosines of the features, in their order or reversed."""

    def __init__(self, step=1, random_state=None):
        self.step, self.random_state = step, random_state

    def _expanded(self, x):
        return np.cos(np.asarray(x)[:, :: self.step] @ self.directions + self.phases)

    def fit(self, x, y):
        rng = np.random.default_rng(self.random_state)
        self.directions, self.phases = rng.normal(0, 0.4, (x.shape[1], 10)), rng.uniform(0, 6.3, 10)
        z, self.mean = self._expanded(x), y.mean()
        self.weights = np.linalg.solve(z.T @ z + np.eye(10), z.T @ (y - self.mean))

    def predict(self, x):
        return self.mean + self._expanded(x) @ self.weights


def _seeds(n_studies, case):
    (n_sources, n_raters), rng, rows = case, np.random.default_rng(5), []
    models = {"a": RandomFeatures(), "reversed": RandomFeatures(-1)}
    for k in range(n_studies):
        features = rng.normal(0, 1, (10 * n_sources, 6))
        quality = 3 + 1.8 * np.tanh(features @ [0.7, 0.4, 0.2, 0, 0, 0])
        test = mosbounds.simulate_test(quality, n_votes=15, n_raters=n_raters, rng=rng)
        test.items["src"] = np.arange(len(quality)) // 10
        predictions = (
            mosbounds.cross_validate(models, features, test, n_seeds=n, rng=k) for n in (None, 1)
        )
        default, one = (
            mosbounds.compare(x, test, mapping="linear", n_resamples=300, align_folds=False).table
            for x in predictions
        )
        rows.append([*_any_verdicts(default), _any_verdicts(one)[0]])
    columns = "false verdicts %", "false here %", "with one seed %"
    panel = "shared" if n_raters == 15 else "separate"
    shares = dict(zip(columns, np.mean(rows, axis=0), strict=True))
    return {"sources": n_sources, "panel": panel, **shares}


def default_seeds(cases=((12, 15), (30, 15), (30, 100)), n_studies=600, run=map):
    """A model against itself with its columns reversed."""
    return pd.DataFrame(list(run(partial(_seeds, n_studies), cases)))
