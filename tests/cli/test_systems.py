"""The commands systems and reliability, and a plan from the first one's JSON."""

import json
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import mosbounds
from tests.cli.test_commands import csv, run

QUALITY = "systems s/systems.csv --vote quality"


@pytest.fixture(autouse=True)
def _files():
    mosbounds.simulate_study(n_sources=3, n_encodes=3, fps=1).write("s")


def test_the_shell_gives_pythons_numbers():
    result = mosbounds.compare_systems(mosbounds.simulate_systems())
    assert csv(QUALITY)["mos_low"].to_dict() == approx(result.table["mos_low"].to_dict())
    pairs = csv(f"{QUALITY} --show pairwise --adjust holm")
    assert pairs["p_adjusted"].tolist() == approx(result.pairwise("holm")["p_adjusted"].tolist())
    assert csv(f"{QUALITY} --show components")["share"].sum() == approx(1)
    assert csv(f"{QUALITY} --matrix verdict").loc["natural"].tolist() == [0, 1, 1, 1, 1]
    expected = mosbounds.reliability(mosbounds.read_votes("s/votes.csv"), groups="none").table
    pd.testing.assert_frame_equal(csv("reliability s/votes.csv --group none"), expected)


@pytest.mark.slow
@pytest.mark.parametrize("format", ["table", "csv", "json", "markdown", "latex"])
@pytest.mark.parametrize("more", ["", "--vote naturalness", "--against 3 --show pairwise"])
def test_every_format(format, more):
    assert "hybrid" in run(f"{QUALITY} {more} --format {format}").stdout


def test_a_plan_from_saved_results():
    run(f"{QUALITY} --output pilot.json")
    pilot = mosbounds.compare_systems(mosbounds.simulate_systems())
    expected = mosbounds.plan(pilot, difference=0.3).set_index("raters")
    pd.testing.assert_frame_equal(csv("plan --pilot pilot.json --difference 0.3"), expected)
    assert "--difference 0.1" in run("plan --pilot pilot.json", 2).stderr
    assert "--pilot" in run("plan --difference 0.1", 2).stderr
    assert len(json.loads(Path("pilot.json").read_text())["pairwise"]) == 10


def test_a_stored_pilot_still_opens():
    stored = Path(__file__).with_name("simulated_systems_format_1.json")
    plans = mosbounds.plan(stored, difference=0.3)
    assert list(plans.index.unique()) == ["quality", "naturalness"] and plans["power"].min() >= 0.8


def test_screening_is_only_on_request():
    table = pd.read_csv("s/systems.csv")
    table.assign(quality=table["quality"].mask(table["rater"] == "rater4", 5)).to_csv(
        "s/systems.csv", index=False
    )
    assert csv(QUALITY)["n_raters"].max() == 20
    assert csv(f"{QUALITY} --screen correlation")["n_raters"].max() == 19
    assert (
        "Rejected: rater4."
        in run("raters s/systems.csv --vote quality --model correlation --threshold 0.3").stdout
    )
    assert "--screen" in run(f"{QUALITY} --threshold 0.3", 2).stderr


def test_other_commands_take_one_scale():
    assert (
        "mosbounds systems"
        in run("bounds s/systems.csv --vote quality --vote naturalness", 2).stderr
    )


def saved(table, **columns):
    table.assign(**columns).drop(columns="naturalness").rename(columns={"quality": "score"}).to_csv(
        "v.csv", index=False
    )


def test_files_as_people_make_them():
    table, expected = pd.read_csv("s/systems.csv"), csv(QUALITY)["stderr"].tolist()
    is_odd = table["rater"] == "rater2"
    saved(table, **{x: table[x].mask(is_odd, table[x].str.upper()) for x in ("system", "content")})
    assert csv("systems v.csv")["stderr"].tolist() == approx(expected)
    saved(table.rename(columns={"system": "voice", "content": "line"}))
    assert csv("systems v.csv --system voice --content line")["stderr"].tolist() == approx(expected)
    saved(
        table.query("system == 'neural'")
        .drop(columns="system")
        .rename(columns={"content": "sentence"})
    )
    for more in ("", "--content sentence"):
        assert csv(f"systems v.csv --system none {more}")["stderr"].tolist() == approx(
            expected[1:2]
        )
    saved(table.rename(columns={"system": "rate"}), system="one")
    assert "If rate tells systems apart" in " ".join(
        run("systems v.csv --item system --item rate --item content").stdout.split()
    )


def test_a_scale_that_one_system_was_not_rated_on():
    table = pd.read_csv("s/systems.csv")
    table.assign(naturalness=table["naturalness"].mask(table["system"] == "natural")).to_csv(
        "s/systems.csv", index=False
    )
    result = run(f"{QUALITY} --vote naturalness")
    assert "240 rows have no naturalness" in result.stderr
    assert "natural leads on quality; neural leads on naturalness." in result.stdout
