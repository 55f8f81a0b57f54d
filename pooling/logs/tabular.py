"""Per-frame scores in a table: libvmaf's and ffmpeg-quality-metrics' CSV, or anyone's own."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.base import Reading, read_or_ask
from mosbounds.tables.items import saved_index
from mosbounds.tables.sources import table_from_bytes
from mosbounds.tables.summaries import without_summary_rows
from mosbounds.tables.table import Table, as_text, is_number
from mosbounds.tables.vocabulary import FRAME_NAMES, NOT_METRIC_NAMES, TIME_NAMES
from pooling.logs.clock import read_clock
from pooling.logs.metrics import counts_frames
from pooling.logs.records import truncated
from pooling.logs.request import Parsed, Request, Series
from pooling.logs.table_clips import clip_key, require_one_series


def read_text_table(data: bytes, request: Request) -> Parsed:
    table = table_from_bytes(data, request.source)
    if all(map(is_number, table.columns)):
        raise table.error("the first row holds only numbers. Add a header that names each column.")
    lines_end_in_comma = re.match(rb"Frame,[^\r\n]*,\s*[\r\n][^\r\n]*,\s*[\r\n]", data)
    is_ffqm = table.columns[-1] == "input_file_ref"
    if (lines_end_in_comma and not data.rstrip().endswith(b",")) or (
        is_ffqm and table.text("input_file_ref").iloc[-1] == ""
    ):
        raise truncated(request.source, f"line {table.cells.index[-1]}")
    return read_frame_table(table, request)


def read_frame_table(table: Table, request: Request) -> Parsed:
    def read(options: dict[str, Any], confirmed: frozenset[str]) -> Parsed:
        metrics = [options["metric"]] if options["metric"] else request.metrics
        asked = replace(request, metrics=metrics, item=options["item"], where=options["where"])
        return _read(table.where(asked.where), asked)

    options = {"metric": None, "item": request.item, "where": request.where}
    return read_or_ask(read, options, _outline, table.cells.size)


def _outline(parsed: Parsed) -> str:
    lengths = [len(series.values) for series in parsed[0]]
    frames = f"{min(lengths)} to {max(lengths)}" if len(set(lengths)) > 1 else lengths[0]
    return f"{parsed[0][0].metric} for {len(lengths)} clip(s) of {frames} frame(s)"


def _read(table: Table, request: Request) -> Parsed:
    table = _with_times_in_seconds(table)
    counter, clock = (
        next(filter(table.is_numeric, table.find(names)), None)
        for names in (FRAME_NAMES, TIME_NAMES)
    )
    place = counter or clock
    taken = {counter, *map(table.column, request.where or {}), *saved_index(table)}
    numeric = [name for name in table.columns if table.is_numeric(name)]
    measured = [name for name in numeric if name not in (*taken, clock)]
    table = _without_summaries(table, measured, place, request)
    key = clip_key(table, request, place, taken)
    table = replace(table, notes=[]).respelled(key, identify_rows=[*key, place] if place else [])
    merges = table.notes
    names = table.keys(key, "clip") if key else pd.Series("", index=range(len(table.cells)))
    rows_by_clip = names.groupby(names, sort=False).indices
    if request.item is None:
        require_one_series(table, request, key, names, None if place else numeric)
    free = [name for name in numeric if name not in (*taken, *key, *table.find(NOT_METRIC_NAMES))]
    counters = [] if place else _unnamed_counters(table, free, rows_by_clip, request)
    present = [name for name in free if name not in counters]
    chosen = request.choose_labelled(present, "vmaf" if counter == "Frame" else None)
    position = table.numbers(place) if place else None
    if place and position is not None:
        _require_distinct(table, names, position, place)
        rows_by_clip = {k: rows[np.argsort(position[rows])] for k, rows in rows_by_clip.items()}
    times = table.numbers(clock) if clock else None
    # A log that merely mentions its one input file is still named after the log file.
    names_clips = bool(key) and (len(rows_by_clip) > 1 or key != ["input_file_dist"])
    templates = []
    for name, rows in rows_by_clip.items():
        found, numbers = (None, None) if times is None else read_clock(str(clock), times[rows])
        if counter and position is not None:  # beside frame numbers, only a clear clock counts
            found = found if found and found.rate else None
            numbers = position[rows]
        elif found and np.isnan(found.step) and np.any(np.diff(rows) < 0):
            raise table.error(f"{clock!r} is uneven and out of order, so no clock. Rename it.")
        item = str(name) if names_clips else None
        templates.append(
            (rows, Series("", np.zeros(0), numbers, item=item, clock=found, notes=tuple(merges)))
        )
    parsed = []
    for metric, label in chosen:
        values = table.numbers(metric)
        blank = (table.cells[metric] == "").to_numpy()
        clips = ((replace(x, metric=label, values=values[rows]), rows) for rows, x in templates)
        parsed.append([_without_skipped_frames(series, blank[rows]) for series, rows in clips])
    return parsed


def _with_times_in_seconds(table: Table) -> Table:
    for name in table.find(TIME_NAMES):
        if table.text(name).str.fullmatch(r"\d{1,3}:[0-5]\d:[0-5]\d(\.\d{1,9})?").all():
            seconds = pd.to_timedelta(table.text(name)).dt.total_seconds()
            return replace(table, cells=table.cells.drop(columns=name).assign(seconds=seconds))
    return table


def _without_summaries(
    table: Table, numeric: list[str], place: str | None, request: Request
) -> Table:
    """Drop the rows that sum up the frames.

    A summary row has a label of its own, which VQMT writes in place of the frame's number.
    """
    labels = [name for name in table.columns if not table.is_numeric(name)]
    if place and not is_number(as_text(table.cells[place].iloc[-1])):
        labels.insert(0, place)
    if not labels or not numeric or table.text(labels[0]).duplicated(keep=False).all():
        return table
    values = np.column_stack([table.numbers(name) for name in numeric])
    return without_summary_rows(
        table, labels[0], values, None if request.item else {"item": labels[0]}
    )


def _unnamed_counters(
    table: Table, columns: list[str], rows_by_clip: dict[str, np.ndarray], request: Request
) -> list[str]:
    """Find frame numbers under an unusual name, which must agree with the rows' order."""
    found = []
    for name in (name for name in columns if name not in request.metrics):
        values = table.numbers(name)
        if all(counts_frames(name, np.sort(values[rows])) for rows in rows_by_clip.values()):
            if any(np.any(np.diff(values[rows]) != 1) for rows in rows_by_clip.values()):
                raise table.question(
                    f"{name!r} looks like frame numbers, out of order or with gaps.",
                    [Reading("it holds the scores", {"metric": name})] if len(columns) == 1 else [],
                    "Call it frame, or seconds if it holds times; or name it in `metric=`.",
                )
            found.append(name)
    return found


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
    """Drop the blanks of a subsampled metric.

    A column filled on every k-th row, and empty between, is a subsampled metric.
    """
    filled = np.flatnonzero(~blank)
    if series.frame_numbers is None or len(filled) < 3 or filled[1] == 1:
        return series
    if not np.array_equal(filled, np.arange(0, len(blank), filled[1])):
        return series
    clock = series.clock and series.clock._replace(step=series.clock.step * filled[1])
    numbers = series.frame_numbers[filled]
    return replace(series, values=series.values[filled], frame_numbers=numbers, clock=clock)
