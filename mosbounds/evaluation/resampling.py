"""Resamples as weights: each row says how many times each group is drawn."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from pooling.arrays import Floats, Ints, chunks
from pooling.errors import InputError

MIN_RESAMPLES, MAX_RESAMPLES = 20, 100_000
MAX_WEIGHTS = 400_000_000  # resamples x groups, one byte each
MAX_JACKKNIFE_GROUPS = 200


@dataclass(frozen=True, eq=False)
class Resamples:
    """Row 0 is the data itself, then come ``n_left_out`` jackknife rows, then the bootstrap."""

    group: Ints
    counts: np.ndarray
    n_left_out: int = 0
    probabilities: Floats | None = None

    @classmethod
    def whole(cls, n_items: int, copies: int = 1) -> "Resamples":
        return cls(np.zeros(n_items, dtype=np.intp), np.ones((copies, 1), dtype=np.uint8))

    @classmethod
    def jackknife(cls, group: Ints) -> "Resamples":
        n_groups = int(group.max()) + 1
        _require_room(n_groups, n_groups)
        return cls(group, 1 - np.eye(n_groups + 1, n_groups, k=-1, dtype=np.uint8), n_groups)

    @classmethod
    def bootstrap(
        cls, group: Ints, n_resamples: int, rng: np.random.Generator, jackknife: bool = True
    ) -> "Resamples":
        """Exact, with each distinct resample once, if there are at most ``n_resamples``."""
        n = int(group.max()) + 1
        _require_room(n_resamples, n)
        if n < 12 and math.comb(2 * n - 1, n) <= n_resamples:
            draws = _tally(np.array(list(combinations_with_replacement(range(n), n))))
            probabilities = np.exp(
                gammaln(n + 1) - gammaln(draws + 1.0).sum(axis=1) - n * np.log(n)
            )
        else:
            sizes = [rows.stop - rows.start for rows in chunks(n_resamples, n)]
            draws = np.vstack([_tally(rng.integers(n, size=(size, n))) for size in sizes])
            probabilities = np.full(n_resamples, 1 / n_resamples)
        with_jackknife = jackknife and n <= MAX_JACKKNIFE_GROUPS
        first = cls.jackknife(group).counts if with_jackknife else np.ones((1, n), dtype=np.uint8)
        return cls(group, np.vstack([first, draws]), len(first) - 1, probabilities)

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def n_groups(self) -> int:
        return self.counts.shape[1]

    @property
    def n_drawn(self) -> int:
        return len(self) - 1 - self.n_left_out

    @property
    def left_out(self) -> slice:
        return slice(1, 1 + self.n_left_out)

    @property
    def drawn(self) -> slice:
        return slice(1 + self.n_left_out, None)

    @cached_property
    def membership(self) -> sparse.csr_array:
        """Group by item."""
        n_items = len(self.group)
        return sparse.csr_array((np.ones(n_items), (self.group, np.arange(n_items))))

    @cached_property
    def sizes(self) -> Floats:
        return self.weigh(np.bincount(self.group).astype(float))

    def weigh(self, by_group: Floats) -> Floats:
        parts = chunks(len(self), self.n_groups, 1 << 21)
        return np.concatenate([self.counts[rows].astype(float) @ by_group for rows in parts])

    def means(self, values: Floats) -> Floats:
        """Resample by column, from item by column."""
        by_group = self.membership @ values if self.n_groups > 1 else values.sum(axis=0)[None]
        return self.weigh(by_group) / self.sizes[:, None]

    def item_weights(self, rows: Any) -> Floats:
        return self.counts[rows].take(self.group, axis=1).astype(float)


def check_n_resamples(n_resamples: Any) -> None:
    if (
        not isinstance(n_resamples, int | np.integer)
        or not MIN_RESAMPLES <= n_resamples <= MAX_RESAMPLES
    ):
        raise InputError(
            f"`n_resamples=` must be a whole number from {MIN_RESAMPLES} to the limit of "
            f"{MAX_RESAMPLES:,}, not {n_resamples!r}."
        )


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
