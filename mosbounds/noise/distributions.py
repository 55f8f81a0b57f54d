"""BinoVotes and BinoMOS (Pieper and Voran), with the methods of a frozen SciPy distribution."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from scipy.special import roots_legendre

from mosbounds.base import Floats, InputError, as_floats
from mosbounds.base.seeds import Seed
from mosbounds.noise.expected_bounds import Distribution, check_quality_distribution
from mosbounds.noise.scale import as_scale, vote_counts

MAX_MIXTURE_VALUES = 100_000


class BinoMOS:
    """The mean of ``n_votes`` BinoVotes: a binomial stretched over the scale.

    Parameters
    ----------
    quality
        A number, an array, or a frozen SciPy distribution of qualities. The last gives the
        distribution of MOS over a whole test.
    n_votes
        Votes per item.
    scale
        The lowest and the highest vote.
    levels
        The scale's effective levels: by default one per integer up to 11, and otherwise 7.

    References
    ----------
    Pieper and Voran, "Bounds on Agreement between Subjective and Objective Measurements".

    Examples
    --------
    >>> mos = BinoMOS(quality=3, n_votes=4)
    >>> float(mos.var()), [float(end) for end in mos.interval(0.95)]
    (0.25, [2.0, 4.0])
    >>> over_a_test = BinoMOS(stats.uniform(1, 4), n_votes=4)
    >>> round(float(over_a_test.pmf(3.25)) * 17, 6)
    1.0
    """

    def __init__(
        self,
        quality: ArrayLike | Distribution,
        n_votes: ArrayLike,
        scale: Sequence[float] = (1, 5),
        *,
        levels: float | None = None,
    ) -> None:
        self.scale, self.n_votes = as_scale(scale, levels), vote_counts(n_votes)
        if np.any(self.n_votes % 1):
            raise InputError("`n_votes=` must be a whole number.")
        self._trials = (self.n_votes * (len(self.scale.points) - 1)).astype(np.int64)
        self._step = self.scale.span / self._trials
        if hasattr(quality, "cdf"):
            self._successes = self._mixture(quality)
        else:
            share = self._share(self.scale.checked(quality, "Quality"))
            self._successes = stats.binom(self._trials, share)

    def _share(self, quality: Floats) -> Floats:
        return np.clip((quality - self.scale.low) / self.scale.span, 0, 1)

    def _mixture(self, quality: Any) -> Any:
        check_quality_distribution(quality, self.scale)
        if self._trials.ndim or self._trials > MAX_MIXTURE_VALUES:
            raise InputError(f"Give one `n_votes=`, for at most {MAX_MIXTURE_VALUES:,} MOS values.")
        if hasattr(quality, "pmf"):
            points = np.unique(quality.ppf(np.linspace(0, 1, 100_001)[1:-1]))
            weights = quality.pmf(points)
        else:
            nodes, weights = roots_legendre(1024)
            points = quality.ppf((nodes + 1) / 2)
        counts = np.arange(int(self._trials) + 1)
        masses: Any = sum(
            weight * stats.binom.pmf(counts, self._trials, share)
            for share, weight in zip(self._share(points), weights, strict=True)
        )
        return stats.rv_discrete(values=(counts, masses / masses.sum()))

    def _count(self, x: Any) -> Floats:
        """Lattice position, snapped so that 10/3 typed as a float still lies on the lattice."""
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


class BinoVotes(BinoMOS):
    """One vote for an item of a given true quality.

    Parameters
    ----------
    quality
        A number, an array, or a frozen SciPy distribution of qualities.
    scale
        The lowest and the highest vote.
    levels
        The scale's effective levels: by default one per integer up to 11, and otherwise 7.

    References
    ----------
    Pieper and Voran, "Bounds on Agreement between Subjective and Objective Measurements".

    Examples
    --------
    >>> votes = BinoVotes(quality=[3, 4.5], scale=(1, 5))
    >>> votes.pmf(5).round(4).tolist(), votes.var().tolist()
    ([0.0625, 0.5862], [1.0, 0.4375])
    """

    def __init__(
        self,
        quality: ArrayLike | Distribution,
        scale: Sequence[float] = (1, 5),
        *,
        levels: float | None = None,
    ) -> None:
        super().__init__(quality, 1, scale, levels=levels)
