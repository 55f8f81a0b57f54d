"""The per-frame statistics of x264, x265 and SVT-AV1, put into display order."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mosbounds.base import InputError
from pooling.logs.records import Record, collect, numbered_lines, truncated, with_same_fields
from pooling.logs.request import Parsed, Request

X264_FRAME = r"frame= *(\d+) QP=([\d.]+) NAL=\d Slice:\w Poc:(-?\d+)"
_X265_METRICS = {
    **{f"{plane} PSNR": f"psnr_{plane.lower()}" for plane in ("Y", "U", "V", "YUV")},
    "SSIM": "ssim_y",
    "SSIM(dB)": "ssim_db",
    "VMAF Frame Score": "vmaf",
    "QP": "qp",
    "Bits": "bits",
}


def read_x264(data: bytes, request: Request) -> Parsed:
    """Read the output of ``x264 --verbose --psnr --ssim``."""
    if not re.search(rb"kb/s:[\d.]+\s", data):
        raise truncated(request.source, "after the last frame")

    def frames() -> Iterator[tuple[str, Record]]:
        for place, line in numbered_lines(data, request.source):
            if found := re.search(X264_FRAME, line):
                scores = {"qp": found[2]}
                for metric, planes in re.findall(r"(PSNR|SSIM)((?: +[YUV]: *\S+)+)", line):
                    pairs = re.findall(r"([YUV]): *(\S+)", planes)
                    scores |= {f"{metric}_{plane}".lower(): value for plane, value in pairs}
                yield found[1], (place, found[3], scores)

    return _in_display_order(frames(), request)


def read_x265(data: bytes, request: Request) -> Parsed:
    """Read the file of ``x265 --csv FILE --csv-log-level 1``."""

    def frames() -> Iterator[tuple[str, Record]]:
        lines = numbered_lines(data, request.source)
        header = [name.strip() for name in next(lines)[1].split(",")]
        is_summary = False
        for place, line in lines:
            cells = dict(zip(header, map(str.strip, line.split(",")), strict=False))
            is_summary |= line == "Summary"
            if cells.get("Type", "").endswith("-SLICE") and "List 0" in cells:  # past the scores
                scores = {name: cells[key] for key, name in _X265_METRICS.items() if key in cells}
                yield cells["Encode Order"], (place, cells["POC"], scores)
            elif not is_summary:
                raise truncated(request.source, place)

    return _in_display_order(frames(), request)


def read_svt_av1(data: bytes, request: Request) -> Parsed:
    """Read the file of ``SvtAv1EncApp --enable-stat-report 1 --stat-file FILE``, in
    display order.
    """
    if b"SUMMARY" not in data:
        raise truncated(request.source, "after the last frame")

    def records() -> Iterator[Record]:
        for place, line in numbered_lines(data, request.source):
            if found := re.match(r"Picture Number: *(\d+)", line):
                fields = re.findall(r"(PSNR|MSE|SSIM)-([YUV]): *([^\s,]+)", line)
                yield place, found[1], {f"{a}_{b}".lower(): value for a, b, value in fields}

    return collect(with_same_fields(records(), request.source), request, "psnr_y")


def _in_display_order(frames: Iterator[tuple[str, Record]], request: Request) -> Parsed:
    """Sort the frames into display order.

    Each frame comes with its place in coding order, and is numbered by its picture order count.

    That count starts again from 0 at each IDR frame.
    """

    def records() -> Iterator[Record]:
        for expected, (coded, record) in enumerate(frames):
            if coded != str(expected):
                raise InputError(
                    f"{request.source}, {record[0]}: frame {coded} stands where frame {expected} "
                    "should. Keep one whole run of one clip in a log."
                )
            yield record

    parsed = collect(with_same_fields(records(), request.source), request, "psnr_y")
    counts = np.asarray(parsed[0][0].frame_numbers)
    order = np.lexsort([counts, np.cumsum(counts == 0)])
    return [[replace(x, values=x.values[order], frame_numbers=None)] for (x,) in parsed]
