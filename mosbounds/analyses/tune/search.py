"""Grid search: each point is pooled once, and every fold chooses among the same columns."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import sparse

from mosbounds.analyses.inputs.direction import inherited_direction
from mosbounds.base import DomainError, Floats, InputError, Ints, Mask
from mosbounds.statistics.statistic import agreement_of
from mosbounds.votes.rows import as_rows
from pooling.batch import pool_frames
from pooling.frames import Frames
from pooling.rules.registry import sample_rate
from pooling.rules.specification import Specification, format_options
from pooling.scores import lossless_first

MAX_GRID_POINTS = 10_000


class Choice(NamedTuple):
    """``scores`` covers all items. ``key`` is equal for folds that chose alike.

    A built-in rule has the ``means`` of the frames, whose direction it shares.
    """

    options: Mapping[str, Any]
    scores: Floats
    key: int | None = None
    means: Floats | None = None


class Learner(Protocol):
    @property
    def default(self) -> Choice: ...

    def fit(self, train: Mask, mos: Floats) -> Choice:
        """Choose the parameters on the training items.

        ``mos`` holds the training items' values only, so no fit can see the others.
        """

    def rule(self, choice: Choice) -> Callable[..., float]:
        """Return the choice as a function of one clip."""


@dataclass(frozen=True, eq=False)
class GridSearch:
    """Point 0 is the default. ``distances`` are from it, in steps along the grid."""

    points: list[dict[str, Any]]
    scores: Floats
    distances: Floats
    n_undefined: int
    spec: Specification
    tests: Ints  # each row's test, within which it is ranked
    means: Floats | None  # of the frames, for a built-in rule

    @classmethod
    def pooled(
        cls,
        spec: Specification,
        grid: Mapping[str, Any],
        frames: Frames,
        to_rows: sparse.csr_array,
        tests: Ints,
    ) -> "GridSearch":
        axes = {name: _values(spec.name, name, values) for name, values in grid.items()}
        if math.prod(map(len, axes.values())) > MAX_GRID_POINTS:
            raise InputError(
                f"The grid of {spec.name} passes the limit of {MAX_GRID_POINTS:,} points."
            )
        default = {name: spec.default_of(name, values[0]) for name, values in axes.items()}
        others = (
            dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())
        )
        points = [default, *(point for point in others if point != default)]
        mixtures = [spec.with_options(point).as_mixture() for point in points]
        pooled = pool_frames(frames, {x.label: x for each in mixtures for _, x in each}, "mark")
        columns = {label: column.to_numpy() for label, column in pooled.table.items()}
        if spec.rule:
            columns = {label: lossless_first(x).to_numpy() for label, x in pooled.table.items()}
        scores = np.column_stack([sum(w * columns[x.label] for w, x in each) for each in mixtures])
        usable = np.isfinite(scores).all(axis=0)
        if not usable[0]:
            infinite = f"{spec.name}: an infinite score."
            raise DomainError(pooled.problems.get(mixtures[0][0][1].label, infinite))
        points = list(itertools.compress(points, usable))
        distances = [sum(_steps(axes[k], point[k], default[k]) for k in axes) for point in points]
        return cls(
            points,
            as_rows(to_rows, scores[:, usable]),
            np.array(distances),
            int((~usable).sum()),
            spec,
            tests,
            to_rows @ [clip.values.mean() for clip in frames.values()] if spec.rule else None,
        )

    @property
    def default(self) -> Choice:
        return self.choice(0)

    @property
    def labels(self) -> list[str]:
        return [format_options(point) for point in self.points]

    def choice(self, point: int) -> Choice:
        return Choice(self.points[point], self.scores[:, point], point, self.means)

    def rule(self, choice: Choice) -> Callable[..., float]:
        return partial(self.spec.function, **{**self.spec.options, **choice.options})

    def merits(self, train: Mask, mos: Floats) -> Floats:
        """Compute each point's SRCC and PLCC, in the rule's direction.

        Tests count by their items.
        """
        scores = self.scores[train]
        tests = self.tests[train]
        total = np.zeros((2, len(self.points)))
        for rows in (tests == test for test in np.unique(tests)):
            found = np.array(
                [agreement_of(scores[rows], mos[rows], x) for x in ("srcc", "plcc")]
            ).round(12)
            means = None if self.means is None else self.means[train][rows]
            direction = inherited_direction(means, mos[rows]) or found[0, 0] or found[0].sum()
            total += found * rows.mean() * (-1 if direction < 0 else 1)
        return total

    def fit(self, train: Mask, mos: Floats) -> Choice:
        """Choose a point by SRCC, then PLCC, then nearness to the default."""
        srcc, plcc = self.merits(train, mos).round(12)
        return self.choice(int(np.lexsort([self.distances, -plcc, -srcc])[0]))


def default_grid(spec: Specification, frames: Frames) -> dict[str, Any]:
    clips = [x for x in frames.values() if x.fps and (spec.needs_fps or "fps" in spec.options)]
    rates = [sample_rate(clip, None, spec.name) for clip in clips]
    shortest = 1 / max(rates, default=1.0)
    longest = max((len(x) / rate for x, rate in zip(clips, rates, strict=True)), default=1.0)
    parameters = spec.rule.parameters if spec.rule else {}
    return {name: each.grid(shortest, longest) for name, each in parameters.items() if each.grid}


def _values(rule: str, name: str, values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable) or not (values := list(values)):
        raise InputError(f"The grid for {name} of {rule} must be a list of values.")
    plain = (np.asarray(value).tolist() for value in values)
    return list(
        dict.fromkeys(tuple(value) if isinstance(value, list) else value for value in plain)
    )


def _steps(values: list[Any], value: Any, default: Any) -> float:
    if not all(isinstance(each, int | float) for each in [*values, default]):
        return float(value != default)
    ladder = sorted({*values, default})
    return abs(ladder.index(value) - ladder.index(default))
