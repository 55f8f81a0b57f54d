"""A floor and the spread of the MOS, from what is assumed of the votes and of quality."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mosbounds.base import Floats, InputError, as_floats
from mosbounds.noise.gsd import vote_model
from mosbounds.noise.scale import Scale, vote_counts

_QUANTILES = (np.arange(2400) + 0.5) / 2400


def _variances(values: Any, name: str) -> Floats:
    variances = as_floats(values, f"`{name}=`")
    if not np.all(np.isfinite(variances) & (variances >= 0)):
        raise InputError(f"`{name}=` must be finite and 0 or more.")
    return variances


def check_quality_distribution(quality: Any, scale: Scale) -> None:
    if not hasattr(quality, "cdf") or not hasattr(quality, "var"):
        raise InputError("`quality=` must be a frozen SciPy distribution; for data set `mos=`.")
    slack = 1e-9 * scale.span
    if not quality.cdf(scale.high + slack) - quality.cdf(scale.low - slack) > 0.999:
        raise InputError(f"The quality distribution reaches beyond the scale {scale}. Truncate it.")


@dataclass(frozen=True)
class Votes:
    """They have the variance ``vote_var``, or follow the GSD with ``rho``, or else BinoVotes."""

    scale: Scale
    vote_var: Any
    rho: Any

    def __post_init__(self) -> None:
        if self.vote_var is not None and self.rho is not None:
            raise InputError("Set either `vote_var=` or `rho=`, not both.")

    def _variance(self, qualities: Floats, mean: Any, variance: Any) -> Floats:
        if self.vote_var is not None:
            return _variances(self.vote_var, "vote_var")
        return np.maximum(
            vote_model(self.scale, self.rho).mean_variance(qualities, mean, variance), 0
        )

    def assumed(self, quality: Any) -> tuple[Any, float]:
        """Return the mean variance of one vote, and the variance of true quality."""
        scale = self.scale
        if quality is None:
            mean, variance = (scale.low + scale.high) / 2, scale.span**2 / 12
            return self._variance(scale.low + scale.span * _QUANTILES, mean, variance), variance
        check_quality_distribution(quality, scale)
        mean, variance = float(quality.mean()), float(quality.var())
        qualities = _QUANTILES if self.rho is None else quality.ppf(_QUANTILES)
        return self._variance(qualities, mean, variance), variance

    def floor_and_spread(
        self, n_votes: Any, quality: Any, mos: Any, mos_mean: Any, mos_var: Any
    ) -> tuple[Floats, Any]:
        counts = vote_counts(n_votes)
        if (mos_mean is None) != (mos_var is None) and (self.vote_var is None or mos_var is None):
            raise InputError("Set both `mos_mean=` and `mos_var=`.")
        if sum(each is not None for each in (quality, mos, mos_var)) > 1:
            raise InputError(
                "Set either `quality=` or `mos=`, or else `mos_mean=` with `mos_var=`."
            )
        if mos is not None:
            return self._of_values(counts, self.scale.checked(mos, "MOS"))
        if mos_var is not None:
            return self._of_summary(counts, mos_mean, _variances(mos_var, "mos_var"))
        noise, quality_var = self.assumed(quality)
        return noise / counts, quality_var + noise / counts

    def _of_summary(self, counts: Floats, mean: Any, spread: Floats) -> tuple[Floats, Floats]:
        if self.vote_var is not None:
            return _variances(self.vote_var, "vote_var") / counts + 0 * spread, spread
        mean = self.scale.checked(mean, "`mos_mean=`")
        scale = self.scale
        if np.any(spread > 1.1 * scale.parabola(mean)):  # a tenth, for the N - 1 of small tests
            raise InputError(f"No MOS values on the scale {scale} have that mean and variance.")
        # A vote's variance falls in a line with that of quality: the spread less the floor.
        even = scale.low + scale.span * _QUANTILES
        model = vote_model(scale, self.rho)
        room = scale.parabola(mean)
        slope = model.mean_variance(even, mean, -room - 1) - model.mean_variance(even, mean, -room)
        if np.any(counts <= slope + 1e-9):
            raise InputError("One vote per item of this kind says nothing about the noise.")
        return self._variance(even, mean, spread) / (counts - slope), spread

    def _of_values(self, counts: Floats, mos: Floats) -> tuple[Floats, Any]:
        if mos.ndim != 1 or len(mos) < 2:
            raise InputError("`mos=` must be a list of at least two values.")

        def by_item(values: Floats) -> Floats:
            return values if values.shape[-1:] == mos.shape else values[..., None]

        if self.vote_var is None:
            noise = vote_model(self.scale, self.rho).mos_noise(mos, by_item(counts))
        else:
            noise = by_item(_variances(self.vote_var, "vote_var")) / by_item(counts)
        return np.maximum(noise.mean(axis=-1), 0), mos.var(ddof=1)
