"""Awkward and real files give their right values, at once or by following the messages."""

import json
import re

import pytest
from pytest import approx

from tests import real_data
from tests.cli.test_commands import run
from tests.hints import shell_hints

pytestmark = pytest.mark.skipif(
    not (real_data.CASES.is_dir() and real_data.DATA.is_dir()),
    reason="the cases are not in ../shared",
)
A, B = {"pcc": 0.98301, "mse": 0.05469}, {"pcc": 0.97978, "mse": 0.04214}


@pytest.fixture(autouse=True)
def _among_the_cases(_scratch_folder, monkeypatch):
    monkeypatch.chdir(real_data.CASES)


def document(line, asked=""):
    """With ``asked``, the line must first stop, and offer those options first."""
    if asked:
        assert asked == shell_hints(run(line, status=2).stderr)[0]
    return json.loads(run(f"{line} {asked} --format json").stdout)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "asked", "expected"),
    [
        ("clean_a.csv", "", A),
        ("two_prefixes.csv", "--columns A1,A2,A3,A4,P1,P2,P3,P4", A),
        ("extra_column.csv", "--columns amber,birch,cedar,delta,ember,flint,grove,hazel", A),
        ("interval_ends.csv", "", {"mse": 0.0234, "method": "data"}),
        ("survey_export.csv", "--rater Timestamp", A),
        ("summary_row.csv", "", A),
        ("split_key.csv", "--item video --item bitrate", {"n_items": 24, "n_votes": 8}),
        ("word_votes.csv", "", A),
        ("unit_scale.csv --scale 0 1 --n-votes 12", "", {"pcc": 0.98008}),
        ("stderr_as_std.csv --n-votes 12", "", B),
        ("ci_contradicts_sd.csv --n-votes 12", "--sd std", B),
        ("dmos_std.csv --n-votes 12", "", B),
        ("webmushra.csv --scale 0 100", "", {"n_items": 24, "n_votes": 12, "method": "raters"}),
        ("vote_slots.csv", "", B),
        ("numeric_ids.csv --n-votes 12", "", {"n_items": 24}),
        ("headerless.txt --n-votes 12", "", {"n_items": 24}),
        ("scores.mat --n-votes 12", "", {"n_items": 24}),
        ("missing_mos.csv", "--missing NaN", {"n_items": 23}),
        ("p835_export.csv", "--where question_type=MOS_OVRL", {"n_votes": 5}),
        ("webmushra_no_id.csv --scale 0 100", "", {"n_votes": 16, "method": "data"}),
        ("full_width_ci.csv", "", {"pcc": 0.98683, "mse": 0.02021}),
        ("tester_id.csv", "", {"pcc": 0.91026, "mse": 0.05}),
        (
            "joined_suffix.csv --mos MOSFull --n-votes x_Subjects",
            "",
            {"pcc": 0.99638, "mse": 0.00223},
        ),
        (
            "counts_in_list.json --scale 1 10",
            "--layout histogram",
            {"pcc": 0.99494, "mse": 0.01501},
        ),
        ("several_scales.csv", "--vote sound_quality", {"pcc": 0.91953, "mse": 0.11096}),
        ("webmushra_likert.csv", "", {"pcc": 0.97505, "mse": 0.05509}),
        ("jnd_summary.csv --unbounded", "--mos distortion", {"pcc": 0.99363, "mse": 0.00726}),
        ("raters_with_tenths.csv --scale 0 100", "", {"n_votes": 8, "method": "raters"}),
        ("two_header_rows.csv", "", {"pcc": 0.94402, "mse": 0.04805}),
        (
            "described_labels.csv --item Input.audio_url --vote Answer.naturalness.label",
            "",
            {"pcc": 0.939, "mse": 0.05093},
        ),
        ("batch_slots.csv", "", {"pcc": 0.95255, "mse": 0.07593}),
    ],
)
def test_bounds(line, asked, expected):
    row = document(f"bounds {line}", asked)["table"][0]
    if row["method"] == "summary":  # the figures are those of the paper's formula
        paper = "data" if "pcc_data" in row else "binovotes"
        row = document(f"bounds {line} {asked} --method {paper}")["table"][0]
    assert {name: row[name] for name in expected} == approx(expected, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bounds sd_other_units.csv --scale 0 100", "far smaller"),
        ("bounds ci_contradicts_sd.csv", "'ci' and 'std' disagree"),
        ("bounds clean_b.csv", "Error: The number of votes per item is not known"),
        ("bounds uncached_formula.xlsx", "never calculated"),
        ("raters vote_slots.csv", "names no raters"),
        ("pool surplus_cell.csv", "decimal comma"),
        ("pool one_row_a_clip.csv --require mean>=60", "--log-item clip"),
        ("resolution train_and_test.csv", "marks some rows for training"),
        ("bounds ../data/votes/koniq10k.csv --mos MOS --scale 0 100", "far smaller"),
    ],
)
def test_stops(line, message):
    assert message in run(line, status=2).stderr


def column(line, name, asked=""):
    return {next(iter(row.values())): row[name] for row in document(line, asked)["table"]}


@pytest.mark.parametrize(
    ("line", "asked", "expected"),
    [
        ("scale one_win_in_20.csv", "", {"new": 1.11, "old": -1.11}),
        ("scale counts_by_observer.csv", "", {"new": 0.91, "old": -0.91}),
        (
            "scale unsure_answer.csv --prior none",
            "--choices left,right,notsure",
            {"q95": 1.29, "q70": 0.5, "q40": -0.58, "q10": -1.2},
        ),
        (
            "scale skipped_answer.csv --prior none",
            "--missing skip",
            {"q95": 2.13, "q70": -0.02, "q40": -0.51, "q10": -1.61},
        ),
        (
            "systems systems_by_extension.csv",
            "",
            {"enc.flac": 4.3, "enc.opus": 3.45, "enc.mp3": 2.4},
        ),
    ],
)
def test_scores_of_conditions(line, asked, expected):
    assert column(line, "mos", asked) == approx(expected, abs=0.006)


@pytest.mark.parametrize(
    ("line", "asked", "n_rows"),
    [
        ("scale bar_in_names.csv", "", 8),
        ("scale preference_shares.csv", "--n-votes 40", 4),
        ("raters case_sensitive_ids.csv", "", 6),
        ("systems system_without_digit.csv", "", 4),
        ("compare model_case.csv --n-resamples 20", "", 2),
    ],
)
def test_how_many_rows(line, asked, n_rows):
    assert len(document(line, asked)["table"]) == n_rows


@pytest.mark.slow
def test_other_cases():
    assert column("score train_and_test.csv --folds split", "plcc")["net"] == approx(
        -0.331, abs=1e-3
    )
    assert column("pool p1203_same_stem.json --rule mean", "mean") == approx(
        {"src1/seg": 4.4, "src2/seg": 1.2}
    )
    run("pool half_a_second.csv --fps 60 --require worst_window(window=4)>=70", status=1)
    mapped = "compare mapped_metric.csv --mos jnd --unbounded --best low --group none"
    assert column(mapped, "plcc")["SSIM mapped"] == approx(0.988, abs=1e-3)
    assert document("compare decimal_sources.csv --n-resamples 20")["settings"]["n_groups"] == 6
    icc = column(
        "reliability subject_is_item.csv --group none",
        "value",
        "--item subject --columns J1,J2,J3,J4",
    )
    assert icc["icc2"] == approx(0.403, abs=1e-3)
    clipped = "bounds clipped_mos.csv --scale 0 5 --n-votes 21 --method data"
    assert document(clipped, "--ignore-impossible")["table"][0]["pcc"] == approx(0.9929, abs=6e-4)
    errors = [x for x in column("scale unanimous_pairs.csv", "stderr").values() if x]
    floor = document("bounds unanimous_pairs.csv --pairs")["table"][0]["mse"]
    assert 0.5 < floor / (sum(x**2 for x in errors) / len(errors)) < 1.5


def test_how_votes_were_read():
    import mosbounds

    notes = document("bounds two_mos_columns.csv --mos mean_web --n-votes 12")["notes"]
    assert "sd in std_web" in notes[0]
    assert "named by photo_id" in document("bounds numeric_ids.csv --n-votes 12")["notes"][0]
    assert mosbounds.read_votes("headerless.txt").values("mos").mean() == approx(3.0069, abs=5e-5)
    assert mosbounds.read_votes("merged_cells.xlsx").items["src"].tolist() == list("xxyy")
    assert mosbounds.read_votes("short_utf8.csv").items.index[0] == "видео" + "1"


def test_comparisons_and_raters():
    def compare(line):
        return document(f"compare {line} --n-resamples 50")

    assert compare("scores_a.csv clean_a.csv --items source_case.csv")["settings"]["n_groups"] == 6
    table = compare("scores_with_mos.csv clean_a.csv --items items_a.csv")["table"]
    assert {row["predictor"] for row in table} == {"psnr", "vmaf"}
    verdicts = {row["verdict"] for row in compare("tiny_scores.csv tiny_votes.csv")["table"]}
    assert verdicts == {"baseline", "within noise", "unresolved"}
    assert compare("scores_b.csv wrapped_names.csv --group none")["settings"]["n_items"] == 24
    unanimous = document("raters unanimous.csv")
    assert (
        not any(x["inconsistency"] for x in unanimous["table"])
        and "least" not in unanimous["finding"]
    )
    screened = document("raters all_rejected.csv --model bt500")
    assert not any(x["rejected"] for x in screened["table"]) and "every rater" in str(
        screened["remarks"]
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("time_column.csv --fps 30", {"worst_window(window=1)": 20, "worst_from_s": 30}),
        ("gap.csv --fps 1 --omit-missing", {"worst_from_s": 7, "worst_to_s": 8}),
        ("footer.csv", {"mean": 82.5}),
        ("nested_ssimulacra2.json --rule mean", {"mean": 71.2875}),
        ("average_footer_psnr.csv --rule mean", {"mean": 37.6289}),
        ("p1203_default.json --rule mean", {"mean": 4}),
        ("frame_type.csv --metric psnr", {"mean": 35.375}),
        ("scores_by_frame.json --rule mean", {"mean": 0.2}),
        ("cvvdp_image.json --rule combined_jod", {"combined_jod": 8.9733}),
    ],
)
def test_pooling(line, expected):
    (row,) = document(f"pool {line}")["table"]
    assert {name: row[name] for name in expected} == approx(expected, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "retries", "n_metrics", "n_groups"),
    [
        ("avt_nvc/results.json", [], 13, 6),
        ("images/ivc.csv", [], 9, 10),
        ("images/jpegxr.csv", ["--scale 0 100"], 9, 6),
        ("images/tid2013.csv", [], 9, 25),
        (
            "images/csiq.csv",
            ["--item image --item dst_type --item dst_lev", "--group image"],
            9,
            30,
        ),
        ("speech/bvcc_predictions.csv", ["--group system_id"], 1, 187),
        ("speech/pesq_visqol.csv", ["--group none"], 3, 560),
    ],
)
def test_one_real_table_of_mos_and_metrics(path, retries, n_metrics, n_groups):
    line = f"compare ../data/{path} --n-resamples 20"
    for retry in retries:
        message = run(line, status=2).stderr
        for flag in re.split(" (?=--)", retry):
            assert flag in message
        line += f" {retry}"
    result = document(line)
    assert (len(result["table"]), result["settings"]["n_groups"]) == (n_metrics, n_groups)
    assert all(row["srcc"] > 0 for row in result["table"])
