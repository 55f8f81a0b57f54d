"""Which columns of a wide table hold votes."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from mosbounds.base import Question, Reading, listing
from mosbounds.tables.factors import Factors
from mosbounds.tables.items import is_unnamed, named_columns, saved_index
from mosbounds.tables.summaries import find_summaries
from mosbounds.tables.table import Table, simplify
from mosbounds.tables.vocabulary import (
    CONDITION_NAMES,
    POSITION_PREFIXES,
    RATER_PREFIXES,
    SOURCE_NAMES,
    USUAL_NAMES,
)
from mosbounds.votes.layouts.names import describes_items
from mosbounds.votes.layouts.rater_checks import ENOUGH_ITEMS, Grid
from mosbounds.votes.layouts.roles import Roles
from pooling.logs.direction import higher_is_better

_NAME_THEM = "Name the column with `vote=` or `mos=`, or the raters' columns with `columns=`."
_FEWEST_SLIDERS = 6  # fewer columns of fractions, without names to go by, may be metrics


def numbered_families(table: Table) -> dict[str, list[tuple[int, str]]]:
    """Find columns such as ``user1``, ``user2``, ... with their numbers, by prefix."""
    families = defaultdict(list)
    for name in table.columns:
        found = re.fullmatch(r"(\D*)([0-9]{1,9})", simplify(name))
        if found and not is_unnamed(name) and "%" not in name:
            families[found[1]].append((int(found[2]), name))
    return dict(families)


def prefix(name: str) -> str:
    return simplify(name).rstrip("0123456789")


def numbered_raters(table: Table) -> list[str]:
    families = numbered_families(table)
    for prefixes in (RATER_PREFIXES, {"", *POSITION_PREFIXES}):
        names = [name for each in families if each in prefixes for _, name in families[each]]
        if len(names) > 1:
            return names
    return []


def free_columns(table: Table, roles: Roles) -> list[str]:
    """Return the columns of numbers to which no option or name gives a role."""
    taken = {*roles.summary_columns(table), *named_columns(table, roles.item or [])}
    free = (x for x in table.columns if x not in {*taken, *saved_index(table)})
    return [name for name in free if not describes_items(name) and roles.holds_votes(table, name)]


def proposed_columns(table: Table, roles: Roles) -> list[str]:
    if roles.columns is not None:
        return named_columns(table, roles.columns)
    columns = numbered_raters(table) or free_columns(table, roles)
    if len(columns) < 2:
        raise table.question(f"found no votes among {listing(table.columns)}.", [], _NAME_THEM)
    return columns


def factors_of(table: Table, roles: Roles, names: pd.Series) -> Factors:
    return Factors(
        names, table.cells[[x for x in table.columns if not roles.holds_votes(table, x)]]
    )


def checked_columns(table: Table, roles: Roles, columns: list[str], factors: Factors) -> list[str]:
    """Return the raters among the proposed columns. One more, or one fewer, is asked about."""
    found = find_summaries(roles.cells(table, columns).T, columns, are_votes=True)
    summaries = [name for name, is_one in zip(columns, found.proven, strict=True) if is_one]
    if roles.columns is not None:
        if summaries:
            raise table.error(
                f"{listing(summaries)} sums up the raters. Leave it out of `columns=`."
            )
        return columns
    if summaries:
        table.notes.append(f"Not a rater, but a summary of the raters: {listing(summaries)}.")
    unproven = (found.unfit | found.doubtful) & ~found.proven
    doubts = {
        x: "may sum up the others" for x, doubt in zip(columns, unproven, strict=True) if doubt
    }
    columns = [name for name in columns if name not in summaries]
    if not numbered_raters(table):
        doubts |= doubts_about(table, roles, [x for x in columns if x not in doubts], factors)
    sure = [name for name in columns if name not in doubts]
    doubts |= _left_out(table, roles, sure, {*columns, *summaries}, factors) if sure else {}
    if doubts:
        raise _ask(table, sure, doubts)
    return columns


def doubts_about(
    table: Table, roles: Roles, columns: list[str], factors: Factors
) -> dict[str, str]:
    """Say which columns may not be raters, and why.

    Where no name says that the columns are raters, each must behave like one.
    """
    doubts = {x: "is named like a metric" for x in columns if higher_is_better(x) is not None}
    while len(rest := [name for name in columns if name not in doubts]) > 1:
        grid = Grid(roles.cells(table, rest), roles.scale, factors)
        if np.mean(roles.scale.excludes(grid.votes).any(axis=0)) > 0.5:
            roles.votes(table, rest)  # it is the scale that is wrong
        found = {name: why for name, why in zip(rest, grid.doubts(), strict=True) if why}
        if not found:
            is_panel = grid.agree and (grid.are_whole or len(rest) >= _FEWEST_SLIDERS)
            return doubts if is_panel else doubts | dict.fromkeys(rest, "")
        doubts |= found
    return doubts


def _left_out(
    table: Table, roles: Roles, sure: list[str], seen: set[str], factors: Factors
) -> dict[str, str]:
    """Find other columns that nothing tells from the raters, or that are named like them, as P17b
    is.
    """
    grid = Grid(roles.cells(table, sure), roles.scale, factors)
    prefixes = set(map(prefix, sure))
    known = table.find((*SOURCE_NAMES, *CONDITION_NAMES, *USUAL_NAMES["mos"]))
    taken = {*seen, *known, *named_columns(table, roles.item or []), *saved_index(table)}
    is_named = {*roles.summary_columns(table), *filter(describes_items, table.columns)}
    found = {}
    for name in (x for x in table.columns if x not in taken and roles.holds_votes(table, x)):
        start = re.match(r"(\D+)\d", simplify(name))
        if start and start[1] in prefixes:
            found[name] = "is named like them"
        elif name not in is_named or (grid.are_whole and len(table.cells) >= 2 * ENOUGH_ITEMS):
            is_metric = higher_is_better(name) is not None
            if not is_metric and not grid.why_no_rater(roles.cells(table, [name])[:, 0]):
                found[name] = "behaves like them"
    return found


def _ask(table: Table, sure: list[str], doubts: dict[str, str]) -> Question:
    """Ask whether the doubtful columns are raters.

    Columns that behave like the raters, or are named like them, more likely are raters.
    """
    reasons = listing(f"{name} ({why})" if why else name for name, why in doubts.items())
    likely = [name for name, why in doubts.items() if not why or why.endswith("like them")]
    readings = []
    for added in (likely, [], list(doubts)):
        columns = [name for name in table.columns if name in sure or name in added]
        left_out = [name for name in doubts if name not in added]
        condition = f"{listing(left_out)} is no rater" if left_out else "all of them are raters"
        readings += [Reading(condition, {"columns": columns})] if len(columns) > 1 else []
    return table.question(f"cannot tell whether these are raters: {reasons}.", readings, _NAME_THEM)
