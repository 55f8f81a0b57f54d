"""``reliability``: the usual coefficients of agreement between raters, with intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.analyses.reliability.coefficients import NAMES, Agreement, Ratings, split_half
from mosbounds.analyses.reliability.jackknife import intervals
from mosbounds.base import InputError, Note, caution, listing
from mosbounds.base.presentable import Presentable
from mosbounds.base.seeds import Seed, recorded_seed
from mosbounds.base.settings import Settings
from mosbounds.inference.groups import CALIBRATED_FROM, resolve_factors
from mosbounds.noise.scale import check_confidence
from mosbounds.tables.vocabulary import CONTENT_NAMES, SCALE_NAMES
from mosbounds.votes.noise_methods import MIN_ITEMS
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest, require_test


@dataclass(frozen=True, eq=False, repr=False)
class Reliability(Presentable):
    """``table`` has each coefficient's ``value``, ``low`` and ``high``; NaN if the data lack it.

    Examples
    --------
    >>> import mosbounds
    >>> reliability(mosbounds.simulate_test(), groups="none").table.index[:3].tolist()
    ['icc1', 'icc2', 'icc3']
    """

    test: SubjectiveTest
    table: pd.DataFrame
    settings: Settings
    notes: list[Note]


def reliability(
    test: SubjectiveTest,
    *,
    groups: ByItem | None = None,
    confidence_level: float = 0.95,
    rng: Seed = 0,
) -> Reliability:
    """The six ICCs, Krippendorff's alpha, split-half agreement and the SOS parameter.

    Parameters
    ----------
    test
        The result of :func:`~mosbounds.read_votes`. It may be incomplete.
    groups
        The column that names each item's source; by default src, content or the like.
        ``"none"`` says that the items are independent.
    confidence_level
        Of the intervals, which are for new raters and new sources.
    rng
        A seed or a generator, for the halves.

    Returns
    -------
    Reliability
        A row for each coefficient.

    References
    ----------
    Shrout and Fleiss's intraclass correlations; Krippendorff's alpha; Hossfeld et al.'s SOS.

    Examples
    --------
    >>> import mosbounds
    >>> test = mosbounds.simulate_test(n_items=400, rater_bias=0.3)
    >>> values = reliability(test, groups="none").table["value"]
    >>> bool(np.isclose(values["icc3k"], mosbounds.noise_bounds(test).pcc ** 2))
    True
    """
    require_test(test)
    check_confidence(confidence_level)
    whole = Agreement(Ratings.of(test), test.scale)
    seed = recorded_seed(rng)
    if whole.n_paired_items < MIN_ITEMS:
        raise InputError(f"Reliability needs {MIN_ITEMS} or more items that two raters judged.")
    if groups is None:
        groups = next(iter(_varying(test, CONTENT_NAMES)), None)
    sources, *crossed = resolve_factors(test, groups, None)
    if crossed:
        raise InputError("For reliability, `groups=` takes one factor.")
    generator = np.random.default_rng(seed)
    found = whole.coefficients() | {"split_half": split_half(whole.ratings, generator)}
    values = {name: found.get(name, np.nan) for name in NAMES}
    codes = pd.factorize(sources)[0]
    table = intervals(whole, values, codes, confidence_level, generator)
    settings = {
        "n_items": len(test.items),
        "n_raters": whole.panel.n_raters if whole.panel else None,
        "raters_per_item": float(np.round(1 / whole.concentration.mean(), 9)),
        "groups": sources.name,
        "n_groups": sources.nunique(),
        "confidence_level": confidence_level,
        "rng": seed,
    }
    notes = [*test.notes, *_notes(whole, table, settings)]
    for name in _varying(test, SCALE_NAMES):
        notes.append(
            caution(f"if {name} tells rating scales apart, pick one with where= (--where).")
        )
    return Reliability(test, table, Settings(**settings), list(map(Note, notes)))


def _varying(test: SubjectiveTest, usual: Sequence[str]) -> list[str]:
    return [name for name in test.columns_called(usual) if test.attributes[name].nunique() > 1]


def _notes(whole: Agreement, table: pd.DataFrame, settings: Mapping[str, Any]) -> list[str]:
    panel, n_groups = whole.panel, settings["n_groups"]
    units = "items" if n_groups == settings["n_items"] else f"sources ({settings['groups']})"
    who = "raters and new " if panel and panel.n_raters > 2 else ""
    rough = f" With {n_groups} of those they are only rough." if n_groups < CALIBRATED_FROM else ""
    notes = [f"The intervals are for new {who}{units}.{rough}"]
    if panel and not panel.is_complete:
        notes.append(
            "Not every rater judged every item, so the ICCs come from variance components."
        )
    if panel and panel.repeats.max() > 1:
        notes.append("A rater's repeated votes count in the MOS, but not as agreement.")
    if len(missing := table.index[table["value"].isna()]):
        needs = {
            "the raters' identities": not panel,
            "raters who share several items": panel and panel.degrees_of_freedom <= 0,
            "the votes themselves": not whole.ratings.are_real,
            "the ends of the scale": "sos" in missing and np.ptp(whole.ratings.vote) > 0,
            "votes that differ": np.ptp(whole.mos) == 0,
        }
        lacking = " and ".join(need for need, is_lacking in needs.items() if is_lacking)
        why = f": that takes {lacking}" if lacking else ""
        notes.append(f"No value for {listing(missing, 10)}{why}.")
    return notes
