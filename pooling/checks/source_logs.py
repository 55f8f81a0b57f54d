"""One source's logs under one metric: lined up, searched for faults, and put into words."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mosbounds.base import Floats, InputError
from pooling.checks import faults
from pooling.checks.faults import Encodes, Fault, Level
from pooling.clip import Clip
from pooling.logs.metrics import is_psnr
from pooling.rules.registry import sample_rate

LOW_AND_FLAT, COLLAPSE, LASTING_FALL, SHORT = "low and flat", "collapse", "lasting fall", "short"
SLOWEST_RATE = 5  # samples a second; scores of whole seconds or segments hide single frames
_FEWEST_ENCODES = 3  # two can be alike by design
_LEAST_ERROR = 1e-6  # the last digit of a log
SAME_MOMENT = 0.5  # seconds


class _Units(NamedTuple):
    """What is known of a metric. ``low`` and ``least_lead`` need no other source to compare with.

    ``flattest`` is the most that a suspect source's spread can be, as a share of the others'.
    """

    usual_spread: float = 0
    low: float = -np.inf
    least_lead: float = 0
    flattest: float = 0.4


_PSNR = _Units(usual_spread=12, low=32, least_lead=0.4)
_OTHER_DECIBELS = _Units(usual_spread=12)
_VMAF = _Units(
    usual_spread=50, low=50, least_lead=1, flattest=0.6
)  # it is comparable between sources
_SSIM_NAME = re.compile(r"(?i)ssim|^(all|[yuv])$")  # ffmpeg's log names only the planes


class Suspect(NamedTuple):
    """The seconds from ``start`` to ``end`` of some clips of a source, as one metric shows them."""

    source: str
    clips: tuple[str, ...]
    kind: str
    start: float
    end: float
    metric: str
    evidence: str

    def meets(self, other: "Suspect") -> bool:
        """Tell whether this is the same fault as another of its source."""
        gap = max(self.start, other.start) - min(self.end, other.end)
        is_alike = (self.kind == SHORT) == (other.kind == SHORT)
        return is_alike and gap <= SAME_MOMENT and set(other.clips) <= set(self.clips)


def why_unchecked(clip: Clip) -> str:
    """Say why a clip cannot be checked; nothing if it can."""
    if clip.higher_is_better is None:
        return "the metric's direction is not known"
    try:
        rate = sample_rate(clip, None, "")
    except InputError:
        return "the frame rate is not known"
    return "" if rate >= SLOWEST_RATE else f"they have under {SLOWEST_RATE} scores a second"


@dataclass(frozen=True, eq=False)
class SourceLogs:
    """One source's clips under one metric."""

    name: str
    metric: str
    clips: dict[str, Clip]

    @cached_property
    def sign(self) -> int:
        return 1 if next(iter(self.clips.values())).higher_is_better else -1

    @cached_property
    def scores(self) -> dict[str, Floats]:
        """Each clip's scores with higher better, and with any omitted samples filled in."""
        return {name: self._as_checked(_without_gaps(x)) for name, x in self.clips.items()}

    @cached_property
    def _perfect_score(self) -> float | None:
        """That of SSIM or MSE. Good encodes crowd near it, so these are checked in decibels."""
        is_at_most_1 = all(clip.values.max() <= 1 for clip in self.clips.values())
        if self.sign > 0:
            return 1 if is_at_most_1 and _SSIM_NAME.search(self.label) else None
        return 0 if self.label.casefold().startswith("mse") else None

    @cached_property
    def units(self) -> _Units:
        if self._perfect_score is not None:
            return _OTHER_DECIBELS
        if is_psnr(self.label):
            return _PSNR
        return _VMAF if "vmaf" in self.label.casefold() else _Units()

    def _as_checked(self, scores: Floats) -> Floats:
        if self._perfect_score is None:
            return self.sign * scores
        return -10 * np.log10(np.maximum(np.abs(scores - self._perfect_score), _LEAST_ERROR))

    def as_logged(self, score: float) -> str:
        """Write a score, as it was checked, in the log's own units."""
        if self._perfect_score is None:
            return f"{self.sign * score:.3g}"
        return f"{self._perfect_score - self.sign * 10 ** (-score / 10):.4g}"

    @cached_property
    def rates(self) -> dict[str, float]:
        return {name: sample_rate(clip, None, "") for name, clip in self.clips.items()}

    @cached_property
    def seconds(self) -> dict[str, float]:
        return {name: len(x) / self.rates[name] for name, x in self.scores.items()}

    @cached_property
    def siblings(self) -> dict[tuple[str, ...], Encodes]:
        """The sets of clips with one rate and about one length, by their names; largest first."""
        sets: dict[tuple[float, int], list[str]] = defaultdict(list)
        for name in sorted(self.scores, key=lambda name: -len(self.scores[name])):
            rate, n = self.rates[name], len(self.scores[name])
            alike = (x for x in sets if x[0] == rate and faults.is_same_length(n, x[1]))
            sets[next(alike, (rate, n))].append(name)
        found = {}
        for names in sorted(sets.values(), key=len, reverse=True):
            if (n := len(self.scores[names[-1]])) >= faults.FEWEST_SAMPLES:
                scores = np.array([self.scores[name][:n] for name in names])
                found[tuple(names)] = Encodes(scores, self.rates[names[0]])
        return found

    @cached_property
    def level(self) -> Level | None:
        """That of the largest set of siblings before any fall; None if they are too few."""
        encodes = next(iter(self.siblings.values()), None)
        if encodes is None or len(encodes.scores) < _FEWEST_ENCODES:
            return None
        return encodes.level()

    def suspects(self) -> Iterator[Suspect]:
        """Find all but low and flat scores. A fault of all the siblings comes first."""
        for names, encodes in self.siblings.items():
            if len(names) == 1:
                yield from self._of_lone_clip(names[0], encodes.rate)
            else:
                yield from self._of_siblings(names, encodes)
        yield from self._short_logs()

    def _of_lone_clip(self, name: str, rate: float) -> Iterator[Suspect]:
        spread = self.units.usual_spread
        if fall := faults.fall_of_lone_clip(self.scores[name], rate, spread):
            what = "goes from {} to {} and stays there. A true change of quality would look alike"
            yield self._suspect((name,), LASTING_FALL, fall, what)

    def _of_siblings(self, names: tuple[str, ...], encodes: Encodes) -> Iterator[Suspect]:
        if fall := encodes.fall:
            what = "of the best encode goes from {} to {}, and the encodes then stay close together"
            yield self._suspect(names, LASTING_FALL, fall, what)
        for collapse in encodes.collapses:
            what = "goes from {} to {} and back, in the same frames of several encodes"
            yield self._suspect(names, COLLAPSE, collapse, what)
        longest = len(self.scores[names[0]])
        for clip, name in enumerate(names):
            if own := faults.fall_of_one(encodes, clip, longest - len(self.scores[name])):
                what = "goes from {} to {} and stays there, unlike that of the other encodes"
                yield self._suspect((name,), LASTING_FALL, own, what)

    def _short_logs(self) -> Iterator[Suspect]:
        """Find logs that are shorter than a length that most of the others have.

        Clips with stalls have lengths of their own.
        """
        names = max(self.siblings, key=lambda x: (len(x), self.seconds[x[0]]), default=())
        if 2 * len(names) < len(self.clips):
            return
        usual, theirs = self.seconds[names[0]], self.siblings[names].scores.mean(axis=0)
        for name, seconds in self.seconds.items():
            if faults.is_cut_short(self.scores[name], seconds / usual, theirs):
                evidence = f"The log has {seconds:.3g} s, and the other encodes' {usual:.3g} s."
                start, end = self._start(name) + seconds, self._start(name) + usual
                yield Suspect(self.name, (name,), SHORT, start, end, self.metric, evidence)

    def low_and_flat(self, evidence: str) -> Suspect:
        name = max(self.seconds, key=self.seconds.__getitem__)
        start, end = self._start(name), self._start(name) + self.seconds[name]
        return Suspect(self.name, (*self.clips,), LOW_AND_FLAT, start, end, self.metric, evidence)

    def _suspect(self, names: tuple[str, ...], kind: str, fault: Fault, what: str) -> Suspect:
        rate, zero = self.rates[names[0]], self._start(names[0])
        start = zero + fault.start / rate
        # Siblings are compared up to the end of the shortest, and the others may go on.
        ends_within = fault.stop < len(self.scores[names[-1]]) - faults.LONGEST_DIP
        end = zero + (
            fault.stop / rate if kind == COLLAPSE and ends_within else self.seconds[names[0]]
        )
        scores = map(self.as_logged, (fault.before, fault.within))
        evidence = f"{self.label} {what.format(*scores)}."
        return Suspect(self.name, names, kind, start, end, self.metric, evidence)

    def _start(self, name: str) -> float:
        clip = self.clips[name]
        return clip.seconds(self.rates[name])[0] - clip.sample_numbers[0] / self.rates[name]

    @property
    def label(self) -> str:
        return self.metric or next(iter(self.clips.values())).metric or "The score"


def _without_gaps(clip: Clip) -> Floats:
    if clip.positions is None:
        return clip.values
    return np.interp(np.arange(clip.positions[-1] + 1), clip.positions, clip.values)
