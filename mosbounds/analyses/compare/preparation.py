"""From a table of scores and a test to oriented, mapped candidates."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from mosbounds.analyses.compare.columns import sort_columns
from mosbounds.analyses.compare.held_out import HeldOut
from mosbounds.analyses.compare.reading import why_unusable
from mosbounds.analyses.direction import (
    Directions,
    Expectation,
    Settled,
    as_they_stand,
    declared_directions,
    expect,
)
from mosbounds.analyses.noise_bounds import NoiseBounds, bounds_under
from mosbounds.base import InputError, all_or_error, as_list, listing, require_choice
from mosbounds.inference.groups import named_factors
from mosbounds.inference.options import Options
from mosbounds.statistics.candidates import Candidates
from mosbounds.statistics.mappings.curve import NO_MAPPING, require_spread
from mosbounds.statistics.runs import Runs
from mosbounds.statistics.statistic import agreement_of
from mosbounds.votes.matching import match_items
from mosbounds.votes.rows import as_rows
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest
from pooling.logs.metrics import is_psnr
from pooling.rules.registry import RULES
from pooling.scores import Scores, lossless_first

MAX_RESAMPLED_VALUES = 10_000_000  # resamples x predictors


class Prepared(NamedTuple):
    """``problems`` says why each predictor that is not among the candidates cannot be scored."""

    candidates: Candidates
    expected: Expectation
    factors: list[pd.Series]
    bounds: NoiseBounds
    problems: dict[str, str]

    def sign_notes(self) -> pd.Series:
        return sign_notes(self.candidates, self.expected, self.bounds.target.mos)


def reversed_from_data(candidates: Candidates, expected: Expectation) -> list[str]:
    falls = (candidates.signs < 0) | (candidates.curve_signs < 0)
    return list(compress(candidates.names, falls & expected.is_from_data))


def sign_notes(candidates: Candidates, expected: Expectation, mos: np.ndarray) -> pd.Series:
    """By predictor, how it was oriented; empty if it rises with MOS as it stands."""
    signs = candidates.signs
    agreement = candidates.runs.mean(agreement_of(candidates.oriented, mos))
    notes = {
        "Ranks backwards, given its known direction.": agreement < 0,
        "Its sign was reversed from the data, for only one of the ranks and the curve.": (
            signs != candidates.curve_signs
        ),
        "Falls as MOS rises, so its sign was reversed from the data.": np.isin(
            candidates.names, reversed_from_data(candidates, expected)
        ),
        "Known to fall as MOS rises, so its sign was reversed.": signs < 0,
    }
    return pd.Series(np.select(list(notes.values()), list(notes), ""), candidates.names)


def line_up(
    scores: Scores,
    test: SubjectiveTest,
    baseline: str | None,
    predictors: Sequence[str] | None,
    lower_is_better: Directions | None,
    drop_unmatched: bool,
    options: Options,
    attribute: ByItem | None = None,
) -> tuple[Scores, SubjectiveTest, dict[str, int], str]:
    """The predictors' columns in the items' order, their declared signs, and the baseline."""
    declared = declared_directions(lower_is_better, scores.table.columns)
    test, rows = match_items(test, list(scores.table.index), "score", drop_unmatched)
    baselines = [baseline] if baseline else []
    named = None if predictors is None else list(dict.fromkeys([*as_list(predictors), *baselines]))
    trusted = {*scores.rules, *declared, *baselines}
    roles = (*named_factors(options.groups), options.system, attribute)
    table, test, default = sort_columns(scores.table, rows, test, named, trusted, roles)
    rules = {name: label for name, label in scores.rules.items() if name in table}
    scores = _with_lossless_first(replace(scores, table=table, rules=rules))
    return scores, test, declared, baseline or default or ""


def _with_lossless_first(scores: Scores) -> Scores:
    """Only a PSNR can be infinite for a good reason: as it is, or under a built-in rule."""
    table = scores.table
    names = [
        name
        for name in table.columns[(table == np.inf).any()]
        if name in scores.inherited
        or is_psnr(name)
        or name.partition("(")[0].split(":")[-1] in RULES
    ]
    if not names:
        return scores
    lossless = listing(table.index[(table[names] == np.inf).any(axis=1)], 3)
    note = f"Infinite scores, as of lossless clips, are put just above all the others: {lossless}."
    table = table.assign(**{name: lossless_first(table[name]) for name in names})
    return replace(scores, table=table, notes=[*scores.notes, note])


def prepare(
    scores: Scores,
    test: SubjectiveTest,
    declared: dict[str, int],
    settled: Settled,
    baseline: str | None,
    options: Options,
    held_out: HeldOut | None = None,
) -> Prepared:
    layouts = {name: held_out.columns(name) for name in scores.table} if held_out else {}
    tables = {name: layouts[name][0] if layouts else x for name, x in scores.table.items()}
    n_columns = sum(x.size for x in tables.values()) // len(test.items)
    if options.n_resamples * n_columns > MAX_RESAMPLED_VALUES:
        raise InputError(
            f"Resamples times predictors, with all their runs, pass the limit of "
            f"{MAX_RESAMPLED_VALUES:,}."
        )
    steps = partial(options.factors, test), partial(bounds_under, options, test)
    factors, bounds = all_or_error(*steps)
    target, mos = bounds.target, bounds.target.mos
    require_spread(mos, options.mapping)
    columns = {}
    for name, table in tables.items():
        own = table.to_numpy(dtype=float, na_value=np.nan).reshape(len(table), -1)
        # Centring would spread a missing score over its source, and hide which one it is.
        columns[name] = as_rows(target.to_rows if np.isfinite(own).all() else target.averaging, own)
    problems = {}
    for name, own in columns.items():
        seeds = layouts[name][0].columns.get_level_values("seed") if layouts else [""]
        for seed, x in zip(seeds, own.T, strict=True):
            if why := why_unusable(x, target.names, test.is_centred_by_source):
                why += f" That is with seed {seed.strip()}." * bool(seed)
                problems[name] = scores.problems.get(name, why)
    if baseline is not None:
        require_choice("baseline", baseline, scores.table)
    if baseline in problems:
        raise InputError(
            f"The baseline {baseline!r} cannot be scored. {problems[baseline]} Mend it, or set "
            "`baseline=` to another predictor."
        )
    if not (names := [name for name in columns if name not in problems]):
        raise InputError(
            " ".join(["No predictor can be scored.", *(f"{k}: {x}" for k, x in problems.items())])
        )
    values = np.column_stack([columns[name][:, 0] for name in names])
    signs = [declared.get(name, 0) for name in names]
    if options.mapping == NO_MAPPING:
        expected = as_they_stand(names, signs, values, mos)
    else:
        expected = expect(names, scores, signs, values, mos, test)
        expected = held_out.directions(expected, names, signs, test) if held_out else expected
    expected = expected.as_settled(names, settled) if settled else expected
    runs = Runs.of([(layouts[x][0].columns, layouts[x][1]) for x in names]) if layouts else None
    values = np.hstack([columns[name] for name in names])
    candidates = Candidates.fit(names, values, mos, options.mapping, expected.signs, runs)
    return Prepared(candidates, expected, factors, bounds, problems)
