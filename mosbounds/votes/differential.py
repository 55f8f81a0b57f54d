"""Differential scores against hidden references."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from mosbounds.base import InputError, Mask, listing
from mosbounds.noise.scale import Scale
from mosbounds.tables.vocabulary import CONTENT_NAMES
from mosbounds.votes.noise_methods import choose_method, has_own_spread, known_noise
from mosbounds.votes.subjective_test import (
    ByItem,
    HiddenReferences,
    Influence,
    SubjectiveTest,
    require_test,
)

Reference: TypeAlias = str | pd.Series | Collection[str]  # a true/false column, or items' names
_TRUE, _FALSE = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}


def dmos(
    test: SubjectiveTest,
    reference: Reference,
    *,
    source: ByItem | None = None,
) -> SubjectiveTest:
    """A test of the processed items, scored as vote - reference vote + the top of the scale.

    Differences are taken within each rater; where a rater has not voted on the reference, its MOS
    stands in. Scores above the top are kept.

    Parameters
    ----------
    test
        The result of :func:`~mosbounds.read_votes`.
    reference
        The hidden references' names, or a true/false column.
    source
        The column that ties each item to one of them; by default src, content or the like.

    Returns
    -------
    SubjectiveTest
        Without the references.

    References
    ----------
    ITU-T P.910, absolute category rating with hidden reference.

    Examples
    --------
    >>> import mosbounds
    >>> table = pd.DataFrame({"item": ["ref", "a"], "src": "s", "r1": [4, 2], "r2": [5, 4]})
    >>> dmos(mosbounds.read_votes(table), ["ref"]).items["mos"].to_dict()
    {'a': 3.5}
    """
    require_test(test)
    usual = [*test.columns_called(CONTENT_NAMES), "src"][0]
    sources = test.attribute(usual if source is None else source, "source")
    partner = _references(test, reference, sources)
    if test.source_column is None:  # they share a reference's noise, so intervals need them
        test = replace(test, items=test.items.assign(src=sources))
    test.scale.require_ends()
    low, high, levels = test.scale
    scale = Scale(low, high + (high - low), 2 * levels - 1)
    changes: dict[str, Any] = {"scale": scale, "is_differential": True}
    note = f"DMOS of {len(partner)} items: the score minus the hidden reference's, plus {high:g}."
    mos = test.items["mos"]
    if test.votes is not None and test.has_raters:
        votes = test.votes[test.votes["item"].isin(partner.index)]
        own = test.votes.groupby(["item", "rater"])["vote"].mean()
        references = votes["item"].map(partner)
        anchor = own.reindex(pd.MultiIndex.from_arrays([references, votes["rater"]])).to_numpy()
        if n_unpaired := int(np.isnan(anchor).sum()):
            note += f" For {n_unpaired} vote(s) the reference's MOS stood in for the rater's own."
        anchor = np.where(np.isnan(anchor), references.map(mos), anchor)
        test = test.with_votes(votes.assign(vote=votes["vote"] - anchor + high), note)
        return replace(test, **changes)
    choose_method(test, "auto", None)  # says what is missing, if the noise is not known
    noise = pd.Series(known_noise(test), test.items.index).clip(lower=0)
    cells = np.arange(len(partner)), pd.factorize(partner)[0]
    by_reference = sparse.csr_array((np.sqrt(partner.map(noise).to_numpy()), cells))
    influence = Influence(partner.index, pd.Index([]), by_reference)
    changes["hidden_references"] = HiddenReferences(influence, has_own_spread(test))
    items = test.items.loc[partner.index].assign(
        mos=mos - partner.map(mos) + high, mos_var=noise + partner.map(noise), vote_var=np.nan
    )
    return replace(
        test, items=items, votes=None, histogram=None, notes=[*test.notes, note], **changes
    )


def reference_flags(test: SubjectiveTest, reference: Reference) -> Mask:
    if isinstance(reference, str | pd.Series):
        flags = test.attribute(reference, "reference flag").astype(str).str.casefold()
        if strange := set(flags) - _TRUE - _FALSE:
            raise InputError(f"The reference flag must be true or false, not {listing(strange)}.")
        return flags.isin(_TRUE).to_numpy()
    if unknown := set(reference) - set(test.items.index):
        raise InputError(f"These references are not rated items: {listing(sorted(unknown))}.")
    return test.items.index.isin(reference)


def _references(test: SubjectiveTest, reference: Reference, sources: pd.Series) -> pd.Series:
    """Return the reference's name for each processed item."""
    names = test.items.index
    is_reference = reference_flags(test, reference)
    counts = pd.Series(is_reference, names).groupby(sources).sum()
    if (counts != 1).any():
        wrong = (f"{name} has {count}" for name, count in counts[counts != 1].items())
        raise InputError(f"Each source needs exactly one hidden reference: {listing(wrong)}.")
    return sources[~is_reference].map(pd.Series(names[is_reference], sources[is_reference]))
