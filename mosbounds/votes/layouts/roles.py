"""The role of each column: as the user set it, or by its usual names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mosbounds.noise.scale import Scale
from pooling.arrays import Floats
from pooling.errors import listing
from pooling.tables.table import Table

RATER_WORDS = (
    *("rater", "subject", "listener", "judge", "user", "observer", "participant", "viewer"),
    *("worker", "assessor", "annotator"),
)
USUAL_NAMES = {
    "rater": tuple(word + end for word in RATER_WORDS for end in ("", "id", "name")),
    "vote": ("vote", "rating", "score", "opinionscore", "opinion", "grade", "response"),
    "mos": ("mos", "meanopinionscore", "dmos", "mean", "meanscore", "meanrating", "average", "avg"),
    "n_votes": (
        *("nvotes", "n", "count", "numvotes", "votecount", "numberofvotes", "nratings"),
        *("numratings", "nraters", "nsubjects", "ctotal", "total", "all", "votes", "ratings"),
    ),
    "sd": (
        *("sd", "std", "stdev", "stddev", "standarddeviation", "mosstd", "mossd", "stdmos"),
        *("sos", "votesd", "votestd"),
    ),
    "variance": ("votevar", "var", "variance"),
    "ci": ("ci", "ci95", "95ci", "mosci", "mosci95", "confidenceinterval", "ci95half"),
}
SUMMARY_ROLES = ("mos", "n_votes", "sd", "variance", "ci")


@dataclass(frozen=True)
class Roles:
    scale: Scale
    item: str | Sequence[str] | None = None
    rater: str | Sequence[str] | None = None
    vote: str | None = None
    columns: Sequence[str] | None = None
    mos: str | None = None
    n_votes: Any = None
    sd: str | None = None
    variance: str | None = None
    ci: str | None = None
    ci_type: str | None = None
    missing: object = None

    def column(self, table: Table, role: str) -> str | None:
        chosen = getattr(self, role)
        if isinstance(chosen, str):
            return table.column(chosen)
        found = table.find(USUAL_NAMES[role])
        if role != "rater":
            found = [name for name in found if table.is_numeric(name)]
        # "mean" or "average" beside "mos" is no rival.
        if role == "mos" and (named := table.find(USUAL_NAMES[role][:3])):
            found = named
        rivals = role == "rater" or any(
            not table.text(name).equals(table.text(found[0])) for name in found[1:]
        )
        if len(found) > 1 and rivals:
            raise table.error(f"{listing(found)} could each hold the {role}. Set `{role}=`.")
        return found[0] if found else None

    def summary_columns(self, table: Table) -> list[str]:
        chosen = [getattr(self, role) for role in SUMMARY_ROLES]
        usual = table.find(name for role in SUMMARY_ROLES for name in USUAL_NAMES[role])
        return [*usual, *(table.column(name) for name in chosen if isinstance(name, str))]

    def votes(self, table: Table, column: str) -> Floats:
        values = table.numbers(column, self.missing)
        self.require_on_scale(table, column, values, np.arange(len(values)))
        return values

    def require_on_scale(self, table: Table, column: str, values: Floats, rows: Any) -> None:
        off = np.flatnonzero(self.scale.excludes(values))
        if off.size:
            raise table.error(
                f"{values[off[0]]:g} is off the scale {self.scale}. Correct it, set `scale=`, or "
                "set `missing=` if it stands for no vote.",
                int(rows[off[0]]),
                column,
            )
