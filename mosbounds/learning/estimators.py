"""Training a copy of any estimator that has scikit-learn's ``fit`` and ``predict``."""

import copy
import inspect
from typing import Any, NamedTuple, Protocol

import numpy as np

from mosbounds.base import Floats, InputError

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
    extras: dict[str, Any]
    held_out: Any


def require_estimator(name: str, estimator: object) -> None:
    if isinstance(estimator, type):
        raise InputError(f"{name} is a class. Give an estimator, as in {estimator.__name__}().")
    if not all(callable(getattr(estimator, method, None)) for method in ("fit", "predict")):
        raise InputError(f"{name} must have the methods fit and predict, or name a feature.")


def seed_parameters(estimator: Any) -> dict[str, Any]:
    """With their values, also those of a pipeline's steps."""
    found = (
        estimator.get_params()
        if hasattr(estimator, "get_params")
        else getattr(estimator, "__dict__", {})
    )
    return {name: x for name, x in found.items() if name.rpartition("__")[2] in _SEED_NAMES}


def asks_for(estimator: Estimator, name: str) -> bool:
    if name == "groups" and "Group" in type(getattr(estimator, "cv", None)).__name__:
        return True  # scikit-learn's searches take it among their keywords
    return name in inspect.signature(estimator.fit).parameters


def train_and_predict(job: Training) -> Floats:
    # scikit-learn's own copy forgets an earlier fit, which a warm start would carry in.
    model: Any = getattr(job.estimator, "__sklearn_clone__", lambda: copy.deepcopy(job.estimator))()
    if model is job.estimator:
        raise InputError(f"{job.name} is frozen, so it would keep what it was trained on before.")
    if job.seeds and hasattr(model, "set_params"):
        model.set_params(**job.seeds)
    elif job.seeds:
        vars(model).update(job.seeds)
    try:
        model.fit(job.features, job.mos, **job.extras)
        predicted = np.asarray(model.predict(job.held_out), dtype=float)
    except Exception as error:
        error.add_note(f"This was in training or running {job.name}.")
        raise
    if predicted.shape not in ((len(job.held_out),), (len(job.held_out), 1)):
        raise InputError(
            f"{job.name} must predict one score for each of {len(job.held_out)} items, not an "
            f"array of shape {predicted.shape}."
        )
    return predicted.ravel()
