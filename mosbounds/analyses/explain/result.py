"""The result of ``explain``."""

from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd

from mosbounds.analyses.noise_bounds import NoiseBounds
from mosbounds.base import Note
from mosbounds.base.presentable import Presentable
from mosbounds.base.settings import Settings

Attribute: TypeAlias = str | pd.Series  # a column of the items, or a named Series by item
N_BY_RANK, N_BY_TIME = 20, 10  # slices of a clip's frames


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Presentable):
    """``table`` has each part's share of a predictor's squared error; ``items`` are worst first.

    An item's ``residual`` is its MOS less the predicted MOS, and ``bounds`` has the ceiling. After
    ``evaluate``, ``pooling`` sets the best weighting of the frames against their mean, and
    ``weights`` says how much each slice of them counts in it; otherwise both are None.

    Examples
    --------
    >>> import mosbounds
    >>> study = mosbounds.simulate_study(rule="worst_window")
    >>> why = mosbounds.evaluate(study.frames, study.test, "mean").explain()
    >>> list(why.table.index), why.pooling.loc["best_weights", "verdict"]
    (['vote_noise', 'source', 'rest'], 'better')
    """

    table: pd.DataFrame
    items: pd.DataFrame
    pooling: pd.DataFrame | None
    weights: pd.DataFrame | None
    bounds: NoiseBounds
    settings: Settings
    notes: list[Note]
    _labels: dict[str, pd.Series]  # each item's level, by factor
