"""Simulated paired comparisons whose true JODs are known."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mosbounds.base import InputError, Note, as_floats
from mosbounds.base.seeds import Seed
from mosbounds.votes.paired.comparisons import PairedComparisons
from mosbounds.votes.paired.fit import MODELS


def simulate_pairs(
    quality: ArrayLike | None = None, *, n_raters: int = 15, taste: float = 0.3, rng: Seed = 0
) -> PairedComparisons:
    """Every observer compares every two conditions of each source once, by Thurstone's model.

    Parameters
    ----------
    quality
        Source by condition: the true JODs against a reference at 0, which is added. By default,
        eight sources of six conditions.
    n_raters
        The observers.
    taste
        The standard deviation, in JOD, of an observer's own liking for an item. It is part of the
        noise of a choice, and is the same in all their trials.
    rng
        A seed or a generator.

    Returns
    -------
    PairedComparisons
        Its conditions are reference, encode01 and so on.

    Examples
    --------
    >>> len(simulate_pairs([[-1, -2]], n_raters=10).trials)
    30
    """
    rng = np.random.default_rng(rng)
    unit = MODELS["thurstone"].unit
    given = (
        -rng.uniform(0.2, 4, (8, 6))
        if quality is None
        else np.atleast_2d(as_floats(quality, "Quality"))
    )
    if not 0 <= taste <= 1 or n_raters < 1 or given.ndim != 2:
        raise InputError(
            "Give qualities by source and condition, observers, and `taste=` from 0 to 1."
        )
    true = np.insert(given, 0, 0, axis=1)
    names = np.array(
        ["reference", *(f"encode{k:02}" for k in range(1, true.shape[1]))], dtype=object
    )
    pairs = np.array(list(combinations(range(len(names)), 2)))
    rater, source, pair = np.indices((n_raters, len(true), len(pairs))).reshape(3, -1)
    first, second = pairs[pair].T
    felt = true + rng.normal(0, taste, (n_raters, *true.shape))
    gap = felt[rater, source, first] - felt[rater, source, second]
    wins = gap + rng.normal(0, np.sqrt(unit**2 - 2 * taste**2), len(gap)) > 0
    columns = {
        "src": [f"source{k + 1:02}" for k in source],
        "first": names[first],
        "second": names[second],
    }
    trials = pd.DataFrame(columns).assign(
        first_wins=1.0 * wins, n=1.0, rater=[f"rater{k + 1}" for k in rater]
    )
    note = Note(
        f"Simulated choices, not real data: {len(trials)} by {n_raters} observers.", "simulated"
    )
    return PairedComparisons(trials, pd.DataFrame({"condition": names}, names), [note], "src")
