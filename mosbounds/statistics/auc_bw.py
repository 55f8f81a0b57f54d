"""Krasula et al.'s better against worse: the ROC area of score differences and their negatives."""

from mosbounds.base import Floats
from mosbounds.statistics.pairs.measure import pair_statistic
from mosbounds.statistics.pairs.tally import Tally, mid_totals, z_test


@pair_statistic(z_test, grain=0.01, is_ranked=True, normal_error=1, sensitivity=2.2)
def auc_bw(pairs: Tally) -> tuple[Floats, Floats]:
    """Of two differences, the larger decides the sign of their sum, as in a signed-rank test."""
    n_comparisons = pairs.different.sum(axis=-1) ** 2
    lead = ((pairs.right - pairs.wrong) * mid_totals(pairs.different)).sum(axis=-1)
    return n_comparisons / 2 + lead, n_comparisons
