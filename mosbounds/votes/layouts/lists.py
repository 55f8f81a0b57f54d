"""One row per item, with its votes listed inside one cell."""

import re

import numpy as np
import pandas as pd

from mosbounds.base import listing
from mosbounds.tables.files import require_cells
from mosbounds.tables.names import first_spellings
from mosbounds.tables.table import BLANKS, Table, is_number, simplify
from mosbounds.votes.layouts.assembly import Reading, collect_votes, finish, item_rows
from mosbounds.votes.layouts.names import RATER_WORDS, USUAL_NAMES
from mosbounds.votes.layouts.roles import Roles


def _entries(cell: str) -> list[str]:
    inner = cell.strip("[](){} ")
    separator = r"\s*[;|]\s*" if re.search(r"[;|]", inner) else r"\s*,\s*|\s+"
    return [entry.strip("'\"") for entry in re.split(separator, inner)] if inner else []


def _holds_lists(table: Table, column: str) -> bool:
    cells = table.text(column).iloc[:200]
    lists = [_entries(cell) for cell in cells if cell and not is_number(cell)]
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
        raise table.error(f"{listing(named)} could each list the votes. Set `vote=`.")
    return named[0] if named else None


def read_lists(table: Table, roles: Roles) -> Reading:
    column = table.column(roles.vote) if roles.vote else list_column(table, roles)
    if column is None:
        raise table.error("no column lists votes. Set `vote=`.")
    rater = _rater_list_column(table, roles, column)
    used = [column, rater] if rater else [column]
    require_cells(table.source, int(table.text(column).str.count(r"[,;|\s]+").sum()))
    table, key, names = item_rows(table, roles, used, np.full((len(table.cells), 1), np.nan))
    rows, values, raters = [], [], []
    for row, cell in enumerate(table.text(column)):
        entries = _entries(cell)
        try:
            if re.search(r"\d,\d", cell) and re.search(r"\d,?\s+\d", cell) and ";" not in cell:
                raise ValueError("commas could be decimal marks or separators. Use points.")
            values += [table.number(entry, roles.missing) for entry in entries]
        except ValueError as problem:
            raise table.error(str(problem), row, column) from None
        rows += [row] * len(entries)
        if rater:
            raters += _entries(table.text(rater).iloc[row])
            if len(raters) != len(rows):
                raise table.error(f"{column} and {rater} differ in length.", row)
    votes = pd.DataFrame({"item": names.to_numpy()[rows], "vote": np.array(values, dtype=float)})
    roles.require_on_scale(table, column, votes["vote"].to_numpy(), rows, votes["vote"].to_numpy())
    if rater:
        votes.insert(1, "rater", list(map(first_spellings(raters).get, raters)))
    lone = np.bincount(rows, minlength=len(names)) == 1
    if len(odd := np.flatnonzero(np.mod(values, 0.5))) and lone[np.take(rows, odd)].all():
        why = "one fraction among lists of whole votes looks like a summary row. Remove it."
        raise table.error(why, rows[odd[0]], column)
    layout = f"votes listed in {column}" + (f" and their raters in {rater}" if rater else "")
    return finish(table, collect_votes(table, roles, names, votes), key, used, layout)


def _rater_list_column(table: Table, roles: Roles, votes: str) -> str | None:
    if isinstance(roles.rater, str):
        return table.column(roles.rater)
    for name in table.columns:
        is_list = table.text(name).iloc[:200].map(lambda cell: len(_entries(cell)) > 1).any()
        if name != votes and _is_about(name, RATER_WORDS) and is_list:
            return name
    return None
