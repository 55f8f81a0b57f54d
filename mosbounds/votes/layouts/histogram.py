"""One row per item, with the count or share of votes at each level."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Reading, listing
from mosbounds.tables.items import named_columns
from mosbounds.tables.summaries import summary_question
from mosbounds.tables.table import Table
from mosbounds.tables.vocabulary import HISTOGRAM_PREFIXES, RATER_PREFIXES, RATER_WORDS
from mosbounds.votes.layouts.assembly import finish, item_rows
from mosbounds.votes.layouts.lists import AS_COUNTS, entries_of, list_column
from mosbounds.votes.layouts.roles import Roles
from mosbounds.votes.layouts.summary import read_counts
from mosbounds.votes.layouts.vote_columns import numbered_families
from mosbounds.votes.layouts.words import ACR_LABELS
from mosbounds.votes.subjective_test import SubjectiveTest


def _level_columns(table: Table, roles: Roles) -> tuple[str, list[str]]:
    """Find a column for each level, numbered up from the scale's low end, and their prefix."""
    if len(labelled := table.find(ACR_LABELS)) == roles.scale.levels == 5:
        return "labels", labelled
    levels = [roles.scale.low + step for step in range(min(int(roles.scale.levels), 10_000))]
    for prefix, members in numbered_families(table).items():
        numbers = [number for number, _ in sorted(members)]
        if numbers == levels and prefix not in RATER_WORDS:
            return prefix, [name for _, name in sorted(members)]
    return "", []


def is_histogram(table: Table, roles: Roles) -> bool:
    prefix, columns = _level_columns(table, roles)
    if not columns or prefix == "labels":
        return bool(columns)
    if prefix == "vote" and table.find(["shortfilename"]):  # P.808's five votes
        return False
    cells = roles.cells(table, columns)
    sums = np.nansum(np.clip(cells, -1e15, 1e15), axis=1)
    if np.allclose(sums, 1, atol=0.03):
        return True
    total = roles.column(table, "n_votes")
    if total and np.array_equal(sums, table.numbers(total)):
        return True
    if prefix in HISTOGRAM_PREFIXES:  # but F1 to F5 may be five women
        if roles.scale.excludes(cells).any() or np.ptp(sums) == 0 or np.isnan(cells).any():
            return True
    elif prefix in RATER_PREFIXES or np.any(
        cells != np.round(np.nan_to_num(cells)), where=cells > 0
    ):
        return False
    if roles.scale.excludes(cells).mean() > 0.25:
        return True
    readings = [Reading("they are raters", {"layout": "wide"}), AS_COUNTS]
    raise table.question(
        f"{listing(columns)} could be raters, or counts of votes at each level.",
        readings[::-1] if np.ptp(sums) == 0 else readings,
        "Set `layout=` to wide or histogram.",
    )


def _lists_as_columns(table: Table, roles: Roles, column: str) -> Table:
    """Make a column for each level, from a list of counts in one cell."""
    names = [f"count{point:g}" for point in roles.scale.points]
    counts = table.text(column).map(entries_of)
    if (is_odd := counts.map(len) != len(names)).any():
        problem = f"a histogram needs a count for each of the {len(names)} levels."
        raise table.error(problem, int(np.argmax(is_odd)), column)
    levels = pd.DataFrame(counts.to_list(), table.cells.index, names, dtype=object)
    return replace(table, cells=table.cells.drop(columns=column).assign(**levels))


def read_histogram(table: Table, roles: Roles) -> SubjectiveTest:
    if roles.columns is None and (listed := list_column(table, roles)):
        table = _lists_as_columns(table, roles, listed)
        roles = replace(roles, columns=table.columns[-len(roles.scale.points) :])
    columns = named_columns(table, roles.columns or []) or _level_columns(table, roles)[1]
    labelled = _level_columns(table, roles)[1]
    points = roles.scale.points
    columns = labelled if set(columns) == set(labelled) else columns  # their names give the order
    if len(columns) != len(points):
        raise table.error(
            f"a histogram needs a column for each of the {len(points)} levels. Name them, lowest "
            "first, with `columns=`, or set `scale=` or `levels=`."
        )
    table, key, names = item_rows(table, roles, columns, roles.cells(table, columns))
    cells = roles.cells(table, columns)
    if n_empty := int(np.isnan(cells).sum()):
        table.notes.append(f"{n_empty} empty histogram cell(s) count as no votes.")
    cells = np.where(np.isnan(cells), 0, cells)
    if (wrong := ((cells < 0) | (cells > 1e12)).any(axis=1) | ~cells.any(axis=1)).any():
        raise table.error("counts must be 0 or more, and not all 0.", int(np.argmax(wrong)))
    totals, used = read_counts(table, roles, roles.column(table, "n_votes"))
    counts = _as_counts(table, cells, totals)
    rest = counts.sum(axis=0) - counts
    if len(counts) > 3 and (is_total := (counts == rest).all(axis=1)).any():
        raise summary_question(table, key, is_total)
    n_votes = counts.sum(axis=1).round()
    mos = counts @ points / n_votes
    squares = (counts * (points - mos[:, None]) ** 2).sum(axis=1)
    variance = squares / np.where(n_votes > 1, n_votes - 1, np.nan)
    index = pd.Index(names, name="item")
    items = pd.DataFrame({"mos": mos, "vote_var": variance, "n_votes": n_votes.astype(int)}, index)
    test = SubjectiveTest(items, roles.scale, histogram=pd.DataFrame(counts, index, points))
    return finish(table, test, key, [*columns, *used], f"histograms in {listing(columns, 5)}")


def _as_counts(table: Table, cells: Floats, totals: Floats) -> Floats:
    sums = cells.sum(axis=1)
    whole = np.all(cells == cells.round(), axis=1)
    counted = whole & (np.isnan(totals) | (sums == totals))
    shares = np.isclose(sums, 1, atol=0.03) | np.isclose(sums, 100, atol=3)
    if counted.all():
        return cells
    if np.isnan(totals).any() and shares.all():
        raise table.error("the histograms are fractions, so the totals are needed. Set `n_votes=`.")
    if not shares.all():
        row = int(np.argmin(shares if shares.sum() > counted.sum() else counted))
        raise table.error("the histogram is neither counts nor fractions of its total.", row)
    counts = cells / sums[:, None] * totals[:, None]
    recovered = np.all(np.abs(counts - counts.round()) < 0.2, axis=1)
    recovered &= counts.round().sum(axis=1) == totals
    return np.where(recovered[:, None], counts.round(), counts)
