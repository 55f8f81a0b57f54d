"""How many choices a row stands for, and wins that are written as counts or shares."""

import numpy as np
import pandas as pd

from mosbounds.base import Floats, InputError, Ints, Reading, is_none
from mosbounds.tables.items import saved_index
from mosbounds.tables.table import Table, joint_codes, n_distinct
from mosbounds.tables.vocabulary import CHOICE_COUNT_NAMES, CONTENT_NAMES, ITEM_NAMES
from mosbounds.votes.layouts.whole_votes import common_count
from mosbounds.votes.paired.columns import paired_columns, side_named_by

_MOST_CHOICES = 1000  # by one observer on one pair; a larger frequency is that of a sound


def counts_in(table: Table, column: str) -> Floats:
    """Read a column of counts, in which a blank is 0."""
    counts = np.nan_to_num(table.numbers(column), posinf=-1, neginf=-1)
    if (wrong := (counts < 0) | (counts * 2 % 1 > 0) | (counts > 1e12)).any():
        row = int(np.argmax(wrong))
        raise table.error(f"{table.text(column).iloc[row]} is not a number of choices.", row)
    return counts


def stated_choices(table: Table, n_votes: float | str | None) -> tuple[Floats | None, list[str]]:
    """Return each row's choices as ``n_votes`` states them, and its column; None where it states
    none.
    """
    if n_votes is None or is_none(n_votes):
        return None, []
    if isinstance(n_votes, str):
        column = table.column(n_votes)
        if (is_blank := np.isnan(table.numbers(column))).any():
            problem = "the number of choices is missing. Fill it in."
            raise table.error(problem, int(np.argmax(is_blank)), column)
        return counts_in(table, column), [column]
    if not (n_votes and 1 <= n_votes <= 1e12 and n_votes % 1 == 0):
        raise InputError(f"`n_votes=` must be a whole number of 1 or more, not {n_votes!r}.")
    return np.full(len(table.cells), float(n_votes)), []


def total_column(table: Table) -> str | None:
    return next(filter(table.is_numeric, table.find(CHOICE_COUNT_NAMES)), None)


def count_column(
    table: Table, names: list[pd.Series], used: list[str], raters: list[str]
) -> str | None:
    """Return the column that counts each row's choices.

    ``used`` has the outcome, and then the sides.

    A tally has one row for each outcome of a pair. In any other table, the user is asked.
    """
    free = [name for name in table.columns if name not in (*used, *raters, *saved_index(table))]
    labels = [
        x for x in free if not table.is_numeric(x) or x in table.find((*CONTENT_NAMES, *ITEM_NAMES))
    ]
    low, high = np.sort(pd.factorize(pd.concat(names))[0].reshape(2, -1), axis=0)
    pair = joint_codes(joint_codes(low, high), table.codes([*labels, *raters]))
    is_tally = n_distinct(joint_codes(pair, table.codes(used))) == len(pair)
    by_side = {name for sides in paired_columns(table) for name in sides[1:]}
    usual = [name for name in table.find(CHOICE_COUNT_NAMES) if name in free and name not in labels]
    others = [name for name in free if name not in (*labels, *usual, *by_side)]
    for name in [*usual, *(others if is_tally and not raters else [])]:
        if not _could_count(table, name, table.codes(raters), name in usual):
            continue
        is_of_wins = side_named_by(used[0]) is not None and table.is_numeric(used[0])
        has_both_outcomes = n_distinct(pair) < len(pair)
        is_plain = (
            not raters or has_both_outcomes or (is_of_wins and table.numbers(used[0]).max() > 1)
        )
        is_constant = bool(raters) and not is_of_wins and table.text(name).nunique() == 1
        if name in usual and is_tally and is_plain and not is_constant:
            return name
        as_single = Reading("each row is one choice", {"n_votes": "none"})
        as_count = Reading(f"{name} counts each row's choices", {"n_votes": name})
        raise table.question(
            f"does {name!r} say how many choices each row stands for?",
            [as_count, as_single] if is_tally and not raters else [as_single, as_count],
        )
    return None


def _could_count(table: Table, column: str, rater: Ints, is_usual_name: bool) -> bool:
    """Tell whether a column could be a count: not if it is always 1, or counts up through the table
    or each observer's rows.
    """
    try:
        values = table.numbers(column)
    except InputError:
        return is_usual_name  # and then that error is the user's to see
    by_rater = pd.Series(values).groupby(rater).diff().dropna()
    numbers_trials = any(len(x) > 3 and np.all(x == 1) for x in (np.diff(values), by_rater))
    if numbers_trials or np.all(values == 1) or (rater.any() and values.min() > _MOST_CHOICES):
        return False
    return is_usual_name or bool(np.all((values >= 0) & (values == values.round())))


def are_shares(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return bool(np.all((known >= 0) & (known <= 1)) and np.any(known % 0.5 > 0))


def as_wins(table: Table, shares: Floats, n: Floats | None, column: str | None) -> Floats:
    """Convert shares to wins: whole numbers, wherever the rounding of the shares allows."""
    if n is None:
        count = common_count(shares)
        fewest = Reading(f"each pair had {count} choices, the fewest that fit", {"n_votes": count})
        raise table.question(
            "these are shares, which need the number of choices behind them.",
            [fewest] if count else [],
            "Set `n_votes=` to that number, or to its column.",
            column=column,
        )
    wins = shares * n
    return np.where(np.abs(wins - wins.round()) <= 0.005 * n + 1e-9, wins.round(), wins)


def is_percentage(column: str) -> bool:
    return any(sign in column.casefold() for sign in ("%", "percent", "pct"))
