"""From a file's bytes to a table: encodings, workbooks, .mat files and limits."""

import json
import tracemalloc

import numpy as np
import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.io import savemat

import pooling
from mosbounds.tables import files
from mosbounds.tables.sources import read_table
from pooling import InputError
from tests.files import LOGS, write


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"), min_size=1))
@example("item,r1\n" + "видео" + "1,3\n")
@example("Ã©")
def test_valid_utf8_is_read_as_utf8(text):
    for encoding in (None, "cp1251"):
        assert files.as_utf8(text.encode(), "a", encoding) == text.encode()
    assert files.as_utf8(text.encode("utf-16"), "a") == text.encode()


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("café €", None),
        ("видео", "cp1251"),
        ("映像", "shift-jis"),
        ("视频", "GBK"),
        ("é", "utf-16-le"),
    ],
)
def test_other_encodings(name, encoding):
    path = write("a.csv", f"clip,frame,vmaf\n{name},0,9\n{name},1,8\n".encode(encoding or "cp1252"))
    assert list(pooling.read_logs(path, encoding=encoding)) == [name]


def test_text_that_cannot_be_decoded_names_the_option():
    for encoding in (None, "nope", "utf-8"):
        with pytest.raises(InputError, match="encoding="):
            read_table(write("a.csv", b"item,mos\n\x81\x8d,3\n"), encoding=encoding)


def workbook(rows, change=lambda book: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book)
    book.save("a.xlsx")
    return "a.xlsx"


def test_merged_cells_and_hidden_sheets():
    def change(book):
        for cells in ("A1:C1", "B3:B4", "B5:B6"):
            book.active.merge_cells(cells)
        old = book.copy_worksheet(book.active)
        old.sheet_state, old.title, old["C3"] = "hidden", "old", 1

    rows = [["Title"], ["item", "src", "mos"], ["a", "x", 4], ["b", None, 2], ["c", "y", 3], ["d"]]
    path = workbook(rows, change)
    assert read_table(path).text("src").tolist() == list("xxyy")
    assert [read_table(path, sheet).numbers("mos")[0] for sheet in (None, "old")] == [4, 1]


def test_a_formula_without_a_value_is_not_a_missing_vote():
    with pytest.raises(InputError, match="cell B2: its formula was never calculated"):
        read_table(workbook([["item", "r1", "r2"], ["a", "=2+2", 3], ["b", 1, 2]]))


@pytest.mark.slow
@pytest.mark.parametrize("cell", ["XFD1", "XFD7"])
def test_a_stray_cell_does_not_widen_every_row(cell):
    rows = [["item", "mos"], *([f"i{i}", 3] for i in range(2000))]
    path = workbook(rows, lambda book: book.active.__setitem__(cell, "x"))
    tracemalloc.start()
    table, peak = read_table(path), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.cells.shape == (2000, 3) and peak < 20e6


def test_old_formats_say_how_to_save():
    with pytest.raises(InputError, match=r"Save it as \.xlsx"):
        read_table(write("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99)))
    with pytest.raises(InputError, match="-v7"):
        read_table(write("a.mat", b"MATLAB 7.3 MAT-file" + bytes(200)))


@pytest.mark.parametrize("compressed", [False, True])
def test_mat_files(compressed):
    names, votes = np.array(["a", "bb", "c"], dtype=object), [[1, 2, 3], [4, 5, 4]]
    variables = {
        "name": names,
        "data": {"mos": [[2.5], [3.5], [3.5]]},
        "rater": votes,
        "year": 2020,
    }
    savemat("a.mat", variables, do_compression=compressed)
    table = read_table("a.mat")
    assert table.cells.iloc[1].to_dict() == {"name": "bb", "mos": 3.5, "rater1": 2, "rater2": 5}
    assert "year" in table.notes[0]
    savemat("a.mat", {"mos": np.zeros(5_000_000)}, do_compression=compressed)
    with pytest.raises(InputError, match="limit of 32 MiB"):
        read_table("a.mat")


def test_a_list_of_names_and_scores_needs_no_header():
    table = read_table(write("a.txt", "a.mp4 3.5\nb.mp4 4\n"))
    assert table.cells.to_dict("list") == {"name": ["a.mp4", "b.mp4"], "score": ["3.5", "4"]}


def test_a_number_under_no_name_is_not_dropped():
    with pytest.raises(InputError, match=r"line 2: 3 cells.*decimal comma"):
        pooling.read_log(write("a.csv", "Frame,vmaf,\n0,91,750000,\n1,80,900000,\n"))


@pytest.mark.parametrize("content", [*LOGS.values(), json.dumps([{"item": "a", "q": 1}] * 4)])
def test_every_format_has_a_limit_on_its_frames(content, monkeypatch):
    monkeypatch.setattr(files, "MAX_ROWS", 3)
    with pytest.raises(InputError, match="limit of 3 rows or frames"):
        pooling.read_logs(write("a.log", content))
