"""``cross_validate``: predictions for every item, from models that never saw its source."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, overload

import numpy as np
import pandas as pd

from mosbounds.analyses.joined.sources import SameSources
from mosbounds.analyses.predictions import Predictions
from mosbounds.base import InputError, as_list, listing
from mosbounds.base.seeds import Seed, recorded_seed
from mosbounds.learning import estimators as any_estimator
from mosbounds.learning.estimators import Estimator
from mosbounds.learning.features import (
    Examples,
    Features,
)
from mosbounds.learning.splits import DEFAULT_FOLDS, across_tests, within_test
from mosbounds.learning.training import Models, predicted
from mosbounds.tables.runs import called
from mosbounds.tables.vocabulary import RUN_NAMES, SOURCE_NAMES
from mosbounds.votes.bare import TestLike
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest

MAX_SEEDS = 100


@overload
def cross_validate(
    estimators: Models | Estimator,
    features: Mapping[str, Features],
    test: Mapping[str, SubjectiveTest],
    **options: Any,
) -> Predictions: ...
@overload
def cross_validate(
    estimators: Models | Estimator, features: Features, test: TestLike, **options: Any
) -> pd.DataFrame: ...
def cross_validate(  # type: ignore[misc]
    estimators: Models | Estimator,
    features: Features | Mapping[str, Features],
    test: TestLike | Mapping[str, SubjectiveTest],
    *,
    groups: ByItem | None = None,
    n_folds: int | None = DEFAULT_FOLDS,
    n_repeats: int = 1,
    n_seeds: int | None = None,
    train_on: Sequence[str] | None = None,
    same_sources: SameSources | None = None,
    allow_leak: bool = False,
    drop_unmatched: bool = False,
    executor: Executor | None = None,
    rng: Seed = 0,
) -> pd.DataFrame | Predictions:
    """Train estimators on some sources, or on some tests, and predict the others.

    Parameters
    ----------
    estimators
        By name, anything with scikit-learn's ``fit`` and ``predict``; each fold trains a copy. A
        feature's name in its place passes that column through, as a baseline.
    features
        A table or a file with a row per item; an array or a list in the order of the test's items;
        or a mapping of item to anything. For several tests, one of these by the name of each.
    test
        The result of :func:`~mosbounds.read_votes`, or bare MOS. With several by name, each is
        predicted from the others, less the sources that they share with it.
    groups
        The column that names each item's source, as in :func:`compare`.
    n_folds
        Within one test. None leaves out one source at a time.
    n_repeats
        How often the sources are dealt into folds.
    n_seeds
        How often each model is trained, with another ``random_state`` or ``rng``. By default, five
        times if its predictions depend on that. With one, a seed that the estimator has is kept.
    train_on
        Across tests: train on these alone, and predict the rest.
    same_sources
        Across tests, as in :func:`benchmark`.
    allow_leak, drop_unmatched
        As in :func:`compare`.
    executor
        Any ``concurrent.futures`` executor, as in :func:`pooling.pool_logs`.
    rng
        A seed or a generator, for the folds and the estimators' seeds.

    Returns
    -------
    pandas.DataFrame or Predictions
        For ``compare``: by item, its ``fold`` and a column per estimator. Repeats and seeds add
        rows, with a ``split`` or a ``seed``. Across tests, a table for each, for ``benchmark``.

    Examples
    --------
    >>> import mosbounds, pooling
    >>> class Linear:
    ...     def fit(self, x, y):
    ...         self.weights = np.linalg.lstsq(x.assign(one=1), y)[0]
    ...     def predict(self, x):
    ...         return x.assign(one=1) @ self.weights
    >>> study = mosbounds.simulate_study()
    >>> features = pooling.pool(study.frames, ["mean", "perc5", "worst_window"])
    >>> predictions = cross_validate({"linear": Linear(), "mean": "mean"}, features, study.test)
    >>> mosbounds.compare(predictions, study.test).table["verdict"].to_dict()
    {'linear': 'better', 'mean': 'baseline'}
    """
    models = _checked(estimators, n_seeds)
    seed = recorded_seed(rng)
    if not isinstance(test, Mapping):
        if train_on is not None or same_sources is not None:
            raise InputError("`train_on=` and `same_sources=` are for several tests, by name.")
        examples = Examples.of(features, test, groups, drop_unmatched)
        plan = within_test(examples, n_folds, n_repeats, allow_leak, np.random.default_rng(seed))
        return predicted(models, *plan, n_seeds=n_seeds, seed=seed, executor=executor)
    if not isinstance(features, Mapping) or set(features) != set(test):
        raise InputError(f"Give the features by the names of the tests: {listing(test)}.")
    if (n_folds, n_repeats) != (DEFAULT_FOLDS, 1):
        raise InputError("Across tests, each is a fold. Leave out `n_folds=` and `n_repeats=`.")
    tests = {}
    for name, each in test.items():
        try:
            tests[name] = Examples.of(features[name], each, groups, drop_unmatched)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    tests = _alike(tests)
    plans = across_tests(tests, None if train_on is None else as_list(train_on), same_sources)
    tables = {
        name: predicted(models, *x, n_seeds=n_seeds, seed=seed, executor=executor)
        for name, x in plans.items()
    }
    return Predictions(tables, {name: x.test for name, x in tests.items()}, groups, same_sources)


def _checked(estimators: Models | Estimator, n_seeds: int | None) -> Models:
    is_valid = isinstance(n_seeds, int | np.integer) and 1 <= n_seeds <= MAX_SEEDS
    if n_seeds is not None and not is_valid:
        raise InputError(f"`n_seeds=` must be a whole number from 1 to {MAX_SEEDS}.")
    if not isinstance(estimators, Mapping):
        estimators = {type(estimators).__name__: estimators}
    models = {str(name): x for name, x in estimators.items()}
    if not models or called(models, (*RUN_NAMES, *SOURCE_NAMES)):
        raise InputError("Give estimators by name, with none called fold, split, seed or src.")
    for name, estimator in models.items():
        if not isinstance(estimator, str):
            any_estimator.require_estimator(name, estimator)
    return models


def _alike(tests: dict[str, Examples]) -> dict[str, Examples]:
    """Put the columns of every test's table in the same order."""
    tables = [x.features for x in tests.values() if isinstance(x.features, pd.DataFrame)]
    if not tables:
        return tests
    odd = {name for x in tables for name in x.columns.symmetric_difference(tables[0].columns)}
    if odd or len(tables) < len(tests):
        raise InputError(
            "Every test needs a table of the same features. Some lack "
            f"{listing(sorted(odd)) or 'one'}."
        )
    return {name: replace(x, features=x.features[tables[0].columns]) for name, x in tests.items()}
