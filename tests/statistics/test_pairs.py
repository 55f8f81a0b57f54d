"""The statistics of pairs, against their literal definitions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import mosbounds
import pooling
from mosbounds import InputError
from mosbounds.statistics.pairs import exact, listed
from mosbounds.statistics.rated import Rated
from mosbounds.statistics.sample import Sample
from mosbounds.statistics.statistic import STATISTICS
from mosbounds.statistics.weights import Weights
from mosbounds.votes.target import target_of
from tests import real_data
from tests.cli.test_commands import csv, run
from tests.literal_pairs import literal, of_pairs, within_srcc

OF_PAIRS = ["cci", "c0", "auc_ds", "auc_bw"]
NAMES = [*OF_PAIRS, "within_srcc"]


def sample_of(n_items, seed=0, digits=6):
    """Scores rounded to few ``digits`` have many ties."""
    test = mosbounds.simulate_test(n_items=n_items, n_votes=10, rng=seed)
    items = test.items.assign(src=np.arange(n_items) % 5)
    x = items[["quality"]].to_numpy() + np.random.default_rng(seed + 1).normal(0, 0.8, (n_items, 2))
    x, rated = x.round(digits), Rated.of(target_of(test), items["src"])
    return Sample(x, x, items["mos"].to_numpy(), Weights.whole(n_items), rated=rated), items


@pytest.mark.parametrize("name", NAMES)
@given(seed=st.integers(0, 1000), digits=st.sampled_from([1, 6]))
def test_estimates_are_literal(name, seed, digits):
    sample, items = sample_of(35, seed, digits)
    assert STATISTICS[name](sample)[0] == approx([literal(name, x, items) for x in sample.scores.T])


@pytest.mark.parametrize("name", ["auc_ds", "auc_bw"])
@pytest.mark.parametrize("digits", [0, 2, 9])
def test_areas_are_exact_when_taken_range_by_range(name, digits, monkeypatch):
    monkeypatch.setattr(exact, "MOST_LISTED", 700)
    sample, items = sample_of(150, digits=digits)
    expected = [literal(name, x, items) for x in sample.scores.T]
    assert STATISTICS[name](sample)[0] == approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", OF_PAIRS)
@pytest.mark.parametrize(("n_groups", "tolerance"), [(6, 5e-4), (200, 0.008)])
def test_resamples_repeat_the_items_of_a_group(name, n_groups, tolerance):
    (sample, items), rng = sample_of(200), np.random.default_rng(5)
    weights = Weights(
        np.arange(200) % n_groups, rng.multinomial(n_groups, [1 / n_groups] * n_groups, 4)
    )
    for counts, found in zip(
        weights.counts, STATISTICS[name](replace(sample, weights=weights)), strict=True
    ):
        rows = np.repeat(np.arange(200), counts[weights.group])
        i, j = (rows[x] for x in np.triu_indices(len(rows), 1))
        known = [items[k].to_numpy() for k in ("mos", "vote_var", "n_votes")]
        expected = [of_pairs(name, x, *known, (i[i != j], j[i != j])) for x in sample.scores.T]
        is_exact = n_groups == 6 and not name.startswith("auc")  # which are in bins
        assert found == approx(expected, abs=1e-12 if is_exact else tolerance)


def test_some_of_the_pairs_give_the_same_errors(monkeypatch):
    sample, rng = sample_of(600)[0], np.random.default_rng(0)
    counts = np.vstack([np.ones(30), rng.multinomial(30, [1 / 30] * 30, 200)])
    sample = replace(sample, weights=Weights(np.arange(600) % 30, counts))
    every, some = STATISTICS["cci"](sample), listed.Pairs.among(600, 90_000)
    assert set(np.bincount(np.r_[some.first, some.second])) == {300}
    monkeypatch.setattr(listed.Pairs, "among", lambda n_items: some)
    found = STATISTICS["cci"](sample)
    assert found[0] == approx(every[0]) and found.std(axis=0) == approx(every.std(axis=0), rel=0.1)


@pytest.mark.parametrize("by_source", [True, False])
def test_within_srcc_in_resamples_and_for_panels(by_source):
    (sample, items), rng = sample_of(80), np.random.default_rng(0)
    source = items["src"].to_numpy()
    weights = Weights(source if by_source else np.arange(80) // 16, rng.integers(1, 4, (3, 5)))
    found = STATISTICS["within_srcc"](replace(sample, weights=weights))[:, 0]
    for counts, value in zip(weights.counts, found, strict=True):
        rows = np.repeat(np.arange(80), counts[weights.group])
        copy = pd.Series(rows).groupby(rows).cumcount().to_numpy() * by_source
        assert value == approx(
            within_srcc(sample.scores[rows, 0], sample.mos[rows], source[rows] + 5 * copy)
        )
    panels = sample.mos + rng.normal(0, 0.3, (3, 80))
    found = STATISTICS["within_srcc"](replace(sample, mos=panels))[:, 1]
    assert found == approx([within_srcc(sample.scores[:, 1], y, source) for y in panels])


@pytest.fixture(scope="module")
def study():
    return mosbounds.simulate_study(n_sources=8, n_encodes=6, fps=4)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_they_work_wherever_a_statistic_does(study, name):
    options = {"statistic": name, "n_resamples": 100}
    result = mosbounds.evaluate(study.frames, study.test, "worst_window", **options)
    top = result.table.iloc[0]
    assert top.name == "worst_window" and top["verdict_here"] == "better" and top["noise_floor"] > 0
    assert top["of_ceiling"] == approx(top[name] / result.bounds.estimate(name).value)
    assert result.bounds.estimate(name) == mosbounds.noise_bounds(study.test).estimate(name)
    assert f"Ceiling: {name.upper()}" in repr(result) and result.plot()
    assert len(result.by_group()) == len(result.influence()) == len(mosbounds.plan(result)) + 1
    twice = mosbounds.benchmark({"a": result, "b": result})
    assert twice.table["gain"].iloc[0] == approx(top["gain"], abs=0.003) and "(ceiling)" in repr(
        twice
    )
    clips = mosbounds.evaluate(
        study.frames, study.test, "worst_window", **options, interval="clip_percentile"
    )
    assert clips.table[name].tolist() == approx(result.table[name].tolist())
    grids = {"percentile": {"p": [5, 100]}}
    halves = {
        k: study.test.subset(study.test.items["src"].lt("source05") == k) for k in (True, False)
    }
    for frames, test in ((study.frames, study.test), (dict.fromkeys(halves, study.frames), halves)):
        row = mosbounds.tune(frames, test, "percentile", grids=grids, **options).table.iloc[0]
        assert 0.5 < row["held_out_tuned"] <= 1 and 0.5 < row["train_tuned"] <= 1


@pytest.mark.slow
def test_any_set_of_statistics_in_one_table(study):
    study.write("s")
    line = (
        "compare s/scores.csv s/votes.csv --items s/items.csv --statistics cci,auc_ds "
        "--n-resamples 50"
    )
    assert {"cci_low", "auc_ds_high", "plcc"} <= set(csv(line))
    assert "would also have: CCI" in run(line).stdout
    assert "C0" in run("benchmark s/study.toml --statistics c0 --n-resamples 50").stdout
    result = mosbounds.evaluate(study.frames, study.test, "perc5", n_resamples=50)
    bench = mosbounds.benchmark({"a": result, "b": result}, statistics=["cci", "mse"])
    assert {"cci", "mse"} <= set(bench.table) and "AUC_BW" in repr(
        result.by(["a", "b"] * 24, ["auc_bw"])
    )


def test_what_they_need(study, monkeypatch):
    scores, mos = pooling.pool(study.frames, ["mean"]), study.test.items["mos"]
    with pytest.raises(InputError, match="needs their noise"):
        mosbounds.compare(scores, mos, groups="none", statistic="cci")
    with pytest.raises(InputError, match="sources of three or more"):
        mosbounds.compare(scores, study.test, groups="none", statistic="within_srcc")
    vague = mosbounds.read_votes(pd.DataFrame({"mos": 3 + mos / 100, "sd": 1.5}), n_votes=1000)
    with pytest.raises(InputError, match="either none or all"):
        mosbounds.compare(scores, vague, groups="none", statistic="cci")
    monkeypatch.setattr(listed, "MAX_ITEMS", 40)
    with pytest.raises(InputError, match="limit of 40"):
        mosbounds.compare(scores, study.test, statistic="c0")


@real_data.needs_data
def test_reference_values():
    expected = pd.read_csv(real_data.EXPECTED / "pair_statistics_test_1.csv", index_col=0)
    given = real_data.TEST_1 / "objective_scores.csv", real_data.avt_test()
    table = mosbounds.compare(
        *given, predictors=expected.index, statistics=NAMES, mapping="linear"
    ).table
    assert (table[NAMES] - expected[NAMES]).abs().max(axis=None) < 1e-6
    meaning = mosbounds.resolution(*given, predictors=expected.index)
    steps = [rates.index[1] for rates in meaning.rates.values()]
    columns = ["ideal_ci", "practical_ci"]
    assert (meaning.table[columns] - expected[columns]).abs().div(steps, axis=0).max(axis=None) <= 1
    assert meaning.table["ad_hoc_viewers"].tolist() == [0, 1, 0, 3]
