"""The raters and contents that would detect a difference between systems, from a pilot."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtr

from mosbounds.analyses.systems.result import Systems, SystemsByScale, parts_of
from mosbounds.base import Floats, InputError
from mosbounds.base.variance import MostCautious, Variance
from mosbounds.inference.judge import NO_ADJUSTMENT, SIGNIFICANT
from mosbounds.inference.systems.components import Components
from mosbounds.inference.systems.layout import group_total

MOST = 100_000  # raters, or contents
_STEPS = (1.1, 1.25, 1.5, 2, 3, 5, 10)  # contents to try, as multiples of the fewest
# Of the raters', the contents' and the residual mean square, which varies least.
_QUANTILES = [(np.arange(n) + 0.5) / n for n in (9, 9, 3)]
_FEWEST = 3
_MARGIN = 0.3  # standard errors
_NEARLY_ALL = 0.8  # of the raters in each cell: the rest are missing by accident, not by design


class Shares(NamedTuple):
    """The variance that one rater, one content and one vote each bring to a comparison."""

    rater: float
    content: float
    vote: float


def shares_of(variances: Components, settings: Mapping[str, Any]) -> Shares:
    """Split the variance of an average pair's difference, or of one system against a
    neutral vote.
    """
    v = variances.known
    # Where contents are not shared, their main effects do not cancel.
    own_content, own_vote = v.content + v.content_by_system, v.residual + v.rater_by_content
    if settings["n_systems"] == 1:
        return Shares(v.rater + v.rater_by_system, own_content, own_vote)
    if settings["design"] == "nested":
        return Shares(2 * v.rater_by_system, 2 * own_content, 2 * own_vote)
    return Shares(2 * v.rater_by_system, 2 * v.content_by_system, 2 * v.residual)


def _is_separable(variances: Components, settings: Mapping[str, Any]) -> bool:
    """Tell whether the raters' share of the error can be separated from the contents'."""
    enough = min(settings["n_raters"] or 0, settings["n_contents"]) > 1
    return enough and not np.isnan([variances.content_by_system, variances.residual]).any()


def error_shares(result: Systems) -> Shares | None:
    """Return the parts of the variance of a typical comparison in this very test. They sum to 1."""
    if not _is_separable(result._variances, result.settings):
        return None
    layout, sizes = result._layout, []
    for group in (layout.rater_by_system, layout.content_by_system, np.arange(len(layout.value))):
        sizes.append(np.mean(group_total(group) / group_total(layout.system)))
    parts = np.multiply(shares_of(result._variances, result.settings), sizes)
    return Shares(*(parts / parts.sum()).tolist()) if parts.any() else None


def gains_of_doubling(result: Systems, shares: Shares) -> list[float]:
    """Return the share by which twice the raters, and twice the contents, would narrow
    an interval.
    """
    counts = result._plain[["n_raters", "n_contents"]].median().clip(lower=2).to_numpy(dtype=float)

    def half_width(factors: Floats) -> float:
        noise = shares.vote / factors.prod()
        raters, contents = counts * factors - 1
        by_rater, by_content = np.array(shares[:2]) / factors + noise
        variance = MostCautious.two_way(
            Variance(by_rater, raters),
            Variance(by_content, contents),
            Variance(noise, raters * contents),
        )
        return float(variance.half_width(result.settings.confidence_level))

    return [1 - half_width(factors) / half_width(np.ones(2)) for factors in 1 + np.eye(2)]


def _plausible(result: Systems) -> Components:
    """Raise the interactions' variances to what a plan should assume.

    An interaction that a pilot is too small to see is not taken for 0.

    Each is the mean of a normal around its estimate, of which only the part above 0 is possible. A
    part of its standard error is added, since too low a guess costs more power than too high a
    guess gains.
    """
    layout, variances, changes = result._layout, result._variances, {}
    for name in ("rater_by_system", "content_by_system"):
        cells = getattr(layout, name).max() + 1
        estimate = getattr(variances, name)
        mean_square = estimate + variances.known.residual * cells / len(layout.value)
        if (error := mean_square * np.sqrt(2 / max(cells - layout.n_systems, 1))) > 0:
            ratio = estimate / error
            by_truncation = np.exp(-(ratio**2) / 2) / np.sqrt(2 * np.pi) / ndtr(ratio)
            changes[name] = estimate + error * (by_truncation + _MARGIN)
    return variances._replace(**changes)


class Allocation(NamedTuple):
    """How a pilot's votes were dealt out. A cell is one system on one content.

    ``repeats`` is a rater's votes in a cell, as where it has several items. ``paired_share`` is the
    chance that a rater of one cell also judged that content under another given system.
    """

    repeats: float
    raters_per_cell: float
    paired_share: float

    @classmethod
    def of(cls, result: Systems) -> "Allocation":
        layout = result._layout
        n_entries = len(result._layout.value)
        others = np.mean(group_total(layout.rater_by_content) - 1) / max(layout.n_systems - 1, 1)
        return cls(
            repeats=float(result.test.values("n_votes").sum() / n_entries),
            raters_per_cell=n_entries / int(layout.content_by_system.max() + 1),
            paired_share=float(others) if layout.n_systems > 1 else 1.0,
        )

    @classmethod
    def from_counts(cls, table: pd.DataFrame) -> "Allocation":
        """Work it out as far as a table of systems shows it, for a stored result that has nothing
        more.
        """
        counts = table[["n_votes", "n_contents", "n_raters"]].astype(float)
        per_cell = counts["n_votes"].sum() / counts["n_contents"].sum()
        raters = min(per_cell, counts["n_raters"].mean())
        return cls(per_cell / raters, raters, raters / counts["n_raters"].max())


def stored_pilots(saved: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Read each scale's pilot from a JSON result.

    Its table's first column names the scale, if there are several.
    """
    table = pd.DataFrame(saved["table"])
    return {
        name: Allocation.from_counts(table[table.iloc[:, 0] == name] if name else table)._asdict()
        | pilot
        for name, pilot in saved["pilots"].items()
    }


def pilot_summaries(pilot: Systems | SystemsByScale) -> dict[str, dict[str, Any]]:
    """Gather all that a plan needs, by scale, as the JSON result stores it."""
    return {
        name: {
            **part.settings,
            **_plausible(part)._asdict(),
            **Allocation.of(part)._asdict(),
            "resolved": part.pairs["difference"][part.pairs["verdict"].isin(SIGNIFICANT)]
            .abs()
            .tolist(),
        }
        for name, part in parts_of(pilot).items()
    }


@dataclass(frozen=True)
class _Test:
    """One in which each content is judged under every system by the same raters."""

    shares: Shares
    difference: float
    level: float
    votes_per_item: int | None

    def n_votes(self, raters: int, contents: int) -> int:
        return contents * min(raters, self.votes_per_item or raters)

    def power(self, raters: int, contents: int) -> float:
        """Compute the power, averaged over the mean squares that the analysis might find."""
        n = self.n_votes(raters, contents)
        shares = self.shares
        noise = shares.vote / n
        by_rater = shares.rater / raters
        by_content = shares.content / contents
        dfs = raters - 1, contents - 1, max(n - raters - contents + 1, 1)
        # Where raters hear different contents, each factor's effects add to the other's noise.
        from_raters, from_contents = np.array(shares[:2]) * (1 / n - 1 / (raters * contents))
        expected = (
            by_rater + noise + from_contents,
            by_content + noise + from_raters,
            noise + from_raters + from_contents,
        )
        draws = np.meshgrid(*(chdtri(f, q) / f for f, q in zip(dfs, _QUANTILES, strict=True)))
        parts = [Variance(v * x, f) for v, x, f in zip(expected, draws, dfs, strict=True)]
        half_width: Floats = MostCautious.two_way(*parts).half_width(self.level)
        return float(
            ndtr(
                (self.difference - half_width) / np.sqrt(by_rater + by_content + noise + 1e-200)
            ).mean()
        )


def _level(
    pilot: Mapping[str, Any], n_systems: int | None, difference: float, power: float
) -> float:
    """Return the confidence at which the adjustment leaves a real difference to be tested.

    It eases as other pairs are resolved: those that the pilot showed to be as far apart, or at the
    least those between one system that is ahead and all the others.
    """
    n = n_systems or pilot["n_systems"]
    alpha = 1 - pilot["confidence_level"]
    gaps = np.array([] if n_systems else pilot["resolved"]) / difference
    n_found = np.interp(gaps, [0.5, 1, 1.5], [0, power, 1]).sum()
    n_pairs, n_others = max(n * (n - 1) // 2, 1), max(n_found - power, power * (n - 2), 0)
    share = {
        "fdr": min((1 + n_others) / n_pairs, 1),
        "holm": 1 / max(n_pairs - n_others, 1),
        NO_ADJUSTMENT: 1,
    }
    return 1 - alpha * share[pilot["adjust"]]


def plan_systems(
    pilot: Mapping[str, Any],
    difference: float,
    power: float,
    n_systems: int | None,
    votes_per_item: int | None,
) -> pd.DataFrame:
    variances = Components(*np.array([pilot[x] for x in Components._fields], dtype=float).tolist())
    if pilot["n_raters"] is None:
        raise InputError(
            "A plan needs a pilot with its raters' identities, to see how they differ."
        )
    if not _is_separable(variances, pilot):
        raise InputError(
            "This pilot cannot tell the raters' share of the error from the contents'. It needs "
            "several contents for each system, and several raters for each of those."
        )
    n = n_systems or pilot["n_systems"]
    allocation = Allocation(*(pilot[x] for x in Allocation._fields))
    level = _level(pilot, n_systems, difference, power)
    test = _Test(shares_of(variances, pilot), difference, level, votes_per_item)
    is_sparse = allocation.raters_per_cell < _NEARLY_ALL * pilot["n_raters"]
    if is_sparse and votes_per_item is None:
        test = replace(test, votes_per_item=max(round(allocation.raters_per_cell), 1))
        designs = _like_sparse_pilot(test, pilot, variances.known, n, power)
    else:
        designs = _paired_designs(test, power)
    rows = []
    for raters, contents, found in designs:
        votes = round(n * test.n_votes(raters, contents) * allocation.repeats)
        rows.append([raters, contents, votes, -(-votes // raters), found])
    if not rows:
        raise InputError(
            f"No test of up to {MOST:,} raters and contents would detect {difference:g}."
        )
    table = pd.DataFrame(rows, columns=["raters", "contents", "votes", "votes_per_rater", "power"])
    table.attrs = {"design": _in_words(test, allocation, is_as_pilot=votes_per_item is None)}
    return table


def _fewest(power_with: Callable[[int], float], power: float) -> int:
    counts = range(_FEWEST, MOST)
    return counts.start + bisect_left(counts, True, key=lambda x: power_with(x) >= power)


def _paired_designs(test: _Test, power: float) -> list[tuple[int, int, float]]:
    """List raters, contents and power: from the fewest contents that could do, to many more."""
    least = _fewest(partial(test.power, MOST), power)
    designs = {}
    for contents in dict.fromkeys(int(np.ceil(least * step)) for step in _STEPS):
        raters = _fewest(partial(test.power, contents=contents), power)
        is_new = raters not in designs
        if is_new and max(raters, contents) < MOST and raters <= test.n_votes(raters, contents):
            designs[raters] = raters, contents, test.power(raters, contents)
    return list(designs.values())


def _like_sparse_pilot(
    test: _Test, pilot: Mapping[str, Any], variances: Components, n_systems: int, power: float
) -> list[tuple[int, int, float]]:
    """List designs that are as sparse as the pilot's.

    Cells have as many raters as the pilot's, and a rater has as many cells, or half as many.
    """
    raters_per_cell = test.n_votes(MOST, 1)
    n_cells = pilot["n_contents"] * (1 if pilot["design"] == "nested" else pilot["n_systems"])
    load = n_cells * pilot["raters_per_cell"] / pilot["n_raters"]

    def design(load: float, contents: int) -> tuple[int, int, float]:
        raters = max(int(np.ceil(n_systems * raters_per_cell * contents / load)), _FEWEST)
        vote_share = test.shares.vote
        if pilot["n_systems"] > 1:
            # Where two systems have other raters, the raters' interactions cancel less and are
            # spread unevenly. Each rater's bias also costs one of their votes.
            unpaired = 1 - pilot["paired_share"]
            vote_share += unpaired * test.shares.rater * (1 - min(raters_per_cell / raters, 1))
            if pilot["design"] != "nested":
                vote_share += unpaired * 2 * variances.rater_by_content
            vote_share *= 1 + unpaired / max(load - 1, 1)
        own = replace(test, shares=test.shares._replace(vote=vote_share))
        return raters, contents, own.power(raters, contents)

    def smallest(load: float) -> tuple[int, int, float]:
        return design(load, _fewest(lambda contents: design(load, contents)[2], power))

    designs = map(smallest, (load, load / 2) if load > 2 * _FEWEST else (load,))
    return [found for found in dict.fromkeys(designs) if max(found[:2]) < MOST]


def _in_words(test: _Test, allocation: Allocation, is_as_pilot: bool) -> str:
    if test.votes_per_item and is_as_pilot:
        said = f"As in the pilot, {test.votes_per_item} raters judge each system on each content."
    else:
        who = test.votes_per_item or "all"
        said = f"Each content is judged under every system by {who} of the raters."
    if allocation.repeats > 1.05:
        said += (
            f" Each of them gives {allocation.repeats:.3g} votes there, as in the pilot, where a "
            "system has several items or repeats on a content."
        )
    return said
