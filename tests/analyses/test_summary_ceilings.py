"""Ceilings of tables of MOS, and of DMOS."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mosbounds
from mosbounds.noise.summary_floor import TYPICAL
from tests import real_data
from tests.calibration import summaries
from tests.calibration.summaries import FORMS, cut_down
from tests.cli.test_commands import csv, run


@pytest.fixture(scope="module")
def votes():
    test = mosbounds.simulate_test(n_items=120, n_votes=20, rater_bias=0.4)
    test.items["src"] = np.arange(120) // 10
    return test


@pytest.mark.slow
@real_data.needs_data
def test_the_constants_are_those_of_the_public_tests():
    for stored, found in zip(TYPICAL, summaries.typical(), strict=True):
        assert stored == approx(found, abs=0.005)


@pytest.mark.parametrize(
    ("n_votes", "design"),
    [
        ([24] * 200, "shared"),
        ([24, 24, 23, 22] * 50, "shared"),
        ([24] * 198 + [48, 48], "shared"),  # two items were shown twice
        ([8] * 1000, "separate"),
        ([5, 8, 12, 6] * 50, "separate"),
    ],
)
def test_the_likelier_design_follows_from_the_counts_and_the_size(n_votes, design):
    items = mosbounds.simulate_test(n_items=len(n_votes), n_votes=n_votes).items
    test = mosbounds.read_votes(items[FORMS["MOS and sd"]])
    assert test.panel_design == (design, False) == test.subset(items.index[:50]).panel_design


@pytest.mark.parametrize("form", FORMS)
def test_an_unstated_design_gets_the_likelier_estimate_and_both_intervals(votes, form):
    unstated, shared, separate = (
        mosbounds.noise_bounds(cut_down(votes, form, panel=x)) for x in (None, "shared", "separate")
    )
    assert unstated.pcc == shared.pcc > separate.pcc >= unstated.published.pcc
    assert (unstated.pcc_low, unstated.pcc_high) == approx((separate.pcc_low, shared.pcc_high))
    assert shared.pcc_low > unstated.pcc_low and separate.pcc_high < unstated.pcc_high
    text = " ".join(unstated.to_text().split())
    assert f"gives a PCC ceiling of {unstated.published.pcc:.4f}" in text and "--panel" in text
    assert "--panel" not in shared.to_text()


def test_separate_panels_with_spreads_give_the_papers_bounds(votes):
    bounds = mosbounds.noise_bounds(cut_down(votes, "MOS and sd", panel="separate"))
    assert bounds.estimate("pcc") == mosbounds.noise_bounds(votes, "data").estimate("pcc")


def test_an_unmapped_predictor_pays_for_the_biases_and_noise_floors_keep_them(votes):
    test, scores = cut_down(votes, "MOS and sd"), votes.items[["quality"]].assign(b=np.arange(120))
    scores.columns = ["a", "b"]
    default, paper = (
        mosbounds.compare(scores, test, mapping="none", method=x) for x in ("auto", "data")
    )
    assert default.bounds.mse == approx(paper.bounds.mse) and default.bounds.pcc > paper.bounds.pcc
    assert default.table["noise_floor"].equals(paper.table["noise_floor"])


@pytest.mark.slow
def test_a_share_of_the_ceiling_is_as_unsure_as_the_ceiling():
    votes = mosbounds.simulate_test(n_items=1500, n_votes=3)
    noise = np.random.default_rng(1).normal(0, 1, 1500)
    scores = pd.DataFrame({"a": votes.items["quality"] + noise})
    result = mosbounds.compare(scores, cut_down(votes, "bare MOS"), groups="none", mapping="linear")
    row, (least, most) = result.table.iloc[0], result.bounds._assumed_pcc_range
    assert row["of_ceiling_low"] < row["plcc"] / most < row["plcc"] / least < row["of_ceiling_high"]


def test_the_panel_in_the_shell(votes):
    votes.items[FORMS["MOS and sd"]].assign(clip_group=votes.items["src"]).to_csv("mos.csv")
    expected = mosbounds.noise_bounds(cut_down(votes, "MOS and sd", panel="separate")).table
    found = csv("bounds mos.csv --panel separate --group clip_group")
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    assert "shared, separate" in run("bounds mos.csv --panel one", 2).stderr


def test_fresh_panels_move_a_sources_dmos_together_by_its_references_noise(votes):
    summary = cut_down(votes, "MOS and sd")
    references = list(votes.items.index[::10])
    target = mosbounds.noise_bounds(mosbounds.dmos(summary, references))._target
    shifts = target.panel_shifts(np.eye(target.n_noises))
    contrasts = np.kron(np.eye(12), np.c_[-np.ones(9), np.eye(9)])
    noise = votes.values("vote_var") / 20
    assert shifts.T @ shifts == approx(contrasts * noise @ contrasts.T, abs=1e-9)


def test_the_panels_offset_stays_out_of_an_unmapped_dmos(votes):
    test = mosbounds.dmos(cut_down(votes, "MOS and sd", panel="shared"), votes.items.index[::10])
    scores = pd.DataFrame({"a": test.items["mos"].round()})
    floor = mosbounds.compare(scores, test, mapping="none").bounds.mse
    assert floor == approx(test.items["mos_var"].mean() * (1 - TYPICAL.bias_share))


def test_two_sources_give_a_floor_on_the_scale_and_say_why_it_is_so_unsure():
    table = pd.DataFrame({"mos": [1.5, 1.6, 2, 4.5], "src": list("aabb")})
    bounds = mosbounds.noise_bounds(mosbounds.read_votes(table, n_votes=10))
    assert bounds.mse_high <= 4 and "So few make them wide" in " ".join(bounds.to_text().split())


def test_plans_without_data_give_the_range_of_the_known_tests():
    known = mosbounds.known_tests().dropna(subset=["n_votes", "scale_low"]).index
    needed = [mosbounds.votes_needed(pcc=0.99, pilot=name) for name in known]
    assert f"{min(needed)} to {max(needed)}" in " ".join(run("plan --pcc 0.99").stdout.split())
    worst = mosbounds.known_tests().loc["avt_vr_long_2"]
    text = " ".join(run(f"bounds --n-votes {worst['n_votes']:g}").stdout.split())
    assert f"ceilings from {worst['pcc']:.3f} to" in text


@pytest.mark.parametrize("name", ["live_yt_hfr", "waterloo_sqoe4", "waterloo_sqoe4_phone"])
def test_known_tests_say_where_they_are_not_of_the_published_mos(name):
    assert "raw votes" in mosbounds.known_tests().loc[name, "note"]
    assert "raw votes" in run(f"bounds --known {name}").stdout
