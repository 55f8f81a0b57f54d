"""Plots of vote noise and of raters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from mosbounds.analyses.noise_bounds import NoiseBounds, bounds_table
from mosbounds.base import require_result
from mosbounds.noise.binomial import Binomial
from mosbounds.noise.distributions import BinoMOS
from mosbounds.noise.expected_bounds import mse_bound, pcc_bound
from mosbounds.noise.floors import pcc_ceiling
from mosbounds.noise.scale import as_scale
from mosbounds.report.plots.canvas import (
    AS_TEXT,
    BLUE,
    FONT,
    GREEN,
    GREY,
    PALE,
    SKY,
    VERMILION,
    Canvas,
    shortened,
)
from mosbounds.votes.model_check import check_vote_model
from mosbounds.votes.recovery import Recovery
from mosbounds.votes.subjective_test import SubjectiveTest

_MOST_NAMED = 9


def ceiling_by_votes(
    bounds: NoiseBounds | None = None,
    *,
    n_votes: float = 24,
    scale: Sequence[float] = (1, 5),
    vote_var: float | None = None,
    rho: float | None = None,
    mos_mean: float | None = None,
    mos_var: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The PCC ceiling against votes per item, with a test marked: a real one, or a planned one.

    Parameters
    ----------
    bounds
        The result of ``noise_bounds``, for a real test.
    n_votes, scale, vote_var, rho, mos_mean, mos_var
        For a planned one, as in :func:`~mosbounds.pcc_bound`.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> ceiling_by_votes(n_votes=15).get_xlabel()
    'Votes per item'
    """
    require_result(bounds, (NoiseBounds, type(None)), "noise_bounds")
    ax = (canvas := Canvas(ax)).ax
    counted = bounds is None or not np.isnan(bounds.n_votes)
    here = n_votes if bounds is None else bounds.n_votes if counted else 1
    counts = np.geomspace(1 if counted else 0.1, max(here * 4, 100 if counted else 0), 200)
    if bounds is None:
        assumed: dict[str, Any] = {
            "vote_var": vote_var,
            "rho": rho,
            "mos_mean": mos_mean,
            "mos_var": mos_var,
        }
        floor = mse_bound(here, scale, **assumed)
        value = pcc_bound(here, scale, **assumed)
        quality_var = floor * value**2 / (1 - value**2) if value < 1 else 1.0
    else:
        floor, value, quality_var = bounds.mse, bounds.pcc, bounds.quality_var
        ax.vlines(here, bounds.pcc_low, bounds.pcc_high, color=VERMILION, linewidth=1)
    floors = floor * here / counts
    ax.plot(counts, pcc_ceiling(floors, floors + quality_var), color=BLUE, linewidth=1.2)
    label = f"this test: {value:.3f}" + (f" at {here:.4g} votes" if counted else "")
    canvas.plot(label, here, value, "o", VERMILION, 4)
    ax.set_xscale("log")
    ax.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    votes = "Votes per item" if counted else "Votes, as a multiple of this test's"
    return canvas.finish(votes, "PCC ceiling")


def ceilings(bounds: NoiseBounds, *, ax: Axes | None = None) -> Axes:
    """The three ceilings of a test's items by every method that its data allow.

    Parameters
    ----------
    bounds
        The result of ``noise_bounds``.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds
    >>> len(ceilings(mosbounds.noise_bounds(mosbounds.simulate_test())).get_yticks())
    4
    """
    require_result(bounds, NoiseBounds, "noise_bounds")
    groups = None if bounds._target.is_by_system else bounds._sources
    table = bounds_table(bounds.test, groups=groups, confidence_level=bounds.confidence_level)
    ax = (canvas := Canvas.of_rows(ax, list(table.index))).ax
    styles = {"pcc": (BLUE, "o"), "srcc": (VERMILION, "s"), "krcc": (GREEN, "^")}
    for shift, (name, (colour, marker)) in enumerate(styles.items(), start=-1):
        rows = np.arange(len(table)) + 0.22 * shift
        ax.hlines(rows, table[f"{name}_low"], table[f"{name}_high"], color=colour, linewidth=1)
        canvas.plot(name.upper(), table[name], rows, marker, colour, 3)
    return canvas.finish("Ceiling over single items", n_columns=3)


def vote_variance(
    test: SubjectiveTest | None = None, *, scale: Sequence[float] = (1, 5), ax: Axes | None = None
) -> Axes:
    """Each item's vote variance against its MOS, with BinoVotes' parabola and the fitted one.

    Parameters
    ----------
    test
        The result of :func:`~mosbounds.read_votes`.
    scale
        Without a test, the lowest and the highest vote.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds
    >>> vote_variance(mosbounds.simulate_test()).get_ylabel()
    'Vote variance'
    """
    canvas = Canvas(ax)
    scale = test.scale if test else as_scale(scale)
    scale.require_ends()
    along = np.linspace(scale.low, scale.high, 200)
    expected = Binomial(scale).variance(along)
    canvas.plot(f"BinoVotes, {scale.levels:g} levels", along, expected, "--", "black")
    if test:
        check = check_vote_model(test)
        points = (test.values("mos"), test.values("vote_var"))
        fitted = expected * check.height / check.binovotes_height
        canvas.plot(f"fitted, {check.effective_levels:.1f} levels", along, fitted, "-", VERMILION)
        canvas.name("items", canvas.ax.scatter(*points, 5, SKY, alpha=0.5, lw=0, rasterized=True))
        canvas.plot("bin means", check.table.index, check.table["observed"], "s", BLUE, 3)
    return canvas.finish("MOS", "Vote variance")


def binomos(
    source: BinoMOS | SubjectiveTest | None = None,
    *,
    n_votes: int = 24,
    scale: Sequence[float] = (1, 5),
    ax: Axes | None = None,
) -> Axes:
    """A ``BinoMOS`` distribution; or a test's MOS values beside BinoMOS for uniform quality.

    Parameters
    ----------
    source
        The distribution or the test. Without either, a poor, a middling and a good item are drawn.
    n_votes, scale
        For those three.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds
    >>> binomos(mosbounds.BinoMOS(quality=3.7, n_votes=8)).get_ylabel()
    'Probability'
    """
    ax = (canvas := Canvas(ax)).ax
    if isinstance(source, SubjectiveTest):
        return _observed_mos(canvas, source)
    if source is None:
        low, high, levels = as_scale(scale)
        qualities = low + (high - low) * np.array([0.15, 0.5, 0.85])
        source = BinoMOS(qualities, n_votes, (low, high), levels=round(levels))
    low, high, levels = source.scale
    values = np.linspace(low, high, int(source.n_votes.max() * (levels - 1)) + 1)
    means = np.ravel(source.mean())
    for i, masses in enumerate(source.pmf(values[:, None]).T):
        colour = (BLUE, VERMILION, GREEN)[i % 3]
        seen = masses > 1e-3 * masses.max()
        ax.vlines(values[seen], 0, masses[seen], color=colour, linewidth=0.7)
        label = f"mean {means[i]:.3g}" if i < _MOST_NAMED else ""
        canvas.plot(label, values[seen], masses[seen], "os^"[i % 3], colour, 2)
    ax.set_xlim(low - 0.03 * (high - low), high + 0.03 * (high - low))
    return canvas.finish(f"MOS of {source.n_votes.max():g} votes", "Probability", 3)


def _observed_mos(canvas: Canvas, test: SubjectiveTest) -> Axes:
    test.scale.require_ends()
    low, high, _ = test.scale
    edges = np.linspace(low, high, 17)
    shares = np.histogram(test.values("mos"), edges)[0] / len(test.items)
    canvas.name("this test", canvas.ax.stairs(shares, edges, fill=True, color=PALE))
    # Under uniform quality every possible MOS is equally likely, whatever the number of votes.
    canvas.name("BinoMOS, uniform quality", canvas.ax.hlines(1 / len(shares), low, high, BLUE))
    return canvas.finish("MOS", "Share of items")


def raters(recovery: Recovery, *, ax: Axes | None = None) -> Axes:
    """Each rater's inconsistency against bias. The least consistent one is named.

    Parameters
    ----------
    recovery
        The result of ``recover``.
    ax
        Where to draw; by default, a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import mosbounds
    >>> raters(mosbounds.recover(mosbounds.simulate_test(rater_bias=0.3))).get_xlabel()
    'Bias'
    """
    require_result(recovery, Recovery, "recover")
    ax, table = (canvas := Canvas(ax)).ax, recovery.raters
    ax.axvline(0, color=GREY, linewidth=0.5)
    for rejected, rows in table.groupby("rejected"):
        label, marker, colour = ("rejected", "x", VERMILION) if rejected else ("kept", "o", BLUE)
        canvas.plot(label, rows["bias"], rows["inconsistency"], marker, colour)
    if (worst := recovery.least_consistent) is not None:
        point = tuple(table.loc[worst, ["bias", "inconsistency"]])
        side = "right" if point[0] > (table["bias"].min() + table["bias"].max()) / 2 else "left"
        label = shortened([worst])[0]
        ax.annotate(label, point, (0, 4), "data", "offset points", ha=side, size=FONT, **AS_TEXT)
    ax.margins(y=0.12)
    return canvas.finish("Bias", "Inconsistency")
