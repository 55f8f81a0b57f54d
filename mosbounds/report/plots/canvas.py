"""Axes, colours and labels shared by all plots."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mosbounds.report.text import printable

# Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#e69f00",
    "#cc79a7",
    "#56b4e9",
)
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
GREY, PALE = "#555555", "#d9d9d9"
WIDTH, FONT = 3.5, 7
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
_OURS = "mosbounds"


def detached_axes() -> Axes:
    """Axes that pyplot does not know, for a report."""
    return Figure(layout="constrained").add_subplot(gid=_OURS)


def canvas(ax: Axes | None, height: float = 2.6) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot(gid=_OURS)
    if ax.get_gid() == _OURS and isinstance(ax.figure, Figure):
        ax.figure.set_size_inches(WIDTH, height)
    ax.tick_params(labelsize=FONT, length=2)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def rows_canvas(ax: Axes | None, names: Sequence[object]) -> Axes:
    """One labelled row per name, the first on top."""
    ax = canvas(ax, max(1.6, 0.95 + 0.135 * len(names)))
    ax.set_yticks(range(len(names)), shortened(names), **AS_TEXT)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(axis="x", color="#eeeeee", linewidth=0.6)
    ax.set_axisbelow(True)
    ax.locator_params(axis="x", nbins=5)
    return ax


def shortened(names: Iterable[object], most: int = 24) -> list[str]:
    """Long names lose the ends they all share, then their middle.

    Those that would still look alike are numbered.
    """
    texts = [printable(name) for name in names]
    if len(set(texts)) > 1 and max(map(len, texts)) > most:
        texts = [
            text[::-1]
            for text in _without_shared_start([text[::-1] for text in _without_shared_start(texts)])
        ]
    short = [t if len(t) <= most else f"{t[: most // 2 - 1]}…{t[-most // 2 :]}" for t in texts]
    return [f"{t} ({i + 1})" if short.count(t) > 1 else t for i, t in enumerate(short)]


def _without_shared_start(texts: list[str]) -> list[str]:
    shared = sum(
        1 for _ in takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    )
    return ["…" + text[shared - 1 :] for text in texts] if shared > 5 else texts


def label_axes(ax: Axes, x: str, y: str = "") -> Axes:
    # Flush right, a long label grows toward the row names and not off the page.
    ax.set_xlabel(x, fontsize=FONT, loc="right" if len(x) > 22 and not y else "center", **AS_TEXT)
    ax.set_ylabel(y, fontsize=FONT, **AS_TEXT)
    return ax


def legend_above(ax: Axes, entries: Sequence[tuple[Any, str]], n_columns: int = 2) -> None:
    """Outside the data, and flush right, where long row names leave it room to grow."""
    legend = ax.legend(
        [handle for handle, _ in entries],
        ["-"] * len(entries),  # set below: matplotlib hides labels that start with an underscore
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=n_columns,
        fontsize=FONT,
        frameon=False,
        borderaxespad=0.1,
        handlelength=1.3,
        handletextpad=0.4,
        columnspacing=0.9,
        labelspacing=0.25,
    )
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=label, **AS_TEXT)
