"""Split-half agreement: the correlation between the MOS of two random halves of a panel."""

from collections.abc import Iterator

import numpy as np

from mosbounds.analyses.reliability.ratings import Ratings
from mosbounds.base import Mask
from mosbounds.votes.noise_methods import MIN_ITEMS

_MOST_SPLITS, _FEWEST_SPLITS = 200, 5
_VOTES_TO_SPLIT = 10_000_000  # over all the splits; the more votes, the less they differ


def split_half(ratings: Ratings, rng: np.random.Generator) -> float:
    """The mean over splits. Each leaves out the items on which one half has no vote."""
    counts = ratings.count.round().astype(int)
    if not ratings.are_real or counts.sum() > _VOTES_TO_SPLIT:
        return np.nan
    item, vote = np.repeat(ratings.item, counts), np.repeat(ratings.vote, counts)
    n_splits = int(np.clip(_VOTES_TO_SPLIT // len(vote), _FEWEST_SPLITS, _MOST_SPLITS))
    found = []
    for first in _splits(item, ratings.rater, n_splits, rng):
        n, total = (
            np.bincount(2 * item + first, x, 2 * item.max() + 2).reshape(-1, 2)
            for x in (None, vote)
        )
        means = total[both := n.all(axis=1)] / n[both]
        if len(means) >= MIN_ITEMS and np.ptp(means, axis=0).all():
            found.append(np.asarray(np.corrcoef(means.T))[0, 1])
    return float(np.mean(found)) if found else np.nan


def _splits(
    item: np.ndarray, rater: np.ndarray | None, n_splits: int, rng: np.random.Generator
) -> Iterator[Mask]:
    """Of the raters or, where they are not known, of each item's votes."""
    for _ in range(n_splits):
        if rater is None:
            first = np.zeros(len(item), dtype=bool)
            first[np.argsort(item + rng.random(len(item)))[::2]] = True
            yield first
        else:
            yield rng.permutation(rater.max() + 1)[rater] % 2 == 0
