"""The role of each column: as the user set it, or by its usual names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from mosbounds.base import Floats, Question, Reading, listing
from mosbounds.noise.scale import Scale
from mosbounds.tables.table import Table
from mosbounds.tables.vocabulary import USUAL_NAMES
from mosbounds.votes.layouts.names import claim, is_by_people, is_qualified_mos, is_surely_mos
from mosbounds.votes.layouts.words import as_points

_USUAL_SCALES = ((0, 1), (1, 5), (0, 5), (1, 7), (0, 9), (0, 10), (-3, 3), (0, 100))
_USUAL_MARKERS = (0, -1, -9, -99, -999, 9, 99, 999)
_FILLED, _RARE = 0.5, 0.01  # shares of a scale, and of the votes


@dataclass(frozen=True)
class Roles:
    """``confirmed`` names the options that the user set. Those that come from a known export, or
    from a reading on trial, are not among them, so they turn off no check.
    """

    scale: Scale
    layout: str | None = None
    item: str | Sequence[str] | None = None
    rater: str | Sequence[str] | None = None
    vote: str | None = None
    columns: Sequence[str] | None = None
    mos: str | None = None
    n_votes: Any = None
    sd: str | None = None
    variance: str | None = None
    stderr: str | None = None
    ci: str | Sequence[str] | None = None
    ci_type: str | None = None
    missing: object = None
    ignore_impossible: bool = False
    scale_is_assumed: bool = False
    confirmed: frozenset[str] = frozenset()
    filtered: tuple[str, ...] = ()  # columns by which the user picked rows
    about_raters: tuple[str, ...] = ()  # columns that a known export fills from a questionnaire

    def column(self, table: Table, role: str) -> str | None:
        """Find the column of a role: the rater, vote, mos or n_votes."""
        chosen = getattr(self, role)
        if table.means_no_column(chosen):
            return None
        if isinstance(chosen, str):
            return table.column(chosen)
        found = table.find(USUAL_NAMES[role])
        if role == "mos":  # "mean" or "average" beside "mos" is no rival
            found = table.find(USUAL_NAMES[role][:3]) or found
            others = [x for x in table.columns if x not in found and is_qualified_mos(x)]
            found += filter(is_by_people, others) if found else others
        if role != "rater":
            found = [name for name in found if self.holds_votes(table, name)]
        column = only(table, found, role, accepts_copies=role != "rater")
        is_unusual = role == "mos" and not table.find(USUAL_NAMES[role])
        if column and is_unusual and not is_surely_mos(column):
            raise table.question(
                f"{column!r} may be the MOS, or a model's estimate of it.",
                [Reading("people gave it", {"mos": column})],
                "Set `mos=` to the column that people gave.",
            )
        return column

    def summary_columns(self, table: Table) -> list[str]:
        """List the columns whose names or options make them a MOS, a count or a spread."""
        chosen = [self.mos, self.n_votes, self.sd, self.variance, self.stderr, self.ci]
        usual = table.find((*USUAL_NAMES["mos"], *USUAL_NAMES["n_votes"]))
        plain = {x for x in table.columns if claim(x).role and claim(x).about <= {"dmos"}}
        claimed = [name for name in table.columns if name in plain or is_qualified_mos(name)]
        given = [name for name in chosen if isinstance(name, str) and name in table.columns]
        return [*usual, *claimed, *given]

    @cached_property
    def _as_points(self) -> Callable[[str], str]:
        return partial(as_points, scale=self.scale)

    def holds_votes(self, table: Table, column: str) -> bool:
        return table.is_numeric(column, self._as_points)

    def cells(self, table: Table, columns: Sequence[str]) -> Floats:
        """Read these columns as numbers, not yet checked against the scale."""
        values = np.empty((len(table.cells), len(columns)))
        for position, name in enumerate(columns):
            values[:, position] = table.numbers(name, self.missing, self._as_points)
        return values

    def votes(self, table: Table, columns: Sequence[str]) -> Floats:
        values = self.cells(table, columns)
        for name, column in zip(columns, values.T, strict=True):
            self.require_on_scale(table, name, column, range(len(column)), values)
        return values

    def require_on_scale(
        self, table: Table, column: str, values: Floats, rows: Any, everything: Floats
    ) -> None:
        if (is_off := self.scale.excludes(values)).any():
            first = int(np.argmax(is_off))
            raise self._off_scale(table, column, values[first], int(rows[first]), everything)

    def _off_scale(
        self, table: Table, column: str, value: float, row: int, everything: Floats
    ) -> Question:
        """Ask about a value that lies off the scale.

        The values cannot show a scale's ends, so one is offered only if they nearly fill it.
        """
        given = everything[~np.isnan(everything)]
        low = given.min()
        high = given.max()
        off = np.unique(given[self.scale.excludes(given)])
        readings = []
        if len(off) == 1 and off[0] in _USUAL_MARKERS and self.missing is None:
            readings.append(Reading(f"{off[0]:g} stands for no vote", {"missing": int(off[0])}))
        is_slip = np.isinf(off).any() or (
            len(off) == 1 and np.sum(given == off[0]) < _RARE * len(given)
        )
        for ends in _USUAL_SCALES:
            fits = ends[0] <= low and high <= ends[1] and high - low > _FILLED * np.ptp(ends)
            if fits and not is_slip:
                readings.append(Reading(f"the scale is {ends[0]} to {ends[1]}", {"scale": ends}))
                break
        if np.mean(given != given.round()) > 0.5 and len(off) > 1 and (low < 0 or not readings):
            readings.append(Reading("the scale has no ends", {"scale": None}))
        could_count = everything.shape[1:] == (self.scale.levels,) and low >= 0
        counts = " If the columns count the votes at each level, set `layout=` to histogram."
        return table.question(
            f"{value:g} is off the scale {self.scale}; the values run from {low:g} to {high:g}.",
            readings,
            "Correct it; or set `scale=` to the ends of the test's scale, or `missing=` to what "
            "stands for no vote." + (counts if could_count else ""),
            row,
            column,
        )


def only(table: Table, found: list[str], role: str, accepts_copies: bool = True) -> str | None:
    """Return the one column for a role. Columns with the same cells are no rivals."""
    differ = any(not table.text(name).equals(table.text(found[0])) for name in found[1:])
    if len(found) > 1 and (differ or not accepts_copies):
        readings = [Reading("it is that one", {role: name}) for name in found]
        problem = f"{listing(found)} could each hold the {role}."
        raise table.question(problem, readings, f"Set `{role}=`.")
    return found[0] if found else None
