"""What a result's ``plot``, ``to_html`` and printing call."""

from collections.abc import Callable
from typing import Any

from mosbounds.analyses.compare.result import Comparison
from mosbounds.analyses.explain.result import Explanation
from mosbounds.analyses.joined.result import Benchmark
from mosbounds.analyses.noise_bounds import NoiseBounds
from mosbounds.analyses.reliability.reliability import Reliability
from mosbounds.analyses.resolution.result import Resolution
from mosbounds.analyses.systems.result import Systems, SystemsByScale
from mosbounds.analyses.tune.result import Tuning
from mosbounds.base import InputError
from mosbounds.report.text import render
from mosbounds.report.view import View
from mosbounds.report.views.benchmark import benchmark_view
from mosbounds.report.views.bounds import bounds_view, model_check_view
from mosbounds.report.views.comparison import comparison_view
from mosbounds.report.views.explanation import explanation_view
from mosbounds.report.views.log_checks import log_checks_view
from mosbounds.report.views.paired import scaled_view
from mosbounds.report.views.raters import recovery_view
from mosbounds.report.views.reliability import reliability_view
from mosbounds.report.views.resolution import resolution_view
from mosbounds.report.views.systems import systems_view
from mosbounds.report.views.tuning import tuning_view
from mosbounds.tables.files import PathLike
from mosbounds.tables.output import write_whole
from mosbounds.votes.model_check import VoteModelCheck
from mosbounds.votes.paired.scaling import ScaledPairs
from mosbounds.votes.recovery import Recovery
from pooling.checks.result import LogChecks

_VIEWS: dict[type, Callable[[Any], View]] = {
    Comparison: comparison_view,
    Benchmark: benchmark_view,
    Tuning: tuning_view,
    Explanation: explanation_view,
    LogChecks: log_checks_view,
    NoiseBounds: bounds_view,
    VoteModelCheck: model_check_view,
    Recovery: recovery_view,
    Reliability: reliability_view,
    Resolution: resolution_view,
    ScaledPairs: scaled_view,
    Systems: systems_view,
    SystemsByScale: systems_view,
}


def view_of(result: Any) -> View:
    return _VIEWS[type(result)](result)


def plot(result: Any, ax: Any) -> Any:
    view = view_of(result)
    return view.figures[view.main_figure].draw(ax)


def to_text(result: Any, format: str) -> str:
    return render(view_of(result), format)


def to_notebook(result: Any) -> str:
    from mosbounds.report.page import render_fragment

    return render_fragment(view_of(result))


def to_html(result: Any, path: PathLike | None) -> str | None:
    from mosbounds.report.page import render_page

    view = view_of(result)
    if path is None:
        return render_page(view)
    check_report_name(path)
    write_whole(path, render_page(view), view.inputs)
    return None


def check_report_name(path: PathLike) -> None:
    """Refuse a name that is not a page's.

    A slip of the hand must not turn a log or a table into a page.
    """
    if not str(path).lower().endswith((".html", ".htm")):
        raise InputError(f"{path}: a report's name must end in .html, so no input is overwritten.")
