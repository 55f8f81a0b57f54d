"""The view of a rater model."""

from mosbounds.report.view import View, plain_view
from mosbounds.report.views.figures import figure
from mosbounds.tables.saved_result import records
from mosbounds.votes.rater_models import MODELS
from mosbounds.votes.recovery import Recovery

_METHODS = {
    "bt500": "Raters were screened by the kurtosis rule of ITU-R BT.500.",
    "p913": "Each rater's bias was removed as in ITU-T P.913, then raters were screened by BT.500.",
    "p910": "Scores, rater biases and inconsistencies were estimated jointly as in ITU-T P.910, "
    "with shrinkage for raters who gave few votes.",
    "correlation": "Raters were screened by their correlation with the other raters' MOS.",
    "bs1534": "Raters were screened by their votes on the hidden reference, as in ITU-R BS.1534.",
}


def recovery_view(result: Recovery, part: str = "raters") -> View:
    raters, methods = result.raters, _METHODS[result.model]
    rejected = ", ".join(raters.index[raters["rejected"]])
    if result.model == "p910":
        worst = result.least_consistent
        finding = (
            f"Biases run from {raters['bias'].min():+.2f} to {raters['bias'].max():+.2f}. "
            f"Nobody is rejected{f'; {worst} is the least consistent' if worst else ''}."
        )
    else:
        if result.model in MODELS:
            methods += (
                f" Standard deviations were divided by {'N - 1' if result.settings.ddof else 'N'}."
            )
        finding = f"Rejected: {rejected}." if rejected else "No rater is rejected."
    tables = {"raters": raters, "items": result.items}
    return plain_view(
        f"{len(raters)} raters and {len(result.items)} items under the {result.model} model.",
        tables[part],
        finding=finding,
        remarks=result.notes,
        notes=result.test.notes,
        settings=result.settings,
        details=lambda: {
            **{name: records(x) for name, x in tables.items()},
            "remarks": result.notes,
        },
        methods=methods,
        figures=[figure("raters", result)],
        inputs=result.test.inputs,
    )
