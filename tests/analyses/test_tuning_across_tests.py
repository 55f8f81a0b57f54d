from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import mosbounds
import pooling
from mosbounds import InputError
from tests import pinned

RULES = ["percentile", "cnan", "blend"]
FRAMES = {name: pinned.study(seed).frames for seed, name in enumerate("abc")}
TESTS = {name: pinned.study(seed).test for seed, name in enumerate("abc")}


def tuned(**changes):
    return mosbounds.tune(FRAMES, TESTS | changes, RULES, n_resamples=50, mapping="linear")


def with_mos(test, mos):
    return mosbounds.read_votes(test.items[["src"]].assign(mos=mos), None)


def test_held_out_scores_are_those_of_each_folds_rule_on_the_test_left_out():
    result, z = tuned(), []
    assert result.folds.index.tolist() == list("abc") and result.settings["n_groups"] == 21
    for name, options in result.folds["percentile"].items():
        scores = pooling.pool(FRAMES[name], f"percentile({options})").iloc[:, 0]
        z.append(np.arctanh(stats.spearmanr(scores, TESTS[name].items["mos"]).statistic))
    assert result.table.loc["percentile", "held_out_tuned"] == approx(np.tanh(np.mean(z)))
    assert (
        "b: Ceiling" in repr(result)
        and result.to_html()
        and result.dataset["train_srcc"].max() > 0.8
    )


def test_no_fold_sees_its_test_or_the_sources_that_it_shares():
    items = TESTS["b"].items
    is_shared = items["src"] < "test1 source04"
    shared = replace(
        TESTS["b"],
        items=items.assign(
            src=items["src"].mask(is_shared, items["src"].str.replace("test1", "test0") + "_8s")
        ),
    )
    before = tuned(b=shared)
    after = tuned(
        a=with_mos(TESTS["a"], TESTS["a"].items["mos"].to_numpy()[::-1]),
        b=with_mos(shared, items["mos"].mask(is_shared, 6 - items["mos"])),
    )
    assert after.folds.loc["a"].equals(before.folds.loc["a"]) and before.settings["n_groups"] == 18
    assert not after.folds.loc["c"].equals(before.folds.loc["c"])


def test_a_tests_scale_and_direction_change_no_choice():
    turned = replace(with_mos(TESTS["b"], 100 - 25 * TESTS["b"].items["mos"]), best="low")
    before, after = tuned(), tuned(b=turned)
    assert after.folds.equals(before.folds)
    assert after.table["held_out_tuned"].tolist() == approx(before.table["held_out_tuned"].tolist())


def test_tests_that_share_every_source_leave_nothing_to_train_on():
    with pytest.raises(InputError, match="same_sources="):
        mosbounds.tune(
            dict.fromkeys("xy", FRAMES["a"]), dict.fromkeys("xy", TESTS["a"]), "percentile"
        )
    with pytest.raises(InputError, match="under the same names"):
        mosbounds.tune(FRAMES["a"], TESTS, "percentile")


def test_tuned_rules_are_ready_for_use():
    tuning = mosbounds.tune(FRAMES["a"], TESTS["a"], RULES, n_resamples=50)
    scores, chosen = pooling.pool(FRAMES["b"], tuning.rules), tuning.table["chosen"]
    for name in ("percentile", "cnan"):
        assert scores[name].equals(
            pooling.pool(FRAMES["b"], {name: f"{name}({chosen[name]})"})[name]
        )
    weights = {k: float(x) for k, x in (part.split("=") for part in chosen["blend"].split(", "))}
    expected = pooling.pool(FRAMES["b"], list(weights)).dot(list(weights.values()))
    clip = FRAMES["b"][scores.index[0]]
    assert len(weights) > 1 and scores["blend"].tolist() == approx(expected.tolist())
    assert (
        tuning.rules["blend"](clip)
        == tuning.rules["blend"](list(clip.values), fps=4)
        == approx(expected.iloc[0])
    )
    assert mosbounds.evaluate(FRAMES["b"], TESTS["b"], tuning.rules).table.loc["blend", "gain"] > 0


def test_a_tuned_rule_keeps_the_direction_of_a_distortion():
    errors = {name: 100 - clip.values for name, clip in FRAMES["a"].items()}
    options = {"grids": {"percentile": {"p": [5]}}, "higher_is_better": False, "n_resamples": 20}
    rule = mosbounds.tune(errors, TESTS["a"], "percentile", **options).rules["percentile"]
    assert rule(np.arange(20.0)) == 19
