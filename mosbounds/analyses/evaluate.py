"""``evaluate``: pool the frames by each rule, and compare the rules."""

from collections.abc import Sequence

from mosbounds.analyses.compare.compare import compare_columns
from mosbounds.analyses.compare.result import Comparison
from mosbounds.analyses.direction import Directions, settle_frames
from mosbounds.base import Note, Seed, listing
from mosbounds.inference.options import Options
from mosbounds.votes.bare import TestLike, as_test
from mosbounds.votes.matching import match_items
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest
from mosbounds.votes.target import Borrowed
from pooling.batch import pool_frames
from pooling.containers import FramesLike, as_frames
from pooling.frames import Frames, Rates
from pooling.rules.specification import RulesLike, specify_all


def evaluate(
    frames: FramesLike,
    test: TestLike,
    rules: RulesLike | None = None,
    *,
    fps: Rates | str | None = None,
    higher_is_better: bool | None = None,
    baseline: str = "mean",
    predictors: Sequence[str] | None = None,
    lower_is_better: Directions | None = None,
    groups: ByItem | None = None,
    statistic: str = "plcc",
    mapping: str = "logistic4",
    n_resamples: int = 2000,
    confidence_level: float = 0.95,
    rng: Seed = 0,
    interval: str = "calibrated",
    method: str = "auto",
    borrow: Borrowed | None = None,
    system: ByItem | None = None,
    adjust: str = "holm",
    margin: float | None = None,
    drop_unmatched: bool = False,
) -> Comparison:
    """Pool the frames by each rule, then :func:`compare` the rules.

    Parameters
    ----------
    frames
        Per-frame scores by item: the result of ``read_logs``, a path of logs, a mapping of arrays,
        a long DataFrame or a DataArray.
    test
        The result of :func:`~mosbounds.read_votes`, or a Series of bare MOS by item.
    rules
        Names, specifications such as ``"worst_window(window=2)"`` and functions; or a mapping of
        column name to those. The default is the 21 usual rules.
    fps
        The video's frame rate: one for all clips, one for each item, or a column of the items.
    higher_is_better
        The metric's direction, where neither its name nor the votes give it.
    baseline
        It is added to the rules if it is not among them.
    predictors, lower_is_better, drop_unmatched
        As in :func:`compare`.
    groups, statistic, mapping, n_resamples, confidence_level, rng, interval, method, borrow, system
        As in :func:`compare`.
    adjust, margin
        As in :func:`compare`.

    Returns
    -------
    Comparison
        Its ``table`` has a row per rule, best first.

    Examples
    --------
    >>> import mosbounds
    >>> study = mosbounds.simulate_study(rule="worst_window")
    >>> best = evaluate(study.frames, study.test, groups="src").table.iloc[0]
    >>> best.name, best["verdict"]
    ('worst_window', 'better')
    """
    options, chosen = Options.among(locals()), specify_all(rules)
    if baseline not in chosen:
        chosen = specify_all(baseline) | chosen
    clips, test = rated_frames(frames, test, fps, higher_is_better, drop_unmatched)
    if any(spec.needs_direction for spec in chosen.values()):
        clips = settle_frames(clips, test)
    options.factors(test)  # any question comes before the long work
    scores = pool_frames(clips, chosen, "mark")
    return compare_columns(scores, test, baseline, predictors, lower_is_better, False, options)


def rated_frames(
    frames: FramesLike,
    test: TestLike,
    fps: Rates | str | None,
    higher_is_better: bool | None,
    drop_unmatched: bool,
) -> tuple[Frames, SubjectiveTest]:
    """The clips of the rated items, under those items' names. ``fps`` may name a column."""
    clips = as_frames(frames, None, higher_is_better)
    test, names = match_items(as_test(test), list(clips), "log", drop_unmatched)
    rated = {item: clips[name] for item, name in zip(test.items.index, names, strict=True)}
    fps = test.attribute(fps, "frame rate") if isinstance(fps, str) else fps
    clips = as_frames(Frames(rated, clips.notes), fps)
    if rates := sorted({clip.fps for clip in clips.values() if clip.fps}):
        clips.notes.append(Note(f"Frame rate: {listing(f'{x:g}' for x in rates)} a second."))
    return clips, test
