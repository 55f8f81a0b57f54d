"""Which layout a table has. Votes and histograms win over a MOS column beside them."""

import numpy as np

from mosbounds.votes.layouts import histogram, lists, long, summary, wide
from mosbounds.votes.layouts.roles import USUAL_NAMES, Roles
from mosbounds.votes.layouts.vote_columns import named_raters, numbered_raters
from pooling.tables.items import item_candidates, named_columns
from pooling.tables.table import Table

READERS = {
    "wide": wide.read_wide,
    "long": long.read_long,
    "lists": lists.read_lists,
    "histogram": histogram.read_histogram,
    "summary": summary.read_summary,
}


def recognise(table: Table, roles: Roles) -> str:
    if roles.columns is not None:
        return "wide"
    if roles.mos is not None and roles.vote is None:
        return "summary"
    if lists.list_column(table, roles):
        return "lists"
    if roles.vote is not None:
        return "long"
    if histogram.is_histogram(table, roles):
        return "histogram"
    has_vote, has_mos = (bool(table.find(USUAL_NAMES[role])) for role in ("vote", "mos"))
    if numbered_raters(table):
        return "wide"
    if long.rater_columns(table, roles) and (has_vote or has_mos):
        return "long"
    has_spread = table.find(name for role in ("sd", "variance", "ci") for name in USUAL_NAMES[role])
    if has_vote and (has_mos or not has_spread) and _items_repeat(table, roles):
        return "long"
    if has_vote or has_mos:
        return "wide" if has_mos and _mos_averages_other_columns(table, roles) else "summary"
    return "wide"


def _items_repeat(table: Table, roles: Roles) -> bool:
    """Whether items have several rows as a rule; a stray duplicate is an error instead."""
    key = named_columns(table, roles.item) if roles.item else item_candidates(table)[:1]
    return bool(key) and table.keys(key, "item").duplicated(keep=False).mean() > 0.75


def _mos_averages_other_columns(table: Table, roles: Roles) -> bool:
    columns, mos = named_raters(table, roles), roles.column(table, "mos")
    if len(columns) < 2 or mos is None:
        return False
    try:
        votes = np.column_stack([roles.votes(table, name) for name in columns])
    except ValueError:
        return False
    means = np.nansum(votes, axis=1) / np.maximum((~np.isnan(votes)).sum(axis=1), 1)
    return bool(np.allclose(means, table.numbers(mos), rtol=0, atol=0.0125 * roles.scale.span))
