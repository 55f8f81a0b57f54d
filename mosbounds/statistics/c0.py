"""Krasula et al.'s C0: the share of different pairs that the scores order rightly."""

from mosbounds.base import Floats
from mosbounds.statistics.pairs.measure import pair_statistic
from mosbounds.statistics.pairs.tally import Tally, z_test


@pair_statistic(z_test, grain=0.2, normal_error=0.8)
def c0(pairs: Tally) -> tuple[Floats, Floats]:
    return pairs.right.sum(axis=-1), pairs.different.sum(axis=-1)
