"""One row per vote."""

from functools import reduce

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from mosbounds.base import Floats, Ints, listing, option
from mosbounds.tables.files import MAX_CELLS
from mosbounds.tables.items import (
    CONDITION_NAMES,
    CONTENT_NAMES,
    ITEM_NAMES,
    VAGUE_NAMES,
    item_candidates,
    named_columns,
    require_items,
    saved_index,
)
from mosbounds.tables.names import first_spellings
from mosbounds.tables.summaries import find_summaries
from mosbounds.tables.table import Table
from mosbounds.votes.layouts.assembly import Reading, collect_votes, finish, item_names
from mosbounds.votes.layouts.rater_checks import are_positions
from mosbounds.votes.layouts.roles import Roles

_REPETITION_NAMES = (
    *("repetition", "repeat", "rep", "trial", "session", "run", "round", "order", "time"),
    *("timestamp", "date"),
)
# The share of the variance within items that a column must explain to be suspected of telling
# items apart. A trait of the raters explains some by their biases alone.
_EXPLAINED, _EXPLAINED_BY_RATERS = 0.05, 0.3


def rater_columns(table: Table, roles: Roles) -> list[str]:
    if roles.rater is not None:
        return named_columns(table, roles.rater)
    return [column] if (column := roles.column(table, "rater")) else []


def read_long(table: Table, roles: Roles) -> Reading:
    vote = roles.column(table, "vote") or roles.column(table, "mos")
    if vote is None:
        raise table.error(f"no column of votes. Set `vote=` to one of: {listing(table.columns)}.")
    raters = [] if roles.rater in ("none", ["none"]) else rater_columns(table, roles)
    key = _item_key(table, roles, vote, raters)
    who = table.keys(raters, "rater") if raters else None
    votes = pd.DataFrame({"item": item_names(table, key, who), "rater": who})
    votes["vote"] = roles.cells(table, [vote])[:, 0]
    table, votes, are_people = _checked(table, roles, votes, key, raters)
    roles.votes(table, [vote])
    layout = f"one row per vote, with the vote in {vote}"
    if are_people:
        layout += f" and the rater in {' + '.join(raters)}"
        if n_repeats := int(votes.duplicated(["item", "rater"]).sum()):
            layout += f" ({n_repeats} votes repeat a rater's earlier one on the item; all count)"
    else:
        layout += f" and its position, not its rater, in {raters[0]}" if raters else ""
        votes = votes.drop(columns="rater")
    test = collect_votes(table, roles, votes["item"], votes)
    return finish(table, test, key, [vote, *raters], layout, votes["item"])


def _checked(
    table: Table, roles: Roles, votes: pd.DataFrame, key: list[str], raters: list[str]
) -> tuple[Table, pd.DataFrame, bool]:
    """The table and the votes without summaries, and whether the raters are people."""
    item, items = pd.factorize(votes["item"])
    require_items(table, len(items))
    rater, names = pd.factorize(votes["rater"].fillna(""))
    has_one_each = len(names) > 1 and _n_distinct(_join(item, rater)) == len(items) < len(votes) / 2
    if has_one_each and roles.rater is None:
        raise table.error(
            f"each item has one {raters[0]!r}, so that may describe the items. Set `rater=` to "
            f"the raters' column, or {option('rater', 'none')}."
        )
    if len(items) * len(names) > MAX_CELLS:  # too sparse to have come from a grid with margins
        return table, votes, bool(raters)
    grid = np.full((len(items), len(names)), np.nan)
    grid[item, rater] = votes["vote"]
    is_summary = np.zeros(len(votes), dtype=bool)
    sides = [(grid, items, item, "item", key), (grid.T, names, rater, "rater", raters)]
    for values, labels, codes, role, columns in sides[: 1 + bool(raters)]:
        found = find_summaries(values, labels.to_list(), are_votes=True)
        doubts = found.unfit | (found.doubtful & (getattr(roles, role) is None))
        if doubts.any():
            row = int(np.argmax(doubts[codes]))
            otherwise = (
                "" if found.unfit.any() else f", or set {option(role, columns)} if it is data"
            )
            problem = f"{role} {labels[codes[row]]!r} looks like a summary. Remove it{otherwise}."
            raise table.error(problem, row)
        if found.proven.any():
            table.notes.append(
                f"Not data, but a summary of the rest: {listing(labels[found.proven])}."
            )
        is_summary |= found.proven[codes]
    is_numbered = all(name.isdecimal() for name in names) and roles.rater is None
    are_people = bool(raters) and not (is_numbered and are_positions(grid))
    return table.keep(~is_summary), votes[~is_summary].reset_index(drop=True), are_people


def _codes(table: Table, column: str) -> Ints:
    codes, names = pd.factorize(table.text(column))
    spellings = np.array(list(first_spellings(names).values()), dtype=object)
    return pd.factorize(spellings)[0][codes]


def _join(first: Ints, second: Ints) -> Ints:
    return pd.factorize(first.astype(np.int64) * (second.max() + 1) + second)[0]


def _n_distinct(codes: Ints) -> int:
    return int(codes.max()) + 1


def _item_key(table: Table, roles: Roles, vote: str, raters: list[str]) -> list[str]:
    if roles.item is not None:
        return named_columns(table, roles.item)
    taken = [vote, *raters, *saved_index(table)]
    candidates = item_candidates(table, taken)
    repeating = [name for name in candidates if not table.text(name).is_unique]
    if not raters and len(repeating) > 1 and repeating[0] in table.find(VAGUE_NAMES):
        raise table.error(
            f"{listing(repeating)} could each name the item. Set `item=` and `rater=`."
        )
    # A column that differs on every row numbers the votes.
    key = (repeating or candidates)[:1]
    if not key:
        raise table.error(f"no column names the items. Set `item=`: {listing(table.columns)}.")
    item, who = _codes(table, key[0]), np.zeros(len(table.cells), dtype=np.intp)
    for name in raters:
        who = _join(who, _codes(table, name))
    for condition in (x for x in table.find(CONDITION_NAMES) if x not in (*taken, *key)):
        if _n_distinct(split := _join(item, _codes(table, condition))) > _n_distinct(item):
            item, key = split, [*key, condition]
    item, key = _by_design(table, item, key)
    is_vague = key[0] in table.find(VAGUE_NAMES) or key[0] not in table.find(ITEM_NAMES)
    if not raters and is_vague and key[1:] and _n_distinct(item) == len(item):
        raise table.error(
            f"is {key[0]!r} the rater, or part of the item's name? Set {option('rater', key[0])} "
            f"for the first, or {option('item', key)} for the second."
        )
    votes, cells = np.clip(roles.cells(table, [vote])[:, 0], -1e100, 1e100), _join(item, who)
    for other in (name for name in table.columns if name not in (*taken, *key)):
        codes = _codes(table, other)
        split = _join(item, codes)
        if _n_distinct(split) == _n_distinct(item) or _n_distinct(codes) == len(codes):
            continue
        is_condition = _n_distinct(split) <= len(codes) / 2 or other in candidates
        splits_repeats = _n_distinct(_join(cells, codes)) > _n_distinct(cells)
        splits_repeats &= other not in table.find(_REPETITION_NAMES)
        is_trait = bool(raters) and _n_distinct(_join(who, codes)) == _n_distinct(who)
        least = _EXPLAINED_BY_RATERS if is_trait else _EXPLAINED
        if is_condition and (splits_repeats or _explains(votes, item, split, codes, least)):
            raise table.error(
                f"one {' + '.join(key)} has votes under different values of {other!r}. If those "
                f"are different items, set {option('item', [*key, other])} or pick one with "
                f"`where=`. If it tells raters apart, set {option('rater', [other, *raters])}. If "
                f"neither, set {option('item', key)}."
            )
    return key


def _by_design(table: Table, item: Ints, key: list[str]) -> tuple[Ints, list[str]]:
    """Without a name of its own, an item is a condition together with a content."""
    conditions, contents = table.find(CONDITION_NAMES), table.find(CONTENT_NAMES)
    if not (conditions and contents) or key[0] in table.find(ITEM_NAMES):
        return item, key
    cells = reduce(_join, (_codes(table, name) for name in (*conditions, *contents)))
    is_finer = _n_distinct(item) < _n_distinct(cells) == _n_distinct(_join(item, cells))
    return (cells, [*conditions, *contents]) if is_finer else (item, key)


def _explains(votes: Floats, item: Ints, split: Ints, codes: Ints, least: float) -> bool:
    """Whether an item's votes differ by a column that is not just the vote in other words."""
    given = np.isfinite(votes)
    by_item, by_split, by_value = (
        pd.Series(votes[given]).groupby(x[given]) for x in (item, split, codes)
    )
    before, after = (np.nansum(x.var(ddof=0) * x.size()) for x in (by_item, by_split))
    added, left = by_split.ngroups - by_item.ngroups, given.sum() - by_split.ngroups
    if min(added, left) < 1 or before == 0 or (by_value.nunique() == 1).all():
        return False
    error = max(after / left, 1e-12 * before)
    share = 1 - error / (before / (added + left))
    return share > least and fdtrc(added, left, (before - after) / added / error) < 1e-3
