"""Resamples as rows of counts: how many times each source is drawn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.special import gammaln

from mosbounds.base import Floats, InputError, Ints, chunks
from mosbounds.statistics.weights import Weights

MAX_WEIGHTS = 400_000_000  # resamples x groups, one byte each
MAX_JACKKNIFE_GROUPS = 200


@dataclass(frozen=True, eq=False)
class Design(Weights):
    """Row 0 is the data itself, then come ``n_left_out`` jackknife rows, then the bootstrap.

    ``labels`` names the source of each column of counts. Where a second factor is crossed with the
    sources, ``crossed`` has its design and that of their cells; their rows follow these in draws.
    """

    labels: pd.Index
    n_left_out: int
    probabilities: Floats | None = None
    crossed: tuple["Design", ...] = ()

    @classmethod
    def jackknife(cls, sources: pd.Series) -> "Design":
        group, labels = pd.factorize(sources)
        _require_room(n := len(labels), n)
        return cls(group, 1 - np.eye(n + 1, n, k=-1, dtype=np.uint8), labels, n)

    @classmethod
    def bootstrap(
        cls, sources: pd.Series, n_resamples: int, rng: np.random.Generator, jackknife: bool = True
    ) -> "Design":
        """Exact, with each distinct resample once, if there are at most ``n_resamples``."""
        group, labels = pd.factorize(sources)
        _require_room(n_resamples, n := len(labels))
        if _is_exact(n, n_resamples):
            draws = [_tally(np.array(list(combinations_with_replacement(range(n), n))))]
            chances = np.exp(gammaln(n + 1) - gammaln(draws[0] + 1.0).sum(axis=1) - n * np.log(n))
        else:
            sizes = [rows.stop - rows.start for rows in chunks(n_resamples, n)]
            draws = [_tally(rng.integers(n, size=(size, n))) for size in sizes]
            chances = np.full(n_resamples, 1 / n_resamples)
        with_jackknife = jackknife and n <= MAX_JACKKNIFE_GROUPS
        first = cls.jackknife(sources).counts if with_jackknife else np.ones((1, n), dtype=np.uint8)
        return cls(group, np.vstack([first, *draws]), labels, len(first) - 1, chances)

    @classmethod
    def of_factors(
        cls,
        factors: Sequence[pd.Series],
        n_resamples: int,
        rng: np.random.Generator,
        jackknife: bool,
    ) -> "Design":
        if len(factors) > 1:
            first, second = (pd.factorize(labels)[0] for labels in factors)
            factors = [*factors, pd.Series(first * (second.max() + 1) + second)]
        design, *crossed = (cls.bootstrap(x, n_resamples, rng, jackknife) for x in factors)
        return replace(design, crossed=tuple(crossed))

    @property
    def parts(self) -> list["Design"]:
        """Each design on its own, in the order of their rows."""
        return [replace(self, crossed=()), *self.crossed] if self.crossed else [self]

    def split(self, rows: Floats) -> list[tuple[Floats, "Design"]]:
        ends = np.cumsum([len(part) for part in self.parts])[:-1]
        return list(zip(np.split(rows, ends), self.parts, strict=True))

    def rows_of(self, counts: np.ndarray) -> Ints | None:
        """Where these resamples stand in an exact bootstrap; None if this is not one."""
        n = self.n_groups
        if not _is_exact(n, len(self.counts[self.drawn])):
            return None
        digits = (n + 1) ** np.arange(n, dtype=np.int64)
        found = pd.Index(self.counts[self.drawn] @ digits).get_indexer(counts @ digits)
        return self.drawn.start + found

    @property
    def left_out(self) -> slice:
        return slice(1, 1 + self.n_left_out)

    @property
    def drawn(self) -> slice:
        return slice(1 + self.n_left_out, len(self))


def shared_counts(
    sources: Sequence[Ints], n_resamples: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """One draw over all distinct sources, as counts of each test's own, which ``sources`` numbers.

    A resample is a long run of sources, of which a test takes the first that it has, as many as it
    has. So each test gets its usual bootstrap, and none is ever left short of items.
    """
    n_distinct, most = max(own.max() for own in sources) + 1, max(map(len, sources))
    _require_room(n_resamples, sum(map(len, sources)))
    counts: list[list[np.ndarray]] = [[] for _ in sources]
    for rows in chunks(n_resamples, n_distinct, 1 << 18):
        size = rows.stop - rows.start
        run, spare = rng.integers(n_distinct, size=(size, 3 * n_distinct)), rng.random((size, most))
        for own, found in zip(sources, counts, strict=True):
            column, n = np.full(n_distinct, -1), len(own)
            column[own] = np.arange(n)
            # The spare picks serve the rare run that has too few of this test's sources.
            picks = np.hstack([column[run], np.argsort(own)[(spare[:, :n] * n).astype(int)]])
            is_taken = (picks >= 0) & (np.cumsum(picks >= 0, axis=1) <= n)
            found.append(_tally(picks[is_taken].reshape(size, n)))
    return [np.vstack(found) for found in counts]


def _is_exact(n_groups: int, n_resamples: int) -> bool:
    return n_groups < 12 and math.comb(2 * n_groups - 1, n_groups) <= n_resamples


def _require_room(n_resamples: int, n_groups: int) -> None:
    if n_resamples * n_groups > MAX_WEIGHTS:
        raise InputError(
            f"{n_resamples:,} resamples of {n_groups:,} groups pass the limit of {MAX_WEIGHTS:,} "
            "weights. Use fewer resamples or coarser groups."
        )


def _tally(picks: np.ndarray) -> np.ndarray:
    n_rows, n_groups = picks.shape
    cells = (picks + n_groups * np.arange(n_rows)[:, None]).ravel()
    return np.bincount(cells, minlength=picks.size).reshape(picks.shape).astype(np.uint8)
