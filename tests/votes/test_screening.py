"""Screening by correlation and by the hidden reference."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mosbounds
from mosbounds import InputError, recover
from tests import real_data


def rejected(*arguments, **options):
    raters = recover(*arguments, **options).raters
    return sorted(raters.index[raters["rejected"]])


def test_the_correlation_is_with_the_other_raters_mos():
    test = mosbounds.simulate_test(n_items=60, n_votes=3, n_raters=6, missing=0.3)
    table = test.votes.pivot_table("vote", "item", "rater")
    expected = {x: table[x].corr(table.drop(columns=x).mean(axis=1)) for x in table}
    assert recover(test, "correlation").raters["correlation"].to_dict() == approx(expected)
    middle = np.median(list(expected.values()))
    assert rejected(test, "correlation", threshold=middle) == [
        x for x in table if expected[x] < middle
    ]


def test_random_constant_and_backward_voters_are_caught():
    test = mosbounds.simulate_test(n_items=400, n_votes=4, n_raters=30, rater_bias=0.4)
    vote, rater = test.votes["vote"], test.votes["rater"]
    spoiled = {
        "rater1": np.random.default_rng(0).integers(1, 6, len(vote)),
        "rater2": 3,
        "rater3": 6 - vote,
    }
    for name, values in spoiled.items():
        vote = vote.mask(rater == name, values)
    assert rejected(test.with_votes(test.votes.assign(vote=vote), ""), "correlation") == list(
        spoiled
    )


@pytest.mark.parametrize(("quality", "n_raters"), [((2.9, 3.1), 20), ((1, 5), 150)])
def test_alike_items_and_few_votes_are_not_held_against_raters(quality, n_raters):
    qualities = np.linspace(*quality, 300)
    tests = (
        mosbounds.simulate_test(qualities, n_votes=4, n_raters=n_raters, rng=k) for k in range(20)
    )
    assert np.mean([len(rejected(test, "correlation")) for test in tests]) <= 0.02 * n_raters


def test_an_item_that_only_rejected_raters_heard_is_left_out_and_named():
    test = mosbounds.simulate_test(n_items=40, n_votes=5)
    votes = test.votes.assign(vote=test.votes["vote"].mask(test.votes["rater"] == "rater1", 3))
    test = test.with_votes(votes[(votes["item"] != "7") | (votes["rater"] == "rater1")], "")
    screened = recover(test, "correlation").screened_test()
    assert len(screened.items) == 39 and any(
        note.endswith("no score: 7.") for note in screened.notes
    )


def mushra(name="Hidden reference"):
    """Of twenty trials, ann misses three and bob four; cy puts it at exactly 90."""
    misses = {"ann": [89] * 3 + [100] * 17, "bob": [89] * 4 + [100] * 16, "cy": [90] * 20}
    rows = [
        (rater, system, f"t{trial}", vote if system == name else 40)
        for rater, votes in misses.items()
        for trial, vote in enumerate(votes)
        for system in (name, "codec")
    ]
    table = pd.DataFrame(rows, columns=["rater", "system", "content", "vote"])
    return mosbounds.read_votes(table.assign(hidden=table["system"] == name), (0, 100))


def test_the_hidden_reference_is_missed_in_more_than_15_percent():
    assert rejected(mushra(), "bs1534") == ["bob"]
    test = mushra("original")
    for reference in ("Original", "hidden", test.items.index[::2]):
        assert rejected(test, "bs1534", reference=reference) == ["bob"]
    with pytest.raises(InputError, match="Set `reference=`"):
        recover(test, "bs1534")


@pytest.mark.parametrize(
    "options",
    [
        {"model": "bs1534"},
        {"threshold": 0.5},
        {"model": "correlation", "threshold": 2},
        {"reference": "a"},
    ],
)
def test_options_that_do_not_fit(options):
    with pytest.raises(InputError):
        recover(mosbounds.simulate_test(), **options)


@real_data.needs_data
def test_the_codec_test():
    assert rejected(real_data.listening_test("MUSHRA")[0], "bs1534") == ["17", "6"]
