"""What each model is trained on, and what it then predicts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mosbounds.analyses.inputs.leaks import leak_notes
from mosbounds.analyses.joined.sources import SameSources, find_sources
from mosbounds.analyses.tune.folds import MIN_TRAINING_ITEMS, make_folds, require_training_items
from mosbounds.base import InputError, Note, listing, require_choice
from mosbounds.learning.features import Examples, Part

DEFAULT_FOLDS = 5


class Split(NamedTuple):
    repeat: int
    fold: int | str
    training: list[Part]
    held_out: Part


def within_test(
    examples: Examples,
    n_folds: int | None,
    n_repeats: int,
    allow_leak: bool,
    rng: np.random.Generator,
) -> tuple[list[Split], list[Note]]:
    if not isinstance(n_folds, int | np.integer | None) or not isinstance(
        n_repeats, int | np.integer
    ):
        raise InputError("`n_folds=` and `n_repeats=` must be whole numbers.")
    n_groups = examples.groups.nunique()
    n_folds = min(n_folds, n_groups) if n_folds == DEFAULT_FOLDS else n_folds
    protocol, repeats = make_folds(examples.groups, None, n_folds, n_repeats, rng)
    require_training_items(~np.concatenate(repeats))
    splits = [
        Split(repeat, fold, [Part(examples, ~held)], Part(examples, held))
        for repeat, folds in enumerate(repeats, 1)
        for fold, held in enumerate(folds, 1)
    ]
    held = [pd.Series(k, examples.sources.index[x.held_out.chosen]) for k, x in enumerate(splits)]
    leak_notes(examples.sources, pd.concat(held), None, allow_leak=allow_leak, is_given=False)
    return splits, [Note(f"Cross-validated over {examples.groups.name}: {protocol}.")]


def across_tests(
    tests: Mapping[str, Examples], train_on: Sequence[str] | None, same: SameSources | None
) -> dict[str, tuple[list[Split], list[Note]]]:
    """Plan each scored test's training: on the others, less every source that they
    share with it.
    """
    for name in train_on or ():
        require_choice("test", name, tests)
    if not (scored := [x for x in tests if x not in (train_on or ())]) or len(tests) < 2:
        raise InputError("Give two or more tests, and leave at least one out of `train_on=`.")
    labels = {name: pd.Index(x.sources.unique()) for name, x in tests.items()}
    found = find_sources(labels, same, all(x.sources.is_unique for x in tests.values()))
    source = {
        name: own[labels[name].get_indexer(tests[name].sources)]
        for name, own in zip(tests, found.by_test, strict=True)
    }
    plans = {}
    for name in scored:
        others = [x for x in train_on or tests if x != name]
        parts = [Part(tests[x], ~source[x].isin(source[name])) for x in others]
        n_kept, n_all = sum(x.chosen.sum() for x in parts), sum(len(x.chosen) for x in parts)
        if n_kept < MIN_TRAINING_ITEMS:
            raise InputError(
                f"Without the sources of {name}, under {MIN_TRAINING_ITEMS} items are left to "
                "train on. If equal labels are different sources, set `same_sources=` to none."
            )
        said = (
            f"Trained on {n_kept} items of {listing(others)}, without the {n_all - n_kept} that "
            "share a source with this test."
        )
        whole = Part(tests[name], np.ones(len(source[name]), dtype=bool))
        training = [part for part in parts if part.chosen.any()]
        plans[name] = [Split(1, name, training, whole)], [Note(said)]
    return plans
