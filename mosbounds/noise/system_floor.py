"""The noise of system means. The rater-by-system interaction does not average out over items."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from mosbounds.base import Floats, Ints
from mosbounds.noise.panel import Panel, spread_of_rows


def system_noise(
    panel: Panel, averaging: sparse.csr_array, independent: Floats
) -> tuple[Floats, float, float]:
    """Return each system's noise, the floor's variance between panels, and a factor for redrawn
    panels.

    Redrawing raters shows how the noise is shared among systems, but in a sparse test too little of
    it: an item's MOS follows its few raters, which hides part of their interaction. The factor
    scales that variance to the floor. ``independent`` is each system's noise from one-vote items.
    """
    influence = averaging @ panel.influence
    redrawn = spread_of_rows(influence) + independent
    floor = max(_floor(panel, averaging), redrawn.mean())  # few votes give wild components
    factor = floor / max(redrawn.mean(), 1e-200)
    return redrawn * factor, floor**2 * unevenness(influence), factor


def unevenness(influence: sparse.csr_array) -> float:
    """Return the squared relative error of a floor that is a sum over raters, who are
    the columns.
    """
    squares = (influence * influence).sum(axis=0)
    common = influence.mean(axis=0)
    by_rater = squares - influence.shape[0] * common**2
    return float(by_rater.var(ddof=1) * len(by_rater) / max(by_rater.sum() ** 2, 1e-200))


def _floor(panel: Panel, averaging: sparse.csr_array) -> float:
    """Return the MSE floor around the common offset.

    The item + rater layout spreads the rater-by-system variance over its residual and its bias.
    That variance is taken out of both, and put back as one draw for each rater and system.
    """
    squared = averaging * averaging
    weights = averaging @ panel.matrix(panel.shares)
    interaction_var, in_residual = _interaction(panel, averaging.tocsc().indices)
    as_one_draw = (weights * weights).sum(axis=1)
    as_residual = squared @ np.bincount(panel.item, panel.shares**2)
    bias_var = panel.bias_var - interaction_var * (1 - in_residual)
    noise = squared @ panel.residual_noise + interaction_var * (
        as_one_draw - in_residual * as_residual
    )
    return float(np.mean(noise + max(bias_var, 0) * spread_of_rows(weights)))


def _interaction(panel: Panel, system: Ints) -> tuple[float, float]:
    """Return the rater-by-system variance (Henderson's third method), and its share in the
    residual.

    It is not held above 0: rater-by-content effects lower it, and rightly, as they move all the
    systems of a crossed design alike.
    """
    pairs = system[panel.item].astype(np.int64) * panel.n_raters + panel.rater
    codes, pair, loads = np.unique(pairs, return_inverse=True, return_counts=True)
    absorbed = (loads**2 / np.bincount(panel.rater)[codes % panel.n_raters]).sum()
    exposure = panel.spare_votes * (1 - absorbed / len(pairs))
    nested = replace(panel, rater=pair)
    if nested.degrees_of_freedom <= 0 or exposure <= 1e-9:  # one with the residual, or the bias
        return 0.0, 0.0
    in_residual = min(exposure / panel.degrees_of_freedom, 1)
    return (panel.residual_var - nested.residual_var) / in_residual, in_residual
