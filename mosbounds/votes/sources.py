"""Which source each item was made from: one label for each, or one taken from the item's name."""

from dataclasses import replace

import pandas as pd

from mosbounds.base import InputError, listing
from mosbounds.tables.names import compile_pattern, extract, first_spellings
from mosbounds.votes.subjective_test import SubjectiveTest


def spelled_alike(labels: pd.Series) -> pd.Series:
    """Park, park and park.yuv are one label."""
    if labels.dtype.kind in "iufb":
        return labels
    texts = labels.map(str, na_action="ignore")
    return texts.map(first_spellings(texts.dropna().unique()))


def with_sources(test: SubjectiveTest, source_pattern: str | None) -> SubjectiveTest:
    """Each named group of the pattern becomes an attribute; without any, its match is ``src``."""
    items, notes = test.items.copy(), list(test.notes)
    if source_pattern is not None:
        pattern = compile_pattern(source_pattern, "source_pattern")
        if missed := [name for name in items.index if not extract(pattern, name)]:
            raise InputError(f"`source_pattern=` finds nothing in: {listing(missed, 3)}.")
        matches = filter(None, map(pattern.search, items.index))
        rows = [x.groupdict() or {"src": extract(pattern, x.string)} for x in matches]
        found = pd.DataFrame(rows, items.index)
        if reserved := {"mos", "vote_var", "n_votes", "mos_var"} & set(found):
            raise InputError(f"`source_pattern=` cannot set {listing(reserved)}.")
        items = items.assign(**found.apply(spelled_alike))
        counts = (f"{name} ({items[name].nunique()} values)" for name in found)
        notes.append(f"Taken from the items' names: {listing(counts)}.")
    test = replace(test, items=items, notes=notes)
    if column := test.source_column:
        before, items[column] = items[column].nunique(), spelled_alike(items[column])
        if (after := items[column].nunique()) < before:
            notes.append(f"The {before} spellings in {column} name {after} sources.")
    return test
