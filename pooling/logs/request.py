"""What a reader is asked for, and what it hands back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pooling.arrays import Floats
from pooling.logs.metrics import choose_metric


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


@dataclass(frozen=True)
class Request:
    """``metrics`` holds None to ask for the file's one obvious metric."""

    source: str
    metrics: Sequence[str | None] = (None,)
    item: str | Sequence[str] | None = None
    where: Mapping[str, object] | None = None
    encoding: str | None = None

    def choose(self, present: Sequence[str], headline: str | None = None) -> list[str]:
        """The file's own name for each metric asked for."""
        return [choose_metric(wanted, present, headline, self.source) for wanted in self.metrics]


# For each metric asked for, its series in the file.
Parsed = list[list[Series]]
