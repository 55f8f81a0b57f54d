"""Which columns of a table of predictions name the folds, the splits and the seeds."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.analyses.compare.by_model import by_model
from mosbounds.analyses.compare.held_out import HeldOut
from mosbounds.analyses.compare.leaks import leak_notes, sources_to_keep_whole
from mosbounds.analyses.compare.sides import is_held_out
from mosbounds.base import InputError, Note, caution, listing, option
from mosbounds.inference.groups import named_factors
from mosbounds.inference.options import Options
from mosbounds.tables.items import SOURCE_NAMES
from mosbounds.tables.runs import (
    FOLD_NAMES,
    PARTITION_NAMES,
    RUN_NAMES,
    SEED_NAMES,
    SPLIT_NAMES,
    called,
)
from mosbounds.tables.table import as_text, simplify
from mosbounds.votes.matching import match_items
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest
from pooling.scores import Scores

_FOLD_NAMES = (*FOLD_NAMES, *PARTITION_NAMES)  # where an item has one row, a seed may be its own
_GIVEN = "(folds)"
_ENOUGH_SEEDS = 4
_ONE_RUN = " One run cannot show the luck of a seed, so verdicts are about these very fits."


def separate_folds(
    scores: Scores, test: SubjectiveTest, folds: ByItem | None, allow_leak: bool, options: Options
) -> tuple[Scores, SubjectiveTest, HeldOut | None]:
    """The scores with one row per item, the test without what was only trained on, and the runs."""
    table, is_long = scores.table, not scores.table.index.is_unique
    is_off = isinstance(folds, str) and folds.casefold() == "none"
    searched = [] if is_off and not is_long else table
    sides = {name: x for name in searched if (x := is_held_out(table[name])) is not None}
    runs = [x for x in called(table, RUN_NAMES if is_long else _FOLD_NAMES) if x not in sides]
    labels = table[list({*runs, *called(table, SEED_NAMES)})].astype(object)
    table = table.assign(**labels.map(as_text, na_action="ignore"))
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
    rated, offered = match_items(test, list(table.index.unique()), "score", True)
    item = table.index.map(dict(zip(offered, rated.items.index, strict=True)))
    if folds is not None and not is_off:
        table, named = _with_folds(table, item, rated, folds)
        runs = list(dict.fromkeys([*runs, *[named] * (named not in sides)]))
    table = table.assign(**table[runs].astype(object).map(as_text, na_action="ignore"))
    if not is_off:
        _require_folds(table[runs], folds is not None)
    keys = _keys(table[runs]).set_axis(item)
    is_tested = np.all([*sides.values(), np.ones(len(table), dtype=bool)], axis=0)
    tested, trained = (keys["cell"][x & item.notna()] for x in (is_tested, ~is_tested))
    tested = tested[~pd.MultiIndex.from_arrays([tested.index, tested]).duplicated()]
    sources = _sources(table.set_axis(item), test, rated, options)
    said = f"Held-out predictions of {tested.nunique()} fit(s), by {listing([*runs, *sides])}."
    notes = [Note(said + _ONE_RUN * tested.index.is_unique)]
    if 1 < (n_seeds := keys["seed"].nunique()) < _ENOUGH_SEEDS:
        notes.append(caution(f"{n_seeds} seeds say little of their luck. Five would settle more."))
    if not is_off:
        notes += _checked(sources, tested, trained if sides else None, table[runs], allow_leak)
    if len(only_trained := trained.index.difference(tested.index)):
        test = test.subset(~test.items.index.isin(only_trained))
        notes.append(Note(f"Left out: {len(only_trained)} item(s) that were never held out."))
    table = table.drop(columns=[*sides, *runs * is_long, _GIVEN], errors="ignore")
    table, keys, took_part = by_model(table[is_tested], keys[is_tested])
    once, is_rated = table.groupby(level=0, sort=False).first(), keys.index.notna()
    keys = keys[is_rated].assign(source=lambda x: sources[x.index].to_numpy())
    held_out = HeldOut(
        table[is_rated].set_axis(keys.index), keys, rated.items.index, took_part[is_rated]
    )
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


def _require_folds(labels: pd.DataFrame, is_named: bool) -> None:
    """Numbers can stand for training and test as well as for folds."""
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
    return [caution(said)] * bool(len(found))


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
    if is_held_out(pd.Series(labels, name=_GIVEN)) is not None:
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
    if tested.nunique() == 1 and len(tested) == len(sources):
        return [Note("The table does not list the training items, so it cannot show a leak.")]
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
