"""Votes in whichever container they arrive, turned into a Table."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.base import InputError, as_floats, listing
from mosbounds.noise.scale import Scale
from mosbounds.tables.several_files import FILE_COLUMN, file_labels, paths_of, stacked
from mosbounds.tables.sources import as_pandas, read_table, table_from_frame, table_from_records
from mosbounds.tables.table import Table, simplify
from mosbounds.tables.vocabulary import ITEM_NAMES, USUAL_NAMES
from mosbounds.votes.layouts.vote_columns import numbered_raters
from mosbounds.votes.nested_json import is_nested, table_from_nested


def votes_table(
    source: Any, sheet: str | None, encoding: str | None, histogram_of: Scale | None
) -> Table:
    """Make a table of the votes, in any container.

    With ``histogram_of``, an array's columns are counts at that scale's levels.
    """
    if paths := paths_of(source):
        tables = [read_table(path, sheet, encoding, _from_json) for path in paths]
        return tables[0] if len(tables) == 1 else joined_parts(tables, file_labels(paths))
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


def _from_array(array: np.ndarray, histogram_of: Scale | None, names: Any = None) -> Table:
    """Make a table of an array: MOS by item; item by rater (or by level); or item by rater by
    repetition.
    """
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
    if is_nested(document):
        return table_from_nested(document, source)
    if not isinstance(document, dict) or "dis_videos" not in document:
        return table_from_records(document, source)
    try:
        rows = _sureal_rows(document)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{source}: a sureal dataset needs path, content_id and os for each video ({error!r})."
        ) from None
    return table_from_frame(pd.DataFrame(rows, dtype=object), source, "vote")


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
        reference = references.get(video["content_id"], {})
        scores = video["os"]
        item = {
            "item": name,
            "source": reference.get("content_name", video["content_id"]),
            "is_reference": reference.get("path") == video["path"],
        }
        for rater, votes in enumerate(scores, 1) if isinstance(scores, list) else scores.items():
            repeats = votes if isinstance(votes, list) else [votes]
            rows += [{**item, "rater": rater, "vote": vote} for vote in repeats]
    return rows


def joined_parts(tables: list[Table], labels: list[str]) -> Table:
    """Join the files of one test.

    Files with a column for each of their own raters are joined by item. Others are stacked.
    """
    table = stacked(tables, labels)
    n_files = (table.cells != "").groupby(table.cells[FILE_COLUMN]).any().sum().drop(FILE_COLUMN)
    shared = list(n_files.index[n_files == len(tables)])
    votes = table.find((*USUAL_NAMES["vote"], *USUAL_NAMES["mos"]))
    if votes and not numbered_raters(table) and not set(votes) & set(shared):
        raise table.error(f"not every file has a column {listing(votes)}. Give them one header.")
    key = [name for name in shared if not table.is_numeric(name)]
    if raters := [name for name in numbered_raters(table) if name in shared]:
        _refuse_shared_items(table, key, raters)
    has_own_columns = (n_files == 1).any() and n_files.isin([1, len(tables)]).all()
    has_row_per_item = bool(shared) and not table.cells.duplicated([*shared, FILE_COLUMN]).any()
    if raters or set(votes) & set(shared) or not (has_own_columns and has_row_per_item):
        return table
    table = table.respelled(key, identify_rows=[*key, FILE_COLUMN])
    item = table.codes(shared)
    cells = table.cells.drop(columns=FILE_COLUMN)
    joined = cells.mask(cells == "").groupby(item).first().fillna("").astype(object)
    return replace(table, cells=joined.set_axis(cells.index[~pd.Index(item).duplicated()]))


def _refuse_shared_items(table: Table, key: list[str], raters: list[str]) -> None:
    """Stop if several files have the same items and raters' names.

    Two labs' user1 may be two people, or one who came twice.
    """
    if key and table.cells.drop_duplicates([*key, FILE_COLUMN]).duplicated(key).any():
        raise table.error(
            f"the same items have the same raters' names in several files ({listing(raters, 3)}). "
            "If they are other people, rename their columns. If the same people voted again, save "
            "a row per vote."
        )
