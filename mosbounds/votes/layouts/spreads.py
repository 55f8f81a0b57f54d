"""The spread beside a MOS: whose it is, what it really measures, and whether that can be so."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from mosbounds.base import Floats, Mask, Question, Reading, listing
from mosbounds.base.variance import t_quantile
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
# An interval by its ``ci_type``. Most tables give the half-width.
INTERVALS = {
    "z": KINDS["ci"][0],
    "t": KINDS["ci"][1],
    "z_full": "full width of the z-based 95% CI",
    "t_full": "full width of the t-based 95% CI",
}
ROLE_OF = {kind: role for role, kinds in KINDS.items() for kind in kinds}
ROLE_OF |= dict.fromkeys(INTERVALS.values(), "ci")
OF_A_VOTE = (*KINDS["sd"], *KINDS["variance"])
_ROUNDING = 0.0125  # of the scale's span: 0.05 on 1-5, as in a table with one decimal
# Vote variance as a share of the most that the MOS allows. Public tests have 0.04 to 0.25.
_PLAUSIBLE, _POSSIBLE = 0.02, 0.001
_IMPLAUSIBLY_HIGH = 0.4
_TWICE_AS_WIDE = "whole votes fit the interval only as a full width, not as the usual half"
_FEW_ROWS = 0.1  # the share of spreads that may be impossible through slips or clipping
_MOST_VOTES = 1000  # per item, where the count is unknown


@dataclass(frozen=True)
class Spread:
    """``role`` is what its name or an option claims. An interval's ends are one spread."""

    names: list[str]
    role: str
    values: Floats
    rounding: float
    is_given: bool

    @property
    def column(self) -> str:
        return ",".join(self.names)

    @property
    def option_value(self) -> str | list[str]:
        return self.names if len(self.names) > 1 else self.names[0]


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

    def with_common_count(self) -> "Summary | None":
        """Fill in the vote counts, if they can be worked out.

        Without counts, the MOS values may give away the number of whole votes behind them.
        """
        count = None if self.is_counted else common_count(self.mos)
        return replace(self, n_votes=np.full(len(self.mos), float(count))) if count else None

    def variance(self, values: Floats, kind: str) -> Floats:
        """Convert a spread to a vote's variance; but without counts, a standard error or an
        interval gives that of the MOS.
        """
        n = self.n_votes if self.is_counted else np.ones(len(values))
        df = np.maximum(n - 1, 1)
        if kind.endswith("CI"):
            half_width = values / 2 if kind.startswith("full") else values
            return n * (half_width / (t_quantile(df, 0.95) if "t-based" in kind else _Z)) ** 2
        if kind == "standard error":
            return n * values**2
        return values ** (1 + kind.startswith("sd")) * (n / df if kind.endswith("N") else 1)

    def shown_kinds(self, spread: Spread) -> list[str]:
        """Return the readings under which the votes were whole numbers."""
        if not self.is_counted:
            return []
        found = []
        for kind in ROLE_OF:
            variance = self.variance(spread.values, kind)
            error = self.variance(spread.values + spread.rounding, kind) - variance
            found += [kind] if fits_whole_votes(variance, error, self.mos, self.n_votes) else []
        return found

    def impossible(self, variance: Floats) -> Mask:
        slack = _ROUNDING * self.scale.span
        factor = self.n_votes / np.maximum(self.n_votes - 1, 1)
        most = (self.scale.parabola(self.mos) + slack * self.scale.span) * np.nan_to_num(
            factor, nan=2
        )
        return np.sqrt(variance) > np.sqrt(most) + slack

    def share(self, values: Floats, kind: str) -> float:
        """Return the votes' variance as a share of the most that it could be."""
        variance = self.variance(values, kind)
        room = self.scale.parabola(self.mos)
        known = np.isfinite(variance)
        if not self.scale.is_bounded:
            return np.inf
        if known.sum() < 5 or (not variance[known].any() and not np.any(self.mos % 1)):
            return np.inf
        most_votes = 1 if self.is_counted or kind in OF_A_VOTE else _MOST_VOTES
        return float(variance[known].sum() * most_votes / max(room[known].sum(), 1e-100))


def settle(
    summary: Summary, spreads: list[Spread], ci_type: str | None, ignore_impossible: bool
) -> tuple[Floats, str]:
    """Return the first spread's variance and kind, once the data and the other spreads
    bear it out.
    """
    first, *others = spreads
    if first.role == "ci" and not summary.is_counted:
        kind, variance = _interval_without_counts(summary, first, ci_type)
    else:
        kind = _one_kind(summary, first, ci_type)
        variance = summary.variance(first.values, kind)
    variance = _possible_variance(summary, first, variance, ignore_impossible)
    is_vouched_for = first.is_given or kind in summary.shown_kinds(first)
    if summary.share(first.values, kind) < (_POSSIBLE if is_vouched_for else _PLAUSIBLE):
        raise summary.table.question(
            f"as the {kind} of votes on a scale from {summary.scale}, {first.column!r} is far "
            "smaller than any panel's. Is it on the scale of the MOS?",
            _readings(summary, first),
        )
    if others and kind.startswith("full") and not ci_type:
        raise _disagreement(summary, first, others[0], _TWICE_AS_WIDE)
    for other in others:
        if summary.is_counted or (other.role in ("stderr", "ci")) == (
            first.role in ("stderr", "ci")
        ):
            _require_agreement(summary, first, variance, other, ci_type)
        elif other.role == "sd" and kind == INTERVALS["z"]:
            kind, variance = _interval_beside_sd(summary, first, other, ci_type)
    return variance, kind


def _one_kind(summary: Summary, spread: Spread, ci_type: str | None) -> str:
    kinds = _kinds(summary, spread, ci_type)
    if len(kinds) == 1:
        return kinds[0]
    raise _which_interval(summary, spread, "the intervals could be z- or t-based.", list(INTERVALS))


def _which_interval(summary: Summary, spread: Spread, problem: str, types: list[str]) -> Question:
    """Ask what kind of interval a column holds.

    Half-widths come first, unless they would make the votes noisier than any panel's.
    """
    if (
        summary.share(spread.values, INTERVALS["z"]) > _IMPLAUSIBLY_HIGH
        and summary.scale.is_bounded
    ):
        types = sorted(types, key=lambda name: not name.endswith("full"))
    readings = [Reading(f"it is the {INTERVALS[name]}", {"ci_type": name}) for name in types]
    return summary.table.question(problem, readings, column=spread.column)


def _interval_without_counts(
    summary: Summary, spread: Spread, ci_type: str | None
) -> tuple[str, Floats]:
    """Return the kind, and the variance of each MOS.

    Unless whole votes show otherwise, it is z-based.
    """
    counted = summary.with_common_count()
    if counted and not ci_type:
        shown = [kind for kind in counted.shown_kinds(spread) if ROLE_OF[kind] == "ci"]
        if len(shown) == 1:
            return shown[0], counted.variance(spread.values, shown[0]) / counted.n_votes
        share = counted.share(spread.values, INTERVALS["z"])
        if not shown and _IMPLAUSIBLY_HIGH < share < np.inf:
            problem = (
                f"the MOS values are those of {counted.n_votes[0]:g} votes, for which these are "
                "very wide as half-widths."
            )
            raise _which_interval(counted, spread, problem, ["z", "z_full"])
    kind = INTERVALS[ci_type or "z"]
    if "t-based" in kind:
        raise summary.table.error("a t-based interval needs the number of votes. Set `n_votes=`.")
    return kind, summary.variance(spread.values, kind)


def _possible_variance(
    summary: Summary, spread: Spread, variance: Floats, ignore_impossible: bool
) -> Floats:
    """Check the variances against what the scale allows.

    A few impossible values may be left unknown. Many mean that the column is something else.
    """
    impossible = summary.impossible(variance)
    if not impossible.any():
        return variance
    are_few = impossible.sum() <= max(_FEW_ROWS * len(variance), 1) < len(variance)
    table = summary.table
    row = int(np.argmax(impossible))
    if are_few and ignore_impossible:
        rows = listing(table.cells.index[impossible])
        table.notes.append(f"Ignored an impossible {spread.column} on {table.row_word} {rows}.")
        return np.where(impossible, np.nan, variance)
    condition = f"the {impossible.sum()} impossible value(s) are slips"
    *as_other_kinds, without = _readings(summary, spread)
    ignoring = Reading(condition, {"ignore_impossible": True})
    raise table.question(
        f"'{spread.values[row]:g}' is impossible beside this MOS on a scale from {summary.scale}.",
        [ignoring, without] if are_few else [*as_other_kinds, without],
        "Correct it.",
        row,
        spread.column,
    )


def _kinds(summary: Summary, spread: Spread, ci_type: str | None) -> list[str]:
    """Say what the spread is, as far as its name and whole votes tell."""
    claimed = [INTERVALS[ci_type]] if spread.role == "ci" and ci_type else list(KINDS[spread.role])
    shown = summary.shown_kinds(spread)
    if confirmed := [kind for kind in claimed if kind in shown]:
        return confirmed if spread.role == "ci" else confirmed[:1]
    if len(shown) == 1:
        role = ROLE_OF[shown[0]]
        contradicts_role = spread.is_given and role != spread.role
        if contradicts_role or (ci_type and spread.role == "ci"):
            options = _as_role(spread, role) | ({"ci_type": None} if ci_type else {})
            raise summary.table.question(
                f"the votes are whole numbers only if {spread.column!r} is their {shown[0]}.",
                [Reading("it is that", options)],
            )
        return shown
    return claimed if spread.role == "ci" else claimed[:1]


def _as_role(spread: Spread, role: str) -> dict[str, object]:
    """Return the options that give the column this role, in place of any that it was given."""
    return ({spread.role: None} if spread.is_given else {}) | {role: spread.option_value}


def _readings(summary: Summary, spread: Spread) -> list[Reading]:
    """Return the roles in which the column would be plausible; or no spread at all."""
    readings = []
    for role in ("stderr", "sd", "variance", "ci"):
        kind = KINDS[role][0]
        least = _POSSIBLE if role == spread.role else _PLAUSIBLE
        if summary.share(spread.values, kind) >= least:
            readings.append(Reading(f"it is the {kind}", _as_role(spread, role)))
    without = _as_role(spread, "sd") | {"sd": "none"}
    return [*readings, Reading("it is no spread of these votes", without)]


def _disagreement(summary: Summary, first: Spread, other: Spread, why: str) -> Question:
    readings = []
    for trusted, rival in ((first, other), (other, first)):
        options = ({rival.role: None} if rival.is_given else {}) | {
            trusted.role: trusted.option_value
        }
        readings.append(Reading(f"{trusted.column} is right", options))
    return summary.table.question(
        f"{first.column!r} and {other.column!r} disagree: {why}.", readings
    )


def _require_agreement(
    summary: Summary, first: Spread, variance: Floats, other: Spread, ci_type: str | None
) -> None:
    if any(kind.startswith("full") for kind in _kinds(summary, other, None)) and not ci_type:
        raise _disagreement(summary, first, other, _TWICE_AS_WIDE)
    rows = (variance > 0) & (other.values > 0)
    if not rows.any():
        return
    rounded = sum(np.median(x.rounding / x.values[rows]) for x in (first, other))
    fewest = np.median(summary.n_votes) if summary.is_counted else 4
    misses = [
        np.median(np.abs(np.log(summary.variance(other.values, kind)[rows] / variance[rows]))) / 2
        for kind in _kinds(summary, other, ci_type if other.role == "ci" else None)
    ]
    if min(misses) > 0.05 + 0.6 / fewest + rounded:
        counts = " with these counts" if summary.is_counted else ""
        raise _disagreement(summary, first, other, f"they imply different vote noise{counts}")


def _interval_beside_sd(
    summary: Summary, ci: Spread, sd: Spread, ci_type: str | None
) -> tuple[str, Floats]:
    """Work out an interval's kind from the sd beside it.

    Their ratio implies the counts, and with them whether the interval is z- or t-based.
    """
    counts = np.arange(2.0, 5 * _MOST_VOTES)
    rows = (ci.values > 0) & (sd.values > 0)
    quantiles = dict(
        zip(KINDS["ci"], (np.full(len(counts), _Z), t_quantile(counts - 1, 0.95)), strict=True)
    )
    ratios = ci.values[rows] / sd.values[rows]
    common = common_count(summary.mos)
    slack = ratios * sum(x.rounding / x.values[rows] for x in (ci, sd)) + 1e-4 * ratios
    exact, possible, implied = {}, False, []
    for kind, quantile in quantiles.items() if rows.any() else ():
        table = quantile / np.sqrt(counts)
        nearest = np.interp(-ratios, -table, np.arange(len(counts))).round().astype(int)
        misses = np.abs(ratios - table[nearest])
        n = np.median(counts[nearest])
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
