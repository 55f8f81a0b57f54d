"""Checking BinoVotes against a test's own votes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mosbounds.base import InputError
from mosbounds.base.presentable import Presentable
from mosbounds.noise.binomial import Binomial
from mosbounds.votes.subjective_test import SubjectiveTest, require_test
from mosbounds.votes.target import variance_points


@dataclass(frozen=True, eq=False, repr=False)
class VoteModelCheck(Presentable):
    """``table`` has the observed, BinoVotes and fitted vote variance in bins of MOS.

    ``height`` is the fitted parabola's variance at mid-scale, and ``effective_levels`` the number
    of levels with which BinoVotes would have that height.

    Examples
    --------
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

    Parameters
    ----------
    test
        The result of :func:`~mosbounds.read_votes`.
    n_bins
        Bins of MOS in the table.

    Returns
    -------
    VoteModelCheck
        The fitted height, and the variances by bin.

    References
    ----------
    Pieper and Voran, "Bounds on Agreement between Subjective and Objective Measurements".

    Examples
    --------
    >>> import mosbounds
    >>> test = mosbounds.simulate_test(n_items=2000, scale=(0, 100), levels=9)
    >>> round(check_vote_model(test).effective_levels)
    9
    """
    require_test(test)
    share, variance, weights = variance_points(test)
    scale, counts = test.scale, test.values("n_votes")[test.items["vote_var"].notna()]
    if not variance.any():
        raise InputError("Every item's votes are unanimous, so there is no variance to fit.")
    model, mos, variance = Binomial(scale), scale.low + share * scale.span, variance * scale.span**2
    # A MOS's own noise lowers its parabola by variance / n on average.
    expected = model.variance(mos, -np.nan_to_num(variance / counts))
    ratio = float(weights @ variance / (weights @ expected))
    points = {"mos": mos, "observed": variance, "binovotes": expected, "fitted": ratio * expected}
    bins = pd.DataFrame(points).groupby(np.minimum(share * n_bins, n_bins - 1).astype(int))
    table = bins.mean().set_index("mos")
    table.insert(0, "n_items", bins.size().to_numpy())
    peak = float(model.variance(scale.low + scale.span / 2))
    return VoteModelCheck(test, table, ratio * peak, peak, 1 + (scale.levels - 1) / ratio)
