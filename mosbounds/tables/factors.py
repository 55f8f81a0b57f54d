"""Whether a column of numbers was set by a test's design, as a bitrate is, or was measured."""

import re
from functools import cached_property

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Ints

_SPARE_ITEMS = 10  # beyond the number of levels; with fewer, measurements can agree by chance
_MOST_WORDS = 8
_MOST_ITEMS = 5000


class Factors:
    """The ways in which the items' names and text attributes group them."""

    def __init__(self, names: pd.Series | pd.Index, attributes: pd.DataFrame) -> None:
        self._names, self._attributes = names.to_list()[:_MOST_ITEMS], attributes.iloc[:_MOST_ITEMS]

    @cached_property
    def _groupings(self) -> list[Ints]:
        words = [re.split(r"[_\-|/\\ ]", name) for name in self._names]
        places = range(-_MOST_WORDS, _MOST_WORDS)
        columns = [
            [each[i] if -len(each) <= i < len(each) else "" for each in words] for i in places
        ]
        columns += [column.astype(str).to_list() for _, column in self._attributes.items()]
        codes = (pd.factorize(np.array(column, dtype=object))[0] for column in columns)
        return [each for each in codes if 0 < each.max() < len(each) - _SPARE_ITEMS]

    def explain(self, values: Floats) -> bool:
        """Tell whether the values follow from a grouping, repeat in a cycle, or are balanced."""
        levels, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(levels) < 2 or len(values) - len(levels) < _SPARE_ITEMS or np.isnan(levels[-1]):
            return False
        is_cycle = np.array_equal(codes[len(levels) :], codes[: -len(levels)])
        in_runs = np.count_nonzero(np.diff(codes)) == len(levels) - 1
        is_balanced = np.ptp(counts) == 0 and (in_runs or (len(levels) > 2 and len(values) >= 24))
        codes = codes[:_MOST_ITEMS]
        follows = (
            len(np.unique(group * len(levels) + codes)) == group.max() + 1
            for group in self._groupings
        )
        return bool(is_cycle or is_balanced or any(follows))


def numbers_rows(values: Floats) -> bool:
    return len(values) > 4 and values[0] % 1 == 0 and bool(np.all(np.diff(values) == 1))
