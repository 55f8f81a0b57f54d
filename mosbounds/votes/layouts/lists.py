"""One row per item, with its votes listed inside one cell."""

import re

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Ints, Reading, listing
from mosbounds.tables.files import require_cells
from mosbounds.tables.spellings import spellings_of
from mosbounds.tables.summaries import summary_question
from mosbounds.tables.table import BLANKS, Table, is_number, simplify
from mosbounds.tables.vocabulary import RATER_WORDS, USUAL_NAMES
from mosbounds.votes.layouts.assembly import collect_votes, finish, item_rows
from mosbounds.votes.layouts.roles import Roles
from mosbounds.votes.subjective_test import SubjectiveTest

AS_COUNTS = Reading("they count the votes at each level, the lowest first", {"layout": "histogram"})


def entries_of(cell: str) -> list[str]:
    inner = cell.strip("[](){} ")
    separator = r"\s*[;|]\s*" if re.search(r"[;|]", inner) else r"\s*,\s*|\s+"
    return [entry.strip("'\"") for entry in re.split(separator, inner)] if inner else []


def _holds_lists(table: Table, column: str) -> bool:
    cells = table.text(column).iloc[:200]
    lists = [entries_of(cell) for cell in cells if cell and not is_number(cell)]
    filled = filter(None, lists)
    numeric = [each for each in filled if all(is_number(x) or x.casefold() in BLANKS for x in each)]
    longer = any(sum(map(is_number, entries)) > 1 for entries in numeric)
    return longer and 2 * len(numeric) >= len(lists) and 10 * len(numeric) >= len(cells)


def _is_about(column: str, words: tuple[str, ...]) -> bool:
    return any(word in simplify(column) for word in words)


def list_column(table: Table, roles: Roles) -> str | None:
    if roles.vote is not None:
        column = table.column(roles.vote)
        return column if _holds_lists(table, column) else None
    found = [name for name in table.columns if _holds_lists(table, name)]
    named = [name for name in found if _is_about(name, USUAL_NAMES["vote"]) or name == "os"]
    if not named and not table.find((*USUAL_NAMES["mos"], *USUAL_NAMES["vote"])):
        named = [name for name in found if not _is_about(name, RATER_WORDS)]
    if len(named) > 1:
        readings = [Reading("it is that one", {"vote": name}) for name in named]
        raise table.question(f"{listing(named)} could each list the votes.", readings)
    return named[0] if named else None


def read_lists(table: Table, roles: Roles) -> SubjectiveTest:
    column = table.column(roles.vote) if roles.vote else list_column(table, roles)
    if column is None:
        raise table.error("no column lists votes. Set `vote=`.")
    rater = _rater_list_column(table, roles, column)
    used = [column, rater] if rater else [column]
    require_cells(table.source, int(table.text(column).str.count(r"[,;|\s]+").sum()))
    table, key, names = item_rows(table, roles, used, np.full((len(table.cells), 1), np.nan))
    rows, values, raters = [], [], []
    for row, cell in enumerate(table.text(column)):
        entries = entries_of(cell)
        try:
            if re.search(r"\d,\d", cell) and re.search(r"\d,?\s+\d", cell) and ";" not in cell:
                raise ValueError("commas could be decimal marks or separators. Use points.")
            values += [table.number(entry, roles.missing) for entry in entries]
        except ValueError as problem:
            raise table.error(str(problem), row, column) from None
        rows += [row] * len(entries)
        if rater:
            raters += entries_of(table.text(rater).iloc[row])
            if len(raters) != len(rows):
                raise table.error(f"{column} and {rater} differ in length.", row)
    votes = pd.DataFrame({"item": names.to_numpy()[rows], "vote": np.array(values, dtype=float)})
    if roles.layout is None and not rater:
        _refuse_counts(
            table, roles, column, np.bincount(rows, minlength=len(names)), np.array(values)
        )
    roles.require_on_scale(table, column, votes["vote"].to_numpy(), rows, votes["vote"].to_numpy())
    if rater:
        spellings = spellings_of(pd.Series(raters, dtype=object), np.array(rows))
        votes.insert(1, "rater", spellings.labels)
        table.notes.extend(spellings.notes(rater))
    lone = np.bincount(rows, minlength=len(names)) == 1
    if len(odd := np.flatnonzero(np.mod(values, 0.5))) and lone[np.take(rows, odd)].all():
        raise summary_question(table, key, np.isin(np.arange(len(names)), np.take(rows, odd)))
    layout = f"votes listed in {column}" + (f" and their raters in {rater}" if rater else "")
    return finish(table, collect_votes(table, roles, names, votes), key, used, layout)


def _refuse_counts(table: Table, roles: Roles, column: str, lengths: Ints, values: Floats) -> None:
    """Ask about lists that may be counts.

    Lists with one whole number for each level may be histograms.
    """
    if np.any(lengths != roles.scale.levels) or not np.all(
        (values >= 0) & (values == values.round())
    ):
        return
    totals = values.reshape(len(lengths), -1).sum(axis=1)
    is_off = roles.scale.excludes(values).any()
    has_empty_levels = np.mean(values == 0) > 0.05
    if (len(totals) > 3 and np.ptp(totals) == 0) or (is_off and has_empty_levels):
        raise table.question(
            f"each list in {column!r} has one number for each level of the scale.",
            [AS_COUNTS] if is_off else [AS_COUNTS, Reading("they are votes", {"layout": "lists"})],
            "If they are votes, set `layout=` to lists, and `scale=` to their scale's ends.",
        )


def _rater_list_column(table: Table, roles: Roles, votes: str) -> str | None:
    if isinstance(roles.rater, str):
        return table.column(roles.rater)
    for name in table.columns:
        is_list = table.text(name).iloc[:200].map(lambda cell: len(entries_of(cell)) > 1).any()
        if name != votes and _is_about(name, RATER_WORDS) and is_list:
            return name
    return None
