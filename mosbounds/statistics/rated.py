"""What some statistics need to know of the items, beyond their MOS."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from mosbounds.base import Floats, Ints
from mosbounds.base.variance import t_quantile
from mosbounds.votes.paired.scaling import ScaledPairs
from mosbounds.votes.target import Target


class Choices(NamedTuple):
    """A paired-comparison test's trials between two of the items, and each one's rater's number.

    ``leads`` has the first item's lead on the whole scale, and on that of the other observers.
    """

    first: Ints
    second: Ints
    first_wins: Floats
    n: Floats
    leads: Floats
    rater: Ints | None

    @classmethod
    def of(cls, target: Target) -> "Choices | None":
        if not isinstance(test := target.test, ScaledPairs) or target.is_by_system:
            return None
        assert test.influence is not None
        trials, raters = test.trials, test.influence.raters
        rater = raters.get_indexer(trials.get("rater", [None] * len(trials)))
        first, second = (target.names.get_indexer(trials[side]) for side in ("first", "second"))
        wins, n, leads = (
            trials[x].to_numpy() for x in ("first_wins", "n", ["lead", "lead_by_others"])
        )
        return cls(first, second, wins, n, leads, rater if rater.min() >= 0 else None)._usable()

    def among(self, kept: Ints, n_items: int) -> "Choices":
        position = np.full(n_items, -1)
        position[kept] = np.arange(len(kept))
        return self._replace(first=position[self.first], second=position[self.second])._usable()

    def _usable(self) -> "Choices":
        rows = (self.first >= 0) & (self.second >= 0)
        return Choices._make(x if x is None else x[rows] for x in self)


@dataclass(frozen=True, eq=False)
class SharedErrors:
    """The correlation of two rows' errors within a ``block``, such as the JODs of one source.

    ``influence`` is row by independent noise.
    """

    influence: sparse.csr_array
    block: Ints

    @classmethod
    def of(cls, target: Target) -> "SharedErrors | None":
        if target.method != "pairs":
            return None
        assert target.influence is not None
        block = np.zeros(len(target.mos), dtype=np.intp)
        if not target.is_by_system:
            block = pd.factorize(target.test.paired_sources)[0]
        return cls(target.averaging @ target.influence.matrix, block)

    @cached_property
    def _table(self) -> tuple[Floats, Ints]:
        """Row by place in its block, and each row's own place."""
        table = np.zeros((len(self.block), np.bincount(self.block).max()))
        place = np.zeros(len(self.block), dtype=np.intp)
        for rows in pd.Series(self.block).groupby(self.block).indices.values():
            covariance = (self.influence[rows] @ self.influence[rows].T).toarray()
            errors = np.sqrt(np.maximum(np.diag(covariance), 1e-100))
            table[rows, : len(rows)] = covariance / np.outer(errors, errors)
            place[rows] = np.arange(len(rows))
        return table, place

    def correlation(self, first: Ints, second: Ints) -> Floats:
        table, place = self._table
        return table[first, place[second]] * (self.block[first] == self.block[second])


@dataclass(frozen=True, eq=False)
class Rated:
    """By item: its source's number, and its MOS's standard error and 95% Student half-width.

    ``row`` is each item's in ``shared``, which a selection of items leaves whole.
    """

    source: Ints
    stderr: Floats
    half_width: Floats
    row: Ints
    shared: SharedErrors | None = None
    choices: Choices | None = None

    @classmethod
    def of(cls, target: Target, sources: pd.Series | None) -> "Rated":
        """Gather the items' sources and errors. Without ``sources``, each item is its own."""
        stderr = np.sqrt(np.maximum(target.vote_noise, 0))
        n_votes = np.nan_to_num(target.n_votes, nan=1)
        # One vote has no spread of its own, so its variance came from the other items.
        half_width = t_quantile(np.where(n_votes >= 2, n_votes - 1, np.inf), 0.95) * stderr
        source = np.arange(len(stderr)) if sources is None else pd.factorize(sources)[0]
        row = np.arange(len(stderr))
        return cls(source, stderr, half_width, row, SharedErrors.of(target), Choices.of(target))

    def __getitem__(self, items: Any) -> "Rated":
        n_items = len(self.source)
        choices = self.choices and self.choices.among(np.arange(n_items)[items], n_items)
        return Rated(
            self.source[items],
            self.stderr[items],
            self.half_width[items],
            self.row[items],
            self.shared,
            choices,
        )

    def unshared(self, first: Any, second: Any) -> Floats | float:
        """Return the standard error of two items' difference, over what independent errors would
        give.
        """
        if self.shared is None:
            return 1.0
        one, other = self.stderr[first], self.stderr[second]
        covariance = self.shared.correlation(self.row[first], self.row[second]) * one * other
        return np.sqrt(np.maximum(1 - 2 * covariance / np.maximum(one**2 + other**2, 1e-200), 0))

    def beside_stretched(self, factors: Floats) -> "Rated":
        """Return these items, and then the same again for each factor on their errors."""
        stderr, half_width = (
            np.outer([1, *factors], x).ravel() for x in (self.stderr, self.half_width)
        )
        source, row = (np.tile(x, 1 + len(factors)) for x in (self.source, self.row))
        return Rated(source, stderr, half_width, row, self.shared)
