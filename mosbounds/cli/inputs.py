"""The options that say how votes and logs are read."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mosbounds.base import InputError
from mosbounds.cli.wiring import filters, number_or_text, options_of

if TYPE_CHECKING:
    from mosbounds.votes.subjective_test import SubjectiveTest


def _votes(help: str, metavar: str | None = "COLUMN", *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Reading the votes")


def _logs(help: str, metavar: str | None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Reading the logs")


Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of files that are not UTF-8, such as cp1251.")
]


@dataclass
class VoteOptions:
    scale: Annotated[tuple[float, float], _votes("Lowest and highest vote.", "LO HI")] = (1, 5)
    levels: Annotated[float | None, _votes("Effective levels of the scale.", "N")] = None
    best: Annotated[str | None, _votes("The scale's best end, as for a DMOS.", "high|low")] = None
    items: Annotated[Path | None, _votes("A table of item attributes to join.", "TABLE")] = None
    layout: Annotated[str | None, _votes("wide, long, lists, histogram or summary.", "NAME")] = None
    item: Annotated[list[str] | None, _votes("Names the item; repeat for several.")] = None
    rater: Annotated[list[str] | None, _votes("Names the rater; repeat for several.")] = None
    vote: Annotated[str | None, _votes("Holds a vote, or a list of votes.")] = None
    columns: Annotated[str | None, _votes("One per rater, or per level.", "A,B,...")] = None
    mos: Annotated[str | None, _votes("Holds the MOS.", "COLUMN", "--mos")] = None
    n_votes: Annotated[str | None, _votes("Votes per item.", "N|COLUMN")] = None
    sd: Annotated[str | None, _votes("Holds the votes' standard deviation; or none.")] = None
    variance: Annotated[str | None, _votes("Holds the votes' variance.")] = None
    stderr: Annotated[str | None, _votes("Holds the standard error of the MOS.")] = None
    ci: Annotated[str | None, _votes("The 95% half-width, or LOW,HIGH for its ends.")] = None
    ci_type: Annotated[str | None, _votes("What that interval is based on.", "z|t")] = None
    missing: Annotated[str | None, _votes("What stands for no vote, such as -1.", "MARKER")] = None
    name_pattern: Annotated[str | None, _votes("Finds the name in a longer one.", "REGEX")] = None
    source_pattern: Annotated[
        str | None, _votes("Finds the source in a name; named groups, any attribute.", "REGEX")
    ] = None
    where: Annotated[list[str] | None, _votes("Keep only these rows.", "COLUMN=VALUE")] = None
    sheet: Annotated[str | None, _votes("The sheet of a workbook.", "NAME")] = None
    encoding: Encoding = None
    screen: Annotated[str | None, _votes("Drop the raters it rejects.", "bt500|p913")] = None
    ddof: Annotated[int, _votes("1 divides screening's sd by N - 1.", "0|1")] = 0
    dmos: Annotated[str | None, _votes("Use DMOS; the column flags hidden references.")] = None
    drop_unmatched: Annotated[
        bool, _votes("Drop rated items that have no log, score or row.", None, "--drop-unmatched")
    ] = False

    def read(self, path: Path, groups: str | None = None) -> "SubjectiveTest":
        import mosbounds
        from mosbounds.base import require_choice

        plain = {
            name: value
            for name, value in vars(self).items()
            if name not in ("screen", "ddof", "dmos")
        }
        plain |= {name: plain[name] and plain[name].split(",") for name in ("columns", "ci")}
        plain |= {"n_votes": number_or_text(self.n_votes), "where": filters(self.where)}
        test = mosbounds.read_votes(path, **plain)
        if self.screen:
            require_choice("screening", self.screen, ["bt500", "p913"])
            test = mosbounds.recover(test, self.screen, ddof=self.ddof).screened_test()
        source = None if (groups or "").casefold() == "none" else groups
        return mosbounds.dmos(test, self.dmos, source=source) if self.dmos else test


@dataclass
class LogOptions:
    metric: Annotated[list[str] | None, _logs("Such as vmaf or psnr_y.", "NAME")] = None
    fps: Annotated[
        str | None,
        _logs("The video's frame rate: 60, 30000/1001, or a column of the items.", "RATE"),
    ] = None
    higher_is_better: Annotated[
        bool | None,
        _logs("For a metric not known by its name.", None, "--higher-is-better/--lower-is-better"),
    ] = None
    omit_missing: Annotated[bool, _logs("Skip NaN and null frames.", None, "--omit-missing")] = (
        False
    )
    log_item: Annotated[
        list[str] | None, _logs("Names the clip in a table; or none.", "COLUMN")
    ] = None
    log_where: Annotated[list[str] | None, _logs("Keep only these rows.", "COLUMN=VALUE")] = None
    encoding: Encoding = None

    @property
    def rate(self) -> float | str | None:
        if ratio := re.fullmatch(r"([0-9]{1,9})/([1-9][0-9]{0,8})", self.fps or ""):
            return int(ratio[1]) / int(ratio[2])
        return number_or_text(self.fps)

    def read_all(self, paths: list[Path], fps: Any = None) -> dict[str, Any]:
        import pooling

        with options_of("log"):
            found: Any = pooling.read_logs(
                paths,
                self.metric or None,
                fps=fps,
                higher_is_better=self.higher_is_better,
                omit_missing=self.omit_missing,
                item=self.log_item or None,
                where=filters(self.log_where),
                encoding=self.encoding,
            )
        return found if self.metric else {next(iter(found.values())).metric: found}

    def read(self, paths: list[Path]) -> Any:
        if len(self.metric or []) > 1:
            raise InputError(
                "Give one `metric=`. For several, save the output of pool and compare it."
            )
        return next(iter(self.read_all(paths).values()))


def log_files(paths: list[Path]) -> list[Path]:
    from pooling.logs.paths import find_logs

    return list(find_logs(paths)[0].values())
