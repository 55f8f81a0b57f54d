"""Rows that sum up the others, such as a mean under a table, whatever they are called."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Mask, Question, Reading, listing
from mosbounds.tables.names import is_media_name
from mosbounds.tables.table import Table, simplify
from mosbounds.tables.vocabulary import SUMMARY_WORDS

_LONGEST_BLOCK = 6  # of summary rows at the top or the bottom
_MOST_COLUMNS = 0.8  # as a share: the rest may be summaries across the rows
_MOST_CANDIDATES = 2000
_SUSPICIOUS, _CONCLUSIVE = 0.05, 1e-5  # the chance that a row of data is so near the mean


class Summaries(NamedTuple):
    """Rows shown to be summaries, rows that cannot be data, and rows that may be either."""

    proven: Mask
    unfit: Mask
    doubtful: Mask


def half_unit(values: Floats) -> Floats:
    """Return half a unit in each value's last decimal: what rounding may have moved it by."""
    unit = np.full(np.shape(values), 1e-6)
    with np.errstate(all="ignore"):
        for decimals in range(5, -1, -1):
            unit[np.abs(np.round(values, decimals) - values) < 1e-9] = 10.0**-decimals
    return unit / 2 + 1e-9


def find_summaries(values: Floats, labels: Sequence[str], are_votes: bool = False) -> Summaries:
    """Find the rows that sum up the others, by their labels and their numbers.

    Numbers alone prove nothing, as evenly spaced data has its mean among its rows.
    """
    values = np.where(np.abs(values) < 1e100, values, np.nan)
    distinct = pd.Series(labels, dtype=object)
    worded = distinct.map(simplify).isin(SUMMARY_WORDS).to_numpy()
    coded = _are_coded(distinct)
    at_edge = np.isin(np.arange(len(values)), [0, len(values) - 1])
    unlike = (~coded & (coded.mean() >= 0.6)) | (distinct == "").to_numpy()
    odd = unlike if coded.mean() >= 0.6 else unlike | at_edge  # where names do not tell, places do
    odd = odd & (~distinct.duplicated(keep=False) | (distinct == "")).to_numpy()
    finer = _finer_than_votes(values) & are_votes
    proven, unfit, doubtful = np.zeros((3, len(values)), dtype=bool)
    with warnings.catch_warnings(action="ignore"):  # about columns without values
        for core, rows in _splits(values, worded | odd | finer):
            # The mean may have been taken before the rows themselves were rounded.
            unit = half_unit(np.nan_to_num(core[:200])).min(axis=0)
            slack = np.where(unit < 0.1, 2 * unit / np.sqrt(len(core)), 0)
            means = rows[_equal(values[rows], np.nanmean(core, axis=0), slack)]
            chance = _chance(values[means], core, unit) * np.where(at_edge[means], 1, len(rows))
            proven[means] |= (worded | finer)[means] | (odd[means] & (chance < _CONCLUSIVE))
            doubtful[means] |= chance < np.where(odd[means], _SUSPICIOUS, _CONCLUSIVE)
            has_mean = proven[means].any()
            is_wide = values.shape[1] > 3
            may_have_mean = (doubtful & odd)[means].any()
            if has_mean or may_have_mean or (worded | finer)[rows].any():
                others = [_equal(values[rows], each) for each in _other_statistics(core)]
                matching = rows[np.any(others, axis=0)]
                proven[matching] |= (worded | finer)[matching]
                unfit[matching] |= ~coded[matching] & has_mean & is_wide
                doubtful[matching] |= unlike[matching] & may_have_mean
            if is_wide and unlike[rows].any():
                is_median = _equal(values[rows], np.nanmedian(core, axis=0))
                doubtful[rows] |= (odd & unlike)[rows] & is_median
    beside = np.convolve(proven, [1, 1, 1])[1:-1] > 0
    if are_votes:  # a row of whole votes is near the mean by chance far too often
        doubtful &= ~unlike | at_edge | (values % 1 > 0).any(axis=1)
    unfit |= (beside & worded) | (finer & (worded | unlike | ~_vary_like_the_rest(values, finer)))
    return Summaries(proven, unfit & ~proven, (doubtful | worded | (beside & unlike)) & ~proven)


def _are_coded(labels: pd.Series) -> Mask:
    """Mark the labels that are named as data is: by a file, a number or a cell of the design."""
    is_numbered = labels.map(lambda x: is_media_name(x) or any(map(str.isdigit, x)))
    return np.logical_or(is_numbered.to_numpy(bool), _are_cells_of_a_design(labels))


def _are_cells_of_a_design(labels: pd.Series) -> Mask:
    """Mark names such as ``vvc|snow``, each of whose parts recurs in other names."""
    if not labels.str.contains("|", regex=False).all() or labels.empty:
        return np.zeros(len(labels), dtype=bool)
    parts = labels.str.split("|", n=8, expand=True)
    recur = [
        part.duplicated(keep=False) & ~part.map(simplify).isin(SUMMARY_WORDS)
        for _, part in parts.items()
    ]
    return np.logical_and.reduce(recur)


def _vary_like_the_rest(values: Floats, rows: Mask) -> Mask:
    """Tell whether each row is as far from the others' mean as a rater is.

    A summary is far nearer, or on another scale.
    """
    if not rows.any() or rows.all():
        return ~rows
    with warnings.catch_warnings(action="ignore"):  # about columns without values
        distance = np.sqrt(np.nanmean((values - np.nanmean(values[~rows], axis=0)) ** 2, axis=1))
        usual = distance[~rows]
        return (distance > np.nanmedian(usual) / 2) & (distance < 1.5 * np.nanmax(usual))


def _finer_than_votes(values: Floats) -> Mask:
    """Mark rows of fractions, where the others hold whole or half points."""
    is_fine = values % 0.5 > 0
    is_filled = np.isfinite(values)
    coarse = is_fine.sum(axis=0) <= 0.25 * is_filled.sum(axis=0)
    fractions, filled = is_fine[:, coarse].sum(axis=1), is_filled[:, coarse].sum(axis=1)
    return (fractions >= np.maximum(0.3 * filled, 2)) & (np.mean(fractions == 0) >= 0.6)


def _splits(values: Floats, suspects: Mask) -> Iterator[tuple[Floats, np.ndarray]]:
    """Yield the rows that might have been summed up, each time with the rows that might sum them
    up.
    """
    n = len(values)
    rows = np.flatnonzero(suspects)[:_MOST_CANDIDATES]
    if n - suspects.sum() >= 2:
        yield values[~suspects], rows
    for size in range(1, min(_LONGEST_BLOCK, n - 2) + 1):
        for block, core in ((range(size), values[size:]), (range(n - size, n), values[:-size])):
            if suspects[block].any():
                yield core, np.array(block)
    if n > 2:  # one row of means leaves the mean as it was
        distance = np.abs(values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)
        nearest = np.nan_to_num(np.nanmean(distance, axis=1), nan=np.inf).argmin()
        yield np.delete(values, nearest, axis=0), np.array([nearest])
    for start, row in zip([0, *rows + 1], rows, strict=False):  # subtotals
        if row - start >= 2:
            yield values[start:row], np.array([row])


def _equal(rows: Floats, statistic: Floats, slack: Floats | float = 0) -> Mask:
    differs = ~(np.abs(rows - statistic) <= half_unit(rows) + slack) & np.isfinite(rows)
    return np.logical_and(np.isfinite(rows).any(axis=1), ~differs.any(axis=1))


def _chance(rows: Floats, core: Floats, unit: Floats) -> Floats:
    """Return the chance that each row of data would lie so near the others' mean.

    Coarse cells match anything, and columns that follow from one another count once.
    """
    if not len(rows):
        return np.zeros(0)
    miss = np.maximum(np.abs(rows - np.nanmean(core, axis=0)), np.minimum(half_unit(rows), unit))
    odds = np.nan_to_num(2 * miss / np.nanstd(core, axis=0), nan=1, posinf=1)
    odds = np.sort(np.where((odds < 0.1) & np.isfinite(rows), np.maximum(odds, 1e-3), 1))
    centred = np.nan_to_num((core - np.nanmean(core, axis=0)) / np.nanstd(core, axis=0))[:200, :200]
    return odds[:, : np.linalg.matrix_rank(centred, rtol=0.02)].prod(axis=1)


def _other_statistics(core: Floats) -> Iterator[Floats]:
    counts = np.isfinite(core).sum(axis=0)
    yield from (f(core, axis=0) for f in (np.nanmedian, np.nanmin, np.nanmax, np.nansum))
    yield counts
    for ddof in (0, 1):
        sd = np.nanstd(core, axis=0, ddof=ddof)
        yield from (sd, sd**2, sd / np.sqrt(counts), 1.96 * sd / np.sqrt(counts))


def without_summary_rows(
    table: Table,
    label: str,
    values: Floats,
    if_data: Mapping[str, object] | None,
    are_votes: bool = False,
) -> Table:
    """Drop the summary rows, and ask about any that is doubtful.

    ``if_data`` has the option that says a doubtful row is data; None if the user has set it.
    """
    labels = table.text(label)
    found = find_summaries(values, labels.to_list(), are_votes)
    suspects = found.unfit | (found.doubtful & (if_data is not None))
    if suspects.any():
        rows = _with_neighbours(values, _are_coded(labels), suspects | found.proven)
        raise summary_question(table, [label], rows, None if found.unfit.any() else if_data)
    if not found.proven.any():
        return table
    table = table.keep(~found.proven)
    table.notes.append(f"Not data, but a summary of the rest: {listing(labels[found.proven])}.")
    return table


def _with_neighbours(values: Floats, coded: Mask, rows: Mask) -> Mask:
    """Add to the summary rows those beside them that match another statistic.

    A median can pass for votes, but not where it stands next to the other summaries.
    """
    rows = rows.copy()
    values = np.where(np.abs(values) < 1e100, values, np.nan)
    beside = np.convolve(rows, np.ones(5))[2:-2].astype(bool) & ~rows & ~coded
    # Where its name does not set a row apart, it must match in every one of many columns.
    fewest_columns, least_share = (3, _MOST_COLUMNS) if coded.mean() >= 0.6 else (12, 1)
    for row in np.flatnonzero(beside)[: 4 * _LONGEST_BLOCK]:
        core = values[~rows & (np.arange(len(rows)) != row)]
        with warnings.catch_warnings(action="ignore"):  # about columns without values
            if len(core) > 2 and values.shape[1] >= fewest_columns:
                misses = (np.abs(values[row] - each) for each in _other_statistics(core))
                matches = max(np.mean(miss <= half_unit(values[row])) for miss in misses)
                rows[row] = matches >= least_share
    return rows


def summary_question(
    table: Table, columns: Sequence[str], rows: Mask, if_data: Mapping[str, object] | None = None
) -> Question:
    """Ask whether the ``rows``, which the ``columns`` name, are summaries."""
    row, readings = int(np.argmax(rows)), []
    name = "|".join(table.text(column).iloc[row] for column in columns)
    for column in columns:
        cells = table.text(column)
        labels = list(cells[rows].unique())
        if not cells[~rows].isin(labels).any():
            readings = [Reading("those rows are summaries", {"exclude": {column: labels}})]
    if if_data:
        readings.append(Reading(f"{name!r} is data", if_data, confirms=tuple(if_data)))
    return table.question(f"{name!r} looks like a summary row.", readings, "Remove it.", row)
