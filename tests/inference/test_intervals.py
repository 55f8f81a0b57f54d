import numpy as np
import pytest

from mosbounds.inference.intervals import gain_ends
from mosbounds.statistics.links import Fisher


@pytest.mark.parametrize("seed", range(10))
def test_gain_ends_are_the_extremes_over_the_two_sides_own_ellipse(seed):
    rng = np.random.default_rng(seed)
    other, leader = np.sort(rng.uniform(0, 2, 2))
    reaches, correlation = rng.uniform(0.05, 0.25, 2), rng.uniform(-0.5, 0.95)
    shape = np.outer(reaches, reaches) * [[1, correlation], [correlation, 1]]
    angles = np.linspace(0, 2 * np.pi, 5000)
    z = [[leader], [other]] + np.linalg.cholesky(shape) @ [np.cos(angles), np.sin(angles)]
    gains = np.tanh(z[0]) - np.tanh(z[1])

    lead, reach = leader - other, np.sqrt([1, -1] @ shape @ [1, -1])
    ends = gain_ends(Fisher(), (leader + other) / 2, lead, 0, [reach, *reaches])
    assert np.ravel(ends) == pytest.approx([gains.min(), gains.max()], abs=5e-4)
