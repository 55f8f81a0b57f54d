"""Which columns of a wide table hold votes."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from mosbounds.votes.layouts.roles import USUAL_NAMES, Roles
from pooling.errors import listing
from pooling.tables.items import (
    CONDITION_NAMES,
    ITEM_NAMES,
    SOURCE_NAMES,
    is_unnamed,
    named_columns,
)
from pooling.tables.table import Table, simplify

RATER_PREFIXES = {*USUAL_NAMES["rater"], "r", "s", "u", "p", "l", "sub", "subj", "obs"}
VOTE_PREFIXES = {"", "v", "os", "votes", *USUAL_NAMES["vote"]}
_ATTRIBUTES = (
    *(*ITEM_NAMES, *SOURCE_NAMES, *CONDITION_NAMES, "srcid", "contentid", "sceneid", "group"),
    *("session", "duration", "bitrate", "fps", "width", "height", "qp", "crf", "level", "median"),
    *("min", "max", "sum", "no", "nr"),
)


def numbered_families(table: Table) -> dict[str, list[tuple[int, str]]]:
    """Columns such as ``user1``, ``user2``, ... with their numbers, by prefix."""
    families = defaultdict(list)
    for name in table.columns:
        found = re.fullmatch(r"(\D*)([0-9]{1,9})", simplify(name))
        if found and not is_unnamed(name) and "%" not in name:
            families[found[1]].append((int(found[2]), name))
    return dict(families)


def numbered_raters(table: Table) -> list[str]:
    families = numbered_families(table)
    if table.find(USUAL_NAMES["sd"]) and all(n % 5 == 0 for n, _ in families.get("p", [])):
        families.pop("p", None)  # percentiles in a summary
    for prefixes in (RATER_PREFIXES, VOTE_PREFIXES):
        names = [name for prefix in families if prefix in prefixes for _, name in families[prefix]]
        if len(names) > 1:
            return names
    return []


def named_raters(table: Table, roles: Roles) -> list[str]:
    """Every numeric column that has no other known meaning."""
    others = {*roles.summary_columns(table), *table.find(_ATTRIBUTES)}
    others |= set(named_columns(table, roles.item or []))
    free = [name for name in table.columns if name not in others and not is_unnamed(name)]
    return [name for name in free if table.is_numeric(name)]


def vote_columns(table: Table, roles: Roles) -> list[str]:
    """The raters' columns. A column that could be one more rater, or one fewer, is asked about."""
    if roles.columns is not None:
        return named_columns(table, roles.columns)
    numbered = numbered_raters(table)
    columns = numbered or named_raters(table, roles)
    if len(columns) < 2:
        raise table.error(
            f"found no votes among {listing(table.columns)}. Name the column with `vote=` or "
            "`mos=`, or the raters' columns with `columns=`."
        )
    doubtful = _near_misses(table, numbered) if numbered else _misfits(table, roles, columns)
    if doubtful:
        raise table.error(
            f"cannot tell whether these are raters: {listing(doubtful)}. Name all the raters' "
            "columns with `columns=`."
        )
    return columns


def _near_misses(table: Table, numbered: list[str]) -> list[str]:
    """Such as P17b beside P1 to P16."""
    prefixes = {simplify(name).rstrip("0123456789") for name in numbered} - {""}
    others = [name for name in table.columns if name not in numbered and table.is_numeric(name)]
    starts = ((name, re.match(r"(\D+)\d", simplify(name))) for name in others)
    return [name for name, found in starts if found and found[1] in prefixes]


def _misfits(table: Table, roles: Roles, named: list[str]) -> list[str]:
    """Fractions among whole votes; and whole votes under a name with another meaning, like Max."""
    votes = np.column_stack([table.numbers(name, roles.missing) for name in named])
    for name, share in zip(named, roles.scale.excludes(votes).mean(axis=0), strict=True):
        if share > 0.5:
            raise table.error(
                f"most of column {name!r} is off the scale {roles.scale}. Set `scale=`, name "
                "the raters' columns with `columns=`, or set `vote=` or `mos=`."
            )
    fractional = (np.abs(votes) > np.floor(np.abs(votes))).mean(axis=0) > 0.8
    others = votes[:, ~fractional]
    if fractional.any() and others.size and np.array_equal(others, others.round(), equal_nan=True):
        return [name for name, is_odd in zip(named, fractional, strict=True) if is_odd]
    by_item = pd.DataFrame(votes).where(np.isfinite(votes))
    derived = [getattr(by_item, name)(axis=1) for name in ("min", "max", "median", "mean", "count")]
    skip = {
        *named,
        *table.find((*SOURCE_NAMES, *CONDITION_NAMES)),
        *named_columns(table, roles.item or []),
    }

    def looks_like_votes(name: str) -> bool:
        values = pd.Series(table.numbers(name, roles.missing))
        on_scale = not roles.scale.excludes(values.to_numpy()).any()
        is_varied = 1 < values.nunique() < len(values)
        is_whole = values.equals(values.round())
        return on_scale and is_varied and is_whole and not any(x.eq(values).all() for x in derived)

    return [
        name
        for name in table.columns
        if name not in skip and table.is_numeric(name) and looks_like_votes(name)
    ]
