"""What is said about a result, before any format is chosen."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Figure(NamedTuple):
    """``draw`` takes the axes, or None for a new figure, and returns them."""

    caption: str
    draw: Callable[[Any], Any]


@dataclass
class View:
    """``data`` is unrounded, for programs. ``cells`` is text for people, with names first.

    ``context`` stands above the table, ``remarks`` below it; ``notes`` say how inputs were read.
    """

    title: str
    data: pd.DataFrame
    cells: pd.DataFrame
    finding: str = ""
    context: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    notes: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    details: Callable[[], Mapping[str, Any]] = dict  # more for JSON
    not_in_terminal: tuple[str, ...] = ()
    methods: str = ""
    figures: list[Figure] = field(default_factory=list)
    inputs: tuple[str, ...] = ()


def number(value: Any, pattern: str = ".3f") -> str:
    if pd.isna(value):
        return "-"
    text = format(value, pattern)
    return text.replace("-", "+" if "+" in pattern else "") if not text.strip("-0.%") else text


def with_interval(
    table: pd.DataFrame, name: str, pattern: str, ends: str | None = None
) -> list[str]:
    ends = ends or pattern
    rows = table[[name, f"{name}_low", f"{name}_high"]].to_numpy(dtype=float)
    cells = (f"{number(x, pattern)} [{number(a, ends)}, {number(b, ends)}]" for x, a, b in rows)
    return ["-" if np.isnan(row[0]) else cell for row, cell in zip(rows, cells, strict=True)]


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value)


def plain_cells(table: pd.DataFrame, pattern: str = ".4f") -> pd.DataFrame:
    def cell(value: Any) -> str:
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        return number(value, pattern) if isinstance(value, float) or pd.isna(value) else str(value)

    return table.reset_index(allow_duplicates=True).astype(object).map(cell)


def plain_view(title: str, table: pd.DataFrame, **more: Any) -> View:
    return View(title, table, plain_cells(table), **more)


def marked(names: Iterable[str], reversed_names: Collection[str]) -> list[str]:
    """The mark is part of the name, so that it reaches every table and plot that shows it."""
    return [f"{name} (reversed)" if name in reversed_names else name for name in names]


def in_words(names: list[str], most: int = 3) -> str:
    names = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else names
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def parameter_remarks(rules: Mapping[str, str]) -> list[str]:
    spelled = [label for name, label in rules.items() if label != name]
    return [f"Parameters: {'; '.join(spelled)}."] if spelled else []


def row_remarks(notes: pd.Series) -> list[str]:
    """Rows that share a note are listed together."""
    noted = notes[notes != ""]
    alike = noted.groupby(noted, sort=False)
    return [f"{', '.join(map(str, rows.index))}: {note}" for note, rows in alike]
