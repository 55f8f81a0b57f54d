"""Pearson's linear correlation of the mapped scores."""

from mosbounds.base import Floats
from mosbounds.statistics.links import Fisher
from mosbounds.statistics.sample import Sample
from mosbounds.statistics.statistic import statistic


@statistic(Fisher(), "pcc", normal_error=1, takes_panels=True)
def plcc(sample: Sample) -> Floats:
    return sample.correlation
