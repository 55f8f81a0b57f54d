"""A log is read as its numbers and names allow, or the run says which option settles it."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import pooling
from pooling import InputError
from tests import real_data
from tests.cli.test_commands import csv, run
from tests.files import write


def table(header, rows):
    return write("a.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows), ""]))


def values(*arguments, **options):
    return {k: x.values.tolist() for k, x in pooling.read_logs(*arguments, **options).items()}


@pytest.mark.parametrize("header", ["clip,vmaf", "Datei,vmaf"])
def test_one_row_per_clip_is_not_one_clip(header):
    table(header, [("c1.mp4", 90), ("c2.mp4", 20), ("c3.mp4", 90)])
    flag = f"--log-item {header.split(',')[0]}"
    assert flag in run("pool a.csv --require 'mean>=60'", status=2).stderr
    assert "FAILED c2.mp4" in run(f"pool a.csv --require 'mean>=60' {flag}", status=1).stderr
    assert values("a.csv", item="none") == {"a": [90, 20, 90]}


@pytest.mark.parametrize("types", ["IPBBIP", "IPPPPP"])
@pytest.mark.parametrize("counter", ["frame", "qp"])
def test_a_frame_type_is_not_a_clip(types, counter):
    path = table(f"{counter},kind,psnr", zip(range(6), types, range(30, 36), strict=True))
    assert values(path, "psnr") == {"a": list(range(30, 36))}


def test_an_unusual_column_names_clips_only_on_evidence():
    restarting = [("x", 0, 1), ("x", 1, 2), ("y", 0, 3), ("y", 1, 4)]
    assert values(table("Datei,frame,vmaf", restarting)) == {"x": [1, 2], "y": [3, 4]}
    with pytest.raises(InputError, match="item='Szene'"):
        values(table("Szene,frame,vmaf", [(x, q, q) for x, _, q in restarting]))


@pytest.mark.parametrize("position", [0, 2, 5])
@pytest.mark.parametrize("label", ["Average", "Mittelwert", ""])
def test_a_summary_row_is_not_a_frame(position, label):
    scores = [90.5, 80.25, 70.75, 88.5, 60.25]
    rows = [(f"f{i}.png", q) for i, q in enumerate(scores)]
    rows.insert(position, (label, round(np.mean(scores), 2)))
    if label == "Average":
        assert values(table("image,vmaf", [*rows, ("Std", "12.6")])) == {"a": scores}
    else:
        with pytest.raises(InputError, match="summary row"):
            values(table("image,vmaf", rows))


def test_a_total_is_not_a_clip():
    rows = [("a", 0, 90), ("a", 1, 80), ("b", 0, 50), ("b", 1, 45), ("Total", 2, 265)]
    assert values(table("clip,frame,vmaf", rows)) == {"a": [90, 80], "b": [50, 45]}


def test_rows_of_other_encodes_or_metrics_are_not_one_series():
    with pytest.raises(InputError, match=r"item=\['video', 'crf'\]"):
        values(table("video,crf,vmaf", [("a", 23 + i // 4, 90 - i) for i in range(8)]), "vmaf")
    path = table(
        "frame,metric,value", [(i, name, 40 + i) for name in ("vmaf", "psnr") for i in (0, 1)]
    )
    with pytest.raises(InputError, match=r"where=\{'metric': 'vmaf'\}"):
        values(path, "vmaf")
    assert values(path, "vmaf", where={"metric": "vmaf"}) == {"a": [40, 41]}
    with pytest.raises(InputError, match="Add a header"):
        values(write("a.csv", "90,500\n80,250\n"), "90")


def test_other_ways_to_write_times_and_frames():
    clock = table("timestamp,vmaf", [(f"00:00:0{i / 2:.3f}", 90 - i) for i in range(4)])
    lists = write("b.json", json.dumps({"timestamps": [0, 0.5, 1, 1.5], "vmaf": [90, 89, 88, 87]}))
    for path in (clock, lists):
        assert pooling.worst_stretch(pooling.read_log(path, fps=50), window=1) == (1, 2, 87.5)
    assert values(table("frame,vmaf", [("0.png", 9), ("1.png", 8)])) == {"a": [9, 8]}


def test_frame_numbers_are_not_scores():
    assert values(table("Bild,vmaf", [(0, 9), (1, 7), (2, 8)])) == {"a": [9, 7, 8]}
    for path in (table("Bild", [[0], [5], [10]]), write("b.json", '{"picked": [0, 30, 60]}')):
        with pytest.raises(InputError, match="looks like frame numbers"):
            values(path)
    assert values("b.json", "picked") == {"b": [0, 30, 60]}


@pytest.mark.parametrize(
    "document",
    [
        {"frame_numbers": [0, 5, 10], "frame_scores": {"10": 3, "0": 1, "5": 2.5}},
        {"0": 1, "10": 3, "5": 2.5},
        {"frames": {"0": {"vmaf": 1}, "5": {"vmaf": 2.5}, "10": {"vmaf": 3}}},
        {"frames": [0, 5, 10], "values": [1, 2.5, 3]},
    ],
)
def test_json_keyed_by_frame(document):
    clip = pooling.read_log(write("a.json", json.dumps(document)))
    assert clip.values.tolist() == [1, 2.5, 3] and clip.step == 5


def test_a_generic_key_takes_its_metric_from_the_metadata_or_the_name():
    for name, metadata, metric in [
        ("a.json", {"metric": "ST-RRED"}, "ST-RRED"),
        ("a_vmaf.json", {"config": {"model": "LPIPS"}}, "LPIPS"),
        ("clip_1_ms_ssim.json", {"model": "net7"}, "ms_ssim"),
        ("gauss_blur.json", {}, "frame_scores"),
    ]:
        path = write(name, json.dumps({**metadata, "frame_scores": [0.5, 0.2]}))
        assert pooling.read_log(path).metric == metric
    with pytest.raises(InputError, match="no metric 'vmaf'"):
        pooling.read_log("a.json", "vmaf")


def test_psnr_finds_psnr_y():
    assert values(table("frame,psnr_y,psnr_u", [(0, 30, 40)]), "psnr") == {"a": [30]}


@pytest.mark.parametrize(
    ("column", "unit", "fps"),
    [("time", 1, "--fps 30"), ("time", 1, ""), ("time_ms", 1000, ""), ("Time (s)", 1, "--fps 2")],
)
def test_a_time_column_sets_the_sampling_rate(column, unit, fps):
    table(f"{column},vmaf", [(unit * (5 + i / 2), 20 if i in (8, 9) else 90) for i in range(40)])
    assert csv(f"pool a.csv {fps}").iloc[0, 2:].tolist() == [20, 9, 10]


def test_times_whose_unit_or_rhythm_is_unclear_stop_only_rules_that_use_time():
    for times, fps in (([0, 40, 80, 120], 30), ([0, 0.1, 0.25, 0.7, 0.72], 10)):
        clip = pooling.read_log(table("timestamp,vmaf", [(t, 50) for t in times]), fps=fps)
        assert pooling.mean(clip) == 50
        with pytest.raises(InputError, match=r"'timestamp' (has no unit|is uneven)"):
            pooling.worst_window(clip)
    rounded = table("time,vmaf", [(round(i * 1000 / 30), 90 - i) for i in range(60)])
    assert pooling.last_frames_mean(pooling.read_log(rounded, fps=30), duration=1) == 45.5


@pytest.mark.parametrize("absent", [False, True])
def test_positions_stay_true_when_frames_are_omitted(absent):
    scores = ["", 90, "", "", 90, 90, 90, 10, 90]
    table("frame,vmaf", [(i, q) for i, q in enumerate(scores) if q or not absent or not i])
    assert csv("pool a.csv --fps 1 --omit-missing").iloc[0, 2:].tolist() == [10, 7, 8]
    assert csv("pool a.csv --omit-missing")["worst_frame"].tolist() == [7]
    clip = pooling.read_log("a.csv", fps=2, omit_missing=True)
    assert pooling.quality_curve(clip).index.tolist() == [0.5, 2, 2.5, 3, 3.5, 4]


# Picture order counts in coding order: two groups of pictures, each starting at an IDR frame.
CODED = [(0, 30), (3, 33), (1, 31), (2, 32), (0, 34), (2, 36), (1, 35)]
ENCODERS = {
    "x264": "".join(
        f"[libx264 @ 0x1] frame={i:4} QP=25.00 NAL=2 Slice:P Poc:{2 * poc:<3} I:3 P:1 SKIP:0 "
        f"size=41 bytes PSNR Y:{q}.00 U:40.55 V:40.56 SSIM Y:0.98310\n"
        for i, (poc, q) in enumerate(CODED)
    )
    + "[libx264 @ 0x1] PSNR Mean Y:33.000 kb/s:97.38\n",
    "x265": "Encode Order, Type, POC, QP, Y PSNR, YUV PSNR, List 0\n"
    + "".join(
        f"{i}, P-SLICE, {poc:4}, 26.73, {q}.000, 46.931, -\n" for i, (poc, q) in enumerate(CODED)
    )
    + "\nSummary\nCommand, Y PSNR\n--psnr, 33.000\n",
    "SVT-AV1": "".join(
        f"Picture Number: {i:4}\t QP: 13 [ PSNR-Y: {30 + i}.00 dB,\tSSIM-Y: 0.99745 ]\t 5 bytes\n"
        for i in range(7)
    )
    + "\nSUMMARY ---\n",
}


@pytest.mark.parametrize("encoder", ENCODERS)
def test_encoder_statistics_come_in_display_order(encoder):
    text = ENCODERS[encoder]
    for metric in (None, "psnr"):
        assert values(write("a.log", text), metric) == {"a": list(range(30, 37))}
    for damaged in (text[: text.index("35.0")], text * 2):
        with pytest.raises(InputError, match=r"a\.log"):
            values(write("a.log", damaged))


def test_ffprobe_p1203_and_metadata_with_occasional_keys():
    frames = [{"pts_time": f"{i / 4}", "tags": {"lavfi.ssim.All": f"0.{9 - i}"}} for i in range(3)]
    clip = pooling.read_log(write("a.json", json.dumps({"frames": frames})))
    assert pooling.worst_stretch(clip, window=0.25) == (0.5, 0.75, 0.7)
    sessions = {f"in/{name}.json": {"O22": [4.5, 3], "O34": [5, 4], "O46": 4} for name in "xy"}
    logs = pooling.read_logs(write("a.json", json.dumps(sessions)), fps=30)
    assert pooling.pool(logs, "worst_window(window=1)").iloc[:, 0].to_dict() == {"x": 3, "y": 3}
    text = "frame:0 pts:0 pts_time:0\nlavfi.scd.score=1\nframe:1 pts:1 pts_time:0.5\n"
    path = write("a.txt", text + "lavfi.scd.score=9\nlavfi.scd.time=0.5\n")
    assert (
        values(path, "scd_score") == {"a": [1, 9]} and pooling.read_log(path, "scd_score").fps == 2
    )
    assert values(path, "scd_time", omit_missing=True) == {"a": [0.5]}


def test_colorvideovdp_scales_an_images_distortion():
    features = {f"t{c}_b{b}": [[2.0 * (c + b == 0)]] for c in range(3) for b in range(2)}
    clip = pooling.read_log(write("a.json", json.dumps({"N_frames": 1, **features})))
    expected = 10 - 0.0439569391 * (2 * 0.577918291) ** 0.9302042723
    assert pooling.combined_jod(clip) == approx(expected, abs=0.003)


def test_a_dataframe_with_a_repeated_index():
    parts = [pd.DataFrame({"name": name, "vmaf": [90, 50]}, ["u", "v"]) for name in "ab"]
    for frame in (pd.concat(parts), pd.concat(part.reset_index(drop=True) for part in parts)):
        assert values(frame) == {"a": [90, 50], "b": [90, 50]}


@real_data.needs_data
@pytest.mark.parametrize(
    ("log", "printed"),
    [
        (
            "x264_verbose.log",
            {"psnr": 38.701, "psnr_u": 38.356, "psnr_v": 38.816, "ssim": 0.9795841},
        ),
        ("x265.csv", {"psnr": 42.194, "psnr_v": 40.522, "psnr_yuv": 41.843, "ssim": 0.988525}),
        ("svtav1_stat.txt", {"psnr": 40.18, "psnr_u": 37.74, "psnr_v": 36.19, "ssim": 0.97634}),
    ],
)
def test_real_encoder_logs_give_the_printed_means(log, printed):
    for metric, mean in printed.items():
        clip = pooling.read_log(real_data.DATA / "logs" / log, metric)
        assert len(clip) == 24
        assert pooling.mean(clip) == approx(mean, abs=1e-5 if metric == "ssim" else 5e-3)


@real_data.needs_data
def test_other_real_logs():
    for log, metric, length, first in [
        ("ffprobe_frame_tags.json", None, 24, 36.997734),
        ("itu_p1203.json", None, 20, 4.072543),
        ("ffmpeg_metadata_siti_scdet.txt", "siti_si", 24, 96.98),
        ("ffmpeg_metadata_msad.txt", None, 24, 0.004973),
    ]:
        clip = pooling.read_log(real_data.DATA / "logs" / log, metric)
        assert (len(clip), clip.values[0]) == approx((length, first)) and clip.fps


def test_ffvship_vqmt_and_the_default_output_of_p1203():
    assert values(write("a.json", "[[70.5], [60], [80]]")) == {"a": [70.5, 60, 80]}
    three = write("b.json", "[[1.5, 2, 9], [0.5, 1.5, 7]]")
    assert values(three, "score_3") == {"b": [9, 7]}
    with pytest.raises(InputError, match="score_1, score_2, score_3"):
        values(three)
    vqmt = "frame,value\n0,38.5\n1,30.25\n2,41\naverage,36.583333"
    assert values(write("c.csv", vqmt)) == {"c": [38.5, 30.25, 41]}
    session = {"streamId": 1, "mode": 0, "O23": 5.0, "O34": [4.5, 3], "O46": 4}
    assert values(write("d.json", json.dumps({"in.json": session}))) == {"d": [4.5, 3]}


def test_inputs_with_one_stem_stay_two_clips():
    sessions = {"x/seg.json": {"O22": [4.5, 4]}, "y/seg.json": {"O22": [1.5, 1]}}
    assert values(write("a.json", json.dumps(sessions))) == {"x/seg": [4.5, 4], "y/seg": [1.5, 1]}


def test_ffprobes_times_for_raw_video_yield_to_the_stated_rate():
    scores = [40, 20, 30, 40, 40, 40]
    frames = [
        {"pts_time": f"{i / 25:.6f}", "tags": {"lavfi.psnr.psnr_avg": str(score)}}
        for i, score in enumerate(scores)
    ]
    path = write("a.json", json.dumps({"frames": frames}))
    assert pooling.worst_window(pooling.read_log(path), window=0.04) == 20
    assert pooling.worst_window(pooling.read_log(path, fps=50), window=0.04) == 25
