"""Ragano et al.'s constrained concordance index: the share of clear pairs ordered rightly."""

from typing import Any

from mosbounds.base import Floats
from mosbounds.statistics.pairs.measure import pair_statistic
from mosbounds.statistics.pairs.tally import Tally
from mosbounds.statistics.rated import Rated


def _disjoint_intervals(rated: Rated, first: Any, second: Any) -> Floats:
    return (rated.half_width[first] + rated.half_width[second]) * rated.unshared(first, second)


@pair_statistic(_disjoint_intervals, grain=0.12, normal_error=0.8, sensitivity=1.4)
def cci(pairs: Tally) -> tuple[Floats, Floats]:
    return pairs.right.sum(axis=-1), pairs.different.sum(axis=-1)
