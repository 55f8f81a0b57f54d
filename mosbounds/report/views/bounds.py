"""Views of noise bounds."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from mosbounds.analyses.noise_bounds import BOUNDS, EXPLANATIONS, NoiseBounds
from mosbounds.base import Note
from mosbounds.noise.expected_bounds import mse_bound, pcc_bound
from mosbounds.noise.floors import NO_SPREAD
from mosbounds.noise.scale import Scale
from mosbounds.report.view import View, number, plain_view, row_remarks, with_interval
from mosbounds.report.views.figures import figure
from mosbounds.version import __version__
from mosbounds.votes.model_check import VoteModelCheck

_CEILING_CAPTION = "The PCC ceiling against the number of votes per item."
_VARIANCE_CAPTION = "Vote variance against MOS, with the parabola that BinoVotes predicts."
_BINOMOS_CAPTION = "The distribution of MOS under BinoMOS."


def notices(notes: Sequence[str]) -> list[str]:
    """The notes that must be seen with the table."""
    simulated = [note for note in notes if Note(note).kind == "simulated"]
    return [*simulated[:1], *(note for note in notes if Note(note).kind == "caution")]


def ceiling_sentence(bounds: NoiseBounds, bound: str) -> str:
    if bounds.pcc == 0:
        return NO_SPREAD
    value, low, high = bounds.estimate(bound)
    return (
        f"Ceiling: {bound.upper()} {value:.4f} [{low:.4f}, {high:.4f}], by the {bounds.method} "
        f"method ({EXPLANATIONS[bounds.method]})."
    )


def ceiling_methods(bounds: NoiseBounds) -> str:
    return (
        "The ceiling is the correlation with MOS expected of a predictor that knows each item's "
        f"true quality (Pieper and Voran). Vote noise was estimated {EXPLANATIONS[bounds.method]}."
    )


def bounds_view(bounds: NoiseBounds, table: pd.DataFrame | None = None) -> View:
    """``table`` shows several methods, or subsets, in place of this one result."""
    test = bounds.test
    if table is None:
        data, remarks = bounds.table, []
        rows = [
            [f"{name.upper()} {'floor' if 'mse' in name else 'ceiling'}"]
            + [number(value, ".5f") for value in bounds.estimate(name)]
            for name in BOUNDS
        ]
        cells = pd.DataFrame(rows, columns=["bound", "value", "low", "high"])
    else:
        data, remarks = table, row_remarks(table["note"])
        cells = pd.DataFrame(
            {
                table.index.name: table.index.astype(str),
                **({"method": list(table["method"])} if "method" in table else {}),
                "items": [number(n, ".0f") for n in table["n_items"]],
                "PCC ceiling": with_interval(table, "pcc", ".4f"),
                **{n.upper(): [number(x, ".4f") for x in table[n]] for n in BOUNDS[1:]},
            }
        )
    votes = "" if pd.isna(bounds.n_votes) else f", {bounds.n_votes:.4g} vote(s) each"
    figures = [
        figure(_CEILING_CAPTION, "ceiling_by_votes", bounds),
        figure("The ceilings by each method that the data allow.", "ceilings", bounds),
        figure("The MOS values, beside BinoMOS for uniform quality.", "binomos", test),
    ]
    if test.items["vote_var"].gt(0).sum() > 2:
        figures.append(figure(_VARIANCE_CAPTION, "vote_variance", test))
    level = f"{bounds.confidence_level * 100:g}%"
    return View(
        f"Noise bounds of {bounds.n_items} items{votes}, with {level} intervals.",
        data,
        cells,
        finding=NO_SPREAD
        if bounds.pcc == 0
        else f"On this test a perfect predictor is expected to reach a PCC of {bounds.pcc:.4f} "
        f"and an RMSE of {bounds.rmse:.4f}.",
        context=[*notices(test.notes), *bounds.notes[: 2 if bounds.pcc else 1]],
        remarks=remarks,
        notes=test.notes,
        settings={
            "method": bounds.method,
            "scale": list(test.scale[:2]),
            "levels": test.scale.levels,
            "confidence_level": bounds.confidence_level,
        },
        methods=f"{ceiling_methods(bounds)} The SRCC and KRCC ceilings correlate the MOS with true "
        f"qualities simulated from its deconvolved distribution. The {level} intervals come from a "
        f"jackknife over items. Computed with mosbounds {__version__}.",
        figures=figures,
        inputs=test.inputs,
    )


def planning_assumptions(scale: Scale, vote_var: float | None) -> str:
    model = f"follow BinoVotes with {scale.levels:g} levels"
    votes = model if vote_var is None else f"have variance {vote_var:g}"
    return f"True quality is taken as uniform over the scale, and votes {votes}."


def planning_view(n_votes: float, scale: Scale, vote_var: float | None) -> View:
    options: dict[str, Any] = {"n_votes": n_votes, "scale": scale, "vote_var": vote_var}
    pcc, mse = pcc_bound(**options), mse_bound(**options)
    data = pd.DataFrame(
        {"pcc": pcc, "mse": mse, "rmse": mse**0.5, "n_votes": n_votes},
        index=pd.Index(["planning"], name="method"),
    )
    rows = [["PCC ceiling", pcc], ["MSE floor", mse], ["RMSE floor", mse**0.5]]
    return View(
        f"Noise bounds for {n_votes:g} votes per item on a scale from {scale}.",
        data,
        pd.DataFrame([[name, number(x, ".5f")] for name, x in rows], columns=["bound", "value"]),
        finding=f"A perfect predictor is expected to reach a PCC of {pcc:.5f}.",
        context=[planning_assumptions(scale, vote_var)],
        notes=["No votes were read: the bounds follow from the options alone."],
        settings={**options, "scale": list(scale[:2]), "levels": scale.levels},
        methods="The bounds are those of Pieper and Voran: the MSE floor is the mean vote variance "
        f"over the number of votes. Computed with mosbounds {__version__}.",
        figures=[
            figure(_CEILING_CAPTION, "ceiling_by_votes", **options),
            figure(_BINOMOS_CAPTION, "binomos", n_votes=round(n_votes), scale=scale),
            figure("The vote variance that BinoVotes predicts.", "vote_variance", scale=scale),
        ],
    )


def model_check_view(check: VoteModelCheck) -> View:
    test = check.test
    summary = {
        name: getattr(check, name) for name in ("height", "binovotes_height", "effective_levels")
    }
    return plain_view(
        "Vote variance by MOS: observed, by BinoVotes, and by the fitted parabola.",
        check.table,
        finding=f"The votes behave like {check.effective_levels:.1f} levels; BinoVotes assumes "
        f"{test.scale.levels:g}. The variance peaks at {check.height:.3g}, against "
        f"{check.binovotes_height:.3g}.",
        notes=test.notes,
        settings={"scale": list(test.scale[:2]), "levels": test.scale.levels},
        details=lambda: summary,
        methods="The parabola's height is the ratio of the summed vote variances to their summed "
        f"upper limits, (MOS - low)(high - MOS). Computed with mosbounds {__version__}.",
        figures=[
            figure(_VARIANCE_CAPTION, "vote_variance", test),
            figure(_BINOMOS_CAPTION, "binomos", test),
        ],
        inputs=test.inputs,
    )
