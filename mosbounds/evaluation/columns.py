"""Which columns of a table of scores are predictors, and which describe the items or the votes."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mosbounds.evaluation.correlations import mid_ranks
from mosbounds.votes.layouts.names import RATER_WORDS, USUAL_NAMES, claim, describes_items
from mosbounds.votes.layouts.vote_columns import POSITION_PREFIXES, prefix
from mosbounds.votes.subjective_test import STATISTICS, SubjectiveTest
from pooling.arrays import Floats
from pooling.errors import InputError, listing, option, require_choice
from pooling.logs.direction import higher_is_better
from pooling.names import identity
from pooling.tables.factors import Factors, numbers_rows
from pooling.tables.items import SOURCE_NAMES, is_unnamed
from pooling.tables.summaries import half_unit
from pooling.tables.table import as_text, simplify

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
    named: Sequence[str] | None,
    trusted: Collection[str],
    roles: Sequence[Any],
) -> Columns:
    """``rows`` names the scores' row for each item of the test.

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
    if named is not None:
        for name in named:
            require_choice("predictor", name, numeric)
        chosen, reasons = list(named), dict.fromkeys(labels, "attributes of the items")
    else:
        judge = _Judge(scores[numeric], test, labels, counters, is_one_table)
        reasons = dict.fromkeys(labels, "attributes of the items")
        reasons |= {x: why for x in numeric if x not in trusted and (why := judge.why_not(x))}
        chosen = [name for name in numeric if name not in reasons]
        _require_certain(scores[chosen], trusted, [x for x in numeric if x in reasons])
    left = scores.columns.difference([*chosen, *test.items, *STATISTICS], sort=False)
    items = test.items.assign(**{name: labels.get(name, scores[name]) for name in left})
    notes = [
        f"Not predictors, but {why}: {listing((x for x in reasons if reasons[x] == why), 20)}."
        for why in dict.fromkeys(reasons.values())
    ]
    # Among a test's own columns, one of unknown meaning may describe the items after all.
    known = (
        [name for name in chosen if _is_known_metric(name)] if is_one_table and not named else []
    )
    baseline = "mean" if "mean" in chosen else next(iter(known or chosen), None)
    return Columns(scores[chosen], replace(test, items=items, notes=test.notes + notes), baseline)


def _floats(column: pd.Series) -> Floats:
    return column.to_numpy(dtype=float, na_value=np.nan).clip(-1e100, 1e100)


def _is_known_metric(name: str) -> bool:
    """As a column beside others, "quality" is as often an encoder's setting."""
    return higher_is_better(name) is not None and not {"quality", "mos"} & {
        *name.casefold().split("_")
    }


def _equal(values: Floats, truth: Floats) -> bool:
    """To the last decimal that the values have, if they have any."""
    unit = min(half_unit(values[:2000]).min(), 0.06 * np.ptp(truth) / 4)
    return bool(np.ptp(truth) > 0 and np.all(np.abs(values - truth) <= unit))


def _ranks_alike(values: Floats, mos: Floats) -> bool:
    """No predictor orders a dozen noisy MOS values, ties and all, without a fault."""
    if len(np.unique(mos)) < 12 or not np.isfinite(values).all():
        return False
    ours, theirs = mid_ranks(values), mid_ranks(mos)
    return bool(abs(ours @ theirs) > 0.9995 * np.linalg.norm(ours) * np.linalg.norm(theirs))


def _holds_mos(scores: pd.DataFrame, test: SubjectiveTest) -> bool:
    return any(_equal(_floats(column), test.values("mos")) for _, column in scores.items())


class _Judge:
    def __init__(
        self,
        scores: pd.DataFrame,
        test: SubjectiveTest,
        labels: pd.DataFrame,
        counters: list[str],
        is_one_table: bool,
    ) -> None:
        self.scores, self.test, self.counters, self.is_one_table = (
            scores,
            test,
            counters,
            is_one_table,
        )
        texts = test.items.select_dtypes(exclude="number")
        self.factors = Factors(scores.index, pd.concat([labels, texts], axis=1))
        self.raters = (
            set(test.votes["rater"].unique())
            if test.has_raters and test.votes is not None
            else set()
        )

    def why_not(self, name: str) -> str:
        """Empty for a predictor."""
        values, items, claimed = _floats(self.scores[name]), self.test.items, claim(name)
        is_whole, variance = not np.any(np.nan_to_num(values) % 1), self.test.values("vote_var")
        if simplify(name) in ("reportedmos", *USUAL_NAMES["mos"][:3]) or _equal(
            values, self.test.values("mos")
        ):
            return "the MOS"
        if self.is_one_table and _ranks_alike(values, self.test.values("mos")):
            return "the MOS on another scale"
        is_named = claimed.role not in (None, "mos") and claimed.about <= {"dmos"}
        is_named |= simplify(name) in USUAL_NAMES["n_votes"][:12]
        if (is_named and (claimed.role not in ("low", "high") or self.is_one_table)) or any(
            _equal(values, each)
            for each in (variance, np.sqrt(variance), self.test.values("n_votes"))
        ):
            return "counts or spreads of the votes"
        is_numbered = name[-1:].isdigit() and prefix(name) in (*RATER_WORDS, "vote")
        is_position = (
            name[-1:].isdigit() and prefix(name) in POSITION_PREFIXES and self.is_one_table
        )
        if is_numbered or (is_whole and (name in self.raters or is_position)):
            return "votes"
        if _is_known_metric(name):
            return ""
        if name in self.counters or is_unnamed(name):
            return "row numbers"
        is_shared = (
            name in items
            and items[name].dtype.kind in "iuf"
            and _equal(values, _floats(items[name]))
        )
        is_designed = is_whole and self.factors.explain(values)
        if describes_items(name) or is_designed:
            return "attributes of the items"
        is_attribute = np.ptp(values) == 0 if self.is_one_table else is_shared
        return "attributes of the items" if is_attribute else ""


def _require_certain(scores: pd.DataFrame, trusted: Collection[str], others: list[str]) -> None:
    if not scores.shape[1]:
        hint = (
            f" If one of {listing(others)} is a predictor, name it with `predictors=`."
            if others
            else ""
        )
        raise InputError(f"The scores have no column to compare.{hint}")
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
    """Other labels for the same grouping are no contradiction."""
    ours = next((name for key in SOURCE_NAMES for name in scores if simplify(name) == key), None)
    if ours is None or (theirs := test.source_column) is None:
        return
    if simplify(ours) != simplify(theirs) and not {simplify(ours), simplify(theirs)} <= {
        "src",
        "source",
    }:
        return
    a, b = (column.map(as_text).map(identity) for column in (scores[ours], test.items[theirs]))
    a, b = a[(a != "") & (b != "")], b[(a != "") & (b != "")]
    differs = (a != b) & (a.isin(b) | b.isin(a))
    differs |= (a != a.groupby(b).transform("first")) | (b != b.groupby(a).transform("first"))
    if differs.any():
        item = ((a != b) & differs).idxmax() if ((a != b) & differs).any() else differs.idxmax()
        raise InputError(
            f"The scores give {item!r} the source {scores[ours][item]!r}, but the test groups it "
            f"under {test.items[theirs][item]!r}. Correct one, or remove the scores' {ours!r}."
        )
