"""Which layout a table has. Votes and histograms win over a MOS column beside them."""

import numpy as np
import pandas as pd

from mosbounds.base import InputError, Reading, listing
from mosbounds.tables.items import item_candidates, named_columns
from mosbounds.tables.table import Table
from mosbounds.tables.vocabulary import RATER_WORDS, USUAL_NAMES
from mosbounds.votes.layouts import histogram, lists, long, summary, vote_columns, wide
from mosbounds.votes.layouts.names import SPREADS, claim
from mosbounds.votes.layouts.rater_checks import ENOUGH_ITEMS, row_means
from mosbounds.votes.layouts.roles import Roles

READERS = {
    "wide": wide.read_wide,
    "long": long.read_long,
    "lists": lists.read_lists,
    "histogram": histogram.read_histogram,
    "summary": summary.read_summary,
}
# Shares of the rows, or of the cells, that decide a rule. A few stray ones must not overturn it.
_MOST_ROWS = 0.75
_MOST_OFF_SCALE = 0.5  # of a column that could still be a rater's
_MOST_FRACTIONAL = 0.2  # of cells that still count as whole votes
# Of the scale's span: a MOS that is rounded to one decimal on 1 to 5 is this far from its votes'.
_ROUNDING_OF_MEAN = 0.0125


def recognise(table: Table, roles: Roles) -> str:
    """Name the layout: by the user's options, then by the columns' names, then by the numbers."""
    if roles.columns is not None:
        return "wide"
    if roles.mos is not None and roles.vote is None:
        return "summary"
    if lists.list_column(table, roles):
        return "lists"
    if roles.vote is not None:
        return "long"
    if roles.scale.is_bounded and histogram.is_histogram(table, roles):
        return "histogram"
    numbered = vote_columns.numbered_raters(table)
    has_vote = bool(table.find(USUAL_NAMES["vote"]))
    if numbered and set(map(vote_columns.prefix, numbered)) <= set(RATER_WORDS):
        return "wide"
    mos = roles.column(table, "mos")
    if not numbered and (has_vote or mos) and (roles.rater or long.rater_columns(table, roles)):
        return "long"
    has_spread = any(claim(name).role in SPREADS for name in table.columns)
    if has_vote and (mos or not has_spread) and _items_repeat(table, roles):
        return "long"
    if score := mos or roles.column(table, "vote"):
        return _votes_or_their_mean(table, roles, numbered, score)
    return "wide"


def _items_repeat(table: Table, roles: Roles) -> bool:
    """Tell whether items have several rows as a rule; a stray duplicate is an error instead."""
    key = named_columns(table, roles.item) if roles.item else item_candidates(table)[:1]
    return bool(key) and table.cells.duplicated(key, keep=False).mean() > _MOST_ROWS


def _averages(table: Table, roles: Roles, columns: list[str], mos: str | None) -> bool:
    """Tell whether the MOS column is the mean of these columns, up to its rounding."""
    if len(columns) < 2 or mos is None:
        return False
    means = row_means(np.clip(roles.cells(table, columns), -1e100, 1e100))
    close = np.abs(
        means - roles.cells(table, [mos])[:, 0]
    ) <= _ROUNDING_OF_MEAN * roles.scale.span_for(means)
    return bool(close.mean() > _MOST_ROWS)


def _votes_or_their_mean(table: Table, roles: Roles, numbered: list[str], mos: str) -> str:
    """Decide what stands beside a MOS: raters if it is their mean, and perhaps metrics if not."""
    columns = numbered or [name for name in vote_columns.free_columns(table, roles) if name != mos]
    try:
        values = roles.cells(table, columns)
        on_scale = roles.scale.excludes(values).mean(axis=0) < _MOST_OFF_SCALE
        columns = columns if numbered else list(np.array(columns, dtype=object)[on_scale])
        if _averages(table, roles, columns, mos):
            return "wide"
        if not numbered and len(columns) > 1:
            factors = vote_columns.factors_of(table, roles, pd.Series("", table.cells.index))
            doubts = vote_columns.doubts_about(table, roles, columns, factors)
            columns = [name for name in columns if name not in doubts]
    except InputError:  # text among the numbers: these may be anything
        return "wide" if numbered else "summary"
    values = roles.cells(table, columns)
    if _averages(table, roles, columns, mos):
        return "wide"
    # Columns that rise along every row are percentiles or cumulative counts, not raters.
    is_sorted = len(values) >= ENOUGH_ITEMS and not np.any(values[:, 1:] < values[:, :-1])
    is_fractional = np.nan_to_num(values, posinf=0, neginf=0) % 1 > 0
    are_whole = len(columns) > 1 and is_fractional.mean() < _MOST_FRACTIONAL
    if numbered and are_whole and not is_sorted:
        return "wide"
    if numbered or (are_whole and len(columns) > 2):
        raise table.question(
            f"{listing(columns)} may be raters, but {mos!r} is not their mean.",
            [
                Reading(f"{mos} is the MOS", {"mos": mos}),
                Reading("they are raters", {"columns": columns}),
            ],
            "Set `mos=`, or name the raters with `columns=`.",
        )
    return "summary"
