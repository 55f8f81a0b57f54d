"""The GSD, bounds under it and from summary figures, and the comparison of vote models."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import mosbounds
from mosbounds import GSD, BinoVotes, InputError, mse_bound, pcc_bound
from tests import real_data

LEVELS = np.arange(1, 6)


def test_the_authors_values():
    narrow, wide = GSD([[3.3], [2.0]], [[0.9], [0.5]]).pmf(LEVELS)
    assert narrow == approx([0.015728, 0.085117, 0.535279, 0.311178, 0.052698], abs=1e-6)
    assert wide == approx([0.492188, 0.218750, 0.140625, 0.093750, 0.054688], abs=1e-6)


@given(st.floats(0, 1), st.floats(0, 1), st.sampled_from([2, 3, 5, 11]))
def test_it_has_its_mean_and_its_variance(share, rho, top):
    psi = 1 + share * (top - 1)
    votes, least, most = (
        GSD(psi, rho, (1, top)),
        (np.ceil(psi) - psi) * (psi % 1),
        (psi - 1) * (top - psi),
    )
    assert votes.cdf(top) == approx(1) and votes.mean() == approx(psi)
    assert votes.var() == approx(rho * least + (1 - rho) * most, abs=1e-9)


def test_binovotes_and_the_beta_binomial_are_special_cases():
    quality = np.array([[1], [1.4], [3], [4.75], [5]])
    assert GSD(quality, None).pmf(LEVELS) == approx(BinoVotes(quality).pmf(LEVELS))
    wide = stats.betabinom(4, 1.5, 2.5, loc=1)
    psi = wide.mean()
    rho = (3.75 - wide.var()) / (3.75 - 0.25)
    assert GSD(psi, rho).pmf(LEVELS) == approx(wide.pmf(LEVELS))


def test_scipys_habits():
    votes = GSD(55, 0.85, (0, 100), levels=5)
    oracle = stats.rv_discrete(values=(25 * np.arange(5), votes.pmf(25 * np.arange(5))))
    x, q = [-1, 0, 30, 50, 100], [0.01, 0.3, 0.5, 0.99]
    for method, at in (("pmf", x), ("cdf", x), ("sf", x), ("ppf", q), ("interval", 0.9)):
        assert getattr(votes, method)(at) == approx(getattr(oracle, method)(at))
    assert votes.rvs(20_000, random_state=0).std() == approx(votes.std(), rel=0.03)
    assert GSD([2, 3, 4], 0.8).rvs(random_state=0).shape == (3,)
    assert GSD(stats.uniform(1, 4), 0.9).var() == approx(4 / 3 + mse_bound(1, rho=0.9), rel=1e-4)
    with pytest.raises(InputError, match="rho="):
        GSD(3, 1.2)


@pytest.mark.parametrize("n_votes", [1, 3, 12])
def test_bounds_under_the_gsd_are_what_true_quality_scores(n_votes):
    items = mosbounds.simulate_test(n_items=30_000, n_votes=n_votes, rho=0.9).items
    floor, mos = ((items["mos"] - items["quality"]) ** 2).mean(), items["mos"]
    for known in ({}, {"mos": mos}, {"mos_mean": mos.mean(), "mos_var": mos.var()}):
        assert mse_bound(n_votes, rho=0.9, **known) == approx(floor, rel=0.04)
        assert pcc_bound(n_votes, rho=0.9, **known) == approx(mos.corr(items["quality"]), abs=0.004)


def test_votes_needed_under_the_gsd():
    needed = mosbounds.votes_needed(pcc=0.99, rho=[0.9, 0.5])
    assert (pcc_bound(needed, rho=[0.9, 0.5]) >= 0.99).all()
    assert (pcc_bound(needed - 1, rho=[0.9, 0.5]) < 0.99).all()


def test_summary_figures_give_what_the_values_do():
    mos = mosbounds.simulate_test(n_items=40, n_votes=6).items["mos"]
    summary = {"mos_mean": mos.mean(), "mos_var": mos.var()}
    for more in ({}, {"vote_var": 0.64}):
        assert pcc_bound(6, **summary, **more) == approx(pcc_bound(6, mos=mos, **more))
    assert mse_bound(6, **summary) == approx(((mos.mean() - 1) * (5 - mos.mean()) - mos.var()) / 23)
    for wrong in (
        {"mos_mean": 3},
        {"mos_mean": 3, "mos_var": 9},
        {"mos": mos, **summary},
        {"rho": 1, "vote_var": 1},
    ):
        with pytest.raises(InputError):
            pcc_bound(6, **wrong)


def test_likelihoods_are_of_the_histogram_given_its_total():
    test = mosbounds.simulate_test(n_items=12, n_votes=4, rho=0.7)
    models, sequences = (
        mosbounds.check_vote_model(test).models,
        np.array(list(product(LEVELS, repeat=4))),
    )
    qualities = np.linspace(1, 5, 401)[:, None]
    by_name = {
        "binovotes": (BinoVotes(qualities).pmf(LEVELS), 1e-9),
        "gsd": (GSD(qualities, models["rho"]["gsd"]).pmf(LEVELS), 5e-3),
        "max_entropy": (mosbounds.max_entropy(qualities[:, 0]), 1e-9),
    }
    for name, (masses, tolerance) in by_name.items():
        total, chances = 0, masses[:, sequences - 1].prod(axis=2).mean(axis=0)
        for votes in test.votes["vote"].to_numpy().reshape(-1, 4):
            is_same = (np.sort(sequences) == np.sort(votes)).all(axis=1)
            total += np.log(
                chances[is_same].sum() / chances[sequences.sum(axis=1) == votes.sum()].sum()
            )
        assert models["log_likelihood"][name] == approx(total, rel=tolerance)
    assert models["aic"]["gsd"] == approx(2 - 2 * models["log_likelihood"]["gsd"])


def test_the_check_says_which_model_fits_and_what_that_does_to_the_ceiling():
    test = mosbounds.simulate_test(n_items=200, n_votes=8, rho=0.93)
    check = mosbounds.check_vote_model(test)
    assert check.models["fits"].to_dict() == {"gsd": True, "binovotes": False, "max_entropy": False}
    assert check.models["pcc"]["gsd"] == approx(mosbounds.noise_bounds(test).pcc, abs=0.002)
    assert check.models["pcc"]["binovotes"] == approx(
        mosbounds.noise_bounds(test, "binovotes").pcc, abs=5e-4
    )
    assert "the GSD fits" in " ".join(repr(check).split())
    summary = mosbounds.check_vote_model(
        mosbounds.read_votes(test.items[["mos", "vote_var", "n_votes"]])
    )
    assert "not compared" in repr(summary)


@real_data.needs_data
def test_a_mean_count_overstates_nisqas_ceiling():
    items = real_data.votes("votes/nisqa.csv").items
    as_printed = pcc_bound(
        items["n_votes"].mean(), mos_var=items["mos"].var(), vote_var=items["vote_var"].mean()
    )
    assert as_printed == approx(0.963, abs=5e-4)
