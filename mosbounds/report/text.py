"""A view as a terminal table, CSV, JSON, Markdown or LaTeX. Users' text stays text in each."""

import io
import re
import textwrap
from collections.abc import Callable
from typing import Any

import pandas as pd

from mosbounds.base import require_choice
from mosbounds.report.view import View
from mosbounds.tables.saved_result import encode_result, records

WIDTH = 100
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def printable(text: object) -> str:
    """One line without control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))


def wrap(text: str) -> str:
    return textwrap.fill(printable(text), WIDTH, break_on_hyphens=False)


def numeric_columns(cells: pd.DataFrame) -> list[bool]:
    """Which columns to align right: never the names, which come first."""
    looks = [column.str.fullmatch(r"[-+<0-9.,%\[\] e]*").all() for _, column in cells.items()]
    return [False, *looks[1:]]


def _terminal_block(cells: pd.DataFrame) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for (name, column), is_number in zip(cells.items(), numeric_columns(cells), strict=True):
        is_short = is_number or column.str.len().max() <= 12
        side: Any = "right" if is_number else "left"
        stays_whole = bool(is_short and len(str(name)) <= 28)
        table.add_column(Text(printable(name)), justify=side, overflow="fold", no_wrap=stays_whole)
    for row in cells.itertuples(index=False):
        table.add_row(*(Text(printable(cell)) for cell in row))
    out = io.StringIO()
    Console(file=out, width=WIDTH, color_system=None, force_jupyter=False).print(table)
    return "\n".join(line.rstrip().replace("─", "-") for line in out.getvalue().splitlines())


def _terminal(view: View) -> str:
    cells = view.cells.drop(columns=list(view.not_in_terminal))
    cells = cells.replace(r"^([-+0-9.]+ \[[-+0-9.]+,) ", r"\1", regex=True)  # to fit the width
    # Texts can fold to about 22 characters; columns that still do not fit go into a further block.
    widths = [
        2 + max(min(len(str(name)), 28), min(column.str.len().max(), 99 if is_number else 22))
        for (name, column), is_number in zip(cells.items(), numeric_columns(cells), strict=True)
    ] if len(cells) else [0]  # fmt: skip
    blocks: list[list[int]] = [[0]]
    for position in range(1, len(widths)):
        if sum(widths[i] for i in [*blocks[-1], position]) - 2 > WIDTH:
            blocks.append([0])
        blocks[-1].append(position)
    parts = [
        "\n".join(map(wrap, [view.title, *view.context])),
        *(_terminal_block(cells.iloc[:, block]) for block in blocks if len(cells)),
        "\n".join(map(wrap, view.remarks)),
        wrap(view.finding),
    ]
    return "\n\n".join(filter(None, parts))


def _csv(view: View) -> str:
    def defused(value: Any) -> Any:
        is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return "'" + value if is_formula else value

    table = view.data.reset_index(allow_duplicates=True).astype(object).map(defused)
    return table.rename(columns=defused).to_csv(index=False, lineterminator="\n").rstrip("\n")


def _json(view: View) -> str:
    said = {"title": view.title, "finding": view.finding, "settings": dict(view.settings)}
    return encode_result(**said, notes=view.notes, table=records(view.data), **view.details())


def _escaped_rows(view: View, escape: Callable[[str], str]) -> list[list[str]]:
    rows = [view.cells.columns, *view.cells.itertuples(index=False)]
    return [[escape(printable(cell)) for cell in row] for row in rows]


def _markdown(view: View) -> str:
    def escape(text: str) -> str:
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return re.sub(r"[\\`*_\[\]|$~#]", r"\\\g<0>", text)

    header, *rows = _escaped_rows(view, escape)
    rule = ["--:" if is_number else ":--" for is_number in numeric_columns(view.cells)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    before, after = (
        [escape(printable(text)) for text in texts if text]
        for texts in ([" ".join([view.title, *view.context])], [*view.remarks, view.finding])
    )
    return "\n\n".join([*before, table, *after])


def _latex(view: View) -> str:
    escaped = _escaped_rows(view, lambda text: text.translate(str.maketrans(_LATEX)))
    header, *rows = (" & ".join(row) + r" \\" for row in escaped)
    columns = "".join("r" if is_number else "l" for is_number in numeric_columns(view.cells))
    comments = [f"% {printable(text)}" for text in (view.title, *view.context, *view.remarks)]
    body = [r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*comments, rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}"])


FORMATS = {"table": _terminal, "csv": _csv, "json": _json, "markdown": _markdown, "latex": _latex}


def render(view: View, format: str) -> str:
    require_choice("format", format, FORMATS)
    return FORMATS[format](view)
