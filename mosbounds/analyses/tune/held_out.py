"""Running a learner through the folds."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mosbounds.analyses.tune.search import Choice
from mosbounds.base import Floats, Mask
from mosbounds.noise.scale import Scale
from mosbounds.statistics.candidates import Candidates, first_twins
from mosbounds.statistics.mappings.curve import NO_MAPPING, fit_subsets
from mosbounds.statistics.statistic import agreement_of


@dataclass(frozen=True, eq=False)
class Run:
    """``scores`` and ``predicted`` (MOS) are repeat by item, from folds that never saw the item."""

    choices: list[Choice]
    scores: Floats
    predicted: Floats
    training: float


class CrossValidation:
    def __init__(
        self, mos: Floats, repeats: list[list[Mask]], mapping: str, statistic: str
    ) -> None:
        self.mos, self.mapping, self.statistic = mos, mapping, statistic
        self.n_repeats, self.tested = len(repeats), np.any(repeats[0], axis=0)
        self.training = ~np.concatenate(repeats)  # fold by item

    def run(self, fit: Callable[[Mask, Floats], Choice]) -> Run:
        choices = [fit(train, self.mos[train]) for train in self.training]
        fitted = self.mapped(choices)
        folds = zip(fitted, self.training, strict=True)
        training = [
            agreement_of(x[train, None], self.mos[train], self.statistic) for x, train in folds
        ]
        scores = self.held_out(np.array([choice.scores for choice in choices]))
        return Run(choices, scores, self.held_out(fitted), float(np.mean(training)))

    def run_fixed(self, choice: Choice) -> Run:
        return self.run(lambda train, mos: choice)

    def mapped(self, choices: list[Choice]) -> Floats:
        """Fold by item, in MOS: folds that chose differently score on different scales."""
        alike = defaultdict(list)
        for fold, choice in enumerate(choices):
            alike[choice.scores.tobytes()].append(fold)
        fitted = np.empty(self.training.shape)
        for folds in alike.values():
            scores = choices[folds[0]].scores
            fitted[folds] = fit_subsets(self.mapping, scores, self.mos, self.training[folds])
        return fitted

    def held_out(self, by_fold: Floats) -> Floats:
        """Repeat by item: each item's value in the fold that held it out."""
        unseen = np.where(self.training, 0, by_fold).reshape(self.n_repeats, -1, len(self.mos))
        return unseen.sum(axis=1)[:, self.tested]


def as_candidates(runs: list[Run], scale: Scale, mapping: str) -> Candidates:
    """Named by their places in the list. Beyond its training items a curve can leave the scale."""
    predicted = np.vstack([run.predicted for run in runs]).T
    twins = first_twins(np.column_stack([run.scores.ravel() for run in runs]))
    names, possible = list(map(str, range(len(runs)))), np.clip(predicted, scale.low, scale.high)
    if mapping == NO_MAPPING:
        return Candidates(names, predicted, np.ones(1), predicted, twins, is_unmapped=True)
    return Candidates(names, predicted, np.ones(1), possible, twins)
