"""What all layouts do last: attach the other columns and say how the file was understood."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mosbounds.base import Floats, caution, listing
from mosbounds.tables.items import keyed_rows, saved_index, with_labels_respelled
from mosbounds.tables.table import Table, simplify
from mosbounds.tables.vocabulary import USUAL_NAMES
from mosbounds.votes.layouts.roles import Roles
from mosbounds.votes.subjective_test import STATISTICS, SubjectiveTest

_DMOS_NAME = re.compile("(?<!pre)dmos|^diff|impairment|degradation|distortion|annoyance")


def item_rows(
    table: Table, roles: Roles, taken: Sequence[str], values: Floats, are_votes: bool = False
) -> tuple[Table, list[str], pd.Series]:
    """Return a table of one row per item without its summary rows, with its key and the names."""
    table, key = keyed_rows(table, roles.item, taken, values, "item" in roles.confirmed, are_votes)
    return table, key, table.keys(key, "item")


def collect_votes(
    table: Table, roles: Roles, names: pd.Series, votes: pd.DataFrame
) -> SubjectiveTest:
    given = votes[votes["vote"].notna()]
    unrated = ~names.isin(given["item"].unique()).to_numpy()
    if unrated.any():
        row = int(np.argmax(unrated))
        raise table.error(f"item {names.iloc[row]!r} has no votes. Remove it.", row)
    n_raters = f" by {given['rater'].nunique()} raters" if "rater" in given else ""
    n_missing = len(votes) - len(given)
    note = f"{len(given)} votes{n_raters}" + (f"; {n_missing} missing." if n_missing else ".")
    test = SubjectiveTest.from_votes(given, roles.scale, notes=[note])
    return replace(test, items=test.items.loc[names.unique()].rename_axis("item"))


def finish(
    table: Table,
    test: SubjectiveTest,
    key: list[str],
    used: Sequence[str],
    layout: str,
    names: pd.Series | None = None,
) -> SubjectiveTest:
    """Attach the table's other columns as attributes, and note how it was read.

    ``names`` gives each row's item, where an item has several rows.
    """
    names = test.items.index.to_series() if names is None else names
    skip = {*used, *saved_index(table), *(key if len(key) == 1 else ())}
    kept = [name for name in table.columns if name not in skip]
    table = with_labels_respelled(table, [name for name in kept if name not in key])
    extra = pd.DataFrame({name: table.attribute(name) for name in kept})
    named = f"{table.source}: {len(test.items)} items named by {' + '.join(key)}"
    notes = [f"{named}, on {test.scale.in_words}; {layout}.", *table.notes, *test.notes]
    items = test.items
    span = test.scale.span_for(test.values("mos"))
    if len(items) > 9 and test.scale.is_bounded and np.ptp(test.values("mos")) < span / 10:
        notes.append(caution(f"the MOS values span under a tenth of the scale {test.scale}."))
    if len(extra.columns):
        by_item = extra.groupby(names.to_numpy(), sort=False)
        varying = extra.columns[(by_item.nunique() > 1).any()]
        if len(varying):
            notes.append(f"Not used, since they vary within an item: {listing(varying)}.")
        extra = by_item.first().drop(columns=varying)
        has_votes = test.votes is not None or test.histogram is not None
        for name in extra.columns.intersection(table.find(USUAL_NAMES["mos"]) if has_votes else []):
            reported = pd.to_numeric(extra[name], errors="coerce")
            if ((reported - items["mos"]).abs() > 0.015 * span).any():
                notes.append(f"Column {name!r} is not the mean of the votes; the votes were used.")
        if len(extra.columns):
            notes.append(f"Kept as attributes of the items: {listing(extra.columns, 20)}.")
        items = items.join(extra.rename(columns={name: f"reported_{name}" for name in STATISTICS}))
    is_dmos = any(_DMOS_NAME.search(simplify(name)) for name in used)
    return replace(test, items=items, notes=notes, is_named_dmos=is_dmos, key=tuple(key))
