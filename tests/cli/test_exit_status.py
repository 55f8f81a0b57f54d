"""Status 1 is a failed gate, and trouble with the output is never a traceback."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests import real_data
from tests.cli.test_commands import run
from tests.files import write


def process(line, stdout=subprocess.PIPE, code="", **environment):
    start = f"{code}\nfrom mosbounds.cli.app import main; main()"
    environment = {**os.environ, "PYTHONPATH": str(real_data.ROOT), **environment}
    command = [sys.executable, "-c", start, *line.split()]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=environment)


@pytest.fixture(autouse=True)
def _log():
    write("Δ.csv", "vmaf\n90\n50\n")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "status"), [("pool Δ.csv", 0), ("--help", 0), ("pool Δ.csv --require mean>80", 1)]
)
def test_a_closed_pipe(line, status):
    reading, writing = os.pipe()
    os.close(reading)
    finished = process(line, writing)
    assert finished.returncode == status and b"Error" not in finished.stderr


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no device that is always full")
def test_a_full_disk():
    with open("/dev/full", "w") as full:
        finished = process("pool Δ.csv", full)
    assert finished.returncode == 2 and finished.stderr.endswith(b"No space left on device\n")


@pytest.mark.slow
def test_a_console_without_greek():
    table, csv = (
        process(f"pool Δ.csv {x}", PYTHONIOENCODING="cp1252") for x in ("", "--format csv")
    )
    assert table.returncode == 0 and rb"\u0394" in table.stdout and "\nΔ,70" in csv.stdout.decode()


@pytest.mark.slow
def test_a_fault_of_ours_is_not_a_failed_gate():
    assert process("pool Δ.csv", code="import pooling; pooling.read_logs = None").returncode == 3


def test_the_extension_of_the_output_picks_its_format():
    run("pool Δ.csv --output out.CSV")
    assert pd.read_csv("out.CSV")["mean"].tolist() == [70]
    run("pool Δ.csv --output out.CSV --format latex")
    assert "tabular" in open("out.CSV", encoding="utf-8").read()  # noqa: SIM115


@pytest.mark.parametrize("rule", ["worst_window(window=4)", "last_frames_mean(duration=4)"])
def test_a_log_shorter_than_the_window_fails_the_gate(rule):
    write("a.csv", "vmaf\n" + "90\n" * 40)
    run(f"pool a.csv --fps 10 --require {rule}>=70")
    assert (
        "needs 4 s, but the log has 2 s"
        in run(f"pool a.csv --fps 20 --require {rule}>=70", 1).stderr
    )


def test_an_extension_that_is_not_written_stops():
    for options in ("a.xlsx", "a.xlsx --format csv", "a.tsv"):
        assert "does not write" in run(f"rules --output {options}", 2).stderr
    run("rules --output a.txt")
    run("rules --output a.dat --format csv")
    assert sorted(path.name for path in Path().glob("a.*")) == ["a.dat", "a.txt"]
