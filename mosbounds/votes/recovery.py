"""Scores recovered from votes by a model of the raters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mosbounds.votes.presentable import Presentable
from mosbounds.votes.rater_models import MODELS
from mosbounds.votes.subjective_test import SubjectiveTest, require_test
from pooling.errors import listing, require_choice


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Presentable):
    """``items`` has ``score`` and ``stderr``; ``raters`` has ``bias``, ``inconsistency``,
    ``rejected`` and ``n_votes``.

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
    notes: list[str]

    def screened_test(self) -> SubjectiveTest:
        """The test without the rejected raters."""
        return self.test.without_raters(self.raters.index[self.raters["rejected"]])


def recover(test: SubjectiveTest, model: str = "p910") -> Recovery:
    """Estimate item scores and rater behaviour by ``bt500``, ``p913`` or ``p910``.

    >>> import mosbounds
    >>> recovery = recover(mosbounds.simulate_test(rater_bias=0.4), model="p910")
    >>> recovery.converged, recovery.items.columns.tolist()
    (True, ['score', 'stderr'])
    """
    require_test(test)
    require_choice("model", model, MODELS)
    item, rater, vote, names = test.coded_votes()
    fit = MODELS[model](item, rater, vote)
    items = pd.DataFrame({"score": fit.score, "stderr": fit.stderr}, index=test.items.index)
    columns = {"bias": fit.bias, "inconsistency": fit.inconsistency, "rejected": fit.rejected}
    raters = pd.DataFrame({**columns, "n_votes": np.bincount(rater)}, index=names)
    notes = [] if fit.converged else ["The fit did not converge: treat the scores as rough."]
    if len(lost := items.index[items["score"].isna()]):
        notes.append(
            f"Only rejected raters voted on these, so they have no score: {listing(lost)}."
        )
    if n_single := int((items["stderr"].isna() & items["score"].notna()).sum()):
        notes.append(f"{n_single} item(s) rest on one vote and have no standard error.")
    return Recovery(test, model, items, raters, fit.converged, notes)
