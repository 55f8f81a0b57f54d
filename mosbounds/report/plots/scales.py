"""Plots of a scale from paired comparisons, and of the known tests."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from mosbounds.analyses.known_tests import known_tests
from mosbounds.base import require_choice, require_result
from mosbounds.noise.expected_bounds import pcc_bound
from mosbounds.report.plots.canvas import BLUE, COLOURS, GREY, Canvas
from mosbounds.votes.paired.scaling import ScaledPairs


def scores(test: ScaledPairs, source: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The conditions of one source (default: the first) on their scale, with intervals.

    Parameters
    ----------
    test
        The result of ``scale_pairs``.
    source
        Its name.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds
    >>> scores(mosbounds.scale_pairs(mosbounds.simulate_pairs())).get_xlabel()
    'JOD'
    """
    require_result(test, ScaledPairs, "scale_pairs")
    items = test.items
    if "src" in items:
        require_choice("source", source := source or items["src"].iloc[0], items["src"].unique())
        items = items[items["src"] == source]
    table = test.table.loc[items.index]
    rows = range(len(items))
    ax = (canvas := Canvas.of_rows(ax, list(items["condition"]))).ax
    ax.axvline(0, color=GREY, linewidth=0.5)
    ax.hlines(rows, table["mos_low"], table["mos_high"], color=BLUE, linewidth=1)
    canvas.plot(source or "", table["mos"], rows, "o", BLUE)
    return canvas.finish(test.settings["unit"])


def known_ceilings(name: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Public tests' PCC ceilings against their votes per item, with what BinoVotes predicts.

    Parameters
    ----------
    name
        One to mark.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> known_ceilings("nisqa").get_xlabel()
    'Votes per item'
    """
    ax = (canvas := Canvas(ax, 3.0)).ax
    table = known_tests()
    counts = np.geomspace(3, 1.3 * table["n_votes"].max(), 100)
    canvas.plot("BinoVotes, even quality on 1-5", counts, pcc_bound(counts), "-", GREY)
    for (kind, rows), colour, marker in zip(
        table.groupby("kind", sort=False), COLOURS, "os^D", strict=False
    ):
        canvas.plot(str(kind), rows["n_votes"], rows["pcc"], marker, colour, 3.2, hollow=True)
    if name:
        own = known_tests(name)
        canvas.plot(own.index[0], own["n_votes"], own["pcc"], "*", "black", 7)
    ax.set_xscale("log")
    ax.set_xticks([3, 10, 30, 100])
    ax.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    return canvas.finish("Votes per item", "PCC ceiling")
