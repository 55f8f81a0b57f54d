"""Which column of a per-frame table, if any, tells its clips apart."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from mosbounds.base import Reading, listing
from mosbounds.tables.items import is_unnamed, named_columns
from mosbounds.tables.table import Table
from mosbounds.tables.vocabulary import ITEM_NAMES
from pooling.logs.direction import higher_is_better, metric_in_name
from pooling.logs.request import Request

_FRAME_TYPE = re.compile(r"(?i)([ipb]|idr|key|inter|intra)([ _-]?(slice|frame))?")
_ONE_CLIP = Reading("the rows are one clip's frames", {"item": "none"})
_SHORTEST_CLIP = 3  # frames
_FRAME_LABEL = re.compile(r"(?i)(.*?)(\d+)(\.(png|jpe?g|bmp|tiff?|exr|ppm|pgm))?")


def clip_key(
    table: Table, request: Request, place: str | None, taken: Collection[str | None]
) -> list[str]:
    """Find the columns that name the clip; none for a table of one clip.

    ``place`` is the column of frame numbers or times.
    """
    if request.item is not None:
        has_no_item = table.means_no_column(request.item)
        return [] if has_no_item else named_columns(table, request.item)
    usual = table.find(ITEM_NAMES)
    text = [name for name in table.columns if not table.is_numeric(name) and name not in taken]
    text = [name for name in text if not (usual and is_unnamed(name))]  # a DataFrame's index
    columns = [
        name for name in dict.fromkeys([*usual, *text]) if not _describes_frames(table, name)
    ]
    named = [name for name in columns if name in usual]
    varying = [name for name in columns if table.text(name).nunique() > 1]
    if place and not table.text(place).is_unique:
        # The numbers start again, and whatever makes them distinct names the clips.
        fitting = [x for x in named or varying if not table.cells[[x, place]].duplicated().any()]
        if not named and len(fitting) > 1:
            readings = [Reading("it is that one", {"item": name}) for name in fitting]
            raise table.question(f"{listing(fitting)} could each name the clip.", readings)
        return (fitting or named)[:1]
    if place:  # a label for each frame, or labels that come and go, do not name clips
        varying = [name for name in varying if _in_runs(table, name)]
        named = [name for name in named if name in varying or table.text(name).nunique() == 1]
    key = [name for name in named if len(table.cells) < 2 or not table.text(name).is_unique][:1]
    for name in varying:
        if name in key or (key and place):
            continue
        if not key:
            each = "row" if table.text(name).is_unique else f"value of {name!r}"
            raise table.question(
                f"is each {each} a clip, or are all the rows one clip's frames?",
                [Reading(f"each {each} is a clip", {"item": name}), _ONE_CLIP],
            )
        if len(table.cells[key].drop_duplicates()) < len(
            table.cells[[*key, name]].drop_duplicates()
        ):
            if table.text(name).is_unique:
                continue
            raise table.question(
                f"{name!r} varies within a clip, so its rows may be several series.",
                _with_and_without(key, name),
                "Pick one of its values with `where=`.",
            )
    return key


def require_one_series(
    table: Table, request: Request, key: list[str], names: pd.Series, numeric: list[str] | None
) -> None:
    """Refuse metrics as rows; and, where no frame numbers vouch for a clip, any change of a
    setting.
    """
    for name in (name for name in table.columns if not table.is_numeric(name)):
        labels = table.text(name).unique()
        if 1 < len(labels) < 50 and all(metric_in_name(x) == x for x in labels):
            readings = [Reading(f"the metric is {x}", {"where": {name: x}}) for x in labels]
            raise table.question(f"{name!r} names metrics.", readings, "Pick one with `where=`.")
    for name in numeric if numeric and len(numeric) > 1 else ():
        if name in (*key, *request.metrics) or higher_is_better(name) is not None:
            continue
        runs = (names + "|" + table.text(name).to_numpy()).to_numpy()
        lengths = np.diff(np.flatnonzero(np.r_[True, runs[1:] != runs[:-1], True]))
        if names.nunique() < len(lengths) == len(set(runs)) and lengths.min() >= _SHORTEST_CLIP:
            problem = f"{name!r} changes only now and then, so each value may be a clip."
            raise table.question(problem, _with_and_without(key, name))


def _with_and_without(key: list[str], column: str) -> list[Reading]:
    without = Reading("it does not", {"item": key}) if key else _ONE_CLIP
    return [Reading(f"{column} tells clips apart", {"item": [*key, column]}), without]


def _describes_frames(table: Table, column: str) -> bool:
    """Tell whether a column has frame types, or labels numbered one by one that are images or say
    "frame".
    """
    labels = table.text(column).unique()
    if all(_FRAME_TYPE.fullmatch(label) for label in labels) and len(labels) > 1:
        return not {label.casefold() for label in labels} <= {"b", "p"}
    parts = [_FRAME_LABEL.fullmatch(label) for label in labels[:1000]]
    found = [each for each in parts if each]
    if len(labels) < max(len(table.cells), 2) or len(found) < len(parts):
        return False
    stems = {each[1] for each in found}
    numbers = [int(each[2][:18]) for each in found]
    is_framelike = found[0][3] or re.search(r"(?i)(frame|\bf)[ _-]?$", found[0][1])
    return bool(is_framelike) and len(stems) == 1 and set(np.diff(numbers)) == {1}


def _in_runs(table: Table, column: str) -> bool:
    labels = table.text(column).to_numpy()
    return (labels[1:] != labels[:-1]).sum() + 1 == len(set(labels)) < len(labels)
