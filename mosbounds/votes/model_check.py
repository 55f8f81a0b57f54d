"""Checking BinoVotes against a test's own votes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mosbounds.votes.noise import variance_points
from mosbounds.votes.presentable import Presentable
from mosbounds.votes.subjective_test import SubjectiveTest, require_test
from pooling.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class VoteModelCheck(Presentable):
    """``table`` has the observed, BinoVotes and fitted vote variance in bins of MOS.

    ``height`` is the fitted parabola's variance at mid-scale, and ``effective_levels`` the number
    of levels with which BinoVotes would have that height.

    >>> import mosbounds
    >>> check_vote_model(mosbounds.simulate_test()).table.columns.tolist()
    ['n_items', 'observed', 'binovotes', 'fitted']
    """

    test: SubjectiveTest
    table: pd.DataFrame
    height: float
    binovotes_height: float
    effective_levels: float


def check_vote_model(test: SubjectiveTest, n_bins: int = 12) -> VoteModelCheck:
    """Fit the height of BinoVotes' parabola to the observed vote variances.

    >>> import mosbounds
    >>> test = mosbounds.simulate_test(n_items=2000, scale=(0, 100), levels=9)
    >>> round(check_vote_model(test).effective_levels)
    9
    """
    require_test(test)
    share, variance, weights = variance_points(test)
    scale, counts = test.scale, test.values("n_votes")[test.items["vote_var"].notna()]
    # A MOS's own noise lowers its parabola by variance / n on average.
    room = share * (1 - share) + np.nan_to_num(variance / counts)
    if not variance.any():
        raise InputError("Every item's votes are unanimous, so there is no variance to fit.")
    slope = float(weights @ variance / (weights @ room))
    points = pd.DataFrame({"mos": scale.low + share * scale.span, "observed": variance})
    points["binovotes"], points["fitted"] = room / (scale.levels - 1), room * slope
    bins = points.groupby(np.minimum(share * n_bins, n_bins - 1).astype(int))
    table = bins.mean().set_index("mos") * scale.span**2
    table.insert(0, "n_items", bins.size().to_numpy())
    peak = scale.span**2 / 4
    return VoteModelCheck(test, table, slope * peak, peak / (scale.levels - 1), 1 + 1 / slope)
