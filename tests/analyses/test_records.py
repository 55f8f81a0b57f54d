"""Settings, notes and options: the same for every analysis."""

import inspect
import json
import pickle
import re
from dataclasses import fields

import pytest

import mosbounds
import pooling
from mosbounds.base import Note, caution
from mosbounds.inference.options import Options
from mosbounds.plots import ranking
from mosbounds.report.views.bounds import notices
from tests import pinned


@pytest.mark.parametrize("name", ["compare", "evaluate", "tune", "benchmark"])
def test_every_analysis_lists_the_shared_options(name):
    parameters = inspect.signature(getattr(mosbounds, name)).parameters
    shows_one_statistic = name == "tune"
    missing = {each.name for each in fields(Options)} - set(parameters)
    assert missing == ({"statistics"} if shows_one_statistic else set())
    assert all(each.kind != each.VAR_KEYWORD for each in parameters.values())


def test_settings_are_frozen_and_read_by_key():
    settings = pinned.evaluated().settings
    assert settings["n_groups"] == settings.n_groups == 7 and settings["rng"] == 0
    assert json.loads(json.dumps(dict(settings))) == settings and "protocol" not in settings
    with pytest.raises(AttributeError, match="cannot be changed"):
        settings.rng = 1


RESULTS = {
    "Comparison": pinned.compared,
    "Benchmark": pinned.shared_sources,
    "Tuning": lambda: mosbounds.tune(pinned.study(0).frames, pinned.study(0).test, "percentile"),
    "NoiseBounds": pinned.bounds,
    "VoteModelCheck": lambda: mosbounds.check_vote_model(pinned.study(0).test, n_resamples=20),
    "Recovery": lambda: mosbounds.recover(pinned.listening_test()),
    "Systems": pinned.systems,
    "SystemsByScale": lambda: mosbounds.compare_systems({"a": pinned.listening_test()}),
    "Reliability": lambda: mosbounds.reliability(pinned.listening_test()),
    "Resolution": pinned.resolved,
    "ScaledPairs": pinned.scaled,
    "Explanation": lambda: pinned.compared().explain(),
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_has_a_table_settings_and_notes(name):
    result = RESULTS[name]()
    assert type(result) is getattr(mosbounds, name) and len(result.table.index)
    assert all(isinstance(note, Note) for note in result.notes)
    settings = result.settings
    assert isinstance(settings, mosbounds.Settings)
    assert {key: getattr(settings, key) for key in settings} == dict(settings)
    assert json.loads(result.to_text("json"))["settings"] == json.loads(json.dumps(dict(settings)))


@pytest.mark.parametrize("name", [x for x in RESULTS if x != "ScaledPairs"])
def test_what_a_result_does_not_document_is_private(name):
    kind = getattr(mosbounds, name)
    public = {x for x in [*dir(kind), *(x.name for x in fields(kind))] if not x.startswith("_")}
    with_docstring = {x for x in public if getattr(getattr(kind, x, None), "__doc__", None)}
    in_class_docstring = set(re.findall(r"``(\w+)``", kind.__doc__))
    rest = {re.sub("_low$|_high$", "", x) for x in public - with_docstring} - in_class_docstring
    assert rest <= {"table", "settings", "notes", "test"}  # which the manual gives for them all


def test_a_datasets_attributes_can_be_saved():
    assert pinned.evaluated().settings["margin"] is None
    assert None not in pinned.evaluated().dataset.attrs.values()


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
