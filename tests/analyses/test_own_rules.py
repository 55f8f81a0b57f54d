"""Several metrics at once, and rules that ask for more than the scores."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import mosbounds
import pooling
from mosbounds import InputError
from tests import pinned

STUDY = pinned.study(0)
ERRORS = {name: np.sqrt(101 - clip.values) for name, clip in STUDY.frames.items()}
STALLS = {f"{name}.mp4": [1.5] * (i % 3) for i, name in enumerate(STUDY.frames)}


def test_metrics_by_rules_equal_each_metric_alone():
    options = {"rules": ["worst_window"], "fps": 4, "n_resamples": 50}
    both = {"vmaf": STUDY.frames, "error": ERRORS}
    table = mosbounds.evaluate(both, STUDY.test, higher_is_better={"error": False}, **options).table
    for name, frames in both.items():
        alone = mosbounds.evaluate(
            frames, STUDY.test, higher_is_better=name == "vmaf", **options
        ).table
        assert table["plcc"][f"{name}:" + alone.index].tolist() == approx(alone["plcc"].tolist())
    assert len(table) == 4 and table.loc["vmaf:mean", "verdict"] == "baseline"
    other = mosbounds.evaluate(both, STUDY.test, "mean", baseline="error:median", n_resamples=50)
    assert other.settings.baseline == "error:median" and len(other.table) == 4
    with pytest.raises(InputError, match="maps a metric"):
        mosbounds.evaluate(both, STUDY.test, higher_is_better=False, **options)


def test_a_metrics_key_gives_its_direction_or_is_named_in_the_question():
    options = {"rules": "perc5", "n_resamples": 20}
    table = mosbounds.evaluate({"vmaf": STUDY.frames, "lpips": ERRORS}, STUDY.test, **options).table
    assert table["srcc"]["lpips:perc5"] == approx(table["srcc"]["vmaf:perc5"], abs=0.002)
    with pytest.raises(InputError, match="For mine: "):
        mosbounds.evaluate({"vmaf": STUDY.frames, "mine": ERRORS}, STUDY.test, **options)


def test_an_item_that_one_metric_lacks_is_dropped_for_all():
    both = {"vmaf": STUDY.frames, "error": dict(list(ERRORS.items())[1:])}
    result = mosbounds.evaluate(both, STUDY.test, "mean", drop_unmatched=True, n_resamples=50)
    assert result.settings.n_items == 41 and result.table["plcc"].notna().all()


def stalled(q, stalls, system, weight=2, quality=0):
    return q.mean() - weight * stalls.sum() + system + quality


def test_a_rule_gets_the_series_and_attributes_that_it_names():
    items = STUDY.test.items
    means = [clip.values.mean() for clip in STUDY.frames.values()]
    expected = (means - 3 * (np.arange(42) % 3) + items["system"]).tolist()
    pooled = pooling.pool(STUDY.frames, [stalled], items=items, series={"stalls": STALLS})
    assert pooled["stalled"].tolist() == approx(expected)
    result = mosbounds.evaluate(STUDY.frames, STUDY.test, [stalled], series={"stalls": STALLS})
    assert result.dataset["score"].sel(predictor="stalled").values == approx(expected)
    grids = {"stalled": {"weight": [0, 2, 9]}}
    tuning = mosbounds.tune(
        STUDY.frames, STUDY.test, [stalled], grids=grids, series={"stalls": STALLS}
    )
    assert tuning.table.loc["stalled", "chosen"] == "weight=0"


def test_a_rule_sees_the_other_metrics_and_the_item_but_never_the_votes():
    seen = []

    def look(q, item, error):
        seen.append((set(item), len(error)))
        return q.mean()

    mosbounds.evaluate({"vmaf": STUDY.frames, "error": ERRORS}, STUDY.test, [look], n_resamples=20)
    assert seen[0] == ({"quality", "src", "system"}, 48)
    with pytest.raises(InputError, match=r"asks for 'mos'.* There are: quality, src, system"):
        mosbounds.evaluate(STUDY.frames, STUDY.test, {"cheat": lambda q, mos: mos})


def test_a_missing_series_is_named():
    with pytest.raises(InputError, match="1 clip has no stalls series"):
        pooling.pool(STUDY.frames, [stalled], series={"stalls": dict(list(STALLS.items())[1:])})
    with pytest.raises(InputError, match="no row of attributes"):
        pooling.pool(STUDY.frames, [stalled], items=pd.DataFrame({"system": [1]}))
