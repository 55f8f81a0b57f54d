"""The plots, by what they show. Users know them as ``mosbounds.plots``."""

from mosbounds.report.plots.clip import timeline
from mosbounds.report.plots.comparison import pairwise, ranking, scatter
from mosbounds.report.plots.gain_plots import forest, gains
from mosbounds.report.plots.tuning import overfitting, tuning_curve
from mosbounds.report.plots.votes import binomos, ceiling_by_votes, ceilings, raters, vote_variance

__all__ = [
    "binomos",
    "ceiling_by_votes",
    "ceilings",
    "forest",
    "gains",
    "overfitting",
    "pairwise",
    "ranking",
    "raters",
    "scatter",
    "timeline",
    "tuning_curve",
    "vote_variance",
]
