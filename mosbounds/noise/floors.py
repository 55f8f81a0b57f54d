"""Each item's MOS noise variance. The mean over items is the MSE floor."""

import numpy as np

from mosbounds.base import Floats

NO_SPREAD = (
    "The vote noise is as large as the spread of the MOS values: this test shows no reliable "
    "differences between items, so the ceiling is 0."
)
NO_NOISE = (
    "There is no ceiling and no noise floor, since the noise of the MOS is not known. That takes "
    "the votes; or their number (n_votes), with the scale or their spread."
)


def fill_unknown_variances(vote_var: Floats) -> Floats:
    """An item with one vote has no variance of its own, and takes the others' mean."""
    return np.where(np.isnan(vote_var), np.nanmean(vote_var), vote_var)


def pcc_ceiling(floor: Floats | float, mos_var: Floats | float) -> Floats:
    """0 where the noise accounts for all of the spread."""
    share = np.maximum(floor, 0) / np.maximum(mos_var, 1e-200)
    return np.sqrt(np.where((share < 1) & (np.asarray(mos_var) > 0), 1 - share, 0.0))
