"""One row per vote."""

import pandas as pd

from mosbounds.votes.layouts.assembly import Reading, collect_votes, finish
from mosbounds.votes.layouts.roles import Roles
from pooling.errors import listing
from pooling.tables.items import (
    CONDITION_NAMES,
    VAGUE_NAMES,
    item_candidates,
    named_columns,
    saved_index,
)
from pooling.tables.table import Table

_REPETITION_NAMES = (
    *("repetition", "repeat", "rep", "trial", "session", "run", "round", "order", "time"),
    *("timestamp", "date"),
)


def rater_columns(table: Table, roles: Roles) -> list[str]:
    if roles.rater is not None:
        return named_columns(table, roles.rater)
    return [column] if (column := roles.column(table, "rater")) else []


def read_long(table: Table, roles: Roles) -> Reading:
    vote, raters = (
        roles.column(table, "vote") or roles.column(table, "mos"),
        rater_columns(table, roles),
    )
    if vote is None:
        raise table.error(f"no column of votes. Set `vote=` to one of: {listing(table.columns)}.")
    key = _item_key(table, roles, vote, raters)
    names = table.keys(key, "item")
    votes = pd.DataFrame({"item": names, "vote": roles.votes(table, vote)})
    layout = f"one row per vote, with the vote in {vote}"
    if raters:
        votes.insert(1, "rater", table.keys(raters, "rater"))
        layout += f" and the rater in {' + '.join(raters)}"
        if n_repeats := int(votes.duplicated(["item", "rater"]).sum()):
            layout += f" ({n_repeats} votes repeat a rater's earlier one on the item; all count)"
    return finish(table, collect_votes(table, roles, names, votes), key, [vote, *raters], layout)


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

    def n_distinct(columns: list[str]) -> int:
        return int((~table.cells[columns].duplicated()).sum())

    for condition in table.find(CONDITION_NAMES):
        if condition not in (*taken, *key) and n_distinct([*key, condition]) > n_distinct(key):
            key.append(condition)
    n_items, n_cells = n_distinct(key), n_distinct([*key, *raters])
    for other in table.columns:
        if other in (*taken, *key, *table.find(_REPETITION_NAMES)):
            continue
        n_split = n_distinct([*key, other])
        is_condition = n_items < n_split <= len(table.cells) / 2 or other in candidates
        splits_repeats = n_distinct([*key, *raters, other]) > n_cells
        if is_condition and splits_repeats and not table.text(other).is_unique:
            raise table.error(
                f"one {' + '.join(key)} has votes under different values of {other!r}. If those "
                f"are different items, set `item=` to {listing([*key, other])} or pick one with "
                f"`where=`; if not, set `item=` to {listing(key)}."
            )
    return key
