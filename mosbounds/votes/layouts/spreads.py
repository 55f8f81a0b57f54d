"""The spread beside a MOS: whose it is, what it really measures, and whether that can be so."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from mosbounds.base import Floats, InputError, option
from mosbounds.noise.scale import Scale
from mosbounds.tables.table import Table
from mosbounds.votes.layouts.whole_votes import common_count, fits_whole_votes

_Z = float(ndtri(0.975))
# What a spread can be, by the option that names it. The first of each is the usual one.
KINDS = {
    "sd": ("sd", "sd over N"),
    "variance": ("variance", "variance over N"),
    "stderr": ("standard error",),
    "ci": ("z-based 95% CI", "t-based 95% CI"),
}
OF_A_VOTE = (*KINDS["sd"], *KINDS["variance"])
_ROUNDING = 0.0125  # of the scale's span: 0.05 on 1-5, as in a table with one decimal
# Vote variance as a share of the most that the MOS allows. Public tests have 0.04 to 0.25.
_PLAUSIBLE, _POSSIBLE = 0.02, 0.001
_MOST_VOTES = 1000  # per item, where the count is unknown


@dataclass(frozen=True)
class Spread:
    """``role`` is what its name or an option claims. An interval's ends are one spread."""

    column: str
    role: str
    values: Floats
    rounding: float
    is_given: bool


@dataclass(frozen=True)
class Summary:
    """``n_votes`` is NaN where unknown."""

    table: Table
    mos: Floats
    n_votes: Floats
    scale: Scale

    @property
    def is_counted(self) -> bool:
        return not np.isnan(self.n_votes).any()

    def variance(self, values: Floats, kind: str) -> Floats:
        """Of a vote; but without counts, a standard error or an interval gives that of the MOS."""
        n = self.n_votes if self.is_counted else np.ones(len(values))
        freedom = np.maximum(n - 1, 1)
        if kind.endswith("CI"):
            return n * (values / (stdtrit(freedom, 0.975) if kind.startswith("t") else _Z)) ** 2
        if kind == "standard error":
            return n * values**2
        return values ** (1 + kind.startswith("sd")) * (n / freedom if kind.endswith("N") else 1)

    def shown_kinds(self, spread: Spread) -> list[str]:
        """The readings under which the votes were whole numbers."""
        if not self.is_counted:
            return []
        found = []
        for kind in (kind for kinds in KINDS.values() for kind in kinds):
            variance = self.variance(spread.values, kind)
            error = self.variance(spread.values + spread.rounding, kind) - variance
            found += [kind] if fits_whole_votes(variance, error, self.mos, self.n_votes) else []
        return found

    def impossible(self, variance: Floats) -> np.ndarray:
        slack, factor = _ROUNDING * self.scale.span, self.n_votes / np.maximum(self.n_votes - 1, 1)
        most = (self.scale.parabola(self.mos) + slack * self.scale.span) * np.nan_to_num(
            factor, nan=2
        )
        return np.sqrt(variance) > np.sqrt(most) + slack

    def share(self, values: Floats, kind: str) -> float:
        """The votes' variance as a share of the most that it could be."""
        variance, room = self.variance(values, kind), self.scale.parabola(self.mos)
        known = np.isfinite(variance)
        if not self.scale.is_bounded:
            return np.inf
        if known.sum() < 5 or (not variance[known].any() and not np.any(self.mos % 1)):
            return np.inf
        most_votes = 1 if self.is_counted or kind in OF_A_VOTE else _MOST_VOTES
        return float(variance[known].sum() * most_votes / max(room[known].sum(), 1e-100))


def settle(summary: Summary, spreads: list[Spread], ci_type: str | None) -> tuple[Floats, str]:
    """The first spread's variance and kind, once the data and the other spreads bear it out."""
    first, *others = spreads
    kinds = _kinds(summary, first, ci_type)
    if first.role == "ci" and not summary.is_counted:
        if ci_type == "t":
            raise summary.table.error(
                "a t-based interval needs the number of votes. Set `n_votes=`."
            )
        kinds = kinds[:1]
    elif len(kinds) > 1:
        raise summary.table.error(
            "the intervals could be z- or t-based. Set `ci_type=` to z or t, once you have checked "
            "that the column holds half their width."
        )
    kind, variance = kinds[0], summary.variance(first.values, kinds[0])
    if (impossible := summary.impossible(variance)).any():
        row = int(np.argmax(impossible))
        raise summary.table.error(
            f"'{first.values[row]:g}' is impossible beside this MOS on a scale from "
            f"{summary.scale}.{_readings(summary, first)}",
            row,
            first.column,
        )
    is_vouched_for = first.is_given or kind in summary.shown_kinds(first)
    if summary.share(first.values, kind) < (_POSSIBLE if is_vouched_for else _PLAUSIBLE):
        raise summary.table.error(
            f"as the {kind} of votes on a scale from {summary.scale}, {first.column!r} is far "
            f"smaller than any panel's. Is it on the scale of the MOS?{_readings(summary, first)}"
        )
    for other in others:
        if summary.is_counted or (other.role in ("stderr", "ci")) == (
            first.role in ("stderr", "ci")
        ):
            _require_agreement(summary, first, variance, other)
        elif first.role == "ci" and other.role == "sd":
            kind, variance = _interval_beside_sd(summary, first, other, ci_type)
    return variance, kind


def _kinds(summary: Summary, spread: Spread, ci_type: str | None) -> list[str]:
    """What the spread is, as far as its name and whole votes tell."""
    claimed = [x for x in KINDS[spread.role] if spread.role != "ci" or x.startswith(ci_type or "")]
    shown = summary.shown_kinds(spread)
    if confirmed := [kind for kind in claimed if kind in shown]:
        return confirmed if spread.role == "ci" else confirmed[:1]
    if len(shown) == 1:
        role = next(role for role, kinds in KINDS.items() if shown[0] in kinds)
        if (spread.is_given or ci_type) and (role != spread.role or role == "ci"):
            raise summary.table.error(
                f"the votes are whole numbers only if {spread.column!r} is their {shown[0]}. Set "
                f"{option(role, spread.column)}, with no `ci_type=`."
            )
        return shown
    return claimed if spread.role == "ci" else claimed[:1]


def _readings(summary: Summary, spread: Spread) -> str:
    """The options under which the column would pass."""
    text = ""
    for role in ("stderr", "sd", "variance", "ci"):
        kind, least = KINDS[role][0], _POSSIBLE if role == spread.role else _PLAUSIBLE
        is_possible = not summary.impossible(summary.variance(spread.values, kind)).any()
        if is_possible and summary.share(spread.values, kind) >= least:
            text += f" If it is the {kind}, set {option(role, spread.column)}."
    return f"{text} To do without a spread, set {option('sd', 'none')}."


def _disagreement(summary: Summary, first: Spread, other: Spread, why: str) -> InputError:
    choices = " or ".join(option(each.role, each.column) for each in (first, other))
    return summary.table.error(
        f"{first.column!r} and {other.column!r} disagree: {why}. Set {choices} to trust one."
    )


def _require_agreement(summary: Summary, first: Spread, variance: Floats, other: Spread) -> None:
    rows = (variance > 0) & (other.values > 0)
    if not rows.any():
        return
    rounded = sum(np.median(x.rounding / x.values[rows]) for x in (first, other))
    fewest = np.median(summary.n_votes) if summary.is_counted else 4
    misses = [
        np.median(np.abs(np.log(summary.variance(other.values, kind)[rows] / variance[rows]))) / 2
        for kind in _kinds(summary, other, None)
    ]
    if min(misses) > 0.05 + 0.6 / fewest + rounded:
        counts = " with these counts" * summary.is_counted
        raise _disagreement(summary, first, other, f"they imply different vote noise{counts}")


def _interval_beside_sd(
    summary: Summary, ci: Spread, sd: Spread, ci_type: str | None
) -> tuple[str, Floats]:
    """Their ratio implies the counts, and with them whether the interval is z- or t-based."""
    counts, rows = np.arange(2.0, 5 * _MOST_VOTES), (ci.values > 0) & (sd.values > 0)
    quantiles = dict(
        zip(KINDS["ci"], (np.full(len(counts), _Z), stdtrit(counts - 1, 0.975)), strict=True)
    )
    ratios, common = ci.values[rows] / sd.values[rows], common_count(summary.mos)
    slack = ratios * sum(x.rounding / x.values[rows] for x in (ci, sd)) + 1e-4 * ratios
    exact, possible, implied = {}, False, []
    for kind, quantile in quantiles.items() if rows.any() else ():
        table = quantile / np.sqrt(counts)
        nearest = np.interp(-ratios, -table, np.arange(len(counts))).round().astype(int)
        misses, n = np.abs(ratios - table[nearest]), np.median(counts[nearest])
        if np.mean(misses <= slack) >= 0.9:
            exact[kind] = quantile[nearest]
        is_near = np.median((misses - slack) / ratios) < 0.03
        # Half points double the count that the MOS values show.
        possible |= bool(is_near and (not common or np.any(2 * counts[nearest] % common == 0)))
        implied.append(n)
    if rows.any() and not possible:
        why = f"they imply about {implied[0]:g} votes an item, which these MOS values rule out"
        raise _disagreement(summary, ci, sd, why)
    kind = KINDS["ci"][list(exact) == [KINDS["ci"][1]] and not ci_type]
    divisors = np.full(len(rows), _Z)
    divisors[rows] = exact.get(kind, _Z)
    return kind, (ci.values / divisors) ** 2
