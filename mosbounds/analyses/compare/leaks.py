"""Whether a model was scored on sources that it was trained on."""

import numpy as np
import pandas as pd

from mosbounds.base import InputError, Note, caution, listing, option
from mosbounds.inference.groups import named_factors, resolve_factors
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest


def sources_to_keep_whole(
    test: SubjectiveTest, groups: ByItem | None, system: ByItem | None = None
) -> pd.Series:
    """By item. Taking the items as independent does not undo a column of sources."""
    first = named_factors(groups)[0]
    is_none = isinstance(first, str) and first.casefold() == "none"
    if is_none or (first is None and system is not None):
        first = test.source_column or "none"
    return resolve_factors(test, first, None)[0]


def leak_notes(
    sources: pd.Series,
    held_out: pd.Series,
    training: pd.Series | None,
    allow_leak: bool,
    is_given: bool = True,
) -> list[Note]:
    """Both are indexed by item, and say which model held it out or was trained on it.

    Without ``training``, a model was trained on all that it did not hold out.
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
        lacking = ", taking all that a fold lacks as trained on" * (training is None)
        unused = f"; if no predictor was trained on these folds, set {option('folds', 'none')}"
        raise InputError(
            f"The folds leak: {found} have items on both sides of one{lacking}. A model can then "
            "learn a source's usual MOS, which says nothing about new content. Keep the sources "
            f"whole. If this is intended, set {option('allow_leak', True)}{unused * is_given}."
        )
    said = f"{found} are on both sides of a fold, so no verdict holds for new sources."
    return [caution(said, "leak")]
