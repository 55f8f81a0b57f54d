"""What ``rng=`` takes. It stands apart because NumPy loads its generators only on first use."""

import numpy as np

Seed = int | np.integer | np.random.Generator | None
