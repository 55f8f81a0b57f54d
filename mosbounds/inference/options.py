"""The options that every analysis of predictors takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.base import Mask, as_list, require_choice, require_positive
from mosbounds.base.seeds import recorded_seed, require_resamples
from mosbounds.inference.groups import known_sources, named_factors, resolve_factors
from mosbounds.inference.intervals import INTERVALS, Percentile
from mosbounds.inference.multiplicity import ADJUSTMENTS
from mosbounds.statistics.mappings.curve import MAPPINGS
from mosbounds.statistics.statistic import STATISTICS
from mosbounds.votes.noise_methods import Borrowed
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest
from mosbounds.votes.target import Target, target_of


@dataclass(frozen=True, eq=False)
class Options:
    """As in :func:`compare`, checked. ``rng`` is a seed that can be recorded."""

    groups: ByItem | None
    n_resamples: int
    confidence_level: float
    rng: Any
    statistic: str = "plcc"
    mapping: str = "logistic4"
    interval: str = "calibrated"
    method: str = "auto"
    borrow: Borrowed | None = None
    system: ByItem | None = None
    adjust: str = "holm"
    margin: float | None = None
    statistics: Sequence[str] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "statistics", tuple(as_list(self.statistics or ())))
        for name in self.asked:
            require_choice("statistic", name, STATISTICS)
        require_choice("mapping", self.mapping, MAPPINGS)
        require_choice("interval", self.interval, INTERVALS)
        require_choice("adjustment", self.adjust, ADJUSTMENTS)
        require_positive("margin", self.margin)
        require_resamples(self.n_resamples)
        object.__setattr__(self, "rng", recorded_seed(self.rng))

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Options":
        """From an analysis's own arguments, which must include all that have no default."""
        return cls(**{x.name: arguments[x.name] for x in fields(cls) if x.name in arguments})

    @property
    def asked(self) -> list[str]:
        """The chosen statistic, and those to show beside it."""
        return list(dict.fromkeys([self.statistic, *(self.statistics or ())]))

    @property
    def over_clips(self) -> bool:
        return INTERVALS[self.interval] is Percentile

    def for_part(self, items: Mask) -> "Options":
        """With what lists all a test's items in order cut down to some of them."""

        def cut(given: Any) -> Any:
            is_listed = (
                isinstance(given, list | tuple | np.ndarray) and np.shape(given) == items.shape
            )
            return np.asarray(given)[items] if is_listed else given

        groups = [cut(factor) for factor in named_factors(self.groups)]
        borrow = cut(self.borrow.to_numpy() if isinstance(self.borrow, pd.Series) else self.borrow)
        return replace(self, groups=groups, system=cut(self.system), borrow=borrow)

    def target(self, test: SubjectiveTest) -> Target:
        return target_of(test, self.method, self.borrow, self.system, needs_noise=False)

    def sources(self, test: SubjectiveTest) -> pd.Series:
        """For each item or system; they may not be what is resampled."""
        return known_sources(test, self.groups, self.system)

    def factors(self, test: SubjectiveTest) -> list[pd.Series]:
        """The labels of what is resampled, for each item or system."""
        return resolve_factors(test, "none" if self.over_clips else self.groups, self.system)
