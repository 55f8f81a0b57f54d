"""Readings that a table's structure suggests, where no name says what its columns are."""

from itertools import product

import numpy as np

from mosbounds.base import Floats, InputError, Question, Reading
from mosbounds.tables.factors import numbers_rows
from mosbounds.tables.items import saved_index
from mosbounds.tables.table import Table, n_distinct
from mosbounds.tables.vocabulary import USUAL_NAMES
from mosbounds.votes.layouts.long_design import share_explained
from mosbounds.votes.layouts.names import claim, describes_items, words
from mosbounds.votes.layouts.rater_checks import columns_differ_more
from mosbounds.votes.layouts.roles import Roles
from mosbounds.votes.layouts.spreads import ROLE_OF, Spread, Summary
from mosbounds.votes.layouts.whole_votes import rounding

_MOST_ROWS, _MOST_COLUMNS = 20_000, 30  # that are looked at
_MOST_SCALES = 3  # more columns of votes than this are likelier to be raters
_MOST_ROWS_FIT = 0.7  # the rest may be a table's footer


def with_proposals(table: Table, roles: Roles, question: Question) -> Question:
    """Add to a question the readings that the table's structure suggests.

    The ``question`` takes the table for one column per rater. Where its structure shows another
    layout, that comes first; where it rules that one out, the question changes.
    """
    table = table.keep(np.arange(len(table.cells)) < _MOST_ROWS)
    numbers = _numeric_columns(table, roles)
    if as_means := _mos_within_interval(numbers) or _mos_of_whole_votes(table, roles, numbers):
        return table.question("no name says which column is the MOS.", as_means, "Set `mos=`.")
    votes = _vote_columns(table, numbers)
    is_rater_named = bool(table.find(USUAL_NAMES["rater"]))
    as_votes = [Reading(f"{name} holds the votes", {"vote": name}) for name in votes]
    if votes and (is_rater_named or len(votes) == 1):
        several = " Several rating scales go to read_scales, or to `mosbounds systems`."
        advice = "Set `vote=`." + (several if len(votes) > 1 else "")
        return table.question("no name says which column holds the votes.", as_votes, advice)
    proposals = (
        as_votes if 0 < len(votes) <= _MOST_SCALES else _raters_in_rows(table, roles, numbers)
    )
    return Question(question.problem, [*proposals, *question.readings], question.otherwise)


def _numeric_columns(table: Table, roles: Roles) -> dict[str, Floats]:
    skipped = {*saved_index(table), *table.find(USUAL_NAMES["rater"])}
    numbers = {}
    for name in table.columns[:_MOST_COLUMNS]:
        if name not in skipped and roles.holds_votes(table, name):
            try:
                numbers[name] = np.clip(roles.cells(table, [name])[:, 0], -1e15, 1e15)
            except InputError:  # the reading that uses this column will say what is wrong
                continue
    return numbers


def _mos_within_interval(numbers: dict[str, Floats]) -> list[Reading]:
    """Propose the column that lies between an interval's two ends."""
    lows, highs = ([x for x in numbers if claim(x).role == end] for end in ("low", "high"))
    found = (
        name
        for low, high, name in product(lows, highs, numbers)
        if name not in (low, high)
        and np.mean((numbers[low] <= numbers[name]) & (numbers[name] <= numbers[high])) > 0.9
    )
    return [Reading(f"{name} is the MOS", {"mos": name}) for name in dict.fromkeys(found)]


def _mos_of_whole_votes(table: Table, roles: Roles, numbers: dict[str, Floats]) -> list[Reading]:
    """Propose a column of fractions that a column of counts turns into whole sums; and
    its spread.
    """
    fractional = [name for name, x in numbers.items() if np.mean(x % 1 > 0) > 0.5]
    counts = [
        name for name, x in numbers.items() if np.mean((x > 2) & (x % 1 == 0)) > _MOST_ROWS_FIT
    ]
    best: dict[str, tuple[tuple[float, ...], dict[str, str]]] = {}
    for mos, count in product(fractional, counts):
        sums, slack = numbers[mos] * numbers[count], numbers[count] * rounding(numbers[mos])
        misses = np.abs(sums - sums.round())
        is_telling = slack < 0.1
        fits = (misses <= np.where(is_telling, slack, 1e-6)) & (numbers[count] > 2)
        if fits.mean() < _MOST_ROWS_FIT or numbers_rows(numbers[count]):
            continue
        summary = Summary(table, numbers[mos][fits], numbers[count][fits], roles.scale)
        spread = _spread_of(summary, {x: numbers[x][fits] for x in fractional if x != mos})
        if spread or is_telling[fits].all():  # any column of tenths fits ten votes
            # A multiple of the true count fits too, as may another MOS column's.
            shared_words = set(words(mos)) & set(words(count))
            support = bool(spread), len(shared_words), -numbers[count][fits].mean()
            if mos not in best or support > best[mos][0]:
                best[mos] = support, {"mos": mos, "n_votes": count} | spread
    ranked = sorted(best.values(), key=lambda each: not each[0][0])
    return [Reading(f"{options['mos']} is the MOS", options) for _, options in ranked]


def _spread_of(summary: Summary, columns: dict[str, Floats]) -> dict[str, str]:
    """Return the option for a column that is the spread of whole votes with these
    means, if any is.
    """
    for name, values in columns.items():
        if kinds := summary.shown_kinds(Spread([name], "sd", values, rounding(values), False)):
            return {ROLE_OF[kinds[0]]: name}
    return {}


def _raters_in_rows(table: Table, roles: Roles, numbers: dict[str, Floats]) -> list[Reading]:
    label = next(
        (name for name in table.columns if name not in (*numbers, *saved_index(table))), None
    )
    votes = [x for x in numbers.values() if roles.scale.excludes(x).mean() < 0.5]
    if label is None or roles.rater or roles.item or len(votes) <= _MOST_SCALES:
        return []
    grid = np.column_stack(votes)
    differ = columns_differ_more(grid[roles.scale.excludes(grid).mean(axis=1) < 0.2])
    return [Reading("each row is a rater", {"rater": label})] if differ else []


def _vote_columns(table: Table, numbers: dict[str, Floats]) -> list[str]:
    """Find, where labels repeat, the columns that differ between the labels and within them."""
    texts = [name for name in table.columns[:_MOST_COLUMNS] if name not in numbers]
    texts = [name for name in texts if name not in saved_index(table)]
    labels = [table.codes([name]) for name in texts]
    if any(n_distinct(codes) > len(codes) / 2 for codes in labels):
        return []
    everything = np.zeros(len(table.cells), dtype=np.intp)
    found = []
    measured = [x for x in numbers if not describes_items(x) and not numbers_rows(numbers[x])]
    for name in measured:
        shares = [share_explained(numbers[name], everything, codes) for codes in labels]
        if len(measured) == 1 or 0 < max(shares, default=0) < 0.999:
            found.append(name)
    return found if labels else []
