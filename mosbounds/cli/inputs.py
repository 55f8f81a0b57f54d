"""The options that say how votes and logs are read."""

import re
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import mosbounds
import pooling
from mosbounds.base import InputError, is_none, listing, option, require_choice
from mosbounds.cli.pair_inputs import PairOptions, pairs_flag
from mosbounds.cli.wiring import Text, Texts, comma_list, filters, flag, number_or_text, options_of
from mosbounds.noise.scale import Scale, as_scale

_OF_PAIRS = tuple(each.name for each in fields(PairOptions))
_NOT_FOR_READ_VOTES = (*_OF_PAIRS, "pairs", "screen", "threshold", "reference", "ddof", "dmos")
_ALSO_FOR_PAIRS = (
    "n_votes",
    "missing",
    "rater",
    "where",
    "sheet",
    "encoding",
    "items",
    "screen",
    "reference",
    "drop_unmatched",
)
_logs = partial(flag, panel="Reading the logs")


def _votes(help: str, metavar: str | None = "COLUMN", *names: str) -> Any:
    return flag(help, metavar, *names, panel="Reading the votes")


def _scores(help: str, metavar: str | None = "COLUMN", *names: str) -> Any:
    return flag(help, metavar, *names, panel="Reading the scores")


Encoding = Annotated[Text, flag("Of files that are not UTF-8, such as cp1251.", "NAME")]


@dataclass
class VoteOptions(PairOptions):
    scale: Annotated[
        tuple[float, float] | None, _votes("Lowest and highest vote; default 1 5.", "LO HI")
    ] = None
    unbounded: Annotated[
        bool, _votes("The scale has no ends, as for z-scores.", None, "--unbounded")
    ] = False
    levels: Annotated[float | None, _votes("Effective levels of the scale.", "N")] = None
    best: Annotated[Text, _votes("The scale's best end, as for a DMOS.", "high|low")] = None
    panel: Annotated[
        Text, _votes("Without raters' names: did one panel rate all items?", "shared|separate")
    ] = None
    items: Annotated[Path | None, _votes("A table of item attributes to join.", "TABLE")] = None
    layout: Annotated[Text, _votes("wide, long, lists, histogram or summary.", "NAME")] = None
    item: Annotated[Texts, _votes("Names the item; repeat for several.")] = None
    rater: Annotated[Texts, _votes("Names the rater; repeat for several.")] = None
    vote: Annotated[Texts, _votes("Holds a vote, or a list of votes.")] = None
    columns: Annotated[Text, _votes("One per rater, or per level.", "A,B,...")] = None
    mos: Annotated[Text, _votes("Holds the MOS.", "COLUMN", "--mos")] = None
    n_votes: Annotated[Text, _votes("Votes per item.", "N|COLUMN")] = None
    sd: Annotated[Text, _votes("Holds the votes' standard deviation; or none.")] = None
    variance: Annotated[Text, _votes("Holds the votes' variance.")] = None
    stderr: Annotated[Text, _votes("Holds the standard error of the MOS.")] = None
    ci: Annotated[Text, _votes("The 95% half-width, or LOW,HIGH for its ends.")] = None
    ci_type: Annotated[Text, _votes("z or t; for full widths, z_full or t_full.", "TYPE")] = None
    ignore_impossible: Annotated[
        bool, _votes("Treat a few impossible spreads as unknown.", None, "--ignore-impossible")
    ] = False
    missing: Annotated[Text, _votes("What stands for no vote, such as -1.", "MARKER")] = None
    name_pattern: Annotated[Text, _votes("Finds the name in a longer one.", "REGEX")] = None
    source_pattern: Annotated[
        Text, _votes("Finds the source in a name; named groups, any attribute.", "REGEX")
    ] = None
    where: Annotated[Texts, _votes("Keep only these rows.", "COLUMN=VALUE")] = None
    exclude: Annotated[Texts, _votes("Leave out these rows.", "COLUMN=VALUE")] = None
    sheet: Annotated[Text, _votes("The sheet of a workbook.", "NAME")] = None
    encoding: Encoding = None
    screen: Annotated[
        Text, _votes("Drop raters by bt500, p913, correlation or bs1534.", "NAME")
    ] = None
    threshold: Annotated[float | None, _votes("A fixed limit for correlation.", "R")] = None
    reference: Annotated[Text, _votes("Its name, for bs1534 or --pairs.", "NAME")] = None
    ddof: Annotated[int, _votes("1 divides screening's sd by N - 1.", "0|1")] = 0
    dmos: Annotated[Text, _votes("Use DMOS; the column flags hidden references.")] = None
    drop_unmatched: Annotated[
        bool, _votes("Drop rated items that have no log, score or row.", None, "--drop-unmatched")
    ] = False
    pairs: Annotated[bool, pairs_flag("The table has choices: scale them.", None, "--pairs")] = (
        False
    )

    @property
    def rating_scale(self) -> Scale:
        return as_scale(self.scale or (1, 5), self.levels)

    def read(self, path: Any, groups: Texts = None, by: Text = None) -> "mosbounds.SubjectiveTest":
        given = [x.name for x in fields(self) if getattr(self, x.name) not in (x.default, [])]
        if self.pairs or set(given) & set(_OF_PAIRS):
            for name in (x for x in given if x not in ("pairs", *_OF_PAIRS, *_ALSO_FOR_PAIRS)):
                raise InputError(f"`{name}=` is for votes, not for paired comparisons.")
            choices = self.choices_in(
                path,
                rater=self.rater,
                n_votes=self.n_votes,
                missing=self.missing,
                where=self.where,
                sheet=self.sheet,
                encoding=self.encoding,
            )
            return self.scaled(choices, self.screen, reference=self.reference, items=self.items)
        vote: Any = self.vote[0] if self.vote and len(self.vote) == 1 else self.vote or None
        return self._prepared(
            mosbounds.read_votes(path, vote=vote, by=by, **self._reading()), groups
        )

    def read_scales(self, path: Any, groups: Texts = None, by: Text = None) -> Any:
        """Read one test or, with several columns of votes, a test for each."""
        if not self.vote or len(self.vote) == 1:
            return self.read(path, groups, by)
        tests = mosbounds.read_scales(path, self.vote, by=by, **self._reading())
        return {name: self._prepared(test, groups) for name, test in tests.items()}

    def _reading(self) -> dict[str, Any]:
        plain = {key: x for key, x in vars(self).items() if key not in _NOT_FOR_READ_VOTES}
        plain |= {name: comma_list(plain[name]) for name in ("columns", "ci")}
        plain |= {
            "n_votes": number_or_text(self.n_votes),
            "where": filters(self.where) or None,
            "exclude": filters(self.exclude) or None,
        }
        del plain["vote"]
        if plain.pop("unbounded"):
            if self.scale:
                raise InputError(f"Set either `scale=` or {option('scale', None)}.")
        elif not self.scale:
            del plain["scale"]
        return plain

    def recovery(self, test: "mosbounds.SubjectiveTest", model: str) -> "mosbounds.Recovery":
        return mosbounds.recover(
            test, model, ddof=self.ddof, threshold=self.threshold, reference=self.reference
        )

    def _prepared(
        self, test: "mosbounds.SubjectiveTest", groups: Texts
    ) -> "mosbounds.SubjectiveTest":
        from mosbounds.votes.recovery import SCREENINGS

        if self.screen:
            require_choice("screening", self.screen, SCREENINGS)
            test = self.recovery(test, self.screen).screened_test()
        elif self.threshold is not None or self.reference:
            raise InputError("`threshold=` and `reference=` are for a screening. Set `screen=`.")
        source = groups[0] if groups and not is_none(groups[0]) else None
        return mosbounds.dmos(test, self.dmos, source=source) if self.dmos else test


@dataclass
class LogOptions:
    metric: Annotated[Texts, _logs("Such as vmaf or psnr_y; repeat it for several.", "NAME")] = None
    fps: Annotated[
        Text, _logs("The video's frame rate: 60, 30000/1001, or a column of the items.", "RATE")
    ] = None
    higher_is_better: Annotated[
        bool | None,
        _logs("For a metric not known by its name.", None, "--higher-is-better/--lower-is-better"),
    ] = None
    omit_missing: Annotated[bool, _logs("Skip NaN and null frames.", None, "--omit-missing")] = (
        False
    )
    log_item: Annotated[Texts, _logs("Names the clip in a table; or none.", "COLUMN")] = None
    log_where: Annotated[Texts, _logs("Keep only these rows.", "COLUMN=VALUE")] = None
    encoding: Encoding = None

    @property
    def rate(self) -> float | str | None:
        if ratio := re.fullmatch(r"([0-9]{1,9})/([1-9][0-9]{0,8})", self.fps or ""):
            return int(ratio[1]) / int(ratio[2])
        return number_or_text(self.fps)

    def read_all(self, paths: list[Path], fps: Any = None) -> dict[str, Any]:
        from pooling.logs.direction import higher_is_better

        how = {x: getattr(self, x) for x in ("higher_is_better", "omit_missing", "encoding")}
        how |= {"fps": fps, "item": self.log_item or None, "where": filters(self.log_where)}
        with options_of("log"):
            if self.metric and self.metric[1:]:  # the flag must not turn a known metric round
                del how["higher_is_better"]
                found = pooling.read_logs(paths, self.metric, **how)
                return {
                    name: pooling.as_frames(x, None, self.higher_is_better)
                    if higher_is_better(name) is None
                    else x
                    for name, x in found.items()
                }
            if self.metric:
                return pooling.read_logs(paths, self.metric, **how)
            only = pooling.read_logs(paths, **how)
        return {next(iter(only.values())).metric: only}

    def read_for(self, paths: list[Path], test: "mosbounds.SubjectiveTest") -> dict[str, Any]:
        """Read the logs of a test's items.

        The columns that name the test's items name the clips too, in a table that has them.
        """
        if len(test.key) > 1 and not self.log_item:
            with suppress(InputError):
                return replace(self, log_item=list(test.key)).read_all(paths)
        return self.read_all(paths)


@dataclass
class PoolingOptions(LogOptions):
    exclude_suspect: Annotated[
        bool, _logs("Leave out what check-logs suspects.", None, "--exclude-suspect")
    ] = False


@dataclass
class ScoreOptions:
    predictor: Annotated[Texts, _scores("Take only these; repeat it.")] = None
    lower_is_better: Annotated[Texts, _scores("A distortion score; repeat it.")] = None
    higher_is_better: Annotated[Texts, _scores("A quality score; repeat it.")] = None
    score_item: Annotated[Texts, _scores("Names the item.")] = None
    score_where: Annotated[Texts, _scores("Keep only these rows.", "COLUMN=VALUE")] = None
    score_sheet: Annotated[Text, _scores("The sheet of a workbook.", "NAME")] = None

    @property
    def directions(self) -> dict[str, bool]:
        lower = dict.fromkeys(self.lower_is_better or [], True)
        higher = dict.fromkeys(self.higher_is_better or [], False)
        if both := lower.keys() & higher.keys():
            raise InputError(f"{listing(sorted(both))} cannot be both lower- and higher-is-better.")
        return lower | higher

    def read(
        self,
        scores: Path,
        votes: Path | None,
        how: VoteOptions,
        groups: Texts = None,
        by: Text = None,
    ) -> tuple[Any, Any]:
        """Read the first two arguments of ``compare``."""
        from mosbounds.analyses.inputs.reading import mos_rows, scores_from

        if votes is None and (self.score_item or self.score_where or self.score_sheet):
            raise InputError("For one table, set `item=`, `where=` and `sheet=`.")
        if votes is None:
            opening: dict[str, Any] = {"item": how.item or None, "where": filters(how.where)}
            opening |= {"sheet": how.sheet, "encoding": how.encoding}
            if (once := mos_rows(scores, mos=how.mos, **opening)) is None:
                return how.read(scores, groups, by), None
            test = replace(how, where=None).read(once, groups)
            return mosbounds.read_scores(scores, **opening), test
        test = how.read(votes, groups, by)
        picks: dict[str, Any] = {
            "item": self.score_item or None,
            "where": filters(self.score_where),
        }
        with options_of("score"):
            found = scores_from(
                scores, sheet=self.score_sheet, encoding=how.encoding, usual_key=test.key, **picks
            )
        return found.to_frame(), test


@dataclass
class PredictionOptions(ScoreOptions):
    folds: Annotated[Text, _scores("Says which fold held an item out; or none.")] = None
    allow_leak: Annotated[
        bool, _scores("Go on if a source is on both sides of a fold.", None, "--allow-leak")
    ] = False
    align_folds: Annotated[
        bool | None, _scores("Standardise every predictor within each fold.", None)
    ] = None


def log_files(paths: list[Path]) -> list[Path]:
    from pooling.logs.paths import find_logs

    return list(find_logs(paths)[0].values())
