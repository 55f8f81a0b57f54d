"""Reading and scaling paired comparisons, and the analyses that take the result."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.stats import norm

import mosbounds
import pooling
from mosbounds import InputError, read_pairs, scale_pairs
from tests import real_data
from tests.cli.test_commands import csv, run


@pytest.fixture(scope="module")
def trials():
    found = mosbounds.simulate_pairs([[-0.5, -1, -2], [-1, -1.5, -1.2]], n_raters=12).trials
    return found.assign(won=found.pop("first_wins").astype(int)).drop(columns="n")


def scores(table, **options):
    return scale_pairs(read_pairs(table, **options), n_resamples=20).items["mos"].sort_index()


def plain(trials):
    winner = trials["first"].where(trials["won"] == 1, trials["second"])
    return trials.drop(columns="won").assign(winner=winner)


def counted(trials):
    sides = trials.groupby(["src", "first", "second"], as_index=False)["won"]
    return sides.agg(wins_first="sum", wins_second=lambda x: (1 - x).sum())


def as_matrices(trials):
    rows = plain(trials).assign(loser=trials["second"].where(trials["won"] == 1, trials["first"]))
    names = sorted({*trials["first"], *trials["second"]})
    table = (
        rows.groupby(["src", "winner", "loser"])
        .size()
        .unstack(fill_value=0)
        .reindex(columns=names, fill_value=0)
    )
    return table.rename_axis(index=["scene", "condition"], columns=None).reset_index()


LAYOUTS = {
    "a flag": lambda t: t.rename(
        columns={"first": "condition_A", "second": "condition_B", "won": "is_A_selected"}
    ),
    "the other flag": lambda t: (
        t.rename(columns={"first": "A", "second": "B"})
        .assign(B_wins=t["won"] == 0)
        .drop(columns="won")
    ),
    "1 or 2": lambda t: (
        t.rename(columns={"first": "system1", "second": "system2"})
        .assign(selected=2 - t["won"])
        .drop(columns="won")
    ),
    "sides": lambda t: (
        t.rename(columns={"first": "Left", "second": "Right"})
        .assign(Choice=np.where(t["won"], "LEFT", "right"))
        .drop(columns="won")
    ),
    "winner and loser": lambda t: (
        plain(t)
        .assign(loser=t["second"].where(t["won"] == 1, t["first"]))
        .drop(columns=["first", "second"])
    ),
    "counts": counted,
    "matrices": as_matrices,
    "two cases": lambda t: plain(t).assign(
        second=t["second"].mask(t["rater"] == "rater9", t["second"].str.upper())
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_scale_and_read_votes_points_to_it(trials, layout):
    LAYOUTS[layout](trials).to_csv("p.csv", index=False, sep=";")
    pd.testing.assert_series_equal(scores("p.csv"), scores(plain(trials)))
    with pytest.raises(InputError, match="read_pairs"):
        mosbounds.read_votes("p.csv")


def test_a_condition_may_span_columns(trials):
    parts = {
        f"{k}{n}": f(trials[x])
        for n, x in ((1, "first"), (2, "second"))
        for k, f in (("kind", lambda x: x.str[:3]), ("level", lambda x: x.str[-1]))
    }
    test = scale_pairs(
        read_pairs(trials[["rater", "src"]].assign(**parts, selected=2 - trials["won"]))
    )
    assert test.items.loc["source01|enc|2", ["kind", "level"]].tolist() == ["enc", "2"]
    assert test.items["mos"].sort_index().tolist() == approx(scores(plain(trials)).tolist())


def test_ties_count_half_and_blanks_are_named():
    table = pd.DataFrame({"A": "x", "B": "y", "answer": ["A", "A", "No preference", "tie", ""]})
    pairs = read_pairs(table)
    assert scale_pairs(pairs, "y", None).items["mos"]["x"] == approx(1.4826 * norm.ppf(0.75))
    assert "1 rows that have no answer" in repr(pairs)


@pytest.mark.parametrize("answers", [[0, 1, 1], [0, 1, 2], [-1, 0, 1], ["A", "none", "B"]])
def test_answers_that_could_mean_two_things_stop(answers):
    table = pd.DataFrame({"A": "x", "B": "y", "choice": answers})
    with pytest.raises(InputError, match="choices="):
        read_pairs(table)
    meanings = list(dict.fromkeys(answers))
    assert read_pairs(table, choices=meanings).trials["first_wins"].tolist()[:2] == [1, 0]


def test_names_that_differ_only_by_a_sign():
    table = pd.DataFrame({"first": "5dB", "second": "-5dB", "winner": ["5dB", "5DB", "-5dB"]})
    assert read_pairs(table).trials["first_wins"].tolist() == [1, 1, 0]
    matrix = pd.DataFrame([[0, 3], [1, 0]], *[["AAC", "AAC+"]] * 2)
    assert scores(matrix.assign(remarks="fine").reset_index()).idxmax() == "AAC"


def test_conditions_called_like_sides():
    table = pd.DataFrame({"left": ["A", "B"], "right": ["B", "A"], "winner": "A"})
    with pytest.raises(InputError, match="`choices='names'`"):
        read_pairs(table)
    found = [
        read_pairs(table, choices=x).trials["first_wins"].tolist() for x in ("names", ["A", "B"])
    ]
    assert found == [[1, 0], [1, 1]]


def test_other_columns_change_nothing_or_are_asked_about(trials):
    table, numbers = plain(trials), np.arange(len(trials))
    for more in ({"count_A": numbers, "count_B": 2}, {"n": numbers}, {"frequency": 48000}):
        pd.testing.assert_series_equal(scores(table.assign(**more)), scores(table))
    with pytest.raises(InputError, match=r"(?s)plays_first, plays_second.*`first=\['first'\]`"):
        read_pairs(table.assign(plays_first=numbers % 3, plays_second=1))
    summed = counted(trials)
    for totals in (
        {"n": 12},
        {
            "wins_second": summed["wins_second"] - 1,
            "wins_first": summed["wins_first"] - 1,
            "draws": 2,
        },
    ):
        rows = summed["wins_first"].between(1, 11)
        found = read_pairs(summed.drop(columns="wins_second").assign(**totals)[rows]).trials
        assert found["first_wins"].tolist() == summed["wins_first"][rows].tolist() and set(
            found["n"]
        ) == {12}


def test_graded_votes_beside_two_files_are_still_votes():
    table = mosbounds.simulate_test(n_items=12, n_votes=4).votes
    sides = {"file_A": "a" + table["item"], "file_B": "b" + table["item"]}
    assert len(mosbounds.read_votes(table.assign(**sides)).items) == 12


def test_a_minority_of_one_choice_each_is_not_flagged():
    table = pd.DataFrame(
        {"rater": range(20), "first": "x", "second": "y", "winner": ["x"] * 15 + ["y"] * 5}
    )
    assert not scale_pairs(read_pairs(table)).observers["disagrees"].any()
    panels = (
        mosbounds.simulate_pairs([[-1, -1.5, -2, -3]], n_raters=100, taste=0, rng=k)
        for k in range(6)
    )
    assert np.mean([scale_pairs(x, n_resamples=20).observers["disagrees"] for x in panels]) <= 0.02


def test_other_tables_that_stop(trials):
    with pytest.raises(InputError, match="choices="):  # names, or sides?
        read_pairs(pd.DataFrame({"first": [2, 1], "second": [1, 2], "winner": [1, 1]}))
    with pytest.raises(InputError, match=r"row 3.*'encod' names neither"):
        read_pairs(plain(trials).assign(winner=lambda t: t["winner"].mask(t.index == 2, "encod")))
    with pytest.raises(InputError, match="where="):
        read_pairs(plain(trials).assign(criterion=["sharp", "real"] * 72))
    with pytest.raises(InputError, match="shares, which need the number"):
        read_pairs([[0, 0.7], [0.3, 0]])


@pytest.mark.parametrize(
    ("model", "oracle", "unit"),
    [
        ("thurstone", sm.families.links.Probit, 1.4826),
        ("bradley_terry", sm.families.links.Logit, 1),
    ],
)
def test_without_a_prior_it_is_statsmodels_fit(trials, model, oracle, unit):
    own = trials.query("src == 'source01'")
    design = pd.get_dummies(own["first"], dtype=float).sub(
        pd.get_dummies(own["second"], dtype=float), fill_value=0
    )
    fit = sm.GLM(own["won"], design.drop(columns="reference"), sm.families.Binomial(oracle())).fit(
        tol=1e-12
    )
    table = scale_pairs(
        read_pairs(plain(own)[["first", "second", "winner"]]), prior=None, model=model
    ).table
    assert table["mos"][fit.params.index].tolist() == approx((unit * fit.params).tolist())
    assert table["stderr"][fit.params.index].tolist() == approx((unit * fit.bse).tolist(), rel=1e-5)
    assert table.loc["reference", ["mos", "stderr"]].tolist() == [0, 0]


def test_unanimous_pairs_stay_finite():
    pairs = read_pairs([[0, 10], [0, 0]])
    assert scale_pairs(pairs, "1", model="bradley_terry").items["mos"]["0"] == approx(
        np.log(10.5 / 0.5)
    )
    assert 2 < scale_pairs(pairs, "1").items["mos"]["0"] < 3.5
    with pytest.raises(InputError, match=r"infinitely far apart: \(.\), \(.\)"):
        scale_pairs(pairs, prior=None)
    agreed = pd.DataFrame({"rater": list("pqrs"), "first": "x", "second": "y", "winner": "x"})
    assert scale_pairs(read_pairs(agreed), "y").table.loc["x", "stderr"] > 0.5


def test_a_graph_that_falls_apart_names_its_parts():
    table = pd.DataFrame(
        {"src": "park", "first": list("acac"), "second": list("bdbd"), "winner": list("acbd")}
    )
    with pytest.raises(InputError, match=r"In park.*\(a, b\), \(c, d\)"):
        scale_pairs(read_pairs(table))


def test_references(trials):
    pairs = read_pairs(plain(trials))
    centred = scale_pairs(pairs, "none")
    assert centred.items.groupby("src")["mos"].mean().abs().max() < 1e-9
    assert any(note.kind == "caution" for note in centred.notes)
    assert scale_pairs(pairs, "Encode02").items["mos"]["source02|encode02"] == 0
    with pytest.raises(InputError, match="exactly one reference"):
        scale_pairs(pairs, "original")


def test_observers_who_guess_or_answer_backwards_are_named():
    pairs = mosbounds.simulate_pairs()
    wins, rater = pairs.trials["first_wins"], pairs.trials["rater"]
    wins = wins.mask(rater == "rater2", 1 - wins).mask(rater == "rater5", np.arange(len(wins)) % 2)
    test = scale_pairs(replace(pairs, trials=pairs.trials.assign(first_wins=wins)))
    assert list(test.observers.index[test.observers["disagrees"]]) == ["rater2", "rater5"]
    assert test.observers["consistency"].iloc[0] < -0.5 and "rater2 and rater5 disagree" in repr(
        test
    )


def test_errors_that_a_source_shares_count_in_the_noise():
    """Along a chain from the reference, each link's error is carried to the end."""
    names = ["reference", *"abcde"]
    counts = pd.DataFrame(60 * np.eye(6, k=1) + 40 * np.eye(6, k=-1), names, names)
    bounds = mosbounds.noise_bounds(test := scale_pairs(read_pairs(counts)))
    link = test.table.loc["a", "stderr"] ** 2
    covariance = link * np.minimum.outer(np.arange(1, 6), np.arange(1, 6))
    assert bounds.mse == approx((np.trace(covariance) - covariance.sum() / 5) / 4)
    assert (bounds.method, bounds.n_items) == ("pairs", 5)


@pytest.fixture(scope="module")
def study():
    study = mosbounds.simulate_study(n_sources=6, n_encodes=6, fps=4)
    pairs = mosbounds.simulate_pairs(study.test.items["quality"].to_numpy().reshape(6, 6) - 5)
    return {name.replace("_", "|"): clip for name, clip in study.frames.items()}, scale_pairs(pairs)


@pytest.mark.parametrize("statistic", ["plcc", "choice_share", "auc_ds"])
def test_every_analysis_takes_it(study, statistic):
    frames, test = study
    options = {"statistic": statistic, "n_resamples": 100, "fps": 4}
    result = mosbounds.evaluate(frames, test, "worst_window", **options)
    assert result.table["verdict_here"].iloc[0] == "better" and result.settings.n_items == 36
    assert 0.85 < result.table["of_ceiling"].iloc[0] < 1.03 and len(mosbounds.plan(result)) == 1
    floor = mosbounds.benchmark({"a": result, "b": result}).table["noise_floor"].iloc[0]
    assert floor == approx(result.table["noise_floor"].iloc[0], rel=0.05)
    assert (
        mosbounds.tune(frames, test, "percentile", **options).table["held_out_tuned"].iloc[0] > 0.6
    )


def test_references_inflate_nothing_and_choices_are_counted(study):
    frames, test = study
    pooled = pooling.pool(frames, ["mean"])
    perfect = pd.DataFrame({"mean": 100.0}, test.items.index[test.items["is_anchor"]])
    first, second = (
        mosbounds.compare(x, test, statistics="choice_share").table
        for x in (pooled, pd.concat([pooled, perfect]))
    )
    assert first[["plcc", "of_ceiling"]].equals(second[["plcc", "of_ceiling"]])
    gaps = (
        test.trials["first"].map(pooled["mean"]) - test.trials["second"].map(pooled["mean"])
    ).dropna()
    assert first["choice_share"].iloc[0] == approx(
        np.mean((gaps > 0) == test.trials["first_wins"][gaps.index])
    )
    with pytest.raises(InputError, match="scale_pairs"):
        mosbounds.noise_bounds(mosbounds.simulate_test()).estimate("choice_share")


def test_in_the_shell():
    mosbounds.simulate_study(n_sources=4, n_encodes=4, fps=1).write("s")
    expected = scale_pairs(read_pairs("s/pairs.csv"))
    pd.testing.assert_frame_equal(
        csv("scale s/pairs.csv"), expected.table, check_dtype=False, check_index_type=False
    )
    assert len(csv("scale s/pairs.csv --show observers")) == 8
    assert len(csv("scale s/pairs.csv --src none --model bradley_terry --screen correlation")) == 5
    assert "--pairs" in run("bounds s/pairs.csv", 2).stderr
    assert "--scale is for votes" in run("bounds s/pairs.csv --pairs --scale 0 1", 2).stderr
    assert csv("bounds s/pairs.csv --pairs")["pcc"].iloc[0] == approx(
        mosbounds.noise_bounds(expected).pcc
    )
    assert (
        "Ceiling: CHOICE_SHARE"
        in run("compare s/scores.csv s/pairs.csv --pairs --statistic choice_share").stdout
    )
    assert "Collect" in run("plan s/pairs.csv --pairs --pcc 0.99").stdout


@real_data.needs_data
def test_the_tone_mapping_jods():
    pairs = read_pairs(real_data.DATA / "pairs" / "tone_mapping.csv", src="none")
    expected = [-0.1086, -1.3904, 1.0449, 0.6075, -0.5623, 0.0391, 0.3699]
    assert scale_pairs(pairs, prior=None).items["mos"].sort_index().tolist() == approx(
        expected, abs=1e-4
    )


@pytest.mark.slow
def test_the_floor_is_the_mean_squared_error_of_the_scores():
    true = -np.random.default_rng(0).uniform(0.2, 2.5, (120, 4))
    test = scale_pairs(mosbounds.simulate_pairs(true, n_raters=20), n_resamples=20)
    items = test.without_references().items
    order = items["src"].str[6:].astype(int) - 1, items["condition"].str[6:].astype(int) - 1
    assert mosbounds.noise_bounds(test).mse == approx((items["mos"] - true[order]).var(), rel=0.2)
