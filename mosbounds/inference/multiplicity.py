"""Adjusting p-values for the number of comparisons tried."""

import gc

import numpy as np
from statsmodels.stats.multitest import multipletests

from mosbounds.base import Floats, Ints, Mask

ADJUSTMENTS = {
    "holm": "adjusted by Holm's method",
    "fdr": "adjusted for the false discovery rate (Benjamini and Hochberg)",
    "none": "not adjusted",
}


def equivalence_level(level: float, n_tried: int, adjust: str) -> float:
    """Of intervals that must all lie within a margin: Bonferroni's, for the one end that counts."""
    return level if adjust == "none" or n_tried <= 2 else 1 - 2 * (1 - level) / n_tried


def adjusted(p_values: Floats, pairs: Ints, counted: Mask, adjust: str) -> Floats:
    """Over the ``counted`` tests, of which those of one pair count once. NaN stays NaN."""
    result, counted = np.ones(len(p_values)), counted & ~np.isnan(p_values)
    if adjust == "none":
        return p_values
    if counted.any():
        _, first, inverse = np.unique(pairs[counted], True, True, axis=0)
        method = {"holm": "holm", "fdr": "fdr_bh"}[adjust]
        gc.freeze()  # statsmodels runs the collector here, which takes longer than a comparison
        try:
            stepped = multipletests(p_values[counted][first], method=method)[1]
        finally:
            gc.unfreeze()
        result[counted] = stepped[inverse.ravel()]
    return np.maximum(result, p_values)
