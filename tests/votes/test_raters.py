import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mosbounds
from pooling import InputError
from tests import real_data


@real_data.needs_data
@pytest.mark.parametrize("name", ["nflx_public", "nflx_public_last4outliers"])
@pytest.mark.parametrize(("model", "tolerance"), [("bt500", 1e-6), ("p913", 1e-6), ("p910", 0.02)])
def test_reproduces_sureal(name, model, tolerance):
    recovery = mosbounds.recover(real_data.votes(f"nflx/{name}_long.csv"), model)
    items, raters = (
        pd.read_csv(
            real_data.EXPECTED / "sureal" / f"{name}_{model.upper()}_{part}.csv", index_col=0
        )
        for part in ("items", "subjects")
    )
    for column in ["score"] if model == "p910" else ["score", "stderr"]:
        assert recovery.items.loc[items.index, column].tolist() == approx(
            items[column].tolist(), abs=tolerance
        )
    for column in raters.columns.intersection(["rejected", "bias"]):
        assert recovery.raters[column].tolist() == approx(raters[column].tolist(), abs=tolerance)


@real_data.needs_data
def test_p910_on_a_real_sparse_test():
    recovery = mosbounds.recover(real_data.votes("votes/vcc2020_english.csv"))
    assert recovery.converged and recovery.raters["inconsistency"].min() > 0.3


def test_p910_weighs_down_careless_raters_on_a_sparse_test():
    test = mosbounds.simulate_test(n_items=5000, n_raters=100, n_votes=4)
    careless = test.votes["rater"].str.endswith("7")
    random = np.random.default_rng(0).integers(1, 6, len(careless))
    test = test.with_votes(test.votes.assign(vote=test.votes["vote"].mask(careless, random)), "")
    recovery, items = mosbounds.recover(test), test.items
    assert recovery.raters["inconsistency"].nlargest(10).index.str.endswith("7").all()
    errors = [(score - items["quality"]).std() for score in (recovery.items["score"], items["mos"])]
    assert errors[0] < 0.9 * errors[1]


@pytest.mark.parametrize("n_items", [2000, 20_000])
def test_p910_is_nearer_the_truth_than_mos_on_a_sparse_test(n_items):
    test = mosbounds.simulate_test(n_items=n_items, n_raters=270, n_votes=4, rater_bias=0.4)
    recovery, items = mosbounds.recover(test), test.items
    errors = [
        np.mean((score - items["quality"]) ** 2)
        for score in (recovery.items["score"], items["mos"])
    ]
    assert recovery.converged and errors[0] < errors[1]


def test_screening_counts_only_the_items_a_rater_saw_and_ignores_unanimous_ones():
    rng = np.random.default_rng(0)
    votes = 50 + rng.uniform(-10, 10, (400, 25))
    votes[:, 0] = np.r_[[30, 70] * 5, [np.nan] * 390]
    votes[300:, 1:] = 100
    test = mosbounds.read_votes(votes, (0, 100))
    recovery = mosbounds.recover(test, "bt500")
    assert list(recovery.raters.index[recovery.raters["rejected"]]) == ["rater1"]
    assert recovery.screened_test().values("mos") == approx(votes[:, 1:].mean(axis=1))
    assert test.values("mos") == approx(np.nanmean(votes, axis=1))


def test_dmos_within_raters_and_from_summaries():
    table = pd.DataFrame(
        {
            "item": list("abcde"),
            "src": list("xxxyy"),
            "r1": [5, 3, 2, 4, 5],
            "r2": [4, 3, None, 4, 2],
        }
    )
    test = mosbounds.read_votes(table)
    assert mosbounds.dmos(test, ["a", "d"]).items["mos"].to_dict() == {"b": 3.5, "c": 2, "e": 4.5}
    summary = mosbounds.dmos(mosbounds.read_votes(test.items), ["a", "d"]).items
    assert summary.loc["e", ["mos", "mos_var"]].tolist() == [4.5, 4.5 / 2]
    with pytest.raises(InputError, match="y has 0"):
        mosbounds.dmos(test, ["a"])
