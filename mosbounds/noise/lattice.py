"""Distributions on evenly spaced values of a scale, with the methods of a frozen SciPy one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import roots_legendre

from mosbounds.base import Floats, as_floats
from mosbounds.base.seeds import Seed
from mosbounds.noise.assumptions import check_quality_distribution
from mosbounds.noise.scale import Scale


class Tabulated:
    """Counts from 0, by their masses along a last axis. The other axes broadcast."""

    def __init__(self, masses: Floats) -> None:
        self._masses = masses
        self._counts = np.arange(masses.shape[-1])

    def _where(self, compare: np.ufunc, x: ArrayLike) -> Floats:
        x = np.asarray(x, dtype=float)
        total = (self._masses * compare(self._counts, x[..., None])).sum(axis=-1)
        return np.where(np.isnan(x), np.nan, np.minimum(total, 1))[()]

    def pmf(self, x: ArrayLike) -> Floats:
        return self._where(np.equal, x)

    def cdf(self, x: ArrayLike) -> Floats:
        return self._where(np.less_equal, x)

    def sf(self, x: ArrayLike) -> Floats:
        return self._where(np.greater, x)

    def ppf(self, q: ArrayLike) -> Floats:
        q = np.asarray(q, dtype=float)
        below = (np.cumsum(self._masses, axis=-1)[..., :-1] < q[..., None] - 1e-13).sum(axis=-1)
        return np.where((q >= 0) & (q <= 1), below, np.nan)[()]

    def mean(self) -> Floats:
        return self._masses @ self._counts

    def var(self) -> Floats:
        return np.maximum(self._masses @ self._counts**2 - self.mean() ** 2, 0)

    def rvs(self, size: Any, random_state: np.random.Generator) -> Floats:
        return self.ppf(random_state.random(self._masses.shape[:-1] if size is None else size))

    def interval(self, confidence: ArrayLike) -> tuple[Floats, Floats]:
        level = np.asarray(confidence)
        return self.ppf((1 - level) / 2), self.ppf((1 + level) / 2)


class OnLattice:
    """A count of ``_successes`` in so many ``_trials``, stretched over the scale."""

    scale: Scale
    _trials: np.ndarray
    _successes: Any

    @property
    def _step(self) -> Floats:
        return self.scale.span / self._trials

    def _nodes(self, quality: Any) -> tuple[Floats, Floats]:
        """Return shares of the scale and their weights, which stand for a distribution of
        qualities.
        """
        check_quality_distribution(quality, self.scale)
        if hasattr(quality, "pmf"):
            points = np.unique(quality.ppf(np.linspace(0, 1, 100_001)[1:-1]))
            return self._share(points), quality.pmf(points)
        nodes, weights = roots_legendre(1024)
        return self._share(quality.ppf((nodes + 1) / 2)), weights

    def _share(self, quality: Floats) -> Floats:
        return np.clip((quality - self.scale.low) / self.scale.span, 0, 1)

    def _count(self, x: Any) -> Floats:
        """Return the lattice position, snapped so that 10/3 typed as a float still lies on the
        lattice.
        """
        count = (as_floats(x, "x") - self.scale.low) / self._step
        return np.where(np.isclose(count, np.round(count), 0, 1e-8), np.round(count), count)

    def _value(self, count: Any) -> Any:
        return self.scale.low + self.scale.span * count / self._trials

    def pmf(self, x: ArrayLike) -> Floats:
        return self._successes.pmf(self._count(x))

    def cdf(self, x: ArrayLike) -> Floats:
        return self._successes.cdf(self._count(x))

    def sf(self, x: ArrayLike) -> Floats:
        return self._successes.sf(self._count(x))

    def ppf(self, q: ArrayLike) -> Floats:
        return self._value(np.maximum(self._successes.ppf(q), 0))

    def mean(self) -> Floats:
        return self._value(self._successes.mean())

    def var(self) -> Floats:
        return self._step**2 * self._successes.var()

    def std(self) -> Floats:
        return np.sqrt(self.var())

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = None) -> Floats:
        rng = np.random.default_rng(random_state)
        return self._value(self._successes.rvs(size=size, random_state=rng))

    def support(self) -> tuple[float, float]:
        return self.scale.low, self.scale.high

    def interval(self, confidence: ArrayLike) -> tuple[Floats, Floats]:
        low, high = self._successes.interval(confidence)
        return self._value(np.maximum(low, 0)), self._value(high)
