"""Do 95% intervals cover 95%, and do equal predictors get no verdict? All through ``compare``."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

import mosbounds
from tests import real_data
from tests.calibration.designs import Design

CLIPS = {"interval": "clip_percentile"}
DESIGNS = (
    Design(4),
    Design(6, votes=30),
    Design(6, votes=4, balanced=False, statistic="srcc"),
    Design(6, balanced=False, tails=5),
    Design(8, mapping="logistic4"),
    Design(12, votes=8, tails=5, statistic="srcc"),
    Design(12, tails=5, mapping="logistic4"),
    Design(20, votes=4, balanced=False),
    Design(50, votes=30, balanced=False, tails=5),
    Design(50, votes=8, statistic="srcc"),
)
EXTREME_DESIGNS = (
    Design(6, tails=3),
    Design(12, tails=3),
    Design(50, tails=3),
    Design(12, tails=3, statistic="srcc"),
    Design(12, tails=3, mapping="logistic4"),
)


def _table(study, designs, n_studies, run):
    rows = run(partial(_row, study, n_studies), designs)
    return pd.DataFrame(list(rows))


def _row(study, n_studies, design):
    """The clip bootstrap, which is slow and far off, runs on a quarter of the studies."""
    outcomes = [
        study(design, np.random.default_rng([seed, design.groups]), with_clips=seed % 4 == 0)
        for seed in range(n_studies)
    ]
    return design.describe() | pd.DataFrame(outcomes).astype(float).mean().to_dict()


def _any_verdict(design, rng, with_clips):
    scores, test = design.draw((1,) * 10, rng)
    methods = [("ours %", {}), ("clip bootstrap %", CLIPS)][: 1 + with_clips]
    tables = {name: design.compare(scores, test, rng, **options) for name, options in methods}
    return {name: x["verdict"].isin(["better", "worse"]).any() for name, x in tables.items()}


def false_verdicts(designs=DESIGNS + EXTREME_DESIGNS[:2], n_studies=1000, run=map):
    """Studies of ten equal predictors with any ``better`` or ``worse``."""
    return _table(_any_verdict, designs, n_studies, run)


def _found(design, rng, with_clips):
    scores, test = design.draw((1, 0.5, *(1,) * 8), rng)
    return {
        name: design.compare(scores.iloc[:, :width], test, rng)["verdict"]["1"] == "better"
        for name, width in (("found alone %", 2), ("found among ten %", 10))
    }


def power(designs=None, n_studies=1000, run=map):
    """How often a predictor with half the baseline's error is called ``better``."""
    designs = designs or [
        Design(8),
        Design(8, mapping="logistic4"),
        Design(8, statistic="srcc"),
        Design(20),
    ]
    return _table(_found, designs, n_studies, run)


def _covers(table, statistic, truth):
    def inside(column, value):
        return (table[f"{column}_low"] <= value) & (value <= table[f"{column}_high"])

    return inside(statistic, truth).mean(), inside("gain", truth - truth[0]).iloc[1:].mean()


def _covered(design, rng, with_clips):
    errors = (1, 0.5, 0.8, 1.5)
    scores, test = design.draw(errors, rng)
    outcome = {}
    for name, options in [("", {}), (", clips", CLIPS)][: 1 + with_clips]:
        table = design.compare(scores, test, rng, **options)
        shares = _covers(table, design.statistic, design.truth(errors))
        outcome |= dict(zip((f"correlation{name} %", f"gain{name} %"), shares, strict=True))
    return outcome


def coverage(designs=DESIGNS + EXTREME_DESIGNS, n_studies=1000, run=map):
    return _table(_covered, designs, n_studies, run)


def _passes_floor(case):
    """Clips and scores stay; the true gain is taken out, as the mean gain over the panels."""
    design, panel, n_panels = case
    gains, floors = [], []
    for layout in range(4):
        rng = np.random.default_rng([layout, design.groups])
        quality, group, x = design.scores((1,) * 4, design.groups, rng)
        tables = []
        for _ in range(n_panels // 4):
            options = {
                "rater_bias": 0.4 * (panel != "MOS and sd"),
                "n_raters": 60 if panel == "sparse" else None,
            }
            test = mosbounds.simulate_test(quality, n_votes=design.votes, rng=rng, **options)
            if panel == "MOS and sd":
                test = mosbounds.read_votes(test.items[["mos", "vote_var", "n_votes"]])
            test.items["src"] = group
            tables.append(
                design.compare(pd.DataFrame(x, test.items.index).rename(columns=str), test, rng)
            )
        observed = np.array([table["gain"].iloc[1:] for table in tables])
        gains.append(observed - observed.mean(axis=0))
        floors.append([table["noise_floor"].iloc[1:] for table in tables])
    return design.describe() | {
        "panel": panel,
        "passed %": np.mean(np.abs(gains) > np.array(floors)),
    }


def noise_floor(cases=None, n_panels=1200, run=map):
    cases = cases or [
        (Design(8, votes=24), "complete"),
        (Design(8, votes=8), "complete"),
        (Design(8, votes=4), "complete"),
        (Design(8, votes=24, mapping="logistic4"), "complete"),
        (Design(8, votes=24, statistic="srcc"), "complete"),
        (Design(8, votes=15, statistic="krcc"), "complete"),
        (Design(8, votes=15, statistic="rmse"), "complete"),
        (Design(20, votes=4), "sparse"),
        (Design(20, votes=4, statistic="srcc"), "sparse"),
        (Design(8, votes=15), "MOS and sd"),
    ]
    table = pd.DataFrame(list(run(_passes_floor, [(*case, n_panels) for case in cases])))
    return table.drop(columns=["clips each", "scene errors"])


def _starting_widths(result, statistic):
    """Scene bootstrap's sd * sqrt(G / (G - 1)) * t(G - 1), correlations in Fisher z."""
    data, n = (
        result.dataset.sel(statistic=statistic, predictor=result.names),
        result.settings["n_groups"],
    )

    def reach(values):
        spread = values.weighted(data["probability"]).std("resample")
        return spread * np.sqrt(n / (n - 1)) * stats.t.ppf(0.975, n - 1)

    z, half = np.arctanh(data["estimate"]), reach(np.arctanh(data["draws"]))
    gains = data["draws"] - data["draws"].sel(predictor="mean")
    return float((np.tanh(z + half) - np.tanh(z - half)).mean()), float(2 * reach(gains)[1:].mean())


def _six_scenes(case):
    statistic, mapping, n_studies = case
    everything = real_data.avt_scenes()
    # These two are twins of mean and median.
    rules = everything.columns.drop(["mos", "scene", "cumulative_quality", "kth_percentile"])

    def compare(rows, **options):
        test = mosbounds.read_votes(rows[["mos", "scene"]].reset_index(names="item"), n_votes=25)
        return mosbounds.compare(rows[rules], test, statistic=statistic, mapping=mapping, **options)

    truth = compare(everything, n_resamples=20).table.loc[rules, statistic].to_numpy()
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(n_studies):
        rows = everything[
            everything["scene"].isin(rng.choice(everything["scene"].unique(), 6, False))
        ]
        ours, clips = compare(rows), compare(rows, n_resamples=300, **CLIPS)
        table = ours.table.loc[rules]
        widths = [(table[f"{name}_high"] - table[f"{name}_low"]) for name in (statistic, "gain")]
        outcomes.append(
            [
                *_covers(table, statistic, truth),
                *_covers(clips.table.loc[rules], statistic, truth),
                widths[0].mean(),
                widths[1].iloc[1:].mean(),
                *_starting_widths(ours, statistic),
            ]
        )
    mean = np.mean(outcomes, axis=0)
    names = ["correlation %", "gain %", "correlation, clips %", "gain, clips %"]
    return {
        "statistic": Design(6, statistic=statistic, mapping=mapping).describe()["statistic"],
        **dict(zip(names, mean[:4], strict=True)),
        "correlation width": f"{mean[4] / mean[6]:.2f}",
        "gain width": f"{mean[5] / mean[7]:.2f}",
    }


def real_scenes(
    cases=(("plcc", "logistic4"), ("plcc", "linear"), ("srcc", "linear")), n_studies=500, run=map
):
    """Draw 6 of the 20 real scenes; the truth is the value on all 20."""
    return pd.DataFrame(list(run(_six_scenes, [(*case, n_studies) for case in cases])))
