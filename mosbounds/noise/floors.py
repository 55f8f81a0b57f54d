"""Each item's MOS noise variance. The mean over items is the MSE floor."""

import numpy as np

from mosbounds.noise.scale import Scale
from pooling.arrays import Floats
from pooling.errors import InputError

NO_SPREAD = (
    "The vote noise is as large as the spread of the MOS values: this test shows no reliable "
    "differences between items, so the ceiling is 0."
)


def binovotes_noise(mos: Floats, n_votes: Floats, scale: Scale) -> Floats:
    trials = n_votes * (scale.levels - 1)
    if np.any(trials <= 1):
        raise InputError("One two-level vote per item says nothing about the noise.")
    # The second term turns the mean of the first into the published form, whose Var has ddof 1.
    return (scale.parabola(mos) - (mos - mos.mean()) ** 2 / (len(mos) - 1)) / (trials - 1)


def fill_unknown_variances(vote_var: Floats) -> Floats:
    """An item with one vote has no variance of its own, and takes the others' mean."""
    return np.where(np.isnan(vote_var), np.nanmean(vote_var), vote_var)


def pcc_ceiling(floor: Floats | float, mos_var: Floats | float) -> Floats:
    """0 where the noise accounts for all of the spread."""
    share = np.maximum(floor, 0) / np.maximum(mos_var, 1e-200)
    return np.sqrt(np.where((share < 1) & (np.asarray(mos_var) > 0), 1 - share, 0.0))
