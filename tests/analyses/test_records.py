"""Settings, notes and options: the same for every analysis."""

import inspect
import json
import pickle
from dataclasses import FrozenInstanceError, fields

import pytest

import mosbounds
import pooling
from mosbounds.base import Note, caution
from mosbounds.inference.options import Options
from mosbounds.plots import ranking
from mosbounds.report.views.bounds import notices
from tests import pinned


@pytest.mark.parametrize("name", ["compare", "evaluate", "tune", "combine"])
def test_every_analysis_lists_the_shared_options(name):
    parameters = inspect.signature(getattr(mosbounds, name)).parameters
    shows_one_statistic = name in ("tune", "combine")
    missing = {each.name for each in fields(Options)} - set(parameters)
    assert missing == ({"statistics"} if shows_one_statistic else set())
    assert all(each.kind != each.VAR_KEYWORD for each in parameters.values())


def test_settings_are_frozen_and_read_by_key():
    settings = pinned.evaluated().settings
    assert settings["n_groups"] == settings.n_groups == 7 and settings["rng"] == 0
    assert json.loads(json.dumps(dict(settings))) == settings and "protocol" not in settings
    with pytest.raises(FrozenInstanceError):
        settings.rng = 1


def test_notes_are_shown_by_their_kind_and_not_their_words():
    result = pinned.evaluated()
    assert {note.kind for note in result.notes} == {"simulated", "info"}
    assert json.loads(result.to_text("json"))["notes"] == result.notes
    notes = [Note("Caution.csv: 9 items."), Note("Simulated.csv: 9 items."), caution("look.")]
    assert notices(notes) == ["Caution: look."]


def test_a_result_can_go_to_another_process():
    result = pinned.evaluated(statistic="krcc", borrow=lambda mos: 0.5, predictors="perc5")
    copy = pickle.loads(pickle.dumps(result))
    assert copy.table.equals(result.table) and copy.notes[0].kind == "simulated"


def test_names_that_both_packages_or_a_module_offer():
    assert mosbounds.InputError is pooling.InputError and ranking is mosbounds.plots.ranking
