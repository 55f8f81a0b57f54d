"""Every model in every fold and with every seed, and the table of their predictions."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.base import Floats, InputError, Note, as_floats, require_choice, track
from mosbounds.learning import estimators as any_estimator
from mosbounds.learning.estimators import Estimator, Training
from mosbounds.learning.features import distributions_like, joined_features, mos_like
from mosbounds.learning.splits import Split
from pooling.scores import Scores

Models = Mapping[str, Estimator | str]
_AT_ONCE = 64  # trainings, each of which holds a copy of its features


def predicted(
    models: Models,
    splits: list[Split],
    notes: list[Note],
    n_seeds: int,
    seed: int,
    executor: Executor | None,
) -> pd.DataFrame:
    examples = splits[0].held_out.examples
    shape = splits[-1].repeat, n_seeds, len(examples.test.items)
    columns = {name: np.empty(shape) for name in models}
    runs: list[tuple[str, Split, int | None]] = []  # None stands for all seeds
    for name, model in models.items():
        if isinstance(model, str):
            require_choice("feature", model, getattr(examples.features, "columns", []))
            columns[name][:] = as_floats(examples.features[model], f"The feature {model!r}")
        else:
            is_seeded = n_seeds > 1 and any_estimator.seed_parameters(model)
            runs += product([name], splits, range(n_seeds) if is_seeded else [None])
    if n_seeds > 1 and all(run[2] is None for run in runs):
        raise InputError("`n_seeds=` needs an estimator with a random_state or an rng to set.")
    jobs = (_training(name, models[name], split, k, seed) for name, split, k in runs)
    results = track(_results(jobs, executor), "Training", len(runs))
    for (name, split, k), found in zip(runs, results, strict=True):
        seeds = slice(None) if k is None else slice(k, k + 1)
        columns[name][split.repeat - 1, seeds][:, split.held_out.chosen] = found
    table = _runs(splits, shape).assign(**{name: x.ravel() for name, x in columns.items()})
    return Scores(table, [*examples.notes, *notes]).to_frame()


def _runs(splits: list[Split], shape: tuple[int, int, int]) -> pd.DataFrame:
    """A row for each repeat, seed and item, with the labels that tell them apart."""
    examples, folds = splits[0].held_out.examples, np.empty(shape, dtype=object)
    for split in splits:
        folds[split.repeat - 1][:, split.held_out.chosen] = split.fold
    repeat, seed, item = np.indices(shape).reshape(3, -1)
    labels = {
        "src": (examples.sources.to_numpy()[item], examples.needs_sources),
        "split": (repeat + 1, shape[0] > 1),
        "seed": (seed + 1, shape[1] > 1),
        "fold": (list(folds.ravel()), True),
    }
    needed = {name: values for name, (values, is_needed) in labels.items() if is_needed}
    return pd.DataFrame(needed, examples.test.items.index[item])


def _training(name: str, model: Any, split: Split, k: int | None, seed: int) -> Training:
    """The folds of one run share its seed, and so do all the models."""
    own = int(np.random.default_rng([seed, split.repeat, k or 0]).integers(2**31))
    seeds = {
        x: own
        for x, value in any_estimator.seed_parameters(model).items()
        if k is not None or value is None
    }
    target, held_out, extras = split.held_out.examples.test, split.held_out.features, {}
    if any_estimator.asks_for(model, "unrated"):
        extras["unrated"] = held_out
    if any_estimator.asks_for(model, "distributions"):
        extras["distributions"] = distributions_like(split.training, target)
    if any_estimator.asks_for(model, "groups"):
        extras["groups"] = np.concatenate([x.examples.sources[x.chosen] for x in split.training])
    given = joined_features(split.training), mos_like(split.training, target)
    return Training(name, model, seeds, *given, extras, held_out)


def _results(jobs: Iterator[Training], executor: Executor | None) -> Iterator[Floats]:
    while batch := list(islice(jobs, _AT_ONCE if executor else 1)):
        yield from (executor.map if executor else map)(any_estimator.train_and_predict, batch)
