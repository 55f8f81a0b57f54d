"""Small, seeded versions of the studies. Limits are the targets, give or take sampling error."""

import numpy as np

from tests import real_data
from tests.calibration import ceilings, split_panel, tuning, verdicts
from tests.calibration.designs import Design


def slack(share, n):
    return 2 * np.sqrt(share * (1 - share) / n)


def test_equal_predictors_get_no_verdict_but_do_from_the_clip_bootstrap():
    row = verdicts.false_verdicts([Design(6, balanced=False, tails=5)], 160).iloc[0]
    assert row["ours %"] <= 0.06 and row["clip bootstrap %"] > 0.3


def test_half_the_error_is_found():
    assert verdicts.power([Design(8)], 100).loc[0, "found alone %"] >= 0.65


def test_coverage():
    row = verdicts.coverage([Design(6)], 120).iloc[0]
    assert min(row["correlation %"], row["gain %"]) >= 0.92 - slack(0.92, 360)
    assert row["gain, clips %"] < 0.85


def test_noise_floor():
    assert (
        0.03
        <= verdicts.noise_floor([(Design(6, votes=20), "complete")], 300).loc[0, "passed %"]
        <= 0.07
    )


def test_ceilings():
    table = ceilings.accuracy(["complete, 60 x 8", "strong bias, sparse"], 40)
    for bound, limit in (("PCC", 0.005), ("SRCC", 0.01), ("KRCC", 0.02)):
        assert table[f"{bound} error"].abs().max() <= limit
        assert table[f"{bound} covered %"].mean() >= 0.92


def test_tuning_on_votes_unrelated_to_the_frames():
    row = tuning.null_and_recovery(
        ["leave one out, 6 sources"], ["minkowski", "worst_window", "blend"], 25
    ).iloc[0]
    assert row["false better %"] <= 0.08 and row["parameter found %"] >= 0.9


@real_data.needs_data
def test_real_scenes():
    row = verdicts.real_scenes([("plcc", "linear")], 40).iloc[0]
    assert row["correlation %"] >= 0.90 and row["gain %"] >= 0.88 and row["gain, clips %"] < 0.7


@real_data.needs_data
def test_split_panels():
    errors = split_panel.errors(30).iloc[-1]
    assert errors["raters"] <= 0.008 < errors["data"] < errors["binovotes"]
