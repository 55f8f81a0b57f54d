"""``explain`` against the classical analysis of variance, a general optimiser, and real data."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import null_space
from scipy.optimize import minimize

import mosbounds
import pooling
from mosbounds.analyses.explain.components import Components, Factors
from mosbounds.analyses.explain.pooling_room import slice_means
from tests import real_data
from tests.calibration.explaining import Planted, planted_study


@cache
def planted():
    return planted_study(Planted(is_balanced=False), 0)


@cache
def pooled(rule="worst_window"):
    study = mosbounds.simulate_study(rule, fps=3, n_sources=8)
    return study, mosbounds.evaluate(study.frames, study.test, "mean", mapping="linear").explain()


def test_components_of_a_balanced_design_are_those_of_the_textbook():
    rng = np.random.default_rng(0)
    a, b = np.divmod(np.arange(60) % 20, 4)
    y = rng.normal(size=5)[a] + rng.normal(size=4)[b] + rng.normal(0, 0.5, 60)
    of_a, of_b = (
        ((pd.Series(y).groupby(x).transform("mean") - y.mean()) ** 2).sum() for x in (a, b)
    )
    total = 60 * y.var()
    error = (total - of_a - of_b) / (60 - 8)
    parts = Components.of(y, Factors(np.zeros(60), None, {"a": a, "b": b})).parts()
    expected = np.array([of_a - 4 * error, of_b - 3 * error, 59 * error]) / total
    assert np.concatenate(list(parts.values())) == pytest.approx(expected)


def test_sums_of_squares_and_their_expectations_are_those_of_dense_projections():
    rng = np.random.default_rng(1)
    source, codec, x = rng.integers(5, size=70), rng.integers(3, size=70), rng.normal(size=70)
    y = 0.5 * x + rng.normal(size=70)  # a slope under 1 is not refitted
    found = Components.of(y, Factors(x, source, {"codec": codec}))

    def projection(*columns):
        design = np.column_stack([np.ones(70), *columns])
        return design @ np.linalg.pinv(design)

    z_source, z_codec = np.eye(5)[source], np.eye(3)[codec]
    centred = z_source * (x - pd.Series(x).groupby(source).transform("mean").to_numpy())[:, None]
    z_slopes = centred @ null_space((centred**2).sum(axis=0)[None])  # with no common slope
    blocks = [z_source, z_codec, z_slopes]
    forms = [projection(*blocks) - projection(*blocks[:i], *blocks[i + 1 :]) for i in range(3)]
    forms.append(np.eye(70) - projection(*blocks))
    assert found.sums == pytest.approx([(y - x) @ form @ (y - x) for form in forms])
    traces = [[np.trace(z.T @ form @ z) for z in (*blocks, np.eye(70))] for form in forms]
    assert found.expectations == pytest.approx(np.array(traces), abs=1e-9)


def test_planted_shares_in_any_order():
    result, truth = planted()
    table = result.explain(by=["codec", "noise"]).table
    assert list(table.index) == list(truth.index) and table["share"].sum() == pytest.approx(1)
    studies = (planted_study(Planted(is_balanced=False), seed)[0] for seed in range(6))
    shares = [x.explain(by=["codec", "noise"]).table["share"] for x in studies]
    assert np.mean(shares, axis=0) == pytest.approx(truth.to_numpy(), abs=0.05)
    assert (table["share_low"] <= truth).all() and (truth <= table["share_high"]).all()
    other_order = result.explain(by=["noise", "src", "codec"]).table.loc[table.index]
    assert other_order["share"].to_numpy() == pytest.approx(table["share"].to_numpy())


def test_an_attribute_of_the_source_takes_its_part_from_the_source():
    result, _ = planted_study(Planted(n_sources=30, n_each=6, source=0, codec=0), 0)
    items = result.bounds.test.items
    test = mosbounds.read_votes(
        items.assign(genre=items["src"] % 2)[["mos", "src", "genre"]], scale=None
    )
    scores = (items["mos"] + items["src"] % 2 / 2 + np.sin(np.arange(180)) / 5).to_frame("metric")
    result = mosbounds.compare(scores, test, n_resamples=100)
    alone, beside = (result.explain(by=by).table["share"] for by in (None, "genre"))
    assert alone["source"] > 0.6 and beside["genre"] > 0.6 and beside["source"] < 0.05


def test_plcc_if_removed():
    result, _ = planted()
    why = result.explain(by="codec")
    plcc, items = result.table["plcc"].iloc[0], why.items
    assert why.settings.plcc == pytest.approx(plcc)
    removed = why.table["plcc_if_removed"]
    assert removed["vote_noise"] == pytest.approx(plcc / result.bounds.pcc, abs=5e-4)
    corrected = items["predicted"] + items.groupby("codec")["residual"].transform("mean")
    assert removed["codec"] == pytest.approx(corrected.corr(items["mos"]), abs=0.005)


def test_items_are_worst_first():
    items = planted()[0].explain().items
    assert items["residual"].abs().is_monotonic_decreasing
    assert np.allclose(items["mos"] - items["predicted"], items["residual"])


def test_the_noise_of_a_hidden_reference_is_no_error_of_the_source():
    shares = []
    for seed in range(5):
        quality = pd.Series(np.tile(np.linspace(4.6, 1.5, 8), 30)).rename(lambda i: f"clip{i}")
        test = mosbounds.simulate_test(quality, n_votes=8, rng=seed)
        test.items["src"], test.items["is_reference"] = np.arange(240) // 8, quality == 4.6
        dmos = mosbounds.dmos(test, "is_reference", source="src")
        scores = quality[dmos.items.index].to_frame("truth")
        shares.append(mosbounds.compare(scores, dmos, n_resamples=100).explain().table["share"])
    assert pd.concat(shares, axis=1).mean(axis=1)["vote_noise"] > 0.85


def test_without_a_ceiling_sources_or_frames():
    items = planted()[0].bounds.test.items.assign(size=np.random.default_rng(0).random(216))
    scores = (items["mos"] + items["size"]).to_frame("metric")
    test = mosbounds.read_votes(items[["mos", "size"]], scale=None)
    why = mosbounds.compare(scores, test, groups="none", n_resamples=100).explain(by="size")
    assert list(why.table.index) == ["size", "rest"] and why.table.loc["size", "share"] > 0.85
    assert why.pooling is None and "size was cut into 8 ranges." in why.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predictor": "other"}, "Unknown predictor"),
        ({"by": "colour"}, "no column 'colour'"),
        ({"by": "mos"}, "comes from the votes"),
        ({"by": ["codec", "twin"]}, "codec cannot be told apart from twin"),
        ({"by": "same"}, "Every item has the same"),
        ({"by": "own"}, "too few items"),
    ],
)
def test_bad_input(options, message):
    result, _ = planted_study(Planted(6, 6), 0)
    items = result.bounds.test.items
    items["twin"], items["same"], items["own"] = items["codec"] + 1, "x", items.index
    with pytest.raises(mosbounds.InputError, match=message):
        result.explain(**options)


def test_a_series_as_an_attribute_and_a_predictor_that_ranks_backwards():
    result, _ = planted()
    items = result.bounds.test.items
    assert result.explain(by=items["codec"]).table.equals(
        result.explain(by=np.array(["codec"])).table
    )
    scores = -items[["mos"]].rename(columns={"mos": "vmaf"}) + np.sin(np.arange(216))[:, None]
    backwards = mosbounds.compare(scores, result.bounds.test, mapping="none", n_resamples=100)
    with pytest.raises(mosbounds.InputError, match="runs against the MOS"):
        backwards.explain()


def test_slices_share_a_score_that_straddles_them():
    assert slice_means(np.array([10.0, 20, 60]), 2) == pytest.approx([40 / 3, 140 / 3])
    assert slice_means(np.array([10.0, 20]), 4) == pytest.approx([10, 10, 20, 20])


def test_the_best_weights_are_those_of_a_general_optimiser():
    study, why = pooled()
    columns = np.array(
        [
            [q.min(), *np.sort(q).reshape(20, -1).mean(axis=1), *q.reshape(10, -1).mean(axis=1)]
            for q in (clip.values for clip in study.frames.values())
        ]
    )
    mos = study.test.values("mos")
    best = minimize(
        lambda w: -np.corrcoef(columns @ w, mos)[0, 1], np.ones(31), bounds=[(0, 99)] * 31
    )
    assert why.pooling.loc["best_weights", "in_sample"] == pytest.approx(-best.fun, abs=5e-4)
    tuned = mosbounds.tune(
        study.frames, study.test, "percentile", statistic="plcc", mapping="linear"
    )
    assert why.pooling.loc["mean", "held_out"] == pytest.approx(tuned.settings.held_out_mean)


def test_the_weights_show_the_worst_moments_or_the_last():
    worst, last = pooled()[1], pooled("last_frames_mean")[1]
    by_rank = worst.weights.loc["rank"]
    assert by_rank["weight"].iloc[:2].min() > 2 and by_rank["weight_high"].iloc[-2:].max() < 1
    assert last.weights.loc["time", "weight"].iloc[-3:].sum() > 8  # of 10, in the last quarter
    assert last.weights.loc["time", "weight"].mean() == pytest.approx(1)
    assert {x.pooling.loc["best_weights", "verdict"] for x in (worst, last)} == {"better"}


def test_the_worst_frames_of_a_distortion_score_are_its_highest():
    study, why = pooled()
    turned = {name: 100 - clip.values for name, clip in study.frames.items()}
    other = mosbounds.evaluate(turned, study.test, "mean", mapping="linear", higher_is_better=False)
    pd.testing.assert_frame_equal(other.explain().weights, why.weights, atol=1e-4)


def test_the_result_prints_plots_and_exports():
    why = pooled()[1]
    document = json.loads(why.to_text("json"))
    assert [len(document[x]) for x in ("table", "items", "pooling", "weights")] == [3, 80, 2, 15]
    assert "belongs to single items" in document["finding"] and why.items.index[0] in repr(why)
    assert [bar.get_width() for bar in why.plot().patches] == list(100 * why.table["share"])
    means = mosbounds.plots.residuals(why).lines[-1].get_xdata()
    assert means == pytest.approx(sorted(why.items.groupby("source")["residual"].mean()))


@pytest.mark.slow
@real_data.needs_data
def test_the_worked_values_of_avt_test_1():
    why = mosbounds.evaluate(real_data.avt_frames(), real_data.avt_test(), "mean").explain()
    assert why.items.groupby("source")["share"].sum()["water_netflix"] == pytest.approx(
        0.6, abs=0.01
    )
    values = why.pooling[["in_sample", "held_out"]].to_numpy().ravel()
    assert values == pytest.approx([0.835, 0.762, 0.868, 0.769], abs=0.003)


@pytest.mark.slow
@real_data.needs_data
def test_the_second_segment_of_sqoe2_weighs_about_twice_the_first():
    frames = pooling.read_logs(real_data.DATA / "sqoe2" / "segments.csv", "segment_mos", fps=0.25)
    test = mosbounds.read_votes(real_data.DATA / "sqoe2" / "mos.csv", scale=(0, 100))
    result = mosbounds.evaluate(frames, test, "mean", groups="content")
    by_time = result.explain().weights.loc["time", "weight"]
    assert by_time.iloc[-1] / by_time.iloc[0] == pytest.approx(0.53 / 0.27, abs=0.1)
    assert result.log_checks.table.empty
