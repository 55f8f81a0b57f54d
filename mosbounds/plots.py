"""Plots sized for a paper's column. Each takes ``ax=`` and returns it. No global style is set."""

from mosbounds.report.plots import *  # noqa: F403
from mosbounds.report.plots import __all__ as __all__
