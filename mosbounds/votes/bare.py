"""A test of which only the MOS values are known, on any scale."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mosbounds.base import InputError, as_vector, listing
from mosbounds.noise.scale import UNBOUNDED
from mosbounds.tables.names import joined_names
from mosbounds.tables.table import as_text, simplify
from mosbounds.votes.subjective_test import SubjectiveTest, require_test

TestLike: TypeAlias = SubjectiveTest | pd.Series | ArrayLike


def as_test(test: TestLike, items: pd.Index | None = None) -> SubjectiveTest:
    """Make a test of bare MOS values.

    A Series names its items. An array's are ``items``, in that order.
    """
    if not isinstance(test, pd.Series | np.ndarray | list | tuple):
        require_test(test)
        return test  # type: ignore[return-value]
    mos = as_vector(test, "The MOS values")
    if isinstance(test, pd.Series):
        items = item_labels(test.index)
    if items is None or len(items) != len(mos):
        raise InputError(f"Which items are these {len(mos)} MOS values of? Give a Series by item.")
    if not items.is_unique:
        raise InputError(f"The MOS values name {listing(items[items.duplicated()])} twice.")
    table = pd.DataFrame({"mos": mos, "vote_var": np.nan, "n_votes": np.nan}, items.rename("item"))
    is_dmos = simplify(getattr(test, "name", "")) == "dmos"
    return SubjectiveTest(
        table, UNBOUNDED, notes=[f"{len(mos)} bare MOS values."], is_named_dmos=is_dmos
    )


def item_labels(index: pd.Index) -> pd.Index:
    if index.nlevels > 1:
        levels = (index.get_level_values(k) for k in range(index.nlevels))
        return pd.Index(joined_names([list(map(as_text, level)) for level in levels]))
    return pd.Index(
        ["|".join(map(as_text, x)) if isinstance(x, tuple) else as_text(x) for x in index]
    )
