"""Labels are exact, unless the design shows that two spellings are one thing."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mosbounds
import pooling
from mosbounds.tables.spellings import spellings_of
from tests.files import write
from tests.votes.test_evidence import panel, read
from tests.votes.test_questions import as_long


@pytest.mark.parametrize(
    ("counts", "n_labels"),
    [
        ({"park": 3, "Park": 1, "lake": 4, "road": 4}, 3),
        ({"park": 9, "PARK.yuv": 1, "lake": 4, "road": 6}, 3),
        ({"park.yuv": 3, "park.mp4": 1, "lake": 4, "road": 4}, 3),
        ({"7": 3, "7.0": 1, "8": 4}, 2),
        ({"a": 4, "A": 4, "b": 4, "c": 4}, 4),
        ({"enc.flac": 4, "enc.mp3": 4}, 2),
        ({"1.1": 3, "1.10": 1, "1.2": 4}, 3),
        (
            {
                "caf\N{LATIN SMALL LETTER E WITH ACUTE}": 4,
                "cafe\N{COMBINING ACUTE ACCENT}": 4,
                "b": 4,
            },
            2,
        ),
    ],
)
def test_the_rows_of_each_label_are_the_evidence(counts, n_labels):
    found = spellings_of(pd.Series(np.repeat(list(counts), list(counts.values())), dtype=object))
    assert found.labels.nunique() == n_labels
    merges = [note for note in found.notes("src") if note.startswith("Spellings of one name")]
    assert len(merges) == (n_labels < len(counts))


def test_raters_who_met_the_same_item_are_two():
    votes = panel().rename(columns={"ben": "Ana"})
    for table in (as_long(votes), votes.reset_index()):
        assert read(table).panel.n_raters == 8


def test_hashes_in_a_sparse_crowd_stay_apart():
    rng = np.random.default_rng(0)
    ids = ["".join(rng.choice(list("abcdefghABCDEFGH"), 8)) for _ in range(30)]
    raters = rng.choice(ids, 200)
    raters[:2] = ids[0].swapcase()
    table = pd.DataFrame(
        {"item": np.arange(200) // 2, "rater": raters, "vote": rng.integers(1, 6, 200)}
    )
    test = read(table)
    assert test.votes["rater"].nunique() == len(set(raters)) and "kept apart" in repr(test)


def test_every_merge_is_named():
    table = as_long(panel()).assign(src=lambda x: x["item"].str[:3])
    table.loc[3, "rater"], table.loc[9, "item"], table.loc[99, "src"] = "DEV", "aaa_q2.mp4", "Ddd"
    said = repr(read(table))
    assert all(x in said for x in ("dev = DEV", "aaa_q2 = aaa_q2.mp4", "ddd = Ddd"))
    study = mosbounds.simulate_study()
    sources = study.test.items["src"].copy()
    sources.iloc[-1] = sources.iloc[-1].upper()
    result = mosbounds.compare(
        study.test.items[["quality"]], study.test, groups=sources, n_resamples=20
    )
    assert any(sources.iloc[-1] in note for note in result.notes)


def test_systems_that_differ_by_extension():
    table = as_long(panel())
    table[["content", "system"]] = table.pop("item").str.split("_", expand=True)
    codecs = {"q1": "enc.opus", "q2": "enc.mp3", "q3": "enc.aac", "q4": "enc.flac"}
    found = mosbounds.compare_systems(read(table.replace({"system": codecs}))).table["mos"]
    expected = table.groupby("system")["vote"].mean().rename(codecs)
    assert found.to_dict() == approx(expected.to_dict())


def test_a_bar_in_a_name_makes_no_two_items_one():
    table = pd.DataFrame({"x": ["a|b", "a"], "y": ["c", "b|c"], "mos": [1.5, 4.5]})
    assert read(table, item=["x", "y"]).values("mos").tolist() == [1.5, 4.5]
    trials = pd.DataFrame({"src": ["a|b", "a"], "first": "reference", "second": ["c", "b|c"]})
    pairs = mosbounds.read_pairs(trials.assign(wins_first=[9, 6], wins_second=[1, 4]))
    items = mosbounds.scale_pairs(pairs, n_resamples=20).items
    assert len(items) == 4 and items.index.is_unique


def test_clips_that_differ_in_case_stay_two():
    path = write("a.csv", "clip,frame,vmaf\nxY,0,90\nxY,1,80\nXy,0,30\nXy,1,20\n")
    assert pooling.pool(pooling.read_logs(path), "mean")["mean"].to_dict() == {"xY": 85, "Xy": 25}


def test_a_model_in_two_cases_is_one_and_sources_that_are_equal_as_numbers_are_two():
    items = mosbounds.simulate_study(n_sources=6).test.items.reset_index()[
        ["item", "src", "mos", "quality"]
    ]
    items["src"] = np.array(["1.1", "1.10", "1.2", "1.20", "2", "3"])[pd.factorize(items["src"])[0]]
    write("one.csv", items.to_csv(index=False))
    assert mosbounds.compare("one.csv", n_resamples=20).settings["n_groups"] == 6
    assert (
        mosbounds.compare("one.csv", mosbounds.read_votes("one.csv"), n_resamples=20).settings[
            "n_groups"
        ]
        == 6
    )
    rng, runs = np.random.default_rng(0), []
    for seed, model in enumerate(["ridge", "Ridge", "forest", "Forest"]):
        prediction = items["quality"] + rng.normal(0, 0.3, len(items))
        runs.append(
            items.drop(columns="quality").assign(seed=seed % 2, model=model, prediction=prediction)
        )
    write("runs.csv", pd.concat(runs).to_csv(index=False))
    assert set(mosbounds.compare("runs.csv", n_resamples=20).table.index) == {"ridge", "forest"}


def test_two_exports_of_a_sparse_crowd_have_the_same_raters():
    rng = np.random.default_rng(0)
    raters = rng.integers(60, size=500)
    written = [f"{x}.0" if k % 2 else str(x) for k, x in enumerate(raters)]
    table = pd.DataFrame(
        {"item": np.arange(500) // 5, "rater": written, "vote": rng.integers(1, 6, 500)}
    )
    assert read(table).votes["rater"].nunique() == len(set(raters))
