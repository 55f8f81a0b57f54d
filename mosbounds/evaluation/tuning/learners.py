"""Which rules to tune, and how each is fitted."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from mosbounds.evaluation.tuning.learned import BlendLearner, KernelLearner
from mosbounds.evaluation.tuning.search import GridSearch, Learner, default_grid
from mosbounds.evaluation.verdicts import first_twins
from pooling.batch import pool
from pooling.errors import DomainError, InputError, listing
from pooling.frames import Frames
from pooling.progress import track
from pooling.rules.registry import RULES
from pooling.rules.specification import Specification, specify_all


def _blend(frames: Frames) -> BlendLearner:
    """Over the distinct default rules that are defined for every clip; ``mean`` comes first."""
    scores = pool(frames, out_of_domain="mark").dropna(axis=1)
    return BlendLearner(scores.iloc[:, np.unique(first_twins(scores.to_numpy()))])


LEARNED = {"cnan": KernelLearner, "blend": _blend}


def choose_rules(rules: Any) -> tuple[dict[str, Specification], list[str]]:
    """The rules to search over a grid, and the names of those to learn."""
    if rules is None:
        gridded = (n for n, rule in RULES.items() if any(p.grid for p in rule.parameters.values()))
        rules = [*gridded, *LEARNED]
    if isinstance(rules, str) or not isinstance(rules, Iterable):
        rules = [rules]
    if isinstance(rules, Mapping):
        learned, searched = [], specify_all(rules)
    else:
        rules = list(rules)
        learned = [rule for rule in LEARNED if rule in rules]
        others = [rule for rule in rules if rule not in learned]
        searched = specify_all(others) if others or not learned else {}
    return searched, learned


def make_learners(
    frames: Frames,
    searched: Mapping[str, Specification],
    learned: list[str],
    grids: Mapping[str, Mapping[str, Any]],
) -> tuple[dict[str, Learner], dict[str, str]]:
    """A learner for each rule, and the reasons why some rules have none."""
    if unknown := set(grids) - {*searched, *(spec.name for spec in searched.values())}:
        raise InputError(
            f"There are grids for rules that are not searched: {listing(sorted(unknown))}."
        )
    learners: dict[str, Learner] = {}
    problems = {}
    for name, spec in track(searched.items(), "Pooling the grids"):
        grid = grids.get(name) or grids.get(spec.name) or default_grid(spec, frames)
        if not grid:
            raise InputError(
                f"{name} has nothing to tune. Give its parameters' values in `grids=`."
            )
        try:
            learners[name] = GridSearch.pooled(spec, grid, frames)
        except DomainError as error:
            problems[name] = str(error)
    learners |= {name: LEARNED[name](frames) for name in learned}  # type: ignore[misc]
    if not learners:
        raise DomainError(next(iter(problems.values())))
    return learners, problems
