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
from mosbounds.noise.expected_bounds import pcc_bound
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
    canvas,
    label_axes,
    legend_above,
    rows_canvas,
    shortened,
)
from mosbounds.votes.model_check import check_vote_model
from mosbounds.votes.recovery import Recovery
from mosbounds.votes.subjective_test import SubjectiveTest


def ceiling_by_votes(
    bounds: NoiseBounds | None = None,
    *,
    n_votes: float = 24,
    scale: Sequence[float] = (1, 5),
    vote_var: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The PCC ceiling against votes per item, with a test marked: a real one, or a planned one.

    >>> ceiling_by_votes(n_votes=15).get_xlabel()
    'Votes per item'
    """
    require_result(bounds, (NoiseBounds, type(None)), "noise_bounds")
    ax, counted = canvas(ax), bounds is None or not np.isnan(bounds.n_votes)
    here = n_votes if bounds is None else bounds.n_votes if counted else 1
    counts = np.geomspace(1 if counted else 0.1, max(here * 4, 100 if counted else 0), 200)
    if bounds is None:
        *curve, value = pcc_bound([*counts, here], scale, vote_var=vote_var)
    else:
        floors, value = bounds.mse * here / counts, bounds.pcc
        curve = list(pcc_ceiling(floors, floors + bounds.quality_var))
        ax.vlines(here, bounds.pcc_low, bounds.pcc_high, color=VERMILION, linewidth=1)
    ax.plot(counts, curve, color=BLUE, linewidth=1.2)
    (dot,) = ax.plot(here, value, "o", color=VERMILION, markersize=4)
    ax.set_xscale("log")
    ax.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    legend_above(
        ax, [(dot, f"this test: {value:.3f}" + (f" at {here:.4g} votes" if counted else ""))]
    )
    return label_axes(
        ax, "Votes per item" if counted else "Votes, as a multiple of this test's", "PCC ceiling"
    )


def ceilings(bounds: NoiseBounds, *, ax: Axes | None = None) -> Axes:
    """The three ceilings of a test's items by every method that its data allow.

    >>> import mosbounds
    >>> len(ceilings(mosbounds.noise_bounds(mosbounds.simulate_test())).get_yticks())
    4
    """
    require_result(bounds, NoiseBounds, "noise_bounds")
    table = bounds_table(bounds.test, confidence_level=bounds.confidence_level)
    ax, entries = rows_canvas(ax, list(table.index)), []
    styles = {"pcc": (BLUE, "o"), "srcc": (VERMILION, "s"), "krcc": (GREEN, "^")}
    for shift, (name, (colour, marker)) in enumerate(styles.items(), start=-1):
        rows = np.arange(len(table)) + 0.22 * shift
        ax.hlines(rows, table[f"{name}_low"], table[f"{name}_high"], color=colour, linewidth=1)
        entries.append(
            (ax.plot(table[name], rows, marker, color=colour, markersize=3)[0], name.upper())
        )
    legend_above(ax, entries, 3)
    return label_axes(ax, "Ceiling over single items")


def vote_variance(
    test: SubjectiveTest | None = None, *, scale: Sequence[float] = (1, 5), ax: Axes | None = None
) -> Axes:
    """Each item's vote variance against its MOS, with BinoVotes' parabola and the fitted one.

    >>> import mosbounds
    >>> vote_variance(mosbounds.simulate_test()).get_ylabel()
    'Vote variance'
    """
    ax, scale = canvas(ax), test.scale if test else as_scale(scale)
    along = np.linspace(scale.low, scale.high, 200)
    expected = Binomial(scale).variance(along)
    (model,) = ax.plot(along, expected, "--", color="black", linewidth=1)
    entries: list[Any] = [(model, f"BinoVotes, {scale.levels:g} levels")]
    if test:
        check, items = check_vote_model(test), test.items
        dots = ax.scatter(
            items["mos"],
            items["vote_var"],
            s=5,
            color=SKY,
            alpha=0.5,
            linewidths=0,
            rasterized=True,
        )
        (fitted,) = ax.plot(
            along, expected * check.height / check.binovotes_height, color=VERMILION
        )
        (bins,) = ax.plot(check.table["observed"], "s", color=BLUE, markersize=3)
        entries += [
            (fitted, f"fitted, {check.effective_levels:.1f} levels"),
            (dots, "items"),
            (bins, "bin means"),
        ]
    legend_above(ax, entries)
    return label_axes(ax, "MOS", "Vote variance")


def binomos(
    source: BinoMOS | SubjectiveTest | None = None,
    *,
    n_votes: int = 24,
    scale: Sequence[float] = (1, 5),
    ax: Axes | None = None,
) -> Axes:
    """A ``BinoMOS`` distribution; or a test's MOS values beside BinoMOS for uniform quality.

    With no source, the MOS of ``n_votes`` votes is drawn for a poor, a middling and a good item.

    >>> import mosbounds
    >>> binomos(mosbounds.BinoMOS(quality=3.7, n_votes=8)).get_ylabel()
    'Probability'
    """
    ax = canvas(ax)
    if isinstance(source, SubjectiveTest):
        return _observed_mos(ax, source)
    if source is None:
        low, high, levels = as_scale(scale)
        qualities = low + (high - low) * np.array([0.15, 0.5, 0.85])
        source = BinoMOS(qualities, n_votes, (low, high), levels=round(levels))
    low, high, levels = source.scale
    values = np.linspace(low, high, int(source.n_votes.max() * (levels - 1)) + 1)
    entries = []
    for i, (masses, mean) in enumerate(
        zip(source.pmf(values[:, None]).T, np.ravel(source.mean()), strict=True)
    ):
        colour, marker = (BLUE, VERMILION, GREEN)[i % 3], "os^"[i % 3]
        seen = masses > 1e-3 * masses.max()
        ax.vlines(values[seen], 0, masses[seen], color=colour, linewidth=0.7)
        entries.append(
            (
                ax.plot(values[seen], masses[seen], marker, color=colour, markersize=2)[0],
                f"mean {mean:.3g}",
            )
        )
    ax.set_xlim(low - 0.03 * (high - low), high + 0.03 * (high - low))
    legend_above(ax, entries[:9], 3)
    return label_axes(ax, f"MOS of {source.n_votes.max():g} votes", "Probability")


def _observed_mos(ax: Axes, test: SubjectiveTest) -> Axes:
    low, high, _ = test.scale
    edges = np.linspace(low, high, 17)
    shares = np.histogram(test.values("mos"), edges)[0] / len(test.items)
    entries: list[Any] = [(ax.stairs(shares, edges, fill=True, color=PALE), "this test")]
    # Under uniform quality every possible MOS is equally likely, whatever the number of votes.
    entries.append((ax.hlines(1 / len(shares), low, high, color=BLUE), "BinoMOS, uniform quality"))
    legend_above(ax, entries)
    return label_axes(ax, "MOS", "Share of items")


def raters(recovery: Recovery, *, ax: Axes | None = None) -> Axes:
    """Each rater's inconsistency against bias. The least consistent one is named.

    >>> import mosbounds
    >>> raters(mosbounds.recover(mosbounds.simulate_test(rater_bias=0.3))).get_xlabel()
    'Bias'
    """
    require_result(recovery, Recovery, "recover")
    ax, table, entries = canvas(ax), recovery.raters, []
    ax.axvline(0, color=GREY, linewidth=0.5)
    for rejected, label, colour, marker in (
        (False, "kept", BLUE, "o"),
        (True, "rejected", VERMILION, "x"),
    ):
        if len(rows := table[table["rejected"] == rejected]):
            (dots,) = ax.plot(
                rows["bias"], rows["inconsistency"], marker, color=colour, markersize=3.5
            )
            entries.append((dots, label))
    if recovery.least_consistent is not None:
        worst = table.loc[recovery.least_consistent]
        on_the_right = worst["bias"] > (table["bias"].min() + table["bias"].max()) / 2
        ax.annotate(
            shortened([worst.name])[0],
            (worst["bias"], worst["inconsistency"]),
            xytext=(0, 4),
            textcoords="offset points",
            ha="right" if on_the_right else "left",
            fontsize=FONT,
            **AS_TEXT,
        )
    ax.margins(y=0.12)
    legend_above(ax, entries)
    return label_axes(ax, "Bias", "Inconsistency")
