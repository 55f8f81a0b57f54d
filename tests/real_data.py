"""The public data sets, read in place from ``../shared``. Tests skip where they are absent."""

from functools import cache
from pathlib import Path

import pandas as pd
import pytest

import mosbounds
import pooling

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
EXPECTED = ROOT.parent / "shared" / "expected"
CASES = ROOT.parent / "shared" / "cases"
TEST_1 = DATA / "avt_uhd1" / "test_1"

needs_data = pytest.mark.skipif(
    not (DATA.is_dir() and EXPECTED.is_dir()), reason="the public data is not in ../shared"
)

# The options each vote table needs; all others load with none.
OPTIONS = {
    "codec_mushra.csv": {"scale": (0, 100)},
    "waterloo_sqoe4.csv": {"scale": (0, 100)},
    "live_yt_hfr.csv": {"scale": (0, 39), "missing": -1},
}


def votes(path):
    return mosbounds.read_votes(DATA / path, **OPTIONS.get(Path(path).name, {}))


def wide_lab_tables():
    return sorted([*DATA.glob("avt_votes/*.csv"), *DATA.glob("avt_uhd1/*/votes.csv")])


@cache
def avt_frames(number=1):
    folder = DATA / "avt_uhd1" / f"test_{number}"
    source = folder / ("vmaf_reports" if number == 1 else "frames.csv.gz")
    return pooling.read_logs(source, metric="vmaf", fps=60)


@cache
def avt_test():
    return mosbounds.read_votes(TEST_1 / "votes.csv", items=TEST_1 / "metadata.csv")


@cache
def avt_sources():
    """Pooled VMAF, MOS and source of 564 encodes. Test 2 cuts three of test 1's sources to 8 s."""
    parts = []
    for number in (1, 2, 4):
        items = votes(f"avt_uhd1/test_{number}/mos_ci.csv").items
        scores = pooling.pool(avt_frames(number)).loc[items.index.str.rpartition(".").levels[0]]
        items.index = items.index.str.rpartition(".").get_level_values(0)
        parts.append(scores.assign(mos=items["mos"], src=items["src"].str.removesuffix("_8s")))
        parts[-1].attrs = {}
    return pd.concat(parts, ignore_index=True)


@cache
def image_metrics(name):
    """Nine metrics, the reference image, and the MOS turned to run from 1 to 5."""
    table = pd.read_csv(DATA / "images" / f"{name}.csv")
    mos = table["mos"] if "mos" in table else -table["dmos"]
    mos = 1 + 4 * (mos - mos.min()) / (mos.max() - mos.min())
    return table.loc[:, "DSSIM":].assign(mos=mos, src=table.iloc[:, 0].str.lower())


@cache
def listening_test(name):
    """The test, and its column of systems."""
    if name == "P.Sup23":
        table = pd.read_csv(DATA / "speech" / "pesq_visqol.csv").query("db == 'P23_EXP1'")
        raters = [str(i) for i in range(1, 25)]
        table = table[["Filename", "Condition", *raters]]
        return mosbounds.read_votes(table, item="Filename", columns=raters), "Condition"
    if name == "MUSHRA":
        return votes("votes/codec_mushra.csv"), "condition"
    return votes("votes/vcc2020_english.csv"), "system"


@cache
def avt_nvc():
    """The 13 metrics of AVT-VQDB-UHD-1-NVC, and its test."""
    table = pd.read_json(DATA / "avt_nvc" / "results.json").set_index("name")
    votes = table[["mos", "std", "source", "resolution"]].reset_index()
    return table.loc[:, "psnr":"lpips"], mosbounds.read_votes(votes, n_votes=25)


@cache
def p1203():
    """Mode 3 on a PC. Each session has its own source; an HRC is a pattern of quality changes."""
    frames = pooling.read_logs(DATA / "p1203" / "O22.csv", where={"mode": 3}, fps=1)
    test = mosbounds.read_votes(DATA / "p1203" / "ratings.csv", where={"context": "pc"})
    test.items["hrc"] = test.items.index.str.replace(r"_SRC\d+", "", regex=True)
    return frames, test


@cache
def summeval(aspect):
    """Six language models' scores, and the test of three experts."""
    judges, votes = (
        pd.read_csv(DATA / "summeval" / f"{name}.csv").groupby("aspect").get_group(aspect)
        for name in ("judges", "votes")
    )
    for table in (judges, votes):
        table.index = (table["doc"] + table["system"]).rename("item")
    test = mosbounds.read_votes(votes.filter(like="rater").reset_index())
    test.items[["doc", "system"]] = votes[["doc", "system"]]
    return judges.iloc[:, 3:], test
