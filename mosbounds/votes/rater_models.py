"""The rater models of ITU-R BT.500 and ITU-T P.913 and P.910, on one entry per vote."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mosbounds.base import Floats, Ints, Mask

_PRIOR_VOTES = 2  # weight of the panel's inconsistency in each rater's, and each item's
_SPARSE_VOTES = 6  # per item; up to here, shrinkage applies in full
_MAX_ITERATIONS = 20_000
_NEGLIGIBLE = 1e-6  # of the votes' range


class Fit(NamedTuple):
    score: Floats
    stderr: Floats
    bias: Floats
    inconsistency: Floats
    rejected: Mask
    converged: bool = True
    would_reject_all: bool = False


def _mean(codes: Ints, values: Floats, kept: Mask | None = None) -> Floats:
    """Average the values by code; NaN where nothing is kept."""
    weights = np.ones(len(values)) if kept is None else kept
    counts = np.bincount(codes, weights)
    return np.bincount(codes, values * weights) / np.where(counts > 0, counts, np.nan)


def _outlying_raters(item: Ints, rater: Ints, vote: Floats, ddof: int) -> Mask:
    deviation = vote - _mean(item, vote)[item]
    variance = _mean(item, deviation**2)
    # In a unanimous item every vote is "0 sd or more" from the mean, yet none is an outlier.
    varies = variance > (1e-9 * np.ptp(vote)) ** 2
    kurtosis = _mean(item, deviation**4) / np.where(varies, variance, 1) ** 2
    k = np.where((kurtosis >= 2 - 1e-9) & (kurtosis <= 4 + 1e-9), 2, np.sqrt(20))
    counts = np.bincount(item)
    sd = np.sqrt(variance * counts / np.maximum(counts - ddof, 1))
    limit = np.where(varies, k * sd * (1 - 1e-12), np.inf)[item]
    above, below = np.bincount(rater, deviation >= limit), np.bincount(rater, deviation <= -limit)
    often = (above + below) / np.bincount(rater) > 0.05
    return often & (np.abs(above - below) / np.maximum(above + below, 1) < 0.3)


def _screened(item: Ints, rater: Ints, vote: Floats, ddof: int, remove_bias: bool) -> Fit:
    corrected = vote - _mean(rater, vote - _mean(item, vote)[item])[rater] if remove_bias else vote
    return without_outlying(
        item, rater, vote, _outlying_raters(item, rater, corrected, ddof), corrected
    )


def without_outlying(item: Ints, rater: Ints, vote: Floats, outlying: Mask, scored: Floats) -> Fit:
    """Fit the items and the raters, with the outlying raters left out.

    The items' scores are the means of ``scored``: the votes, or their corrected values.
    """
    difference = vote - _mean(item, vote)[item]
    bias = _mean(rater, difference)
    inconsistency = np.sqrt(_mean(rater, (difference - bias[rater]) ** 2))
    inconsistency[inconsistency < _NEGLIGIBLE * np.ptp(vote)] = 0
    rejected = outlying & ~outlying.all()
    kept = ~rejected[rater]
    score = _mean(item, scored, kept)
    counts = np.bincount(item, kept)
    variance = _mean(item, (scored - score[item]) ** 2, kept)
    stderr = np.sqrt(variance / np.where(counts > 1, counts - 1, np.nan))
    return Fit(score, stderr, bias, inconsistency, rejected, would_reject_all=bool(outlying.all()))


def _votes_worth_of_panel(item: Ints, rater: Ints, vote: Floats) -> float:
    """Return the variance of one squared residual over the true variance between raters' means of
    them.
    """
    difference = vote - _mean(item, vote)[item]
    squares = (difference - _mean(rater, difference)[rater]) ** 2
    loads = np.bincount(rater)
    within = squares.var()
    observed = np.average((_mean(rater, squares) - squares.mean()) ** 2, weights=loads)
    between = observed - within * (len(loads) - 1) / len(vote)
    return within / between if between > within / 1000 else 1000


def _p910(item: Ints, rater: Ints, vote: Floats) -> Fit:
    """Fit by alternating projection, with the shrinkage that sparse tests need.

    A rater's inconsistency includes the uncertainty of the scores it is measured against, so that
    no rater can gain weight by dragging the scores along. Biases and inconsistencies shrink toward
    the panel's by empirical Bayes; on dense tests that fades, and the standard's result remains.
    """
    loads = np.bincount(rater)
    unit = max(float(np.ptp(vote)), 1e-9)
    sparseness = np.clip((_SPARSE_VOTES * (item.max() + 1) / len(vote)) ** 3, 0.02, 1)
    prior_votes = max(sparseness * _votes_worth_of_panel(item, rater, vote), _PRIOR_VOTES)
    least = (_NEGLIGIBLE * unit) ** 2
    variance = np.full(len(loads), unit**2 / 16)
    bias = np.zeros(len(loads))
    bias_var = unit**2 / 16
    state = np.full(item.max() + 1 + len(loads), np.inf)
    for _ in range(_MAX_ITERATIONS):
        weight = 1 / variance[rater]
        precision = np.bincount(item, weight)
        score = np.bincount(item, weight * (vote - bias[rater])) / precision
        previous = state
        state = np.concatenate([score, np.sqrt(variance)])
        converged = np.abs(state - previous).max() < 1e-8 * unit
        if converged:
            break
        bias_uncertainty = 1 / (loads / variance + sparseness / bias_var)
        bias = np.bincount(rater, vote - score[item]) / variance * bias_uncertainty
        bias -= bias.mean()
        bias_var = (np.sum(bias**2 + bias_uncertainty) + unit**2 / 256) / (len(loads) + 1)
        residual = vote - score[item] - bias[rater]
        squares = np.bincount(rater, residual**2 + 1 / precision[item]) + loads * bias_uncertainty
        prior = prior_votes * squares.sum() / len(vote)
        variance = np.maximum((squares + prior) / (loads + prior_votes), least)
    misfit = np.bincount(item, weight * (vote - score[item] - bias[rater]) ** 2)
    # An item's own few votes would often show too little spread.
    item_prior = _PRIOR_VOTES + sparseness * _SPARSE_VOTES
    spread = (misfit + item_prior) / (np.bincount(item) - 1 + item_prior)
    # A bias is measured against scores that the rater helped to make, which hides some of it.
    leverage = np.bincount(rater, weight / precision[item]) / loads
    bias_error = 1 / (loads * (1 - leverage) / variance + 1 / bias_var)
    by_biases = np.bincount(item, weight**2 * bias_error[rater]) / precision**2
    panel_offset = bias.var(ddof=1) / len(loads)  # which centring the biases leaves in the scores
    score_variance = spread / precision + by_biases + panel_offset
    stderr, inconsistency = (
        np.sqrt(np.where(each > least, each, 0)) for each in (score_variance, variance)
    )
    return Fit(score, stderr, bias, inconsistency, np.zeros(len(loads), bool), bool(converged))


MODELS: dict[str, Callable[[Ints, Ints, Floats, int], Fit]] = {
    "bt500": partial(_screened, remove_bias=False),
    "p913": partial(_screened, remove_bias=True),
    "p910": lambda item, rater, vote, ddof: _p910(item, rater, vote),
}
