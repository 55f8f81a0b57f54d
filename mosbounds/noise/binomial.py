"""The vote model behind BinoVotes (Pieper and Voran). NumPy only, to load fast."""

from dataclasses import dataclass

import numpy as np

from mosbounds.base import Floats, InputError
from mosbounds.noise.scale import Scale


def beta_binomial(steps: int, share: Floats, correlation: Floats | float) -> Floats:
    """Compute the masses, along a last axis that has length 1 in the arguments.

    With no correlation they are the binomial's.
    """
    stickiness = np.minimum(correlation, 1 - 1e-15)
    counts = np.arange(steps)

    def rising(chance: Floats | float) -> Floats:
        """Return the logs of the urn's weights for the first 0, 1, 2... draws of one kind."""
        logs = np.log(np.maximum(chance * (1 - stickiness) + counts * stickiness, 1e-300))
        return np.insert(np.cumsum(logs, axis=-1), 0, 0, axis=-1)

    ways = np.insert(np.cumsum(np.log((steps - counts) / (counts + 1))), 0, 0)
    return np.exp(ways + rising(share) + rising(1 - share)[..., ::-1] - rising(1.0)[..., -1:])


@dataclass(frozen=True)
class Binomial:
    """A vote is a binomial count over the scale's steps, and its mean is the true quality."""

    scale: Scale

    def variance(self, quality: Floats | float, quality_var: Floats | float = 0.0) -> Floats:
        """Return one vote's variance; on average, for qualities with this mean and variance."""
        return (self.scale.parabola(quality) - quality_var) / (self.scale.levels - 1)

    def mean_variance(self, qualities: Floats, mean: float, variance: float) -> Floats:
        """Average a vote's variance over qualities with this mean and variance, of which
        ``qualities`` are even quantiles.
        """
        return self.variance(mean, variance)

    def masses(self, share: Floats) -> Floats:
        """Compute the masses along a last axis of levels, for qualities as shares of the way up the
        scale.
        """
        return beta_binomial(len(self.scale.points) - 1, share[..., None], 0.0)

    def mos_noise(self, mos: Floats, n_votes: Floats) -> Floats:
        """Return each MOS's variance.

        Its mean is the published floor, whose Var(MOS) has ddof 1.
        """
        spare_votes = n_votes - 1 / (self.scale.levels - 1)  # noise lowers the MOS's own parabola
        if np.any(spare_votes <= 0):
            raise InputError("One two-level vote per item says nothing about the noise.")
        return self.variance(mos, (mos - mos.mean()) ** 2 / (len(mos) - 1)) / spare_votes

    def draw(self, share: Floats, rng: "np.random.Generator") -> Floats:
        """Draw one vote for each quality, given as its share of the way up the scale."""
        points = self.scale.points
        return points[rng.binomial(len(points) - 1, share)]
