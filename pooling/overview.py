"""Logs pooled without votes: a few rules, when each clip was worst, and the gate's failures."""

from collections.abc import Mapping, Sequence

import numpy as np

from mosbounds.base import InputError
from pooling.batch import pool_frames
from pooling.clip import Clip
from pooling.frames import Frames
from pooling.gate import Requirement
from pooling.rules.specification import specify_all
from pooling.scores import Scores
from pooling.timeline import worst_stretch

WINDOW = 1  # seconds


def _worst(clip: Clip) -> int:
    return int((np.argmin if clip.higher_is_better else np.argmax)(clip.values))


def _scores(frames: Frames, rules: Sequence[str], required: Sequence[Requirement]) -> Scores:
    timed = all(clip.fps for clip in frames.values())
    default = ["mean", "perc5", *([f"worst_window(window={WINDOW})"] if timed else [])]
    chosen = specify_all([*(rules or default), *(each.rule for each in required)])
    scores = pool_frames(frames, chosen, "raise")
    if not rules and timed:
        stretches = [worst_stretch(clip, window=WINDOW)[:2] for clip in frames.values()]
        scores.table[["worst_from_s", "worst_to_s"]] = np.array(stretches)
    elif not rules:
        scores.table["worst_frame"] = [
            round(clip.step * clip.sample_numbers[_worst(clip)]) for clip in frames.values()
        ]
    return scores


def overview(
    by_metric: Mapping[str, Frames], rules: Sequence[str], required: Sequence[Requirement]
) -> tuple[Scores, list[str]]:
    """Return all the metrics' scores, and a line for each requirement that a clip fails."""
    if required and len(by_metric) > 1:
        raise InputError("`require=` checks one metric. Run it once for each.")
    parts = {metric: _scores(frames, rules, required) for metric, frames in by_metric.items()}
    scores = Scores.of_metrics(parts)
    return scores, [
        f"FAILED {item}: {each.rule} {reason}."
        for each in required
        for item, reason in each.failures(scores.table, *by_metric.values()).items()
    ]
