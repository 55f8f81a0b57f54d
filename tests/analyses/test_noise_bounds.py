import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from statsmodels.formula.api import ols

import mosbounds
from mosbounds.noise.variance_curve import LAB_CURVE
from pooling import InputError
from tests import real_data
from tests.calibration import variance_curve
from tests.calibration.systems import Listening


@real_data.needs_data
@pytest.mark.parametrize(
    ("options", "mse", "pcc"),
    [
        ({"method": "binovotes"}, 0.0228304, 0.9908945),
        ({"borrow": 0.64}, 0.0220690, 0.9911996),
        ({"method": "data"}, 0.0171772, 0.9931570),
        ({}, 0.0128443, 0.9948875),
    ],
)
def test_worked_values(options, mse, pcc):
    bounds = mosbounds.noise_bounds(real_data.avt_test(), **options)
    assert (bounds.mse, bounds.pcc) == approx((mse, pcc), abs=6e-8)


@pytest.mark.slow
@real_data.needs_data
def test_real_crowd_and_slider_tests():
    assert mosbounds.noise_bounds(
        real_data.votes("votes/vcc2020_english.csv"), "data"
    ).pcc == approx(0.9275, abs=5e-5)
    for name in ("codec_mushra", "waterloo_sqoe4"):
        ceilings = mosbounds.bounds_table(real_data.votes(f"votes/{name}.csv"))["pcc"]
        assert ceilings["binovotes"] == approx(ceilings["data"], abs=0.015)
    levels = mosbounds.check_vote_model(
        real_data.votes("votes/waterloo_sqoe4.csv")
    ).effective_levels
    assert levels == approx(7.2, abs=0.05)


@real_data.needs_data
def test_the_built_in_curve_is_the_scripts():
    assert vars(variance_curve.fit()[0]) == approx(vars(LAB_CURVE), abs=1e-4)


@pytest.mark.parametrize("missing", [0, 0.4])
def test_residual_variance_is_that_of_the_two_way_model(missing):
    test = mosbounds.simulate_test(n_items=30, n_votes=8, rater_bias=0.5, missing=missing)
    fit, panel = ols("vote ~ C(item) + C(rater)", test.votes).fit(), test.panel
    assert (panel.degrees_of_freedom, (panel.residuals**2).sum()) == approx((fit.df_resid, fit.ssr))
    if not missing:
        assert mosbounds.noise_bounds(test).mse == approx(fit.mse_resid / 8)


def gaussian_test(rng, n_repeats, panels):
    """Votes with rater bias, a lasting opinion of each item, and fresh noise in each repeat."""
    quality, bias = rng.uniform(40, 60, 300), rng.normal(0, 6, 5 * panels)
    item, slot = np.divmod(np.arange(1500), 5)
    rater = slot + 5 * (item % panels)
    opinion = quality[item] + bias[rater] + rng.normal(0, 3, 1500)
    cell = np.repeat(np.arange(1500), n_repeats(1500))
    votes = {
        "item": item[cell],
        "rater": rater[cell],
        "vote": opinion[cell] + rng.normal(0, 4, len(cell)),
    }
    test = mosbounds.read_votes(pd.DataFrame(votes), scale=(0, 100))
    test.items["system"] = np.arange(300) % 30
    return test, test.items["mos"] - quality


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n_repeats", "panels", "system"),
    [
        (lambda n: np.full(n, 3), 1, None),
        (lambda n: 1 + 3 * (np.arange(n) % 7 == 0), 1, None),
        (lambda n: np.ones(n, int), 10, None),
        (lambda n: np.ones(n, int), 10, "system"),
    ],
    ids=["repeats", "uneven repeats", "disjoint panels", "systems"],
)
def test_the_raters_floor_is_the_true_noise_around_the_common_offset(n_repeats, panels, system):
    rng, floors, truths = np.random.default_rng(0), [], []
    for _ in range(60):
        test, errors = gaussian_test(rng, n_repeats, panels)
        floors.append(mosbounds.noise_bounds(test, system=system).mse)
        truths.append((errors.groupby(test.items[system]).mean() if system else errors).var())
    assert np.mean(floors) == approx(np.mean(truths), rel=0.03 if panels == 1 else 0.12)


def test_the_system_floor_is_the_interaction_of_the_system_by_rater_table():
    design, rng = Listening("", 8, 5, 6, by_content=6), np.random.default_rng(0)
    test = design.rate(design.quality(rng), rng)
    votes = test.votes.join(test.items["system"], on="item")
    means = votes.groupby(["system", "rater"], as_index=False)["vote"].mean()
    interaction = ols("vote ~ C(system) + C(rater)", means).fit().mse_resid
    assert mosbounds.noise_bounds(test, system="system").mse == approx(interaction / 6)
    assert "rater-by-system" in " ".join(
        mosbounds.noise_bounds(test, "data", system="system").notes
    )


@pytest.mark.parametrize("seed", range(30))
def test_small_ragged_tests_have_a_system_floor(seed):
    test = mosbounds.simulate_test(n_items=9, n_votes=3, n_raters=5, missing=0.4, rng=seed)
    test.items["system"] = np.arange(9) % (3 + seed % 5)
    bounds = mosbounds.noise_bounds(test, system="system")
    assert bounds.table.notna().all(axis=None) and 0 < bounds.mse < 4


def test_one_vote_items_add_noise():
    test = mosbounds.read_votes(np.array([[1, 2], [4, 5], [3, np.nan]]), scale=None)
    assert mosbounds.noise_bounds(test, "data").mse == approx((0.25 + 0.25 + 0.5) / 3)


@pytest.mark.parametrize("method", ["raters", "data"])
def test_one_vote_items_at_the_ends_add_less_noise_than_the_others(method):
    quality, errors = np.linspace(1, 5, 2000), []
    for seed in range(8):
        n_votes = np.where(np.abs(quality - 3) > 1.2, 1, 5)
        test = mosbounds.simulate_test(quality, n_votes=n_votes, n_raters=40, rng=seed)
        oracle = np.corrcoef(quality, test.items["mos"])[0, 1]
        errors.append(mosbounds.noise_bounds(test, method).pcc - oracle)
    assert np.mean(errors) == approx(0, abs=0.005)


def test_the_interval_is_a_jackknife_over_sources():
    rng, source = np.random.default_rng(0), np.arange(120) // 20
    quality = np.clip(
        3 + np.array([0.2, 0.3, 0.4, 0.6, 1, 1.5])[source] * rng.normal(size=120), 1, 5
    )
    test = mosbounds.simulate_test(quality, rng=rng)
    test.items["scene"] = source
    left_out = [mosbounds.noise_bounds(test.subset(source != k), "data").pcc for k in range(6)]
    half_width = 1.1 * stats.t.ppf(0.975, 5) * np.sqrt(5 * np.var(np.log(1 - np.square(left_out))))
    bounds = mosbounds.noise_bounds(test, "data")
    assert np.log((1 - bounds.pcc**2) / (1 - bounds.pcc_high**2)) == approx(half_width)
    assert "6 values of scene" in bounds.to_text()
    assert mosbounds.noise_bounds(test, "data", groups="none").pcc_low > bounds.pcc_low + 0.01
    scores = pd.DataFrame({"a": quality}, test.items.index)
    assert mosbounds.compare(scores, test, method="data").bounds.pcc_low == bounds.pcc_low


def test_auto_takes_the_best_method_that_applies():
    test = mosbounds.simulate_test()
    summary = test.items[["mos", "vote_var", "n_votes"]]
    spread = mosbounds.noise_bounds(mosbounds.read_votes(summary))
    assert (spread.method, spread.published.method) == ("summary", "data")
    bare = mosbounds.noise_bounds(mosbounds.read_votes(summary["mos"], n_votes=24))
    assert bare.method == "summary" and bare.table["pcc_binovotes"].item() == approx(
        mosbounds.pcc_bound(24, mos=summary["mos"])
    )
    with pytest.raises(InputError, match="n_votes="):
        mosbounds.noise_bounds(mosbounds.read_votes(summary["mos"]))


def test_borrowing_from_another_test_on_another_scale():
    lender = mosbounds.simulate_test(n_items=3000, scale=(0, 100), levels=5, rng=1)
    test = mosbounds.simulate_test(n_items=3000, n_votes=20)
    assert mosbounds.noise_bounds(test, borrow=lender).mse == approx(
        mosbounds.mse_bound(20), rel=0.04
    )


def test_subsets():
    test = mosbounds.simulate_test(n_items=42)
    test.items["codec"] = ["x"] * 40 + ["y"] * 2
    table = mosbounds.bounds_table(test, by="codec")
    first = mosbounds.read_votes(test.votes.iloc[: 40 * 24])
    assert table.loc["x", "pcc"] == approx(mosbounds.noise_bounds(first).pcc)
    assert "Fewer than 3" in table.loc["y", "note"]


@pytest.mark.parametrize(
    ("votes", "ceiling"),
    [([[1, 5], [5, 1], [2, 4.5]], 0), ([[3, 3]] * 3, 0), ([[1, 1], [2, 2], [4, 4]], 1)],
)
def test_degenerate_tests_give_no_nan(votes, ceiling):
    bounds = mosbounds.noise_bounds(mosbounds.read_votes(np.array(votes)))
    assert (bounds.pcc, bounds.srcc, bounds.krcc) == (ceiling,) * 3 and bounds.table.notna().all(
        axis=None
    )
    assert ("no reliable" in bounds.to_text().replace("\n", " ")) == (ceiling == 0)
