from dataclasses import fields, replace

import numpy as np
import pytest

from mosbounds.base.variance import Variance
from mosbounds.inference.intervals import Difference, gains_on_ellipse
from mosbounds.statistics.links import Fisher


@pytest.mark.parametrize("seed", range(10))
def test_gain_ends_are_the_extremes_over_the_two_sides_own_ellipse(seed):
    rng = np.random.default_rng(seed)
    other, leader = np.sort(rng.uniform(0, 2, 2))
    stderrs, correlation = rng.uniform(0.05, 0.25, 2), rng.uniform(-0.5, 0.95)
    shape = np.outer(stderrs, stderrs) * [[1, correlation], [correlation, 1]]
    angles = np.linspace(0, 2 * np.pi, 5000)
    z = [[leader], [other]] + np.linalg.cholesky(shape) @ [np.cos(angles), np.sin(angles)]
    gains = np.tanh(z[0]) - np.tanh(z[1])

    unused = dict.fromkeys((each.name for each in fields(Difference)), np.nan)
    pair = replace(
        Difference(**unused),
        effect=leader - other,
        midpoint=(leader + other) / 2,
        effect_bias=0,
        variance=Variance([1, -1] @ shape @ [1, -1]),
        first_variance=shape[0, 0],
        second_variance=shape[1, 1],
    )
    ends = gains_on_ellipse(Fisher(), pair, t=1)
    assert np.ravel(ends) == pytest.approx([gains.min(), gains.max()], abs=5e-4)
