"""``Logs``: the per-frame scores behind a table of pooled ones."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from mosbounds.analyses.inputs.frames import checked_logs
from mosbounds.base import Note
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest
from pooling.batch import pool_frames
from pooling.frames import Frames
from pooling.rules.specification import Specification
from pooling.scores import Scores


class Logs:
    """The rated clips by metric, their ``checks``, and the rules that pool them.

    A single metric's name is empty.
    """

    def __init__(
        self,
        by_metric: Mapping[str, Frames],
        rules: Mapping[str, Specification],
        test: SubjectiveTest,
        groups: ByItem | None,
    ) -> None:
        self.by_metric = by_metric
        self.checks = checked_logs(by_metric, test, groups)
        self._rules = rules

    def scores(self) -> Scores:
        """Pool the logs as they are."""
        return self._pooled(self.by_metric, [*self.checks.notes, *self.checks._cautions()])

    @cached_property
    def cleaned_scores(self) -> Scores:
        """Those of the clips that are left without the suspect stretches and clips."""
        return self._pooled(self.checks._cleaned_by_metric, self.checks.notes)

    def has_suspects(self, items: pd.Index) -> bool:
        return bool(items.isin(list(self.checks._by_clip)).any())

    def _pooled(self, by_metric: Mapping[str, Frames], notes: list[Note]) -> Scores:
        parts = {
            name: pool_frames(Frames(clips, [*clips.notes, *notes]), self._rules, "mark")
            for name, clips in by_metric.items()
        }
        return Scores.of_metrics(parts)

    def __getstate__(self) -> dict[str, Any]:
        """Finish pooling first, since a user's rule may be a lambda, which cannot be pickled."""
        if self.checks._suspects and len(self.checks._left_out) < self.checks.settings.n_items:
            _ = self.cleaned_scores
        return {**vars(self), "_rules": {}}
