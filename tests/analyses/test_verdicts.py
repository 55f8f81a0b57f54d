"""The two answers, equivalence, and the adjustments."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import mosbounds
from mosbounds import InputError
from tests import pinned, real_data
from tests.calibration.designs import Design


@pytest.fixture(scope="module")
def drawn():
    return Design(8).draw((1, 0.5, 0.8, 0.97, 1, 1.03, 1.2, 2), np.random.default_rng(3))


def compared(drawn, **options):
    return mosbounds.compare(*drawn, mapping="linear", n_resamples=300, **options)


def test_pairs_default_to_the_false_discovery_rate_and_a_baseline_to_holm(drawn):
    result = compared(drawn)
    pairs, gains = result.pairwise(), result.table.drop("0").sort_values("p_value")
    assert pairs["p_adjusted"].tolist() == approx(stats.false_discovery_control(pairs["p_value"]))
    holm = np.maximum.accumulate(gains["p_value"] * np.arange(7, 0, -1)).clip(upper=1)
    assert gains["p_adjusted"].tolist() == approx(holm.tolist())
    for table in (result.pairwise("none"), compared(drawn, adjust="none").table):
        assert table["p_adjusted"].equals(table["p_value"])
    with pytest.raises(InputError, match="holm, fdr, none"):
        result.pairwise("bonferroni")


def test_the_verdict_here_is_the_gain_against_its_floor_adjusted(drawn):
    pairs = compared(drawn).pairwise("none")
    assert (pairs["verdict_here"] == "better").equals(pairs["gain"] > pairs["noise_floor"])
    p = 2 * stats.t.sf(pairs["gain"] / pairs["noise_floor"] * stats.t.ppf(0.975, 14), 14)
    order = np.argsort(p)
    passes = np.maximum.accumulate(p[order] * np.arange(28, 0, -1)) < 0.05
    settled = compared(drawn).pairwise("holm")["verdict_here"].iloc[order] == "better"
    assert settled.tolist() == passes.tolist() and 0 < passes.sum() < (p < 0.05).sum()


def test_twins_tie_here():
    here = pinned.evaluated().table["verdict_here"]
    assert here[["mean", "cumulative_quality", "worst_window"]].tolist() == [
        "baseline",
        "tie",
        "better",
    ]


def test_a_margin_makes_small_gains_equivalent_and_leaves_shown_ones(drawn):
    plain, table = compared(drawn).table, compared(drawn, margin=0.1).table
    inside = (plain["gain_low"] > -0.1) & (plain["gain_high"] < 0.1)
    is_open = plain["verdict"].isin(["unresolved", "within noise"])
    assert (table["verdict"] == "equivalent").equals(inside & is_open)
    assert 0 < (inside & is_open).sum() < is_open.sum()
    assert "equivalent" in set(mosbounds.plan(compared(drawn, margin=0.1))["verdict"])
    with pytest.raises(InputError, match="margin"):
        compared(drawn, margin=0)


@real_data.needs_data
def test_most_pairs_of_real_metrics_are_settled():
    pairs = mosbounds.compare(*real_data.avt_nvc()).pairwise()
    assert len(pairs) == 78 and (pairs["verdict_here"] != "tie").sum() >= 65
    assert (pairs["verdict"] == "better").sum() >= 12
