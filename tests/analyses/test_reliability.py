"""Reliability against the literal definitions, and against R's psych and krippendorff."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mosbounds
from mosbounds import InputError, reliability
from tests import real_data


def values(test, **options):
    return reliability(test, groups="none", **options).table["value"]


def literal_alpha(votes, ordinal):
    """From the coincidences of different raters' votes. Each vote counts once."""
    units = [x for _, x in votes.groupby("item") if x["rater"].nunique() > 1]
    counts = pd.concat(units)["vote"].value_counts().sort_index()

    def distance(a, b):
        between = counts.loc[min(a, b) : max(a, b)].sum() - (counts[a] + counts[b]) / 2
        return (between if ordinal else a - b) ** 2

    table = {(a, b): distance(a, b) for a in counts.index for b in counts.index}
    observed, n = 0, counts.sum()
    for unit in units:
        pairs = permutations(unit[["rater", "vote"]].to_numpy(), 2)
        observed += len(unit) * np.mean([table[a[1], b[1]] for a, b in pairs if a[0] != b[0]])
    expected = sum(counts[a] * counts[b] * x for (a, b), x in table.items())
    return 1 - observed / n / (expected / n / (n - 1))


@pytest.mark.parametrize("bias", [0, 0.5])
def test_complete_tests_give_shrout_and_fleiss(bias):
    test = mosbounds.simulate_test(n_items=12, n_votes=5, rater_bias=bias, rng=3)
    x, n, k = test.votes["vote"].to_numpy().reshape(12, 5), 12, 5
    items, raters, within = (
        k * x.mean(1).var(ddof=1),
        n * x.mean(0).var(ddof=1),
        x.var(1, ddof=1).mean(),
    )
    error = (within * n - raters) / (n - 1)
    expected = {
        "icc1": (items - within) / (items + (k - 1) * within),
        "icc2": (items - error) / (items + (k - 1) * error + k * (raters - error) / n),
        "icc3": (items - error) / (items + (k - 1) * error),
        "icc1k": 1 - within / items,
        "icc2k": (items - error) / (items + (raters - error) / n),
        "icc3k": 1 - error / items,
    }
    assert values(test)[list(expected)].to_dict() == approx(expected)


@pytest.mark.parametrize("repeats", [0, 25])
def test_alpha_with_missing_and_repeated_votes(repeats):
    test = mosbounds.simulate_test(n_items=25, n_votes=4, n_raters=8, missing=0.5, rater_bias=0.4)
    again = test.votes.sample(repeats, random_state=0)
    test = test.with_votes(pd.concat([test.votes, again]), "")
    found = values(test)
    assert found["alpha_interval"] == approx(literal_alpha(test.votes, False))
    assert found["alpha_ordinal"] == approx(literal_alpha(test.votes, True))
    assert found["icc3k"] == approx(mosbounds.noise_bounds(test).pcc ** 2)


def test_binovotes_have_a_known_sos_and_halves_follow_spearman_and_brown():
    found = values(mosbounds.simulate_test(n_items=1500, n_votes=20))
    assert found["sos"] == approx(1 / 4, abs=0.015)
    assert 2 * found["split_half"] / (1 + found["split_half"]) == approx(found["icc3k"], abs=0.001)


def test_histograms_and_summaries_give_what_they_can():
    test = mosbounds.simulate_test(n_items=80, n_votes=10)
    whole = values(test)
    histogram = pd.crosstab(test.votes["item"], test.votes["vote"]).to_numpy()
    counted = values(mosbounds.read_votes(histogram, layout="histogram")).dropna()
    summary = test.items[["mos", "vote_var", "n_votes"]].rename(columns={"vote_var": "variance"})
    summed = reliability(mosbounds.read_votes(summary), groups="none")
    known = summed.table["value"].dropna()
    assert list(known.index) == ["icc1", "icc1k", "alpha_interval", "sos"]
    assert known.tolist() == approx(whole[known.index].tolist())
    assert counted.pop("split_half") == approx(whole["split_half"], abs=0.005)
    assert counted.tolist() == approx(whole[counted.index].tolist()) and len(counted) == 5
    assert "the raters' identities and the votes themselves" in summed.notes[-1]
    with pytest.raises(InputError, match="needs the votes"):
        reliability(mosbounds.read_votes(summary[["mos"]]))


def test_sources_widen_the_intervals_if_their_items_are_alike():
    quality = np.repeat([1.5, 2, 2.2, 3, 3.3, 4.5], 10)
    test = mosbounds.simulate_test(quality, n_votes=10)
    test.items["src"] = quality
    grouped, single = (reliability(test, groups=x).table.loc["icc3"] for x in (None, "none"))
    assert grouped["value"] == single["value"]
    assert grouped["low"] < single["low"] - 0.1 and grouped["high"] > single["high"]


@pytest.mark.parametrize(
    "votes",
    [[[1, 1], [3, 3], [5, 5]], [[3, 3, 3]] * 4, [[1, 5], [5, 1], [2, 3]], [[1, 2], [2, 4], [5, 4]]],
)
def test_tiny_and_unanimous_tests(votes):
    result = reliability(mosbounds.read_votes(np.array(votes)), groups="none")
    table = result.table.dropna()
    assert ((table["low"] <= table["value"]) & (table["value"] <= table["high"])).all()
    assert "Reliability of" in repr(result) and result.plot()


@real_data.needs_data
def test_reference_values():
    expected = [
        0.713772,
        0.714483,
        0.769934,
        0.986361,
        0.986408,
        0.989801,
        0.712672,
        0.691607,
        0.181720,
    ]
    assert values(real_data.avt_test()).drop("split_half").tolist() == approx(expected, abs=1e-6)


def test_without_a_column_of_sources_it_asks():
    with pytest.raises(mosbounds.InputError, match="Which items share a source"):
        reliability(mosbounds.simulate_test())
