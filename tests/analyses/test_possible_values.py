"""No interval, plan or label says what cannot be."""

import numpy as np
import pytest
from pytest import approx

import mosbounds
import pooling
from pooling import InputError
from tests import real_data
from tests.calibration.designs import Design


@pytest.mark.parametrize("statistic", ["plcc", "srcc", "krcc", "rmse"])
@pytest.mark.parametrize("groups", [2, 3, 6])
def test_gains_stay_in_range(statistic, groups):
    design, results = Design(groups, statistic=statistic), {}
    for seed in range(2):
        scores, test = design.draw((1, 0.1, 15), np.random.default_rng(seed))
        test.items["src"] += 10 * seed
        results[seed] = result = design.result(scores, test, 0)
        assert result.table["rmse_high"].max() <= 2  # half the scale
    for table in (result.table, result.pairwise(), mosbounds.benchmark(results).table):
        assert table[["gain_low", "gain_high"]].abs().max(axis=None) <= 1 + (statistic == "rmse")
        assert table["gain"].between(table["gain_low"], table["gain_high"]).all()


@real_data.needs_data
def test_real_gains_stay_in_range():
    result = mosbounds.compare(*real_data.avt_nvc())
    assert result.pairwise()["gain_high"].max() <= 1


@pytest.mark.parametrize("statistic", ["plcc", "srcc", "rmse"])
def test_a_plan_asks_for_no_gain_past_perfection(statistic):
    scores, test = Design(3, votes=24).draw((0.05, 0.3, 8), np.random.default_rng(1))
    result = mosbounds.compare(scores, test, statistic=statistic)
    baseline, detectable = (
        result.table.loc["0", statistic],
        mosbounds.plan(result)["detectable_gain"],
    )
    assert (detectable.dropna() < (baseline if statistic == "rmse" else 1 - baseline)).all()
    assert np.isnan(detectable["2"]) or statistic == "rmse"


def test_a_bound_is_asked_for_by_its_name():
    bounds = mosbounds.noise_bounds(mosbounds.simulate_test())
    assert bounds.estimate("plcc") == bounds.estimate("pcc") == approx(bounds.table.iloc[0, :3])
    with pytest.raises(InputError, match="Unknown bound 'mae'"):
        bounds.estimate("mae")


def test_a_rule_labels_only_the_scores_that_it_gave():
    study = mosbounds.simulate_study(n_sources=4)
    scores = pooling.pool(study.frames, ["mean", "percentile", "minkowski"]).iloc[:4:-1]
    scores["percentile"] = pooling.pool(study.frames, "percentile(p=50)").iloc[:, 0]
    result = mosbounds.compare(scores, study.test, drop_unmatched=True, n_resamples=20)
    assert result.rules == {"mean": "mean", "minkowski": "minkowski(p=2)"}
    assert "p=5" not in result.to_text("json") + result.to_html()
