"""Per-frame scores, lined up with a test and ready to be pooled."""

from collections.abc import Mapping

import numpy as np

from mosbounds.analyses.inputs.direction import is_clear
from mosbounds.base import InputError, Note, caution, listing
from mosbounds.inference.groups import known_sources
from mosbounds.statistics.statistic import agreement_of
from mosbounds.votes.matching import match_items
from mosbounds.votes.subjective_test import STATISTICS, ByItem, SubjectiveTest
from pooling.checks.result import LogChecks
from pooling.containers import FramesLike, as_frames
from pooling.extras import Series, with_extras
from pooling.frames import Frames, Rates, checked_frames
from pooling.rules.registry import ASK_DIRECTION


def with_attributes(clips: Frames, test: SubjectiveTest, series: Series | None) -> Frames:
    """Attach the items' attributes and further series. A rule never sees the votes."""
    hidden = [*STATISTICS, *(f"reported_{name}" for name in STATISTICS)]
    return with_extras(clips, test.items.drop(columns=hidden, errors="ignore"), series)


def rated_frames(
    frames: FramesLike,
    test: SubjectiveTest,
    *,
    fps: Rates | str | None,
    higher_is_better: bool | None,
    drop_unmatched: bool,
) -> tuple[Frames, SubjectiveTest]:
    """Pick the clips of the rated items, under those items' names. ``fps`` may name a column."""
    clips = as_frames(frames, None, higher_is_better)
    test, names = match_items(test, list(clips), "log", drop_unmatched)
    rated = {item: clips[name] for item, name in zip(test.items.index, names, strict=True)}
    fps = test.attribute(fps, "frame rate") if isinstance(fps, str) else fps
    clips = as_frames(Frames(rated, clips.notes), fps)
    if rates := sorted({clip.fps for clip in clips.values() if clip.fps}):
        clips.notes.append(Note(f"Frame rate: {listing(f'{x:g}' for x in rates)} a second."))
    return clips, test


def checked_logs(
    by_metric: Mapping[str, Frames], test: SubjectiveTest, groups: ByItem | None
) -> LogChecks:
    """Check the rated clips' logs, with the test's sources and votes as evidence."""
    sources = known_sources(test, groups, None).set_axis(test.items.index)
    return LogChecks._of(by_metric, sources.to_dict(), test.items["mos"])


def with_direction(frames: Frames, test: SubjectiveTest) -> Frames:
    """Give the frames a direction, for rules that look for the worst ones; or ask for it."""
    is_unknown = any(clip.higher_is_better is None for clip in frames.values())
    if not is_unknown and not any(clip.is_higher_by_default for clip in frames.values()):
        return frames
    means = np.array([[clip.values.mean()] for clip in frames.values()])
    best = test.best or ("low" if test.is_named_dmos else "high")
    srcc = agreement_of(means, test.values("mos"))[0] * (-1 if best == "low" else 1)
    if not is_unknown:
        if is_clear(srcc, len(means)) and srcc < 0:
            raise InputError(
                f"The scores fall as the votes improve, if {best} votes are best. "
                f"Some rules look for the worst frames. {ASK_DIRECTION}"
            )
        return frames
    metric = next(clip.metric for clip in frames.values() if clip.higher_is_better is None)
    is_dmos = test.is_named_dmos and not test.best
    if is_dmos or not is_clear(srcc, len(means), decides=True):
        why = "a DMOS can run either way" if is_dmos else "it hardly follows the votes"
        raise InputError(
            f"Some rules look for the worst frames, but the direction of {metric!r} is not known, "
            f"and {why}. {ASK_DIRECTION}"
        )
    frames = checked_frames(frames, None, bool(srcc > 0))
    taken = f"was taken as better, as the votes show if {best} ones are best."
    note = f"For {metric}, higher {taken}" if srcc > 0 else caution(f"for {metric}, lower {taken}")
    return Frames(frames, [*frames.notes, note])
