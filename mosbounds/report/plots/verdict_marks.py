"""How a verdict looks in a plot."""

from typing import Any

import numpy as np

from mosbounds.report.plots.canvas import (
    BLUE,
    GREY,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    Canvas,
)

# Shape repeats what colour says, for print in grey.
VERDICTS = {
    "better": ("^", BLUE),
    "better here": ("^", SKY),
    "unresolved": ("o", ORANGE),
    "equivalent": ("P", PURPLE),
    "within noise": ("x", GREY),
    "worse here": ("v", VERMILION),
    "worse": ("v", VERMILION),
    "baseline": ("s", "black"),
    "identical": ("D", GREY),
}


def answers_in(table: Any) -> Any:
    """Pick the verdict on new sources or, where that is open, the one on these."""
    is_here = (table["verdict"] == "unresolved") & table["verdict_here"].isin(["better", "worse"])
    return table["verdict"].where(~is_here, table["verdict_here"] + " here")


def mark(canvas: Canvas, answer: str, x: Any, y: Any, size: float = 3.5) -> None:
    canvas.plot(answer, x, y, *VERDICTS[answer], size, hollow=answer.endswith(" here"))


def draw_intervals(canvas: Canvas, table: Any, column: str, width: float = 1) -> None:
    for answer, (_, colour) in VERDICTS.items():
        if (rows := np.flatnonzero(answers_in(table) == answer)).size:
            value, low, high = (table[column + end].iloc[rows] for end in ("", "_low", "_high"))
            canvas.ax.hlines(rows, low, high, color=colour, linewidth=width, zorder=2)
            mark(canvas, answer, value, rows, 3 + width)
