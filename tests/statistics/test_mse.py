"""MSE is RMSE squared, so the two must be judged alike wherever a statistic can be chosen."""

import json

import pytest
from pytest import approx
from typer.testing import CliRunner

import mosbounds
from mosbounds.cli.app import app
from tests import pinned


def test_compare():
    result, by_root = pinned.evaluated(statistic="mse"), pinned.ranking(statistic="rmse")
    for end in ("", "_low", "_high"):
        assert result.table[f"mse{end}"].to_numpy() == approx(by_root[f"rmse{end}"] ** 2)
    assert result.table["mse"].to_numpy() == approx(result.p1401()["mse"])
    assert result.table["gain"].to_numpy() == approx(by_root.rmse["mean"] ** 2 - by_root.rmse**2)
    assert "mse" in result.dataset["statistic"] and mosbounds.plan(result)["gain"].notna().all()


@pytest.mark.slow
@pytest.mark.parametrize("table", [pinned.ranking, pinned.tuned, pinned.separate_tests])
def test_verdicts_are_those_of_rmse(table):
    squared, root = table(statistic="mse"), table(statistic="rmse")
    assert squared["p_value"].to_numpy() == approx(root["p_value"])
    assert squared["verdict"].equals(root["verdict"])


def test_plots():
    result = pinned.evaluated(statistic="mse")
    ax = result.plot()
    assert ax.get_xlabel() == "MSE" and ax.lines[0].get_xdata()[0] == result.bounds.mse
    assert mosbounds.plots.gains(result).get_xlabel() == "MSE gain over mean"


@pytest.mark.slow
@pytest.mark.parametrize(("command", "column"), [("evaluate", "mse"), ("tune", "held_out_tuned")])
def test_command_line(command, column):
    pinned.study(0).write("s")
    line = f"{command} s/logs s/votes.csv --items s/items.csv --fps 4 --rule percentile"
    options = "--statistic mse --output out.json --report out.html"
    assert CliRunner().invoke(app, f"{line} {options}").exit_code == 0
    with open("out.json") as file:
        saved = json.load(file)
    assert saved["settings"]["statistic"] == "mse" and 0 < saved["table"][0][column] < 1
