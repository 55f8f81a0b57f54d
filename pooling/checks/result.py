"""The result of ``check_logs``."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mosbounds.base import InputError, Mask, Note, caution, counted, listing
from mosbounds.base.presentable import Presentable
from mosbounds.base.settings import Settings
from pooling.checks.source_logs import LOW_AND_FLAT, SHORT, Suspect, why_unchecked
from pooling.checks.suspects import find_suspects
from pooling.clip import Clip
from pooling.frames import Frames
from pooling.rules.registry import sample_rate

ALL_CLIPS = "all"
_MARGIN = 2  # samples on either side, since some metrics look at the neighbouring frames
_LEAST_KEPT = 0.5  # of a clip; less says too little about what its viewers saw


@dataclass(frozen=True, eq=False, repr=False)
class LogChecks(Presentable):
    """``table`` has a row per finding, and is empty if the logs look sound.

    Examples
    --------
    >>> import pooling
    >>> frames = {"a": [90.0] * 50, "b": [70.0] * 50, "c": [50.0] * 20}
    >>> checks = pooling.check_logs(frames, dict.fromkeys(frames, "park"), fps=25)
    >>> checks.table[["clip", "kind"]].to_numpy().tolist(), list(checks.cleaned)
    ([['c', 'short']], ['a', 'b'])
    """

    settings: Settings
    notes: list[Note]
    _by_metric: Mapping[str, Frames]
    _sources: Mapping[str, str]
    _suspects: list[Suspect]

    @classmethod
    def _of(
        cls,
        by_metric: Mapping[str, Frames],
        sources: Mapping[str, str] | None = None,
        mos: pd.Series | None = None,
    ) -> "LogChecks":
        """Check the clips of each metric. ``sources`` and ``mos`` are by clip."""
        clips = list(dict.fromkeys(name for frames in by_metric.values() for name in frames))
        sources = {name: name if sources is None else str(sources[name]) for name in clips}
        reasons = Counter(
            why_unchecked(x) for frames in by_metric.values() for x in frames.values()
        )
        n_checked = reasons.pop("", 0)
        notes = [Note(f"{counted(n, 'log')} not checked, as {why}.") for why, n in reasons.items()]
        n_sources = len(set(sources.values()))
        if n_checked and n_sources == len(clips):
            alone = "No sources are known, so each log was checked only for a long fall."
            notes.append(Note(alone))
        settings = Settings(
            metrics=[name or next(iter(x.values())).metric for name, x in by_metric.items()],
            n_items=len(clips),
            n_groups=n_sources,
            n_checked=n_checked,
            has_votes=mos is not None,
        )
        suspects = find_suspects(by_metric, sources, mos) if n_checked else []
        return cls(settings, notes, by_metric, sources, suspects)

    @cached_property
    def table(self) -> pd.DataFrame:
        """``clip`` is ``all`` for all the source's clips. ``start`` and ``end`` are seconds."""
        sizes = Counter(self._sources.values())
        rows = [
            (
                ALL_CLIPS if 1 < len(x.clips) == sizes[x.source] else ", ".join(x.clips),
                *(x.source, x.kind, x.start, x.end, x.evidence),
            )
            for x in self._suspects
        ]
        columns = ["clip", "source", "kind", "start", "end", "evidence"]
        return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="finding"), columns)

    @cached_property
    def cleaned(self) -> Frames | dict[str, Frames]:
        """The frames without the suspect stretches and clips; by metric, if there are several.

        A clip goes whole if it is short, or low and flat, or if under half of it would be left.
        """
        by_metric = self._cleaned_by_metric
        return by_metric if len(by_metric) > 1 else next(iter(by_metric.values()))

    @cached_property
    def _by_clip(self) -> dict[str, list[Suspect]]:
        by_clip = defaultdict(list)
        for suspect in self._suspects:
            for name in suspect.clips:
                by_clip[name].append(suspect)
        return dict(by_clip)

    @cached_property
    def _left_out(self) -> set[str]:
        """The clips that go whole, under every metric."""
        return {
            name
            for frames in self._by_metric.values()
            for name in self._by_clip.keys() & frames.keys()
            if any(x.kind in (LOW_AND_FLAT, SHORT) for x in self._by_clip[name])
            or _is_sound(frames[name], self._by_clip[name]).mean() < _LEAST_KEPT
        }

    @cached_property
    def _cleaned_by_metric(self) -> dict[str, Frames]:
        if len(self._left_out) == len(self._sources):
            raise InputError("Every log is suspect, so none is left. See check_logs for why.")
        notes = [caution(self._exclusion)] if self._suspects else []
        return {
            metric: Frames(
                {
                    name: _cut(clip, self._by_clip[name]) if name in self._by_clip else clip
                    for name, clip in frames.items()
                    if name not in self._left_out
                },
                [*frames.notes, *notes],
            )
            for metric, frames in self._by_metric.items()
        }

    @property
    def _exclusion(self) -> str:
        whole, n_cut = (
            counted(len(self._left_out), "whole clip"),
            len(self._by_clip) - len(self._left_out),
        )
        return (
            f"suspect logs were excluded: {whole} and parts of {n_cut} more, from "
            f"{_summary(self._suspects)}."
        )

    def _cautions(self, clips: Iterable[str] | None = None) -> list[Note]:
        """Say what an analysis of these logs, or of all, must say if it takes them as they are."""
        used = set(self._sources if clips is None else clips)
        if not (suspects := [x for x in self._suspects if used.intersection(x.clips)]):
            return []
        return [
            caution(
                f"frames may be paired wrongly in the logs of {_summary(suspects)}. They were used "
                "as they are. See why with check_logs (in the shell, check-logs)."
            )
        ]


def _summary(suspects: list[Suspect]) -> str:
    """List the sources, each with its kinds of fault."""
    kinds: dict[str, dict[str, None]] = defaultdict(dict)
    for suspect in suspects:
        kinds[suspect.source][suspect.kind] = None
    return listing((f"{name} ({', '.join(own)})" for name, own in kinds.items()), 6)


def _is_sound(clip: Clip, suspects: list[Suspect]) -> Mask:
    """Tell for each sample whether it lies outside every suspect stretch."""
    rate = sample_rate(clip, None, "check_logs")
    seconds, margin = clip.seconds(rate), (_MARGIN + 0.5) / rate
    within = [
        (seconds > x.start - margin) & (seconds < x.end + margin - 1 / rate) for x in suspects
    ]
    return ~np.any(within, axis=0)


def _cut(clip: Clip, suspects: list[Suspect]) -> Clip:
    """Omit the suspect stretches, also from any series that runs beside the scores."""
    is_kept = _is_sound(clip, suspects)
    return replace(
        clip,
        values=clip.values[is_kept],
        uncapped=None if clip.uncapped is None else clip.uncapped[is_kept],
        positions=clip.sample_numbers[is_kept],
        n_omitted=clip.n_omitted + int((~is_kept).sum()),
        series={k: x[is_kept] if len(x) == len(clip) else x for k, x in clip.series.items()},
    )
