"""Many clips by name, with their rates and direction."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from mosbounds.base import InputError, Note, as_floats
from mosbounds.tables.names import describe_unmatched, match_names
from pooling.clip import Clip
from pooling.rules.parameters import FPS
from pooling.rules.registry import check_option, check_scores

Rates: TypeAlias = float | Mapping[str, float] | pd.Series


class Frames(Mapping[str, Clip]):
    """Clips by item name. ``notes`` says how they were read.

    Examples
    --------
    >>> import pooling
    >>> frames = pooling.as_frames({"a": [90, 80, 70], "b": [50, 60]}, fps=25)
    >>> len(frames), frames["b"].values.tolist(), frames["b"].fps
    (2, [50.0, 60.0], 25.0)
    """

    def __init__(self, clips: Mapping[str, Clip], notes: Iterable[str] = ()) -> None:
        self._clips = dict(clips)
        self.notes = list(map(Note, notes))

    def __getitem__(self, name: str) -> Clip:
        return self._clips[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._clips)

    def __len__(self) -> int:
        return len(self._clips)

    def __repr__(self) -> str:
        return " ".join([f"<Frames: {len(self)} clips>", *self.notes])


def checked_frames(
    frames: Mapping[str, ArrayLike], fps: Rates | None, higher_is_better: bool | None
) -> Frames:
    clips = {str(name): _as_clip(str(name), scores) for name, scores in frames.items()}
    if not clips or len(clips) < len(frames):
        raise InputError("Frames must hold at least one clip, each with a name of its own.")
    if any(clip.n_capped for clip in clips.values()):
        highest = max(clip.values.max() for clip in clips.values())
        clips = {name: clip.capped_at(highest) for name, clip in clips.items()}
    notes = list(getattr(frames, "notes", []))
    if fps is not None:
        rates = rates_by_name(fps, list(clips))
        clips = {name: replace(clip, fps=rates[name]) for name, clip in clips.items()}
    if higher_is_better is not None:
        given: dict[str, Any] = {"higher_is_better": higher_is_better, "direction_is_given": True}
        clips = {name: replace(clip, **given) for name, clip in clips.items()}
        notes = [note for note in notes if note.kind != "direction"]
    return Frames(clips, notes)


def rates_by_name(fps: Rates, names: list[str]) -> dict[str, float]:
    if isinstance(fps, Mapping | pd.Series):
        given = {str(name): rate for name, rate in fps.items()}
        owners = {clip: name for name, clip in match_names(list(given), names, "clip").items()}
        if missing := [name for name in names if name not in owners]:
            unused = set(given) - set(owners.values())
            raise InputError(describe_unmatched(missing, sorted(unused), "frame rate", "clip"))
        rates = {name: given[owners[name]] for name in names}
    else:
        rates = dict.fromkeys(names, fps)
    for name, rate in rates.items():
        check_option(f"Clip {name!r}", "fps", FPS, rate)
    return {name: float(rate) for name, rate in rates.items()}


def _as_clip(name: str, scores: Any) -> Clip:
    clip = scores if isinstance(scores, Clip) else Clip(as_floats(scores, f"Clip {name!r}"))
    if (shape := clip.values.shape) != (clip.values.size,):
        raise InputError(f"Clip {name!r}: expected one score per frame, got shape {shape}.")
    check_scores(f"Clip {name!r}", clip.values)
    return clip
