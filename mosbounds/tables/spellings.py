"""Whether two labels in one column, such as Park and park, are one thing.

Labels are exact unless the design shows otherwise. Two spellings are two things if both occur
beside the same partner, as two raters of one item do, or if they differ in case and each has about
as many rows as any other label. They are one thing if they only make up a label's usual rows.
"""

import unicodedata
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from mosbounds.base import Ints, caution, listing
from mosbounds.tables.names import extension, identity

_FULL_SHARE = 0.75  # of the median label's rows
_BALANCED = 0.75  # the share of labels that have exactly the usual number of rows
_MOST_NAMED = 200  # merges; any more are counted
_CODES_SAMPLED, _FEWEST_CODES = 50, 5


class Spellings(NamedTuple):
    """Each group lists one label's spellings, the commonest first."""

    labels: pd.Series
    merged: list[list[str]]
    kept_apart: list[list[str]]

    def notes(self, column: object) -> list[str]:
        notes: list[str] = []
        if self.merged:
            groups = listing((" = ".join(group) for group in self.merged), _MOST_NAMED)
            notes.append(f"Spellings of one name in {column}: {groups}.")
        # Different extensions are plain to see, and usually meant.
        if alike := [x for x in self.kept_apart if len(set(map(extension, x)) - {""}) < len(x)]:
            groups = listing(" and ".join(group) for group in alike)
            notes.append(
                caution(f"these are spelled almost alike in {column}, but kept apart: {groups}.")
            )
        return notes


def spellings_of(labels: pd.Series, partners: Ints | None = None) -> Spellings:
    """Find which spellings are one label, and respell them.

    ``partners`` has a code for each row, if a label should meet each partner only once.
    """
    if labels.dtype.kind in "iufb":
        return Spellings(labels, [], [])
    codes, found = pd.factorize(labels)
    names = [str(name) for name in found]
    groups = defaultdict(list)
    for code, name in enumerate(names):
        groups[identity(name)].append(code)
    if len(groups) == len(names):
        return Spellings(labels, [], [])
    design = _Design(codes, names, list(groups.values()), partners)
    merged, kept_apart = [], []
    for group in (each for each in groups.values() if len(each) > 1):
        looking_alike = defaultdict(list)
        for code in group:
            looking_alike[_as_displayed(names[code])].append(code)
        if len(looking_alike) == 1 or design.shows_one_label(group):
            merged.append(group)
        else:
            merged += [same for same in looking_alike.values() if len(same) > 1]
            kept_apart.append([same[0] for same in looking_alike.values()])
    merged = [sorted(group, key=lambda code: -design.rows[code]) for group in merged]
    commonest = {found[code]: found[group[0]] for group in merged for code in group}
    respelled = labels.map(lambda name: commonest.get(name, name), na_action="ignore").astype(
        object
    )
    return Spellings(
        respelled,
        [[names[code] for code in group] for group in merged],
        [[names[code] for code in group] for group in kept_apart],
    )


def _as_displayed(name: str) -> str:
    """Return a name as it looks. Nobody can see a Unicode form or a doubled space."""
    return " ".join(unicodedata.normalize("NFC", name).split())


class _Design:
    """How the labels that have only one spelling are laid out."""

    def __init__(
        self, codes: Ints, names: list[str], groups: list[list[int]], partners: Ints | None
    ) -> None:
        self.names = names
        self.rows = np.bincount(codes[codes >= 0], minlength=len(names))
        self.plain_rows = self.rows[[group[0] for group in groups if len(group) == 1]]
        self.are_codes = _are_case_sensitive_codes(names[:_CODES_SAMPLED])
        self.usual_rows = None
        if len(self.plain_rows):
            sizes = np.bincount(self.plain_rows)
            is_balanced = sizes.max() >= _BALANCED * len(self.plain_rows)
            self.usual_rows = sizes.argmax() if is_balanced else None
        self.meeting = set() if partners is None else _meeting(codes, groups, partners)
        n_groups = len(groups) - len(self.plain_rows)
        self.meetings_are_rare = n_groups >= _FEWEST_CODES and len(self.meeting) < n_groups / 2

    def shows_one_label(self, group: list[int]) -> bool:
        extensions = {extension(self.names[code]) for code in group} - {""}
        differ_in_case = len({self.names[code].casefold() for code in group}) < len(group)
        if len(extensions) < 2 and not differ_in_case and not self.are_codes:
            # 7 and 7.0, or a and a.wav. Where a whole export is so, a few meetings are repeats.
            return group[0] not in self.meeting or self.meetings_are_rare
        if group[0] in self.meeting:
            return False
        if self.rows[group].sum() == self.usual_rows:
            return True
        if self.are_codes or len(extensions) > 1:  # two hashes, or two codecs
            return False
        if not len(self.plain_rows):
            return True  # every label has its variants, as when two exports were joined
        return bool(self.rows[group].min() < _FULL_SHARE * np.median(self.plain_rows))


def _meeting(codes: Ints, groups: list[list[int]], partners: Ints) -> set[int]:
    """Return the groups, by their first code, whose spellings share a partner.

    In a design that repeats each cell, that counts only beyond the usual repeats.
    """
    first = np.empty(codes.max() + 1, dtype=np.intp)
    for group in groups:
        first[group] = group[0]
    cells = pd.Series(codes).groupby([first[codes], partners])
    sizes = cells.size()
    n_spellings = cells.nunique()
    plain = [group[0] for group in groups if len(group) == 1]
    is_plain = sizes.index.get_level_values(0).isin(plain)
    usual_repeats = sizes[is_plain].median() if plain else 1
    return set(sizes.index[(n_spellings > 1) & (sizes > usual_repeats)].get_level_values(0))


def _are_case_sensitive_codes(names: list[str]) -> bool:
    """Tell whether the names are codes in which letter case matters.

    Hashes have one length, and their capitals stand anywhere.
    """
    capitals = {tuple(map(str.isupper, name)) for name in names}
    is_mixed = [name not in (name.lower(), name.upper(), name.title()) for name in names]
    has_one_length = len(set(map(len, names))) == 1
    are_varied = len(capitals) >= min(max(len(names) / 2, _FEWEST_CODES), 2 ** len(names[0]))
    return bool(has_one_length and are_varied and np.mean(is_mixed) > 0.15)
