"""MOS without counts, on any scale: verdicts for new sources, but no ceiling and no floor."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mosbounds
import pooling
from mosbounds import InputError
from tests import pinned
from tests.cli.test_commands import run

SAME = ["plcc", "plcc_low", "srcc", "gain", "gain_low", "gain_high", "p_adjusted"]
STUDY = pinned.study(0)
MOS, SOURCES = STUDY.test.items["mos"], STUDY.test.items["src"]
Z = (MOS - MOS.mean()) / MOS.std()
SCORES = pooling.pool(STUDY.frames, ["mean", *pinned.RULES])


def assert_is_bare(result):
    table, full = result.table, pinned.evaluated().table
    pd.testing.assert_frame_equal(table[SAME], full[SAME], atol=1e-5, rtol=0)
    assert table[["of_ceiling", "noise_floor"]].isna().all(axis=None)
    assert set(table["verdict_here"]) == {"baseline", "tie", "unknown"}
    assert "no ceiling and no noise floor" in repr(result) and np.isnan(result.bounds.pcc)


@pytest.mark.slow
@pytest.mark.parametrize(
    "mos", [MOS, Z[::-1], 30 * Z.to_numpy() - 500, list(Z), Z.to_numpy()[:, None]]
)
def test_a_series_or_an_array_is_a_test(mos):
    if isinstance(mos, pd.Series) and mos.index[0] != MOS.index[0]:  # sources in another order
        result = mosbounds.compare(SCORES, mos, groups=SOURCES)
        assert result.table["plcc"].tolist() == approx(pinned.evaluated().table["plcc"].tolist())
    else:
        assert_is_bare(mosbounds.compare(SCORES, mos, groups=list(SOURCES), n_resamples=200))


@pytest.mark.slow
def test_everything_that_needs_no_noise_works():
    result = mosbounds.evaluate(STUDY.frames, Z, pinned.RULES, groups=SOURCES, n_resamples=200)
    assert_is_bare(result)
    assert "Ceiling:" not in result.to_html() and result.best_set() == ["worst_window"]
    assert result.p1401()[["rmse_star", "outlier_ratio"]].isna().all(axis=None)
    Path("pilot.json").write_text(result.to_text("json"))
    assert mosbounds.plan("pilot.json")["detectable_gain"].notna().any()
    tuning = mosbounds.tune(STUDY.frames, Z, "minkowski", groups=SOURCES, statistic="rmse")
    assert tuning.table["gain_high"].notna().all() and "no ceiling" in tuning.to_html()
    for asks_for_noise in ({"method": "binovotes"}, {"borrow": 0.5}):
        with pytest.raises(InputError, match="n_votes="):
            mosbounds.compare(SCORES, Z, groups=SOURCES, **asks_for_noise)


def test_a_file_of_z_scores_needs_no_options():
    SCORES.assign(mos=Z, src=SOURCES).to_csv("z.csv")
    assert_is_bare(mosbounds.compare("z.csv", n_resamples=200))
    saved = json.loads(run("compare z.csv --format json").stdout)
    assert saved["bounds"]["pcc"] is None and saved["settings"]["method"] == "none"


def test_a_known_ceiling_stays_on_an_unbounded_scale():
    known = mosbounds.noise_bounds(STUDY.test)
    votes = STUDY.test.votes.assign(vote=STUDY.test.votes["vote"] / 0.7 - 4.1)
    votes.to_csv("z.csv", index=False)
    assert "--unbounded" in run("bounds z.csv", 2).stderr
    run("bounds z.csv --unbounded --report r.html")
    bounds = mosbounds.compare(SCORES, mosbounds.read_votes(votes, None), groups=SOURCES).bounds
    assert (bounds.method, bounds.pcc) == ("raters", approx(known.pcc))
    assert bounds.srcc == approx(known.srcc, abs=0.005)
    for needs_ends in (mosbounds.check_vote_model, mosbounds.rating_distributions):
        with pytest.raises(InputError, match="ends of the rating scale"):
            needs_ends(bounds.test)


@pytest.mark.parametrize("more", [{"n": 24}, {"stderr": 0.1}])
def test_what_would_give_a_ceiling_is_not_set_aside(more):
    with pytest.raises(InputError, match="off the scale"):
        mosbounds.read_votes(pd.DataFrame({"mos": Z, **more}))


@pytest.mark.parametrize(("stretch", "marker"), [(1, -1), (1, 0), (1, 99), (20, -1), (20, 999)])
def test_a_marker_for_no_vote_is_no_other_scale(stretch, marker):
    with pytest.raises(InputError, match="missing="):
        mosbounds.read_votes((stretch * MOS).where(np.arange(len(MOS)) % 3 > 0, marker))


def test_a_pooled_mean_is_not_taken_for_a_mos_on_another_scale():
    with pytest.raises(InputError, match="off the scale"):
        mosbounds.compare(SCORES.assign(src=SOURCES))
