"""In a table of one row per vote: which columns name the item, and what the others say of that."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from mosbounds.base import Floats, InputError, Ints, Reading, is_none, listing
from mosbounds.tables.items import condition_columns, item_candidates, named_columns, saved_index
from mosbounds.tables.several_files import FILE_COLUMN
from mosbounds.tables.table import Table, joint_codes, n_distinct, simplify
from mosbounds.tables.vocabulary import (
    CONDITION_NAMES,
    CONTENT_NAMES,
    ITEM_NAMES,
    PANEL_NAMES,
    REPETITION_NAMES,
    SCALE_NAMES,
    TIME_WORDS,
    TRAIT_NAMES,
    USUAL_NAMES,
    VAGUE_NAMES,
)
from mosbounds.votes.layouts.names import describes_items, words
from mosbounds.votes.layouts.roles import Roles

_PANEL_OR_FILE = (*PANEL_NAMES, simplify(FILE_COLUMN))  # whose raters may reuse numbers
# The share of the variance within items that a column must explain to be suspected of telling
# items apart. A trait of the raters explains some by their biases alone.
_EXPLAINED, _EXPLAINED_BY_RATERS = 0.05, 0.3
_MOST_LEVELS = 11
_MOST_REPEATS = 4  # of one rater's vote on one item, on average


def item_key(
    table: Table, roles: Roles, vote: str, raters: list[str], counter: str | None
) -> list[str]:
    """Return the columns that name the item, once no other column turns out to split its votes."""
    taken = [vote, *raters, *saved_index(table), *filter(None, [counter])]
    if roles.item is None:
        key = _usual_key(table, taken, bool(raters), _votes(table, roles, vote))
    else:
        key = _with_conditions(table, named_columns(table, roles.item), [table.split_by])
    design = _Design(table, roles, vote, key, raters)
    others = [name for name in table.columns if name not in (*taken, *key)]
    if counter and not raters:  # the other numbers of a tally are its shares and sums
        others = [name for name in others if not _has_fractions(table, name)]
    labels = item_candidates(table, taken)
    # The raters should come first, since they can explain the rest. Names are likelier to be theirs
    # than numbers are, and many values than few.
    others.sort(key=lambda x: (x not in labels and table.is_numeric(x), -table.cells[x].nunique()))
    for column in others:
        design.check(column, is_label=column in labels)
    return key


def _votes(table: Table, roles: Roles, column: str) -> Floats:
    return np.clip(roles.cells(table, [column])[:, 0], -1e100, 1e100)


def _has_fractions(table: Table, column: str) -> bool:
    cells = table.text(column).iloc[:2000]
    return bool(cells.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*%?").mean() > 0.5)


def _codes(table: Table, columns: list[str]) -> Ints:
    codes = map(table.label_codes, columns)
    return reduce(joint_codes, codes, np.zeros(len(table.cells), dtype=np.intp))


def _with_conditions(table: Table, key: list[str], conditions: Sequence[str | None]) -> list[str]:
    for condition in (name for name in conditions if name and name not in key):
        if n_distinct(_codes(table, [*key, condition])) > n_distinct(_codes(table, key)):
            key = [*key, condition]
    return key


def _usual_key(table: Table, taken: list[str], has_raters: bool, votes: Floats) -> list[str]:
    candidates = item_candidates(table, taken)
    # A column that differs on every row numbers the votes.
    repeating = [name for name in candidates if not table.text(name).is_unique]
    if not has_raters and len(repeating) > 1 and repeating[0] in table.find(VAGUE_NAMES):
        # Items differ more than raters do, as a rule.
        by_spread = sorted(
            repeating[:2], key=lambda x: -share_explained(votes, table.codes([]), table.codes([x]))
        )
        raise table.question(
            f"{listing(repeating)} could each name the item.",
            [Reading(f"{name} is the item", {"item": name}) for name in by_spread],
            "Set `item=` and `rater=`.",
        )
    if not (key := (repeating or candidates)[:1]):
        free = [x for x in table.columns if x not in taken and not table.text(x).is_unique]
        raise table.question(
            "no column names the items.",
            [Reading("that names them", {"item": name}) for name in free[:3]],
            f"Set `item=` to one of: {listing(table.columns)}.",
        )
    conditions = [name for name in condition_columns(table) if name not in taken]
    key = _with_conditions(table, _by_design(table, key), conditions)
    is_vague = key[0] in table.find(VAGUE_NAMES) or key[0] not in table.find(ITEM_NAMES)
    is_one_vote_each = n_distinct(_codes(table, key)) == len(table.cells)
    if not has_raters and is_vague and key[1:] and is_one_vote_each:
        raise table.question(
            f"is {key[0]!r} the rater, or part of the item's name?",
            [
                Reading("it is the rater", {"rater": key[0]}),
                Reading("it is part of the name", {"item": key}),
            ],
        )
    return key


def _by_design(table: Table, key: list[str]) -> list[str]:
    """Refine the key by the design.

    Without a name of its own, an item is a condition together with a content.
    """
    conditions, contents = table.find(CONDITION_NAMES), table.find(CONTENT_NAMES)
    if not (conditions and contents) or key[0] in table.find(ITEM_NAMES):
        return key
    item, cells = _codes(table, key), _codes(table, [*conditions, *contents])
    is_finer = n_distinct(item) < n_distinct(cells) == n_distinct(joint_codes(item, cells))
    return [*conditions, *contents] if is_finer else key


class _Design:
    """The votes by item and rater, against which each other column is checked."""

    def __init__(
        self, table: Table, roles: Roles, vote: str, key: list[str], raters: list[str]
    ) -> None:
        self.table, self.roles, self.vote, self.key, self.raters = table, roles, vote, key, raters
        self.votes = _votes(table, roles, vote)
        self.item, self.rater = _codes(table, key), _codes(table, raters)
        self.cell = joint_codes(self.item, self.rater)

    def check(self, column: str, is_label: bool) -> None:
        """Ask if the column varies within the items, as a rater or a condition would."""
        codes = _codes(self.table, [column])
        split = joint_codes(self.item, codes)
        if n_distinct(split) == n_distinct(self.item) or n_distinct(codes) == len(codes):
            return
        doubles_every_vote = bool(self.raters) and n_distinct(self.cell) <= len(codes) / 2
        if _is_the_vote_in_other_words(self.votes, codes) and not (
            doubles_every_vote and n_distinct(joint_codes(self.cell, codes)) == len(codes)
        ):
            return
        problem = f"an item's votes come under several values of {column!r}."
        if column == FILE_COLUMN:
            problem = "an item has votes in several files."
        is_settled = "item" in self.roles.confirmed
        if simplify(column) in SCALE_NAMES:
            if column in self.roles.filtered:  # the user chose these scales
                return
            readings = self._as_rating_scales(column)
        elif self._could_be_tallied_in(column):
            readings = self._as_tally(column, codes, split)
        elif self._could_be_raters(column, codes, split):
            readings = self._as_raters(column, codes, split)
        elif not is_settled and self._could_be_condition(column, codes, split, is_label):
            readings = self._as_condition(column, split)
        else:
            return
        raise self.table.question(problem, readings, "Pick one of its values with `where=`.")

    def _is_trait(self, column: str, codes: Ints) -> bool:
        if column in self.roles.about_raters or simplify(column) in TRAIT_NAMES:
            return True
        is_by_rater = n_distinct(joint_codes(self.rater, codes)) == n_distinct(self.rater)
        return bool(self.raters) and is_by_rater

    def _could_be_tallied_in(self, column: str) -> bool:
        """Tell whether a column could count the votes.

        With a row for each level that an item got, a column of numbers may say how often.
        """
        level = pd.factorize(self.votes, use_na_sentinel=False)[0]
        has_each_vote_once = n_distinct(joint_codes(self.item, level)) == len(self.item)
        has_levels = len(np.unique(self.votes)) <= _MOST_LEVELS < len(self.item)
        is_open = not self.raters and self.roles.rater is None and not is_none(self.roles.n_votes)
        return is_open and has_each_vote_once and has_levels and self.table.is_numeric(column)

    def _as_tally(self, column: str, codes: Ints, split: Ints) -> list[Reading]:
        values = self.table.numbers(column)
        if np.any(values != values.round()):
            raise self.table.error(
                f"{column!r} may hold each vote's share, which loses how many there were. Save "
                "counts; or a column for each level, and set `n_votes=`."
            )
        as_counts = Reading(f"{column} counts each row's votes", {"n_votes": column})
        once_an_item = n_distinct(split) == len(split)
        return [as_counts, *(self._as_raters(column, codes, split) if once_an_item else [])]

    def _could_be_raters(self, column: str, codes: Ints, split: Ints) -> bool:
        """Tell whether a column is crossed with the items: an item has several of its values, and a
        value several items.
        """
        if self.raters or self.roles.rater is not None or self._is_trait(column, codes):
            return False
        if _has_fractions(self.table, column) or TIME_WORDS.intersection(words(column)):
            return False
        is_crossed = n_distinct(split) >= 1.5 * max(n_distinct(self.item), n_distinct(codes))
        return is_crossed and len(codes) <= _MOST_REPEATS * n_distinct(split)

    def _could_be_condition(self, column: str, codes: Ints, split: Ints, is_label: bool) -> bool:
        if n_distinct(split) > len(codes) / 2 and not is_label:
            return False
        is_trait = self._is_trait(column, codes)
        splits_repeats = n_distinct(joint_codes(self.cell, codes)) > n_distinct(self.cell)
        if splits_repeats and not is_trait and simplify(column) not in REPETITION_NAMES:
            return True
        if not is_trait and self._is_another_scale(column):
            return False
        least = _EXPLAINED_BY_RATERS if is_trait else _EXPLAINED
        return share_explained(self.votes, self.item, split) > least

    def _is_another_scale(self, column: str) -> bool:
        """Tell whether a column could hold votes on another scale.

        Votes on a second scale follow the first, but are no part of the design.
        """
        if not self.raters or describes_items(column) or not self.table.is_numeric(column):
            return False
        try:
            values = _votes(self.table, self.roles, column)
        except InputError:
            return False
        is_one_of_several = simplify(self.vote) not in USUAL_NAMES["vote"]
        differs_by_item = share_explained(values, np.zeros_like(self.item), self.item) > 0
        return not self.roles.scale.excludes(values).any() and (
            is_one_of_several or differs_by_item
        )

    def _as_more_items(self, column: str) -> Reading:
        return Reading(f"{column} tells items apart", {"item": [*self.key, column]})

    def _as_rating_scales(self, column: str) -> list[Reading]:
        values = self.table.text(column).unique()
        overall_first = sorted(
            values, key=lambda x: not any(w in x.casefold() for w in ("ovrl", "overall"))
        )
        picks = [Reading(f"the scale is {x}", {"where": {column: x}}) for x in overall_first[:4]]
        averaged = Reading("the scales are to be averaged", {"where": {column: list(values)}})
        return [*picks, self._as_more_items(column), averaged]

    def _as_condition(self, column: str, split: Ints) -> list[Reading]:
        readings = [self._as_more_items(column)]
        if self.raters and not self._is_trait(column, _codes(self.table, [column])):
            as_panel = Reading(f"{column} tells raters apart", {"rater": [column, *self.raters]})
            matters = share_explained(self.votes, self.item, split) > _EXPLAINED_BY_RATERS
            readings.insert(
                0 if simplify(column) in _PANEL_OR_FILE and not matters else 1, as_panel
            )
        return [*readings, Reading(f"{column} does not matter", {"item": self.key}, ("item",))]

    def _as_raters(self, column: str, codes: Ints, split: Ints) -> list[Reading]:
        """List the readings of a column as the raters, the likeliest first.

        Items differ more than raters do, as a rule.
        """
        as_raters = Reading(f"{column} is the rater", {"rater": column})
        unnamed = Reading(
            f"{column} does not matter", {"rater": "none", "item": self.key}, ("item",)
        )
        if "item" in self.roles.confirmed:
            return [as_raters, Reading(unnamed.condition, {"rater": "none"})]
        readings = [as_raters]
        everything = np.zeros_like(codes)
        by_key, by_column = (share_explained(self.votes, everything, x) for x in (self.item, codes))
        has_one_vote_each = n_distinct(split) == len(split)
        if len(self.key) == 1 and simplify(self.key[0]) not in ITEM_NAMES:
            swapped = Reading(
                f"{column} is the item, and {self.key[0]} the rater",
                {"item": column, "rater": self.key[0]},
            )
            readings.insert(0 if by_column > by_key else 1, swapped)
        if not has_one_vote_each:
            is_likelier = share_explained(self.votes, self.item, split) > _EXPLAINED_BY_RATERS
            readings.insert(0 if is_likelier else len(readings), self._as_more_items(column))
        elif np.mean(self.votes % 0.5 > 0) > 0.5:
            as_means = {"mos": self.vote, "item": [*self.key, column], "layout": "summary"}
            readings.append(Reading("each row is an item with its MOS", as_means))
        is_an_order = simplify(column) in REPETITION_NAMES and simplify(column) != "session"
        return [unnamed, *readings] if is_an_order else [*readings, unnamed]


def _is_the_vote_in_other_words(votes: Floats, codes: Ints) -> bool:
    spread = pd.Series(votes).groupby(codes).nunique()
    return bool((spread <= 1).all() and n_distinct(codes) <= len(np.unique(votes)))


def share_explained(votes: Floats, coarse: Ints, fine: Ints) -> float:
    """Return the share of the variance within the coarse groups that the finer ones explain beyond
    chance.

    It is 0 unless an F test finds it at the 0.1% level.
    """
    given = np.isfinite(votes)
    by_coarse, by_fine = (pd.Series(votes[given]).groupby(x[given]) for x in (coarse, fine))
    before, after = (np.nansum(x.var(ddof=0) * x.size()) for x in (by_coarse, by_fine))
    added, left = by_fine.ngroups - by_coarse.ngroups, given.sum() - by_fine.ngroups
    if min(added, left) < 1 or before == 0:
        return 0.0
    error = max(after / left, 1e-12 * before)
    is_significant = fdtrc(added, left, (before - after) / added / error) < 1e-3
    return float(1 - error / (before / (added + left))) if is_significant else 0.0
