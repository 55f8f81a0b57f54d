"""The raters and contents that would detect a difference between systems, from a pilot."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtr

from mosbounds.analyses.systems.result import SHOWN, Systems, SystemsByScale, parts_of
from mosbounds.base import Floats, InputError
from mosbounds.inference.systems.components import Components
from mosbounds.inference.systems.layout import group_total
from mosbounds.inference.systems.student import Error, Errors

MOST = 100_000  # raters, or contents
_STEPS = (1.1, 1.25, 1.5, 2, 3, 5, 10)  # contents to try, as multiples of the fewest
# Of the raters', the contents' and the residual mean square, which varies least.
_QUANTILES = [(np.arange(n) + 0.5) / n for n in (9, 9, 3)]
_FEWEST = 3


class Shares(NamedTuple):
    """The variance that one rater, one content and one vote each bring to a comparison."""

    rater: float
    content: float
    vote: float


def shares_of(variances: Components, settings: Mapping[str, Any]) -> Shares:
    """For an average pair, or for one system against a neutral vote."""
    v = variances.known
    own_content = v.content + v.content_by_system, v.residual + v.rater_by_content
    if settings["n_systems"] == 1:
        return Shares(v.rater + v.rater_by_system, *own_content)
    rest = own_content if settings["design"] == "nested" else (v.content_by_system, v.residual)
    return Shares(*(2 * each for each in (v.rater_by_system, *rest)))


def _is_separable(variances: Components, settings: Mapping[str, Any]) -> bool:
    """Whether the raters' share of the error can be told from the contents'."""
    enough = min(settings["n_raters"] or 0, settings["n_contents"]) > 1
    return enough and not np.isnan([variances.content_by_system, variances.residual]).any()


def error_shares(result: Systems) -> Shares | None:
    """The parts of the variance of a typical comparison in this very test. They sum to 1."""
    if not _is_separable(result.variances, result.settings):
        return None
    layout, sizes = result.layout, []
    for group in (layout.rater_by_system, layout.content_by_system, np.arange(len(layout.value))):
        sizes.append(np.mean(group_total(group) / group_total(layout.system)))
    parts = np.multiply(shares_of(result.variances, result.settings), sizes)
    return Shares(*(parts / parts.sum()).tolist()) if parts.any() else None


def gains_of_doubling(result: Systems, shares: Shares) -> list[float]:
    """The share by which twice the raters, and twice the contents, would narrow an interval."""
    counts = result.plain[["n_raters", "n_contents"]].median().clip(lower=2).to_numpy(dtype=float)

    def reach(factors: Floats) -> float:
        noise, (raters, contents) = shares.vote / factors.prod(), counts * factors - 1
        by_rater, by_content = np.array(shares[:2]) / factors + noise
        parts = (by_rater, raters), (by_content, contents), (noise, raters * contents)
        errors = Errors.two_way(*(Error(*map(np.array, each)) for each in parts))
        return float(errors.reach(result.settings["confidence_level"]))

    return [1 - reach(factors) / reach(np.ones(2)) for factors in 1 + np.eye(2)]


def _plausible(result: Systems) -> Components:
    """An interaction that a pilot is too small to see is not taken for 0.

    Each is the mean of a normal around its estimate, of which only the part above 0 is possible.
    """
    layout, variances, changes = result.layout, result.variances, {}
    for name in ("rater_by_system", "content_by_system"):
        cells, estimate = getattr(layout, name).max() + 1, getattr(variances, name)
        mean_square = estimate + variances.known.residual * cells / len(layout.value)
        if (error := mean_square * np.sqrt(2 / max(cells - layout.n_systems, 1))) > 0:
            ratio = estimate / error
            changes[name] = estimate + error * np.exp(-(ratio**2) / 2) / np.sqrt(2 * np.pi) / ndtr(
                ratio
            )
    return variances._replace(**changes)


def pilot_summaries(pilot: Systems | SystemsByScale) -> dict[str, dict[str, Any]]:
    """All that a plan needs, by scale, as the JSON result stores it."""
    return {
        name: {
            **part.settings,
            **_plausible(part)._asdict(),
            "resolved": part.pairs["difference"][part.pairs["verdict"].isin(SHOWN)].abs().tolist(),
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
        """Averaged over the mean squares that the analysis might find."""
        n, shares = self.n_votes(raters, contents), self.shares
        noise, by_rater, by_content = (
            shares.vote / n,
            shares.rater / raters,
            shares.content / contents,
        )
        freedoms = raters - 1, contents - 1, max(n - raters - contents + 1, 1)
        # Where raters hear different contents, each factor's effects add to the other's noise.
        from_raters, from_contents = np.array(shares[:2]) * (1 / n - 1 / (raters * contents))
        expected = (
            by_rater + noise + from_contents,
            by_content + noise + from_raters,
            noise + from_raters + from_contents,
        )
        draws = np.meshgrid(*(chdtri(f, q) / f for f, q in zip(freedoms, _QUANTILES, strict=True)))
        parts = [
            Error(v * x, np.array(f)) for v, x, f in zip(expected, draws, freedoms, strict=True)
        ]
        reach: Floats = Errors.two_way(*parts).reach(self.level)
        return float(
            ndtr((self.difference - reach) / np.sqrt(by_rater + by_content + noise + 1e-200)).mean()
        )


def _level(
    pilot: Mapping[str, Any], n_systems: int | None, difference: float, power: float
) -> float:
    """The confidence at which the adjustment leaves a real difference to be tested.

    It eases as other pairs are resolved: those that the pilot showed to be as far apart, or at the
    least those between one system that is ahead and all the others.
    """
    n, alpha = n_systems or pilot["n_systems"], 1 - pilot["confidence_level"]
    gaps = np.array([] if n_systems else pilot["resolved"]) / difference
    n_found = np.interp(gaps, [0.5, 1, 1.5], [0, power, 1]).sum()
    n_pairs, n_others = max(n * (n - 1) // 2, 1), max(n_found - power, power * (n - 2), 0)
    share = {
        "fdr": min((1 + n_others) / n_pairs, 1),
        "holm": 1 / max(n_pairs - n_others, 1),
        "none": 1,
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
    shares = shares_of(variances, pilot)
    test, counts = (
        _Test(shares, difference, _level(pilot, n_systems, difference, power), votes_per_item),
        range(_FEWEST, MOST),
    )

    def fewest(power_with: Any) -> int:
        return counts.start + bisect_left(counts, True, key=lambda x: power_with(x) >= power)

    least = fewest(partial(test.power, MOST))
    rows: dict[int, tuple[float, ...]] = {}
    for contents in dict.fromkeys(int(np.ceil(least * step)) for step in _STEPS):
        raters = fewest(partial(test.power, contents=contents))
        if max(raters, contents) < MOST and raters <= test.n_votes(raters, contents):
            votes = n * test.n_votes(raters, contents)
            row = raters, contents, votes, -(-votes // raters), test.power(raters, contents)
            rows.setdefault(raters, row)
    if not rows:
        raise InputError(
            f"No test of up to {MOST:,} raters and contents would detect {difference:g}."
        )
    return pd.DataFrame(
        rows.values(), columns=["raters", "contents", "votes", "votes_per_rater", "power"]
    )
