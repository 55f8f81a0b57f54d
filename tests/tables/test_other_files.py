"""Other containers, and tests that come in several files, give the plain table's result."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mosbounds
import pooling
from mosbounds import InputError, read_scores, read_votes
from tests.cli.test_commands import csv, run
from tests.files import write
from tests.hints import asked
from tests.votes.test_evidence import is_clean, panel
from tests.votes.test_questions import as_long

VOTES = panel()
USERS = VOTES.set_axis([f"user{k + 1}" for k in range(8)], axis=1)
NOISE = np.random.default_rng(0).normal(0, 0.4, (24, 2))
SCORES = pd.DataFrame(
    VOTES.mean(axis=1).to_numpy()[:, None] + NOISE, VOTES.index, ["psnr", "net"]
).round(3)


def is_whole(test):
    return is_clean(test, VOTES) and test.panel.n_raters == 8


def test_parquet_and_polars():
    pytest.importorskip("pyarrow")
    polars = pytest.importorskip("polars")
    as_long(VOTES).to_parquet("votes.parquet")
    SCORES.to_parquet("scores.parquet")
    assert is_whole(read_votes("votes.parquet")) and is_whole(
        read_votes(polars.read_parquet("votes.parquet"))
    )
    for scores in ("scores.parquet", polars.read_parquet("scores.parquet")):
        assert read_scores(scores).to_numpy() == approx(SCORES.to_numpy())
    result = mosbounds.compare(scores, read_votes("votes.parquet"), groups="none", n_resamples=20)
    assert set(result.table.index) == {"psnr", "net"}
    frames = polars.DataFrame(
        {"clip": list("aabb"), "frame": [0, 1, 0, 1], "vmaf": [90, 80, 50, 40]}
    )
    frames.write_parquet("frames.parquet")
    for logs in (frames, "frames.parquet"):
        assert pooling.pool(logs, "mean")["mean"].tolist() == [85, 45]
    with pytest.raises(InputError, match="not a readable Parquet"):
        read_votes(
            write("cut.parquet", write("b", "").with_name("votes.parquet").read_bytes()[:-20])
        )


def test_json_lines_and_nested_objects():
    assert is_whole(
        read_votes(write("a.jsonl", as_long(VOTES).to_json(orient="records", lines=True)))
    )
    assert is_whole(read_votes(write("b.json", USERS.to_json())))
    assert is_whole(read_votes(write("c.json", USERS.to_json(orient="index"))))
    for orient in ("columns", "index"):  # nothing but the votes says which keys are the raters
        path = write("d.json", VOTES.to_json(orient=orient))
        assert is_whole(read_votes(path))
    assert is_whole(read_votes(write("e.json", as_long(VOTES).to_json())))
    log = "".join(json.dumps({"frame": k, "vmaf": x}) + "\n" for k, x in enumerate([90, 70]))
    assert pooling.read_log(write("f.jsonl", log)).values.tolist() == [90, 70]


@pytest.mark.parametrize(
    "parts",
    [
        [as_long(VOTES)[:100], as_long(VOTES)[100:].rename(columns=str.upper)],
        [USERS[:10].reset_index(), USERS[10:].reset_index()],
        [USERS.iloc[:, :3].reset_index(), USERS.iloc[::-1, 3:].reset_index()],
    ],
    ids=["rows of votes", "other items", "other raters"],
)
def test_several_files_are_one_test(parts):
    paths = [write(f"votes/{k}.csv", part.to_csv(index=False)) for k, part in enumerate(parts)]
    for source in (paths, "votes", "votes/*.csv"):
        assert is_whole(read_votes(source))
    assert "192 votes by 8 raters" in run("bounds votes/0.csv votes/1.csv").stderr
    assert "one of the inputs" in run("bounds votes --output votes/1.csv", 2).stderr


def test_a_file_for_each_rater_or_each_lab():
    for rater, votes in VOTES.items():
        write(f"raters/{rater}.csv", votes.rename("vote").to_csv())
    assert is_whole(read_votes("raters", **asked(read_votes, "raters")[0]))
    for lab, half in (("a", VOTES.iloc[:, :4]), ("b", VOTES.iloc[:, 4:])):
        write(f"labs/{lab}.csv", as_long(half.set_axis(range(1, 5), axis=1)).to_csv(index=False))
        write(f"wide/{lab}.csv", half.set_axis(USERS.columns[:4], axis=1).to_csv())
    assert is_whole(read_votes("labs", **asked(read_votes, "labs")[0]))
    with pytest.raises(InputError, match="same raters' names"):
        read_votes("wide")
    write("labs/b.csv", "item,rater,vote\naaa_q1,1,five\n")
    with pytest.raises(InputError, match=r"line 2 of labs.b\.csv"):
        read_votes("labs")


def test_a_folder_with_a_file_for_each_predictor():
    mos = VOTES.mean(axis=1)
    write("scores/psnr.csv", pd.DataFrame({"score": SCORES["psnr"], "mos": mos}).to_csv())
    other = pd.DataFrame({"prediction": SCORES["net"], "mos": mos}).rename(index="{}.mp4".format)
    write("scores/net.csv", other[::-1].to_csv())
    write("votes.csv", VOTES.to_csv())
    write("one.csv", SCORES.to_csv())
    pd.testing.assert_frame_equal(
        csv("score scores votes.csv").sort_index(), csv("score one.csv votes.csv").sort_index()
    )


def test_two_header_rows():
    top = "No,Stimuli,Scores by judge" + "," * 7 + "\n,," + ",".join("12456789") + "\n"
    body = VOTES.reset_index().set_axis(range(1, 25)).to_csv(header=False)
    assert is_whole(read_votes(write("a.csv", "Results\n" + top + body)))
    summary = pd.concat({x: VOTES.agg(["mean", "std"], axis=1) for x in ("lab", "web")}, axis=1)
    text = "item,lab,,web,\n,mean,std,mean,std\n" + summary.to_csv(header=False)
    assert is_clean(read_votes(write("b.csv", text), mos="web mean", n_votes=8), VOTES)
    titled = "Results,2024\n" + VOTES.reset_index().to_csv()
    assert is_whole(read_votes(write("c.csv", titled)))


def by_parts(table):
    parts = table.index.str.split("_", expand=True).set_names(["doc", "step"])
    return table.set_axis(parts).to_csv()


def test_a_key_of_several_columns_is_typed_once():
    write("votes.csv", by_parts(USERS))
    write("scores.csv", by_parts(SCORES))
    expected = SCORES.corrwith(VOTES.mean(axis=1)).to_dict()
    assert csv("score scores.csv votes.csv --item step --item doc")["plcc"].to_dict() == approx(
        expected
    )
    test = read_votes("votes.csv", item=["step", "doc"])
    for scores in ("scores.csv", pd.read_csv("scores.csv")):
        result = mosbounds.compare(scores, test, groups="doc", mapping="linear", n_resamples=20)
        assert result.table["plcc"].to_dict() == approx(expected)


def test_by_takes_a_column_of_the_votes():
    panels = {"tv": VOTES, "phone": panel(1)}
    long = pd.concat([as_long(votes).assign(device=name) for name, votes in panels.items()])
    write("votes.csv", long.assign(src=long["item"].str[:3]).to_csv(index=False))
    write("scores.csv", SCORES.to_csv())
    run("compare scores.csv votes.csv --by device --n-resamples 20")
    by_device = mosbounds.compare(
        SCORES, read_votes("votes.csv", by="device"), mapping="linear", n_resamples=20
    ).by("device")
    for name, votes in panels.items():
        expected = SCORES.corrwith(votes.mean(axis=1)).to_dict()
        assert by_device.results[name].table["plcc"].to_dict() == approx(expected)


def test_score_takes_a_test():
    test = read_votes(VOTES, source_pattern="_(?P<step>.*)")
    steps = test.items["step"]
    expected = mosbounds.score(SCORES["net"], VOTES.mean(axis=1), steps)
    for predictions in (
        SCORES["net"][::-1].rename(index="{}.wav".format),
        SCORES["net"].to_numpy(),
    ):
        assert mosbounds.score(predictions, test, "step").tolist() == approx(expected.tolist())
    with pytest.raises(InputError, match="aaa_q1"):
        mosbounds.score(SCORES["net"][1:], test)


def test_score_and_resolution_leave_out_training_rows_as_compare_does():
    table = SCORES.assign(mos=VOTES.mean(axis=1), src=SCORES.index.str[:3])
    table["split"] = np.where(table["src"] < "d", "train", "test")
    write("a.csv", table.to_csv())
    for command in ("score", "resolution", "compare"):
        assert "a.csv: split marks some rows for training" in run(f"{command} a.csv", 2).stderr
    held_out = table.query("split == 'test'")
    assert csv("score a.csv --folds split").loc["net", "plcc"] == approx(
        held_out["net"].corr(held_out["mos"])
    )
    assert mosbounds.resolution("a.csv", folds="split", n_resamples=20).settings["n_items"] == 12
    write("leak.csv", table.assign(split=["train", "test"] * 12).to_csv())
    for command in ("score", "resolution"):
        assert "The folds leak" in run(f"{command} leak.csv --folds split", 2).stderr


def test_a_slip_in_one_table_names_the_file():
    table = SCORES.assign(mos=VOTES.mean(axis=1)).astype({"net": object})
    table.loc["bbb_q2", "net"] = "3.o"
    write("a.csv", table.to_csv())
    assert "a.csv, item bbb_q2, column 'net'" in run("compare a.csv --group none", 2).stderr


def test_headers_that_pandas_writes():
    long = as_long(USERS)
    summary = long.groupby("item").agg({"vote": ["mean", "std", "count"]})
    assert is_clean(read_votes(write("a.csv", summary.to_csv())), VOTES)
    assert is_whole(read_votes(write("b.csv", long.pivot(index="item", columns="rater").to_csv())))


def test_parts_that_do_not_fit_stop():
    first = write("a.csv", as_long(VOTES).to_csv(index=False))
    with pytest.raises(InputError, match="a copy of a"):
        read_votes([first, write("b.csv", first.read_text())])
    with pytest.raises(InputError, match="one header"):
        read_votes([first, write("c.csv", "item,rater,score\nx,ana,3\n")])


def test_score_takes_a_row_for_each_model_or_fold():
    write("votes.csv", VOTES.assign(src=VOTES.index.str[:3]).to_csv())
    expected = SCORES.corrwith(VOTES.mean(axis=1)).to_dict()
    long = SCORES.rename_axis(columns="model").stack().rename("prediction").reset_index()
    write("models.csv", long.to_csv(index=False))
    assert csv("score models.csv votes.csv")["plcc"].to_dict() == approx(expected)
    write("one.csv", long.assign(mos=long["item"].map(VOTES.mean(axis=1))).to_csv(index=False))
    assert csv("score one.csv")["plcc"].to_dict() == approx(expected)
    own_fold = pd.factorize(SCORES.index.str[:3])[0] % 3
    folds = [
        SCORES.where(pd.Series(own_fold == k, SCORES.index), 3.0, axis=0).assign(
            fold=k, split=np.where(own_fold == k, "test", "train")
        )
        for k in range(3)
    ]
    write("folds.csv", pd.concat(folds).to_csv())
    assert csv("score folds.csv votes.csv")["plcc"].to_dict() == approx(expected)
    write("seeds.csv", pd.concat([SCORES.assign(seed=0), (SCORES + 1).assign(seed=1)]).to_csv())
    assert "only compare" in run("score seeds.csv votes.csv", 2).stderr
