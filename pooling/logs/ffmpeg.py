"""ffmpeg's psnr, ssim and xpsnr stats files, and what its metadata filter prints."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pooling.logs.records import Record, collect, numbered_lines, truncated, with_same_fields
from pooling.logs.request import Parsed, Request

_FIELD = re.compile(r"(XPSNR )?(\w+):\s*(\S+)")
_SSIM_PLANES = ("All", "Y", "U", "V", "R", "G", "B", "dB")


def read_stats(data: bytes, request: Request) -> Parsed:
    def records() -> Iterator[Record]:
        for place, line in numbered_lines(data, request.source):
            if line.startswith(("psnr_log_version", "XPSNR average", "#")):
                continue
            scores = {
                f"xpsnr_{name}" if is_xpsnr else name: value
                for is_xpsnr, name, value in _FIELD.findall(line)
            }
            if "n" not in scores:
                raise truncated(request.source, place)
            yield place, scores.pop("n"), scores

    head = data[:2000]
    headline = "xpsnr" if b"XPSNR" in head else "ssim" if b"All:" in head else "psnr"
    return _collect(records(), request, headline)


def read_metadata(data: bytes, request: Request) -> Parsed:
    def records() -> Iterator[Record]:
        record: tuple[str, str, dict[str, str]] | None = None
        for place, line in numbered_lines(data, request.source):
            key, equals, value = line.partition("=")
            if found := re.match(r"frame:\s*(\d+)\s", line):
                if record:
                    yield record
                record = (place, found[1], {})
            elif record and equals:
                record[2][_metric_name(key)] = value
            else:
                raise truncated(request.source, place)
        if record:
            yield record

    filters = set(re.findall(rb"lavfi\.(\w+)\.", data[:4000]))
    headline = filters.pop().decode() if len(filters) == 1 else None
    return _collect(records(), request, headline)


def _collect(records: Iterator[Record], request: Request, headline: str | None) -> Parsed:
    parsed = collect(with_same_fields(records, request.source), request, headline)
    return [
        [replace(series, family="ssim") if series.metric in _SSIM_PLANES else series]
        for (series,) in parsed
    ]


def _metric_name(key: str) -> str:
    """``lavfi.psnr.psnr.y`` is ``psnr_y`` and ``lavfi.ssim.All`` is ``All``, as in stats files."""
    return re.sub(r"^lavfi\.(psnr\.|xpsnr\.|ssim\.)?", "", key).replace(".", "_")
