"""``evaluate``: pool the frames by each rule, and compare the rules."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from mosbounds.analyses.compare.result import Comparison
from mosbounds.analyses.inputs.direction import Directions
from mosbounds.analyses.inputs.frames import rated_frames, with_attributes, with_direction
from mosbounds.analyses.inputs.inputs import Inputs
from mosbounds.base import InputError, require_choice
from mosbounds.base.seeds import Seed
from mosbounds.inference.options import Options
from mosbounds.votes.bare import TestLike, as_test
from mosbounds.votes.noise_methods import Borrowed
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest
from pooling.batch import pool_frames
from pooling.containers import FramesLike, as_frames
from pooling.extras import Series
from pooling.frames import Frames, Rates
from pooling.logs.direction import higher_is_better as direction_by_name
from pooling.rules.specification import RulesLike, specify_all
from pooling.scores import Scores


def evaluate(
    frames: FramesLike | Mapping[str, FramesLike],
    test: TestLike,
    rules: RulesLike | None = None,
    *,
    fps: Rates | str | None = None,
    higher_is_better: bool | Mapping[str, bool] | None = None,
    series: Series | None = None,
    baseline: str = "mean",
    predictors: Sequence[str] | None = None,
    lower_is_better: Directions | None = None,
    groups: ByItem | None = None,
    statistic: str = "plcc",
    statistics: Sequence[str] | None = None,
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
        a long DataFrame or a DataArray. Or a mapping of metric to those, as ``read_logs`` gives for
        a list of metrics; the predictors are then named like ``vmaf:mean``.
    test
        The result of :func:`~mosbounds.read_votes`, or a Series of bare MOS by item.
    rules
        Names, specifications such as ``"worst_window(window=2)"`` and functions; or a mapping of
        column name to those. The default is the 21 usual rules.
    fps
        The video's frame rate: one for all clips, one for each item, or a column of the items.
    higher_is_better
        The metric's direction, where neither its name nor the votes give it; by metric, if
        there are several.
    series
        Further per-frame series by name, such as ``{"motion": frames}``. A rule of your own gets
        one, or an attribute of the item, through a parameter of that name.
    baseline
        It is added to the rules if it is not among them. Of several metrics it is the first one's,
        unless it is written like ``psnr_y:mean``.
    predictors, lower_is_better, drop_unmatched
        As in :func:`compare`.
    groups, statistic, mapping, n_resamples, confidence_level, rng, interval, method, borrow, system
        As in :func:`compare`.
    statistics, adjust, margin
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
    options = Options.among(locals())
    chosen = specify_all(rules)
    by_metric = _by_metric(frames)
    test = as_test(test)
    directions = _directions(higher_is_better, list(by_metric))
    named = [x for x in by_metric if x and baseline.startswith(f"{x}:")]
    metric = [*named, *by_metric][0]
    if (rule := baseline.removeprefix(f"{metric}:")) not in chosen:
        chosen = specify_all(rule) | chosen
    clips = {}
    for name, own in by_metric.items():
        clips[name], test = rated_frames(
            own, test, fps=fps, higher_is_better=directions.get(name), drop_unmatched=drop_unmatched
        )
    options.factors(test)  # any question comes before the long work
    series, parts = {**{name: x for name, x in clips.items() if name}, **(series or {})}, {}
    for name, own in clips.items():
        own = Frames({item: own[item] for item in test.items.index}, own.notes)
        if any(spec.needs_direction for spec in chosen.values()):
            own = _metric_with_direction(name, own, test) if name else with_direction(own, test)
        parts[name] = pool_frames(with_attributes(own, test, series), chosen, "mark")
    scores = Scores.of_metrics(parts) if metric else parts[""]
    baseline = f"{metric}:{rule}" if metric else rule
    inputs = Inputs.lined_up(
        scores,
        test,
        options,
        baseline=baseline,
        predictors=predictors,
        lower_is_better=lower_is_better,
    )
    return Comparison._of(inputs.with_lossless_first())


def _metric_with_direction(metric: str, clips: Frames, test: SubjectiveTest) -> Frames:
    """Give a direction to one of several metrics, whose name may tell it."""
    if not any(clip.direction_is_given for clip in clips.values()):
        clips = as_frames(clips, None, direction_by_name(metric))
    try:
        return with_direction(clips, test)
    except InputError as error:
        raise InputError(f"For {metric}: {error} In Python, that is a mapping by metric.") from None


def _by_metric(frames: Any) -> dict[str, FramesLike]:
    """Return the frames by metric. A single one's name is empty, so its rules keep their own."""
    kinds = Mapping, str, os.PathLike, pd.DataFrame
    if not (
        isinstance(frames, Mapping)
        and frames
        and all(isinstance(x, kinds) for x in frames.values())
    ):
        return {"": frames}
    return {str(name) if len(frames) > 1 else "": own for name, own in frames.items()}


def _directions(
    given: bool | Mapping[str, bool] | None, metrics: list[str]
) -> Mapping[str, bool | None]:
    if len(metrics) == 1:
        return {"": next(iter(given.values()), None) if isinstance(given, Mapping) else given}
    if not isinstance(given, Mapping | None):
        raise InputError("For several metrics, `higher_is_better=` maps a metric to True or False.")
    for name in given or {}:
        require_choice("metric", name, metrics)
    return given or {}
