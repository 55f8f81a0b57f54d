import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import mosbounds
from mosbounds.noise.deconvolution import deconvolve
from mosbounds.noise.mos_likelihood import MosLikelihood
from mosbounds.noise.rank_ceilings import _expected
from tests import real_data
from tests.calibration.summaries import ASPECTS
from tests.calibration.ties import tied_test


def test_at_power_one_the_likelihood_is_the_binomials():
    qualities = np.linspace(0.01, 0.99, 50)
    model = MosLikelihood.of_power(1, 5, qualities)
    expected = stats.binom.pmf(9, 12, qualities)
    assert model(np.array([0.75]), np.array([3.0]))[0] == approx(
        expected / expected.max(), abs=2e-3
    )
    assert model.vote_variance == approx(qualities * (1 - qualities) / 4, rel=2e-3)


@pytest.mark.parametrize(("tied_at", "share"), [("top", 0), ("top", 0.8), ("every level", 0.8)])
def test_the_expected_correlations_are_those_of_drawn_qualities(tied_at, share):
    rng = np.random.default_rng(0)
    test = tied_test("BinoVotes", tied_at, share, 6, 150, rng)
    mos, pcc = test.values("mos"), mosbounds.noise_bounds(test).pcc
    qualities = deconvolve(mos, test.values("n_votes"), pcc, test.scale)
    draws = qualities.draw(600, rng).T
    for name, scipys in (("srcc", stats.spearmanr), ("krcc", stats.kendalltau)):
        expected = [getattr(_expected(qualities, x), name) for x in qualities.mixtures]
        simulated = np.mean([scipys(x, mos).statistic for x in draws])
        assert qualities.weights @ expected == approx(simulated, abs=0.004)


def test_ties_count_on_a_scale_without_ends():
    test = tied_test("BinoVotes", "top", 0.8, 8, 800, np.random.default_rng(0))
    votes = mosbounds.read_votes(test.votes.assign(vote=test.votes["vote"] * 0.37 - 1), None)
    oracle = stats.spearmanr(test.items["quality"], test.items["mos"]).statistic
    assert mosbounds.noise_bounds(votes).srcc == approx(oracle, abs=0.03)


@real_data.needs_data
@pytest.mark.parametrize("aspect", ASPECTS)
def test_no_expert_beats_the_ceiling_of_the_other_two(aspect):
    table = pd.read_csv(real_data.DATA / "summeval" / "votes.csv")
    votes = table[table["aspect"] == aspect].filter(like="rater")
    for expert in votes:
        others = votes.drop(columns=expert)
        bounds = mosbounds.noise_bounds(mosbounds.read_votes(others.to_numpy()))
        for name, method in (("pcc", "pearson"), ("srcc", "spearman"), ("krcc", "kendall")):
            assert votes[expert].corr(others.mean(axis=1), method) < getattr(bounds, name)


@pytest.mark.slow
@given(
    n_items=st.integers(3, 40),
    n_votes=st.integers(2, 30),
    lowest=st.floats(1, 5),
    width=st.floats(0, 4),
    scale=st.sampled_from([(1, 5), (0, 10), None]),
)
def test_any_test_has_ordered_rank_ceilings(n_items, n_votes, lowest, width, scale):
    quality = np.linspace(lowest, min(lowest + width, 5), n_items)
    votes = mosbounds.simulate_test(quality, n_votes=n_votes).votes
    bounds = mosbounds.noise_bounds(mosbounds.read_votes(votes, scale))
    for value, low, high in map(bounds.estimate, ("srcc", "krcc")):
        assert 0 <= low <= value <= high <= 1
