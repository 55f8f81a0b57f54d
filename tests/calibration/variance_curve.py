"""Fit the built-in variance curve: ``python -m tests.calibration.variance_curve``.

Each five-point lab test with whole votes counts equally.
"""

import numpy as np

from mosbounds.noise.variance_curve import VarianceCurve
from mosbounds.votes.noise_methods import variance_points
from tests import real_data


def fit():
    paths = [path for path in real_data.wide_lab_tables() if path.name != "gaming.csv"]
    tests = [real_data.votes(path) for path in [*paths, "nflx/nflx_public_long.csv"]]
    columns = zip(*map(variance_points, tests), strict=True)
    return VarianceCurve.fit(*map(np.concatenate, columns)), len(tests)


if __name__ == "__main__":
    print("{} from {} tests".format(*fit()))
