"""JSON that holds lists: of scores, or of per-frame records.

That covers ffmpeg-quality-metrics (a list of records for each filter) and ``run_vmaf``.
"""

from typing import Any

import numpy as np

from pooling.errors import InputError
from pooling.files import MAX_TABLE_BYTES, decode_json, require_size
from pooling.logs.records import to_float
from pooling.logs.request import Parsed, Request, Series
from pooling.logs.tabular import FRAME_NAMES, TIME_NAMES, read_frame_table
from pooling.tables.items import ITEM_NAMES
from pooling.tables.sources import table_from_records
from pooling.tables.table import is_number, simplify


def read_lists(data: bytes, request: Request) -> Parsed:
    require_size(request.source, len(data), MAX_TABLE_BYTES)
    document = decode_json(data, request.source)
    parts = document if isinstance(document, dict) else {"score": document}
    columns: dict[str, tuple[list[Any], list[Any] | None]] = {}
    for name, part in parts.items():
        if not isinstance(part, list) or not part:
            continue
        if all(isinstance(record, dict) for record in part):
            if any(simplify(key) in ITEM_NAMES for key in part[0]):
                return read_frame_table(table_from_records(part, request.source), request)
            found = _record_columns(part)
            columns |= {f"{name}_{k}" if k in columns else k: v for k, v in found.items()}
        elif any(isinstance(value, int | float) for value in part):
            columns[name] = (part, None)
    counter = next((name for name in columns if simplify(name) in FRAME_NAMES), None)
    shared_numbers = columns.pop(counter)[0] if counter else None
    present = [name for name in columns if simplify(name) not in TIME_NAMES]
    parsed = []
    for metric in request.choose(present, "vmaf" if "executorId" in parts else None):
        values, numbers = columns[metric]
        numbers = numbers or shared_numbers
        if numbers and len(numbers) != len(values):
            raise InputError(f"{request.source}: {metric} and {counter} differ in length.")
        frame_numbers = _floats(numbers, request.source) if numbers else None
        parsed.append([Series(metric, _floats(values, request.source), frame_numbers)])
    return parsed


def _record_columns(records: list[dict[str, Any]]) -> dict[str, tuple[list[Any], list[Any] | None]]:
    counter = next((key for key in records[0] if simplify(key) in FRAME_NAMES), None)
    numbers = [record.get(counter) for record in records] if counter else None
    return {
        key: ([record.get(key) for record in records], numbers)
        for key, value in records[0].items()
        if key != counter and (isinstance(value, int | float | None) or is_number(str(value)))
    }


def _floats(values: list[Any], source: str) -> np.ndarray:
    return np.array([to_float(value, source, f"entry {i}") for i, value in enumerate(values)])
