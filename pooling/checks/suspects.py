"""The suspect logs of a whole test, from all its metrics, its other sources and its votes."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from pooling.checks.faults import Level
from pooling.checks.source_logs import (
    COLLAPSE,
    LASTING_FALL,
    SAME_MOMENT,
    SourceLogs,
    Suspect,
    why_unchecked,
)
from pooling.clip import Clip
from pooling.frames import Frames

_FEWEST_OTHERS = 2
_LEAST_SHORTFALL = 0.5  # of a source's best score or MOS, in the other sources' spreads
_NORMAL_SHORTFALL = 0.25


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


class _Sources(dict[str, SourceLogs]):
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
    return _Sources({name: SourceLogs(name, metric, own) for name, own in clips.items()})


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
        units, usual = source.units, sources.usual_level(without=name)
        # Against a wrong reference the best encodes score nearly alike. Copies do so exactly.
        is_suspect = level.best < units.low and 0 < level.lead < units.least_lead
        best, worst = map(source.as_logged, (level.best, level.best - level.spread))
        evidence = f"In its worst frames, the encodes have {source.label} from {best} to {worst}."
        if usual and usual.spread > 0:
            shortfall = (usual.best - level.best) / usual.spread
            is_flat = level.spread <= units.flattest * usual.spread
            is_normal |= shortfall < _NORMAL_SHORTFALL and not is_suspect
            if shortfall >= _LEAST_SHORTFALL and is_flat:
                is_suspect = True
                best, worst = map(source.as_logged, (usual.best, usual.best - usual.spread))
                evidence += f" Other sources have about {best} to {worst}."
        if is_suspect:
            suspects.append(source.low_and_flat(evidence))
    if not suspects or is_normal:
        return None
    suspect = _merged(suspects)[0]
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
        elif suspect.start < first.start - SAME_MOMENT:
            merged.append(suspect)
    return sorted(merged, key=lambda x: x.start)
