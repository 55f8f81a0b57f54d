"""Estimated variances with their degrees of freedom, and Student's intervals and tests from them.

Everything works on arrays, element by element. NaN is a variance that is not known.
"""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from mosbounds.base.arrays import Floats

_MOST_DF = 1e9  # stands for infinity, so that degrees of freedom can be multiplied by 0
_ROUNDING_ERROR = 1e-10  # a smaller difference is none, even if its standard error is smaller still


def t_quantile(df: ArrayLike, level: float) -> Floats:
    """Return the multiplier of a standard error in a two-sided interval at this level."""
    return stdtrit(df, (1 + level) / 2)


def satterthwaite_df(
    parts: ArrayLike, dfs: ArrayLike, total: Floats | None = None, overlap: Floats | None = None
) -> Floats:
    """Return the degrees of freedom of a sum of variances, ``total**2 / sum(parts**2 / dfs)``.

    The parts lie along the first axis. ``total`` is needed only if some of them are subtracted.
    ``overlap`` is part by part: the correlation of their estimates, if they share data. Copies of
    one part then keep its degrees of freedom.
    """
    parts = np.asarray(parts)
    total = parts.sum(axis=0) if total is None else total
    relative_errors = parts / np.maximum(total, 1e-300) / np.sqrt(dfs)
    shared = relative_errors if overlap is None else (overlap * relative_errors).sum(axis=1)
    return 1 / np.maximum((relative_errors * shared).sum(axis=0), 1 / _MOST_DF)


class Variance:
    """The variance ``value`` of an estimate, itself estimated with ``df`` degrees of freedom."""

    def __init__(self, value: ArrayLike, df: ArrayLike = np.inf) -> None:
        self.value: Floats = np.asarray(value, dtype=float)
        self.df: Floats = np.asarray(df, dtype=float)

    @classmethod
    def jackknife(cls, replicates: Floats, n_groups: int | None = None) -> "Variance":
        """Compute ``(n - 1) / n * sum((replicate - mean)**2)`` along the first axis.

        A replicate is the estimate without one of n groups. Those that are undefined are left out,
        and n counts the rest unless ``n_groups`` is given. Fewer than two give NaN.
        """
        is_defined = np.isfinite(replicates)
        n_defined = is_defined.sum(axis=0)
        mean = np.where(is_defined, replicates, 0).sum(axis=0) / np.maximum(n_defined, 1)
        sum_of_squares = (np.where(is_defined, replicates - mean, 0) ** 2).sum(axis=0)
        n = np.maximum(n_defined if n_groups is None else n_groups, 2)
        return cls(np.where(n_defined < 2, np.nan, sum_of_squares * (n - 1) / n), n - 1)

    @classmethod
    def two_way(cls, first: "Variance", second: "Variance", cells: "Variance") -> "Variance":
        """Join the variances under clustering by two crossed factors (Cameron, Gelbach and Miller).

        Each of the two includes the variance of their ``cells``, so that is subtracted once. The
        result is no less than either factor's variance, and has no fewer degrees of freedom than
        the poorer factor.
        """
        larger = np.maximum(first.value, second.value)
        total = np.maximum(first.value + second.value - cells.value, larger)
        values, dfs = _stacked(first, second, cells)
        joined_df = satterthwaite_df(values, np.maximum(dfs, 1), total)
        fewest_df = np.minimum(first.df, second.df)
        return cls(total, np.where(total > 0, np.maximum(joined_df, fewest_df), fewest_df))

    def __add__(self, other: "Variance") -> "Variance":
        """Add the variance of an independent error, with Satterthwaite's degrees of freedom."""
        joined_df = satterthwaite_df(*_stacked(self, other))
        return Variance(self.value + other.value, np.where(other.value > 0, joined_df, self.df))

    def __mul__(self, factor: ArrayLike) -> "Variance":
        return Variance(self.value * np.asarray(factor), self.df)

    def __getitem__(self, positions: Any) -> "Variance":
        value, df = np.broadcast_arrays(self.value, self.df)
        return Variance(value[positions], df[positions])

    def at_least(self, least: ArrayLike) -> "Variance":
        return Variance(np.maximum(self.value, least), self.df)

    @property
    def stderr(self) -> Floats:
        return np.sqrt(self.value)

    def half_width(self, level: float) -> Floats:
        """Return half the width of Student's interval."""
        return t_quantile(self.df, level) * self.stderr

    def p_value(self, difference: Floats) -> Floats:
        """Return the two-sided p-value of Student's test that this difference is truly 0."""
        size = np.abs(difference)
        t = np.where(size > _ROUNDING_ERROR, size / np.maximum(self.stderr, 1e-100), 0)
        return np.where(np.isnan(self.value), np.nan, 2 * stdtr(self.df, -t))


def _stacked(*variances: Variance) -> tuple[Floats, Floats]:
    """Return the values and the degrees of freedom, with a variance to each row."""
    arrays = np.broadcast_arrays(*(x.value for x in variances), *(x.df for x in variances))
    return np.array(arrays[: len(variances)]), np.array(arrays[len(variances) :])


@dataclass(frozen=True)
class MostCautious:
    """Several variances of one estimate, of which the widest interval and largest p-value count.

    That is not always the largest variance, since their degrees of freedom differ.
    """

    variances: tuple[Variance, ...]

    @classmethod
    def of(cls, *variances: Variance) -> "MostCautious":
        return cls(variances)

    @classmethod
    def two_way(
        cls, first: Variance, second: Variance, cells: Variance, *others: Variance
    ) -> "MostCautious":
        """Take the two-way variance, but never let it look surer than one factor's alone.

        Satterthwaite's degrees of freedom are too many where a few levels happen to agree.
        """
        return cls.of(Variance.two_way(first, second, cells), first, second, *others)

    def __mul__(self, factor: ArrayLike) -> "MostCautious":
        return MostCautious(tuple(x * factor for x in self.variances))

    def __getitem__(self, positions: Any) -> "MostCautious":
        return MostCautious(tuple(x[positions] for x in self.variances))

    @property
    def stderr(self) -> Floats:
        return reduce(np.maximum, (x.stderr for x in self.variances))

    def half_width(self, level: float) -> Floats:
        return reduce(np.maximum, (x.half_width(level) for x in self.variances))

    def p_value(self, difference: Floats) -> Floats:
        return reduce(np.maximum, (x.p_value(difference) for x in self.variances))
