"""The choices of a paired-comparison test."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import pandas as pd

from mosbounds.base import InputError, Note, listing


@dataclass(frozen=True, eq=False, repr=False)
class PairedComparisons:
    """``trials`` has ``src``, ``first``, ``second`` and, if known, ``rater``.

    A row stands for ``n`` choices, of which the first condition won ``first_wins``. A tie is half a
    win. ``parts`` has the columns that each condition's name was made from.

    Examples
    --------
    >>> import mosbounds
    >>> mosbounds.read_pairs([[0, 7], [3, 0]]).trials[["first_wins", "n"]].to_numpy().tolist()
    [[7.0, 7.0], [3.0, 3.0]]
    """

    trials: pd.DataFrame
    parts: pd.DataFrame
    notes: list[Note]
    source_name: str | None = None  # the file's own name for src; None if there is one source
    inputs: tuple[str, ...] = ()

    @property
    def has_raters(self) -> bool:
        return "rater" in self.trials

    def without_raters(self, raters: Iterable[str]) -> "PairedComparisons":
        """The choices of everyone else."""
        raters = list(raters)
        if unknown := set(raters) - set(self.trials.get("rater", ())):
            raise InputError(f"No such observers: {listing(sorted(unknown))}.")
        kept = self.trials[~self.trials["rater"].isin(raters)] if raters else self.trials
        note = Note(f"Observers screened out: {listing(raters) or 'none'}.")
        return replace(self, trials=kept.reset_index(drop=True), notes=[*self.notes, note])

    def __repr__(self) -> str:
        return "\n".join([f"<PairedComparisons: {self.trials['n'].sum():g} choices>", *self.notes])
