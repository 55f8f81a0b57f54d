"""The probability that the MOS orders a pair as a metric does, against the metric's difference."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

from mosbounds.base import Floats, Ints
from mosbounds.inference.cluster_variance import cluster_variance
from mosbounds.inference.design import Design
from mosbounds.statistics.pairs.listed import Pairs, quantile_edges
from mosbounds.statistics.weights import Weights

FEWEST_PAIRS = 20
_N_BINS = 100
_FEW_VALUES = 12
# The share of the pairs to either side that a point rests on. It narrows as pairs^(-1/5).
_WINDOW, _AT_PAIRS, _WINDOW_LIMITS = 0.12, 4000, (0.04, 0.5)
_FROM_OTHERS = 0.2  # of the pairs at a difference or beyond, must be left without any one source
_ENOUGH_TO_SPARE_ONE = 4  # sources
Counter = Callable[[Pairs, Ints, int, Weights], Floats]


@dataclass(frozen=True, eq=False)
class AgreementCurve:
    """It runs from a half, at no difference, to the largest that was seen."""

    delta: Floats
    probability: Floats
    low: Floats
    high: Floats
    is_stepped: bool  # for a metric of few values, whose differences are only these

    def at(self, delta: ArrayLike) -> Floats:
        """Return the probability and its band; NaN past the curve's end."""
        lines = self.probability, self.low, self.high
        return np.array([np.interp(np.asarray(delta), self.delta, x, right=np.nan) for x in lines])

    def delta_for(self, probability: float) -> list[float]:
        """Find where the curve first reaches a probability, and where its band does;
        NaN if never.
        """
        found = []
        for line in (self.probability, self.high, self.low):
            k = int(np.argmax(line >= probability))
            around = slice(k - (not self.is_stepped), k + 1)
            found.append(
                float(np.interp(probability, line[around], self.delta[around])) if k else np.nan
            )
        return found


def agreement_curve(
    x: Floats, mos: Floats, pairs: Pairs, count: Counter, *, design: Design, level: float
) -> AgreementCurve | None:
    """Fit the curve and its band; None if too few pairs differ in ``x``. Equal MOS count half."""
    pairs = pairs.only(pairs.gaps(x) != 0)
    if len(pairs) < FEWEST_PAIRS:
        return None
    gaps = pairs.gaps(x)
    sizes = np.abs(gaps)
    outcome = (np.sign(gaps) * np.sign(pairs.gaps(mos))).astype(np.intp) + 1
    edges = quantile_edges(sizes, _N_BINS)
    position = np.searchsorted(edges[edges > sizes.min()], sizes, "right")
    n_bins = int(position.max()) + 1
    counts = np.vstack([count(pairs, 3 * position + outcome, 3 * n_bins, x) for x in design.parts])
    counts = counts.reshape(len(counts), n_bins, 3)
    n = counts.sum(axis=2)
    window = np.clip(_WINDOW * (_AT_PAIRS / len(pairs)) ** 0.2, *_WINDOW_LIMITS)
    # The largest differences often come from one source alone. They may not raise the curve.
    beyond = np.cumsum(n[:, ::-1], axis=1)[:, ::-1]
    is_shared = beyond[design.left_out].min(axis=0, initial=np.inf) >= _FROM_OTHERS * beyond[0]
    is_shared[0] = True
    is_shared |= design.n_groups < _ENOUGH_TO_SPARE_ONE
    end = int(np.flatnonzero(is_shared)[-1]) + 1
    n = n[:, :end]
    lead, support = _smoothed(n, counts[:, :end] @ [-0.5, 0, 0.5], window)
    way = -1 if lead[0] @ n[0] < 0 else 1  # a metric that ranks backwards falls from a half
    lead = way * lead
    fitted = np.clip(isotonic_regression(lead[0], weights=n[0]).x, 0, 0.5)
    # On this scale a share's error hardly depends on the share, even next to 1.
    variance = cluster_variance(np.arcsin(2 * np.clip(lead, -0.5, 0.5)), design).conservative
    n_independent_pairs = np.minimum(support, len(x) * 4)  # at most
    half_width = variance.at_least(1 / n_independent_pairs).half_width(level)
    low, high = (
        np.sin(np.clip(np.arcsin(2 * fitted) + k * half_width, -np.pi / 2, np.pi / 2)) / 2
        for k in (-1, 1)
    )
    # The truth rises, so the band may too.
    low, high = isotonic_regression(low).x, isotonic_regression(high).x
    lines = fitted, np.minimum(low, fitted), np.maximum(high, fitted)
    delta = np.bincount(position, sizes) / np.bincount(position)
    tails = fitted[-1], lines[1][-1], lines[2][-1] if end == n_bins else 0.5
    probability, one_end, other_end = [
        0.5 + way * np.r_[0, x, [tail] * (n_bins - end + 1)]
        for x, tail in zip(lines, tails, strict=True)
    ]
    is_stepped = len(np.unique((x / np.ptp(x)).round(9))) <= _FEW_VALUES
    return AgreementCurve(
        delta=np.r_[0, delta, sizes.max()],
        probability=probability,
        low=np.minimum(one_end, other_end),
        high=np.maximum(one_end, other_end),
        is_stepped=is_stepped,
    )


def _smoothed(n: Floats, lead: Floats, window: float) -> tuple[Floats, Floats]:
    """Fit a local line over the ranks of the differences, in each row; and count the pairs that
    each bin rests on.

    Each pair also enters the other way round, which takes the line through 0 at no difference.
    """
    rank = (np.cumsum(n[0]) - n[0] / 2) / n[0].sum()
    offset = np.concatenate([rank, -rank])[:, None] - rank
    kernel = np.maximum(1 - np.abs(offset) / window, 0)
    n, lead = np.hstack([n, n]), np.hstack([lead, -lead])
    s0, s1, s2 = (n @ (kernel * offset**k) for k in range(3))
    t0, t1 = (lead @ (kernel * offset**k) for k in range(2))
    s2 = s2 + 1e-3 * window**2 * s0  # a lone bin has no slope
    return (s2 * t0 - s1 * t1) / np.where(s0 > 0, s0 * s2 - s1**2, np.nan), s0[0]
