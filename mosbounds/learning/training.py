"""Every model in every fold and with every seed, and the table of their predictions."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mosbounds.base import Floats, InputError, Note, as_floats, listing, require_choice, track
from mosbounds.learning import estimators as any_estimator
from mosbounds.learning.estimators import Estimator, Training
from mosbounds.learning.features import distributions_like, joined_features, mos_like
from mosbounds.learning.splits import Split
from pooling.scores import Scores

Models = Mapping[str, Estimator | str]
DEFAULT_SEEDS = 5
_AT_ONCE = 64  # trainings, each of which holds a copy of its features


class _Run(NamedTuple):
    """A model in one split, with its seed's number. None stands for all seeds."""

    name: str
    split: int
    seed: int | None


def predicted(
    models: Models,
    splits: list[Split],
    notes: list[Note],
    *,
    n_seeds: int | None,
    seed: int,
    executor: Executor | None,
) -> pd.DataFrame:
    examples, features = splits[0].held_out.examples, {}
    for name, model in models.items():
        if isinstance(model, str):
            require_choice("feature", model, getattr(examples.features, "columns", []))
            features[name] = as_floats(examples.features[model], f"The feature {model!r}")

    def train(runs: list[_Run]) -> dict[_Run, Floats]:
        jobs = (_training(x.name, models[x.name], splits[x.split], x.seed, seed) for x in runs)
        return dict(zip(runs, track(_results(jobs, executor), "Training", len(runs)), strict=True))

    estimators = [name for name in models if name not in features]
    seeded = [name for name in estimators if any_estimator.seed_parameters(models[name])]
    found: dict[_Run, Floats] = {}
    if n_seeds is None:
        # Many estimators take a seed that they never use. Two seeds show which ones do, except in
        # a search, whose two choices can agree by luck.
        folds = [k for k, split in enumerate(splits) if split.repeat == 1]
        found = train(list(map(_Run._make, product(seeded, folds, (0, 1)))))
        seeded = [
            name
            for name in seeded
            if any_estimator.shuffling_splitters(models[name])
            or _depends_on_seed(name, folds, found)
        ]
        found |= {x._replace(seed=None): values for x, values in found.items() if x.seed == 0}
        n_seeds = DEFAULT_SEEDS if seeded else 1
        notes = (
            [*notes, Note(f"Trained with {n_seeds} seeds: {listing(seeded)}.")] if seeded else notes
        )
    elif n_seeds > 1 and not seeded:
        raise InputError("`n_seeds=` needs an estimator with a random_state or an rng to set.")
    runs = [
        _Run(name, split, k)
        for name, split in product(estimators, range(len(splits)))
        for k in (range(n_seeds) if n_seeds > 1 and name in seeded else [None])
    ]
    found |= train([run for run in runs if run not in found])

    shape = splits[-1].repeat, n_seeds, len(examples.test.items)
    columns = {name: np.full(shape, features.get(name, np.nan)) for name in models}
    for run in runs:
        split = splits[run.split]
        seeds = slice(None) if run.seed is None else slice(run.seed, run.seed + 1)
        columns[run.name][split.repeat - 1, seeds][:, split.held_out.chosen] = found[run]
    table = _runs(splits, shape).assign(**{name: x.ravel() for name, x in columns.items()})
    return Scores(table, [*examples.notes, *notes]).to_frame()


def _depends_on_seed(name: str, folds: list[int], found: Mapping[_Run, Floats]) -> bool:
    """Tell whether two seeds' predictions differ, beyond the rounding of sums taken in another
    order.
    """
    first, second = (np.concatenate([found[_Run(name, x, k)] for x in folds]) for k in (0, 1))
    return not np.allclose(first, second, rtol=1e-9, atol=0, equal_nan=True)


def _runs(splits: list[Split], shape: tuple[int, int, int]) -> pd.DataFrame:
    """Make a row for each repeat, seed and item, with the labels that tell them apart."""
    examples = splits[0].held_out.examples
    folds = np.empty(shape, dtype=object)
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
    """Describe the training of one model on one split.

    The folds of one run share its seed, and so do all the models.
    """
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
    sources = np.concatenate([x.examples.sources[x.chosen] for x in split.training])
    if any_estimator.asks_for(model, "groups"):
        extras["groups"] = sources
    features = joined_features(split.training)
    mos = mos_like(split.training, target)
    return Training(name, model, seeds, features, mos, sources, extras, held_out)


def _results(jobs: Iterator[Training], executor: Executor | None) -> Iterator[Floats]:
    while batch := list(islice(jobs, _AT_ONCE if executor else 1)):
        yield from (executor.map if executor else map)(any_estimator.train_and_predict, batch)
