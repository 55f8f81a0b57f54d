"""Only predictors are compared."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mosbounds
import pooling
from pooling import InputError
from tests.cli.test_commands import csv, run
from tests.votes.test_evidence import panel


@pytest.fixture
def study():
    votes, rng = panel(), np.random.default_rng(0)
    test = mosbounds.read_votes(votes, source_pattern="^[a-z]+")
    noisy = test.values("mos")[:, None] + rng.normal(0, 0.4, (24, 2))
    return votes, test, pd.DataFrame(noisy, votes.index, ["mine", "psnr"])


def compare(*arguments, **options):
    return mosbounds.compare(*arguments, n_resamples=20, **options)


def decoys(votes):
    return pd.DataFrame(
        {
            "Nummer": np.arange(24) + 1,
            "Stufe": np.tile([300, 700, 1500, 4000], 6),
            "bitrate_kbps": np.random.default_rng(1).uniform(200, 5000, 24),
            "Mittel": votes.mean(axis=1).round(2),
            "Streuung": votes.std(axis=1).round(3),
            "ci95": 0.7 * votes.std(axis=1),
            "n": 8,
        }
    ).join(votes)


def test_what_describes_the_items_or_the_votes_is_no_predictor_unless_named(study):
    votes, test, scores = study
    result = compare(decoys(votes).join(scores), test)
    assert result.names == ["mine", "psnr"] and "Stufe" in " ".join(result.notes)
    named = compare(decoys(votes).join(scores), test, predictors=["Stufe", "mine"])
    assert named.names == ["Stufe", "mine"] and compare(decoys(votes), test, baseline="Stufe").names
    with pytest.raises(InputError, match="predictors="):
        compare(scores[["mine"]].rename(columns={"mine": "MOS"}), test)


def test_every_rule_and_model_keeps_its_place(study):
    _, test, scores = study
    names = [
        *pooling.list_rules().index,
        "worst_window(window=2)",
        "bitrate_model",
        "no_ref",
        "fold2",
    ]
    table = pd.DataFrame(dict.fromkeys(names, scores["mine"]))
    assert compare(table, test, mapping="linear").names == names


def test_the_tests_own_attributes(study):
    _, test, scores = study
    test.items["Bewegung"] = np.random.default_rng(1).uniform(size=24)
    assert compare(test.items[["Bewegung"]].join(scores), test).names == ["mine", "psnr"]


def test_a_coarse_column_of_unknown_meaning_is_asked_about(study):
    _, test, scores = study
    scores.insert(0, "Liste", np.random.default_rng(1).integers(1, 4, 24))
    with pytest.raises(InputError, match=r"Liste.\nIf they do, set `predictors=\['mine', 'psnr'\]"):
        compare(scores, test)


def test_one_table_with_mos_and_metrics(study):
    votes, test, scores = study
    table = test.items[["mos", "src"]].assign(
        n=8, sd=votes.std(axis=1), qp=np.tile([42, 37, 32, 27], 6)
    )
    table["z"] = (table["mos"] - 3) / 1.1
    table.join(scores).to_csv("all.csv")
    expected = compare(scores, test, baseline="psnr").table["plcc"].to_dict()
    for found in (
        csv("compare all.csv"),
        csv("compare all.csv all.csv"),
        compare("all.csv").table,
        compare(mosbounds.read_votes("all.csv")).table,
    ):
        assert (
            found["plcc"].to_dict() == approx(expected) and found["verdict"]["psnr"] == "baseline"
        )
    assert "--where" in run("compare all.csv --score-where qp=42", status=2).stderr


def test_a_published_mos_beside_the_votes_is_no_predictor(study):
    votes, test, scores = study
    votes.columns = [f"user{i}" for i in range(8)]
    table = votes.join(scores).assign(mos=scores["mine"].clip(1, 5), src=test.items["src"])
    assert compare(table).names == ["mine", "psnr"]


def test_sources_in_the_scores_must_agree_with_the_tests(study):
    _, test, scores = study
    sources = test.items["src"]
    for same in (sources.str.upper(), pd.factorize(sources)[0]):
        assert compare(scores.assign(src=same), test).settings["n_groups"] == 6
    for other in (sources.replace("aaa", "bbb"), np.arange(24) % 6):
        with pytest.raises(InputError, match="the test groups it"):
            compare(scores.assign(Source=other), test)


def test_a_repeated_index_with_a_name_column_and_a_summary_row(study):
    _, test, scores = study
    rows = scores.reset_index(names="name")
    footer = scores.mean().round(3).to_frame().T.assign(name="Durchschnitt")
    table = pd.concat([rows[:12], rows[12:].reset_index(drop=True), footer])
    assert compare(table, test).table.equals(compare(scores, test).table)
    votes = pd.concat([rows[:12], rows[12:].reset_index(drop=True)]).assign(mos=test.values("mos"))
    assert mosbounds.read_votes(votes).items["mos"].to_dict() == test.items["mos"].to_dict()
