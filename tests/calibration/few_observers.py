"""Ceilings of paired comparisons in which each source has a few observers of its own."""

from functools import partial
from itertools import combinations, pairwise, product

import numpy as np
import pandas as pd

import mosbounds
from tests.calibration.paired import JOD

N_SOURCES, N_CONDITIONS = 8, 8  # with the reference
DESIGNS = {
    "all pairs": list(combinations(range(N_CONDITIONS), 2)),
    "neighbours": list(pairwise(range(N_CONDITIONS))) * 2,
}
# The design, observers, the mean step between conditions in JOD, and whether observers differ.
CASES = tuple(product(DESIGNS, (3, 5, 12), (0.6, 1.5), (False, True)))


def _study(design, n_observers, step, differ, rng):
    """Observers differ in how far apart all conditions look, and in their liking for each."""
    steps = rng.uniform(0, 2 * step, (N_SOURCES, N_CONDITIONS))
    quality = steps[:, :1] - np.cumsum(steps, axis=1)
    liking, shape = 0.5 * differ, (n_observers, N_SOURCES)
    felt = quality * rng.lognormal(0, 0.4 * differ, (*shape, 1))
    felt += rng.normal(0, liking, felt.shape)
    observer, source, pair = np.indices((*shape, len(DESIGNS[design]))).reshape(3, -1)
    first, second = np.array(DESIGNS[design])[pair].T
    gap = felt[observer, source, first] - felt[observer, source, second]
    first_wins = rng.normal(gap, np.sqrt(JOD**2 - 2 * liking**2)) > 0
    names = np.array(["reference", *(f"c{k}" for k in range(1, N_CONDITIONS))])
    trials = {
        "observer": observer * N_SOURCES + source,
        "scene": [f"s{k}" for k in source],
        "winner": names[np.where(first_wins, first, second)],
        "loser": names[np.where(first_wins, second, first)],
    }
    test = mosbounds.scale_pairs(mosbounds.read_pairs(pd.DataFrame(trials)), n_resamples=20)
    items = [f"s{k}|{name}" for k in range(N_SOURCES) for name in names]
    return test.without_references(), pd.Series(quality.ravel(), items)


def _row(n_studies, case):
    rng, rows = np.random.default_rng(2027), []
    for _ in range(n_studies):
        test, quality = _study(*case, rng)
        bounds = mosbounds.noise_bounds(test)
        rows.append([test.items["mos"].corr(quality), *bounds.estimate("pcc")])
    oracle, value, low, high = np.transpose(rows)
    design, n_observers, step, differ = case
    return {
        "design": design,
        "observers": f"{n_observers}, {'differing' if differ else 'alike'}",
        "step": f"{step:g}",
        "true ceiling": oracle.mean(),
        "error": value.mean() - oracle.mean(),
        "covered %": np.mean((low <= oracle.mean()) & (oracle.mean() <= high)),
    }


def simulated(cases=CASES, n_studies=300, run=map):
    return pd.DataFrame(list(run(partial(_row, n_studies), cases)))
