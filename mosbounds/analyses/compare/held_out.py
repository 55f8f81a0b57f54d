"""Learned predictors' held-out predictions, in all their folds, splits and seeds."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mosbounds.analyses.direction import Expectation, is_clear
from mosbounds.base import Floats, InputError, track
from mosbounds.inference.draws import Draws
from mosbounds.statistics.mappings.curve import MAPPINGS, fit_curve
from mosbounds.statistics.statistic import agreement_of
from mosbounds.votes.subjective_test import SubjectiveTest

MEDIAN = "median_over_splits"
_FEWEST_IN_SPLIT = 3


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
        """A predictor's keys and ``value``. Seeds that drew splits of their own count as splits."""
        rows = self.keys.assign(value=self.scores[name].to_numpy(dtype=float, na_value=np.nan))
        if name in self.took_part:
            rows = rows[self.took_part[name].to_numpy()]
        n_items = pd.Series(rows.index).groupby(rows["seed"].to_numpy()).nunique()
        return rows.assign(seed="") if n_items.min() < rows.index.nunique() else rows

    def columns(self, name: str) -> tuple[pd.DataFrame, float]:
        """Item by run; and how many predictions an item has for each seed, on average.

        A run predicts every item once. Where splits hold out some items more often than others,
        the rarer ones' predictions are repeated, in order.
        """
        rows = self.rows(name).sort_values("cell", kind="stable")
        if rows["value"].groupby(level=0).nunique(dropna=False).max() <= 1:
            rows = rows[~rows.index.duplicated()].assign(seed="")  # a fixed metric
        item, seed = self.items.get_indexer(rows.index), rows["seed"].to_numpy()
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
        return pd.DataFrame(table, self.items, labels), float(counts.mean())

    def require_one_prediction(self, names: Iterable[str]) -> None:
        """For an analysis that cannot allow for the luck of a seed or a split."""
        for name in names:
            if self.rows(name)["value"].groupby(level=0).nunique().max() > 1:
                raise InputError(
                    f"{name} has several held-out predictions for one item, which only compare "
                    "takes. Keep the rows of one seed, or of one repeat of the folds."
                )

    def directions(
        self, expected: Expectation, names: list[str], declared: list[int], test: SubjectiveTest
    ) -> Expectation:
        """Scores rise with the MOS unless they fall within the folds and the sources.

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
            if srcc >= 0 or not (signs[k] or is_clear(srcc, len(self.items), settles=True)):
                signs[k] = 1
        return expected._replace(signs=signs)

    def medians(self, draws: Draws) -> Floats:
        """As papers quote it: each model on its own held-out items, under a mapping of its own."""
        candidates, statistic, mapping = draws.candidates, draws.statistic, draws.settings.mapping
        if draws.target.is_by_system:
            return np.full(len(candidates.names), np.nan)
        assert candidates.rated is not None
        fewest = max(_FEWEST_IN_SPLIT, statistic.is_mapped * MAPPINGS[mapping].n_parameters + 2)
        found = []
        for name, sign in zip(
            track(candidates.names, "Scoring splits"), candidates.signs, strict=True
        ):
            rows, values = self.rows(name), []
            item, scores = self.items.get_indexer(rows.index), rows["value"].to_numpy()
            for own in rows.groupby("cell").indices.values():
                if len(own) >= fewest and np.ptp(mos := draws.target.mos[item[own]]) > 0:
                    x = sign * scores[own]
                    fitted = fit_curve(mapping, x, mos, 1)(x) if statistic.is_mapped else x
                    # Under a flat curve, a correlation is that of the scores.
                    x = x if statistic.link.sign > 0 and np.ptp(fitted) == 0 else fitted
                    rated = candidates.rated[item[own]]
                    values.append(agreement_of(x[:, None], mos, statistic.name, rated)[0])
            found.append(np.median(values) if values else np.nan)
        return np.array(found)
