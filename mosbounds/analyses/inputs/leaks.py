"""Whether a model was scored on sources that it was trained on."""

import numpy as np
import pandas as pd

from mosbounds.base import NONE, InputError, Note, caution, is_none, listing, option
from mosbounds.inference.groups import named_factors, resolve_factors
from mosbounds.tables.runs import called
from mosbounds.tables.vocabulary import FOLD_NAMES, SEED_NAMES
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest


def sources_to_keep_whole(
    test: SubjectiveTest, groups: ByItem | None, system: ByItem | None = None
) -> pd.Series:
    """Label each item's source. Taking the items as independent does not undo a column of them."""
    first = named_factors(groups)[0]
    if is_none(first) or (first is None and system is not None):
        first = test.source_column or NONE
    return resolve_factors(test, first, None)[0]


def leak_notes(
    sources: pd.Series,
    held_out: pd.Series,
    training: pd.Series | None,
    *,
    allow_leak: bool,
    is_given: bool = True,
) -> list[Note]:
    """Stop at a source on both sides of a fold, unless that is allowed; and say what was found.

    ``held_out`` and ``training`` are indexed by item, and say which model held it out or was
    trained on it. Without ``training``, a model was trained on all that it did not hold out.
    """
    counts = held_out.groupby([held_out.to_numpy(), sources[held_out.index].to_numpy()]).size()
    if training is None:
        sizes = sources.value_counts()[counts.index.get_level_values(1)].to_numpy()
        leaks = counts.index[counts.to_numpy() < sizes]
    else:
        leaks = counts.index.intersection(
            pd.MultiIndex.from_arrays([training, sources[training.index]])
        )
    if not len(leaks):
        return [Note(f"No value of {sources.name} is on both sides of a fold.")]
    names = np.unique(leaks.get_level_values(1))
    found = f"{len(names)} of {sources.nunique()} values of {sources.name} ({listing(names, 3)})"
    if not allow_leak:
        lacking = ", taking all that a fold lacks as trained on" if training is None else ""
        unused = f"; if no predictor was trained on these folds, set {option('folds', 'none')}"
        unused = unused if is_given else ""
        raise InputError(
            f"The folds leak: {found} have items on both sides of one{lacking}. A model can then "
            "learn a source's usual MOS, which says nothing about new content. Keep the sources "
            f"whole. If this is intended, set {option('allow_leak', True)}{unused}."
        )
    said = f"{found} are on both sides of a fold, so no verdict holds for new sources."
    return [caution(said, "leak")]


def check_folds(
    sources: pd.Series,
    tested: pd.Series,
    trained: pd.Series | None,
    runs: pd.DataFrame,
    *,
    allow_leak: bool,
) -> list[Note]:
    """Check a table of predictions for leaks, as far as it shows what each fit was trained on.

    ``tested`` and ``trained`` are indexed by item, and hold the numbers of the fits. ``runs`` has
    the table's columns that name folds, splits and seeds.
    """
    if trained is not None:
        return leak_notes(sources, tested, trained, allow_leak=allow_leak)
    if tested.nunique() == 1 and len(tested) == len(sources):
        return [Note("The table does not list the training items, so it cannot show a leak.")]
    if tested.value_counts().min() < tested.index.nunique():
        # An item that none of several splits has was not used at all.
        return leak_notes(sources[tested.index.unique()], tested, None, allow_leak=allow_leak)
    if (runs[called(runs, FOLD_NAMES)].nunique() > 1).any():
        raise InputError(
            "Every fold has a prediction for every item, so some are of its training items. Keep "
            "only the held-out rows, or add a column that says train or test."
        )
    if tested.index.nunique() < len(sources) and len(called(runs, SEED_NAMES)) < runs.shape[1]:
        return leak_notes(sources, tested, None, allow_leak=allow_leak)
    if runs.shape[1] > len(called(runs, FOLD_NAMES)) == 0:
        return [caution("every run predicts every item, so no folds were checked for leaks.")]
    return []
