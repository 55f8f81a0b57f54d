"""The source, or any other attribute, taken from each item's name."""

from dataclasses import replace

import pandas as pd

from mosbounds.base import InputError, listing
from mosbounds.tables.names import compile_pattern, extract
from mosbounds.tables.spellings import spellings_of
from mosbounds.votes.subjective_test import SubjectiveTest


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
        for name, labels in found.items():
            spellings = spellings_of(labels)
            items[name] = spellings.labels
            notes += spellings.notes(name)
        counts = (f"{name} ({items[name].nunique()} values)" for name in found)
        notes.append(f"Taken from the items' names: {listing(counts)}.")
    return replace(test, items=items, notes=notes)
