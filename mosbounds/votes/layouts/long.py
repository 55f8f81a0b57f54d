"""One row per vote."""

import numpy as np
import pandas as pd

from mosbounds.base import Reading, is_none, listing
from mosbounds.tables.factors import numbers_rows
from mosbounds.tables.files import MAX_CELLS, require_cells
from mosbounds.tables.items import named_columns, require_items
from mosbounds.tables.summaries import find_summaries, summary_question
from mosbounds.tables.table import Table, joint_codes, n_distinct
from mosbounds.tables.vocabulary import FREQUENCY_NAMES
from mosbounds.votes.layouts.assembly import collect_votes, finish
from mosbounds.votes.layouts.flagged_rows import refuse_flagged_rows
from mosbounds.votes.layouts.long_design import item_key
from mosbounds.votes.layouts.rater_checks import are_positions
from mosbounds.votes.layouts.roles import Roles
from mosbounds.votes.subjective_test import SubjectiveTest


def rater_columns(table: Table, roles: Roles) -> list[str]:
    if is_none(roles.rater):
        return []
    if roles.rater is not None:
        return named_columns(table, roles.rater)
    return [column] if (column := roles.column(table, "rater")) else []


def read_long(table: Table, roles: Roles) -> SubjectiveTest:
    vote = roles.column(table, "vote") or roles.column(table, "mos")
    if vote is None:
        raise table.error(f"no column of votes. Set `vote=` to one of: {listing(table.columns)}.")
    refuse_flagged_rows(table, roles.filtered)
    raters = rater_columns(table, roles)
    counter = _count_column(table, roles)
    key = item_key(table, roles, vote, raters, counter)
    table = table.respelled([*key, *raters], identify_rows=[*key, *raters] if raters else [])
    table, counter = _repeated_by_count(table, roles, counter, key, [vote, *raters])
    who = table.keys(raters, "rater") if raters else None
    votes = pd.DataFrame({"item": table.keys(key, "item"), "rater": who})
    votes["vote"] = roles.cells(table, [vote])[:, 0]
    table, votes, are_people = _checked(table, roles, votes, key, raters)
    roles.votes(table, [vote])
    layout = f"one row per vote, with the vote in {vote}"
    if counter:
        layout = f"the vote in {vote}, and how often it was given in {counter}"
    if are_people:
        layout += f" and the rater in {' + '.join(raters)}"
        if n_repeats := int(votes.duplicated(["item", "rater"]).sum()):
            layout += f" ({n_repeats} votes repeat a rater's earlier one on the item; all count)"
    else:
        layout += f" and its position, not its rater, in {raters[0]}" if raters else ""
        votes = votes.drop(columns="rater")
    test = collect_votes(table, roles, votes["item"], votes)
    return finish(
        table, test, key, [vote, *raters, *filter(None, [counter])], layout, votes["item"]
    )


def _count_column(table: Table, roles: Roles) -> str | None:
    if isinstance(roles.n_votes, str):
        return roles.column(table, "n_votes")
    return next(filter(table.is_numeric, table.find(FREQUENCY_NAMES)), None)


def _repeated_by_count(
    table: Table, roles: Roles, counter: str | None, key: list[str], others: list[str]
) -> tuple[Table, str | None]:
    """Repeat each row as often as its count says.

    The column is returned as None if it is no such count.
    """
    if counter is None:
        return table, None
    counts = table.numbers(counter)
    item = table.codes(key)
    is_total = np.array_equal(counts, np.bincount(item)[item])
    if is_total or np.all(counts == 1) or numbers_rows(counts):
        return table, None
    is_tally = len(others) == 1 and not table.cells.duplicated([*key, *others]).any()
    if not is_tally and roles.n_votes is None:
        raise table.question(
            f"does {counter!r} say how many votes each row stands for?",
            [
                Reading("each row is one vote", {"n_votes": "none"}),
                Reading(f"{counter} counts each row's votes", {"n_votes": counter}),
            ],
        )
    if (is_wrong := ~((counts >= 0) & (counts <= MAX_CELLS) & (counts == counts.round()))).any():
        raise table.error("this is not a number of votes.", int(np.argmax(is_wrong)), counter)
    require_cells(table.source, 0, int(counts.sum()))
    if not counts.any():
        raise table.error("every count is 0.", column=counter)
    return table.take(np.repeat(np.arange(len(counts)), counts.astype(int))), counter


def _checked(
    table: Table, roles: Roles, votes: pd.DataFrame, key: list[str], raters: list[str]
) -> tuple[Table, pd.DataFrame, bool]:
    """Return the table and the votes without summaries, and whether the raters are people."""
    item, items = pd.factorize(votes["item"])
    require_items(table, len(items))
    rater, names = pd.factorize(votes["rater"].fillna(""))
    n_cells = n_distinct(joint_codes(item, rater))
    if len(names) > 1 and n_cells == len(items) < len(votes) / 2 and roles.rater is None:
        raise table.question(
            f"each item has one {raters[0]!r}, so that may describe the items.",
            [Reading("the raters are not named", {"rater": "none"})],
            "Set `rater=` to the raters' column.",
        )
    if len(items) * len(names) > MAX_CELLS:  # too sparse to have come from a grid with margins
        return table, votes, bool(raters)
    grid = np.full((len(items), len(names)), np.nan)
    grid[item, rater] = votes["vote"]
    is_summary = np.zeros(len(votes), dtype=bool)
    sides = [(grid, items, item, "item", key), (grid.T, names, rater, "rater", raters)]
    for values, labels, codes, role, columns in sides[: 1 + bool(raters)]:
        found = find_summaries(values, labels.to_list(), are_votes=True)
        doubts = found.unfit | (found.doubtful & (role not in roles.confirmed))
        if doubts.any():
            if_data = None if found.unfit.any() else {role: columns}
            raise summary_question(table, columns, doubts[codes], if_data)
        if found.proven.any():
            table.notes.append(
                f"Not data, but a summary of the rest: {listing(labels[found.proven])}."
            )
        is_summary |= found.proven[codes]
    is_numbered = all(name.isdecimal() for name in names) and roles.rater is None
    are_people = bool(raters) and not (is_numbered and are_positions(grid))
    return table.keep(~is_summary), votes[~is_summary].reset_index(drop=True), are_people
