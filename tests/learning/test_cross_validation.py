import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVR

import mosbounds
from mosbounds import InputError, cross_validate
from tests import real_data
from tests.learning.simulated import Ridge, shifted_tests

BY_TEST, TESTS = shifted_tests(0, n_sources=8, n_encodes=5)
FEATURES, TEST = BY_TEST["lab"], TESTS["lab"]
MOS, SOURCE = TEST.items["mos"], TEST.items["src"]


class Spy:
    """Predicts how many of its training items had the source that the only feature codes."""

    def fit(self, x, y):
        self.seen = np.ravel(x)

    def predict(self, x):
        return (np.ravel(x)[:, None] == self.seen).sum(axis=1)


class Noisy(Ridge):
    def __init__(self, random_state=None):
        super().__init__()
        self.random_state = random_state

    def predict(self, x):
        return super().predict(x) + np.random.default_rng(self.random_state).normal(size=len(x))


def test_predictions_equal_a_loop_by_hand_and_leave_the_estimator_untrained():
    model = Ridge()
    found = cross_validate({"ridge": model, "raw": "f0"}, FEATURES[::-1], TEST)
    assert found["fold"].nunique() == 5 and not hasattr(model, "dual")
    for _, held in found.groupby("fold"):
        trained = Ridge().fit(FEATURES.drop(held.index), MOS.drop(held.index))
        assert held["ridge"].to_numpy() == approx(trained.predict(FEATURES.loc[held.index]))
    assert found["raw"].equals(FEATURES["f0"].rename("raw"))


def test_a_search_over_whole_sources_equals_scikit_learns():
    search = GridSearchCV(SVR(), {"C": [0.1, 10]}, cv=GroupKFold(3))
    found = cross_validate({"svr": search}, FEATURES, TEST)
    folds = PredefinedSplit(found["fold"])
    expected = cross_val_predict(search, FEATURES, MOS, cv=folds, params={"groups": SOURCE})
    assert found["svr"].to_numpy() == approx(expected)


@given(st.sampled_from([2, 3, 8, None]), st.integers(1, 3), st.integers(0, 99))
def test_no_model_has_seen_the_source_that_it_predicts(n_folds, n_repeats, seed):
    codes, n_repeats = pd.factorize(SOURCE)[0][:, None], n_repeats if n_folds else 1
    found = cross_validate(Spy(), codes, TEST, n_folds=n_folds, n_repeats=n_repeats, rng=seed)
    assert len(found) == n_repeats * len(MOS) and not found["Spy"].any()


def test_folds_over_clips_need_consent_twice():
    codes = pd.factorize(SOURCE)[0][:, None]
    with pytest.raises(InputError, match="folds leak"):
        cross_validate(Spy(), codes, TEST, groups="none")
    found = cross_validate(Spy(), codes, TEST, groups="none", allow_leak=True)
    assert found["Spy"].mean() > 2
    with pytest.raises(InputError, match="folds leak"):
        mosbounds.compare(found, TEST)


def test_any_container_of_features_gives_the_same():
    expected = cross_validate(Ridge(), FEATURES, TEST)["Ridge"].to_numpy()
    FEATURES.assign(src=SOURCE).to_csv("features.csv")
    by_item = {name: x.to_numpy() for name, x in FEATURES[::-1].iterrows()}
    for features, test in (
        (FEATURES.to_numpy(), TEST),
        (by_item, TEST),
        ("features.csv", TEST),
        ("features.csv", MOS),
    ):
        found = cross_validate(Ridge(), features, test)
        assert found["Ridge"].to_numpy() == approx(expected)
    assert mosbounds.compare(found, MOS, n_resamples=50).settings.n_groups == 8


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_seeds_repeat_with_any_executor(pool):
    models, options = {"noisy": Noisy(), "ridge": Ridge()}, {"n_seeds": 3, "n_repeats": 2}
    found = cross_validate(models, FEATURES, TEST, **options)
    with pool(2) as executor:
        assert cross_validate(models, FEATURES, TEST, executor=executor, **options).equals(found)
    assert found.loc["lab_clip000"].groupby("split")["noisy"].nunique().tolist() == [3, 3]
    assert found.loc["lab_clip000"].groupby("split")["ridge"].nunique().tolist() == [1, 1]
    assert mosbounds.compare(found, TEST, n_resamples=200).names == ["noisy", "ridge"]


def test_across_tests_shared_sources_are_left_out():
    other = TESTS["field"]
    shared = other.items["src"].replace({"field_s00": "lab_s03_8s", "field_s01": "lab_s04"})
    tests = {"lab": TEST, "field": replace(other, items=other.items.assign(src=shared))}
    found = cross_validate({"ridge": Ridge(), "raw": "f0"}, BY_TEST, tests)
    kept = ~SOURCE.isin(["lab_s03", "lab_s04"])
    expected = Ridge().fit(FEATURES[kept], MOS[kept]).predict(BY_TEST["field"])
    assert found["field"]["ridge"].to_numpy() == approx(expected)
    result = mosbounds.benchmark(found, baseline="raw", n_resamples=200)
    alone = mosbounds.compare(found["lab"], TEST).table["plcc"]
    assert result.results["lab"].table["plcc"].to_dict() == approx(alone.to_dict())
    assert list(cross_validate(Ridge(), BY_TEST, tests, train_on="lab")) == ["field"]


def test_the_training_mos_is_put_on_the_scale_of_the_scored_test():
    items = TEST.items[["src"]].assign(dmos=(5 - MOS) * 25).reset_index()
    turned = mosbounds.read_votes(items, scale=(0, 100), best="low")
    found, expected = (
        cross_validate(Ridge(), BY_TEST, TESTS | {"lab": x})["field"] for x in (turned, TEST)
    )
    assert found["Ridge"].to_numpy() == approx(expected["Ridge"].to_numpy())


def test_a_scale_without_ends_is_standardised_and_turned():
    items = TEST.items[["src"]].assign(dmos=-7 * MOS).reset_index()
    tests = TESTS | {"lab": mosbounds.read_votes(items, scale=None, best="low")}
    expected = Ridge().fit(FEATURES, (MOS - MOS.mean()) / MOS.std(ddof=0)).predict(BY_TEST["field"])
    assert cross_validate(Ridge(), BY_TEST, tests)["field"]["Ridge"].to_numpy() == approx(expected)


def test_a_model_that_asks_gets_distributions_and_unrated_features():
    class Asking:
        def fit(self, x, y, unrated, distributions):
            assert distributions.to_numpy() @ np.array(distributions.columns) == approx(y)
            self.unrated = unrated

        def predict(self, x):
            return np.full(len(x), self.unrated.equals(x))

    assert cross_validate(Asking(), FEATURES, TEST)["Asking"].all()
    turned = TESTS | {"lab": replace(TEST, best="low")}
    assert cross_validate(Asking(), BY_TEST, turned)["field"]["Asking"].all()


@pytest.mark.parametrize(
    ("models", "features", "options", "message"),
    [
        (Ridge(), FEATURES.assign(target=MOS * 20), {}, "target come from the votes"),
        (Ridge(), FEATURES.assign(w=TEST.items["vote_var"] ** 0.5 * 0.4), {}, "w come from the"),
        (FrozenEstimator(SVR().fit(FEATURES, MOS)), FEATURES, {}, "is frozen"),
        (Ridge(), FEATURES, {"n_folds": GroupKFold(3)}, "whole numbers"),
        (Ridge(), FEATURES[1:], {}, "lab_clip000"),
        (Ridge(), FEATURES.to_numpy()[1:], {}, "39 rows of features for 40 items"),
        (Ridge, FEATURES, {}, "is a class"),
        ({"x": "absent"}, FEATURES, {}, "Unknown feature 'absent'"),
        ({"fold": Ridge()}, FEATURES, {}, "none called fold"),
        (Ridge(), FEATURES, {"n_seeds": 2}, "needs an estimator with a random_state"),
        (Ridge(), FEATURES, {"n_folds": 9}, "from 2 to 8"),
        (Ridge(), FEATURES, {"n_repeats": 500}, "limit of 1000 folds"),
        (Ridge(), FEATURES, {"train_on": ["lab"]}, "for several tests"),
    ],
)
def test_what_cannot_be_run_says_why(models, features, options, message):
    with pytest.raises(InputError, match=message):
        cross_validate(models, features, TEST, **options)


@real_data.needs_data
def test_kernel_ridge_beats_vmaf_only_with_folds_over_clips():
    scores, test = real_data.avt_nvc()
    models = {"ridge": Ridge(0.1, 1 / 13), "vmaf": "vmaf"}
    leaky = cross_validate(models, scores, test, groups="none", allow_leak=True)
    with pytest.raises(InputError, match="folds leak: 6 of 6"):
        mosbounds.compare(leaky, test)
    assert (
        mosbounds.compare(leaky, test, baseline="vmaf", allow_leak=True).table["verdict"]["ridge"]
        == "better"
    )
    honest = mosbounds.compare(cross_validate(models, scores, test, n_folds=None), test).table
    assert honest["srcc"].to_dict() == approx({"vmaf": 0.907, "ridge": 0.84}, abs=0.01)


@pytest.mark.slow
def test_without_torch_only_the_models_are_missing_and_say_what_to_install():
    code = """
import sys
class Absent:
    def find_spec(name, *_):
        if name == "torch": raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent)
import mosbounds
mosbounds.cross_validate, mosbounds.learning.error_maps
for name in "UCDA", "DeepVQA":
    try: getattr(mosbounds.learning, name)
    except ImportError as error: print(error)
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=real_data.ROOT, capture_output=True)
    assert done.stdout.count(b'pip install ".[learn]"') == 2, done.stderr


def test_only_a_model_that_depends_on_its_seed_gets_five():
    takes_a_seed = Ridge()
    takes_a_seed.random_state = None
    once = cross_validate({"a": takes_a_seed, "b": Ridge(3.0)}, FEATURES, TEST)
    found = cross_validate({"a": takes_a_seed, "noisy": Noisy()}, FEATURES, TEST)
    assert "seed" not in once and found["seed"].nunique() == 5
    assert found.groupby("item")[["a", "noisy"]].nunique().max().tolist() == [1, 5]
    assert found.equals(cross_validate({"a": Ridge(), "noisy": Noisy()}, FEATURES, TEST, n_seeds=5))
    for table, is_said in ((once, True), (found, False)):
        said = " ".join(str(mosbounds.compare(table, TEST, n_resamples=50)).split())
        assert ("about those very fits" in said) == is_said


class Labelled(Ridge):
    def __init__(self, label):
        super().__init__()
        self.label = label

    def predict(self, x):
        return self.label(pd.Series(super().predict(x), x.index))


@pytest.mark.parametrize(
    "label",
    [
        lambda x: x.sort_values(),
        lambda x: x.reset_index(drop=True),
        lambda x: x.reset_index(drop=True).sort_values(),
        lambda x: x[::-1].to_frame(),
    ],
)
def test_a_returned_series_is_matched_by_label(label):
    found = cross_validate({"plain": Ridge(), "series": Labelled(label)}, FEATURES, TEST)
    assert found["series"].tolist() == approx(found["plain"].tolist())


def test_a_series_of_other_items_is_refused():
    with pytest.raises(InputError, match="not the held-out items"):
        cross_validate({"a": Labelled(lambda x: x.add_prefix("other "))}, FEATURES, TEST)


def test_a_search_that_shuffles_is_seeded():
    search = GridSearchCV(SVR(), {"C": [0.9, 1, 1.1]}, cv=KFold(2, shuffle=True))
    first, second = (cross_validate({"svr": search}, FEATURES, TEST, n_folds=2) for _ in range(2))
    assert first.equals(second) and first["seed"].nunique() == 5 and search.cv.random_state is None


@pytest.mark.slow
@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: make_pipeline(FunctionTransformer(), x)])
def test_an_inner_splitter_of_groups_keeps_sources_whole(wrap):
    alphas = np.geomspace(0.01, 100, 9)
    found = cross_validate({"ridge": wrap(RidgeCV(alphas, cv=GroupKFold(3)))}, FEATURES, TEST)
    for _, held in found.groupby("fold"):
        x, y, source = (each.drop(held.index) for each in (FEATURES, MOS, SOURCE))
        trained = RidgeCV(alphas, cv=list(GroupKFold(3).split(x, y, source))).fit(x, y)
        assert held["ridge"].to_numpy() == approx(trained.predict(FEATURES.loc[held.index]))
