import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from pytest import approx

import pooling
from mosbounds.tables import files
from pooling.logs import formats
from tests import real_data
from tests.files import LOGS, SAVED_FORMS, SAVED_TABLES, SCORES, damaged, libvmaf_json, write

LONG = "clip,frame,vmaf,psnr\n007,0,90.5,40\n007,1,80.25,41\nNA,0,70.5,30\nNA,1,60.5,31\n"
FEATURES = {"rho_band": [2, 1], "N_frames": 2, "frames_per_second": 24}
FEATURES |= {f"t{c}_b{b}": [[0, 2.0 * (c + b == 0)]] for c in range(4) for b in range(2)}


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


@pytest.mark.parametrize("form", SAVED_FORMS)
@pytest.mark.parametrize("name", LOGS)
def test_each_format_in_each_saved_form(name, form):
    clip = pooling.read_log(write("clip.dat", SAVED_FORMS[form](LOGS[name])))
    assert clip.values.tolist() == SCORES and clip.fps is None and clip.step == 1


@pytest.mark.parametrize("form", SAVED_TABLES)
def test_long_table_in_each_saved_form(form):
    found = pooling.read_logs(write("all.csv", SAVED_TABLES[form](LONG)), ["vmaf", "psnr"])
    assert {k: clip.values.tolist() for k, clip in found["vmaf"].items()} == {
        "007": [90.5, 80.25],
        "NA": [70.5, 60.5],
    }
    assert found["psnr"]["NA"].values.tolist() == [30, 31]


def test_npy_and_colorvideovdp():
    assert pooling.read_log(write("a.npy.gz", gzip.compress(npy(SCORES)))).values.tolist() == SCORES
    clip = pooling.read_log(write("a.json", json.dumps(FEATURES)))
    assert clip.fps == 24 and clip.values[0] == approx(10)
    assert clip.values[1] == approx(10 - 0.0439569391 * 2**0.9302042723, abs=0.005)


def test_folders_globs_and_lists():
    for name in ("x/a_vmaf.json", "x/deep/b.2_vmaf.json"):
        write(name, libvmaf_json())
    write("x/a.mp4", b"\0")
    for sources in ("x", "x/**/*.json", ["x/a_vmaf.json", "x/deep"]):
        assert list(pooling.read_logs(sources)) == ["a", "b.2"]
    assert "a.mp4" in " ".join(pooling.read_logs("x").notes)


def test_subsampled_logs_keep_true_time():
    clip = pooling.read_log(write("a.json", libvmaf_json(step=5)), fps=10)
    assert pooling.last_frames_mean(clip, duration=1) == np.mean(SCORES[2:])
    assert pooling.worst_stretch(clip, window=0.5)[:2] == (1.0, 1.5)


def test_lower_is_better_is_known_and_said():
    frames = pooling.read_logs(write("a.csv", "frame,lpips\n0,0.1\n1,0.5\n"))
    assert pooling.pool(frames, "percentile").iloc[0, 0] == 0.5
    assert "lower is better" in " ".join(frames.notes)


@pytest.mark.parametrize(("finite", "cap"), [(30, 60), (72, 72)])
def test_infinite_psnr_is_capped_but_not_for_ffmpegs_average(finite, cap):
    frames = pooling.read_logs(
        write("a.json", libvmaf_json([finite, float("inf")], metric="psnr")), "psnr"
    )
    assert frames["a"].values.tolist() == [finite, cap] and "Capped 1 " in " ".join(frames.notes)
    assert pooling.psnr_of_mean_mse(frames["a"]) == approx(finite + 10 * np.log10(2))


def test_one_cap_serves_the_run_so_a_lossless_clip_is_never_below_a_lossy_one():
    clips = {"lossless": [np.inf, np.inf], "lossy": [80, 84], "partly": [np.inf, 50]}
    paths = [
        write(f"logs/{name}.json", libvmaf_json(q, metric="psnr")) for name, q in clips.items()
    ]
    one_by_one = {name: pooling.read_log(x, "psnr") for name, x in zip(clips, paths, strict=True)}
    tables = [
        pooling.pool(pooling.read_logs("logs", "psnr"), "mean"),
        pooling.pool_logs("logs", "mean", metric="psnr"),
        pooling.pool(one_by_one, "mean"),
    ]
    for table in tables:
        assert table["mean"].to_dict() == {"lossless": np.inf, "lossy": 82, "partly": 67}
    assert all("3 infinite frame(s) at 84 dB" in " ".join(x.attrs["notes"]) for x in tables[:2])


@real_data.needs_data
def test_real_lossless_log_ranks_first():
    means = pooling.pool_logs(real_data.DATA / "logs" / "ffmpeg_psnr_10bit_*", "mean")["mean"]
    assert means.iloc[0] == np.inf and means.iloc[1] == approx(81.6, abs=0.05)


@pytest.mark.parametrize("blank", ["null", "nan", "NaN", "-nan"])
def test_missing_frames_stop_the_run_unless_omitted(blank):
    path = write("a.json", libvmaf_json().replace("40.75", blank))
    with pytest.raises(pooling.InputError, match=r"a\.json, frame 2: vmaf is NaN"):
        pooling.read_log(path)
    assert pooling.read_log(path, omit_missing=True).values.tolist() == [91.25, 88.5, 86]


@pytest.mark.parametrize(
    "name", [name for name in LOGS if name.startswith(("libvmaf", "ffmpeg", "run_", "ffqm"))]
)
def test_a_truncated_log_is_an_error(name):
    text = LOGS[name]
    with pytest.raises(pooling.InputError):
        pooling.read_log(write("a.log", text[: text.rindex("86") + 1]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "the log is empty"),
        ('{"frames": []}', "no per-frame scores"),
        ("frame,a,b\n0,1,2\n", "several metrics.*a, b"),
        ("frame,vmaf\n0,1\n1,2\n5,3\n", "missing between 1 and 5"),
        ("frame,vmaf\n0,1\n0,2\n", "line 3: frame 0 occurs twice"),
        ("frame,vmaf\n0,1\n1,9O\n2,3\n", "line 3, column 'vmaf': '9O'"),
        ("clip,codec,vmaf\na,x,1\na,x,2\na,y,3\na,y,4\n", "'codec' varies within a clip"),
        (LOGS["ffmpeg psnr"] * 2, "frame 1 follows frame 4"),
        (
            '<!DOCTYPE v [<!ENTITY e "50">]><VMAF><frame frameNum="0" vmaf="&e;"/></VMAF>',
            "entities",
        ),
        ("[" * 100_000, "nested deeper"),
        (npy(np.array([{}], dtype=object)), "one number per frame"),
        (npy(np.ones((3, 3))), "one number per frame"),
        (gzip.compress(b"vmaf\n1\n" * 9, mtime=0)[:-9], "cut short"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refusals(content, message):
    with pytest.raises(pooling.InputError, match=message):
        pooling.read_log(write("a.log", content))


def test_unknown_frame_numbers_out_of_order_are_not_ignored():
    with pytest.raises(pooling.InputError, match="'POC' looks like frame numbers"):
        pooling.read_log(write("a.csv", "POC,vmaf\n0,90\n2,70\n1,80\n"), "vmaf")


def test_size_limit_holds_before_and_after_decompression(monkeypatch):
    with open("huge.json", "wb") as file:
        file.truncate(files.MAX_LOG_BYTES + 1)
    with pytest.raises(pooling.InputError, match="limit of 512 MiB"):
        pooling.read_log("huge.json")
    monkeypatch.setattr(formats, "MAX_LOG_BYTES", 1 << 20)
    with pytest.raises(pooling.InputError, match="limit of 1 MiB"):
        pooling.read_log(write("a.gz", gzip.compress(b"1\n" * (1 << 20))))


@pytest.mark.slow
@settings(max_examples=1500, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(damaged([*map(str.encode, [*LOGS.values(), LONG, json.dumps(FEATURES)]), npy(SCORES)]))
def test_damaged_logs_give_scores_or_a_clear_error(data):
    try:
        frames = pooling.read_logs(write("a.log", data))
    except pooling.InputError as error:
        assert "a.log" in str(error)
    else:
        assert all(np.isfinite(clip.values).all() for clip in frames.values())


def _printed_summaries():
    path = real_data.EXPECTED / "logs.csv"
    return pd.read_csv(path, dtype=str).to_dict("records") if path.exists() else [{}]


@real_data.needs_data
@pytest.mark.parametrize(
    "row", _printed_summaries(), ids=lambda row: f"{row.get('file')}-{row.get('metric')}"
)
def test_real_logs_give_what_their_tools_printed(row):
    path, metric = real_data.DATA / "logs" / row["file"], row["metric"]
    if (row["file"], metric) == ("libvmaf320_ident.json", "psnr_hvs_y"):  # infinity written as null
        with pytest.raises(pooling.InputError, match="frame 0"):
            pooling.read_log(path, metric)
        assert pooling.read_log(path, metric, omit_missing=True).values.min() == float(row["min"])
        return
    clip = pooling.read_log(path, metric)
    assert len(clip) == int(row["n_frames"])
    if "WRONG" in row["source"]:
        assert pooling.mean(clip) == approx(73.55, abs=0.005)
        return
    q = clip.values if clip.uncapped is None else clip.uncapped
    if "non-finite frames dropped" in row["source"] and not len(q := q[np.isfinite(q)]):
        assert set(clip.values) == {60}
        return
    average = pooling.xpsnr_average if "xpsnr" in metric else pooling.psnr_of_mean_mse
    measures = {
        "mean": np.mean,
        "min": np.min,
        "max": np.max,
        "median": np.median,
        "stdev": np.std,
        "harmonic_mean": lambda q: (
            1 / np.mean(1 / (q + 1)) - 1 if clip.n_capped else pooling.vmaf_harmonic_mean(q)
        ),
        "ffmpeg_average": lambda _: average(clip),
        "perc5": pooling.perc5,
        "jod": pooling.combined_jod,
    }
    # The frames are printed less precisely than their summary: half a unit of each may be lost.
    decimals = max(len(f"{x:.6f}".rstrip("0").partition(".")[2]) for x in clip.values)
    for name, measure in measures.items():
        if isinstance(printed := row[name], str):
            tolerance = 0.5 * 10.0**-decimals + 0.5 * 10.0 ** -max(
                3, min(6, len(printed.partition(".")[2]))
            )
            assert measure(q) == approx(float(printed), abs=tolerance * 1.01), name
