"""What ``rng=`` takes. It stands apart because NumPy loads its generators only on first use."""

import numpy as np

from mosbounds.base.errors import InputError

Seed = int | np.integer | np.random.Generator | None


def recorded_seed(rng: Seed) -> int:
    """A number that repeats the run, also where a generator or nothing was given."""
    seed = rng if isinstance(rng, int | np.integer) else np.random.default_rng(rng).integers(2**53)
    if seed < 0:
        raise InputError("`rng=` must be a seed of 0 or more.")
    return int(seed)
