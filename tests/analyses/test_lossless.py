"""A clip that equals its reference has an infinite PSNR, and ranks first."""

import json

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import mosbounds
import pooling
from tests.cli.test_commands import csv, run
from tests.files import write


@pytest.fixture
def study():
    """PSNR logs of up to 80 dB, in which the clip with the highest MOS is lossless."""
    study = mosbounds.simulate_study(n_sources=6, fps=2)
    best = study.test.items["mos"].idxmax()
    for name, clip in study.frames.items():
        values = np.full(len(clip.values), np.inf) if name == best else 20 + 0.6 * clip.values
        write(f"logs/{name}.csv", "\n".join(["psnr", *map(str, values), ""]))
    study.test.items[["mos", "src"]].assign(n_votes=24).to_csv("votes.csv")
    return study.test, best


def test_it_pools_to_infinity_alone_or_among_others(study):
    _, best = study
    for logs in ("logs", f"logs/{best}.csv"):
        assert (pooling.pool(pooling.read_logs(logs, fps=2)).loc[best] == np.inf).all()
        assert csv(f"pool {logs} --fps 2 --require mean>=1").loc[best, "mean"] == np.inf
    saved = json.loads(run(f"pool logs/{best}.csv --fps 2 --format json").stdout)
    assert float(saved["table"][0]["mean"]) == np.inf


def test_it_ranks_first_in_every_analysis(study):
    test, _ = study
    logs = pooling.read_logs("logs", fps=2)
    pooled = pooling.pool(logs, ["mean", "perc5"]).loc[test.items.index]
    expected = stats.spearmanr(pooled["mean"], test.items["mos"]).statistic
    write("pooled.csv", run("pool logs --fps 2 --rule mean --rule perc5 --format csv").stdout)
    tables = (
        mosbounds.evaluate(logs, test, ["mean", "perc5"]).table,
        mosbounds.compare(pooled, test).table,
        csv("compare pooled.csv votes.csv"),
    )
    assert [table.loc["mean", "srcc"] for table in tables] == approx([expected] * 3)
    assert np.isfinite(mosbounds.tune(logs, test, "minkowski").table["gain"]).all()
