"""What a reader is asked for, and what it hands back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mosbounds.base import Floats
from mosbounds.tables.table import simplify
from pooling.logs.clock import Clock
from pooling.logs.direction import metric_in_name
from pooling.logs.metrics import GENERIC, choose_metric


@dataclass(frozen=True)
class Series:
    """One metric of one clip, as logged. ``item`` is set where a file names its clips.

    ``family`` is set where only the format says what was measured, as for ffmpeg's SSIM ``Y``.
    """

    metric: str
    values: Floats
    frame_numbers: Floats | None = None
    fps: float | None = None
    item: str | None = None
    family: str | None = None
    clock: Clock | None = None
    notes: tuple[str, ...] = ()  # on the spellings of the clips' names


@dataclass(frozen=True)
class Request:
    """``metrics`` holds None to ask for the file's one obvious metric."""

    source: str
    metrics: Sequence[str | None] = (None,)
    item: str | Sequence[str] | None = None
    where: Mapping[str, object] | None = None
    encoding: str | None = None

    def choose(self, present: Sequence[str], headline: str | None = None) -> list[str]:
        """Return the file's own name for each metric asked for."""
        return [choose_metric(wanted, present, headline, self.source) for wanted in self.metrics]

    def choose_labelled(
        self, present: Sequence[str], headline: str | None = None, stated: str | None = None
    ) -> list[tuple[str, str]]:
        """Return each key asked for, and the metric that it holds.

        A lone generic key holds the metric that the file has ``stated``, or else the one asked for,
        or the one in the file's name.
        """
        if len(present) != 1 or len(self.metrics) != 1 or not GENERIC.fullmatch(simplify(*present)):
            return [(name, name) for name in self.choose(present, headline)]
        if stated and self.metrics[0] != present[0]:
            self.choose([stated])
        asked = None if self.metrics[0] == present[0] else self.metrics[0]
        named = metric_in_name(Path(self.source.removesuffix(".gz")).stem)
        return [(present[0], stated or asked or named or present[0])]


# For each metric asked for, its series in the file.
Parsed = list[list[Series]]
