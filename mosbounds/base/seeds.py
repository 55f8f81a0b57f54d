"""Seeds and resamples. They stand apart because NumPy loads its generators only on first use."""

import numpy as np

from mosbounds.base.errors import InputError

Seed = int | np.integer | np.random.Generator | None
MIN_RESAMPLES, MAX_RESAMPLES = 20, 100_000


def recorded_seed(rng: Seed) -> int:
    """Return a number that repeats the run, also where a generator or nothing was given."""
    seed = rng if isinstance(rng, int | np.integer) else np.random.default_rng(rng).integers(2**53)
    if seed < 0:
        raise InputError("`rng=` must be a seed of 0 or more.")
    return int(seed)


def require_resamples(n: int) -> None:
    if not isinstance(n, int | np.integer) or not MIN_RESAMPLES <= n <= MAX_RESAMPLES:
        raise InputError(
            f"`n_resamples=` must be a whole number from {MIN_RESAMPLES} to the limit of "
            f"{MAX_RESAMPLES:,}, not {n!r}."
        )
