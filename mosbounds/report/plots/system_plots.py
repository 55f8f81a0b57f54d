"""Plots of a comparison of systems."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from mosbounds.analyses.systems.result import Systems, SystemsByScale, parts_of
from mosbounds.base import require_result
from mosbounds.report.plots.canvas import COLOURS, FONT, GREY, Canvas, offset_in_row, shortened

_MOST_LETTERS = 8  # beside a row


def systems(result: Systems | SystemsByScale, *, ax: Axes | None = None) -> Axes:
    """Each system's MOS, with its intervals for new contents (thin) and for these (thick).

    Parameters
    ----------
    result
        The result of ``compare_systems``.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds
    >>> systems(mosbounds.compare_systems(mosbounds.simulate_systems())).get_xlabel()
    'MOS'
    """
    require_result(result, (Systems, SystemsByScale), "compare_systems")
    parts = parts_of(result)
    names = list(dict.fromkeys(name for part in parts.values() for name in part.table.index))
    ax = (canvas := Canvas.of_rows(ax, names, 0.065 + 0.07 * len(parts))).ax
    looks = zip(parts.values(), shortened(parts, 12), cycle(COLOURS), cycle("osD^vP"), strict=False)
    for k, (part, label, colour, marker) in enumerate(looks):
        table = part.table.reindex(names)
        rows = np.arange(len(names)) + offset_in_row(k, len(parts))
        for ends, width, kind in (("mos", 0.8, "new contents"), ("here", 2.4, "these contents")):
            low, high = table[f"{ends}_low"], table[f"{ends}_high"]
            lines = ax.hlines(rows, low, high, color=colour, linewidth=width)
            canvas.name(kind * (len(parts) == 1 and bool(low.notna().any())), lines)
        canvas.plot(label, table["mos"], rows, marker, colour, hollow=True)
        if (neutral := part.settings["against"]) is not None:
            ax.axvline(neutral, color=GREY, linewidth=0.5)
    letters = table["letters"]
    if len(parts) == 1 and len(names) > 1 and letters.str.len().max() <= _MOST_LETTERS:
        beside = ax.secondary_yaxis("right")
        beside.set_yticks(range(len(names)), list(letters), fontsize=FONT)
        beside.tick_params(length=0)
        beside.spines["right"].set_visible(False)
    return canvas.finish("MOS", n_columns=3)


def variance_components(result: Systems | SystemsByScale, *, ax: Axes | None = None) -> Axes:
    """The share of a vote's variance that comes from raters, contents and their interactions.

    Parameters
    ----------
    result
        The result of ``compare_systems``.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds
    >>> result = mosbounds.compare_systems(mosbounds.simulate_systems())
    >>> len(variance_components(result).get_yticks())
    6
    """
    require_result(result, (Systems, SystemsByScale), "compare_systems")
    parts = parts_of(result)
    shares = result.components["share"].to_numpy().reshape(len(parts), -1)
    is_known = ~np.isnan(shares).all(axis=0)
    names = next(iter(parts.values())).components.index[is_known].str.replace("_", " ")
    canvas = Canvas.of_rows(ax, list(names), 0.1 + 0.06 * len(parts))
    for k, (label, colour) in enumerate(zip(shortened(parts, 12), cycle(COLOURS), strict=False)):
        rows = np.arange(len(names)) + offset_in_row(k, len(parts))
        height = 0.7 / len(parts)
        canvas.name(label, canvas.ax.barh(rows, 100 * shares[k, is_known], height, color=colour))
    return canvas.finish("Share of a vote's variance, %", n_columns=3)
