import numpy as np
import pandas as pd
from pytest import approx

from mosbounds.inference.run_variance import RunDeviations, run_variance

SEEDS = np.array([-2.0, -1, 0, 1, 2])


def of_gain(on_these_sources, shares_left):
    labels, df = pd.Index([f"seed {k}" for k in range(5)]), np.array([[4, 4], [np.inf, np.inf]])
    runs = RunDeviations(labels, on_these_sources * np.sqrt(shares_left), on_these_sources, df)
    return run_variance([runs], np.array([[0]]), np.array([[1]]))


def test_runs_with_one_seed_are_paired_and_what_is_left_has_fewer_degrees_of_freedom():
    left, whole = of_gain(np.outer(SEEDS, [1, 0.8]), [0.25, 0.25])
    assert whole.value == approx(0.2**2 * 10) and whole.df == approx(4)
    assert left.value == approx(whole.value / 4) and left.df == approx(4 / 16)


def test_what_is_left_of_a_gains_variance_is_no_more_than_the_whole():
    """Each side is shrunk by its own share, which can undo the pairing."""
    left, whole = of_gain(np.outer(SEEDS, [1, 0.8]), [0.9, 0.2])
    assert left.value == approx(whole.value) and left.df == approx(4)
