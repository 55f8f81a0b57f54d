"""``compare``: is a predictor's gain over the baseline real?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from mosbounds.analyses.compare.columns import sort_columns
from mosbounds.analyses.compare.reading import ScoresLike, scores_and_test, why_unusable
from mosbounds.analyses.compare.result import Comparison
from mosbounds.analyses.direction import (
    Directions,
    Part,
    Settled,
    as_they_stand,
    declared_directions,
    expect,
)
from mosbounds.analyses.noise_bounds import bounds_under
from mosbounds.base import InputError, Note, all_or_error, as_list, require_choice
from mosbounds.base.seeds import Seed
from mosbounds.inference.draws import draw
from mosbounds.inference.groups import group_notes, named_factors
from mosbounds.inference.options import Options
from mosbounds.statistics.candidates import Candidates
from mosbounds.statistics.mappings.curve import NO_MAPPING, require_spread
from mosbounds.statistics.statistic import REPORTED
from mosbounds.votes.bare import TestLike
from mosbounds.votes.matching import match_items
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest
from mosbounds.votes.target import Borrowed
from pooling.scores import Scores

MAX_RESAMPLED_VALUES = 10_000_000  # resamples x predictors


def compare(
    scores: ScoresLike | SubjectiveTest,
    test: TestLike | None = None,
    *,
    baseline: str | None = None,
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
    """Rank the columns of ``scores`` against MOS, and judge each one's gain over ``baseline``.

    Parameters
    ----------
    scores
        A column per predictor and a row per item: a DataFrame or a file. Without ``test``, one
        table that also holds the MOS, or the test read from it.
    test
        The result of :func:`~mosbounds.read_votes`. Or bare MOS on any scale, which has no ceiling
        and no noise floor: a Series by item, or an array in the order of the scores.
    baseline
        By default ``mean`` or, failing that, the first column.
    predictors
        The columns to judge. The MOS, its spread, votes, row numbers and the items' attributes are
        predictors only if named here.
    lower_is_better
        Names distortion scores, or maps names to True or False. A predictor whose direction is so
        declared, or known by its name, is negative if it ranks backwards.
    groups
        The unit that new data would bring: a column of ``test.items``, a Series by item, or
        ``"none"``; or a list of two that are crossed. By default, a column such as src or scene.
    statistic
        The one that is ranked and judged: plcc, srcc, krcc, rmse or mse.
    mapping
        From score to MOS: logistic4, linear, cubic or logistic5. ``"none"`` takes the scores as
        predictions of MOS: nothing is fitted and nothing reversed.
    n_resamples
        Bootstrap resamples of the groups.
    confidence_level
        Of the intervals and the verdicts.
    rng
        A seed or a generator.
    interval
        ``"clip_percentile"`` reproduces the usual, overconfident bootstrap.
    method, borrow, system
        As in :func:`noise_bounds`.
    adjust
        For the number of predictors tried: holm, fdr or none.
    margin
        A gain too small to matter. A predictor whose interval lies within it is ``equivalent``.
    drop_unmatched
        Leave out rated items that have no score, which otherwise stop the run.

    Returns
    -------
    Comparison
        Its ``table`` has a row per predictor, best first.

    References
    ----------
    Holm's adjustment; ITU-T P.1401 for the cubic mapping; Pieper and Voran for the ceiling.

    Examples
    --------
    >>> import mosbounds, pooling
    >>> study = mosbounds.simulate_study()
    >>> scores = pooling.pool(study.frames, ["mean", "worst_window", "late_dominance"])
    >>> compare(scores, study.test, groups="src").table["verdict"].to_dict()
    {'worst_window': 'better', 'mean': 'baseline', 'late_dominance': 'worse'}
    """
    options = Options.among(locals())
    given, test = scores_and_test(scores, test)
    return compare_columns(
        given, test, baseline, predictors, lower_is_better, drop_unmatched, options
    )


def compare_columns(
    scores: Scores,
    test: SubjectiveTest,
    baseline: str | None,
    predictors: Sequence[str] | None,
    lower_is_better: Directions | None,
    drop_unmatched: bool,
    options: Options,
) -> Comparison:
    """Line the rows up with the items, and find the columns that are predictors."""
    declared = declared_directions(lower_is_better, scores.table.columns)
    test, rows = match_items(test, list(scores.table.index), "score", drop_unmatched)
    baselines = [baseline] if baseline else []
    named = None if predictors is None else list(dict.fromkeys([*as_list(predictors), *baselines]))
    trusted, roles = (
        {*scores.rules, *declared, *baselines},
        (*named_factors(options.groups), options.system),
    )
    table, test, default = sort_columns(scores.table, rows, test, named, trusted, roles)
    rules = {name: label for name, label in scores.rules.items() if name in table}
    scores = replace(scores, table=table, rules=rules)
    if callable(options.borrow):  # the result keeps its options, and a lambda cannot be pickled
        options = replace(options, borrow=options.borrow(test.values("mos")))
    return _judged(scores, test, declared, {}, baseline or default or "", options)


def _judged(
    scores: Scores,
    test: SubjectiveTest,
    declared: dict[str, int],
    settled: Settled,
    baseline: str,
    options: Options,
    part: Part | None = None,
) -> Comparison:
    if part:
        items, settled = part
        scores, options = replace(scores, table=scores.table[items]), options.for_part(items)
        test = test.subset(items)
    if options.n_resamples * scores.table.shape[1] > MAX_RESAMPLED_VALUES:
        raise InputError(f"Resamples times predictors pass the limit of {MAX_RESAMPLED_VALUES:,}.")
    steps = partial(options.factors, test), partial(bounds_under, options, test)
    factors, bounds = all_or_error(*steps)
    target, mos = bounds.target, bounds.target.mos
    require_spread(mos, options.mapping)
    values = target.averaging @ scores.table.to_numpy(dtype=float, na_value=np.nan)
    reasons = zip(scores.table, (why_unusable(x, target.names) for x in values.T), strict=True)
    problems = {name: scores.problems.get(name, why) for name, why in reasons if why}
    require_choice("baseline", baseline, scores.table)
    if baseline in problems:
        raise InputError(
            f"The baseline {baseline!r} cannot be scored. {problems[baseline]} Mend it, or set "
            "`baseline=` to another predictor."
        )
    usable = ~scores.table.columns.isin(list(problems))
    names, values = list(scores.table.columns[usable]), values[:, usable]
    metrics = [None if name in scores.rules else name for name in names]
    signs = [declared.get(name, 0) for name in names]
    if options.mapping == NO_MAPPING:
        expected = as_they_stand(names, signs, values, mos)
    else:
        expected = expect(metrics, signs, values, mos, test)
    expected = expected.as_settled(names, settled) if settled else expected
    candidates = Candidates.fit(names, values, mos, options.mapping, expected.signs)
    rng = np.random.default_rng(options.rng)
    draws = draw(candidates, target, factors, options, rng, REPORTED)
    notes = [*test.notes, *scores.notes, *expected.notes, *bounds.notes]
    notes += group_notes(factors, options.over_clips)
    record = replace(draws.settings, baseline=baseline), list(map(Note, notes)), options
    again = partial(_judged, scores, test, declared, settled)
    return Comparison(draws, expected, factors[0], bounds, problems, scores.rules, *record, again)
