"""Votes that arrive as arrays, as nested JSON or in several files, turned into a Table."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.base import InputError, as_floats, listing
from mosbounds.noise.scale import Scale
from mosbounds.tables.files import require_cells
from mosbounds.tables.items import ITEM_NAMES
from mosbounds.tables.names import is_media_name
from mosbounds.tables.several_files import FILE_COLUMN, file_labels, paths_of, stacked
from mosbounds.tables.sources import as_pandas, read_table, table_from_frame, table_from_records
from mosbounds.tables.table import Table, simplify
from mosbounds.votes.layouts.long_design import share_explained
from mosbounds.votes.layouts.names import RATER_WORDS, USUAL_NAMES
from mosbounds.votes.layouts.vote_columns import numbered_raters, prefix


def votes_table(
    source: Any, sheet: str | None, encoding: str | None, histogram_of: Scale | None
) -> Table:
    """With ``histogram_of``, an array's columns are counts at that scale's levels."""
    if isinstance(source, Table):
        return source
    if paths := paths_of(source):
        tables = [read_table(path, sheet, encoding, _from_json) for path in paths]
        return tables[0] if len(tables) == 1 else _from_files(tables, file_labels(paths))
    source = as_pandas(source)
    if hasattr(source, "data_vars"):
        return table_from_frame(source.to_dataframe(), "the Dataset")
    if hasattr(source, "dims"):
        return _from_data_array(source, histogram_of)
    if isinstance(source, np.ndarray | list):
        return _from_array(as_floats(source, "Votes"), histogram_of)
    if isinstance(source, pd.Series) and source.index.nlevels == 1:
        name = "dmos" if simplify(source.name) == "dmos" else "mos"
        source = source.rename(name).rename_axis(source.index.name or "item").reset_index()
    is_unlabelled = isinstance(source, pd.DataFrame) and source.index.names == [None]
    if is_unlabelled and not set(map(simplify, source.columns)) & set(ITEM_NAMES):
        source = source.reset_index()
    return read_table(source, sheet, encoding, _from_json)


def _from_files(tables: list[Table], labels: list[str]) -> Table:
    """Files with a column for each of their own raters are joined by item. Others are stacked."""
    table = stacked(tables, labels)
    is_filled = (table.cells != "").groupby(table.cells[FILE_COLUMN]).any()
    own = [name for name in table.columns if is_filled[name].sum() == 1]
    shared = [name for name in table.columns if is_filled[name].all() and name != FILE_COLUMN]
    holds_votes = {
        *numbered_raters(table),
        *table.find((*USUAL_NAMES["vote"], *USUAL_NAMES["mos"])),
    }
    if clashing := [name for name in shared if name in numbered_raters(table)]:
        _refuse_shared_items(
            table, [name for name in shared if not table.is_numeric(name)], clashing
        )
    is_by_item = bool(shared) and len(shared) + len(own) + 1 == len(table.columns)
    if (
        not (own and is_by_item)
        or holds_votes & set(shared)
        or table.cells.duplicated([*shared, FILE_COLUMN]).any()
    ):
        return table
    cells = table.cells.drop(columns=FILE_COLUMN)
    item = table.codes(shared)
    joined = cells.mask(cells == "").groupby(item).first().fillna("").astype(object)
    return replace(table, cells=joined.set_axis(cells.index[~pd.Index(item).duplicated()]))


def _refuse_shared_items(table: Table, labels: list[str], raters: list[str]) -> None:
    """Two labs' user1 may be two people, or one who came twice."""
    once_a_file = table.cells.drop_duplicates([*labels, FILE_COLUMN])
    if labels and once_a_file.duplicated(labels).any():
        raise table.error(
            f"the same items have the same raters' names in several files ({listing(raters, 3)}). "
            "If they are other people, rename their columns. If the same people voted again, save "
            "a row per vote."
        )


def _from_array(array: np.ndarray, histogram_of: Scale | None, names: Any = None) -> Table:
    """MOS by item; item by rater (or by level); or item by rater by repetition."""
    if not 1 <= array.ndim <= 3:
        raise InputError(f"An array of votes has 1 to 3 dimensions, not {array.ndim}.")
    if array.ndim == 3:
        item, rater, _ = np.indices(array.shape).reshape(3, -1)
        frame = pd.DataFrame({"item": item, "rater": rater + 1, "vote": array.ravel()})
        return table_from_frame(frame, "the array", "vote")
    stem, first = ("count", int(histogram_of.low)) if histogram_of else ("rater", 1)
    columns = ["mos"] if array.ndim == 1 else [f"{stem}{i + first}" for i in range(array.shape[1])]
    frame = pd.DataFrame(array, names, columns).reset_index(names="item")
    return table_from_frame(frame, "the array")


def _from_data_array(array: Any, histogram_of: Scale | None) -> Table:
    raters = [dim for dim in array.dims if simplify(dim) in USUAL_NAMES["rater"]]
    items = [dim for dim in array.dims if simplify(dim) in ITEM_NAMES]
    items = items or [dim for dim in array.dims if dim not in raters]
    if array.ndim == 1 or histogram_of:
        array = array.transpose(items[0], ...)
        return _from_array(array.values, histogram_of, array[items[0]].values)
    if len(raters) != 1 or len(items) != 1:
        raise InputError(
            f"Name the dimensions 'item' and 'rater'. They are: {listing(array.dims)}."
        )
    others = [dim for dim in array.dims if dim not in (*items, *raters)]
    frame = array.transpose(items[0], ...).to_dataframe("vote").reset_index()
    frame = frame.rename(columns={items[0]: "item", raters[0]: "rater"})
    if others and not array.coords.keys() & set(others):
        frame = frame.drop(columns=others)
    return table_from_frame(frame, "the DataArray", "vote")


def _from_json(document: Any, source: str) -> Table:
    if (
        isinstance(document, dict)
        and document
        and all(isinstance(x, dict) for x in document.values())
    ):
        return _from_nested_objects(document, source)
    if not isinstance(document, dict) or "dis_videos" not in document:
        return table_from_records(document, source)
    try:
        rows = _sureal_rows(document)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{source}: a sureal dataset needs path, content_id and os for each video ({error!r})."
        ) from None
    return table_from_frame(pd.DataFrame(rows, dtype=object), source, "vote")


def _from_nested_objects(document: dict[str, dict[str, Any]], source: str) -> Table:
    """``{rater: {item: vote}}``, or the other way round; or a table by column or by row, as pandas
    writes one.
    """
    inner = list(dict.fromkeys(key for part in document.values() for key in part))
    column_names = {*ITEM_NAMES, *USUAL_NAMES["mos"], *USUAL_NAMES["vote"], "ratings", "votes"}
    for orient, names in (("columns", document), ("index", inner)):
        if column_names.intersection(map(simplify, names)):
            require_cells(source, len(document) * len(inner))
            frame = pd.DataFrame.from_dict(document, orient=orient, dtype=object)
            is_named = set(map(simplify, names)).intersection(ITEM_NAMES)
            return table_from_frame(frame.reset_index(drop=bool(is_named), names="item"), source)
    rows = [
        (outer, key, vote)
        for outer, part in document.items()
        for key, votes in part.items()
        for vote in (votes if isinstance(votes, list) else [votes])
    ]
    frame = pd.DataFrame(rows, columns=["outer_key", "inner_key", "vote"], dtype=object)
    table = table_from_frame(frame, source, "vote")
    if not (item := _key_of_the_items(table)):
        return table  # the reader will ask
    roles = {name: "item" if name == item else "rater" for name in ("outer_key", "inner_key")}
    table.notes.append(f"The {item.replace('_', ' ')}s are the items, and the others the raters.")
    return replace(table, cells=table.cells.rename(columns=roles))


def _key_of_the_items(table: Table) -> str | None:
    """By the keys' names; or else the one by which the votes differ far more."""
    both = ("outer_key", "inner_key"), ("inner_key", "outer_key")
    for item, rater in both:
        if _name_raters(table.text(rater).unique()) or all(
            map(is_media_name, table.text(item).unique())
        ):
            return item
    votes = (
        pd.to_numeric(table.text("vote"), errors="coerce").to_numpy(dtype=float).clip(-1e100, 1e100)
    )
    shares = {x: share_explained(votes, table.codes([]), table.codes([x])) for x, _ in both}
    return next((item for item, rater in both if shares[item] > max(3 * shares[rater], 0.3)), None)


def _name_raters(keys: Iterable[str]) -> bool:
    return set(map(prefix, keys)) <= set(RATER_WORDS)


def _sureal_rows(document: dict[str, Any]) -> list[dict[str, Any]]:
    references = {video["content_id"]: video for video in document.get("ref_videos", [])}
    paths = [str(video["path"]) for video in document["dis_videos"]]
    names = [PurePosixPath(path).name for path in paths]
    if len(set(names)) < len(names):
        names = paths
    if len(set(names)) < len(names):
        names = [
            f"{path}|{v['asset_id']}" for path, v in zip(paths, document["dis_videos"], strict=True)
        ]
    rows = []
    for name, video in zip(names, document["dis_videos"], strict=True):
        reference, scores = references.get(video["content_id"], {}), video["os"]
        item = {
            "item": name,
            "source": reference.get("content_name", video["content_id"]),
            "is_reference": reference.get("path") == video["path"],
        }
        for rater, votes in enumerate(scores, 1) if isinstance(scores, list) else scores.items():
            repeats = votes if isinstance(votes, list) else [votes]
            rows += [{**item, "rater": rater, "vote": vote} for vote in repeats]
    return rows
