"""Several columns of predictions to one name: repeats with other seeds or other splits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Ints

FACTORS = "seed", "pass"


class Runs(NamedTuple):
    """``sizes`` has each name's number of columns, which stand side by side.

    ``contrasts`` is label by column. Applied to a name's statistics, the squares of its rows sum
    to the variance of their mean, and names that share a label are paired by it. A label starts
    with its factor, and ``df`` is factor by name.
    """

    sizes: Ints
    labels: pd.Index
    contrasts: Floats
    df: Floats

    @classmethod
    def even(cls, n_names: int, n_columns: int) -> "Runs":
        """Give each name equally many columns, whose differences do not count as error."""
        sizes = np.full(n_names, n_columns // n_names)
        return cls(
            sizes, pd.Index([]), np.zeros((0, n_columns)), np.full((len(FACTORS), n_names), np.inf)
        )

    @classmethod
    def of(cls, by_name: Sequence[tuple[pd.MultiIndex, float]]) -> "Runs":
        """Take each name's columns, by seed and pass; and an item's predictions to each seed."""
        blocks, df = [], []
        for columns, n_passes in by_name:
            rows, counts = {}, []
            for factor, count in zip(FACTORS, (len(columns.unique("seed")), n_passes), strict=True):
                level = columns.get_level_values(factor)
                counts.append(max(count - 1, 1) if (n := level.nunique()) > 1 else np.inf)
                if n > 1:
                    for each in level.unique():
                        lead = ((level == each) * n - 1) / len(columns)
                        rows[f"{factor} {each}"] = lead / np.sqrt(n * counts[-1])
            blocks.append(pd.DataFrame(rows, range(len(columns))))
            df.append(counts)
        table = pd.concat(blocks).fillna(0).T
        sizes = [len(x) for x in blocks]
        return cls(np.array(sizes), table.index, table.to_numpy(dtype=float), np.array(df).T)

    @property
    def first(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes

    @property
    def owner(self) -> Ints:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def mean(self, by_column: Floats, axis: int = -1) -> Floats:
        """Average each name's columns."""
        totals = np.add.reduceat(by_column, self.first, axis)
        return np.moveaxis(np.moveaxis(totals, axis, -1) / self.sizes, -1, axis)
