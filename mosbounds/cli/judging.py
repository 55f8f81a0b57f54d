"""The commands that judge predictors: demo, evaluate, compare and tune."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import mosbounds
from mosbounds.base import InputError, listing
from mosbounds.cli.inputs import LogOptions, VoteOptions, log_files
from mosbounds.cli.outputs import OutputWithReport
from mosbounds.cli.wiring import filters, options_of, say

Logs = Annotated[list[Path], typer.Argument(metavar="LOGS", help="Files, folders or globs.")]
Votes = Annotated[Path, typer.Argument(metavar="VOTES", help="A table of votes or MOS.")]
Rules = Annotated[
    list[str] | None,
    typer.Option(
        "--rule", metavar="RULE", help='Such as perc5 or "worst_window(window=2)"; repeat it.'
    ),
]


def _judging(help: str, metavar: str | None = "NAME", *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Judging")


@dataclass
class JudgingOptions:
    """An option left at None takes the default of the Python function."""

    groups: Annotated[
        str | None,
        _judging("Names the source clip; none if items are independent.", "COLUMN", "--group"),
    ] = None
    statistic: Annotated[
        str | None, _judging("Such as plcc (default; tune: srcc), krcc or rmse.")
    ] = None
    mapping: Annotated[str | None, _judging("logistic4 (default), linear, cubic or logistic5.")] = (
        None
    )
    method: Annotated[str, _judging("Of the ceiling: raters, data, binovotes or borrowed.")] = (
        "auto"
    )
    n_resamples: Annotated[int, _judging("Bootstrap resamples.", "N")] = 2000
    confidence_level: Annotated[float, _judging("Of intervals and verdicts.", "LEVEL")] = 0.95
    rng: Annotated[int, _judging("Of the resampling.", "N", "--seed")] = 0
    interval: Annotated[str, _judging("clip_percentile reproduces the usual bootstrap.")] = (
        "calibrated"
    )
    system: Annotated[str | None, _judging("Average the items by this first.", "COLUMN")] = None

    def given(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if value is not None and name != "show"
        }


@dataclass
class ComparisonOptions(JudgingOptions):
    baseline: Annotated[str | None, _judging("Default: mean, or else the first column.")] = None
    show: Annotated[
        Literal["ranking", "pairwise", "groups", "influence", "p1401"],
        _judging("The table: ranking, pairwise, groups, influence or p1401."),
    ] = "ranking"

    def present(self, result: Any, out: OutputWithReport) -> None:
        from mosbounds.report.views.comparison import detail_view

        out.show(detail_view(result, self.show))


def demo(
    judging: ComparisonOptions,
    out: OutputWithReport,
    save_study: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Also save its files, to try other commands."),
    ] = None,
) -> None:
    """Run the main job on a built-in simulated study."""
    out.protect()
    study = mosbounds.simulate_study()
    if save_study:
        study.write(save_study)
        say(f"Saved the simulated study in {save_study}.")
    judging.present(mosbounds.evaluate(study.frames, study.test, **judging.given()), out)


def evaluate(
    logs: Logs,
    votes: Votes,
    log_options: LogOptions,
    judging: ComparisonOptions,
    vote_options: VoteOptions,
    out: OutputWithReport,
    rules: Rules = None,
) -> None:
    """Pool per-frame logs by each rule, and judge the rules against MOS."""
    out.protect(votes, vote_options.items, *log_files(logs))
    test = vote_options.read(votes, judging.groups)
    result = mosbounds.evaluate(
        log_options.read(logs),
        test,
        rules or None,
        fps=log_options.rate,
        drop_unmatched=vote_options.drop_unmatched,
        **judging.given(),
    )
    judging.present(result, out)


def compare(
    scores: Annotated[Path, typer.Argument(metavar="SCORES", help="One column per predictor.")],
    judging: ComparisonOptions,
    vote_options: VoteOptions,
    out: OutputWithReport,
    votes: Annotated[
        Path | None, typer.Argument(metavar="[VOTES]", help="Votes or MOS, if not in SCORES.")
    ] = None,
    predictor: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Compare only these; repeat it.")
    ] = None,
    lower_is_better: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A distortion score; repeat it.")
    ] = None,
    higher_is_better: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A quality score; repeat it.")
    ] = None,
    score_item: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Names the item.")
    ] = None,
    score_where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Keep only these rows of scores."),
    ] = None,
    score_sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The scores' sheet.")
    ] = None,
) -> None:
    """Judge clip-level scores, such as whole metrics, against MOS."""
    out.protect(scores, votes, vote_options.items)
    lower, higher = (
        dict.fromkeys(lower_is_better or [], True),
        dict.fromkeys(higher_is_better or [], False),
    )
    if both := lower.keys() & higher.keys():
        raise InputError(f"{listing(sorted(both))} cannot be both lower- and higher-is-better.")
    if votes is None and (score_item or score_where or score_sheet):
        raise InputError("For one table, set `item=`, `where=` and `sheet=`.")
    test = vote_options.read(votes or scores, judging.groups)
    picks = {"item": score_item or None, "where": filters(score_where), "sheet": score_sheet}
    with options_of("score"):
        table = votes and mosbounds.read_scores(scores, encoding=vote_options.encoding, **picks)  # type: ignore[arg-type]
    result = mosbounds.compare(
        test if table is None else table,
        None if table is None else test,
        predictors=predictor or None,
        lower_is_better=lower | higher,
        drop_unmatched=vote_options.drop_unmatched,
        **judging.given(),
    )
    judging.present(result, out)


def tune(
    logs: Logs,
    votes: Votes,
    log_options: LogOptions,
    judging: JudgingOptions,
    vote_options: VoteOptions,
    out: OutputWithReport,
    rules: Rules = None,
    grid: Annotated[
        list[str] | None,
        typer.Option("--grid", metavar="GRID", help='Such as "minkowski(p=[-4, 1, 4])".'),
    ] = None,
    train_group: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Tune on these groups; test on the rest."),
    ] = None,
    n_folds: Annotated[
        int | None, typer.Option(metavar="K", help="Use k-fold over groups.")
    ] = None,
    n_repeats: Annotated[int, typer.Option(metavar="N", help="Repeats of the k-fold split.")] = 1,
) -> None:
    """Tune each rule's parameters, and score the choice on held-out groups."""
    from mosbounds.report.views.tuning import tuning_view
    from pooling.rules.specification import parse_call

    out.protect(votes, vote_options.items, *log_files(logs))
    grids: dict[str, dict[str, Any]] = {}
    for name, values in map(parse_call, grid or []):
        grids.setdefault(name, {}).update(values)
    test = vote_options.read(votes, judging.groups)
    result = mosbounds.tune(
        log_options.read(logs),
        test,
        rules or None,
        grids=grids,
        train_groups=train_group or None,
        n_folds=n_folds,
        n_repeats=n_repeats,
        fps=log_options.rate,
        drop_unmatched=vote_options.drop_unmatched,
        **judging.given(),
    )
    out.show(tuning_view(result))
