"""The command that scales paired comparisons."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from mosbounds.cli.outputs import OutputWithReport
from mosbounds.cli.pair_inputs import PairOptions
from mosbounds.cli.wiring import Text, Texts, flag


def scale(
    pairs: Annotated[
        list[Path], typer.Argument(metavar="PAIRS", help="A row per trial, or a matrix of counts.")
    ],
    pair_options: PairOptions,
    out: OutputWithReport,
    model: Annotated[str, flag("thurstone, in JOD; or bradley_terry.", "NAME")] = "thurstone",
    show: Annotated[Literal["items", "observers"], flag("Which table.")] = "items",
    reference: Annotated[Text, flag("The condition at 0; none for the mean.", "NAME")] = None,
    rater: Annotated[Texts, flag("Names the observer; repeat for several.", "COLUMN")] = None,
    n_votes: Annotated[Text, flag("The choices that a row stands for.", "N|COLUMN")] = None,
    missing: Annotated[Text, flag("The answer that stands for no answer.", "MARKER")] = None,
    screen: Annotated[Text, flag("correlation drops observers who disagree.", "NAME")] = None,
    where: Annotated[Texts, flag("Keep only these rows.", "COLUMN=VALUE")] = None,
    sheet: Annotated[Text, flag("The sheet of a workbook.", "NAME")] = None,
    encoding: Annotated[Text, flag("Of files that are not UTF-8, such as cp1251.", "NAME")] = None,
    n_resamples: Annotated[int, flag("Redraws of the observers.", "N")] = 500,
    confidence_level: Annotated[float, flag("Of the intervals.", "LEVEL")] = 0.95,
    rng: Annotated[int, flag("Of the redraws.", "N", "--seed")] = 0,
) -> None:
    """Turn paired comparisons into JODs. Other commands take the same file with --pairs."""
    from mosbounds.report.views.paired import scaled_view

    out.protect(pairs)
    how: dict[str, Any] = {
        "n_resamples": n_resamples,
        "confidence_level": confidence_level,
        "rng": rng,
    }
    choices = pair_options.choices_in(
        pairs,
        rater=rater,
        n_votes=n_votes,
        missing=missing,
        where=where,
        sheet=sheet,
        encoding=encoding,
    )
    out.show(
        scaled_view(
            pair_options.scaled(choices, screen, reference=reference, model=model, **how), show
        )
    )
