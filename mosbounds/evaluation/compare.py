"""``compare`` and ``evaluate``: is a predictor's gain over the baseline real?"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.evaluation.columns import sort_columns
from mosbounds.evaluation.comparison import Comparison
from mosbounds.evaluation.correlations import moments
from mosbounds.evaluation.direction import declared_directions, expect, settle_frames
from mosbounds.evaluation.groups import group_notes, resolve_groups
from mosbounds.evaluation.intervals import INTERVALS, Calibrated
from mosbounds.evaluation.mappings.curve import MAPPINGS
from mosbounds.evaluation.noise_floor import against_fresh_panels
from mosbounds.evaluation.resampling import Resamples, check_n_resamples
from mosbounds.evaluation.scores import as_scores, why_unusable
from mosbounds.evaluation.statistics import STATISTICS, Predictors
from mosbounds.evaluation.verdicts import Evidence, first_twins
from mosbounds.votes.bounds import NoiseBounds, noise_bounds
from mosbounds.votes.matching import match_items
from mosbounds.votes.reading import read_votes
from mosbounds.votes.subjective_test import STATISTICS as VOTE_STATISTICS
from mosbounds.votes.subjective_test import SubjectiveTest
from pooling.batch import intact_rules, pool
from pooling.errors import InputError, all_or_error, listing, require_choice
from pooling.frames import Frames, as_frames
from pooling.rules.specification import specify_all

MAX_RESAMPLED_VALUES = 10_000_000  # resamples x predictors


def compare(
    scores: Any,
    test: SubjectiveTest | None = None,
    *,
    groups: Any = None,
    baseline: str | None = None,
    predictors: Sequence[str] | None = None,
    lower_is_better: str | Sequence[str] | Mapping[str, bool] | None = None,
    statistic: str = "plcc",
    mapping: str = "logistic4",
    n_resamples: int = 2000,
    confidence_level: float = 0.95,
    rng: Any = 0,
    interval: str = "calibrated",
    method: str = "auto",
    borrow: Any = None,
    system: Any = None,
    drop_unmatched: bool = False,
) -> Comparison:
    """Rank the columns of ``scores`` against MOS, and judge each one's gain over ``baseline``.

    Without ``test``, ``scores`` is one table with both the MOS and the metrics, or the test read
    from it. The MOS, its spread, votes, row numbers and the items' attributes are predictors only
    if ``predictors`` names them.

    ``groups`` names the unit that new data would bring: a column of ``test.items``, a Series by
    item, or ``"none"``; by default a column such as src, source or scene. ``baseline``
    defaults to ``mean`` or, failing that, the first column; ``predictors`` picks columns.
    ``lower_is_better`` names distortion scores, or maps names to True or False. A predictor whose
    direction is so declared, or known by its name, is negative if it ranks backwards.
    ``mapping`` is logistic4, linear, cubic or logistic5. ``interval="clip_percentile"`` reproduces
    the usual, overconfident bootstrap. ``method``, ``borrow`` and ``system`` are as in
    :func:`noise_bounds`.

    >>> import mosbounds, pooling
    >>> study = mosbounds.simulate_study()
    >>> scores = pooling.pool(study.frames, ["mean", "worst_window", "late_dominance"])
    >>> compare(scores, study.test, groups="src").table["verdict"].to_dict()
    {'worst_window': 'better', 'mean': 'baseline', 'late_dominance': 'worse'}
    """
    require_choice("statistic", statistic, STATISTICS)
    require_choice("mapping", mapping, MAPPINGS)
    require_choice("interval", interval, INTERVALS)
    check_n_resamples(n_resamples)
    if test is None:
        test = scores if isinstance(scores, SubjectiveTest) else read_votes(scores)
        scores = test.items.drop(columns=list(VOTE_STATISTICS), errors="ignore")
    scores = as_scores(scores)
    attrs, pooled, scores = scores.attrs, intact_rules(scores), pd.DataFrame(scores)
    declared = declared_directions(lower_is_better, scores.columns)
    test, rows = match_items(test, list(scores.index), "score", drop_unmatched)
    baselines = [baseline] if baseline else []
    named = None if predictors is None else list(dict.fromkeys([*predictors, *baselines]))
    scores, test, default_baseline = sort_columns(
        scores, rows, test, named, {*pooled, *declared, *baselines}, (groups, system)
    )
    if n_resamples * scores.shape[1] > MAX_RESAMPLED_VALUES:
        raise InputError(f"Resamples times predictors pass the limit of {MAX_RESAMPLED_VALUES:,}.")
    over_clips = interval == "clip_percentile"
    seed, generator = seeded(rng)
    options = {"borrow": borrow, "system": system, "confidence_level": confidence_level}
    labels, bounds = all_or_error(
        lambda: resolve_groups(test, "none" if over_clips else groups, system),
        lambda: noise_bounds(test, method, rng=seed, **options),
    )
    mos = bounds.scores.mos
    require_spread(mos, mapping)
    values = bounds.scores.averaging @ scores.to_numpy(dtype=float, na_value=np.nan)
    reasons = {
        name: why_unusable(x, bounds.scores.names) for name, x in zip(scores, values.T, strict=True)
    }
    rules = {name: label for name, label in pooled.items() if name in reasons}
    undefined = {name: why for name, why in attrs.get("problems", {}).items() if name in rules}
    problems = {name: undefined.get(name, why) for name, why in reasons.items() if why}
    names = [name for name in scores if name not in problems]
    baseline = _usable_baseline(baseline or default_baseline or "", list(scores), problems)
    values = values[:, ~scores.columns.isin(list(problems))]
    metrics = [None if name in rules else name for name in names]
    expected = expect(metrics, [declared.get(name, 0) for name in names], values, mos, test)
    scored = Predictors.fit(values, mos, mapping, expected.signs)
    resamples = Resamples.bootstrap(pd.factorize(labels)[0], n_resamples, generator, not over_clips)
    resampled = scored.measure(resamples)
    worst_rmse = _rmse_of_a_constant(bounds, resamples)
    evidence = Evidence(
        statistic,
        resampled[statistic],
        INTERVALS[interval](resamples, confidence_level, worst_rmse),
        against_fresh_panels(statistic, scored.judged_by(statistic), bounds.scores, generator),
        bounds.scores.degrees_of_freedom,
        first_twins(scored.oriented),
        scored.optimism(resampled["rmse"], resamples),
    )
    settings = {
        "baseline": baseline,
        "statistic": statistic,
        "mapping": mapping,
        "groups": str(labels.name),
        "n_groups": resamples.n_groups,
        "n_items": len(mos),
        "interval": interval,
        "n_resamples": resamples.n_drawn,
        "confidence_level": confidence_level,
        "rng": seed,
        "method": bounds.method,
    }
    notes = [*test.notes, *attrs.get("notes", []), *expected.notes, *bounds.notes]
    notes += group_notes(labels)
    if over_clips:
        notes.append(
            "A percentile bootstrap over clips ignores shared sources: it is overconfident."
        )
    return Comparison(
        names,
        scored,
        expected,
        labels,
        resampled,
        evidence,
        bounds,
        problems,
        rules,
        settings,
        notes,
    )


def evaluate(
    frames: Any,
    test: SubjectiveTest,
    rules: Any = None,
    *,
    fps: Any = None,
    higher_is_better: bool | None = None,
    baseline: str = "mean",
    drop_unmatched: bool = False,
    **options: Any,
) -> Comparison:
    """Pool the frames by each rule (default: the 21 usual ones), then :func:`compare` the rules.

    ``options`` go to :func:`compare`. The baseline is added to the rules if it is not among them.

    >>> import mosbounds
    >>> study = mosbounds.simulate_study(rule="worst_window")
    >>> best = evaluate(study.frames, study.test, groups="src").table.iloc[0]
    >>> best.name, best["verdict"]
    ('worst_window', 'better')
    """
    chosen = specify_all(rules)
    if baseline not in chosen:
        chosen = specify_all(baseline) | chosen
    frames, test = rated_frames(frames, test, fps, higher_is_better, drop_unmatched)
    if any(spec.needs_direction for spec in chosen.values()):
        frames = settle_frames(frames, test)
    if options.get("interval") != "clip_percentile":  # ask before the long work
        resolve_groups(test, options.get("groups"), options.get("system"))
    return compare(pool(frames, chosen, out_of_domain="mark"), test, baseline=baseline, **options)


def rated_frames(
    frames: Any, test: SubjectiveTest, fps: Any, higher_is_better: bool | None, drop_unmatched: bool
) -> tuple[Frames, SubjectiveTest]:
    """The clips of the rated items, under those items' names. ``fps`` may name a column."""
    frames = as_frames(frames, None, higher_is_better)
    test, names = match_items(test, list(frames), "log", drop_unmatched)
    clips = Frames(
        dict(zip(test.items.index, map(frames.__getitem__, names), strict=True)), frames.notes
    )
    clips = as_frames(clips, test.attribute(fps, "frame rate") if isinstance(fps, str) else fps)
    if rates := sorted({clip.fps for clip in clips.values() if clip.fps}):
        clips.notes.append(f"Frame rate: {listing(f'{rate:g}' for rate in rates)} a second.")
    return clips, test


def seeded(rng: Any) -> tuple[int, np.random.Generator]:
    """A seed that can be recorded, and its generator."""
    seed = rng if isinstance(rng, int | np.integer) else np.random.default_rng(rng).integers(2**53)
    if seed < 0:
        raise InputError("`rng=` must be a seed of 0 or more.")
    return int(seed), np.random.default_rng(seed)


def require_spread(mos: np.ndarray, mapping: str) -> None:
    if np.ptp(mos) == 0:
        raise InputError("Every item has the same MOS, so there is nothing to predict.")
    if len(mos) <= MAPPINGS[mapping].n_parameters + 1:
        raise InputError(f"{len(mos)} items are too few to fit and judge the {mapping} mapping.")


def _rmse_of_a_constant(bounds: NoiseBounds, resamples: Resamples) -> float:
    """The top of its interval. A fitted mapping is never worse than a constant."""
    mos, span = bounds.scores.mos, bounds.test.scale.span
    sd = np.sqrt(moments(mos - mos.mean(), resamples)[1])
    method = Calibrated(resamples, bounds.confidence_level, span / 2)
    return float(method.interval("rmse", sd[:, None])[1][0])


def _usable_baseline(baseline: str, names: list[str], problems: dict[str, str]) -> str:
    require_choice("baseline", baseline, names)
    if baseline in problems:
        raise InputError(
            f"The baseline {baseline!r} cannot be scored. {problems[baseline]} Mend it, or set "
            "`baseline=` to another predictor."
        )
    return baseline
