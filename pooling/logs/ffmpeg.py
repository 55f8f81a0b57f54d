"""ffmpeg's psnr, ssim and xpsnr stats files, and what its metadata filter prints."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mosbounds.tables.files import require_cells
from pooling.logs.clock import read_clock
from pooling.logs.records import Record, collect, numbered_lines, truncated, with_same_fields
from pooling.logs.request import Parsed, Request, Series

_FIELD = re.compile(r"(XPSNR )?(\w+):\s*(\S+)")
_SSIM_PLANES = ("All", "Y", "U", "V", "R", "G", "B", "dB")


def read_stats(data: bytes, request: Request) -> Parsed:
    def records() -> Iterator[Record]:
        for place, line in numbered_lines(data, request.source):
            if line.startswith(("psnr_log_version", "XPSNR average", "#")):
                continue
            fields = _FIELD.findall(line)
            scores = {f"xpsnr_{name}" if is_xpsnr else name: x for is_xpsnr, name, x in fields}
            if "n" not in scores:
                raise truncated(request.source, place)
            yield place, scores.pop("n"), scores

    head = data[:2000]
    headline = "xpsnr" if b"XPSNR" in head else "ssim" if b"All:" in head else "psnr"
    parsed = collect(with_same_fields(records(), request.source), request, headline)
    return [[with_family(series)] for (series,) in parsed]


def read_metadata(data: bytes, request: Request) -> Parsed:
    """Read the output of ffmpeg's metadata filter.

    Some keys, such as a scene cut's time, come with only some of the frames.
    """
    times = array("d")

    def records() -> Iterator[Record]:
        record: tuple[str, str, dict[str, str]] | None = None
        for place, line in numbered_lines(data, request.source):
            key, equals, value = line.partition("=")
            if found := re.match(r"frame:\s*(\d+)\s(?:.*pts_time:(-?\d+\.?\d*)$)?", line):
                if record:
                    yield record
                record = (place, found[1], {})
                times.append(float(found[2] or "nan"))
            elif record and equals:
                require_cells(request.source, 0, n_columns=len(record[2]))
                record[2][metric_name(key)] = value
            else:
                raise truncated(request.source, place)
        if record:
            yield record

    present: dict[str, None] = {}
    for _, _, scores in records():
        present |= dict.fromkeys(scores)
        require_cells(request.source, 0, len(times), len(present))
    filters = set(re.findall(rb"lavfi\.(\w+)\.", data[:4000]))
    headline = filters.pop().decode() if len(filters) == 1 else None
    clock = read_clock("pts_time", np.array(times))[0]
    parsed = collect(records(), request, headline, list(present))
    # Raw video is timed at 25 fps whatever its rate, so these times yield to `fps=`.
    step = np.diff(np.asarray(parsed[0][0].frame_numbers)).min(initial=np.inf)
    fps = clock.rate * step if clock and clock.rate and step > 0 else None
    return [[with_family(replace(series, fps=fps))] for (series,) in parsed]


def with_family(series: Series) -> Series:
    return replace(series, family="ssim") if series.metric in _SSIM_PLANES else series


def metric_name(key: str) -> str:
    """Name the metric of a key.

    ``lavfi.psnr.psnr.y`` is ``psnr_y`` and ``lavfi.ssim.All`` is ``All``, as in stats files.
    """
    return re.sub(r"^lavfi\.(psnr\.|xpsnr\.|ssim\.)?", "", key).replace(".", "_")
