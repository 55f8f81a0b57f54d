"""Which rules to tune, and how each is fitted."""

from collections.abc import Mapping
from typing import Any

from scipy import sparse

from mosbounds.analyses.tune.learned import BlendLearner, KernelLearner
from mosbounds.analyses.tune.search import GridSearch, Learner, default_grid
from mosbounds.base import DomainError, InputError, Ints, as_list, listing, track
from pooling.frames import Frames
from pooling.rules.registry import RULES
from pooling.rules.specification import RulesLike, Specification, specify_all

LEARNED = {"cnan": KernelLearner, "blend": BlendLearner}


def choose_rules(rules: RulesLike | None) -> tuple[dict[str, Specification], list[str]]:
    """Return the rules to search over a grid, and the names of those to learn."""
    if rules is None:
        gridded = (n for n, rule in RULES.items() if any(p.grid for p in rule.parameters.values()))
        rules = [*gridded, *LEARNED]
    if isinstance(rules, Mapping):
        learned, searched = [], specify_all(rules)
    else:
        rules = as_list(rules)
        learned = [rule for rule in LEARNED if rule in rules]
        others = [rule for rule in rules if rule not in learned]
        searched = specify_all(others) if others or not learned else {}
    return searched, learned


def make_learners(
    frames: Frames,
    to_rows: sparse.csr_array,
    tests: Ints,
    *,
    searched: Mapping[str, Specification],
    learned: list[str],
    grids: Mapping[str, Mapping[str, Any]],
) -> tuple[dict[str, Learner], dict[str, str]]:
    """Make a learner for each rule, and the reasons why some rules have none."""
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
            learners[name] = GridSearch.pooled(spec, grid, frames, to_rows, tests)
        except DomainError as error:
            problems[name] = str(error)
    learners |= {name: LEARNED[name](frames, to_rows) for name in learned}  # type: ignore[misc]
    if not learners:
        raise DomainError(next(iter(problems.values())))
    return learners, problems
