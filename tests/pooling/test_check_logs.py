"""``check_logs`` on simulated faults, on real ffmpeg's logs, and on the public data."""

import json

import numpy as np
import pandas as pd
import pytest

import mosbounds
import pooling
from tests import faulty_study, ffmpeg_faults, real_data
from tests.faulty_study import FPS, N_FRAMES, mispaired

SOUND, SOURCES = faulty_study.sound()
FLICKER = [150, 153, 156, 159]


def found(frames, groups=SOURCES, **options):
    table = pooling.check_logs(frames, groups, fps=FPS, **options).table
    return [(x.clip, x.source, x.kind, x.start, x.end) for x in table.itertuples()]


def with_clip(name, scores):
    return SOUND | {name: scores}


FAULTS = {
    "low and flat": (mispaired(SOUND, "s1", slice(None)), "all", 0, 10),
    "collapse": (mispaired(SOUND, "s1", FLICKER), "all", 6, 6.4),
    "lasting fall": (mispaired(SOUND, "s1", slice(175, None)), "all", 7, 10),
    "short": (with_clip("s1_2", SOUND["s1_2"][:100]), "s1_2", 4, 10),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_each_fault_is_found_where_it_is_in_any_units_and_direction(kind):
    frames, clip, start, end = FAULTS[kind]
    assert found(frames) == [(clip, "s1", kind, start, end)]
    distortion = {name: 1 - x / 100 for name, x in reversed(frames.items())}
    assert found(distortion, higher_is_better=False) == found(frames)


@pytest.mark.parametrize("kind", FAULTS)
def test_ssim_and_mse_are_checked_in_decibels(kind):
    frames = FAULTS[kind][0]
    mse = {name: 10 ** (-x / 30) for name, x in frames.items()}
    as_mse = {
        k: pooling.Clip(1000 * x, metric="mse_y", higher_is_better=False) for k, x in mse.items()
    }
    as_ssim = {k: pooling.Clip(1 - x, metric="float_ssim") for k, x in mse.items()}
    assert found(as_mse) == found(as_ssim) == found(frames)


def test_without_sources_there_is_no_all_clear():
    assert "Name the sources" in repr(pooling.check_logs(SOUND, fps=FPS)).replace("\n", " ")


def test_a_dropped_frame_in_one_encode():
    frames = with_clip("s1_1", mispaired(SOUND, "s1_1", slice(175, None))["s1_1"][:-1])
    assert found(frames) == [("s1_1", "s1", "lasting fall", 7, 9.96)]


def dipped(name, samples, by=40):
    scores = SOUND[name].copy()
    scores[samples] -= by
    return scores


SOUND_ALL_THE_SAME = {
    "packet loss": with_clip("s1_0", dipped("s1_0", slice(100, 130))),
    "packet loss at the end": with_clip("s1_0", dipped("s1_0", slice(220, None))),
    "one lost frame": with_clip("s1_0", dipped("s1_0", 100)),
    "a stall in all": mispaired(SOUND, "s1", slice(100, 130)),
    "half the frame rate in all": mispaired(SOUND, "s1", slice(1, None, 2)),
    "a log at half the frame rate": with_clip("s1_0", SOUND["s1_0"][::2]),
    "a hard frame": SOUND | {f"s1_{i}": dipped(f"s1_{i}", 99, 20 + 2 * i) for i in range(6)},
    "a switch": with_clip("s1_0", np.append(SOUND["s1_0"][:50], SOUND["s1_3"][50:])),
    "stalls that lengthen": SOUND
    | {f"s1_{i}": np.append(SOUND[f"s1_{i}"], np.full(40 * i, 50)) for i in range(6)},
}


@pytest.mark.parametrize("what", SOUND_ALL_THE_SAME)
def test_what_is_real_is_no_fault(what):
    assert found(SOUND_ALL_THE_SAME[what]) == []


def test_votes_and_other_metrics_are_evidence():
    low = FAULTS["low and flat"][0]
    good_votes, poor_votes = ({k: x.mean() / 20 for k, x in each.items()} for each in (SOUND, low))
    for sign in (1, -1):  # a DMOS too
        checks = pooling.check_logs(low, SOURCES, mos=sign * pd.Series(good_votes), fps=FPS)
        assert "Yet its best MOS is" in checks.table.loc[1, "evidence"]
        assert found(low, mos=sign * pd.Series(poor_votes)) == []
    assert found({"a": low, "b": SOUND}) == []
    both = pooling.check_logs({"a": low, "b": low}, SOURCES, fps=FPS)
    assert both.table.loc[1, "evidence"].endswith("b shows it too.")
    assert [len(x) for x in both.cleaned.values()] == [30, 30]


def test_cleaned_lacks_the_suspect_stretches_and_clips_and_nothing_else():
    frames = mispaired(mispaired(FAULTS["short"][0], "s2", FLICKER), "s3", slice(60, None))
    given = {name: x.copy() for name, x in frames.items()}
    cleaned = pooling.check_logs(frames, SOURCES, fps=FPS).cleaned
    assert set(SOUND) - set(cleaned) == {"s1_2", *(f"s3_{i}" for i in range(6))}
    kept = np.delete(np.arange(N_FRAMES), slice(148, 162))
    assert np.array_equal(cleaned["s2_0"].values, SOUND["s2_0"][kept])
    assert np.array_equal(cleaned["s2_0"].positions, kept) and len(cleaned["s0_0"]) == N_FRAMES
    assert found(cleaned) == [] and all(np.array_equal(frames[k], x) for k, x in given.items())


def test_pool_cautions_and_changes_nothing_unasked():
    frames = FAULTS["collapse"][0]
    scores = pooling.pool(frames, "minimum", fps=FPS, groups=SOURCES)
    assert scores.loc["s1_0", "minimum"] == frames["s1_0"].min()
    assert "s1 (collapse)" in scores.attrs["notes"][-1]
    cleaned = pooling.pool(frames, "minimum", fps=FPS, groups=SOURCES, exclude_suspect=True)
    assert cleaned.loc["s1_0", "minimum"] > 85


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fps": None}, "frame rate"),
        ({"groups": SOURCES.iloc[1:]}, "s0_0"),
        ({"groups": "src"}, "Series or a mapping"),
        ({"source_pattern": "s"}, "either"),
        ({"groups": None, "source_pattern": "s[1-9]"}, "no source: s0_0"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(mosbounds.InputError, match=message):
        pooling.check_logs(SOUND, **{"groups": SOURCES, "fps": FPS, **options})


def test_what_was_not_checked_is_said():
    checks = pooling.check_logs(SOUND, SOURCES, fps=1)
    assert "36 logs not checked" in checks.notes[0] and "No log could be checked" in repr(checks)


def test_the_result_prints_plots_and_exports():
    checks = pooling.check_logs(FAULTS["low and flat"][0], source_pattern="^s.", fps=FPS)
    assert "Low and flat: The reference may be" in repr(checks)
    assert json.loads(checks.to_text("json"))["table"][0]["source"] == "s1"
    ax = checks.plot()
    assert len(ax.lines) == 7 and ax.lines[-1].get_ydata()[0] > 90
    assert len(pooling.check_logs(SOUND, SOURCES, fps=FPS).plot().lines) == 6


@pytest.mark.slow
@ffmpeg_faults.needs_ffmpeg
def test_faults_made_with_ffmpeg(tmp_path):
    ffmpeg_faults.encode(tmp_path, "bars")
    sound = ffmpeg_faults.measure(tmp_path, "bars")
    assert ffmpeg_faults.findings(sound).empty
    for name, change in ffmpeg_faults.FAULTS.items():
        crfs = [23] if name == "a cut log" else ffmpeg_faults.CRFS
        faulty = ffmpeg_faults.measure(tmp_path, "bars", change, crfs)
        (start,) = ffmpeg_faults.findings(sound | faulty)["start"]
        assert abs(start - ffmpeg_faults.onset(sound["bars_23"], faulty["bars_23"])) <= 0.5, name


AVT = {
    1: {"water_netflix": "low and flat"}
    | dict.fromkeys(["american_football", "cutting_orange", "surfing_sony"], "collapse"),
    2: dict.fromkeys(["Moment_of", "cutting_orange", "water_netflix"], "collapse"),
    4: dict.fromkeys(["Daydreamer", "Giftmord", "Sparks_cut_15"], "low and flat")
    | dict.fromkeys(["air_acrobatics", "monkeys", "venice"], "collapse"),
}


@pytest.mark.slow
@real_data.needs_data
@pytest.mark.parametrize("number", AVT)
def test_the_faults_of_the_avt_logs(number):
    items = real_data.votes(f"avt_uhd1/test_{number}/mos_ci.csv").items
    table = pooling.check_logs(real_data.avt_frames(number), items["src"], mos=items["mos"]).table
    kinds = dict(zip(table["source"], table["kind"], strict=True))
    assert len(kinds) == len(AVT[number])
    for start, kind in AVT[number].items():
        assert [x for source, x in kinds.items() if source.startswith(start)] == [kind]
    assert table.loc[table["kind"] == "collapse", "start"].min() > 7.5


@pytest.mark.slow
@real_data.needs_data
def test_real_packet_loss_and_switches_are_no_faults():
    items = pd.read_csv(real_data.DATA / "live_vqa" / "dmos.csv", index_col=0)
    metrics = ["vmaf", "psnr", "ssim", "ms_ssim"]
    frames = pooling.read_logs(real_data.DATA / "live_vqa/frames.csv.gz", metrics, fps=items["fps"])
    checks = pooling.check_logs(frames, items["src"])
    assert checks.table.empty and checks.settings.n_checked == 600
    assert pooling.check_logs(frames).table.empty
    sessions, test = real_data.p1203()
    assert mosbounds.evaluate(sessions, test, "mean", groups="hrc").log_checks.table.empty
