"""The ``mosbounds`` command."""

from typing import Annotated

import typer

from mosbounds.cli import clips, judging, panels
from mosbounds.cli.wiring import command
from mosbounds.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for function in (
    *(judging.demo, judging.evaluate, judging.compare, judging.tune),
    *(panels.bounds, panels.raters, panels.plan, clips.pool, clips.rules),
):
    app.command()(command(function))


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"mosbounds {__version__}")
        raise typer.Exit


@app.callback()
def _main_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """How well could any predictor of MOS do, and is a gain over the baseline real?"""


def main() -> None:
    app(prog_name="mosbounds")
