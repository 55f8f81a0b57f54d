"""Views of noise bounds."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from mosbounds.analyses.noise_bounds import BOUNDS, EXPLANATIONS, NoiseBounds
from mosbounds.base import Note
from mosbounds.noise.expected_bounds import mse_bound, pcc_bound
from mosbounds.noise.floors import NO_NOISE, NO_SPREAD
from mosbounds.noise.scale import Scale
from mosbounds.report.view import View, number, plain_view, row_remarks, with_interval
from mosbounds.report.views.figures import figure
from mosbounds.votes.model_check import VoteModelCheck


def notices(notes: Sequence[str]) -> list[str]:
    """The notes that must be seen with the table."""
    simulated = [note for note in notes if Note(note).kind == "simulated"]
    return [*simulated[:1], *(note for note in notes if Note(note).kind in ("sources", "caution"))]


def described(scale: Scale) -> dict[str, object]:
    return {"scale": list(scale[:2]), "levels": scale.levels}


def ceiling_sentence(bounds: NoiseBounds, bound: str) -> str:
    if not bounds.target.has_noise:
        return NO_NOISE
    if bounds.pcc == 0:
        return NO_SPREAD
    (value,) = with_interval(
        pd.DataFrame([bounds.estimate(bound)], columns=["x", "x_low", "x_high"]), "x", 4
    )
    return (
        f"Ceiling: {bound.upper()} {value}, by the {bounds.method} "
        f"method ({EXPLANATIONS[bounds.method]})."
    )


def ceiling_methods(bounds: NoiseBounds) -> str:
    if not bounds.target.has_noise:
        return "Vote noise was not known, so there is no ceiling and no noise floor."
    return (
        "The ceiling is the agreement with MOS expected of a predictor that knows each item's "
        f"true quality (Pieper and Voran). Vote noise was estimated {EXPLANATIONS[bounds.method]}."
    )


def bounds_view(bounds: NoiseBounds, table: pd.DataFrame | None = None) -> View:
    """``table`` shows several methods, or subsets, in place of this one result."""
    test = bounds.test
    if table is None:
        data, remarks = bounds.table, []
        cells = pd.DataFrame(map(bounds.estimate, BOUNDS)).map(number, pattern=".5f")
        cells.insert(
            0, "bound", [f"{x.upper()} {'floor' if 'mse' in x else 'ceiling'}" for x in BOUNDS]
        )
    else:
        data, remarks = table, row_remarks(table["note"])
        cells = table.filter(["method"]).rename(index=str).reset_index()
        cells["items"] = [number(n, ".0f") for n in table["n_items"]]
        cells["PCC ceiling"] = with_interval(table, "pcc", 4)
        cells = cells.assign(
            **{n.upper(): [number(x, ".4f") for x in table[n]] for n in BOUNDS[1:]}
        )
    votes = "" if pd.isna(bounds.n_votes) else f", {bounds.n_votes:.4g} vote(s) each"
    beside = figure("binomos", test, caption="The MOS values, beside BinoMOS for uniform quality.")
    figures = [figure("ceiling_by_votes", bounds), figure("ceilings", bounds)]
    if test.scale.is_bounded:
        has_spread = bool(test.items["vote_var"].gt(0).sum() > 2)
        figures += [beside, *[figure("vote_variance", test)] * has_spread]
    reach = f"a PCC of {bounds.pcc:.4f} and an RMSE of {bounds.rmse:.4f}"
    finding = f"On this test a perfect predictor is expected to reach {reach}."
    level = f"{bounds.confidence_level * 100:g}%"
    asked = {"confidence_level": bounds.confidence_level}
    return View(
        f"Noise bounds of {bounds.n_items} items{votes}, with {level} intervals.",
        data,
        cells,
        finding=finding if bounds.pcc else NO_SPREAD,
        context=[*notices(test.notes), *bounds.notes[: 2 if bounds.pcc else 1]],
        remarks=remarks,
        notes=test.notes,
        settings={"method": bounds.method, **described(test.scale), **asked},
        methods=f"{ceiling_methods(bounds)} The SRCC and KRCC ceilings correlate the MOS with true "
        f"qualities simulated from its deconvolved distribution. The {level} intervals come from a "
        f"jackknife over items.",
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
    row = {"pcc": pcc, "mse": mse, "rmse": mse**0.5, "n_votes": n_votes}
    data = pd.DataFrame(row, pd.Index(["planning"], name="method"))
    rows = [["PCC ceiling", pcc], ["MSE floor", mse], ["RMSE floor", mse**0.5]]
    binomos = figure("binomos", n_votes=round(n_votes), scale=scale)
    figures = [figure("ceiling_by_votes", **options), binomos]
    return View(
        f"Noise bounds for {n_votes:g} votes per item on a scale from {scale}.",
        data,
        pd.DataFrame([[name, number(x, ".5f")] for name, x in rows], columns=["bound", "value"]),
        finding=f"A perfect predictor is expected to reach a PCC of {pcc:.5f}.",
        context=[planning_assumptions(scale, vote_var)],
        notes=["No votes were read: the bounds follow from the options alone."],
        settings={**options, **described(scale)},
        methods="The bounds are those of Pieper and Voran: the MSE floor is the mean vote variance "
        "over the number of votes.",
        figures=[*figures, figure("vote_variance", scale=scale)],
    )


def model_check_view(check: VoteModelCheck) -> View:
    test = check.test
    summary = {x: getattr(check, x) for x in ("height", "binovotes_height", "effective_levels")}
    return plain_view(
        "Vote variance by MOS: observed, by BinoVotes, and by the fitted parabola.",
        check.table,
        finding=f"The votes behave like {check.effective_levels:.1f} levels; BinoVotes assumes "
        f"{test.scale.levels:g}. The variance peaks at {check.height:.3g}, against "
        f"{check.binovotes_height:.3g}.",
        notes=test.notes,
        settings=described(test.scale),
        details=lambda: summary,
        methods="The parabola's height is the ratio of the summed vote variances to their summed "
        "upper limits, (MOS - low)(high - MOS).",
        figures=[figure("vote_variance", test), figure("binomos", test)],
        inputs=test.inputs,
    )
