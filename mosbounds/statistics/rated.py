"""What some statistics need to know of the items, beyond their MOS."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mosbounds.base import Floats, Ints
from mosbounds.votes.target import Target


@dataclass(frozen=True, eq=False)
class Rated:
    """By item: its source's number, and its MOS's standard error and 95% Student half-width."""

    source: Ints
    stderr: Floats
    half_width: Floats

    @classmethod
    def of(cls, target: Target, sources: pd.Series | None) -> "Rated":
        """Without ``sources``, each item is its own."""
        stderr, n_votes = (
            np.sqrt(np.maximum(target.vote_noise, 0)),
            np.nan_to_num(target.n_votes, nan=1),
        )
        # One vote has no spread of its own, so its variance came from the other items.
        half_width = stdtrit(np.where(n_votes >= 2, n_votes - 1, np.inf), 0.975) * stderr
        source = np.arange(len(stderr)) if sources is None else pd.factorize(sources)[0]
        return cls(source, stderr, half_width)

    def __getitem__(self, items: Any) -> "Rated":
        return Rated(self.source[items], self.stderr[items], self.half_width[items])

    def beside_stretched(self, factors: Floats) -> "Rated":
        """These items, and then the same again for each factor on their errors."""
        errors = (np.outer([1, *factors], x).ravel() for x in (self.stderr, self.half_width))
        return Rated(np.tile(self.source, 1 + len(factors)), *errors)
