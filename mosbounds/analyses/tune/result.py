"""The result of ``tune``."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from mosbounds.analyses.noise_bounds import NoiseBounds
from mosbounds.analyses.tune.held_out import CrossValidation, Run
from mosbounds.analyses.tune.search import GridSearch
from mosbounds.base import Note, require_choice
from mosbounds.base.presentable import Presentable
from mosbounds.inference.settings import Settings
from mosbounds.statistics.statistic import agreement_of
from pooling.rules.specification import format_options


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Presentable):
    """``table`` has a row per rule; ``dataset`` the grids' curves; ``folds`` each fold's choice.

    Examples
    --------
    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> result = mosbounds.tune(study.frames, study.test, "minkowski")
    >>> result.dataset["train_srcc"].dims, result.folds.shape
    (('rule', 'point'), (12, 1))
    """

    table: pd.DataFrame
    bounds: NoiseBounds
    settings: Settings
    notes: list[Note]
    grids: dict[str, GridSearch]
    runs: dict[str, Run]
    validation: CrossValidation
    groups: pd.Series

    @cached_property
    def folds(self) -> pd.DataFrame:
        """The parameters chosen for each set of held-out groups, by rule."""
        held_out = ~self.validation.training
        index = pd.Index(
            [", ".join(self.groups[fold].unique()) for fold in held_out], name="held_out"
        )
        options = {name: [x.options for x in run.choices] for name, run in self.runs.items()}
        return pd.DataFrame(options, index).map(format_options)

    @cached_property
    def dataset(self) -> xr.Dataset:
        """Each grid point's SRCC on the training items (mean of folds) and the held-out items.

        Point 0 is the default. Shorter grids end in NaN.
        """
        curves = {name: self.curve(name) for name in self.grids}
        table = pd.concat(curves, names=["rule", "point"]) if curves else pd.DataFrame()
        return xr.Dataset.from_dataframe(table).assign_attrs(self.settings)

    def curve(self, rule: str) -> pd.DataFrame:
        """One rule's part of ``dataset``."""
        require_choice("searched rule", rule, self.grids)
        grid, validation = self.grids[rule], self.validation
        mos, points = validation.mos, range(len(grid.points))
        train = np.array([agreement_of(grid.scores[f], mos[f]) for f in validation.training])
        fits = (validation.mapped([grid.choice(point)] * len(train)) for point in points)
        held_out = [validation.held_out(fitted) for fitted in fits]
        keys = [choice.key or 0 for choice in self.runs[rule].choices]
        return pd.DataFrame({"parameters": grid.labels}).assign(
            train_srcc=(np.where(train[:, :1] < 0, -1, 1) * train).mean(axis=0),
            held_out_srcc=[agreement_of(x.T, mos[validation.tested]).mean() for x in held_out],
            times_chosen=np.bincount(keys, minlength=len(points)),
        )
