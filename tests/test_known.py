"""The figures that ship are those of the data, and the names work where a test does."""

from functools import partial

import numpy as np
import pytest
from pytest import approx

import mosbounds
from mosbounds.noise.known import all_known
from tests import known, real_data
from tests.cli.test_commands import csv, run


@pytest.mark.slow
@real_data.needs_data
def test_every_known_tests_figures_follow_from_the_data():
    assert list(all_known()) == list(known.TESTS)
    for name, stored in all_known().items():
        found = known.figures(name)._asdict()
        for field, value in stored._asdict().items():
            is_simulated = field in ("srcc", "krcc")  # NumPy may change its random streams
            close = partial(approx, rel=5e-3 if is_simulated else 1e-5, nan_ok=True)
            assert found[field] == (value if isinstance(value, str) else close(value)), (
                name,
                field,
            )


def test_the_docs_have_the_same_figures():
    assert known.docs_table() in (real_data.ROOT / "docs" / "known-tests.md").read_text("utf-8")


@real_data.needs_data
def test_a_name_stands_for_its_test():
    own, lender = mosbounds.simulate_test(), real_data.votes("votes/nisqa.csv")
    by_name, by_data = (mosbounds.noise_bounds(own, borrow=x).mse for x in ("NISQA", lender))
    assert by_name == approx(by_data, rel=1e-5)
    needed = mosbounds.votes_needed(pcc=0.99, pilot=mosbounds.noise_bounds(lender))
    assert mosbounds.plan("nisqa").loc[0.99, "votes_needed"] == needed


def test_in_the_shell():
    row = csv("bounds --known KonIQ-10k").loc["koniq10k"]
    assert (
        row["n_items"] == 10073
        and row["pcc"] == approx(0.9948, abs=1e-4)
        and "KonIQ" in row["credit"]
    )
    assert len(csv("bounds --known all --report r.html")) == len(mosbounds.known_tests())
    assert "nisqa_val_live" in run("bounds --known nisqua", 2).stderr
    needed = [csv(f"plan {x} --pcc 0.99")["votes_needed"].iloc[0] for x in ("bvcc", "--known bvcc")]
    assert needed == [mosbounds.votes_needed(pcc=0.99, pilot="bvcc")] * 2
    np.savetxt(
        "mos.csv",
        np.c_[np.arange(9), np.linspace(1, 5, 9)],
        "%g",
        ",",
        header="item,mos",
        comments="",
    )
    assert csv("bounds mos.csv --n-votes 8 --borrow nisqa").index[0] == "borrowed"
    summary = csv("bounds --n-votes 8 --mos-mean 3 --mos-var 0.8 --report r.html")["pcc"].iloc[0]
    assert summary == approx(mosbounds.pcc_bound(8, mos_mean=3, mos_var=0.8))
    with pytest.raises(mosbounds.InputError, match="does not tell the variance"):
        mosbounds.noise_bounds(mosbounds.simulate_test(), borrow="bvcc")
