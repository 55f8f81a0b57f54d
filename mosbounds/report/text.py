"""A view as a terminal table, CSV, JSON, Markdown or LaTeX. Users' text stays text in each."""

import io
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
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
    """Reduce a text to one line without control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(text))


def wrap(text: str) -> str:
    return textwrap.fill(printable(text), WIDTH, break_on_hyphens=False)


def numeric_columns(cells: pd.DataFrame) -> list[bool]:
    """Tell which columns to align right: never the names, which come first."""
    looks = [column.str.fullmatch(r"[-+<0-9.,%\[\] e*~]*").all() for _, column in cells.items()]
    return [False, *looks[1:]]


def _marked_rows(
    view: View, escape: Callable[[str], str], styles: Mapping[str, str]
) -> list[list[str]]:
    """Escape the cells, and style those that are marked.

    ``styles`` has a pattern for each mark, and under "" for the rest of such a column.
    """
    rows = [[escape(printable(cell)) for cell in row] for row in view.cells.itertuples(index=False)]
    for column in {column for _, column in view.marks}:
        for i, row in enumerate(rows):
            value, space, interval = row[column].partition(" ")
            row[column] = (
                styles.get(view.marks.get((i, column), ""), "{}").format(value) + space + interval
            )
    return rows


def _terminal_block(cells: pd.DataFrame) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for (name, column), is_number in zip(cells.items(), numeric_columns(cells), strict=True):
        is_short = is_number or column.str.len().max() <= 12
        side: Any = "right" if is_number else "left"
        stays_whole = bool(is_short and _width(name) <= 28)
        table.add_column(Text(name), justify=side, overflow="fold", no_wrap=stays_whole)
    for row in cells.itertuples(index=False):
        table.add_row(*(Text(printable(cell)) for cell in row))
    out = io.StringIO()
    Console(file=out, width=WIDTH, color_system=None, force_jupyter=False).print(table)
    return "\n".join(line.rstrip().replace("─", "-") for line in out.getvalue().splitlines())


def _width(heading: str) -> int:
    return max(map(len, heading.split("\n")))


def _blocks(cells: pd.DataFrame, groups: Sequence[str]) -> list[list[int]]:
    """Deal the columns into blocks that fit the terminal.

    Texts can fold to about 22 characters; columns that still do not fit get a further block.
    """
    widths = [
        2 + max(min(_width(name), 28), min(column.str.len().max(), 99 if is_number else 22))
        for (name, column), is_number in zip(cells.items(), numeric_columns(cells), strict=True)
    ]
    blocks = [[0]]
    for position in range(1, len(widths)):
        group = groups[position] if groups else ""
        fellows = [i for i in range(position, len(groups)) if group and groups[i] == group]
        starts = not group or groups[position - 1] != group
        needed = fellows if fellows and starts else [position]
        if sum(widths[i] for i in [*blocks[-1], *needed]) - 2 > WIDTH and len(blocks[-1]) > 1:
            blocks.append([0])
        blocks[-1].append(position)
    return blocks


def _terminal(view: View) -> str:
    names = list(map(printable, view.short_names))
    if view.groups:
        names = [
            f"{printable(group)}\n{name}" for group, name in zip(view.groups, names, strict=True)
        ]
    rows = _marked_rows(view, str, {"best": "{}*", "near": "{}~", "": "{} "})
    cells = pd.DataFrame(rows, columns=names, dtype=object).drop(columns=list(view.not_in_terminal))
    cells = cells.replace(
        r"^([-+0-9.]+[*~ ]? \[[-+0-9.]+,) ", r"\1", regex=True
    )  # to fit the width
    blocks = _blocks(cells, view.groups) if len(cells) else []
    for name in view.if_room:
        if len(blocks) > 1:
            blocks = _blocks(cells := cells.drop(columns=name), view.groups)
    parts = [
        "\n".join(map(wrap, [view.title, *view.context])),
        *(_terminal_block(cells.iloc[:, block]) for block in blocks),
        "\n".join(map(wrap, [*key_to_marks(view, "*", "~"), *view.remarks])),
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


def key_to_marks(view: View, best: str, near: str) -> list[str]:
    return (
        [f"{best}: the best. {near}: not significantly worse on new sources."] if view.marks else []
    )


def _markdown(view: View) -> str:
    def escape(text: str) -> str:
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return re.sub(r"[\\`*_\[\]|$~#]", r"\\\g<0>", text)

    header = [escape(printable(name)) for name in view.cells.columns]
    rows = _marked_rows(view, escape, {"best": "**{}**", "near": "{}†"})
    rule = ["--:" if is_number else ":--" for is_number in numeric_columns(view.cells)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    before, after = (
        [escape(printable(text)) for text in texts if text]
        for texts in (
            [" ".join([view.title, *view.context])],
            [*key_to_marks(view, "Bold", "†"), *view.remarks, view.finding],
        )
    )
    return "\n\n".join([*before, table, *after])


def _latex(view: View) -> str:
    def escape(text: str) -> str:
        return printable(text).translate(str.maketrans(_LATEX))

    rows = _marked_rows(view, escape, {"best": r"\textbf{{{}}}", "near": r"{}\rlap{{$^\dagger$}}"})
    above = [rf"\multicolumn{{{n}}}{{c}}{{{escape(group)}}}" for group, n in view.headings]
    header, lines = (
        [" & ".join(row) + r" \\" for row in each if row]
        for each in ([above, list(map(escape, view.short_names))], rows)
    )
    columns = "".join("r" if is_number else "l" for is_number in numeric_columns(view.cells))
    said = (view.title, *view.context, *key_to_marks(view, "Bold", "Dagger"), *view.remarks)
    body = [r"\hline", *header, r"\hline", *lines, r"\hline"]
    table = [rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}"]
    return "\n".join([*(f"% {printable(text)}" for text in said), *table])


FORMATS = {"table": _terminal, "csv": _csv, "json": _json, "markdown": _markdown, "latex": _latex}


def render(view: View, format: str) -> str:
    require_choice("format", format, FORMATS)
    return FORMATS[format](view)
