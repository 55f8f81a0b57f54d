"""From the marks in each source's scores to a list of suspect logs, each with its evidence."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from mosbounds.base import Floats, InputError
from pooling.checks import faults
from pooling.checks.faults import Encodes, Fault, Level
from pooling.clip import Clip
from pooling.frames import Frames
from pooling.logs.metrics import is_psnr
from pooling.rules.registry import sample_rate

LOW_AND_FLAT, COLLAPSE, LASTING_FALL, SHORT = "low and flat", "collapse", "lasting fall", "short"
SLOWEST_RATE = 5  # samples a second; scores of whole seconds or segments hide single frames
_FEWEST_ENCODES = 3  # two can be alike by design
_FEWEST_OTHERS = 2
_LEAST_SHORTFALL = 0.5  # of a source's best score or MOS, in the other sources' spreads
_NORMAL_SHORTFALL = 0.25
_SAME_MOMENT = 0.5  # seconds


class _Units(NamedTuple):
    """What is known of a metric. ``low`` and ``flat`` need no other source to compare with.

    ``flattest`` is the most that a suspect source's spread can be, as a share of the others'.
    """

    usual_spread: float = 0
    low: float = -np.inf
    flat: float = 0
    flattest: float = 0.4


def _units_of(metric: str) -> _Units:
    if is_psnr(metric):
        return _Units(usual_spread=12, low=30, flat=1.5)
    if "vmaf" in metric.casefold():  # it is made to be comparable between sources
        return _Units(usual_spread=50, low=50, flat=8, flattest=0.6)
    return _Units()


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
        return is_alike and gap <= _SAME_MOMENT and set(other.clips) <= set(self.clips)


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
class _Source:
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
        return {name: self.sign * _without_gaps(clip) for name, clip in self.clips.items()}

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
        spread = _units_of(self.label).usual_spread
        if fall := faults.fall_of_lone_clip(self.scores[name], rate, spread):
            what = "falls from {} to {} and stays down. A true change of quality would look alike"
            yield self._suspect((name,), LASTING_FALL, fall, what)

    def _of_siblings(self, names: tuple[str, ...], encodes: Encodes) -> Iterator[Suspect]:
        if fall := encodes.fall:
            what = "of a good encode falls from {} to {}, and the encodes then stay close together"
            yield self._suspect(names, LASTING_FALL, fall, what)
        for collapse in encodes.collapses:
            what = "of a good encode drops from {} to {} in single frames, as others do with it"
            yield self._suspect(names, COLLAPSE, collapse, what)
        longest = len(self.scores[names[0]])
        for clip, name in enumerate(names):
            if own := faults.fall_of_one(encodes, clip, longest - len(self.scores[name])):
                what = "falls from {} to {} and stays down, unlike that of the other encodes"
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
        end = zero + (fault.stop / rate if ends_within else self.seconds[names[0]])
        end = end if kind == COLLAPSE else zero + self.seconds[names[0]]
        scores = (f"{self.sign * x:.3g}" for x in (fault.before, fault.within))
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


def find_suspects(
    by_metric: Mapping[str, Frames], sources: Mapping[str, str], mos: pd.Series | None
) -> list[Suspect]:
    """Check every source under every metric. ``sources`` and ``mos`` are by clip."""
    each = [_by_source(metric, frames, sources) for metric, frames in by_metric.items()]
    votes = _VotedLevels.of(mos, each[0]) if mos is not None else None
    found = []
    for name in dict.fromkeys(sources.values()):
        with_source = [by_source for by_source in each if name in by_source]
        if low := _low_and_flat(name, with_source, votes):
            found.append(low)
        else:
            found += _merged([x for by_source in with_source for x in by_source[name].suspects()])
    return found


class _Sources(dict[str, _Source]):
    """All the sources under one metric, by name."""

    @cached_property
    def _levels(self) -> pd.DataFrame:
        levels = {name: source.level for name, source in self.items() if source.level}
        return pd.DataFrame(levels.values(), list(levels))

    def usual_level(self, without: str) -> Level | None:
        """Return the median of the others' levels, which a few faulty sources hardly move."""
        others = self._levels.to_numpy()[self._levels.index != without]
        return Level(*np.median(others, axis=0)) if len(others) >= _FEWEST_OTHERS else None


def _by_source(metric: str, frames: Frames, sources: Mapping[str, str]) -> _Sources:
    clips: dict[str, dict[str, Clip]] = defaultdict(dict)
    for name, clip in frames.items():
        if not why_unchecked(clip) and not clip.is_lossless:
            clips[sources[name]][name] = clip
    return _Sources({name: _Source(name, metric, own) for name, own in clips.items()})


class _VotedLevels(NamedTuple):
    """By source: its best MOS, and how far that is below the usual best, in usual ranges."""

    best: pd.Series
    shortfall: pd.Series

    @classmethod
    def of(cls, mos: pd.Series, sources: _Sources) -> "_VotedLevels":
        rows = [
            (source.name, source.sign * clip.values.mean(), mos[name])
            for source in sources.values()
            for name, clip in source.clips.items()
        ]
        table = pd.DataFrame(rows, columns=["source", "score", "mos"])
        # A DMOS can run either way. Within sources, faulty ones cannot mislead about that.
        score = table["score"] - table.groupby("source")["score"].transform("mean")
        sign = -1 if score @ table["mos"] < 0 else 1
        by_source = (sign * table["mos"]).groupby(table["source"])
        best, usual_range = by_source.max(), (by_source.max() - by_source.min()).median()
        return cls(sign * best, (best.median() - best) / max(usual_range, 1e-100))


def _low_and_flat(name: str, metrics: list[_Sources], votes: _VotedLevels | None) -> Suspect | None:
    """Judge a source whose best encode scores little better than its worst, and poorly.

    If viewers found it poor too, it is. If another metric finds it normal, only one is at fault.
    """
    suspects, is_normal = [], False
    for sources in metrics:
        source = sources[name]
        if (level := source.level) is None:
            continue
        if not next(iter(source.siblings.values())).move_together:
            continue
        units, usual = _units_of(source.label), sources.usual_level(without=name)
        is_suspect = level.best < units.low and level.frame_spread < units.flat
        evidence = (
            f"In its worst frames, the best encode has {source.label} "
            f"{source.sign * level.best:.3g}, and the worst is only {level.spread:.2g} away."
        )
        if usual and usual.spread > 0:
            shortfall = (usual.best - level.best) / usual.spread
            is_flat = level.spread <= units.flattest * usual.spread
            is_normal |= shortfall < _NORMAL_SHORTFALL and not is_suspect
            if shortfall >= _LEAST_SHORTFALL and is_flat:
                is_suspect = True
                evidence += (
                    f" In other sources the best has about {source.sign * usual.best:.3g}, and the "
                    f"worst is {usual.spread:.2g} away."
                )
        if is_suspect:
            suspects.append(source.low_and_flat(evidence))
    if not suspects or is_normal:
        return None
    (suspect,) = _merged(suspects)
    if votes is None or name not in votes.best:
        return suspect
    if votes.shortfall[name] >= _LEAST_SHORTFALL:
        return None
    return suspect._replace(
        evidence=f"{suspect.evidence} Yet its best MOS is {votes.best[name]:.3g}."
    )


def _merged(suspects: list[Suspect]) -> list[Suspect]:
    """Join what one fault caused, or several metrics show. A fall takes in a collapse."""
    merged: list[Suspect] = []
    for suspect in sorted(suspects, key=lambda x: (-len(x.clips), x.kind == COLLAPSE)):
        place = next((i for i, x in enumerate(merged) if x.meets(suspect)), None)
        if place is None:
            merged.append(suspect)
            continue
        first = merged[place]
        if first.kind == COLLAPSE and suspect.kind == LASTING_FALL:  # of one clip, and its own
            merged.append(suspect)
        elif len(suspect.clips) == len(first.clips):
            also = f" {suspect.metric} shows it too."
            is_news = suspect.metric != first.metric and also not in first.evidence
            merged[place] = first._replace(
                start=min(first.start, suspect.start),
                end=max(first.end, suspect.end),
                evidence=first.evidence + also if is_news else first.evidence,
            )
        elif suspect.start < first.start - _SAME_MOMENT:
            merged.append(suspect)
    return sorted(merged, key=lambda x: x.start)
