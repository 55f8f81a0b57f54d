"""Which columns of a table of predictions name the folds, the splits and the seeds."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.analyses.compare.held_out import HeldOut
from mosbounds.analyses.compare.leaks import leak_notes, sources_to_keep_whole
from mosbounds.base import InputError, Mask, Note, caution, listing, option
from mosbounds.inference.groups import named_factors
from mosbounds.inference.options import Options
from mosbounds.tables.items import SOURCE_NAMES
from mosbounds.tables.runs import (
    FOLD_NAMES,
    MODEL_NAMES,
    RUN_NAMES,
    SEED_NAMES,
    SPLIT_NAMES,
    called,
)
from mosbounds.tables.table import as_text, simplify
from mosbounds.votes.matching import match_items
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest
from pooling.scores import Scores

_TRAINING = {"train", "training", "trainval", "trainset", "fit"}
_CHOOSING = {"val", "valid", "validation", "dev", "valset"}
_TESTING = {"test", "testing", "testset", "heldout", "holdout", "eval", "evaluation"}
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_PREDICTION_NAMES = ("prediction", "pred", "predicted", "ypred", "predictedmos", "score", "output")
_FOLD_NAMES = (*FOLD_NAMES, "split")  # where an item has one row, a seed may be its own
_GIVEN = "(folds)"
_ONE_RUN = " One run cannot show the luck of a seed, so verdicts are about these very fits."


def separate_folds(
    scores: Scores, test: SubjectiveTest, folds: ByItem | None, allow_leak: bool, options: Options
) -> tuple[Scores, SubjectiveTest, HeldOut | None]:
    """The scores with one row per item, the test without what was only trained on, and the runs."""
    table, is_long = scores.table, not scores.table.index.is_unique
    is_off = isinstance(folds, str) and folds.casefold() == "none"
    sides = {name: x for name in table if (x := _is_held_out(table[name])) is not None}
    runs = [x for x in called(table, RUN_NAMES if is_long else _FOLD_NAMES) if x not in sides]
    table = table.assign(**table[runs].astype(object).map(as_text))
    if not is_long and (is_off or (folds is None and not runs)):
        if sides and not is_off:
            raise InputError(
                f"{listing(sides)} marks some rows for training. To score only the others, set "
                f"{option('folds', next(iter(sides)))}; if no predictor was trained on them, set "
                f"{option('folds', 'none')}."
            )
        return replace(scores, table=table), test, None
    rated, offered = match_items(test, list(table.index.unique()), "score", True)
    item = table.index.map(dict(zip(offered, rated.items.index, strict=True)))
    if folds is not None and not is_off:
        table, named = _with_folds(table, item, rated, folds)
        runs = list(dict.fromkeys([*runs, *[named] * (named not in sides)]))
    keys = _keys(table[runs]).set_axis(item)
    is_tested = np.all([*sides.values(), np.ones(len(table), dtype=bool)], axis=0)
    tested, trained = (keys["cell"][x & item.notna()] for x in (is_tested, ~is_tested))
    tested = tested[~pd.MultiIndex.from_arrays([tested.index, tested]).duplicated()]
    sources = _sources(table.set_axis(item), test, rated, options)
    said = f"Held-out predictions of {tested.nunique()} fit(s), by {listing([*runs, *sides])}."
    notes = [Note(said + _ONE_RUN * tested.index.is_unique)]
    if not is_off:
        notes += _checked(sources, tested, trained if sides else None, table[runs], allow_leak)
    if len(only_trained := trained.index.difference(tested.index)):
        test = test.subset(~test.items.index.isin(only_trained))
        notes.append(Note(f"Left out: {len(only_trained)} item(s) that were never held out."))
    table = table.assign(**table[runs].astype(object).map(as_text))  # a fold is no predictor
    table = table.drop(columns=[*sides, *runs * is_long, _GIVEN], errors="ignore")
    table, keys = _by_model(table[is_tested], keys[is_tested])
    once, is_rated = table.groupby(level=0, sort=False).first(), keys.index.notna()
    keys = keys[is_rated].assign(source=lambda x: sources[x.index].to_numpy())
    held_out = HeldOut(table[is_rated].set_axis(keys.index), keys, rated.items.index)
    return replace(scores, table=once, notes=[*scores.notes, *notes]), test, held_out


def _sources(
    table: pd.DataFrame, test: SubjectiveTest, rated: SubjectiveTest, options: Options
) -> pd.Series:
    """By item: as the test has them or, failing that, as they stand beside the predictions."""
    roles = [simplify(x) for x in named_factors(options.groups) if isinstance(x, str)]
    if own := [x for x in called(table, (*SOURCE_NAMES, *roles)) if x not in test.items]:
        labels = table[own].groupby(level=0).first().map(as_text, na_action="ignore")
        test = replace(rated, items=rated.items.join(labels))
    return sources_to_keep_whole(test.without_references(), options.groups, options.system)


def _is_held_out(column: pd.Series) -> Mask | None:
    """For a column that says on which side of its split each row is."""
    name = simplify(column.name).removeprefix("is").removeprefix("in")
    if column.nunique() > 4:
        return None
    said = column.astype(object).map({x: simplify(as_text(x)) for x in column.dropna().unique()})
    values = set(said.fillna(""))
    if values <= _TRAINING | _CHOOSING | _TESTING and len(values) > 1:
        return said.isin(_TESTING if values & _TESTING else _CHOOSING).to_numpy()
    if name in _TRAINING | _TESTING and values <= set(_FLAGS) and len(values) > 1:
        return said.map(_FLAGS).to_numpy(dtype=bool) == (name in _TESTING)
    return None


def _with_folds(
    table: pd.DataFrame, item: pd.Index, test: SubjectiveTest, folds: Any
) -> tuple[pd.DataFrame, str]:
    """A list is in the order of the scores."""
    if isinstance(folds, str) and (named := called(table, [simplify(folds)])):
        return table, named[0]
    is_by_row = not isinstance(folds, str | dict | pd.Series) or (
        isinstance(folds, pd.Series) and folds.index.astype(str).equals(table.index)
    )
    if is_by_row and np.shape(folds) != (len(table),):
        raise InputError(f"`folds=` needs a column, or a label for each of {len(table)} rows.")
    labels = np.asarray(folds) if is_by_row else item.map(test.attribute(folds, "fold"))
    if _is_held_out(pd.Series(labels, name=_GIVEN)) is not None:
        raise InputError("Put the training and test labels in a column of the scores, and name it.")
    return table.assign(**{_GIVEN: labels}), _GIVEN


def _keys(runs: pd.DataFrame) -> pd.DataFrame:
    """Each row's seed, and the number of its run. Their order is not that of the rows."""

    def joined(names: list[str]) -> np.ndarray:
        parts = (runs[name].astype(object).map(as_text).to_numpy() + " " for name in names)
        return sum(parts, np.full(len(runs), "", object))

    order = [*called(runs, SPLIT_NAMES), *runs]
    cell = pd.factorize(joined(order), sort=True)[0]
    return pd.DataFrame({"cell": cell, "seed": joined(called(runs, SEED_NAMES))})


def _checked(
    sources: pd.Series,
    tested: pd.Series,
    trained: pd.Series | None,
    runs: pd.DataFrame,
    allow_leak: bool,
) -> list[Note]:
    """``tested`` and ``trained`` are indexed by item, and hold the numbers of the runs."""
    if trained is not None:
        return leak_notes(sources, tested, trained, allow_leak)
    if tested.value_counts().min() < tested.index.nunique():
        # An item that none of several splits has was not used at all.
        return leak_notes(sources[tested.index.unique()], tested, None, allow_leak)
    if (runs[called(runs, FOLD_NAMES)].nunique() > 1).any():
        raise InputError(
            "Every fold has a prediction for every item, so some are of its training items. Keep "
            "only the held-out rows, or add a column that says train or test."
        )
    if tested.index.nunique() < len(sources) and len(called(runs, SEED_NAMES)) < runs.shape[1]:
        return leak_notes(sources, tested, None, allow_leak)
    if runs.shape[1] > len(called(runs, FOLD_NAMES)) == 0:
        return [caution("every run predicts every item, so no folds were checked for leaks.")]
    return []


def _by_model(table: pd.DataFrame, keys: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A column that names the model becomes a column of predictions for each."""
    models = (
        x for x in called(table, MODEL_NAMES) if table[x].groupby(level=0).nunique().max() > 1
    )
    is_twice = pd.MultiIndex.from_arrays([table.index, keys["cell"]]).has_duplicates
    if (model := next((x for x in models if is_twice or table[x].dtype.kind != "f"), None)) is None:
        return table, keys
    numeric = [x for x in table.select_dtypes("number") if x != model]
    varying = [x for x in numeric if table[x].groupby(level=0).nunique().max() > 1]
    if len(found := called(varying, _PREDICTION_NAMES) or varying) != 1:
        raise InputError(
            f"Which of {listing(numeric)} holds each {model}'s predictions? Call it prediction."
        )
    names = table[model].map(as_text)
    columns = {name: table[found[0]].where(names == name) for name in names.unique()}
    wide = table.drop(columns=[model, *varying]).assign(**columns)
    row = pd.factorize(pd.MultiIndex.from_arrays([table.index, keys["cell"]]))[0]
    first = np.unique(row, return_index=True)[1]
    return wide.groupby(row).first().set_axis(table.index[first]), keys.iloc[first]
