"""Thurstone's and Bradley and Terry's scales of one source, for many sets of counts at once.

Scores here are in the link's own unit and sum to 0. Counts are set by pair of conditions.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, log_ndtr, ndtr

from mosbounds.base import Floats, Ints, chunks

_MOST_STEPS, _TOLERANCE = 200, 1e-8
_LONGEST_STEP = 2.0  # Newton's method can overshoot far in a tail


class Model(NamedTuple):
    """``slope`` and ``curvature`` are the score and the observed information of one win.

    ``prior`` gives those two for the weak prior, per unit of a pair's leverage.
    """

    unit: float
    unit_name: str
    probability: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    curvature: Callable[[Floats, Floats], Floats]
    prior: Callable[[Floats], tuple[Floats, Floats]]


def _mills_ratio(gap: Floats) -> Floats:
    return np.exp(-(gap**2) / 2 - log_ndtr(gap)) / np.sqrt(2 * np.pi)


# The priors are those of Firth's method, which takes out the first-order bias of the estimates.
MODELS = {
    "thurstone": Model(
        1.4826,  # so that one unit is a 75% preference
        "JOD",
        ndtr,
        _mills_ratio,
        lambda gap, slope: slope * (slope + gap),
        lambda gap: (-gap / 2, np.full(gap.shape, 0.5)),
    ),
    "bradley_terry": Model(
        1.0,
        "log odds",
        expit,
        lambda gap: expit(-gap),
        lambda gap, slope: slope * (1 - slope),
        lambda gap: (0.5 - expit(gap), expit(gap) * expit(-gap)),
    ),
}


@dataclass(frozen=True, eq=False)
class Graph:
    """The distinct pairs that were compared, with ``first`` below ``second``."""

    first: Ints
    second: Ints
    model: Model

    @cached_property
    def size(self) -> int:
        return int(self.second.max()) + 1

    @cached_property
    def incidence(self) -> sparse.csr_array:
        """Pair by condition: 1 for the first and -1 for the second."""
        pairs = np.tile(np.arange(len(self.first)), 2)
        return sparse.csr_array(
            (np.repeat([1.0, -1.0], len(self.first)), (pairs, np.r_[self.first, self.second]))
        )

    def gaps(self, scores: Floats) -> Floats:
        return scores[..., self.first] - scores[..., self.second]

    def derivatives(self, gaps: Floats, wins: Floats, n: Floats) -> tuple[Floats, Floats]:
        """Return the slope and the negative curvature of the log likelihood, by pair."""
        up = self.model.slope(gaps)
        down = self.model.slope(-gaps)
        curvature = self.model.curvature
        return wins * up - (n - wins) * down, wins * curvature(gaps, up) + (n - wins) * curvature(
            -gaps, down
        )

    def information(self, weights: Floats) -> Floats:
        """Set by condition by condition. The common level, which no choice shows, is held at 0."""
        matrix = np.zeros((len(weights), self.size, self.size))
        own = np.arange(self.size)
        matrix[:, self.first, self.second] = matrix[:, self.second, self.first] = -weights
        matrix[:, own, own] = -matrix.sum(axis=2)
        return matrix + 1 / self.size

    def expected_weights(self, scores: Floats, n: Floats) -> Floats:
        gaps = self.gaps(scores)
        return n * self.model.slope(gaps) * self.model.slope(-gaps)

    def covariance(self, weights: Floats) -> Floats:
        """Set by condition by condition."""
        return np.linalg.inv(self.information(weights)) - 1 / self.size

    def gap_variances(self, covariance: Floats) -> Floats:
        first, second = self.first, self.second
        own = covariance[..., first, first] + covariance[..., second, second]
        return own - 2 * covariance[..., first, second]

    def solve(self, wins: Floats, n: Floats, leverage: Floats, start: Floats) -> Floats:
        """Set by condition. The prior's weights are fixed, which keeps the problem convex."""
        scores = np.array(np.broadcast_to(start, (len(wins), self.size)))
        leverage = np.broadcast_to(leverage, wins.shape)
        for sets in chunks(len(wins), self.size**2, 1 << 21):
            moving = np.arange(len(wins))[sets]
            for _ in range(_MOST_STEPS):
                gaps = self.gaps(scores[moving])
                slope, curvature = np.add(
                    self.derivatives(gaps, wins[moving], n[moving]),
                    leverage[moving] * np.array(self.model.prior(gaps)),
                )
                step = np.linalg.solve(
                    self.information(curvature), (slope @ self.incidence)[..., None]
                )[..., 0]
                length = np.abs(step).max(axis=1, keepdims=True)
                scores[moving] += step * _LONGEST_STEP / np.maximum(length, _LONGEST_STEP)
                # The step after one this short would be its square.
                if not len(moving := moving[length[:, 0] > np.sqrt(_TOLERANCE)]):
                    break
        return scores

    def with_prior(
        self, wins: Floats, n: Floats, start: Floats, tolerance: float = 100 * _TOLERANCE
    ) -> tuple[Floats, Floats]:
        """Fit each set's scores, and each pair's leverage, by which the prior is weighted."""
        scores = np.tile(start, (len(n), 1))
        leverage = np.zeros(n.shape)
        for k in range(_MOST_STEPS):
            weights = self.expected_weights(scores, n)
            before = scores
            found = weights * self.gap_variances(self.covariance(weights))
            leverage = (leverage + found) / 2 if k > 5 else found  # damped, if it swings
            scores = self.solve(wins, n, leverage, scores)
            if np.abs(scores - before).max() < tolerance:
                break
        return scores, leverage
