"""Scores recovered from votes by a model of the raters."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mosbounds.base import InputError, Note, listing, require_choice
from mosbounds.base.presentable import Presentable
from mosbounds.votes.rater_models import MODELS
from mosbounds.votes.subjective_test import SubjectiveTest, require_test


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Presentable):
    """``items`` has ``score`` and ``stderr``; ``raters`` has ``bias``, ``inconsistency``,
    ``rejected`` and ``n_votes``.

    Examples
    --------
    >>> import mosbounds
    >>> recovery = recover(mosbounds.simulate_test(), "bt500")
    >>> len(recovery.screened_test().items)
    100
    """

    test: SubjectiveTest
    model: str
    items: pd.DataFrame
    raters: pd.DataFrame
    converged: bool
    notes: list[Note]
    ddof: int

    @property
    def least_consistent(self) -> str | None:
        """None where the highest inconsistency is shared, as in a unanimous panel."""
        values = self.raters["inconsistency"]
        highest = values.index[values >= values.max() * (1 - 1e-6)]
        return highest[0] if len(highest) == 1 else None

    def screened_test(self) -> SubjectiveTest:
        """The test without the rejected raters."""
        test = self.test.without_raters(self.raters.index[self.raters["rejected"]])
        return replace(test, notes=[*test.notes, *self.notes])


def recover(test: SubjectiveTest, model: str = "p910", *, ddof: int = 0) -> Recovery:
    """Estimate item scores and rater behaviour by ``bt500``, ``p913`` or ``p910``.

    Parameters
    ----------
    test
        The result of :func:`~mosbounds.read_votes`.
    model
        bt500, p913 or p910.
    ddof
        In screening, an item's standard deviation divides by its number of votes less this: 0 as in
        sureal, or 1 as in NTIA's script for BT.500.

    Returns
    -------
    Recovery
        Tables of the items and of the raters.

    References
    ----------
    ITU-R BT.500; ITU-T P.913; ITU-T P.910.

    Examples
    --------
    >>> import mosbounds
    >>> recovery = recover(mosbounds.simulate_test(rater_bias=0.4), model="p910")
    >>> recovery.converged, recovery.items.columns.tolist()
    (True, ['score', 'stderr'])
    """
    require_test(test)
    require_choice("model", model, MODELS)
    item, rater, vote, names = test.coded_votes()
    if ddof not in (0, 1):
        raise InputError(f"`ddof=` must be 0 or 1, not {ddof!r}.")
    if len(np.unique(item * len(names) + rater)) == len(test.items):
        raise InputError("Raters can be compared only where two or more raters share an item.")
    fit = MODELS[model](item, rater, vote, ddof)
    items = pd.DataFrame({"score": fit.score, "stderr": fit.stderr}, index=test.items.index)
    columns = {"bias": fit.bias, "inconsistency": fit.inconsistency, "rejected": fit.rejected}
    raters = pd.DataFrame({**columns, "n_votes": np.bincount(rater)}, index=names)
    notes = [] if fit.converged else ["The fit did not converge: treat the scores as rough."]
    if model != "p910":
        notes.append(f"In screening, the items' standard deviations divide by N{' - 1' * ddof}.")
    if fit.would_reject_all:
        notes.append("The screening would reject every rater, so it rejects nobody.")
    if len(lost := items.index[items["score"].isna()]):
        notes.append(
            f"Only rejected raters voted on these, so they have no score: {listing(lost)}."
        )
    if n_single := int((items["stderr"].isna() & items["score"].notna()).sum()):
        notes.append(f"{n_single} item(s) rest on one vote and have no standard error.")
    return Recovery(test, model, items, raters, fit.converged, list(map(Note, notes)), ddof)
