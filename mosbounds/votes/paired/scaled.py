"""A paired-comparison test, once it is scaled."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mosbounds.base.presentable import Presentable
from mosbounds.votes.subjective_test import SubjectiveTest


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScaledPairs(Presentable, SubjectiveTest):
    """A test whose ``items["mos"]`` are JODs, or Bradley-Terry scores.

    ``observers`` says how far each agrees with the others. ``trials`` has the choices, between the
    items ``first`` and ``second``.

    Examples
    --------
    >>> import mosbounds
    >>> test = mosbounds.scale_pairs(mosbounds.simulate_pairs())
    >>> test.table.index[0], bool(test.observers["disagrees"].any())
    ('source01|reference', False)
    """

    intervals: pd.DataFrame
    observers: pd.DataFrame
    trials: pd.DataFrame
    settings: Mapping[str, Any]

    @property
    def table(self) -> pd.DataFrame:
        """By item: ``mos`` with its interval, source by source and best first."""
        return self.items[["mos"]].join(self.intervals)
