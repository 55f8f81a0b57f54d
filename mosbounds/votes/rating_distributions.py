"""A test's rating distributions, their confidence, and how well they are predicted."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mosbounds.base import InputError, require_choice
from mosbounds.noise import ratings
from mosbounds.votes.matching import match_items
from mosbounds.votes.subjective_test import SubjectiveTest, require_test


def rating_distributions(test: SubjectiveTest, method: str = "auto") -> pd.DataFrame:
    """Each item's share of votes at each level.

    A vote between two levels is shared between them, which keeps the mean.

    Parameters
    ----------
    test
        The result of :func:`~mosbounds.read_votes`.
    method
        ``observed``, or ``max_entropy`` from the MOS. ``auto`` is the first where the test has
        votes or histograms.

    Returns
    -------
    pandas.DataFrame
        Item by level.

    References
    ----------
    Chen et al. (2021), "Unsupervised Curriculum Domain Adaptation for No-Reference Video Quality
    Assessment".

    Examples
    --------
    >>> import mosbounds
    >>> test = mosbounds.read_votes(np.array([[1, 1, 2, 5]]))
    >>> rating_distributions(test).to_numpy().tolist()
    [[0.5, 0.25, 0.0, 0.0, 0.25]]
    """
    require_test(test)
    require_choice("method", method, ["auto", "observed", "max_entropy"])
    points = test.scale.points
    has_votes = test.votes is not None or test.histogram is not None
    if method == "observed" and not has_votes:
        raise InputError("Observed distributions need votes or histograms, not only MOS.")
    if method == "max_entropy" or not has_votes:
        counts = ratings.max_entropy(test.values("mos"), test.scale)
    elif test.votes is None:
        counts = np.asarray(test.histogram)
    else:
        item = test.items.index.get_indexer(test.votes["item"])
        position = np.interp(test.votes["vote"], points, np.arange(len(points)))
        below = np.minimum(position.astype(int), len(points) - 2)
        counts = np.zeros((len(test.items), len(points)))
        np.add.at(counts, (item, below), 1 - (position - below))
        np.add.at(counts, (item, below + 1), position - below)
    shares = counts / counts.sum(axis=1, keepdims=True)
    return pd.DataFrame(shares, index=test.items.index, columns=pd.Index(points, name="level"))


def rating_confidence(
    distributions: ArrayLike | SubjectiveTest,
    *,
    med_weight: float = 0.5,
    confident_share: float = 0.6,
) -> pd.DataFrame:
    """How far each distribution of ratings is from saying nothing.

    DUD is the distance to the uniform distribution, and MED that to the maximum-entropy one of
    equal mean.

    Parameters
    ----------
    distributions
        Rows of probabilities, or a test.
    med_weight
        The confidence is ``dud + med_weight * med``.
    confident_share
        This top share by confidence, rounded up, is confident.

    Returns
    -------
    pandas.DataFrame
        ``dud``, ``med``, ``confidence`` and ``confident`` for each row.

    References
    ----------
    Chen et al. (2021), "Unsupervised Curriculum Domain Adaptation for No-Reference Video Quality
    Assessment".

    Examples
    --------
    >>> rating_confidence([[0, 0, 1, 0, 0], [0.2] * 5], confident_share=0.5).round(3)
         dud    med  confidence  confident
    0  0.632  0.632       0.949       True
    1  0.000  0.000       0.000      False
    """
    if isinstance(distributions, SubjectiveTest):
        distributions = rating_distributions(distributions)
    if not (0 <= confident_share <= 1 and math.isfinite(med_weight)):
        raise InputError("`confident_share=` must be from 0 to 1, and `med_weight=` finite.")
    masses = np.atleast_2d(ratings.as_distributions(distributions))
    n_levels = masses.shape[1]
    dud = ratings.rating_distance(masses, np.full(n_levels, 1 / n_levels))
    means = masses @ np.linspace(0, 1, n_levels)
    med = ratings.rating_distance(masses, ratings.max_entropy(means, (0, 1), levels=n_levels))
    index = distributions.index if isinstance(distributions, pd.DataFrame) else None
    table = pd.DataFrame({"dud": dud, "med": med, "confidence": dud + med_weight * med}, index)
    place = table["confidence"].rank(method="first", ascending=False)
    return table.assign(confident=place <= math.ceil(round(confident_share * len(table), 9)))


def score_distributions(predicted: pd.DataFrame, test: SubjectiveTest) -> pd.Series:
    """Distances of predicted distributions from the observed ones.

    Parameters
    ----------
    predicted
        Item by level.
    test
        The result of :func:`~mosbounds.read_votes`.

    Returns
    -------
    pandas.Series
        ``mean_distance``, ``rms_distance`` and ``rms_floor``. The last is what the true
        distributions would have, since a histogram is only a sample of votes.

    References
    ----------
    Chen et al. (2021), "Unsupervised Curriculum Domain Adaptation for No-Reference Video Quality
    Assessment".

    Examples
    --------
    >>> import mosbounds
    >>> test = mosbounds.simulate_test(n_items=2000, n_votes=20)
    >>> truth = mosbounds.BinoVotes(test.items[["quality"]]).pmf([1, 2, 3, 4, 5])
    >>> score = score_distributions(pd.DataFrame(truth, index=test.items.index), test)
    >>> score[["rms_distance", "rms_floor"]].round(2).tolist()
    [0.14, 0.14]
    """
    observed = rating_distributions(test, "observed")
    if not isinstance(predicted, pd.DataFrame) or not predicted.index.is_unique:
        raise InputError("Predictions must be a DataFrame with one row per item.")
    if set(predicted.columns) == set(observed.columns):
        predicted = predicted[observed.columns]
    predicted = predicted.rename(index=str)
    _, rows = match_items(test, list(predicted.index), "predicted distribution", None)
    distance = ratings.rating_distance(predicted.loc[rows], observed)
    floors = ratings.sampling_distance_squared(observed.to_numpy(), test.values("n_votes"))
    if np.isnan(floors).all():
        raise InputError("The sampling distance needs items with two or more votes.")
    floor = test.filled_in(floors * test.values("n_votes")) / test.values("n_votes")
    rms = {"rms_distance": np.sqrt(np.mean(distance**2)), "rms_floor": np.sqrt(floor.mean())}
    return pd.Series({"mean_distance": distance.mean(), **rms})
