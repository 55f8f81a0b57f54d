"""The generalised score distribution (Nawala, Janowski, Cmiel et al.). NumPy only, to load fast."""

from dataclasses import dataclass

import numpy as np

from mosbounds.base import Floats, InputError, as_floats
from mosbounds.noise.binomial import Binomial, beta_binomial
from mosbounds.noise.scale import Scale


def checked_rho(rho: object) -> Floats:
    values = as_floats(rho, "`rho=`")
    if not np.all((values >= 0) & (values <= 1)):
        raise InputError("`rho=` must be from 0, the most spread, to 1, the least.")
    return values


@dataclass(frozen=True)
class Generalised(Binomial):
    """``rho`` moves the variance from the most that a mean allows, at 0, to the least, at 1."""

    rho: Floats

    def least_variance(self, quality: Floats | float) -> Floats:
        """Return a vote's variance when all votes lie on the two levels next to the quality."""
        step = self.scale.span / (len(self.scale.points) - 1)
        between = np.asarray((quality - self.scale.low) / step) % 1
        return step**2 * between * (1 - between)

    def mean_variance(self, qualities: Floats, mean: float, variance: float) -> Floats:
        most = self.scale.parabola(mean) - variance
        return (
            self.rho * np.minimum(self.least_variance(qualities).mean(), most)
            + (1 - self.rho) * most
        )

    def mos_noise(self, mos: Floats, n_votes: Floats) -> Floats:
        rho = self.rho[..., None]
        step = self.scale.span / (len(self.scale.points) - 1)
        if np.any(n_votes + rho <= 1):
            raise InputError("One vote per item with `rho=0` says nothing about the noise.")
        # A MOS of few votes lies on a level more often than a quality does; of one vote, always.
        least = self.least_variance(mos) / np.maximum(1 - n_votes**-2.0, 1e-9)
        least = np.where(n_votes > 1, least, step**2 / 6)
        return (rho * least + (1 - rho) * self.scale.parabola(mos)) / (n_votes - 1 + rho)

    def masses(self, share: Floats) -> Floats:
        """Compute the masses along a last axis of levels.

        Wider than a binomial, it is a beta-binomial; narrower, a mixture with the two levels.
        """
        steps = len(self.scale.points) - 1
        share, rho = (x[..., None] for x in np.broadcast_arrays(share, self.rho))
        nearest = np.maximum(1 - np.abs(np.arange(steps + 1) - share * steps), 0)
        most, binomial = steps**2 * share * (1 - share), steps * share * (1 - share)
        least = (share * steps % 1) * (1 - share * steps % 1)
        variance = rho * least + (1 - rho) * most
        excess = np.clip((variance - binomial) / np.maximum(most - binomial, 1e-300), 0, 1)
        kept = np.clip((variance - least) / np.maximum(binomial - least, 1e-300), 0, 1)
        return kept * beta_binomial(steps, share, excess) + (1 - kept) * nearest

    def draw(self, share: Floats, rng: "np.random.Generator") -> Floats:
        below = np.cumsum(self.masses(share), axis=-1)[..., :-1]
        return self.scale.points[(below < rng.random(share.shape)[..., None]).sum(axis=-1)]


def vote_model(scale: Scale, rho: object = None) -> Binomial:
    return Binomial(scale) if rho is None else Generalised(scale, checked_rho(rho))
