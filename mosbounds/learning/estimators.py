"""Training a copy of any estimator that has scikit-learn's ``fit`` and ``predict``."""

import copy
import inspect
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from mosbounds.base import Floats, InputError, listing

_SEED_NAMES = ("random_state", "rng")


class Estimator(Protocol):
    def fit(self, features: Any, mos: Any, /) -> Any: ...

    def predict(self, features: Any, /) -> Any: ...


class Training(NamedTuple):
    """One model to train, with all that a worker needs. ``seeds`` are parameters to set."""

    name: str
    estimator: Estimator
    seeds: dict[str, int]
    features: Any
    mos: Floats
    sources: np.ndarray
    extras: dict[str, Any]
    held_out: Any


def require_estimator(name: str, estimator: object) -> None:
    if isinstance(estimator, type):
        raise InputError(f"{name} is a class. Give an estimator, as in {estimator.__name__}().")
    if not all(callable(getattr(estimator, method, None)) for method in ("fit", "predict")):
        raise InputError(f"{name} must have the methods fit and predict, or name a feature.")


def _parameters(estimator: Any) -> dict[str, Any]:
    """Return an estimator's parameters, with those of a pipeline's steps."""
    if hasattr(estimator, "get_params"):
        return estimator.get_params()
    return getattr(estimator, "__dict__", {})


def _splitters(estimator: Any) -> dict[str, Any]:
    return {name: x for name, x in _parameters(estimator).items() if hasattr(x, "get_n_splits")}


def shuffling_splitters(estimator: Any) -> dict[str, Any]:
    """Find the splitters that shuffle, with their seeds."""
    return {
        name: x.random_state
        for name, x in _splitters(estimator).items()
        if hasattr(x, "random_state") and getattr(x, "shuffle", True)
    }


def seed_parameters(estimator: Any) -> dict[str, Any]:
    """Find the parameters that are seeds, with their values.

    A splitter that shuffles has a seed too, under the splitter's name.
    """
    found = _parameters(estimator).items()
    named = {name: x for name, x in found if name.rpartition("__")[2] in _SEED_NAMES}
    return named | shuffling_splitters(estimator)


def asks_for(estimator: Estimator, name: str) -> bool:
    return name in inspect.signature(estimator.fit).parameters


def _fresh_copy(job: Training) -> Any:
    """Copy the estimator, with its seeds set, and with the folds of any search that keeps sources
    whole.
    """
    # scikit-learn's own copy forgets an earlier fit, which a warm start would carry in.
    model: Any = getattr(job.estimator, "__sklearn_clone__", lambda: copy.deepcopy(job.estimator))()
    if model is job.estimator:
        raise InputError(f"{job.name} is frozen, so it would keep what it was trained on before.")
    splitters = _splitters(model)
    settings: dict[str, Any] = {k: x for k, x in job.seeds.items() if k not in splitters}
    for name, splitter in splitters.items():
        if name in job.seeds:
            splitter.random_state = job.seeds[name]
        # A pipeline, or RidgeCV, passes no groups on to a splitter, but takes its folds as a list.
        if "Group" in type(splitter).__name__ and "groups" not in job.extras:
            settings[name] = list(splitter.split(job.mos, job.mos, job.sources))
    if settings and hasattr(model, "set_params"):
        model.set_params(**settings)
    elif settings:
        vars(model).update(settings)
    return model


def train_and_predict(job: Training) -> Floats:
    try:
        model = _fresh_copy(job)
        model.fit(job.features, job.mos, **job.extras)
        predicted = np.asarray(_in_order(model.predict(job.held_out), job), dtype=float)
    except Exception as error:
        error.add_note(f"This was in training or running {job.name}.")
        raise
    if predicted.shape not in ((len(job.held_out),), (len(job.held_out), 1)):
        raise InputError(
            f"{job.name} must predict one score for each of {len(job.held_out)} items, not an "
            f"array of shape {predicted.shape}."
        )
    return predicted.ravel()


def _in_order(predicted: Any, job: Training) -> Any:
    """Put the predictions in the order of the held-out items.

    Predictions that name their items are matched by name. Row numbers name nothing.
    """
    items = getattr(job.held_out, "index", None)
    if not isinstance(predicted, pd.Series | pd.DataFrame) or not isinstance(items, pd.Index):
        return predicted
    labels = predicted.index
    if len(labels) != len(items) or labels.equals(pd.RangeIndex(len(items))):
        return predicted
    if labels.dtype.kind in "iu" and set(labels) == set(range(len(items))):
        return predicted.sort_index()
    if set(labels) != set(items):
        raise InputError(
            f"{job.name} returned a Series whose labels are not the held-out items: "
            f"{listing(labels[~labels.isin(items)], 3) or 'some repeat'}. Return them, or an array "
            "in the items' order."
        )
    return predicted.loc[items]
