import io
import json
import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import mosbounds
from mosbounds import InputError
from mosbounds.analyses.joined.sources import find_sources
from mosbounds.inference.design import shared_counts
from tests import pinned, real_data
from tests.analyses.test_separate_tests import results_of, separate_tests
from tests.calibration.designs import Design
from tests.report.test_reports import HOSTILE


@pytest.fixture(scope="module")
def tests():
    return list(separate_tests(Design(6), (1, 0.5, 0.9, 3), np.random.default_rng(0)))


@pytest.mark.parametrize("n_groups", [5, 12])  # an exact bootstrap, and a random one
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"statistic": "srcc"},
        {"statistic": "rmse", "method": "data"},
        {"groups": ["src", "kind"]},
    ],
)
def test_one_result_three_times_is_that_result(n_groups, options):
    scores, test = Design(n_groups).draw((1, 0.5, 0.9, 3), np.random.default_rng(1))
    test.items["kind"] = np.arange(len(scores)) % 5
    result = mosbounds.compare(scores, test, n_resamples=200, **options)
    bench = mosbounds.benchmark(dict.fromkeys("xyz", result))
    columns = bench.table.columns.drop("n_tests")
    pd.testing.assert_frame_equal(bench.table[columns], result.table[columns], atol=1e-7)
    assert bench.settings["n_groups"] == n_groups == len(bench.shared_sources)


def test_a_shared_draw_gives_each_test_its_own_bootstrap():
    sources = [np.arange(6), np.array([8, 4, 3, 5, 7, 6]), np.arange(9, 40), np.arange(6)[::-1]]
    counts = shared_counts(sources, 20_000, np.random.default_rng(0))
    for own, each in zip(sources, counts, strict=True):
        n = len(own)
        assert (each.sum(axis=1) == n).all()
        assert np.cov(each.T) == approx(stats.multinomial(n, np.full(n, 1 / n)).cov(), abs=0.04)
    assert (counts[0] == counts[3][:, ::-1]).all()
    links = np.corrcoef(counts[0][:, 4], [counts[1][:, 1], counts[2][:, 0]])[0, 1:]
    assert links[0] > 0.7 and abs(links[1]) < 0.03


@pytest.mark.slow
def test_the_error_is_the_spread_over_new_studies_when_half_is_shared():
    rng, effects = np.random.default_rng(0), []
    for _ in range(150):
        scores, test = Design(30, clips=4).draw((1, 1), rng)
        parts = {
            "a": test.subset(test.items["src"] < 20),
            "b": test.subset(test.items["src"] >= 10),
        }
        results = {
            k: mosbounds.compare(scores, x, mapping="linear", n_resamples=200)
            for k, x in parts.items()
        }
        effects.append(mosbounds.benchmark(results).effects.loc["1", ["effect", "effect_stderr"]])
    effect, stderr = np.transpose(effects)
    assert np.sqrt(np.mean(stderr**2)) == approx(effect.std(), rel=0.1)  # 0.82 if taken as separate


def found(same=None, **labels):
    sources = find_sources({k: pd.Index(x.split()) for k, x in labels.items()}, same)
    return sorted(" ".join(row.dropna()) for _, row in sources.shared.iterrows())


def test_labels_are_one_source_if_equal_or_if_one_adds_a_suffix():
    labels = {
        "a": "water bigbuckbunny src1 Park.yuv",
        "b": "water_netflix bigbuck_bunny_8bit src10 parkjoy",
        "c": "water_netflix_8s park",
    }
    assert found(**labels) == [
        "Park.yuv park",
        "bigbuckbunny bigbuck_bunny_8bit",
        "water water_netflix water_netflix_8s",
    ]
    assert found([], **labels) == ["Park.yuv park"] and found("none", **labels) == []
    for same in ([["src1", "src10"]], {"src1": "src10"}, {"src1": "one", "src10": "one"}):
        assert found(same, **labels) == ["Park.yuv park", "src1 src10"]
    assert found(a="x x_2", b="x x_2 y") == ["x x", "x_2 x_2"]
    assert found(a="1-11 11-1", b="11-1") == ["11-1 11-1"]


@pytest.mark.parametrize(
    ("same", "message"),
    [
        (None, "park, park_joy, park_run look like one source"),
        ([["park", "pond"]], "pond, which no test has"),
        ([["park_joy", "park_run"]], "two labels"),
        (["park", "park_joy"], "lists of two or more"),
        ("park", "lists of labels"),
    ],
)
def test_sources_are_not_guessed(same, message):
    with pytest.raises(InputError, match=message):
        found(same, a="park", b="park_joy park_run")


def test_the_output_lists_shared_sources_and_those_kept_apart(tests):
    _, scores, test = tests[0]
    again = mosbounds.compare(scores, test, groups=test.items["src"] + "_8s", mapping="linear")
    results = results_of(tests) | {"again": again}
    assert "count once: a0 = a0_8s, a1 = a1_8s" in repr(mosbounds.benchmark(results))
    assert "keeps these apart: a0 and a0_8s" in repr(mosbounds.benchmark(results, same_sources=[]))


def test_a_predictor_is_compared_where_both_are(tests):
    lacking = {"a": [], "b": ["1"], "c": ["0", "2"]}
    results = results_of([(name, x.drop(columns=lacking[name]), test) for name, x, test in tests])
    with pytest.raises(InputError, match="differ in `baseline=`"):
        mosbounds.benchmark(results)
    bench, full = mosbounds.benchmark(results, baseline="0"), results_of(tests)
    same = ["gain", "gain_low", "gain_high", "p_value"]
    in_two = mosbounds.benchmark({name: full[name] for name in "ab"}).table
    assert bench.table.loc["2", same].tolist() == approx(in_two.loc["2", same].tolist())
    assert bench.table.loc["1", same].tolist() == approx(full["a"].table.loc["1", same].tolist())
    assert bench.table["n_tests"].to_dict() == {"0": 2, "1": 2, "2": 2, "3": 3}
    assert bench.pairwise().loc[("1", "3"), "n_tests"] == 2 and "Not scored in b." in repr(bench)
    assert bench.by_test.loc["c", "gain"].isna().all() and bench.to_html()
    assert np.isnan(bench.dataset["draws"].sel(test="b", predictor="1")).all()
    marks = pd.read_csv(io.StringIO(bench.to_text("csv")), index_col=0)["mark"]
    assert marks.index[marks == "best"].tolist() == ["3"] == bench.best_set()


def test_systems_and_items_are_not_averaged(tests):
    _, scores, test = tests[0]
    by_system = mosbounds.compare(scores, test, system=np.arange(60) % 12, mapping="linear")
    assert "12 systems" in repr(mosbounds.benchmark(dict.fromkeys("xy", by_system)))
    with pytest.raises(InputError, match="system="):
        mosbounds.benchmark(results_of(tests) | {"a": by_system})


def test_predictors_that_never_meet_are_not_scored(tests):
    kept = {"a": ["0", "1"], "b": ["2", "3"], "c": ["0"]}
    bench = mosbounds.benchmark(results_of([(k, x[kept[k]], t) for k, x, t in tests]), baseline="0")
    assert bench.table["verdict"][["2", "3"]].eq("not scored").all() and bench.to_html()
    assert bench.pairwise().loc[("2", "3"), "gain"] > 0


def test_a_test_of_bare_mos_leaves_no_overall_floor(tests):
    _, scores, test = tests[0]
    bare = mosbounds.compare(scores, test.items["mos"], groups=test.items["src"], mapping="linear")
    bench = mosbounds.benchmark(results_of(tests) | {"a": bare})
    assert bench.table["noise_floor"].isna().all() and bench.table["verdict"]["3"] == "worse"
    assert "noise of a is not known" in repr(bench)


def test_subsets_keep_the_direction_of_the_whole_test(tests):
    _, scores, test = tests[0]
    codec = pd.Series(["new", "old", "old", "old"] * 15, scores.index)
    scores = scores.assign(odd=-scores["1"].where(codec == "old", 6 - scores["1"]))
    bench = mosbounds.compare(scores, test, groups=list(test.items["src"])).by(codec)
    for name, rows in scores.groupby(codec):
        expected = stats.spearmanr(-rows["odd"], test.items["mos"][rows.index]).statistic
        assert bench.by_test.loc[(name, "odd"), "srcc"] == approx(expected)
    assert bench.by_test.loc[("new", "odd"), "srcc"] < -0.8 and bench.reversed == ["odd"]
    assert bench.settings["n_groups"] == 6 and "2 subsets" in repr(bench)
    with pytest.raises(InputError, match="In the subset a0: All items are in one group"):
        mosbounds.compare(scores, test).by("src")


def test_subsets_keep_the_cautions_on_direction(tests):
    _, scores, test = tests[0]
    dmos = (6 - test.items["mos"]).rename("dmos")
    result = mosbounds.compare(
        scores.rename(columns={"0": "vmaf"}), dmos, groups=test.items["src"], mapping="linear"
    )
    for part in (result.by(np.arange(60) % 2), result.without("a0").without("a1")):
        assert repr(part).count("low votes were taken as best") == 1


@pytest.mark.slow
def test_subsets_share_their_raters_in_the_floor():
    """Each rater's taste for a source moves every subset's gain alike."""
    rng, gains, floors = np.random.default_rng(0), [], []
    scores, test = Design(6, clips=12).draw((1, 1), rng)
    source = test.items["src"].to_numpy()
    for _ in range(80):
        votes = (
            test.items[["quality"]].to_numpy()
            + rng.normal(0, 0.5, (6, 20))[source]
            + rng.normal(0, 0.2, (72, 20))
        )
        table = (
            pd.DataFrame(votes, scores.index)
            .stack()
            .rename_axis(["item", "rater"])
            .reset_index(name="vote")
        )
        rated = mosbounds.SubjectiveTest.from_votes(table, test.scale)
        result = mosbounds.compare(scores, rated, groups=source, mapping="linear", n_resamples=20)
        row = result.by(np.arange(72) % 3).table.loc["1"]
        gains.append(row["gain"]), floors.append(row["noise_floor"])
    assert np.mean(floors) == approx(stats.t.ppf(0.975, 19) * np.std(gains), rel=0.15)


def test_the_papers_table(tests):
    bench = mosbounds.benchmark(results_of(tests), statistics=["plcc", "rmse"])
    own, lines = bench.results["a"], bench.to_text("latex").splitlines()
    assert r"\multicolumn{2}{c}{a} & \multicolumn{2}{c}{b}" in "".join(lines)
    rows = {line.split(" & ")[0]: line.split(" & ")[1:3] for line in lines}
    assert rows["(ceiling)"] == [f"{own.bounds.pcc:.3f}", f"{own.bounds.rmse:.3f}"]
    assert rows["1"] == [rf"\textbf{{{x:.3f}}}" for x in own.table.loc["1", ["plcc", "rmse"]]]
    near = [name for name in own.names if "dagger" in rows[name][0]]
    assert near and set(near) == set(own.best_set()) - {"1"}
    assert f"| **{own.table['plcc'].max():.3f}** |" in bench.to_text("markdown")
    table = pd.read_csv(io.StringIO(bench.to_text("csv")), index_col=0)
    assert table["plcc (a)"].tolist() == approx(
        [*own.table["plcc"][bench.table.index], own.bounds.pcc]
    )
    assert len(json.loads(bench.to_text("json"))["by_test"]) == 12


def test_a_benchmark_is_a_result_like_the_others():
    bench = mosbounds.benchmark({str(seed): pinned.evaluated(seed) for seed in range(2)})
    assert bench.dataset["draws"].dims == ("test", "predictor", "statistic", "resample")
    assert bench.dataset["estimate"].sel(test="1", predictor="mean", statistic="krcc") == approx(
        pinned.evaluated(1).table.loc["mean", "krcc"]
    )
    assert pickle.loads(pickle.dumps(bench)).table.equals(bench.table)
    Path("pilot.json").write_text(bench.to_text("json"))
    pd.testing.assert_frame_equal(mosbounds.plan("pilot.json"), mosbounds.plan(bench))
    assert bench.without("test1 source03").settings["n_groups"] == 13


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles(tests):
    named = [
        (name, x.set_axis(HOSTILE, axis=1), t)
        for name, (_, x, t) in zip(HOSTILE, tests, strict=False)
    ]
    bench = mosbounds.benchmark(results_of(named))
    body = bench.to_text("latex") + "\n\n" + bench.results[HOSTILE[0]].to_text("latex")
    Path("a.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}\n{body}\n\\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "a.tex"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert "<script" not in bench._repr_html_() and "\x1b" not in repr(bench)


@real_data.needs_data
def test_the_bound_of_the_case_study():
    votes = {n: real_data.votes(f"avt_uhd1/test_{n}/mos_ci.csv") for n in (1, 2, 4)}
    results = {n: mosbounds.evaluate(real_data.avt_frames(n), x) for n, x in votes.items()}
    bench = mosbounds.benchmark(results)
    assert bench.settings["n_groups"] == 17 and "better" not in set(bench.table["verdict"])
    assert 0.023 < bench.table["gain_high"].max() <= 0.024
