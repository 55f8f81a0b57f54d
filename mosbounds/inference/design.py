"""Resamples as rows of counts: how many times each source is drawn."""

import math
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.special import gammaln

from mosbounds.base import Floats, InputError, chunks
from mosbounds.statistics.weights import Weights

MAX_WEIGHTS = 400_000_000  # resamples x groups, one byte each
MAX_JACKKNIFE_GROUPS = 200


@dataclass(frozen=True, eq=False)
class Design(Weights):
    """Row 0 is the data itself, then come ``n_left_out`` jackknife rows, then the bootstrap.

    ``labels`` names the source of each column of counts.
    """

    labels: pd.Index
    n_left_out: int
    probabilities: Floats | None = None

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
        if n < 12 and math.comb(2 * n - 1, n) <= n_resamples:
            draws = [_tally(np.array(list(combinations_with_replacement(range(n), n))))]
            chances = np.exp(gammaln(n + 1) - gammaln(draws[0] + 1.0).sum(axis=1) - n * np.log(n))
        else:
            sizes = [rows.stop - rows.start for rows in chunks(n_resamples, n)]
            draws = [_tally(rng.integers(n, size=(size, n))) for size in sizes]
            chances = np.full(n_resamples, 1 / n_resamples)
        with_jackknife = jackknife and n <= MAX_JACKKNIFE_GROUPS
        first = cls.jackknife(sources).counts if with_jackknife else np.ones((1, n), dtype=np.uint8)
        return cls(group, np.vstack([first, *draws]), labels, len(first) - 1, chances)

    @property
    def left_out(self) -> slice:
        return slice(1, 1 + self.n_left_out)

    @property
    def drawn(self) -> slice:
        return slice(1 + self.n_left_out, None)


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
