"""Held-out predictions for several tests, with the tests that they are for."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from mosbounds.analyses.compare.compare import compare
from mosbounds.analyses.compare.result import Comparison
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest


class Predictions(dict[str, pd.DataFrame]):
    """A table for ``compare`` by the name of its test. ``benchmark`` takes the whole.

    Examples
    --------
    >>> import mosbounds
    >>> tests = {name: mosbounds.simulate_study(rng=len(name)).test for name in ("a", "bb")}
    >>> features = {name: test.items[["quality"]] for name, test in tests.items()}
    >>> models = {"oracle": "quality"}
    >>> found = mosbounds.cross_validate(models, features, tests, same_sources="none")
    >>> list(found), found["a"].columns.tolist()
    (['a', 'bb'], ['fold', 'oracle'])
    """

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        tests: Mapping[str, SubjectiveTest],
        groups: ByItem | None,
        same_sources: Any,
    ) -> None:
        super().__init__(tables)
        self.tests, self.groups, self.same_sources = tests, groups, same_sources

    def compared(self, **options: Any) -> dict[str, Comparison]:
        """Each test's table, through ``compare`` with these options."""
        options = {"groups": self.groups} | options
        return {name: compare(table, self.tests[name], **options) for name, table in self.items()}
