"""resolution against closed forms, literal counts and statsmodels."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy.stats import iqr, norm

import mosbounds
from mosbounds import InputError, resolution
from mosbounds.statistics.pairs import listed
from tests import real_data
from tests.cli.test_commands import csv, run


def normal(n_sources=60, each=20, source_sd=1.0, clip_sd=0.5):
    """MOS = score + an effect of the source + noise, on no scale."""
    rng, source = np.random.default_rng(0), np.repeat(np.arange(n_sources), each)
    x = rng.normal(0, 1, len(source))
    mos = x + rng.normal(0, source_sd, n_sources)[source] + rng.normal(0, clip_sd, len(x))
    return pd.DataFrame({"x": x}), mos + 50, source


def test_agreement_and_deltas_match_normal_theory():
    scores, mos, source = normal(300)
    meaning = resolution(scores, mos, groups=source, n_resamples=100)
    for across, sd in ((False, np.sqrt(0.5)), (True, np.sqrt(2.5))):
        for delta in (0.2, 1, 2):
            row = meaning.agreement(delta, across).loc["x"]
            assert row["probability"] == approx(norm.cdf(delta / sd), abs=0.015)
            assert row["low"] < row["probability"] <= row["high"] < row["low"] + 0.1
        for percent in (75, 90, 95):
            name = f"delta_{percent}{'_across' * across}"
            assert meaning.table.loc["x", name] == approx(sd * norm.ppf(percent / 100), rel=0.08)
            assert meaning.table.loc[
                "x", [f"{name}_low", name, f"{name}_high"]
            ].is_monotonic_increasing
    assert meaning.table["ideal_ci"].isna().all() and "need the ends" in repr(meaning)


def test_units_and_direction_do_not_matter():
    scores, mos, source = normal(10)
    scores["lpips"] = 3 - scores["x"] / 1000
    table = resolution(scores, mos, groups=source).table.filter(regex="^delta")
    assert (1000 * table.loc["lpips"]).tolist() == approx(table.loc["x"].tolist(), nan_ok=True)


def test_nothing_is_extrapolated():
    scores, mos, source = normal(20, clip_sd=8)
    meaning = resolution(scores, mos, groups=source)
    assert meaning.table[["delta_90", "delta_95_across"]].isna().all(axis=None)
    assert meaning.agreement(50).isna().all(axis=None) and "reaches 90%" in repr(meaning)
    with pytest.raises(InputError, match="delta="):
        meaning.agreement(-1)


def test_one_source_cannot_raise_the_curve():
    scores, mos, source = normal(8, clip_sd=8)
    scores.loc[source == 0, "x"] = 30 * (mos[source == 0] - 50)
    meaning = resolution(scores, mos, groups=source)
    assert meaning.agreement(300).loc["x", "probability"] < 0.9


def test_independent_items_and_coarse_scores():
    scores, mos, _ = normal(20)
    meaning = resolution(scores.round(), mos, groups="none", n_resamples=100)
    x, y = (v[:, None] - v for v in (scores["x"].round().to_numpy(), mos))
    assert meaning.agreement(1).loc["x", "probability"] == approx(np.mean(y[x == 1] > 0), abs=0.002)
    assert meaning.table["delta_75"].equals(meaning.table["delta_75_across"])
    assert "every figure is across sources" in repr(meaning)


def test_too_many_pairs_within_sources_are_thinned(monkeypatch):
    source = np.random.default_rng(0).integers(5, size=300)
    monkeypatch.setattr(listed, "MOST_LISTED", 3000)
    pairs = listed.Pairs.within(source)
    assert (
        2500 < len(pairs) <= 3010
        and not pairs.gaps(source).any()
        and pairs.gaps(np.arange(300)).all()
    )


def test_pinsons_rates_are_literal():
    test = mosbounds.simulate_test(n_items=50, n_votes=8)
    x = (test.items["quality"] + np.random.default_rng(1).normal(0, 0.5, 50)).round(1)
    meaning = resolution(x.to_frame("x"), test, groups="none", n_resamples=50)
    for threshold, row in meaning.rates_of("x").iloc[[0, 7, 31]].iterrows():
        found = []
        for (a, m), (b, n) in combinations(zip(x, test.items["mos"], strict=True), 2):
            metric, viewers = (
                np.sign(a - b) * (abs(a - b) >= threshold),
                np.sign(m - n) * (abs(m - n) > 0.5),
            )
            kind = "ranking" if metric and viewers else "distinction" if metric else "tie"
            found.append(f"{'correct' if metric == viewers else 'false'}_{kind}")
        assert row[row > 0].to_dict() == approx(
            pd.Series(found).value_counts(normalize=True).to_dict()
        )
    ideal = meaning.decisions.loc[("x", "ideal")]
    assert (
        ideal["threshold"] == meaning.table.loc["x", "ideal_ci"] and ideal["false_ranking"] < 0.01
    )


@pytest.mark.parametrize("is_within", [True, False])
def test_bias_is_an_analysis_of_covariance(is_within):
    scores, mos, source = normal(24, 9, source_sd=0.3)
    codec = np.array(list("abc"))[(np.arange(216) if is_within else source) % 3]
    scores["x"] += 0.8 * (codec == "a")
    table = resolution(scores, mos, groups=source).bias(codec).loc["x"]
    model = "z ~ C(codec, Sum) + y + I(y**2) + I(y**3)" + " + C(source)" * is_within
    z = np.sort(mos)[scores["x"].rank().astype(int) - 1]
    fit = smf.ols(model, scores.assign(z=z, y=mos - 50, codec=codec, source=source)).fit()
    expected = fit.params.filter(like="codec") * iqr(scores["x"]) / iqr(z)
    assert table["score_bias"].iloc[:2].tolist() == approx(expected.tolist())
    assert table["within_source"].all() == is_within and table["bias"].sum() == approx(0)
    assert table.loc["a", "verdict"] == "over-rated"


def test_bias_follows_the_directions_of_the_metric_and_of_the_scale():
    study = mosbounds.simulate_study()
    codec = np.array(["neural", "classic"] * 60)
    lpips = 1 - (study.test.items["quality"] + 0.4 * (codec == "neural")) / 6
    row = resolution(lpips.to_frame("lpips"), study.test).bias(codec).loc[("lpips", "neural")]
    assert row["verdict"] == "over-rated" and row["bias"] == approx(0.2, abs=0.05)
    assert row["score_bias"] == approx(-0.2 / 6, abs=0.006)
    turned = replace(
        study.test.with_votes(study.test.votes.eval("vote = 6 - vote"), ""), best="low"
    )
    other = resolution(lpips.to_frame("lpips"), turned).bias(codec).loc[("lpips", "neural")]
    assert other["verdict"] == "over-rated" and other["bias"] == approx(row["bias"])


def test_values_of_few_sources_get_no_verdict():
    scores, mos, source = normal(8, 9)
    meaning, codec = resolution(scores, mos, groups=source), ["odd", *["a", "b"] * 35, "a"]
    table = meaning.bias(codec).loc["x"]
    assert table["p_value"].isna().tolist() == [False, False, True]
    with pytest.raises(InputError, match="recur in 3 or more"):
        meaning.bias(source)


def test_backward_metrics_and_two_sources():
    scores, mos, source = normal(2, 60, source_sd=0.1)
    backward = resolution(scores, mos, groups=source, lower_is_better=["x"]).agreement(1).loc["x"]
    assert backward["low"] < backward["probability"] < 0.2
    assert resolution(scores, mos, groups=source).table["delta_90_across"].notna().all()


def test_rounding_does_not_improve_a_metric():
    test = mosbounds.simulate_test(n_items=200)
    x = test.items["quality"] + np.random.default_rng(1).normal(0, 0.6, 200)
    table = resolution(
        pd.DataFrame({"x": x, "y": (x / 2).round()}),
        test,
        groups="none",
        predictors=["x", "y"],
        n_resamples=50,
    ).table
    assert table["ad_hoc_viewers"].is_monotonic_decreasing and table.loc["y", "delta_75"] == 1


def test_in_the_shell():
    mosbounds.simulate_study(n_sources=6, fps=4).write("s")
    items = pd.read_csv("s/items.csv")
    items.assign(codec=["a", "b"] * 30).to_csv("s/items.csv", index=False)
    line = "resolution s/scores.csv s/votes.csv --items s/items.csv"
    assert {"delta_75", "delta_95_across", "ideal_ci", "ad_hoc_viewers"} <= set(csv(line))
    stated = csv(f"{line} --delta 2").loc["mean", "probability"]
    text = " ".join(run(f"{line} --delta 2 --predictor mean").stdout.split())
    assert (
        f"When mean puts one encode of a source 2 ahead of another, viewers agree {stated:.0%}"
        in text
    )
    assert "cannot say" in run(f"{line} --delta 500").stdout
    assert len(csv(f"{line} --show decisions")) == 9 and len(csv(f"{line} --by codec")) == 6
    assert "--by" in run(f"{line} --show bias", 2).stderr
    for format in ("json", "markdown", "latex"):
        assert "perc5" in run(f"{line} --by codec --show deltas --format {format}").stdout


@real_data.needs_data
def test_vmaf_on_neural_codecs():
    meaning = resolution(*real_data.avt_nvc(), predictors=["vmaf"])
    found = [meaning.agreement(delta).loc["vmaf", "probability"] for delta in (2, 6, 10)]
    assert found == approx([0.60, 0.82, 0.94], abs=0.025)


def test_noisy_votes_do_not_inflate_a_bias():
    test = mosbounds.simulate_test(n_items=3000, n_votes=3)
    test.items["src"], codec = np.arange(3000) // 100, np.arange(3000) % 2
    scores = test.items[["quality"]].set_axis(["metric"], axis=1) + 0.6 * codec[:, None]
    bias = mosbounds.resolution(scores, test, n_resamples=20).bias(codec)["bias"]
    assert bias.tolist() == approx([-0.3, 0.3], abs=0.03)


def test_a_weak_metrics_bias_stays_within_the_scale():
    study, rng = mosbounds.simulate_study(), np.random.default_rng(0)
    codec = np.array(["neural", "classic"] * 60)
    weak = study.test.items["quality"] + 12 * (codec == "neural") + rng.normal(0, 1, 120)
    table = resolution(weak.to_frame("psnr"), study.test).bias(codec)
    assert table[["bias", "bias_low", "bias_high"]].abs().max(axis=None) == 4
