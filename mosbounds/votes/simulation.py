"""Simulated subjective tests with known true quality."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mosbounds.base import InputError, Note
from mosbounds.base.seeds import Seed
from mosbounds.noise.assumptions import check_quality_distribution
from mosbounds.noise.expected_bounds import Distribution
from mosbounds.noise.gsd import vote_model
from mosbounds.noise.scale import as_scale, vote_counts
from mosbounds.votes.subjective_test import SubjectiveTest


def simulate_test(
    quality: ArrayLike | Distribution | None = None,
    *,
    n_items: int = 100,
    n_votes: ArrayLike = 24,
    n_raters: int | None = None,
    scale: Sequence[float] = (1, 5),
    levels: float | None = None,
    rater_bias: float = 0.0,
    missing: float = 0.0,
    rho: float | None = None,
    rng: Seed = 0,
) -> SubjectiveTest:
    """Draw BinoVotes for items whose true quality is kept in ``items["quality"]``.

    Parameters
    ----------
    quality
        An array, a Series by item, or a SciPy distribution; by default, uniform.
    n_items
        How many qualities to draw from a distribution.
    n_votes
        One count for all items, or one for each.
    n_raters
        The raters from whom each item's are drawn; by default, just enough.
    scale
        The lowest and the highest vote.
    levels
        The scale's effective levels: by default one per integer up to 11, and otherwise 7.
    rater_bias
        The standard deviation of a rater's offset at mid-scale. Offsets fade toward the ends, so
        votes stay on the scale and unbiased.
    missing
        The chance that a vote is missing. Each item keeps one.
    rho
        Draw from the :class:`GSD` with this dispersion, in place of BinoVotes.
    rng
        A seed or a generator.

    Returns
    -------
    SubjectiveTest
        With every vote and its rater.

    References
    ----------
    Pieper and Voran, "Bounds on Agreement between Subjective and Objective Measurements".

    Examples
    --------
    >>> test = simulate_test([1.5, 3.0, 4.5], n_votes=4, n_raters=10, rater_bias=0.3)
    >>> test.items["n_votes"].tolist()
    [4, 4, 4]
    """
    scale = as_scale(scale, levels)
    rng = np.random.default_rng(rng)
    if quality is None:
        quality = rng.uniform(scale.low, scale.high, n_items)
    elif hasattr(quality, "rvs"):
        check_quality_distribution(quality, scale)
        quality = np.clip(quality.rvs(size=n_items, random_state=rng), scale.low, scale.high)
    truth = scale.checked(quality, "Quality")
    counts = vote_counts(n_votes).astype(int)
    n_raters = int(counts.max()) if n_raters is None else n_raters
    if truth.ndim != 1 or counts.shape not in ((), truth.shape) or counts.max() > n_raters:
        raise InputError("Give a list of qualities, and for each at most `n_raters=` votes.")
    if not (0 <= missing < 1 and 0 <= rater_bias <= scale.span / 4):
        raise InputError(f"Keep `missing=` in [0, 1) and `rater_bias=` in [0, {scale.span / 4:g}].")
    counts = 1 + rng.binomial(np.broadcast_to(counts, truth.shape) - 1, 1 - missing)
    item = np.repeat(np.arange(len(truth)), counts)
    if np.all(counts == n_raters):
        rater = np.tile(np.arange(n_raters), len(truth))
    else:
        rater = np.concatenate([rng.choice(n_raters, count, replace=False) for count in counts])
    share = ((truth - scale.low) / scale.span)[item]
    offset = np.clip(rng.normal(0, rater_bias / scale.span, n_raters), -0.5, 0.5)[rater]
    share = np.clip(share + 2 * offset * np.minimum(share, 1 - share), 0, 1)
    names = quality.index if isinstance(quality, pd.Series) else range(len(truth))
    items = np.array([str(name) for name in names], dtype=object)[item]
    raters = np.array([f"rater{i + 1}" for i in range(n_raters)], dtype=object)[rater]
    votes = pd.DataFrame(
        {"item": items, "rater": raters, "vote": vote_model(scale, rho).draw(share, rng)}
    )
    kind = "BinoVotes" if rho is None else "GSD votes"
    note = f"Simulated votes: {len(votes)} {kind} by {n_raters} raters on {len(truth)} items."
    test = SubjectiveTest.from_votes(votes, scale, notes=[Note(note, "simulated")])
    test.items["quality"] = truth
    return test
