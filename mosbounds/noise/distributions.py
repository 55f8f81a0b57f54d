"""BinoVotes, BinoMOS and the GSD, with the methods of a frozen SciPy distribution."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from mosbounds.base import Floats, InputError
from mosbounds.noise.expected_bounds import Distribution
from mosbounds.noise.gsd import Generalised, checked_rho
from mosbounds.noise.lattice import OnLattice, Tabulated
from mosbounds.noise.scale import as_scale, vote_counts

MAX_MIXTURE_VALUES = 100_000


class BinoMOS(OnLattice):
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
        self.scale = as_scale(scale, levels)
        self.n_votes = vote_counts(n_votes)
        if np.any(self.n_votes % 1):
            raise InputError("`n_votes=` must be a whole number.")
        self._trials = (self.n_votes * (len(self.scale.points) - 1)).astype(np.int64)
        if hasattr(quality, "cdf"):
            self._successes = self._mixture(quality)
        else:
            share = self._share(self.scale.checked(quality, "Quality"))
            self._successes = stats.binom(self._trials, share)

    def _mixture(self, quality: Any) -> Any:
        if self._trials.ndim or self._trials > MAX_MIXTURE_VALUES:
            raise InputError(f"Give one `n_votes=`, for at most {MAX_MIXTURE_VALUES:,} MOS values.")
        counts = np.arange(int(self._trials) + 1)
        masses: Any = sum(
            weight * stats.binom.pmf(counts, self._trials, share)
            for share, weight in zip(*self._nodes(quality), strict=True)
        )
        return Tabulated(masses / masses.sum())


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


class GSD(OnLattice):
    """The generalised score distribution: one vote, with a mean and a spread of its own.

    Parameters
    ----------
    quality
        The mean: a number, an array, or a frozen SciPy distribution of qualities.
    rho
        From 0, where the variance is the most that this mean allows, to 1, where it is the least.
        None is the value at which this is BinoVotes; ``rho`` then holds it.
    scale
        The lowest and the highest vote.
    levels
        The scale's effective levels: by default one per integer up to 11, and otherwise 7.

    References
    ----------
    Nawala, Janowski, Cmiel et al., the generalised score distribution.

    Examples
    --------
    >>> GSD(quality=3.3, rho=0.9).pmf([1, 2, 3, 4, 5]).round(4).tolist()
    [0.0157, 0.0851, 0.5353, 0.3112, 0.0527]
    >>> float(GSD(quality=3, rho=None).rho)
    0.75
    """

    def __init__(
        self,
        quality: ArrayLike | Distribution,
        rho: ArrayLike | None,
        scale: Sequence[float] = (1, 5),
        *,
        levels: float | None = None,
    ) -> None:
        self.scale = as_scale(scale, levels)
        self._trials = np.array(len(self.scale.points) - 1)
        is_mixed = hasattr(quality, "cdf")
        if is_mixed and np.asarray(rho).ndim:
            raise InputError("With a distribution of qualities, give one `rho=`.")
        share, weights = (
            self._nodes(quality)
            if is_mixed
            else (self._share(self.scale.checked(quality, "Quality")), None)
        )
        self.rho = self._binomial_rho(share) if rho is None else checked_rho(rho)
        masses = Generalised(self.scale, self.rho).masses(share)
        self._successes = Tabulated(np.average(masses, 0, weights) if is_mixed else masses)

    def _binomial_rho(self, share: Floats) -> Floats:
        position = share * self._trials
        most, least = position * (self._trials - position), position % 1 * (1 - position % 1)
        room = most - least
        return np.where(room > 1e-12, (most - most / self._trials) / np.maximum(room, 1e-12), 1.0)
