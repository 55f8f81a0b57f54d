"""The scale z on which a statistic is tested: higher is better, and its spread hardly varies."""

from dataclasses import dataclass

import numpy as np

from mosbounds.base import Floats
from mosbounds.noise.ceilings import fisher_z


class Fisher:
    """For correlations. ``sign`` makes a gain positive, and ``best`` is a perfect predictor's."""

    sign, best, chance, name = 1, 1.0, 0.0, "Fisher z"

    def inside(self, values: Floats, step: Floats) -> Floats:
        """Keep values a step away from the ends of the range, where z is infinite."""
        return np.clip(values, 2 * self.chance - 1 + step, 1 - step)

    def to_z(self, values: Floats | float) -> Floats:
        return fisher_z(values)

    def from_z(self, z: Floats) -> Floats:
        return np.tanh(z)

    def slope(self, z: Floats) -> Floats:
        """Return how many units of the statistic there are to one of z."""
        return np.cosh(z) ** -2

    def useless(self, constant_rmse: Floats) -> Floats | float:
        """Return the value of a predictor that knows nothing."""
        return self.chance

    def overfitting_bias(self, values: Floats, optimism: Floats | float) -> Floats:
        """Return what is lost in z when ``optimism`` is added to the log of the squared error."""
        fair = np.sqrt(np.maximum(1 - (1 - values**2) * np.exp(optimism), 0))
        return np.maximum(fisher_z(values) - fisher_z(fair), 0) * (np.asarray(optimism) > 0)


class Logit(Fisher):
    """For shares of pairs: half the log odds, which is Fisher's z of their lead over chance."""

    chance, name = 0.5, "log odds"

    def to_z(self, values: Floats | float) -> Floats:
        return fisher_z(2 * values - 1)

    def from_z(self, z: Floats) -> Floats:
        return (1 + np.tanh(z)) / 2

    def slope(self, z: Floats) -> Floats:
        return super().slope(z) / 2


@dataclass(frozen=True)
class LogError:
    """For errors in units of MOS to this ``power``."""

    power: float
    sign, best, chance, name = -1, 0.0, 0.0, "logarithms"

    def inside(self, values: Floats, step: Floats) -> Floats:
        return values

    def to_z(self, values: Floats | float) -> Floats:
        return -np.log(np.maximum(values, 1e-12**self.power)) / self.power

    def from_z(self, z: Floats) -> Floats:
        return np.exp(-self.power * np.maximum(z, -50))

    def slope(self, z: Floats) -> Floats:
        return self.power * self.from_z(z)

    def useless(self, constant_rmse: Floats) -> Floats:
        return constant_rmse**self.power

    def overfitting_bias(self, values: Floats, optimism: Floats | float) -> Floats:
        return np.zeros(values.shape) + optimism / 2


Link = Fisher | LogError
