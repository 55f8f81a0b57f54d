"""The commands that need no votes: pool and rules."""

from typing import Annotated

import typer

from mosbounds.cli.inputs import LogOptions, log_files
from mosbounds.cli.judging import Logs, Rules
from mosbounds.cli.outputs import Output
from mosbounds.cli.wiring import Texts, flag, say


def pool(
    logs: Logs,
    log_options: LogOptions,
    out: Output,
    rules: Rules = None,
    require: Annotated[
        Texts, flag('Such as "perc5>=60"; exits 1 if a clip fails. Repeat it.', "CHECK")
    ] = None,
) -> None:
    """Pool per-frame logs into numbers per clip, and optionally gate on them."""
    from mosbounds.report.views.pooled import pooled_view
    from pooling.gate import Requirement
    from pooling.overview import overview

    out.protect(*log_files(logs))
    required = [Requirement.parse(text) for text in require or []]
    by_metric = log_options.read_all(logs, log_options.rate)
    scores, failures = overview(by_metric, rules or [], required)
    out.show(pooled_view(by_metric, scores, list(map(str, required)), failures))
    if failures:
        say("\n".join(failures))
        raise typer.Exit(1)


def rules(out: Output) -> None:
    """List the pooling rules with their parameters, units and origins."""
    from mosbounds.report.view import plain_view
    from pooling.rules.catalogue import list_rules

    out.protect()
    hidden = ("default_set", "summary")
    out.show(plain_view("The pooling rules.", list_rules(), not_in_terminal=hidden))
