"""How likely a MOS is under each true quality. Both are shares of the scale here, from 0 to 1.

A vote follows the Conway-Maxwell binomial distribution: the binomial, with its coefficients raised
to a power. At power 1 that is BinoVotes. As the power grows, votes gather on the levels next to the
true quality, as those of near-unanimous raters do. It is an exponential family, so the MOS says all
that the votes say about the quality.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln, logit, logsumexp, softmax

from mosbounds.base import Floats

_HIGHEST_POWER = 12  # votes then keep to two neighbouring levels


@dataclass(frozen=True, eq=False)
class MosLikelihood:
    """Each array has a value for each quality. ``dispersion`` multiplies the votes' variance."""

    natural_parameter: Floats
    log_partition: Floats
    vote_variance: Floats
    dispersion: float = 1.0

    @classmethod
    def of_power(cls, power: float, n_levels: int, qualities: Floats) -> "MosLikelihood":
        steps = np.arange(n_levels)
        votes = np.linspace(0, 1, n_levels)
        log_coefficients = -power * (gammaln(steps + 1) + gammaln(n_levels - steps))
        # The natural parameter that gives each mean has no closed form, so it is interpolated.
        tried = np.linspace(-1, 1, 801) * (power * np.log(n_levels) + 20) * (n_levels - 1)
        masses = softmax(log_coefficients + np.outer(tried, votes), axis=1)
        logit_of_mean = np.log(masses @ votes) - np.log(masses @ (1 - votes))
        natural = np.interp(logit(qualities), logit_of_mean, tried)
        log_masses = log_coefficients + np.outer(natural, votes)
        masses = softmax(log_masses, axis=1)
        variance = np.vecdot(masses, (votes - (masses @ votes)[:, None]) ** 2)
        return cls(natural, logsumexp(log_masses, axis=1), variance)

    @classmethod
    def with_floor(
        cls, floor: float, n_levels: int, qualities: Floats, weights: Floats
    ) -> "MosLikelihood":
        """Find the likelihood that has this MSE floor, which is ``weights`` times the votes'
        variances.

        The power is fitted first. A dispersion, as in a quasi-likelihood, takes up what is left.
        """
        from scipy.optimize import brentq

        def excess(power: float) -> float:
            return float(cls.of_power(power, n_levels, qualities).vote_variance @ weights) - floor

        if n_levels == 2 or excess(1) <= 0:
            power = 1.0
        elif excess(_HIGHEST_POWER) >= 0:
            power = _HIGHEST_POWER
        else:
            power = brentq(excess, 1, _HIGHEST_POWER, xtol=0.01)
        fitted = cls.of_power(power, n_levels, qualities)
        return replace(fitted, dispersion=floor / float(fitted.vote_variance @ weights))

    def __call__(self, mos: Floats, n_votes: Floats) -> Floats:
        """Evaluate the likelihood as MOS by quality, up to a factor for each MOS."""
        per_vote = np.outer(mos, self.natural_parameter) - self.log_partition
        logs = per_vote * n_votes[:, None] / self.dispersion
        return np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -200))
