"""What a user's rule may ask for beside the scores: the item's attributes, and further series."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd

from mosbounds.base import InputError, as_floats
from mosbounds.tables.names import describe_unmatched, match_names
from pooling.containers import FramesLike, as_frames
from pooling.frames import Frames

Series: TypeAlias = Mapping[str, FramesLike]


def with_extras(clips: Frames, items: pd.DataFrame | None, series: Series | None) -> Frames:
    """Attach attributes and further series to the clips.

    ``items`` has a row per item. A series may have any length, even none.
    """
    if not isinstance(items, pd.DataFrame | None) or not isinstance(series, Mapping | None):
        raise InputError(
            "`items=` takes a DataFrame by item, and `series=` a mapping of name to frames."
        )
    extras = {
        name: by_clip(
            clips, each if isinstance(each, Mapping) else as_frames(each), f"{name} series"
        )
        for name, each in (series or {}).items()
    }
    if items is not None and not items.index.is_unique:
        raise InputError("`items=` names an item twice.")
    rows = {} if items is None else by_clip(clips, items.to_dict("index"), "row of attributes")
    changed = {
        item: replace(
            clip,
            attributes={**clip.attributes, **rows.get(item, {})},
            series={
                **clip.series,
                **{k: as_floats(x[item], f"{k} of {item!r}") for k, x in extras.items()},
            },
        )
        for item, clip in clips.items()
    }
    return Frames(changed, clips.notes)


def by_clip(clips: Frames, given: Mapping[Any, Any], what: str) -> dict[str, Any]:
    """Return each clip's value from a mapping whose names may be spelled a little differently."""
    by_name = {str(name): value for name, value in given.items()}
    pairs = match_names(list(clips), list(by_name), what)
    if missing := [name for name in clips if name not in pairs]:
        unused = sorted(set(by_name) - set(pairs.values()))
        raise InputError(describe_unmatched(missing, unused, what, "clip"))
    return {name: by_name[other] for name, other in pairs.items()}
