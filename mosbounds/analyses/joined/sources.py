"""Which labels, in several tests, name the same source."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import pandas as pd

from mosbounds.base import InputError, Note, as_list, caution, is_none, listing, option
from mosbounds.tables.names import identity

SameSources: TypeAlias = Iterable[Iterable[str]] | Mapping[str, str] | str


class Sources(NamedTuple):
    """``by_test`` has the source of each label. ``shared`` lists those in more than one test."""

    by_test: list[pd.Index]
    shared: pd.DataFrame
    notes: list[Note]


def find_sources(
    labels: Mapping[str, pd.Index], same: SameSources | None, are_items: bool = False
) -> Sources:
    """Work out which labels of several tests name one source.

    The names of single items, unlike those of sources, say nothing by their suffixes.
    """
    keys = {test: _keys(own) for test, own in labels.items()}
    merger, notes = _Merger(keys), []
    if isinstance(same, str):
        if not is_none(same):
            raise InputError("`same_sources=` takes lists of labels, or 'none'.")
        by_test = [f"{test}: " + own.astype(str) for test, own in labels.items()]
        return Sources(by_test, _shared(labels, by_test), [])
    alike = {} if are_items else _with_suffixes(keys, merger)
    if same is None:
        for short, longer in alike.items():
            merger.join_by_suffix(short, longer)
    else:
        for group in same.items() if isinstance(same, Mapping) else same:
            merger.join_as_told(as_list(group), must_exist=not isinstance(same, Mapping))
        root, spelled = merger.root, merger.spelled
        apart = [(a, b) for a in alike for b in alike[a] if root(a) != root(b)]
        if apart:
            pairs = listing(f"{spelled[a]} and {spelled[b]}" for a, b in apart)
            notes.append(caution(f"same_sources keeps these apart: {pairs}."))
    by_test = [pd.Index([merger.spelled[merger.root(x)] for x in own]) for own in keys.values()]
    shared = _shared(labels, by_test)
    return Sources(by_test, shared, [Note(_in_words(shared), "sources"), *notes])


def as_labelled(labels: Mapping[str, pd.Index]) -> Sources:
    """Take equal labels, and only those, as one source; as in the subsets of one test."""
    return Sources(list(labels.values()), _shared(labels, list(labels.values())), [])


def _in_words(shared: pd.DataFrame) -> str:
    rows = (dict.fromkeys(x for x in row if isinstance(x, str)) for row in shared.to_numpy())
    names = listing((" = ".join(x) for x in sorted(rows, key=lambda x: len(x) == 1)), 20)
    return f"Shared sources, which count once: {names}." if names else "No source is shared."


def _words(label: str) -> list[str]:
    return re.findall(r"[^\W_]+", identity(str(label))) or [str(label)]


def _keys(labels: pd.Index) -> dict[str, str]:
    """Key a test's labels by their plainest spelling, unless that would make two of them one."""
    plain = pd.Index(["".join(_words(label)) for label in labels])
    return dict(zip(plain.where(~plain.duplicated(keep=False), "=" + labels), labels, strict=True))


def _with_suffixes(keys: Mapping[str, dict[str, str]], merger: "_Merger") -> dict[str, list[str]]:
    """Find for each label those that add whole words to it, in tests that do not have it."""
    found: dict[str, dict[str, None]] = defaultdict(dict)
    for own in keys.values():
        for key, label in own.items():
            for start in _starts(label):
                if start in merger.tests and merger.tests[start].isdisjoint(merger.tests[key]):
                    found[start][key] = None
    return {short: list(found[short]) for short in sorted(found, key=len, reverse=True)}


def _starts(label: str) -> Iterator[str]:
    return accumulate(_words(label)[:-1])


class _Merger:
    """Sets of labels that are one source, with the tests that have each."""

    def __init__(self, keys: Mapping[str, dict[str, str]]) -> None:
        self.parent: dict[str, str] = {}
        self.spelled: dict[str, str] = {}
        self.tests: dict[str, set[str]] = {}
        for test, own in keys.items():
            for key, label in own.items():
                self.spelled.setdefault(key, label)
                self.tests.setdefault(key, set()).add(test)

    def root(self, key: str) -> str:
        while key in self.parent:
            key = self.parent[key]
        return key

    def _join(self, keys: list[str]) -> set[str]:
        """Make these labels one source, or return the tests in which that would merge two."""
        first, *others = dict.fromkeys(map(self.root, keys))
        for other in others:
            if clash := self.tests[first] & self.tests[other]:
                return clash
            self.parent[other] = first
            self.tests[first] = self.tests[first] | self.tests[other]
        return set()

    def join_by_suffix(self, short: str, longer: list[str]) -> None:
        if clash := self._join([short, *longer]):
            names = [self.spelled[key] for key in (short, *longer)]
            raise InputError(
                f"{listing(names)} look like one source, but test {min(clash)} tells two of them "
                f"apart. List all those that are one, as in {option('same_sources', [names[:2]])}; "
                f"or set {option('same_sources', [])} if only equal labels are."
            )

    def join_as_told(self, labels: list[str], must_exist: bool) -> None:
        """Make one source of labels that the user listed together.

        The last label may be a new name for the source, unless all ``must_exist``.
        """
        keys = [f"={x}" if f"={x}" in self.tests else "".join(_words(x)) for x in labels]
        if not must_exist:
            self.spelled.setdefault(keys[-1], labels[-1])
            self.tests.setdefault(keys[-1], set())
            keys.reverse()
            labels = labels[::-1]
        if unknown := [x for x, key in zip(labels, keys, strict=True) if key not in self.tests]:
            raise InputError(f"`same_sources=` names {listing(unknown)}, which no test has.")
        if len(keys) < 2:
            raise InputError("`same_sources=` takes lists of two or more labels.")
        if clash := self._join(keys):
            raise InputError(
                f"Test {min(clash)} would have two labels for the source of {listing(labels)}. "
                "Give them one label in its own `groups=`."
            )


def _shared(labels: Mapping[str, pd.Index], by_test: list[pd.Index]) -> pd.DataFrame:
    """Tabulate each shared source's label in each test."""
    columns = zip(labels.items(), by_test, strict=True)
    table = pd.concat(
        {test: pd.Series(own, found) for (test, own), found in columns}, axis=1, sort=False
    )
    return table[table.notna().sum(axis=1) > 1].rename_axis("source")
