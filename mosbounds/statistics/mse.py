"""The mean squared error of the mapped scores."""

from mosbounds.base import Floats
from mosbounds.statistics.links import LogError
from mosbounds.statistics.sample import Sample
from mosbounds.statistics.statistic import statistic


@statistic(LogError(power=2), "mse", normal_error=0.71, takes_panels=True)
def mse(sample: Sample) -> Floats:
    return sample.squared_error
