"""Coverage on real content: a data set is the population, and a test draws six of its sources.

The draw is with replacement. Without, a sample would be nearer the truth than new content is.
"""

from functools import partial

import numpy as np
import pandas as pd

import mosbounds
from tests import real_data
from tests.calibration.designs import covers

N_SOURCES = 6
IMAGES = ("tid2013", "csiq", "ivc", "jpegxr")


def _population(name):
    """A row per item: ``mos`` from 1 to 5, ``src``, and the predictors, baseline first."""
    if name in IMAGES:
        return real_data.image_metrics(name)
    return real_data.avt_sources().drop(columns=["cumulative_quality", "kth_percentile"])  # twins


def _compare(rows, statistic, **options):
    rows = rows.reset_index(drop=True).rename(index=str)
    test = mosbounds.read_votes(rows[["mos", "src"]].reset_index(names="item"), n_votes=25)
    scores = rows.drop(columns=["mos", "src"])
    return mosbounds.compare(scores, test, statistic=statistic, **options).table.loc[scores.columns]


def _row(n_studies, case):
    name, statistic = case
    population = _population(name)
    truth = _compare(population, statistic, n_resamples=20)[statistic].to_numpy()
    sources = [rows for _, rows in population.groupby("src")]
    rng, outcomes = np.random.default_rng(0), []
    names = ["value %", "gain %", "value, clips %", "gain, clips %"]
    for study in range(n_studies):
        picks = rng.integers(len(sources), size=N_SOURCES)
        rows = pd.concat([sources[pick].assign(src=i) for i, pick in enumerate(picks)])
        outcome = covers(_compare(rows, statistic), statistic, truth)
        if study % 4 == 0:
            clips = _compare(rows, statistic, n_resamples=300, interval="clip_percentile")
            outcome += covers(clips, statistic, truth)
        outcomes.append(dict(zip(names, outcome, strict=False)))
    design = {"population": name, "sources": len(sources), "statistic": statistic.upper()}
    return design | pd.DataFrame(outcomes).mean().to_dict()


def coverage(populations, statistics=("plcc", "srcc"), n_studies=500, run=map):
    cases = [(name, statistic) for name in populations for statistic in statistics]
    return pd.DataFrame(list(run(partial(_row, n_studies), cases)))


video, images = partial(coverage, ["avt"]), partial(coverage, IMAGES)
