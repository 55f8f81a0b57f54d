"""The vote model behind BinoVotes (Pieper and Voran). NumPy only, to load fast."""

from dataclasses import dataclass

import numpy as np

from mosbounds.base import Floats, InputError
from mosbounds.noise.scale import Scale


@dataclass(frozen=True)
class Binomial:
    """A vote is a binomial count over the scale's steps, and its mean is the true quality."""

    scale: Scale

    def variance(self, quality: Floats | float, quality_var: Floats | float = 0.0) -> Floats:
        """Of one vote; on average, for qualities with this mean and variance."""
        return (self.scale.parabola(quality) - quality_var) / (self.scale.levels - 1)

    def mos_noise(self, mos: Floats, n_votes: Floats) -> Floats:
        """Each MOS's variance. Its mean is the published floor, whose Var(MOS) has ddof 1."""
        spare_votes = n_votes - 1 / (self.scale.levels - 1)  # noise lowers the MOS's own parabola
        if np.any(spare_votes <= 0):
            raise InputError("One two-level vote per item says nothing about the noise.")
        return self.variance(mos, (mos - mos.mean()) ** 2 / (len(mos) - 1)) / spare_votes

    def draw(self, share: Floats, rng: "np.random.Generator") -> Floats:
        """One vote for each quality, given as its share of the way up the scale."""
        points = self.scale.points
        return points[rng.binomial(len(points) - 1, share)]
