"""The plot of a test's reliability."""

from matplotlib.axes import Axes

from mosbounds.analyses.reliability.reliability import Reliability
from mosbounds.base import require_result
from mosbounds.report.plots.canvas import BLUE, GREEN, GREY, Canvas

_KINDS = {
    "single votes": (r"icc\d$|alpha", "o", BLUE),
    "the MOS": (r"icc\dk|split", "s", GREEN),
    "vote spread": ("sos", "D", GREY),
}


def rater_agreement(result: Reliability, *, ax: Axes | None = None) -> Axes:
    """Each coefficient of agreement between raters, with its interval.

    Parameters
    ----------
    result
        The result of ``reliability``.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds
    >>> result = mosbounds.reliability(mosbounds.simulate_test(), groups="none")
    >>> len(rater_agreement(result).get_yticks())
    10
    """
    require_result(result, Reliability, "reliability")
    table = result.table.dropna(subset="value").reset_index()
    canvas = Canvas.of_rows(ax, list(table["coefficient"]))
    for label, (pattern, marker, colour) in _KINDS.items():
        if len(rows := table[table["coefficient"].str.match(pattern)]):
            canvas.ax.hlines(rows.index, rows["low"], rows["high"], color=colour, linewidth=1)
            canvas.plot(label, rows["value"], rows.index, marker, colour)
    canvas.ax.set_xlim(max(min([0, *table["low"].dropna()]), -1), 1.02)
    return canvas.finish("Value", n_columns=3)
