"""Judging predictors against JODs: without a reference, and with errors that a source shares."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mosbounds
from mosbounds.analyses.score import score_columns
from mosbounds.statistics.pairs.tally import z_test
from tests import real_data


@pytest.fixture(scope="module")
def unanchored():
    """Sources that differ in their mean quality, which the choices cannot show."""
    rng = np.random.default_rng(0)
    quality = -rng.uniform(0.2, 3, (10, 6))
    test = mosbounds.scale_pairs(mosbounds.simulate_pairs(quality, rng=rng), "none", n_resamples=20)
    conditions = ["reference", *(f"encode{k:02}" for k in range(1, 7))]
    names = [f"source{s:02}|{x}" for s in range(1, 11) for x in conditions]
    within = np.c_[np.zeros(10), quality]
    rival = within - within.mean(axis=1, keepdims=True) + rng.normal(0, 0.5, within.shape)
    truth = within + rng.normal(0, 1.5, (10, 1))
    return pd.DataFrame({"rival": rival.ravel(), "truth": truth.ravel()}, names), test


@pytest.mark.parametrize("statistic", ["plcc", "srcc"])
def test_without_a_reference_true_quality_reaches_the_ceiling(unanchored, statistic):
    row = mosbounds.compare(*unanchored, statistic=statistic).table.loc["truth"]
    assert row["of_ceiling"] == approx(1, abs=0.03) and row["verdict"] == "better"


def test_a_part_of_a_source_is_centred_anew(unanchored):
    scores, test = unanchored
    kept = scores[~scores.index.str.contains("source0[1-5].*(?:reference|encode01)")]
    both = kept.assign(mos=test.items["mos"])
    both -= both.groupby(test.items["src"]).transform("mean")
    result = mosbounds.compare(kept, test, mapping="linear", drop_unmatched=True)
    assert result.table.loc["truth", "plcc"] == approx(both["truth"].corr(both["mos"]))
    table, _ = score_columns(kept, test, drop_unmatched=True)
    assert table.loc["truth", "mse"] == approx(np.mean((both["truth"] - both["mos"]) ** 2))


def test_centring_keeps_ties_and_a_predictor_of_the_source_alone_is_not_scored(unanchored):
    scores, test = unanchored
    source = pd.factorize(scores.index.str[:8])[0]
    scores = scores.assign(steps=scores["truth"].round() / 3, flat=source / 7 + 0.1)
    result = mosbounds.compare(scores, test, statistic="within_srcc")
    assert result.table.loc["flat", "verdict"] == "not scored"
    judged = result.dataset["score"].sel(predictor="steps").to_series()[scores.index]
    assert judged.groupby(source).nunique().equals(scores["steps"].groupby(source).nunique())


def test_tuning_and_resolution_stay_within_sources(unanchored):
    scores, test = unanchored
    frames = {name: value + np.array([20.0, 21, 19]) for name, value in scores["truth"].items()}
    tuned = mosbounds.tune(frames, test, ["minkowski", "blend", "cnan"], fps=1, n_resamples=50)
    assert tuned.table["held_out_tuned"].min() > 0.9
    found = mosbounds.resolution(scores, test, n_resamples=50)
    assert found.agreement(1, across=True)["probability"].isna().all()
    assert found.agreement(1).loc["truth", "probability"] > 0.9 and not found.table["note"].any()


def test_pairs_differ_by_the_error_of_their_difference():
    """Along a chain, neighbours share nearly all of their distance from the reference."""
    names = ["reference", *"abcde"]
    counts = pd.DataFrame(70.0 * np.eye(6, k=1) + 30 * np.eye(6, k=-1), names, names)
    bounds = mosbounds.noise_bounds(mosbounds.scale_pairs(mosbounds.read_pairs(counts)))
    first_link = bounds.rated.stderr[0]
    thresholds = z_test(bounds.rated, np.arange(4), np.arange(1, 5))
    assert thresholds == approx(1.96 * first_link, rel=1e-3)
    assert z_test(bounds.rated[2:], 0, 2) == approx(1.96 * np.sqrt(2) * first_link, rel=1e-3)


@real_data.needs_data
def test_four_in_five_pairs_of_a_light_field_differ():
    pairs = mosbounds.read_pairs(real_data.DATA / "pairs" / "light_fields.csv")
    bounds = mosbounds.noise_bounds(mosbounds.scale_pairs(pairs))
    source, mos = bounds.rated.source, bounds._target.mos
    first, second = np.nonzero(np.triu(source[:, None] == source, 1))
    differs = np.abs(mos[first] - mos[second]) > z_test(bounds.rated, first, second)
    assert differs.mean() == approx(0.8, abs=0.03)


def test_unanimous_choices_have_a_floor_like_their_own_errors():
    rows = [(o, "ref", x) for o in range(6) for x in "abc"]
    rows += [(o, *pair) for o in range(6) for pair in ("ab", "ac", "bc")]
    trials = pd.DataFrame(rows, columns=["observer", "winner", "loser"])
    test = mosbounds.scale_pairs(mosbounds.read_pairs(trials))
    bounds, stated = mosbounds.noise_bounds(test), np.mean(test.table["stderr"].drop("ref") ** 2)
    assert stated / 4 < bounds.mse < stated and bounds.pcc_low < bounds.pcc < 1


def test_centring_that_leaves_nothing_to_compare_stops(unanchored):
    scores, test = unanchored
    for run in (
        lambda: mosbounds.bounds_table(test, by="condition"),
        lambda: mosbounds.noise_bounds(test, system="src"),
        lambda: score_columns(scores, test, system="src"),
    ):
        with pytest.raises(mosbounds.InputError, match="compare only within a source"):
            run()


def test_a_missing_score_is_named_alone(unanchored):
    scores, test = unanchored
    scores = scores.assign(truth=scores["truth"].mask(scores.index == "source03|encode02"))
    note = mosbounds.compare(scores, test).table.loc["truth", "note"]
    assert "1 item(s): source03|encode02" in note


def test_a_single_source_without_a_reference_has_no_level_either():
    pairs = mosbounds.simulate_pairs([np.linspace(-3, -0.3, 11)])
    test = mosbounds.scale_pairs(pairs, "none", n_resamples=20)
    scores = pd.DataFrame({"shifted": test.items["mos"] * 1.05 + 5})
    result = mosbounds.compare(scores, test, groups="none", mapping="none")
    assert result.table.loc["shifted", "rmse"] < 0.1
    assert mosbounds.resolution(scores, test, groups="none").agreement(1).iloc[0, 0] > 0.9
