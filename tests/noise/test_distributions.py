from functools import reduce

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats

import mosbounds
from mosbounds import BinoMOS, BinoVotes


def test_binomos_is_the_mean_of_binovotes():
    vote = BinoVotes(37, (0, 100), levels=6)
    assert vote.pmf(np.linspace(0, 100, 6)) == approx(stats.binom.pmf(range(6), 5, 0.37))
    masses = reduce(np.convolve, [vote.pmf(np.linspace(0, 100, 6))] * 3)
    mos, values = BinoMOS(37, 3, (0, 100), levels=6), np.linspace(0, 100, 16)
    assert mos.pmf(values) == approx(masses) and mos.pmf(1) == 0
    assert mos.cdf(values) == approx(masses.cumsum()) == mos.cdf(values + 0.1)
    assert mos.ppf(masses.cumsum() - 1e-9) == approx(values) and mos.ppf(0) == 0
    assert (mos.mean(), mos.var(), mos.support()) == (approx(37), approx(37 * 63 / 15), (0, 100))
    draws = mos.rvs(100_000, random_state=0)
    assert (draws.mean(), draws.var()) == approx((37, 37 * 63 / 15), rel=0.02)


def test_vectorised_over_quality():
    votes = BinoVotes([1, 3, 5])
    assert votes.rvs((7, 3), 0)[:, [0, 2]].tolist() == [[1, 5]] * 7
    assert np.array(votes.interval(0.5)).tolist() == [[1, 2, 5], [1, 4, 5]]


def test_over_a_distribution_of_qualities():
    mixed, values = BinoMOS(stats.beta(2, 3, 1, 4), 5), np.linspace(1, 5, 21)
    assert mixed.pmf(values) == approx(stats.betabinom.pmf(range(21), 20, 2, 3), abs=1e-7)
    discrete = BinoMOS(stats.randint(2, 4), 5)
    assert discrete.pmf(values) == approx(BinoMOS([[2], [3]], 5).pmf(values).mean(axis=0))


def test_simulated_tests_have_the_asked_bias_and_gaps():
    test = mosbounds.simulate_test(np.full(400, 3), n_votes=300, rater_bias=0.4, missing=0.25)
    assert len(test.votes) / 120_000 == approx(0.75, abs=0.01)
    assert test.votes.groupby("rater")["vote"].mean().std() == approx(0.4, abs=0.05)


@pytest.mark.parametrize("mos", [1.2, 2.5, 3, 4.9])
def test_max_entropy_against_a_direct_optimisation(mos):
    constraint = optimize.LinearConstraint([[1] * 5, range(1, 6)], [1, mos], [1, mos])
    best = optimize.minimize(
        lambda p: p @ np.log(p),
        np.full(5, 0.2),
        bounds=[(1e-9, 1)] * 5,
        constraints=constraint,
        tol=1e-12,
    )
    assert mosbounds.max_entropy(mos) == approx(best.x, abs=1e-4)


def test_confidence_and_its_split():
    masses = np.random.default_rng(0).dirichlet(np.ones(5), 10)
    table = mosbounds.rating_confidence(masses, med_weight=2)

    def distance(p, q):
        return stats.energy_distance(range(5), range(5), p, q) / 2**0.5

    for p, row in zip(masses, table.itertuples(), strict=True):
        assert row.dud == approx(distance(p, np.ones(5)))
        assert row.med == approx(distance(p, mosbounds.max_entropy(p @ np.arange(1, 6))))
        assert row.confidence == approx(row.dud + 2 * row.med)
    assert set(table.index[table["confident"]]) == set(table["confidence"].nlargest(6).index)


def test_true_distributions_score_at_the_sampling_floor():
    test = mosbounds.simulate_test(n_items=4000, n_votes=5)
    truth = pd.DataFrame(BinoVotes(test.items[["quality"]]).pmf(range(1, 6)), test.items.index)
    score = mosbounds.score_distributions(truth.iloc[::-1], test)
    assert score["rms_distance"] == approx(score["rms_floor"], rel=0.03)
    assert (
        mosbounds.score_distributions(truth * 0 + 0.2, test)["rms_distance"]
        > 2 * score["rms_floor"]
    )
