"""Votes in one form, whether they were published singly, as histograms, or as MOS with spread."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mosbounds.base import Floats, InputError, Ints, Mask
from mosbounds.votes.subjective_test import SubjectiveTest


@dataclass(frozen=True, eq=False)
class Ratings:
    """Each entry stands for ``count`` equal votes.

    Unless they ``are_real``, the entries only have their item's mean and variance.
    """

    item: Ints
    vote: Floats
    count: Floats
    rater: Ints | None = None
    are_real: bool = True

    @classmethod
    def of(cls, test: SubjectiveTest) -> "Ratings":
        if test.votes is not None:
            item = test.items.index.get_indexer(test.votes["item"])
            rater = test.coded_votes()[1] if test.has_raters else None
            return cls(item, test.votes["vote"].to_numpy(dtype=float), np.ones(len(item)), rater)
        if test.histogram is not None:
            item, level = np.nonzero(counts := test.histogram.to_numpy(dtype=float))
            return cls(
                item, test.histogram.columns.to_numpy(dtype=float)[level], counts[item, level]
            )
        n, variance = test.values("n_votes"), test.values("vote_var")
        if np.isnan(n).any() or np.isnan(variance[n > 1]).any():
            raise InputError(
                "Reliability needs the votes, or each item's spread with its vote count "
                "(`n_votes=`)."
            )
        half_gap = np.sqrt(np.nan_to_num(variance) * (n - 1) / n)
        votes = test.values("mos") + np.array([-half_gap, half_gap])
        return cls(np.tile(np.arange(len(n)), 2), votes.ravel(), np.tile(n / 2, 2), are_real=False)

    def only(self, kept: Mask) -> "Ratings":
        item, rater = (
            pd.factorize(self.item[kept])[0],
            None if self.rater is None else self.rater[kept],
        )
        return replace(self, item=item, vote=self.vote[kept], count=self.count[kept], rater=rater)

    def by_item(self, values: Floats | float) -> Floats:
        """Summed over the votes."""
        return np.bincount(self.item, self.count * values).astype(float)
