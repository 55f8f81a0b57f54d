"""Krasula et al.'s different against similar: the ROC area of the absolute score difference."""

from mosbounds.base import Floats
from mosbounds.statistics.pairs.measure import pair_statistic
from mosbounds.statistics.pairs.tally import Tally, mid_totals, z_test


@pair_statistic(z_test, grain=0.12, is_ranked=True, normal_error=0.4, sensitivity=0.55)
def auc_ds(pairs: Tally) -> tuple[Floats, Floats]:
    wins = (pairs.different * mid_totals(pairs.similar)).sum(axis=-1)
    return wins, pairs.different.sum(axis=-1) * pairs.similar.sum(axis=-1)
