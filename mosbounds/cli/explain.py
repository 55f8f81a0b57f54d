"""The command that says where a predictor's error lies."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from mosbounds.base import InputError
from mosbounds.cli.inputs import PoolingOptions, PredictionOptions, VoteOptions, log_files
from mosbounds.cli.judging import ComparisonOptions, JudgingOptions, compared, evaluated
from mosbounds.cli.outputs import OutputWithReport
from mosbounds.cli.wiring import Text, Texts, flag


def explain(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="LOGS VOTES", help="As for evaluate; with --scores, SCORES and any VOTES."
        ),
    ],
    log_options: PoolingOptions,
    judging: JudgingOptions,
    vote_options: VoteOptions,
    out: OutputWithReport,
    scores: Annotated[
        bool, flag("The first file has one score for each clip, as for compare.", None, "--scores")
    ] = False,
    predictor: Annotated[
        Text, flag("A rule, by default mean; or a column of SCORES, by default the best.", "NAME")
    ] = None,
    by: Annotated[
        Texts, flag("An attribute of the items, such as codec; repeat it.", "COLUMN")
    ] = None,
) -> None:
    """Split a predictor's error by source and attribute, and say what pooling could gain."""
    from mosbounds.report.views.explanation import explanation_view

    options = ComparisonOptions(**vars(judging))
    if scores:
        out.protect(files, vote_options.items)
        result = _compared(files, predictor, log_options, vote_options, options)
    elif len(files) > 1:
        *logs, votes = files
        out.protect(votes, vote_options.items, *log_files(logs))
        options = replace(options, baseline=predictor)
        result = evaluated(logs, votes, ["mean"], log_options, vote_options, options)
    else:
        raise InputError("Give the logs and the votes; or, for a table of scores, `scores=True`.")
    out.show(explanation_view(result.explain(predictor, by)))


def _compared(
    files: list[Path],
    predictor: Text,
    log_options: PoolingOptions,
    voting: VoteOptions,
    judging: ComparisonOptions,
) -> Any:
    if len(files) > 2:
        raise InputError("With `scores=True`, give one table of scores, and at most one of votes.")
    if replace(log_options, higher_is_better=None, encoding=None) != PoolingOptions():
        raise InputError("With `scores=True`, leave out the options for reading logs.")
    how = PredictionOptions(predictor=[predictor] if predictor else None)
    if (is_higher := log_options.higher_is_better) is not None:
        if not predictor:
            raise InputError("Say whose direction that is, with `predictor=`.")
        higher, lower = ([predictor], None) if is_higher else (None, [predictor])
        how = replace(how, higher_is_better=higher, lower_is_better=lower)
    scores, votes = [*files, None][:2]
    assert scores is not None
    return compared(how.read(scores, votes, voting, judging.groups), how, voting, judging)
