"""Two rules that reject raters: by agreement with the others, and by the hidden reference."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mosbounds.base import Floats, InputError, Ints, Mask, listing, option
from mosbounds.noise.ceilings import fisher_z
from mosbounds.tables.table import as_text, simplify
from mosbounds.tables.vocabulary import REFERENCE_NAMES
from mosbounds.votes.differential import Reference, reference_flags
from mosbounds.votes.subjective_test import STATISTICS, SubjectiveTest

SHARE_OF_EXPECTED = 0.5  # of the correlation that a typical rater would reach on the same items
CHANCE = 0.01  # that a typical rater falls so far short
FEWEST_ITEMS = 5
LOWEST_FOR_REFERENCE, MOST_MISSES = 90, 0.15  # as BS.1534 sets them


class Screening(NamedTuple):
    """By rater: who is rejected, and the measures that say why. NaN is a rater not judged."""

    rejected: Mask
    measures: dict[str, Floats]
    rule: str


def by_correlation(item: Ints, rater: Ints, vote: Floats, threshold: float | None) -> Screening:
    """Screen the raters by their correlation with the others' MOS.

    A fixed threshold would punish few votes, noisy MOS and items that hardly differ.
    """
    n_raters = int(rater.max()) + 1
    cells = (
        pd.DataFrame({"item": item, "rater": rater, "own": vote}).groupby(["rater", "item"]).mean()
    )
    by_item = cells.groupby("item")["own"]
    n_others = (by_item.transform("size") - 1).replace(0, np.nan)
    cells = cells.assign(
        others=(by_item.transform("sum") - cells["own"]) / n_others, rarity=1 / n_others
    ).dropna()
    by_rater = cells.groupby("rater")
    centred = cells - by_rater.transform("mean")
    n = by_rater.size()
    own, others, both = (
        (centred[a] * centred[b]).groupby("rater").sum() / (n - 1).where(n >= FEWEST_ITEMS)
        for a, b in (("own", "own"), ("others", "others"), ("own", "others"))
    )
    least = (1e-9 * np.ptp(vote)) ** 2
    # One who gives every item the same vote follows nothing.
    observed = (both / np.sqrt(own.clip(lower=least) * others.where(others > least))).clip(-1, 1)
    rarity = by_rater["rarity"].mean()
    noise = ((own + others - 2 * both) / (1 + rarity)).median()
    quality = (others - noise * rarity).clip(lower=0)
    expected = quality / np.sqrt(others.where(others > least) * (quality + noise))
    expected = expected.clip(upper=observed.median())  # its own noise must not raise the bar
    if threshold is None:
        by_chance = np.tanh(fisher_z(expected) + ndtri(CHANCE) / np.sqrt(n.where(n > 3) - 3))
        limit = np.minimum(SHARE_OF_EXPECTED * expected, by_chance)
        below = (
            "both under half of what a typical rater would reach on the same items, and lower than "
            "chance explains"
        )
    else:
        limit = observed * 0 + threshold
        below = f"under {threshold:g}"
    table = pd.DataFrame({"correlation": observed, "limit": limit}).reindex(range(n_raters))
    rule = f"A rater is rejected whose correlation with the other raters' MOS is {below}."
    rejected = (table["correlation"] < table["limit"]).to_numpy()
    return Screening(rejected, {name: x.to_numpy() for name, x in table.items()}, rule)


def by_hidden_reference(test: SubjectiveTest, reference: Reference | None) -> Screening:
    if test.scale[:2] != (0, 100) or test.best == "low":
        raise InputError(f"bs1534 is for MUSHRA votes, read with {option('scale', (0, 100))}.")
    item, rater, vote, _ = test.coded_votes()
    on_reference = _hidden_references(test, reference)[item]
    n_trials = np.bincount(rater, on_reference)
    misses = np.bincount(rater, on_reference & (vote < LOWEST_FOR_REFERENCE))
    share = misses / np.where(n_trials > 0, n_trials, np.nan)
    rule = (
        f"A rater is rejected who put the hidden reference below {LOWEST_FOR_REFERENCE} in more "
        f"than {MOST_MISSES:.0%} of trials (ITU-R BS.1534)."
    )
    return Screening(share > MOST_MISSES + 1e-12, {"missed_references": share}, rule)


def _hidden_references(test: SubjectiveTest, reference: Reference | None) -> Mask:
    """Mark the items that are hidden references.

    A text that names no column is the references' value in one, such as their system's name.
    """
    attributes = test.items.drop(columns=list(STATISTICS), errors="ignore")
    is_column = isinstance(reference, str) and simplify(reference) in map(simplify, attributes)
    if reference is not None and (is_column or not isinstance(reference, str)):
        flags = reference_flags(test, reference)
    else:
        flags = _with_value(
            attributes.reset_index(), [simplify(reference)] if reference else REFERENCE_NAMES
        )
    if not flags.any():
        known = f"called {reference!r}" if isinstance(reference, str) else "a hidden reference"
        raise InputError(
            f"No item is {known}. Set `reference=` to the hidden reference's name among the "
            "systems, or to a true/false column."
        )
    return flags


def _with_value(attributes: pd.DataFrame, names: Collection[str]) -> Mask:
    texts = attributes.astype(object).map(as_text)
    found = texts.map(simplify).isin(names)
    if (
        len(spellings := pd.unique(texts.to_numpy()[found])) > 1
        and len(set(map(simplify, spellings))) > 1
    ):
        raise InputError(
            f"{listing(spellings)} could each be the hidden reference. Set `reference=`."
        )
    return found.loc[:, ~found.all()].any(axis=1).to_numpy()
