"""Per-frame scores in a table: libvmaf's and ffmpeg-quality-metrics' CSV, or anyone's own."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from pooling.logs.records import truncated
from pooling.logs.request import Parsed, Request, Series
from pooling.tables.header import LONE_COLUMN
from pooling.tables.items import ITEM_NAMES, named_columns, refuse_summary_row, saved_index
from pooling.tables.sources import table_from_bytes
from pooling.tables.table import Table

FRAME_NAMES = (
    *("frame", "framenum", "framenumber", "frameno", "frameindex", "frameidx", "frameid", "n"),
    "sampleindex",
)
TIME_NAMES = ("time", "t", "seconds", "second", "times", "timestamp", "ptstime", "pts")
_NOT_METRICS = ("width", "height", "fps", *TIME_NAMES)
_ANONYMOUS = (LONE_COLUMN, "score", "quality")


def read_text_table(data: bytes, request: Request) -> Parsed:
    table = table_from_bytes(data, request.source)
    lines_end_in_comma = re.match(rb"Frame,[^\r\n]*,\s*[\r\n][^\r\n]*,\s*[\r\n]", data)
    is_ffqm = table.columns[-1] == "input_file_ref"
    if (lines_end_in_comma and not data.rstrip().endswith(b",")) or (
        is_ffqm and table.text("input_file_ref").iloc[-1] == ""
    ):
        raise truncated(request.source, f"line {table.cells.index[-1]}")
    return read_frame_table(table, request)


def read_frame_table(table: Table, request: Request) -> Parsed:
    table = table.where(request.where)
    key = _item_key(table, request)
    counter, clock = table.find(FRAME_NAMES)[:1], table.find(TIME_NAMES)[:1]
    filters = [table.column(name) for name in request.where or {}]
    taken = {*key, *counter, *filters, *saved_index(table), *table.find(_NOT_METRICS)}
    present = [name for name in table.columns if name not in taken and table.is_numeric(name)]
    is_libvmaf = counter == ["Frame"]
    if present == table.find(_ANONYMOUS) and len(present) == len(request.metrics) == 1:
        metrics, labels = present, [request.metrics[0] or present[0]]
    else:
        metrics = labels = request.choose(present, "vmaf" if is_libvmaf else None)
    names = table.keys(key, "clip") if key else pd.Series("", index=range(len(table.cells)))
    if request.item is None:
        refuse_summary_row(table, names)
    if not (counter or clock):
        _require_one_series(
            table, names, [c for c in table.columns if c not in (*taken, *metrics)], request
        )
    rows_by_clip = names.groupby(names, sort=False).indices
    position = table.numbers((counter or clock)[0]) if counter or clock else None
    if position is not None:
        _require_distinct(table, names, position, (counter or clock)[0])
        rows_by_clip = {k: rows[np.argsort(position[rows])] for k, rows in rows_by_clip.items()}
    # A log that merely mentions its one input file is still named after the log file.
    names_clips = bool(key) and (len(rows_by_clip) > 1 or key != ["input_file_dist"])
    parsed = []
    for metric, label in zip(metrics, labels, strict=True):
        values, blank = table.numbers(metric), (table.cells[metric] == "").to_numpy()
        clips = []
        for name, rows in rows_by_clip.items():
            numbers = position[rows] if counter and position is not None else None
            series = Series(label, values[rows], numbers, item=name if names_clips else None)
            clips.append(_without_skipped_frames(series, blank[rows]))
        parsed.append(clips)
    return parsed


def _item_key(table: Table, request: Request) -> list[str]:
    if request.item is not None:
        return named_columns(table, request.item)
    usual = table.find(ITEM_NAMES)
    if not usual:
        usual = [name for name in table.columns if not table.is_numeric(name)]
        usual = [name for name in usual if table.text(name).nunique() > 1]
        if len(usual) > 1:
            raise table.error("several columns could name the clip. Set `item=`.")
    # A column that differs on every row labels frames, not clips.
    return [name for name in usual if len(table.cells) < 2 or not table.text(name).is_unique][:1]


def _require_one_series(
    table: Table, names: pd.Series, others: list[str], request: Request
) -> None:
    """Without frame numbers, rows count in the file's order, unless a column speaks against it."""
    for name in others:
        cells = table.text(name).set_axis(names.index)
        counts = cells.groupby(names).nunique()
        if table.is_numeric(name):
            is_counter = cells.str.isdecimal().all() and counts.sum() == len(names)
            values = pd.Series(table.numbers(name) if is_counter else 0.0, names.index).groupby(
                names
            )
            is_counter = is_counter and (values.max() - values.min() + 1).sum() == len(names)
            if is_counter and not values.is_monotonic_increasing.all():
                raise table.error(f"{name!r} looks like frame numbers out of order. Call it frame.")
        elif request.item is None and counts.max() > 1 and counts.sum() < len(names):
            raise table.error(
                f"{name!r} varies within a clip, so its rows may be several series. Pick one with "
                "`where=`, or set `item=` to the column(s) that name a clip."
            )


def _require_distinct(table: Table, names: pd.Series, position: np.ndarray, column: str) -> None:
    if not np.isfinite(position).all():
        raise table.error("the frame has no number.", int(np.argmin(np.isfinite(position))), column)
    repeated = pd.DataFrame({"clip": names.to_numpy(), "at": position}).duplicated().to_numpy()
    if repeated.any():
        row = int(np.argmax(repeated))
        raise table.error(
            f"{column} {position[row]:g} occurs twice in one clip. If another column tells the "
            "rows apart, pick one of its values with `where=`, or add it to `item=`.",
            row,
        )


def _without_skipped_frames(series: Series, blank: np.ndarray) -> Series:
    """A column filled on every k-th row, and empty between, is a subsampled metric."""
    filled = np.flatnonzero(~blank)
    if series.frame_numbers is None or len(filled) < 3 or filled[1] == 1:
        return series
    if not np.array_equal(filled, np.arange(0, len(blank), filled[1])):
        return series
    return replace(series, values=series.values[filled], frame_numbers=series.frame_numbers[filled])
