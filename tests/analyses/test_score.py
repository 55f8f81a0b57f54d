"""Scores as they stand: ``score``, and ``mapping="none"``."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import mosbounds
from mosbounds import InputError
from tests import pinned, real_data
from tests.calibration.systems import Listening


def by_scipy(x, y):
    tests = stats.pearsonr, stats.spearmanr, stats.kendalltau
    mse = np.mean((x - y) ** 2)
    return [*(test(x, y).statistic for test in tests), mse, mse**0.5]


@pytest.mark.parametrize("seed", range(8))
def test_both_levels_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"mos": rng.integers(8, 41, 90) / 8, "system": rng.integers(9, size=90)})
    table["pred"] = ((-1) ** seed * table["mos"] + rng.normal(0, 1, 90)).round(seed)
    means = table.groupby("system").mean()
    expected = by_scipy(table["pred"], table["mos"]) + by_scipy(means["pred"], means["mos"])
    assert mosbounds.score(table["pred"], table["mos"], table["system"]).tolist() == approx(
        expected
    )


@real_data.needs_data
def test_the_values_of_bvcc():
    table = pd.read_csv(real_data.DATA / "speech" / "bvcc_predictions.csv")
    found = mosbounds.score(table["answer"], table["avg_score"], systems=table["system_id"])
    names = [level + x for level in ("", "system_") for x in ("mse", "plcc", "srcc", "krcc")]
    expected = [0.27098, 0.86718, 0.86980, 0.69319, 0.12294, 0.92987, 0.93023, 0.77709]
    assert found[names].tolist() == approx(expected, abs=5e-6)


def test_any_container_gives_the_same_and_series_match_by_label():
    pred, mos = pd.Series([1.5, 3, 2.5, 4], list("abcd")), pd.Series([1, 2, 3, 4], list("abcd"))
    column = pred.to_numpy()[:, None]
    for x, y in [
        (list(pred), mos),
        (column, list(mos)),
        (column.T, mos.to_frame()),
        (pred[::-1], mos),
    ]:
        assert mosbounds.score(x, y).tolist() == approx(by_scipy(pred, mos))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [1, 2, 3]), "2 predictions and 3"),
        (([], []), "0 predictions"),
        (([1, np.nan, 2], [1, 2, 3]), "not finite at position 1"),
        ((np.ones((3, 2)), np.ones(6)), "one row or column"),
        ((pd.Series([1, 2], [5, 6]), pd.Series([1, 2])), "same items"),
        ((pd.Series([1, 2], [1, 0]), pd.Series([1, 2]), list("ab")), "different orders"),
        (([1, 2, 3], [1, 2, 3], ["a", None, "b"]), "system of each"),
        (([1, 2, 3], [1, 2, 3], ["a", np.nan, "b"]), "system of each"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        mosbounds.score(*arguments)


@pytest.mark.parametrize("n", [1, 2, 7])
def test_a_constant_has_an_error_but_no_correlation(n):
    found = mosbounds.score([0.1] * n, np.arange(n))
    assert found[:3].isna().all() and found["mse"] == approx(np.mean((np.arange(n) - 0.1) ** 2))


def test_a_mapping_gives_what_compare_gives():
    result = pinned.evaluated()
    item = result.dataset.sel(predictor="mean")
    found = mosbounds.score(item["score"], item["mos"], mapping="logistic4").drop("mse")
    assert found.tolist() == approx(result.table.loc["mean", found.index].tolist())


def test_no_mapping_fits_nothing_and_reverses_nothing():
    test = pinned.study(0).test
    pred = test.items["quality"] + np.random.default_rng(0).normal(0, 0.3, len(test.items))
    scores = pd.DataFrame({"pred": pred, "shifted": pred + 1, "lpips": 6 - pred, "far": 50 * pred})
    result = mosbounds.compare(scores, test, mapping="none", statistic="mse")
    for name, column in scores.items():
        row = result.table.loc[name]
        assert row[["plcc", "srcc", "krcc", "mse", "rmse"]].tolist() == approx(
            by_scipy(column, test.items["mos"])
        )
        assert row["mse_low"] < row["mse"] < row["mse_high"]
    assert result.table["verdict"].tolist() == ["baseline", "worse", "worse", "worse"]
    assert "scores of far lie far from" in repr(result)
    assert not result.reversed and "no mapping" in result.to_html()
    with pytest.raises(InputError, match="nothing is reversed"):
        mosbounds.compare(scores, test, mapping="none", lower_is_better="far")


@pytest.mark.slow
@pytest.mark.parametrize(("votes", "system"), [(None, None), (None, "system"), (3, "system")])
def test_unmapped_floors_count_the_panels_offset(votes, system):
    design, rng = Listening("", 10, 4, 8, votes), np.random.default_rng(0)
    quality, errors, rows = design.quality(rng), [], []
    for _ in range(150):
        test = design.rate(quality, rng)
        scores = pd.DataFrame(
            {"a": quality.ravel() + 3, "b": quality.ravel() - 3}, test.items.index
        )
        options = {"mapping": "none", "statistic": "mse", "groups": "system", "n_resamples": 20}
        result = mosbounds.compare(scores, test, system=system, **options)
        errors.append(
            np.mean((result._draws.candidates.scores[:, 0] - 3 - result._draws.target.mos) ** 2)
        )
        rows.append([result.bounds.mse, *result.table.loc["b", ["gain", "noise_floor"]]])
    floor, gain, noise_floor = np.transpose(rows)
    assert floor.mean() == approx(np.mean(errors), rel=0.15)
    assert noise_floor.mean() == approx(stats.t.ppf(0.975, 7) * gain.std(), rel=0.2)


def test_tuning_without_a_mapping_scores_the_pooled_values_themselves():
    study = pinned.study(0)
    result = mosbounds.tune(study.frames, study.test, "minkowski", mapping="none", statistic="rmse")
    means = [clip.values.mean() for clip in study.frames.values()]
    assert result.settings.held_out_mean == approx(by_scipy(means, study.test.values("mos"))[-1])
