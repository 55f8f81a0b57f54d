"""Which columns of a table of predictions name the folds, the splits, the seeds and the models."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.analyses.inputs.held_out import HeldOut
from mosbounds.analyses.inputs.leaks import check_folds, sources_to_keep_whole
from mosbounds.base import InputError, Mask, Note, caution, is_none, listing, option
from mosbounds.inference.groups import named_factors
from mosbounds.inference.options import Options
from mosbounds.tables.runs import called
from mosbounds.tables.table import as_text, simplify
from mosbounds.tables.vocabulary import (
    FOLD_NAMES,
    MODEL_NAMES,
    PARTITION_NAMES,
    PREDICTION_NAMES,
    RUN_NAMES,
    SEED_NAMES,
    SOURCE_NAMES,
    SPLIT_NAMES,
    TRAIN_OR_TEST_NAMES,
)
from mosbounds.votes.matching import match_items
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest
from pooling.scores import Scores

_FOLD_NAMES = (*FOLD_NAMES, *PARTITION_NAMES)  # where an item has one row, a seed may be its own
_GIVEN = "(folds)"
_ENOUGH_SEEDS = 4
_SIDES = {
    "train": re.compile(r"train.*|tr|fit"),
    "val": re.compile(r"val(id|idation)?(set|\d+)?|va|dev|eval|evaluation"),
    "test": re.compile(r"test.*|te|ts|heldout|holdout"),
}
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}
_MOST_LABELS = 8


def separate_folds(
    scores: Scores, test: SubjectiveTest, options: Options, folds: ByItem | None, allow_leak: bool
) -> tuple[Scores, SubjectiveTest, HeldOut | None]:
    """Take the folds, splits and seeds out of a table of scores, and check them for leaks.

    Return the scores with one row per item; the test without the items that were only trained on;
    and every held-out prediction, or None if the table is not of learned predictors.
    """
    table = scores.table
    is_long = not scores.table.index.is_unique
    is_off = is_none(folds)
    searched = [] if is_off and not is_long else list(table)
    sides = {name: x for name in searched if (x := _is_held_out(table[name])) is not None}
    runs = [x for x in called(table, RUN_NAMES if is_long else _FOLD_NAMES) if x not in sides]
    table = _with_text(table, [*runs, *called(table, SEED_NAMES)])
    scores = replace(scores, notes=[*scores.notes, *_seeds_as_columns(table.columns)])
    if not is_long and (is_off or (folds is None and not runs)):
        if sides:
            raise InputError(
                f"{scores.source or 'The scores'}: {listing(sides)} marks some rows for training. "
                "To score only the others, set "
                f"{option('folds', next(iter(sides)))}; if no predictor was trained on them, set "
                f"{option('folds', 'none')}."
            )
        return replace(scores, table=table), test, None

    # Each row's item, by the test's name for it; and its fit.
    rated, offered = match_items(test, list(table.index.unique()), "score", True)
    item = table.index.map(dict(zip(offered, rated.items.index, strict=True)))
    if folds is not None and not is_off:
        table, named = _with_folds(table, item, rated, folds)
        if named not in [*runs, *sides]:
            runs.append(named)
            table = _with_text(table, [named])
    if not is_off:
        _require_folds(table[runs], is_named=folds is not None)
    keys = _keys(table[runs]).set_axis(item)

    # By item, the fits that were tested on it, and those that were trained on it.
    is_tested = np.all([*sides.values(), np.ones(len(table), dtype=bool)], axis=0)
    tested = keys["cell"][is_tested & item.notna()]
    trained = keys["cell"][~is_tested & item.notna()]
    tested = tested[~pd.MultiIndex.from_arrays([tested.index, tested]).duplicated()]
    sources = _sources(table.set_axis(item), test, rated, options)
    notes = _notes_on_runs(tested, keys["seed"].nunique(), [*runs, *sides])
    if not is_off:
        known_training = trained if sides else None
        notes += check_folds(sources, tested, known_training, table[runs], allow_leak=allow_leak)
    if len(only_trained := trained.index.difference(tested.index)):
        test = test.subset(~test.items.index.isin(only_trained))
        notes.append(Note(f"Left out: {len(only_trained)} item(s) that were never held out."))

    # Where each item has one row, its fold stays as an attribute.
    table = table.drop(columns=[*sides, *(runs if is_long else []), _GIVEN], errors="ignore")
    table, keys, took_part = _with_column_per_model(table[is_tested], keys[is_tested])
    is_rated = keys.index.notna()
    keys = keys[is_rated].assign(source=lambda x: sources[x.index].to_numpy())
    held_out = HeldOut(
        table[is_rated].set_axis(keys.index), keys, rated.items.index, took_part[is_rated]
    )
    once_each = table.groupby(level=0, sort=False).first()
    return replace(scores, table=once_each, notes=[*scores.notes, *notes]), test, held_out


def _with_text(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Turn labels such as a fold's number into text, so that they are never taken for scores."""
    labels = table[list(dict.fromkeys(columns))].astype(object)
    return table.assign(**labels.map(as_text, na_action="ignore"))


def _notes_on_runs(tested: pd.Series, n_seeds: int, columns: list[str]) -> list[Note]:
    said = f"Held-out predictions of {tested.nunique()} fit(s), by {listing(columns)}."
    if tested.index.is_unique:
        said += " One run cannot show the luck of a seed, so verdicts are about these very fits."
    notes = [Note(said)]
    if 1 < n_seeds < _ENOUGH_SEEDS:
        notes.append(caution(f"{n_seeds} seeds say little of their luck. Five would settle more."))
    return notes


def _sources(
    table: pd.DataFrame, test: SubjectiveTest, rated: SubjectiveTest, options: Options
) -> pd.Series:
    """Label each item's source as the test does or, failing that, as the predictions do."""
    roles = [simplify(x) for x in named_factors(options.groups) if isinstance(x, str)]
    if own := [x for x in called(table, (*SOURCE_NAMES, *roles)) if x not in test.items]:
        labels = table[own].groupby(level=0).first().map(as_text, na_action="ignore")
        test = replace(rated, items=rated.items.join(labels))
    return sources_to_keep_whole(test.without_references(), options.groups, options.system)


def _require_folds(labels: pd.DataFrame, is_named: bool) -> None:
    """Refuse labels that may not be folds: numbers can stand for training and test as well."""
    for name, column in labels.items():
        has_gaps = (column.isin(["", "-1"]) | column.isna()).any()
        if has_gaps and not called([name], SEED_NAMES):
            raise InputError(
                f"Some rows have no {name}, or -1. Remove those that were not held out; or, if no "
                f"predictor was trained on these folds, set {option('folds', 'none')}."
            )
        shares = column.value_counts(normalize=True)
        is_lopsided = 1 < len(shares) <= 3 and shares.iloc[0] > 0.55 and labels.index.is_unique
        if is_lopsided and not is_named and called([name], PARTITION_NAMES):
            raise InputError(
                f"Most rows have the {name} {shares.index[0]}. If those were trained on, write "
                f"train, val and test. If each is a held-out fold, set {option('folds', name)}."
            )


def _seeds_as_columns(names: pd.Index) -> list[Note]:
    stems = names.str.extract(r"(?i)^(.*seed)[ _-]?\d+$", expand=False)
    found = names[stems.notna() & stems.duplicated(keep=False)]
    said = f"{listing(found, 3)} count as rivals. As repeats, they go in one column, beside a seed."
    return [caution(said)] if len(found) else []


def _with_folds(
    table: pd.DataFrame, item: pd.Index, test: SubjectiveTest, folds: Any
) -> tuple[pd.DataFrame, str]:
    """Add the folds as a column, and return its name too. A list is in the order of the scores."""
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
    """Return each row's seed and the number of its fit, whatever the order of the rows."""

    def joined(names: list[str]) -> np.ndarray:
        parts = (runs[name].astype(object).map(as_text).to_numpy() + " " for name in names)
        return sum(parts, np.full(len(runs), "", object))

    order = [*called(runs, SPLIT_NAMES), *runs]
    cell = pd.factorize(joined(order), sort=True)[0]
    return pd.DataFrame({"cell": cell, "seed": joined(called(runs, SEED_NAMES))})


def _is_held_out(column: pd.Series) -> Mask | None:
    """Read a column that says train, validation or test; None for any other column.

    Where there is no test side, validation is held out.
    """
    name = simplify(column.name)
    if name in SOURCE_NAMES or not 1 < column.nunique(dropna=False) <= _MOST_LABELS:
        return None
    codes, found = pd.factorize(column, use_na_sentinel=False)
    labels = pd.Series(["" if pd.isna(x) else simplify(as_text(x)) for x in found])
    flagged = _side(name.removeprefix("is").removeprefix("in"))
    if flagged and labels.isin(_FLAGS).all():
        return labels.map(_FLAGS).to_numpy(dtype=bool)[codes] == (flagged != "train")
    sides = labels.map(_side)
    known = set(sides) - {""}
    if len(known) < 2 and not ("train" in known and name in TRAIN_OR_TEST_NAMES):
        return None
    if (sides == "").any() or len(known) < 2:
        odd = listing(repr(x) for x in labels[sides == ""]) or "its other rows"
        raise InputError(
            f"{column.name}: is {odd} train, val or test? Write one of these; or, if no predictor "
            f"was trained on its rows, set {option('folds', 'none')}."
        )
    return (sides == ("test" if "test" in known else "val")).to_numpy()[codes]


def _side(label: str) -> str:
    return next((side for side, pattern in _SIDES.items() if pattern.fullmatch(label)), "")


def _with_column_per_model(
    table: pd.DataFrame, keys: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Widen a table in which a column names the model of each prediction.

    Return it with a column for each model, the keys of its rows, and which rows each model had.
    """
    models = (
        x for x in called(table, MODEL_NAMES) if table[x].groupby(level=0).nunique().max() > 1
    )
    is_twice = pd.MultiIndex.from_arrays([table.index, keys["cell"]]).has_duplicates
    if (model := next((x for x in models if is_twice or table[x].dtype.kind != "f"), None)) is None:
        return table, keys, table[[]]
    numeric = [x for x in table.select_dtypes("number") if x != model]
    varying = [x for x in numeric if table[x].groupby(level=0).nunique().max() > 1]
    if len(found := called(varying, PREDICTION_NAMES) or varying) != 1:
        raise InputError(
            f"Which of {listing(numeric)} holds each {model}'s predictions? Call it prediction."
        )
    names = table[model].map(as_text)
    columns = {name: table[found[0]].where(names == name) for name in names.unique()}
    wide = table.drop(columns=[model, *varying]).assign(**columns)
    row = pd.factorize(pd.MultiIndex.from_arrays([table.index, keys["cell"]]))[0]
    first = np.unique(row, return_index=True)[1]
    took_part = pd.get_dummies(names).groupby(row).any()
    return wide.groupby(row).first().set_axis(table.index[first]), keys.iloc[first], took_part
