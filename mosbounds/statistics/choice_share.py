"""The share of a paired-comparison test's raw choices that the scores predict."""

import numpy as np
from scipy import sparse

from mosbounds.base import Floats, chunks
from mosbounds.base.variance import Variance
from mosbounds.noise.ceilings import Estimate
from mosbounds.statistics.links import Logit
from mosbounds.statistics.rated import Choices, Rated
from mosbounds.statistics.sample import Sample
from mosbounds.statistics.statistic import statistic


def _predicted(choices: Choices, gaps: Floats) -> Floats:
    """Count the choices that went the way of each gap, as row by column. Any tie counts half."""
    return (choices.n[:, None] + np.sign(gaps) * (2 * choices.first_wins - choices.n)[:, None]) / 2


def _right(sample: Sample) -> tuple[Choices, Floats]:
    choices = sample.facts.choices
    assert choices is not None
    return choices, _predicted(
        choices, sample.scores[choices.first] - sample.scores[choices.second]
    )


def _summed(cluster: np.ndarray, values: Floats) -> Floats:
    shape = cluster.max(initial=0) + 1, len(cluster)
    return (
        sparse.csr_array((np.ones(len(cluster)), (cluster, np.arange(len(cluster)))), shape)
        @ values
    )


def _influence(sample: Sample) -> Floats:
    """Return how each observer moves each candidate's share; or, if they are not known,
    each row.
    """
    choices, right = _right(sample)
    n = choices.n[:, None]
    if choices.rater is None:
        chance = (choices.first_wins + 0.5) / (choices.n + 1)
        way = np.sign(sample.scores[choices.first] - sample.scores[choices.second])
        return way * np.sqrt(n * (chance * (1 - chance))[:, None] * (n + 1) / n) / n.sum()
    # Pairs differ in how hard they are, which is no doing of the observers who got them.
    pair = np.unique(choices.first * len(sample.mos) + choices.second, return_inverse=True)[1]
    share = n / _summed(pair, n)[pair]
    surplus = right - share * _summed(pair, right)[pair]
    surplus = np.where(
        share < 1,
        surplus / np.sqrt(np.maximum(1 - share, 1e-9)),
        right - n * right.sum(axis=0) / n.sum(),
    )
    return _summed(choices.rater, surplus) / n.sum()


def _ceiling(rated: Rated, level: float) -> Estimate:
    """Estimate the share of the choices that the true scale would predict.

    The fitted scale predicts its own choices too well, and those it has not seen too poorly.

    The true scale lies half way between them.
    """
    choices = rated.choices
    assert choices is not None
    right = _predicted(choices, choices.leads).mean(axis=1)
    n = choices.n
    value = float(right.sum() / n.sum())
    half_width = 0.0
    for cluster in (
        rated.source[choices.first],
        np.arange(len(n)) if choices.rater is None else choices.rater,
    ):
        if (size := len(np.unique(cluster))) > 1:
            variance = np.sum(np.bincount(cluster, right - value * n) ** 2) * size / (size - 1)
            half_width = np.hypot(
                half_width, Variance(variance, size - 1).half_width(level) / n.sum()
            )
    return Estimate(value, max(value - half_width, 0.0), min(value + half_width, 1.0))


def _step(n_items: Floats) -> Floats:
    return 0.02 / n_items


@statistic(
    Logit(),
    None,
    normal_error=0.2,
    is_mapped=False,
    finest_step=_step,
    sensitivity=0.55,
    needs=("choices",),
    influence=_influence,
    ceiling=_ceiling,
)
def choice_share(sample: Sample) -> Floats:
    choices, right = _right(sample)
    weights = sample.weights
    both = weights.group[choices.first] * weights.n_groups + weights.group[choices.second]
    keys, key = np.unique(both, return_inverse=True)
    one, other = np.divmod(keys, weights.n_groups)
    table = _summed(key, np.column_stack([right, choices.n]))[: len(keys)]
    totals = []
    for rows in chunks(len(weights), len(keys), 1 << 21):
        counts = weights.counts[rows].astype(float)
        totals.append(counts[:, one] * np.where(one == other, 1, counts[:, other]) @ table)
    right, n = np.hsplit(np.vstack(totals), [-1])
    return right / np.where(n > 0, n, np.nan)
