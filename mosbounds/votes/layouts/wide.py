"""One row per item and one column per rater, or the other way round."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Reading, listing
from mosbounds.tables.items import is_unnamed, named_columns, saved_index
from mosbounds.tables.names import is_media_name
from mosbounds.tables.summaries import find_summaries, without_summary_rows
from mosbounds.tables.table import Table, simplify
from mosbounds.tables.vocabulary import (
    ITEM_NAMES,
    POSITION_PREFIXES,
    RATED_OR_RATER_NAMES,
    RATER_WORDS,
    UNNUMBERED_ITEM_NAMES,
)
from mosbounds.votes.layouts.assembly import collect_votes, finish, item_rows
from mosbounds.votes.layouts.rater_checks import are_positions, columns_differ_more, row_means
from mosbounds.votes.layouts.roles import Roles
from mosbounds.votes.layouts.vote_columns import (
    checked_columns,
    factors_of,
    free_columns,
    numbered_raters,
    prefix,
    proposed_columns,
)
from mosbounds.votes.subjective_test import SubjectiveTest

_SHARED_START = 12  # characters


def read_wide(table: Table, roles: Roles) -> SubjectiveTest:
    if row_names := _raters_in_rows(table, roles):
        return _read_transposed(table, roles, row_names)
    columns = proposed_columns(table, roles)
    table, key, names = item_rows(table, roles, columns, roles.cells(table, columns), True)
    if roles.confirmed.isdisjoint(["item", "columns"]) and roles.layout is None:
        _refuse_transposed(table, roles, columns, key)
    raters = checked_columns(table, roles, columns, factors_of(table, roles, names))
    values = roles.votes(table, raters)
    votes = _melt(values, names.to_numpy(), np.array(raters, dtype=object))
    shown = listing(raters, 3 if numbered_raters(table) else 60)
    layout = f"one column per rater ({shown})"
    is_numbered_votes = set(map(prefix, raters)) <= POSITION_PREFIXES
    if roles.columns is None and (is_numbered_votes or are_positions(values)):
        votes = votes.drop(columns="rater")
        layout = f"votes in {shown}, by position and not by rater"
    return finish(table, collect_votes(table, roles, names, votes), key, columns, layout)


def _melt(values: Floats, items: np.ndarray, raters: np.ndarray) -> pd.DataFrame:
    labels = {"item": np.repeat(items, len(raters)), "rater": np.tile(raters, len(items))}
    return pd.DataFrame({**labels, "vote": values.ravel()})


def _refuse_transposed(table: Table, roles: Roles, columns: list[str], key: list[str]) -> None:
    """Ask if the rows, and not the columns, may be the raters.

    Columns whose names say "rater" are raters, however much they differ.
    """
    values = roles.cells(table, columns)
    values = values[:, ~roles.scale.excludes(values).any(axis=0)]
    if not set(map(prefix, columns)) <= set(RATER_WORDS) and columns_differ_more(values):
        raise table.question(
            "the columns differ more than the rows do, so the raters may be the rows.",
            [
                Reading("each row is a rater", {"rater": key[0]}),
                Reading("each row is an item", {"layout": "wide"}),
            ],
            "If one column holds the MOS, set `mos=`.",
        )


def _require_raters_in_rows(table: Table, roles: Roles, rater: str, columns: list[str]) -> None:
    """Ask whether a column of subjects names raters or items.

    In the literature on reliability, a subject is what is rated, and the columns are judges.
    """
    if (
        roles.rater
        or simplify(rater) not in RATED_OR_RATER_NAMES
        or any(map(is_media_name, columns))
    ):
        return
    values = roles.cells(table, columns)
    if row_means(values).var() > row_means(values.T).var():
        raise table.question(
            f"the rows differ more than the columns do, so each {rater} may be what was rated.",
            [
                Reading("each row is an item", {"item": rater, "columns": columns}),
                Reading("each row is a rater", {"rater": rater}),
            ],
        )


def _raters_in_rows(table: Table, roles: Roles) -> str | None:
    if roles.item is not None:
        return None
    if isinstance(roles.rater, str) or len(roles.rater or ()) == 1:
        return named_columns(table, roles.rater or ())[0]
    others = [name for name in table.columns if not is_media_name(name)]
    if others and len(table.columns) > 2 * len(others):
        return roles.column(table, "rater") or others[0]
    if table.find(ITEM_NAMES) or numbered_raters(table):
        return None
    first = next((name for name in table.columns if name not in saved_index(table)), None)
    pattern = rf"(?i)({'|'.join(RATER_WORDS)})[ _-]?\d+"
    if first and table.text(first).str.fullmatch(pattern).mean() > 0.6:
        return first
    return roles.column(table, "rater")


def _read_transposed(table: Table, roles: Roles, rater: str) -> SubjectiveTest:
    if roles.columns is None:
        columns = _item_columns(table, roles, rater)
    else:
        columns = named_columns(table, roles.columns)
    if not columns or table.text(rater).duplicated().any():
        raise table.question(
            f"which of {listing(table.columns)} holds the vote?",
            [],
            "Set `vote=`. Several rating scales go to read_scales, or to `mosbounds systems` with "
            "--vote for each.",
        )
    if_data = None if "rater" in roles.confirmed else {"rater": rater}
    table = without_summary_rows(table, rater, roles.cells(table, columns), if_data, True)
    _require_raters_in_rows(table, roles, rater, columns)
    header = replace(
        table, cells=pd.DataFrame({"the header": columns}, dtype=object), row_word="item"
    )
    if others := [name for name in table.columns if name not in (rater, *columns)]:
        header.notes.append(f"Not read as items: {listing(others)}.")
    header, key, names = item_rows(
        header, replace(roles, item="the header"), [], np.empty((len(columns), 0))
    )
    raters = table.keys([rater], "rater").to_numpy()
    votes = _melt(roles.votes(table, columns).T, names.to_numpy(), raters)
    test = collect_votes(header, roles, names, votes)
    return finish(header, test, key, [], f"one row per rater, named in {rater}")


def _item_columns(table: Table, roles: Roles, rater: str) -> list[str]:
    """Find the columns that are items.

    Items are named alike as a rule, so a column that is named otherwise is asked about.
    """
    free = free_columns(table, roles)
    numeric = [name for name in table.columns if name != rater and roles.holds_votes(table, name)]
    columns = [name for name in numeric if name in free or _is_coded(name)]
    if len(columns) < 2:
        return columns
    found = find_summaries(roles.cells(table, columns).T, columns, are_votes=True)
    columns = [name for name, proven in zip(columns, found.proven, strict=True) if not proven]
    doubts = (found.unfit | found.doubtful)[~found.proven]
    if 2 * sum(map(_is_coded, columns)) > len(columns):
        doubts |= [not _is_coded(x) and simplify(x) not in UNNUMBERED_ITEM_NAMES for x in columns]
    starts = pd.Series([name[:_SHARED_START] for name in columns])
    if (has_usual_start := (starts == starts.mode()[0]).to_numpy()).mean() >= 0.85:
        doubts |= ~has_usual_start  # as among the questions of a form
    off_scale = roles.scale.excludes(roles.cells(table, columns)).all(axis=0)
    sure = [name for name, doubt in zip(columns, doubts, strict=True) if not doubt]
    if unsure := [name for name, doubt in zip(columns, doubts & ~off_scale, strict=True) if doubt]:
        raise table.question(
            f"cannot tell whether these are items: {listing(unsure)}.",
            [
                Reading(f"{listing(unsure)} is no item", {"columns": sure}),
                Reading("all of them are items", {"columns": sure + unsure}),
            ],
            "Name the items' columns with `columns=`.",
        )
    return sure


def _is_coded(name: str) -> bool:
    return is_media_name(name) or (any(map(str.isdigit, name)) and not is_unnamed(name))
