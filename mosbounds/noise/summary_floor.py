"""What a table of MOS values hides of its floor, taken from public tests that have every vote.

If one panel rated all the items, its raters' biases move every MOS alike and cost no correlation,
but they are part of each item's spread. Bare MOS values hide the votes' variance as well.
"""

from typing import NamedTuple

import numpy as np

from mosbounds.base import Floats

SHARED, SEPARATE = PANEL_DESIGNS = ("shared", "separate")
_MOST_ITEMS_FOR_ONE_PANEL = 500  # a few hours of rating
_MOST_MISSING_VOTES = 0.1
_ITEMS_OF_A_CROWD_WORKER = 250


class Typical(NamedTuple):
    """Medians over laboratories, and standard deviations between tests of the floor's logarithm.

    ``bias_share`` is the part of a vote's variance that is its rater's bias; in a difference from a
    hidden reference, less of it is left. ``variance_ratio`` is a vote's variance over BinoVotes'.
    """

    bias_share: float
    dmos_bias_share: float
    bias_log_sd: float
    variance_ratio: dict[str, float]  # by panel design
    variance_log_sd: float


# All but the DMOS's share are computed by tests/calibration/summaries.py.
TYPICAL = Typical(
    bias_share=0.24,
    dmos_bias_share=0.13,
    bias_log_sd=0.1,
    variance_ratio={SHARED: 0.82, SEPARATE: 0.86},
    variance_log_sd=0.26,
)


class PanelDesign(NamedTuple):
    """Whether one panel rated every item: as the user stated it, or else the likelier answer."""

    name: str
    is_stated: bool

    @classmethod
    def likelier(cls, n_votes: Floats) -> "PanelDesign":
        """Choose the design that the vote counts suggest.

        One panel gives nearly every item the same number of votes, and cannot rate thousands.
        """
        is_small = len(n_votes) <= _MOST_ITEMS_FOR_ONE_PANEL
        is_complete = _share_of_panel(n_votes) >= 1 - _MOST_MISSING_VOTES
        return cls(SHARED if is_small and is_complete else SEPARATE, is_stated=False)

    def rater_overlap(self, n_votes: Floats) -> float:
        """Return the chance that an item's rater also rated any other given item, as a verdict
        takes it.

        A verdict must hold under any design that the user has not ruled out. Equal counts could
        always be one panel's, and otherwise raters are taken to rate as many items as a crowd's.
        """
        if self.is_stated and self.name == SEPARATE:
            return 0.0
        if self.name == SHARED or _share_of_panel(n_votes) >= 1 - _MOST_MISSING_VOTES:
            return 1.0
        return min(_ITEMS_OF_A_CROWD_WORKER / len(n_votes), 1.0)

    @property
    def possible(self) -> list[str]:
        """Its own name first."""
        others = [] if self.is_stated else [name for name in PANEL_DESIGNS if name != self.name]
        return [self.name, *others]


class Correction(NamedTuple):
    """A factor on a floor, and the standard deviation of its logarithm between tests."""

    factor: float = 1.0
    log_sd: float = 0.0


def correction(design: str, n_votes: Floats, has_spread: bool, is_dmos: bool) -> Correction:
    """Return the factor on Pieper and Voran's floor: that from the spreads, if it ``has_spread``,
    or BinoVotes'.
    """
    factor, log_sd = 1.0, 0.0
    if not has_spread:
        factor, log_sd = TYPICAL.variance_ratio[design], TYPICAL.variance_log_sd
    if design == SEPARATE:
        return Correction(factor, log_sd)
    bias_share = TYPICAL.dmos_bias_share if is_dmos else TYPICAL.bias_share
    # Where votes are missing, the raters differ between items, and so does their mean bias.
    factor *= 1 - bias_share * _share_of_panel(n_votes)
    return Correction(factor, float(np.hypot(log_sd, TYPICAL.bias_log_sd)))


def _share_of_panel(n_votes: Floats) -> float:
    """Return the share of the panel that rated the average item; 1 if the counts are unknown.

    A few items may be shown twice.
    """
    if np.isnan(n_votes).any():
        return 1.0
    panel_size = np.quantile(n_votes, 0.95, method="lower")
    return float(np.minimum(n_votes / panel_size, 1).mean())
