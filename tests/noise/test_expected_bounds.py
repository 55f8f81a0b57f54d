import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import mosbounds
from pooling import InputError


@pytest.mark.parametrize(
    ("options", "mse", "pcc"),
    [
        ({"n_votes": 15}, 0.0444444, 0.9837388),
        ({"n_votes": [1, 4, 24]}, [2 / 3, 1 / 6, 1 / 36], [0.816497, 0.942809, 0.989743]),
        ({"n_votes": 15, "quality": stats.triang(0.5, 1, 4)}, 0.0555556, 0.9607689),
        ({"n_votes": 16, "vote_var": 0.64}, 0.04, (4 / 3 / (4 / 3 + 0.04)) ** 0.5),
    ],
)
def test_worked_values(options, mse, pcc):
    assert mosbounds.mse_bound(scale=(1, 5), **options) == approx(mse, abs=5e-7)
    assert mosbounds.pcc_bound(scale=(1, 5), **options) == approx(pcc, abs=5e-7)


def test_against_a_simulated_oracle():
    rng = np.random.default_rng(0)
    quality = stats.beta(2, 3, 0, 10)
    truth = quality.rvs(400_000, rng)
    mos = rng.binomial(30, truth / 10) / 3
    for known in ({"quality": quality}, {"mos": mos}):
        assert mosbounds.pcc_bound(3, (0, 10), **known) == approx(
            np.corrcoef(truth, mos)[0, 1], abs=1e-3
        )
        assert mosbounds.mse_bound(3, (0, 10), **known) == approx(
            np.mean((truth - mos) ** 2), rel=0.01
        )


def test_sliders_have_seven_effective_levels():
    assert mosbounds.pcc_bound(10, (0, 100)) == approx(mosbounds.pcc_bound(10, (1, 7)))
    assert mosbounds.pcc_bound(10, (0, 100), levels=5) == approx(mosbounds.pcc_bound(10))


@given(st.floats(0.85, 0.9999))
def test_votes_needed_is_the_fewest_that_suffice(target):
    n = mosbounds.votes_needed(pcc=target)
    assert mosbounds.pcc_bound(n - 1) < target <= mosbounds.pcc_bound(n) + 1e-12


def test_votes_needed_from_a_pilot_and_at_an_exact_target():
    assert mosbounds.votes_needed(mse=mosbounds.mse_bound(15)) == 15
    pilot = mosbounds.noise_bounds(mosbounds.simulate_test(n_items=5000, n_votes=6))
    assert mosbounds.votes_needed(pcc=0.99, pilot=pilot) == approx(25, abs=1)


def test_no_reliable_spread_is_said():
    with pytest.warns(UserWarning, match="no reliable"):
        assert mosbounds.pcc_bound(4, mos=[3, 3.25, 3]) == 0


@pytest.mark.parametrize(
    "options",
    [
        {"n_votes": 0},
        {"scale": (5, 1)},
        {"levels": 1},
        {"mos": [1, 7]},
        {"quality": stats.norm(3, 2)},
    ],
)
def test_refusals(options):
    with pytest.raises(InputError):
        mosbounds.pcc_bound(**{"n_votes": 5, **options})


def test_heavy_libraries_wait_for_their_first_use():
    code = "import sys, mosbounds.cli.app; mosbounds.pcc_bound(15); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "scipy", "xarray", "matplotlib"} & set(loaded)
