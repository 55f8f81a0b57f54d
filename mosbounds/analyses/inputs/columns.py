"""Which columns of a table of scores are predictors, and which describe the items or the votes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mosbounds.base import Floats, InputError, listing, option, require_choice
from mosbounds.statistics.ranks import mid_ranks
from mosbounds.tables.factors import Factors, numbers_rows
from mosbounds.tables.items import is_unnamed
from mosbounds.tables.names import identity
from mosbounds.tables.summaries import half_unit
from mosbounds.tables.table import as_text, simplify
from mosbounds.tables.vocabulary import (
    COUNT_NAMES_BESIDE_SCORES,
    MOS_NAMES_BESIDE_SCORES,
    POSITION_PREFIXES,
    RATER_WORDS,
    SOURCE_NAMES,
    TRUTH_PATTERN,
)
from mosbounds.votes.layouts.names import SPREADS, claim, describes_items, words
from mosbounds.votes.layouts.vote_columns import prefix
from mosbounds.votes.subjective_test import STATISTICS, SubjectiveTest
from pooling.logs.direction import higher_is_better

_ATTRIBUTES = "attributes of the items"
_MOST_LEVELS = 12  # of a column that could be a design's factor as well as a coarse predictor


class Columns(NamedTuple):
    """``baseline`` is the default one; ``test`` has gained the columns that describe its items."""

    scores: pd.DataFrame
    test: SubjectiveTest
    baseline: str | None


def sort_columns(
    scores: pd.DataFrame,
    rows: list[str],
    test: SubjectiveTest,
    *,
    named: Sequence[str] | None,
    trusted: Collection[str],
    roles: Sequence[Any],
) -> Columns:
    """Sort the columns into predictors and the rest. ``rows`` names the row of each test item.

    Only the ``named`` columns are predictors, if any are. The ``trusted`` ones are so in any case.
    ``roles`` are the options, such as ``groups=``, that may name a column.
    """
    reserved = {*SOURCE_NAMES, *(simplify(role) for role in roles if isinstance(role, str))}
    numeric = [x for x in scores if scores[x].dtype.kind in "iuf" and simplify(x) not in reserved]
    counters = [name for name in numeric if numbers_rows(_floats(scores[name]))]
    scores = scores.loc[rows].set_axis(test.items.index)
    _require_same_sources(scores, test)
    labels = scores.drop(columns=numeric).map(as_text, na_action="ignore")
    is_one_table = all(name in test.items for name in scores) or _holds_mos(scores[numeric], test)
    reasons = dict.fromkeys(labels, _ATTRIBUTES)
    if named is not None:
        for name in named:
            require_choice("predictor", name, numeric)
        chosen = list(named)
    else:
        texts = pd.concat([labels, test.items.select_dtypes(exclude="number")], axis=1)
        evidence = _Evidence(test, Factors(scores.index, texts), counters, is_one_table)
        for name in (name for name in numeric if name not in trusted):
            if why := evidence.why_no_predictor(name, _floats(scores[name])):
                reasons[name] = why
        chosen = [name for name in numeric if name not in reasons]
        _require_certain(scores[chosen], trusted, [x for x in numeric if x in reasons])
    left = scores.columns.difference([*chosen, *test.items, *STATISTICS], sort=False)
    items = test.items.assign(**{name: labels.get(name, scores[name]) for name in left})
    notes = [
        f"Not predictors, but {why}: {listing((x for x in reasons if reasons[x] == why), 20)}."
        for why in dict.fromkeys(reasons.values())
    ]
    # Among a test's own columns, one of unknown meaning may describe the items after all.
    known = list(filter(_is_known_metric, chosen)) if is_one_table and not named else []
    baseline = "mean" if "mean" in chosen else next(iter(known or chosen), None)
    return Columns(scores[chosen], replace(test, items=items, notes=test.notes + notes), baseline)


def _floats(column: pd.Series) -> Floats:
    return column.to_numpy(dtype=float, na_value=np.nan).clip(-1e100, 1e100)


def _is_known_metric(name: str) -> bool:
    """Tell whether a column is named like a metric of known direction.

    As a column beside others, "quality" is as often an encoder's setting.
    """
    return higher_is_better(name) is not None and {"quality", "mos"}.isdisjoint(words(name))


def _equal(values: Floats, truth: Floats) -> bool:
    """Tell whether values equal the truth up to their rounding, unless a predictor could do as
    well.
    """
    unit = min(half_unit(values[:2000]).min(), 0.015 * np.ptp(truth))
    return bool(np.ptp(truth) > 0 and np.all(np.abs(values - truth) <= unit))


def _ranks_alike(values: Floats, mos: Floats, least: float = 0.9995) -> bool:
    """Tell whether the values order the items just as the MOS does.

    No predictor orders a dozen noisy MOS values, ties and all, without a fault.
    """
    if len(np.unique(mos)) < 12 or not np.isfinite(values).all():
        return False
    ours, theirs = mid_ranks(values), mid_ranks(mos)
    return bool(abs(ours @ theirs) > least * np.linalg.norm(ours) * np.linalg.norm(theirs))


def gives_votes_away(name: str, column: pd.Series, test: SubjectiveTest) -> bool:
    """Tell whether a feature is the MOS, on any scale, or the spread of the votes."""
    values = _floats(column)
    mos = test.values("mos")
    variance = test.values("vote_var")
    spreads = (variance, variance / test.values("n_votes"))
    is_spread = any(np.isfinite(x).all() and _ranks_alike(values, x, 0.98) for x in spreads)
    is_named = simplify(name) in MOS_NAMES_BESIDE_SCORES or claim(name) == ("ci", frozenset())
    return is_named or is_spread or _equal(values, mos) or _ranks_alike(values, mos)


def _holds_mos(scores: pd.DataFrame, test: SubjectiveTest) -> bool:
    return any(_equal(_floats(column), test.values("mos")) for _, column in scores.items())


@dataclass(frozen=True)
class _Evidence:
    """``counters`` number the rows in the scores' own order."""

    test: SubjectiveTest
    factors: Factors
    counters: list[str]
    is_one_table: bool

    def why_no_predictor(self, name: str, values: Floats) -> str:
        """Say what a column is, if it is no predictor; return nothing for a predictor."""
        mos = self.test.values("mos")
        is_whole = not np.any(np.nan_to_num(values) % 1)
        if simplify(name) in MOS_NAMES_BESIDE_SCORES or _equal(values, mos):
            return "the MOS"
        if (self.is_one_table or TRUTH_PATTERN.fullmatch(simplify(name))) and _ranks_alike(
            values, mos
        ):
            return "the MOS on another scale"
        if self._describes_votes(name, values):
            return "counts or spreads of the votes"
        family = prefix(name) if name[-1:].isdigit() else None
        is_vote = name in self._raters or (family in POSITION_PREFIXES and self.is_one_table)
        if family in (*RATER_WORDS, "vote") or (is_whole and is_vote):
            return "votes"
        if _is_known_metric(name):
            return ""
        if name in self.counters or is_unnamed(name):
            return "row numbers"
        is_attribute = np.ptp(values) == 0 if self.is_one_table else self._is_shared(name, values)
        if is_attribute or describes_items(name) or (is_whole and self.factors.explain(values)):
            return _ATTRIBUTES
        return ""

    @cached_property
    def _raters(self) -> set[str]:
        votes = self.test.votes
        return set(votes["rater"].unique()) if votes is not None and "rater" in votes else set()

    def _describes_votes(self, name: str, values: Floats) -> bool:
        role, about = claim(name)
        roles = (*SPREADS, "n_votes", *(("low", "high") if self.is_one_table else ()))
        if (role in roles and about <= {"dmos"}) or simplify(name) in COUNT_NAMES_BESIDE_SCORES:
            return True
        variance, counts = self.test.values("vote_var"), self.test.values("n_votes")
        return any(_equal(values, each) for each in (variance, np.sqrt(variance), counts))

    def _is_shared(self, name: str, values: Floats) -> bool:
        items = self.test.items
        is_numeric = name in items and items[name].dtype.kind in "iuf"
        return is_numeric and _equal(values, _floats(items[name]))


def _require_certain(scores: pd.DataFrame, trusted: Collection[str], others: list[str]) -> None:
    if not scores.shape[1]:
        hint = f" If one of {listing(others)} is a predictor, name it with `predictors=`."
        raise InputError(f"The scores have no column to compare.{hint if others else ''}")
    coarse = [
        name
        for name, column in scores.items()
        if 1 < column.nunique() <= min(_MOST_LEVELS, len(column) / 3)
        and not np.any(np.nan_to_num(_floats(column)) % 1)
    ]
    unsure = [name for name in coarse if name not in trusted and not _is_known_metric(name)]
    if unsure and len(coarse) < scores.shape[1]:
        sure = [name for name in scores if name not in unsure]
        raise InputError(
            f"With so few values, these may describe the items: {listing(unsure)}.\n"
            f"If they do, set {option('predictors', sure)}.\n"
            f"If they are predictors, set {option('predictors', list(scores))}."
        )


def _require_same_sources(scores: pd.DataFrame, test: SubjectiveTest) -> None:
    """Stop if the scores and the test group the items by source differently.

    Other labels for the same grouping are no contradiction.
    """
    ours = next((name for key in SOURCE_NAMES for name in scores if simplify(name) == key), None)
    if ours is None or (theirs := test.source_column) is None:
        return
    if simplify(ours).replace("source", "src") != simplify(theirs).replace("source", "src"):
        return  # "content" beside "src" may well be a genre
    a, b = (column.map(as_text).map(identity) for column in (scores[ours], test.items[theirs]))
    a, b = a[(a != "") & (b != "")], b[(a != "") & (b != "")]
    differs = (a != b) & (a.isin(b) | b.isin(a))
    differs |= (a != a.groupby(b).transform("first")) | (b != b.groupby(a).transform("first"))
    if differs.any():
        item = ((a != b) & differs).idxmax() if ((a != b) & differs).any() else differs.idxmax()
        in_scores, in_test = as_text(scores[ours][item]), as_text(test.items[theirs][item])
        raise InputError(
            f"The scores give {item!r} the source {in_scores!r}, but the test groups it "
            f"under {in_test!r}. Correct one, or remove the scores' {ours!r}."
        )
