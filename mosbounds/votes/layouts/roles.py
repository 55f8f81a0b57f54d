"""The role of each column: as the user set it, or by its usual names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from mosbounds.base import Floats, listing, option
from mosbounds.noise.scale import Scale
from mosbounds.tables.table import Table
from mosbounds.votes.layouts.names import (
    USUAL_NAMES,
    claim,
    is_by_people,
    is_qualified_mos,
    is_surely_mos,
)
from mosbounds.votes.layouts.words import as_points

_USUAL_SCALES = ((0, 1), (1, 5), (0, 5), (1, 7), (0, 9), (0, 10), (-3, 3), (0, 100))


@dataclass(frozen=True)
class Roles:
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
    scale_is_assumed: bool = False

    def column(self, table: Table, role: str) -> str | None:
        """The rater, vote, mos or n_votes."""
        chosen = getattr(self, role)
        if isinstance(chosen, str):
            return table.column(chosen)
        found = table.find(USUAL_NAMES[role])
        if role == "mos":  # "mean" or "average" beside "mos" is no rival
            found = table.find(USUAL_NAMES[role][:3]) or found
            others = [x for x in table.columns if x not in found and is_qualified_mos(x)]
            found += filter(is_by_people, others) if found else others
        if role != "rater":
            found = [name for name in found if self.holds_votes(table, name)]
        column = only(table, found, role, twins_agree=role != "rater")
        is_unusual = role == "mos" and not table.find(USUAL_NAMES[role])
        if column and is_unusual and not is_surely_mos(column):
            raise table.error(
                f"{column!r} may be the MOS, or a model's estimate of it. Set "
                f"{option('mos', column)}, or set `mos=` to the column that people gave."
            )
        return column

    def summary_columns(self, table: Table) -> list[str]:
        """Those whose names or options make them a MOS, a count or a spread."""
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
        """Row by column, not yet checked against the scale."""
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
        off = np.flatnonzero(self.scale.excludes(values))
        if not off.size:
            return
        low, high = np.nanmin(everything), np.nanmax(everything)
        fitting = [ends for ends in _USUAL_SCALES if ends[0] <= low and high <= ends[1]]
        like = f" (the values run from {low:g} to {high:g}"
        like += f", which fits {option('scale', fitting[0])})" if fitting else ")"
        could_count = everything.shape[1:] == (self.scale.levels,) and low >= 0
        counts = " If the columns count the votes at each level, set `layout=` to histogram."
        raise table.error(
            f"{values[off[0]]:g} is off the scale {self.scale}. Correct it; or set `scale=` to the "
            f"ends of the test's scale{like}, or {option('scale', None)} if it has none; or set "
            "`missing=` if it stands for no vote." + (counts if could_count else ""),
            int(rows[off[0]]),
            column,
        )


def only(table: Table, found: list[str], role: str, twins_agree: bool = True) -> str | None:
    """The one column for a role. Columns with the same cells are no rivals."""
    differ = any(not table.text(name).equals(table.text(found[0])) for name in found[1:])
    if len(found) > 1 and (differ or not twins_agree):
        choices = " or ".join(option(role, name) for name in found[:8])
        raise table.error(f"{listing(found)} could each hold the {role}. Set {choices}.")
    return found[0] if found else None
