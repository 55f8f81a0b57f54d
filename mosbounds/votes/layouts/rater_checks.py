"""What a grid of numbers, item by column, says about whether its columns are raters."""

import warnings
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from mosbounds.base import Floats, Mask
from mosbounds.noise.ceilings import fisher_z
from mosbounds.noise.scale import Scale
from mosbounds.tables.factors import Factors, numbers_rows
from mosbounds.tables.summaries import half_unit

ENOUGH_ITEMS = 8  # to tell anything from how columns move together
_CLEAR = 3  # standard errors
_TOO_CLOSE = 0.3  # of a typical rater's distance from the others' mean
_RARE, _UNLIKELY = 0.02, 1e-3


def row_means(votes: Floats) -> Floats:
    counts = np.isfinite(votes).sum(axis=1)
    return np.nansum(votes, axis=1) / np.where(counts, counts, np.nan)


def _agreement(column: Floats, means: Floats) -> tuple[float, float, int]:
    """Return the correlation, the spread of the difference, and the number of items behind them."""
    both = np.isfinite(column) & np.isfinite(means)
    x, y = column[both], means[both]
    if len(x) < ENOUGH_ITEMS:
        return np.nan, np.nan, len(x)
    return np.corrcoef(x, y)[0, 1] if x.std() and y.std() else 0.0, (x - y).std(), len(x)


class Grid:
    """The columns that are taken for raters. Each reason is a phrase, or empty if there is none."""

    def __init__(self, votes: Floats, scale: Scale, factors: Factors) -> None:
        self.votes = np.clip(votes, -1e100, 1e100)
        self.scale = scale
        self.factors = factors

    @cached_property
    def _others(self) -> Floats:
        """For each vote, the mean of the item's other votes."""
        given = np.isfinite(self.votes)
        counts = given.sum(axis=1, keepdims=True) - given
        totals = np.nansum(self.votes, axis=1, keepdims=True) - np.nan_to_num(self.votes)
        return totals / np.where(counts, counts, np.nan)

    @cached_property
    def _typical(self) -> Floats:
        """A middling column's correlation, spread, share of fractions and distinct votes."""
        rows = [
            (*_agreement(x, others)[:2], _fractions(x), len(np.unique(x)))
            for x, others in zip(self.votes.T[:100], self._others.T, strict=False)
        ]
        with warnings.catch_warnings(action="ignore"):  # too few items for some
            return np.nanquantile(rows, 0.5, axis=0, method="lower")

    @property
    def are_whole(self) -> bool:
        return bool(self._typical[2] < 0.2)

    @property
    def agree(self) -> bool:
        return not self._typical[0] < 0.1

    @cached_property
    def _are_noisy(self) -> bool:
        return 2 * sum(map(self.factors.explain, self.votes.T[:9])) < len(self.votes.T[:9])

    def why_no_rater(self, column: Floats, others: Floats | None = None) -> str:
        """Say what speaks against a column's being a rater.

        For one of the columns, give the ``others``' means.
        """
        column = np.clip(column, -1e100, 1e100)
        given = column[np.isfinite(column)]
        correlation, _, n = _agreement(column, row_means(self.votes) if others is None else others)
        typical, _, _, distinct = self._typical
        if self.scale.excludes(given).sum() > len(given) / 2:
            return "is off the scale"
        if self.are_whole and _fractions(column) > 0.5:
            return "has fractions among whole votes"
        if len(given) > 2 and np.ptp(given) == 0 and distinct > 1:
            return "is constant"
        is_coarse = len(given) >= ENOUGH_ITEMS and 3 * len(np.unique(given)) <= distinct > 11
        if numbers_rows(column) or is_coarse or (self._are_noisy and self.factors.explain(column)):
            return "follows the items' design"
        gap = (fisher_z(typical) - fisher_z(correlation)) * np.sqrt(max(n - 3, 0))
        return "does not follow the others" if gap > _CLEAR and correlation < typical / 2 else ""

    def doubts(self) -> list[str]:
        """Say for each column what speaks against its being a rater."""
        columns = zip(self.votes.T, self._others.T, self._sum_up, strict=True)
        summary = "sums up the others"
        return [
            self.why_no_rater(x, rest) or (summary if is_sum else "") for x, rest, is_sum in columns
        ]

    @property
    def _sum_up(self) -> Mask:
        """Nearer the mean than a rater can be; or always a rounded mean, median or extreme."""
        n_items, n_columns = self.votes.shape
        if n_items < ENOUGH_ITEMS or n_columns < 4:
            return np.zeros(n_columns, dtype=bool)
        spreads = np.array(
            [_agreement(*pair)[1] for pair in zip(self.votes.T, self._others.T, strict=True)]
        )
        found = spreads < _TOO_CLOSE * self._typical[1]
        unit = half_unit(self.votes).min(axis=0)
        with warnings.catch_warnings(action="ignore"):  # about items without votes
            statistics = [
                f(self.votes, axis=1)[:, None] for f in (np.nanmedian, np.nanmin, np.nanmax)
            ]
        for statistic in (self._others, *statistics):
            shares = (np.abs(self.votes - statistic) <= unit).mean(axis=0)
            rival = (np.sort(shares)[-2] * n_items + 1) / (n_items + 2)
            found |= (shares == 1) & (rival**n_items < _RARE)
        return found


def _fractions(column: Floats) -> float:
    given = column[np.isfinite(column)]
    return float(np.mean(given % 0.5 > 0)) if len(given) else np.nan


def are_positions(votes: Floats) -> bool:
    """Tell whether each item's votes fill the columns from the left, or stand in sorted order."""
    given = np.isfinite(votes)
    counts = given.sum(axis=1)
    steps = np.diff(np.clip(votes, -1e100, 1e100), axis=1)
    if len(votes) < ENOUGH_ITEMS:
        return False
    # Raters who give up one after another leave the same gaps, but only ever more of them.
    is_packed = not np.any(given[:, 1:] & ~given[:, :-1]) and np.any(np.diff(counts) > 0)
    is_sorted = not (np.any(steps < 0) and np.any(steps > 0)) and votes.shape[1] > 4
    varies = np.any(np.abs(steps - steps[0]) > 1e-9)
    return bool((is_packed and len(set(counts)) > 2) or (is_sorted and varies))


def columns_differ_more(votes: Floats) -> bool:
    """Tell whether the columns clearly differ, and by more than the rows do."""
    n_rows, n_columns = votes.shape
    if min(n_rows, n_columns) < 3 or np.isnan(votes).all(axis=1).any():
        return False
    by_row = row_means(votes)
    by_column = np.nan_to_num(row_means((votes - by_row[:, None]).T))
    n_votes = np.isfinite(votes).sum()
    residuals = votes - by_row[:, None] - by_column
    df = n_votes - n_rows - n_columns + 1
    if df < 10 or not (error := np.nansum(residuals**2) / df):
        return False
    rows, columns = (x.var(ddof=1) - error * len(x) / n_votes for x in (by_row, by_column))
    p_value = fdtrc(n_columns - 1, df, by_column.var(ddof=1) * n_votes / n_columns / error)
    return bool(p_value < _UNLIKELY and columns > rows)
