"""The commands about the votes alone: bounds, raters, reliability and plan."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import mosbounds
from mosbounds.base import InputError
from mosbounds.cli.inputs import VoteOptions
from mosbounds.cli.judging import Votes
from mosbounds.cli.outputs import Output, OutputWithReport
from mosbounds.cli.wiring import Text, flag, number_or_text

OptionalVotes = Annotated[
    Path | None, typer.Argument(metavar="[VOTES]", help="A table of votes or MOS.")
]


def bounds(
    vote_options: VoteOptions,
    out: OutputWithReport,
    votes: OptionalVotes = None,
    method: Annotated[
        str, flag("raters, data, binovotes, borrowed, or all of them.", "NAME")
    ] = "auto",
    borrow: Annotated[Text, flag("A vote variance, or another test.", "VARIANCE|VOTES")] = None,
    by: Annotated[Text, flag("Bounds for each subset.", "COLUMN")] = None,
    system: Annotated[Text, flag("Average items by this.", "COLUMN")] = None,
    check_model: Annotated[
        bool, flag("Compare the votes' variance with BinoVotes.", None, "--check-model")
    ] = False,
    confidence_level: Annotated[float, flag("Of the intervals.", "LEVEL")] = 0.95,
) -> None:
    """How well any predictor could do: for a test's votes, or for --n-votes alone."""
    from mosbounds.report.views.bounds import bounds_view, model_check_view, planning_view

    borrowed: Any = number_or_text(borrow)
    out.protect(votes, vote_options.items, Path(borrowed) if isinstance(borrowed, str) else None)
    if votes is None:
        n_votes = number_or_text(vote_options.n_votes)
        needs_votes = by or system or check_model or method != "auto" or isinstance(borrowed, str)
        if not isinstance(n_votes, float) or needs_votes:
            raise InputError("Give a table of votes; or, to plan, only `n_votes=` and `scale=`.")
        out.show(planning_view(n_votes, vote_options.rating_scale, borrowed))
        return
    test = vote_options.read(votes)
    if check_model:
        out.show(model_check_view(mosbounds.check_vote_model(test)))
        return
    if isinstance(borrowed, str):
        borrowed = mosbounds.read_votes(borrowed, test.scale, encoding=vote_options.encoding)
    options = {"borrow": borrowed, "system": system, "confidence_level": confidence_level}
    main = mosbounds.noise_bounds(test, "auto" if method == "all" else method, **options)
    chosen = None if method == "all" else method
    table = (
        None if chosen and not by else mosbounds.bounds_table(test, by=by, method=chosen, **options)
    )
    out.show(bounds_view(main, table))


def raters(
    votes: Votes,
    vote_options: VoteOptions,
    out: OutputWithReport,
    model: Annotated[str, flag("p910, bt500, p913, correlation or bs1534.", "NAME")] = "p910",
    show: Annotated[Literal["raters", "items"], flag("Which table.")] = "raters",
) -> None:
    """Estimate each rater's bias and inconsistency, and the items' scores."""
    from mosbounds.report.views.raters import recovery_view

    out.protect(votes, vote_options.items)
    # The limit and the reference are the screening's, if there is one, and else the model's.
    plain = replace(vote_options, threshold=None, reference=None)
    reading, modelling = (vote_options, plain) if vote_options.screen else (plain, vote_options)
    out.show(recovery_view(modelling.recovery(reading.read(votes), model), show))


def reliability(
    votes: Votes,
    vote_options: VoteOptions,
    out: OutputWithReport,
    groups: Annotated[
        Text, flag("Names the source; none if items are independent.", "COLUMN", "--group")
    ] = None,
    confidence_level: Annotated[float, flag("Of the intervals.", "LEVEL")] = 0.95,
    rng: Annotated[int, flag("Of the random halves.", "N", "--seed")] = 0,
) -> None:
    """How far the raters agree: ICCs, Krippendorff's alpha, split halves and the SOS parameter."""
    from mosbounds.report.views.reliability import reliability_view

    out.protect(votes, vote_options.items)
    test = vote_options.read(votes, [groups] if groups else None)
    result = mosbounds.reliability(test, groups=groups, confidence_level=confidence_level, rng=rng)
    out.show(reliability_view(result))


def plan(
    vote_options: VoteOptions,
    out: Output,
    votes: OptionalVotes = None,
    pcc: Annotated[float | None, flag("The ceiling to reach.")] = None,
    mse: Annotated[float | None, flag("The MSE floor to reach.")] = None,
    rmse: Annotated[float | None, flag("The RMSE floor to reach.")] = None,
    vote_var: Annotated[float | None, flag("A vote's variance, if known.")] = None,
    pilot: Annotated[
        Path | None, flag("The JSON output of evaluate, compare or systems.", "RESULT.json")
    ] = None,
    power: Annotated[float, flag("The chance of settling a real gain.")] = 0.8,
    difference: Annotated[float | None, flag("Between systems, to detect.", "MOS")] = None,
    n_systems: Annotated[int | None, flag("In the new test; default: the pilot's.", "N")] = None,
    votes_per_item: Annotated[int | None, flag("For systems; default: every rater's.", "N")] = None,
) -> None:
    """Votes per item for a target; or, from a pilot's result, the sources or raters needed."""
    from mosbounds.report.views.plans import sources_view, systems_plan_view, votes_view

    out.protect(votes, vote_options.items, pilot)
    targets = {key: x for key, x in (("pcc", pcc), ("mse", mse), ("rmse", rmse)) if x is not None}
    if not pilot and (difference, n_systems, votes_per_item) != (None,) * 3:
        raise InputError("To plan a test of systems, set `pilot=` to the JSON output of systems.")
    if bool(pilot) == bool(targets) or (pilot and votes) or (votes and vote_var is not None):
        raise InputError(
            "Set a target (`pcc=`, `mse=` or `rmse=`), with a pilot's votes or `vote_var=` if you "
            "have them; or set only `pilot=`."
        )
    design: dict[str, Any] = {
        "difference": difference,
        "n_systems": n_systems,
        "votes_per_item": votes_per_item,
    }
    if pilot:
        table = mosbounds.plan(pilot, power=power, **design)
        out.show(
            systems_plan_view(table, power, design) if difference else sources_view(table, power)
        )
        return
    measured = mosbounds.noise_bounds(vote_options.read(votes)) if votes else None
    out.show(votes_view(targets, vote_options.rating_scale, vote_var, measured))
