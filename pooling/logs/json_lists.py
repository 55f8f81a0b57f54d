"""JSON that holds series: lists of scores or of per-frame records, or either keyed by frame.

That covers ffmpeg-quality-metrics (a list of records for each filter), ``run_vmaf``, ffprobe's
frame tags, FFVship (a short list for each frame) and itu-p1203.
"""

from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from mosbounds.base import InputError, option
from mosbounds.tables.files import MAX_TABLE_BYTES, decode_json, require_cells, require_size
from mosbounds.tables.sources import as_json_list, table_from_records
from mosbounds.tables.table import is_number, simplify
from mosbounds.tables.vocabulary import FRAME_NAMES, ITEM_NAMES, TIME_NAMES
from pooling.logs.clock import Clock, read_clock
from pooling.logs.direction import higher_is_better
from pooling.logs.ffmpeg import metric_name, with_family
from pooling.logs.metrics import counts_frames
from pooling.logs.records import to_float
from pooling.logs.request import Parsed, Request, Series
from pooling.logs.tabular import read_frame_table

# A series' scores, with the frame numbers and the times that came with them.
Column = tuple[list[Any], dict[str, list[Any]]]
_PLACES = (*FRAME_NAMES, *TIME_NAMES)
_P1203_SERIES = {"O22", "O34"}  # its default output has only the second
_RAW_VIDEO_RATE = 25  # what ffmpeg assumes where a file has no rate
_MOST_VALUES_A_FRAME = 4


def read_lists(data: bytes, request: Request) -> Parsed:
    require_size(request.source, len(data), MAX_TABLE_BYTES)
    document = decode_json(as_json_list(data), request.source)
    parts = (
        document if isinstance(document, dict) and not _by_frame(document) else {"score": document}
    )
    if parts and all(
        isinstance(part, dict) and _P1203_SERIES & set(part) for part in parts.values()
    ):
        return _read_p1203(parts, request)
    for part in parts.values():
        if _are_records(part) and any(simplify(key) in ITEM_NAMES for key in part[0]):
            return read_frame_table(table_from_records(part, request.source), request)
    if request.where:
        raise InputError(f"{request.source}: `where=` applies to tables, and this log is not one.")
    return [[series] for series in _read_clip(parts, request)]


def _read_p1203(sessions: dict[str, Any], request: Request) -> Parsed:
    """Read one score a second, for each input file."""
    clock = Clock("the model's output", 0, 1, 1)
    clips = []
    for name, outputs in zip(_input_names(list(sessions)), sessions.values(), strict=True):
        item = name if len(sessions) > 1 else None
        clips.append([replace(x, item=item, clock=clock) for x in _read_clip(outputs, request)])
    return [list(by_clip) for by_clip in zip(*clips, strict=True)]


def _input_names(paths: list[str]) -> list[str]:
    """Return the inputs' stems, with their folders and then their extensions where those are
    needed.
    """
    stems = [PureWindowsPath(path).stem for path in paths]
    with_folders = [path.removesuffix(PureWindowsPath(path).suffix) for path in paths]
    return next(names for names in (stems, with_folders, paths) if len(set(names)) == len(paths))


def _read_clip(parts: dict[str, Any], request: Request) -> list[Series]:
    columns: dict[str, Column] = {}
    for name, part in parts.items():
        found = _columns(name, part, request.source)
        columns |= {f"{name}_{key}" if key in columns else key: x for key, x in found.items()}
    shared = {name: columns.pop(name)[0] for name in list(columns) if simplify(name) in _PLACES}
    for name, (values, _) in list(columns.items()):
        is_whole = all(isinstance(value, int) and abs(value) < 1e15 for value in values)
        if is_whole and name not in request.metrics and counts_frames(name, np.array(values)):
            if len(columns) == 1 or simplify(name) != "frames":
                raise InputError(
                    f"{request.source}: {name!r} looks like frame numbers. Call it frame; or, if "
                    f"it holds the scores, set {option('metric', name)}."
                )
            shared["frame"] = columns.pop(name)[0]
    headlines = {"executorId": "vmaf", "O22": "O22", "O34": "O34"}
    headline = next((metric for key, metric in headlines.items() if key in parts), None)
    if "frames" in parts and (tagged := {"psnr_avg", "All", "xpsnr_y"} & set(columns)):
        headline = headline or (tagged.pop() if len(tagged) == 1 else None)
    chosen = [
        _series(label, columns[key][0], shared | columns[key][1], request.source)
        for key, label in request.choose_labelled(list(columns), headline, _stated_metric(parts))
    ]
    if _are_records(frames := parts.get("frames")) and "tags" in frames[0]:  # type: ignore[index]
        chosen = list(map(_without_assumed_times, chosen))
    return list(map(with_family, chosen)) if "All" in columns else chosen


def _without_assumed_times(series: Series) -> Series:
    """Drop times that were only assumed.

    ffprobe times raw video at 25 fps whatever its rate, so such times yield to ``fps=``.
    """
    rate = series.clock.rate if series.clock else None
    is_assumed = rate is not None and abs(rate - _RAW_VIDEO_RATE) < 1e-3
    return replace(series, clock=None, fps=_RAW_VIDEO_RATE) if is_assumed else series


def _series(metric: str, values: list[Any], places: dict[str, list[Any]], source: str) -> Series:
    clock, numbers = None, None
    for name in sorted(places, key=lambda name: -_PLACES.index(simplify(name))):
        if len(places[name]) != len(values):
            raise InputError(f"{source}: {metric} and {name} differ in length.")
        if simplify(name) in FRAME_NAMES:
            clock = clock if clock and clock.rate else None
            numbers = _floats(places[name], source)
        elif all(is_number(str(time)) for time in places[name]):
            clock, numbers = read_clock(name, _floats(places[name], source))
    return Series(metric, _floats(values, source), numbers, clock=clock)


def _stated_metric(parts: dict[str, Any]) -> str | None:
    nested = (part for part in parts.values() if isinstance(part, dict) and not _by_frame(part))
    for metadata in (parts, *nested):
        texts = {simplify(key): x for key, x in metadata.items() if isinstance(x, str)}
        for key in ("metric", "metricname", "measure", "model", "method"):
            if key in texts and (
                key.startswith("metric") or higher_is_better(texts[key]) is not None
            ):
                return texts[key]
    return None


def _by_frame(part: Any) -> bool:
    return (
        isinstance(part, dict) and bool(part) and all(x.isdecimal() and len(x) < 13 for x in part)
    )


def _are_records(part: Any) -> bool:
    return isinstance(part, list) and bool(part) and all(isinstance(x, dict) for x in part)


def _are_short_lists(part: Any) -> bool:
    """Tell whether these are equally long lists of numbers, one for each frame."""
    if not isinstance(part, list) or not all(isinstance(row, list) for row in part):
        return False
    lengths = set(map(len, part))
    is_short = len(lengths) == 1 and 0 < min(lengths) <= _MOST_VALUES_A_FRAME
    return is_short and all(isinstance(value, int | float | None) for value in part[0])


def _columns(name: str, part: Any, source: str) -> dict[str, Column]:
    places: dict[str, list[Any]] = {}
    if _by_frame(part):
        places["frame"] = sorted(part, key=int)
        part = [part[key] for key in places["frame"]]
    if _are_short_lists(part):
        if len(part[0]) == 1:
            return {name: ([value for (value,) in part], places)}
        by_position = enumerate(zip(*part, strict=True), start=1)
        return {f"{name}_{k}": (list(values), places) for k, values in by_position}
    if not _are_records(part):
        has_scores = isinstance(part, list) and any(isinstance(x, int | float) for x in part)
        return {name: (part, places)} if has_scores else {}
    if any(isinstance(record.get("tags"), dict) for record in part):  # ffprobe
        part = [_tags_and_time(record) for record in part]
    keys = dict.fromkeys(
        key
        for record in part
        for key, value in record.items()
        if isinstance(value, int | float | None) or (isinstance(value, str) and is_number(value))
    )
    require_cells(source, len(keys) * len(part))
    columns = {key: [record.get(key) for record in part] for key in keys}
    places |= {key: columns.pop(key) for key in keys if simplify(key) in _PLACES}
    return {key: (values, places) for key, values in columns.items()}


def _tags_and_time(frame: dict[str, Any]) -> dict[str, Any]:
    tags = frame["tags"] if isinstance(frame.get("tags"), dict) else {}
    times = {key: value for key, value in frame.items() if simplify(key) in TIME_NAMES}
    return times | {metric_name(key): value for key, value in tags.items()}


def _floats(values: list[Any], source: str) -> np.ndarray:
    return np.array([to_float(value, source, f"entry {i}") for i, value in enumerate(values)])
