"""Several tests at once, and how their errors go together where they share sources or raters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from mosbounds.base import Floats, Ints, track
from mosbounds.inference.constants import N_SHARED_DRAWS
from mosbounds.inference.design import shared_counts
from mosbounds.inference.draws import Draws, fresh_panels
from mosbounds.inference.spread import deviations
from mosbounds.statistics.statistic import STATISTICS
from mosbounds.statistics.weights import Weights


class Coupling(NamedTuple):
    """``draws`` has, for each test that shares something, one joint draw by candidate.

    Test by test, ``overlap`` is the share that two have in common, and ``correction`` turns the
    correlation of their draws into that of their errors.
    """

    draws: Mapping[int, Floats]
    overlap: Floats
    correction: Floats

    def correlation(self, firsts: Ints, seconds: Ints | None = None) -> Floats:
        """Test by test by column: of the first candidates, less the second. Both are by test."""
        result = np.repeat(np.eye(len(firsts))[..., None], firsts.shape[1], axis=2)
        if self.draws:
            moves = []
            for k, z in self.draws.items():
                moved = z[:, firsts[k]] - (0 if seconds is None else z[:, seconds[k]])
                centred = deviations(moved, None)[0]
                moves.append(centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-100))
            linked, by_column = (
                np.ix_(list(self.draws), list(self.draws)),
                np.transpose(moves, (2, 0, 1)),
            )
            found = np.moveaxis(by_column @ by_column.mT, 0, 2)
            result[linked] += found * self.correction[linked][..., None]
        return result


@dataclass(frozen=True, eq=False)
class Joint:
    """``sources`` names, for each test, the source behind each column of its design."""

    tests: Sequence[Draws]
    sources: Sequence[pd.Index]

    @classmethod
    def of(cls, draws: Draws) -> "Joint":
        return cls([draws], [draws.method.design.labels])

    def judged_by(self, statistic: str) -> "Joint":
        if statistic == self.tests[0].statistic.name:
            return self
        return replace(self, tests=[draws.judged_by(statistic) for draws in self.tests])

    @property
    def statistics(self) -> pd.Index:
        """Those that every test has."""
        each = (draws.values.indexes["statistic"] for draws in self.tests)
        return reduce(lambda kept, own: kept[kept.isin(own)], each)

    def positions(self, names: Sequence[str]) -> Ints:
        """Test by name."""
        return np.array([draws.positions(names) for draws in self.tests])

    @property
    def overlap(self) -> Floats:
        return np.max([each.overlap for each in self._by_factor], axis=0)

    def correlation(self, firsts: Ints, seconds: Ints | None = None) -> Floats:
        """Over new sources. To share one does not make two tests' errors opposite."""
        found = [each.correlation(firsts, seconds) for each in self._by_factor]
        return np.clip(np.max(found, axis=0), 0, 1)

    def resampled(self, statistics: Sequence[str]) -> list[Floats]:
        """Each test's resample by candidate by statistic, in one draw over all the sources."""
        counts = self._counts(_numbered(self.sources))
        return [
            _values(x, 0, each, statistics)[1:] for x, each in zip(self.tests, counts, strict=True)
        ]

    @cached_property
    def by_panel(self) -> Coupling:
        """Raters of one name get one draw. Where they are different people, that finds no link."""
        labels = [draws.target.noise_labels for draws in self.tests]
        overlap, draws = _overlap(_numbered(labels)), {}
        if linked := _linked(overlap):
            shared = labels[0].append(labels[1:]).unique()
            for k in linked:
                draws[k] = self._panels(self.tests[k], shared.get_indexer(labels[k]), len(shared))
        return Coupling(draws, overlap, (overlap > 0) - np.eye(len(overlap)))

    @cached_property
    def _by_factor(self) -> list[Coupling]:
        designs = [draws.method.design for draws in self.tests]
        crossed = [x.crossed[0].labels if x.crossed else pd.Index([]) for x in designs]
        return [self._coupled(0, self.sources), self._coupled(1, crossed)]

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng([self.tests[0].settings.rng, 1])

    def _panels(self, test: Draws, own: Ints, n_noises: int) -> Floats:
        rng = self._rng()  # the same for each test

        def normals(size: int) -> Floats:
            return rng.standard_normal((n_noises, size))[own]

        width = max(n_noises, *(x.target.averaging.shape[1] for x in self.tests))
        return fresh_panels(
            test.candidates, test.statistic, test.target, normals, N_SHARED_DRAWS, width
        )

    def _counts(self, sources: Sequence[Ints]) -> list[np.ndarray]:
        return shared_counts(sources, N_SHARED_DRAWS, self._rng())

    def _coupled(self, factor: int, labels: Sequence[pd.Index]) -> Coupling:
        sources = _numbered(labels)
        overlap = _overlap(sources)
        draws, correction = {}, np.zeros(overlap.shape)
        if linked := _linked(overlap):
            counts = dict(zip(linked, self._counts([sources[k] for k in linked]), strict=True))
            for k in track(linked, "Resampling shared sources"):
                test = self.tests[k]
                values = _values(test, factor, counts[k], [test.statistic.name])[..., 0]
                draws[k] = test.method.z(test.statistic, values)[0, 1:]
            # Each test keeps its size in a draw, which loosens the link between its counts and
            # another's. Their correlation should be the overlap.
            for a, b in zip(*np.nonzero(np.triu(overlap, 1)), strict=True):
                _, in_a, in_b = np.intersect1d(sources[a], sources[b], return_indices=True)
                x, y = (counts[k].astype(np.float32) - 1 for k in (a, b))
                alike = np.sum(x[:, in_a] * y[:, in_b]) / np.sqrt(np.sum(x * x) * np.sum(y * y))
                correction[a, b] = correction[b, a] = overlap[a, b] / max(alike, overlap[a, b] / 3)
        return Coupling(draws, overlap, correction)


def _values(draws: Draws, factor: int, counts: np.ndarray, statistics: Sequence[str]) -> Floats:
    """The data itself, then these resamples. An exact bootstrap has them all already."""
    known = draws.values.sel(statistic=list(statistics)).to_numpy()
    known, design = draws.method.design.split(known)[factor]
    if (rows := design.rows_of(counts)) is not None:
        return known[[0, *rows]]
    weights = Weights(design.group, np.vstack([design.counts[:1], counts]))
    return draws.candidates.measure([STATISTICS[x] for x in statistics], draws.target.mos, weights)


def _numbered(labels: Sequence[pd.Index]) -> list[Ints]:
    codes = pd.factorize(np.concatenate([np.asarray(each, dtype=object) for each in labels]))[0]
    return np.split(codes, np.cumsum([len(each) for each in labels])[:-1])


def _overlap(members: Sequence[Ints]) -> Floats:
    """Test by test: the members in common, over the geometric mean of their numbers."""
    sizes, codes = np.array([len(each) for each in members]), np.concatenate(members)
    cells = np.repeat(np.arange(len(sizes)), sizes), codes
    has = sparse.csr_array((np.ones(len(codes)), cells), (len(sizes), codes.max(initial=0) + 1))
    overlap = (has @ has.T).toarray() / np.sqrt(np.maximum(np.outer(sizes, sizes), 1))
    return np.maximum(overlap, np.eye(len(sizes)))


def _linked(overlap: Floats) -> list[int]:
    return np.flatnonzero((overlap > 0).sum(axis=1) > 1).tolist()
