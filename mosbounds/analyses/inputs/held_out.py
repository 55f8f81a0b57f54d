"""Learned predictors' held-out predictions, in all their folds, splits and seeds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from mosbounds.analyses.inputs.direction import Expectation, is_clear
from mosbounds.votes.subjective_test import SubjectiveTest


class ByRun(NamedTuple):
    """A predictor's ``scores`` as item by run; and an item's mean number of predictions a seed."""

    scores: pd.DataFrame
    n_passes: float


@dataclass(frozen=True, eq=False)
class HeldOut:
    """``scores`` has a row for each prediction, indexed by the test's names of the items.

    ``keys`` has each row's ``seed`` and ``source``, and its ``cell``: the number of the one trained
    model that made it, in the order of the splits. ``took_part`` marks the rows of each predictor
    that the user's table lists apart.
    """

    scores: pd.DataFrame
    keys: pd.DataFrame
    items: pd.Index
    took_part: pd.DataFrame

    def among(self, items: pd.Index) -> "HeldOut":
        rows = self.scores.index.isin(items)
        return HeldOut(self.scores[rows], self.keys[rows], items, self.took_part[rows])

    @property
    def n_cells(self) -> int:
        return int(self.keys["cell"].nunique())

    def rows(self, name: str) -> pd.DataFrame:
        """Return a predictor's keys and ``value``. Seeds that drew own splits are splits."""
        rows = self.keys.assign(value=self.scores[name].to_numpy(dtype=float, na_value=np.nan))
        if name in self.took_part:
            rows = rows[self.took_part[name].to_numpy()]
        n_items = pd.Series(rows.index).groupby(rows["seed"].to_numpy()).nunique()
        return rows.assign(seed="") if n_items.min() < rows.index.nunique() else rows

    def by_run(self, name: str) -> ByRun:
        """Arrange a predictor's rows into runs, labelled by seed and by pass over the items.

        A run predicts every item once. Where splits hold out some items more often than others,
        the rarer ones' predictions are repeated, in order.
        """
        rows = self.rows(name).sort_values("cell", kind="stable")
        if rows["value"].groupby(level=0).nunique(dropna=False).max() <= 1:
            rows = rows[~rows.index.duplicated()].assign(seed="")  # a fixed metric
        item = self.items.get_indexer(rows.index)
        seed = rows["seed"].to_numpy()
        seeds, layer = np.unique(seed, return_inverse=True)
        slot = item * len(seeds) + layer
        counts = np.bincount(slot, minlength=len(self.items) * len(seeds))
        values = np.append(rows["value"].to_numpy()[np.argsort(slot, kind="stable")], np.nan)
        passes = np.arange(counts.max())
        picks = (np.cumsum(counts) - counts)[:, None] + (2 * passes + 1) * counts[:, None] // (
            2 * len(passes)
        )
        table = values[np.where(counts[:, None] > 0, picks, -1)].reshape(len(self.items), -1)
        labels = pd.MultiIndex.from_product([seeds, passes], names=["seed", "pass"])
        return ByRun(pd.DataFrame(table, self.items, labels), float(counts.mean()))

    def directions(
        self, expected: Expectation, names: list[str], declared: list[int], test: SubjectiveTest
    ) -> Expectation:
        """Expect scores to rise with the MOS, unless they fall within the folds and the sources.

        Between folds they can fall without knowing anything: a model that predicts its training
        mean is lowest where the held-out MOS is highest. Reversed, that would look like skill.
        """
        signs = expected.signs.copy()
        for k in np.flatnonzero((signs <= 0) & np.equal(declared, 0)):
            rows = self.rows(names[k])
            ranks = pd.DataFrame(
                {"x": rows["value"], "y": rows.index.map(test.items["mos"])}
            ).rank()
            blocks = [rows[x].to_numpy() for x in ("cell", "source")]
            if rows["source"].nunique() > len(self.items) / 2:
                del blocks[1]
            x, y = (ranks - ranks.groupby(blocks).transform("mean").to_numpy()).to_numpy().T
            srcc = x @ y / max(np.linalg.norm(x) * np.linalg.norm(y), 1e-9)
            if srcc >= 0 or not (signs[k] or is_clear(srcc, len(self.items), decides=True)):
                signs[k] = 1
        return expected._replace(signs=signs)
