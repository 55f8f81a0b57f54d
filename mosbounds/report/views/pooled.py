"""The view of pooled scores, with when each clip was worst."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from mosbounds.report.view import View, plain_view
from pooling.batch import pool
from pooling.clip import Clip
from pooling.errors import InputError
from pooling.frames import Frames
from pooling.gate import Requirement
from pooling.timeline import worst_stretch

WINDOW = 1  # seconds


def _worst(clip: Clip) -> int:
    return int((np.argmin if clip.higher_is_better else np.argmax)(clip.values))


def _scores(frames: Frames, rules: Sequence[str], required: Sequence[Requirement]) -> pd.DataFrame:
    timed = all(clip.fps for clip in frames.values())
    default = ["mean", "perc5", *([f"worst_window(window={WINDOW})"] if timed else [])]
    scores = pool(frames, [*(rules or default), *(each.rule for each in required)])
    if not rules and timed:
        stretches = [worst_stretch(clip, window=WINDOW)[:2] for clip in frames.values()]
        scores[["worst_from_s", "worst_to_s"]] = np.array(stretches)
    elif not rules:
        scores["worst_frame"] = [
            round(clip.step * clip.sample_numbers[_worst(clip)]) for clip in frames.values()
        ]
    return scores


def pooled_view(
    by_metric: Mapping[str, Frames], rules: Sequence[str], required: Sequence[Requirement]
) -> tuple[View, list[str]]:
    """The view, and a line for each requirement that a clip fails."""
    if required and len(by_metric) > 1:
        raise InputError("`require=` checks one metric. Run it once for each.")
    parts = {metric: _scores(frames, rules, required) for metric, frames in by_metric.items()}
    scores = next(iter(parts.values()))
    labels = scores.attrs["rules"]
    failures = [
        f"FAILED {item}: {each.rule} is {value:.10g}, not {each.comparison} {each.threshold:g}."
        for each in required
        for item, value in each.failures(scores).items()
    ]
    if len(parts) > 1:
        scores = pd.concat([part.add_prefix(f"{name}:") for name, part in parts.items()], axis=1)
    spelled = [label for name, label in labels.items() if label != name]
    notes = [note for frames in by_metric.values() for note in frames.notes]
    verdict = (
        f"{len(failures)} check(s) failed." if failures else "Every clip meets every requirement."
    )
    view = plain_view(
        f"Pooled {', '.join(by_metric)} of {len(scores)} clip(s).",
        scores,
        finding=verdict if required else "",
        notes=[*notes, *([f"Parameters: {'; '.join(spelled)}."] if spelled else [])],
        settings={
            "metrics": list(by_metric),
            "fps": sorted(
                {c.fps for frames in by_metric.values() for c in frames.values() if c.fps}
            ),
            "rules": labels,
            "require": [str(each) for each in required],
        },
        details=lambda: {"failures": failures},
    )
    return view, failures
