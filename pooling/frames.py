"""Many clips by name, from whichever container the user has."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pooling.arrays import as_floats
from pooling.clip import Clip
from pooling.errors import InputError, listing
from pooling.names import describe_unmatched, match_names
from pooling.rules.parameters import FPS
from pooling.rules.registry import check_option, check_scores


class Frames(Mapping[str, Clip]):
    """Clips by item name. ``notes`` says how they were read.

    >>> frames = as_frames({"a": [90, 80, 70], "b": [50, 60]}, fps=25)
    >>> len(frames), frames["b"].values.tolist(), frames["b"].fps
    (2, [50.0, 60.0], 25.0)
    """

    def __init__(self, clips: Mapping[str, Clip], notes: Iterable[str] = ()) -> None:
        self._clips = dict(clips)
        self.notes = list(notes)

    def __getitem__(self, name: str) -> Clip:
        return self._clips[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._clips)

    def __len__(self) -> int:
        return len(self._clips)

    def __repr__(self) -> str:
        return " ".join([f"<Frames: {len(self)} clips>", *self.notes])


def as_frames(frames: Any, fps: Any = None, higher_is_better: bool | None = None) -> Frames:
    """Accept Frames, logs by path, a mapping of arrays, a long DataFrame or a DataArray.

    ``fps`` is one rate for all clips, or a mapping or Series of item to rate.

    >>> long = pd.DataFrame({"item": ["a", "a", "b"], "frame": [0, 1, 0], "vmaf": [90, 80, 50]})
    >>> as_frames(long)["a"].values.tolist()
    [90.0, 80.0]
    """
    if isinstance(frames, str | os.PathLike | pd.DataFrame):
        from pooling.logs.reading import read_logs

        frames = read_logs(frames)
    elif hasattr(frames, "dims"):
        frames = _from_data_array(frames)
    elif not isinstance(frames, Mapping):
        raise InputError(
            "Frames must be a mapping of item name to scores, a long DataFrame, a DataArray or "
            f"the result of read_logs, not {type(frames).__name__}."
        )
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
        notes = [note for note in notes if "lower is better" not in note]
    return Frames(clips, notes)


def rates_by_name(fps: Any, names: list[str]) -> dict[str, float]:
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
    try:
        if clip.values.ndim != 1:
            raise InputError(f"expected one score per frame, got shape {clip.values.shape}.")
        check_scores(clip.values)
    except InputError as error:
        raise InputError(f"Clip {name!r}: {error}") from None
    return clip


def _from_data_array(array: Any) -> dict[str, np.ndarray]:
    """Shorter clips end in NaN padding, which is cut off."""
    frame_dims = [dim for dim in array.dims if dim in ("frame", "time", "sample")]
    if array.ndim != 2 or len(frame_dims) != 1:
        raise InputError(
            f"A DataArray needs an item dimension and one called 'frame': {listing(array.dims)}."
        )
    array = array.transpose(..., frame_dims[0])
    names = [str(name) for name in array[array.dims[0]].values]
    if len(set(names)) < len(names):
        raise InputError("The DataArray has duplicate item names.")
    rows = as_floats(array.values, "Frames")
    return {
        name: row[: len(np.trim_zeros(~np.isnan(row), "b"))]
        for name, row in zip(names, rows, strict=True)
    }
