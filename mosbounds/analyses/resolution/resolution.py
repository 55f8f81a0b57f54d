"""``resolution``: would viewers agree with a metric that puts one item so far above another?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mosbounds.analyses.compare.fold_scales import on_one_scale
from mosbounds.analyses.compare.folds import separate_folds
from mosbounds.analyses.compare.preparation import line_up, prepare
from mosbounds.analyses.compare.reading import ScoresLike, scores_and_test
from mosbounds.analyses.direction import Directions
from mosbounds.analyses.resolution import pinson
from mosbounds.analyses.resolution.curve import FEWEST_PAIRS, Counter, agreement_curve
from mosbounds.analyses.resolution.result import ACROSS, WITHIN, Resolution
from mosbounds.base import InputError, Note, track
from mosbounds.base.seeds import Seed
from mosbounds.inference.design import Design
from mosbounds.inference.groups import group_notes
from mosbounds.inference.options import Options
from mosbounds.statistics.pairs.listed import Pairs, require_few_enough
from mosbounds.votes.bare import TestLike
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest


def resolution(
    scores: ScoresLike | SubjectiveTest,
    test: TestLike | None = None,
    *,
    predictors: Sequence[str] | None = None,
    lower_is_better: Directions | None = None,
    groups: ByItem | None = None,
    by: ByItem | None = None,
    n_resamples: int = 2000,
    confidence_level: float = 0.95,
    rng: Seed = 0,
    folds: ByItem | None = None,
    allow_leak: bool = False,
    align_folds: bool | None = None,
    drop_unmatched: bool = False,
) -> Resolution:
    """For each metric, how likely viewers are to agree with a difference of a given size.

    Parameters
    ----------
    scores, test, predictors, lower_is_better, folds, allow_leak, align_folds, drop_unmatched
        As in :func:`compare`.
    groups
        The column that names each item's source, or ``"none"``. Pairs within a source and across
        sources are judged apart, and the bands come from resampling the sources.
    by
        An attribute such as the codec, for the bias by condition.
    n_resamples, confidence_level, rng
        As in :func:`compare`.

    Returns
    -------
    Resolution
        Its ``table`` has the differences needed for 75%, 90% and 95% agreement, and Pinson's
        intervals.

    References
    ----------
    Pinson's confidence intervals for metrics, as in NTIA's ci_calc.

    Examples
    --------
    >>> import mosbounds, pooling
    >>> study = mosbounds.simulate_study()
    >>> table = resolution(pooling.pool(study.frames, ["mean", "worst_window"]), study.test).table
    >>> bool(table.loc["worst_window", "delta_90"] < table.loc["mean", "delta_90"])
    True
    """
    options = Options(
        mapping="linear",
        groups=groups,
        n_resamples=n_resamples,
        confidence_level=confidence_level,
        rng=rng,
    )
    given, test = scores_and_test(scores, test)
    given, test, held_out = separate_folds(given, test, folds, allow_leak, options)
    given, test, declared, _ = line_up(
        given, test, None, predictors, lower_is_better, drop_unmatched, options, by
    )
    if held_out:
        held_out.require_one_prediction(given.table.columns)
    given, held_out = on_one_scale(given, test, held_out, align_folds, options.mapping)
    require_few_enough(len(test.items))
    prepared = prepare(
        given, test, declared, {}, None, options, held_out and held_out.among(test.items.index)
    )
    if len(prepared.factors) > 1:
        raise InputError("For resolution, `groups=` takes one factor: the source.")
    (sources,), candidates, mos = prepared.factors, prepared.candidates, prepared.bounds.target.mos
    design = Design.bootstrap(sources, n_resamples, np.random.default_rng(options.rng))
    every, source = Pairs.among(len(mos)), design.group
    scopes: dict[str, tuple[Pairs, Counter]] = {
        WITHIN: (Pairs.within(source), Pairs.counts_within),
        ACROSS: (every.only(every.gaps(source) != 0), Pairs.counts),
    }
    notes = [*test.notes, *given.notes, *prepared.expected.notes, *group_notes([sources], False)]
    if test.is_centred_by_source:  # no choice says which of two sources looks better
        across, scaled_in = scopes[ACROSS][0], pd.factorize(test.paired_sources)[0]
        scopes[ACROSS] = across.only(across.gaps(scaled_in) == 0), Pairs.counts
    if len(scopes[WITHIN][0]) < FEWEST_PAIRS:
        del scopes[WITHIN]
        notes.append(
            Note("Too few items share a source, so every figure is across sources.", "sources")
        )
    columns = dict(zip(candidates.names, (candidates.scores * candidates.signs).T, strict=True))
    curves = {
        scope: {
            name: agreement_curve(x, mos, *how, design, confidence_level)
            for name, x in track(columns.items(), f"Pairs {scope} sources")
        }
        for scope, how in scopes.items()
    }
    rates = {}
    if test.scale.is_bounded:
        # A DMOS has twice the range of the scale that it was voted on.
        gap = pinson.VIEWERS_GAP * test.scale.span / (1 + test.is_differential)
        rates = {
            name: pinson.decision_rates(x, mos, gap)
            for name, x in track(columns.items(), "Decisions")
        }
        notes.append(f"For Pinson's intervals, viewers tell a pair apart at over {gap:g} in MOS.")
    else:
        notes.append(
            Note(
                "Pinson's intervals need the ends of the rating scale (scale=, --scale).", "sources"
            )
        )
    settings = {
        "scope": next(iter(scopes)),
        "groups": sources.name,
        "n_groups": design.n_groups,
        "n_items": len(mos),
        "n_resamples": len(design.counts[design.drawn]),
        "confidence_level": confidence_level,
        "rng": options.rng,
    }
    result = Resolution(prepared, design, curves, rates, by, settings, list(map(Note, notes)))
    if by is not None:
        result.bias()  # any problem with it shows now
    return result
