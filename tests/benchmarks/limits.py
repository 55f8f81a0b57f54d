"""The costliest files within the stated limits are read in 2 GB; larger ones are refused."""

import tempfile
import zipfile
from pathlib import Path

import numpy as np
import openpyxl

from mosbounds.tables.files import MAX_CELLS, MAX_ITEMS, MAX_LOG_BYTES, MAX_ROWS, MAX_TABLE_BYTES
from tests.benchmarks.scaling import measure

RNG = np.random.default_rng(0)


def _lines(path, head, line, n_lines, tail=""):
    with open(path, "w", encoding="utf-8") as file:
        file.write(head)
        file.writelines(map(line, range(n_lines - 2)))
        file.write(tail)


def _wide(path, n_raters, vote):
    def line(i):
        return f"😀{i}," + ",".join(map(vote, RNG.random(n_raters))) + "\n"

    header = "item," + ",".join(f"user{i}" for i in range(n_raters)) + "\n"
    _lines(path, header, line, min(MAX_CELLS // (n_raters + 1), MAX_ITEMS))


def _long(path):
    def line(i):
        return f"clip_{i // 2:030},listener{i % 997},{1 + 4 * RNG.random():.6f},{i}\n"

    _lines(path, "item,rater,vote,row\n", line, MAX_ROWS)


def _lists(path):
    _lines(path, "item,votes\n", lambda i: f"i{i},[{'3 4 ' * 50}5]\n", MAX_CELLS // 101)


def _records(path):
    line = '{{"item":"clip{0}","mos":3.{0}}},'.format
    _lines(path, "[", line, MAX_ITEMS, '{"item":"last","mos":3}]')


def _workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["item", "r1", "r2", "r3"])
    book.save(small := f"{path}.xlsx")
    row = '<row><c t="inlineStr"><is><t>i{0}</t></is></c>' + "<c><v>3.{0}</v></c>" * 3 + "</row>"
    rows = "".join(map(row.format, range(MAX_TABLE_BYTES // 140)))
    with zipfile.ZipFile(small) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(
                name, old.read(name).decode().replace("</sheetData>", f"{rows}</sheetData>")
            )


def _libvmaf(path):
    pad = " " * (MAX_LOG_BYTES // MAX_ROWS - 70)
    line = ('{{"frameNum":{0},"metrics":{{"vmaf":87.5,"x":nan}}}},' + pad).format
    _lines(path, '{"frames":[', line, MAX_ROWS, '{"frameNum":1999998,"metrics":{"vmaf":1}}]}')


def _frames(path):
    _lines(path, "frame,vmaf,psnr,ssim\n", "{0},90.{0:08},40.{0:08},0.9{0:08}\n".format, MAX_ROWS)


def _too_large(path):
    _lines(path, "item,r1,r2\n", "i{},3,4\n".format, 3 * MAX_ROWS)


VOTES, LOG = "mosbounds.noise_bounds(mosbounds.read_votes(path))", "pooling.read_log(path, 'vmaf')"
REFUSED = (
    "try: mosbounds.read_votes(path)\nexcept pooling.InputError as e: assert 'limit' in str(e)"
)
FILES = {
    "wide, whole votes": (lambda path: _wide(path, 99, lambda x: f"{1 + 4 * x:.0f}"), VOTES),
    "wide, all cells distinct": (lambda path: _wide(path, 7, lambda x: f"{1 + 4 * x:.12f}"), VOTES),
    "long": (_long, VOTES),
    "lists": (_lists, VOTES),
    "JSON records": (_records, "mosbounds.read_votes(path)"),
    "workbook": (_workbook, VOTES),
    "libvmaf JSON with nan": (_libvmaf, LOG),
    "table of frames": (_frames, LOG),
    "refused": (_too_large, REFUSED),
}


def largest_files():
    rows = []
    for name, (make, work) in FILES.items():
        with tempfile.TemporaryDirectory() as folder:
            make(path := Path(folder, "file"))
            seconds, peak = measure(f"path = {str(path)!r}", work)
            size = path.stat().st_size / 2**20
        measured = f"{peak:.0f} MB, {seconds:.0f} s"
        rows.append((f"At the limits: {name}, {size:.0f} MiB", measured, "2 GB", peak < 1900))
    return rows
