"""JSON objects within an object: ``{rater: {item: vote}}``, or a table as pandas writes one."""

from dataclasses import replace
from typing import Any

import pandas as pd

from mosbounds.tables.files import require_cells
from mosbounds.tables.names import is_media_name
from mosbounds.tables.sources import table_from_frame
from mosbounds.tables.table import Table, simplify
from mosbounds.tables.vocabulary import ITEM_NAMES, RATER_WORDS, USUAL_NAMES
from mosbounds.votes.layouts.long_design import share_explained
from mosbounds.votes.layouts.vote_columns import prefix

_COLUMN_NAMES = {*ITEM_NAMES, *USUAL_NAMES["mos"], *USUAL_NAMES["vote"], "ratings", "votes"}
_OUTER, _INNER = "outer_key", "inner_key"
# The items' share of the votes' variance must be this large, and so many times the raters'.
_LEAST_SHARE, _LEAST_RATIO = 0.3, 3


def is_nested(document: Any) -> bool:
    parts = document.values() if isinstance(document, dict) else []
    return bool(parts) and all(isinstance(part, dict) for part in parts)


def table_from_nested(document: dict[str, dict[str, Any]], source: str) -> Table:
    inner_keys = list(dict.fromkeys(key for part in document.values() for key in part))
    for orient, keys in (("columns", list(document)), ("index", inner_keys)):
        if names := _COLUMN_NAMES.intersection(map(simplify, keys)):
            require_cells(source, len(document) * len(inner_keys))
            frame = pd.DataFrame.from_dict(document, orient=orient, dtype=object)
            has_items = not names.isdisjoint(ITEM_NAMES)
            return table_from_frame(frame.reset_index(drop=has_items, names="item"), source)
    rows = [
        (outer, inner, vote)
        for outer, part in document.items()
        for inner, votes in part.items()
        for vote in (votes if isinstance(votes, list) else [votes])
    ]
    frame = pd.DataFrame(rows, columns=[_OUTER, _INNER, "vote"], dtype=object)
    table = table_from_frame(frame, source, "vote")
    if not (item := _key_of_the_items(table)):
        return table  # the reader will ask
    roles = {name: "item" if name == item else "rater" for name in (_OUTER, _INNER)}
    table.notes.append(f"The {item.replace('_', ' ')}s are the items, and the others the raters.")
    return replace(table, cells=table.cells.rename(columns=roles))


def _key_of_the_items(table: Table) -> str | None:
    """Decide which key names the items: by the keys' names, or else the one by which the votes
    differ far more.
    """
    both_ways = (_OUTER, _INNER), (_INNER, _OUTER)
    for item, rater in both_ways:
        name_raters = set(map(prefix, table.text(rater).unique())) <= set(RATER_WORDS)
        if name_raters or all(map(is_media_name, table.text(item).unique())):
            return item
    votes = pd.to_numeric(table.text("vote"), errors="coerce").clip(-1e100, 1e100).to_numpy(float)
    shares = {x: share_explained(votes, table.codes([]), table.codes([x])) for x, _ in both_ways}
    for item, rater in both_ways:
        if shares[item] > max(_LEAST_RATIO * shares[rater], _LEAST_SHARE):
            return item
    return None
