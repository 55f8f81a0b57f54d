"""Variance components of a predictor's errors, by Henderson's third method.

Each factor's sum of squares is taken after all the others, so their order does not matter. Setting
each sum equal to its expectation takes out what chance, and the other factors, put into it. See
"Shares of the error" in docs/formulas.md.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from mosbounds.base import Floats, InputError, Ints, listing

SOURCE, REST = "source", "rest"
_FEWEST_SPARE = 3  # degrees of freedom, for the rest
_SMALLEST_EIGENVALUE = 1e-9


def _indicators(codes: Ints, values: Floats | None = None) -> sparse.csc_array:
    """Return item by level, with each item's value, or 1, in the column of its level."""
    values = np.ones(len(codes)) if values is None else values
    return sparse.csc_array((values, (np.arange(len(codes)), codes)))


def _is_finer(codes: Ints, other: Ints) -> bool:
    """Tell whether each level of one factor lies within one level of the other."""
    return len(np.unique(codes * (other.max() + 1) + other)) == codes.max() + 1


def _unit_columns(matrix: sparse.csc_array) -> sparse.csc_array:
    """Scale the columns to length 1, and drop those that are 0."""
    lengths = np.sqrt((matrix * matrix).sum(axis=0))
    used = np.flatnonzero(lengths > _SMALLEST_EIGENVALUE * max(lengths.max(initial=0), 1e-100))
    return matrix[:, used] @ sparse.diags_array(1 / lengths[used], shape=(len(used), len(used)))


@dataclass(frozen=True, eq=False)
class Factors:
    """The predicted MOS, and each item's level in the sources (if any) and in each attribute."""

    predicted: Floats
    sources: Ints | None
    attributes: Mapping[str, Ints]

    @cached_property
    def levels(self) -> dict[str, Ints]:
        return {**({} if self.sources is None else {SOURCE: self.sources}), **self.attributes}

    @cached_property
    def slopes(self) -> sparse.csc_array:
        """The predicted MOS less its source's mean, in a column for each source."""
        assert self.sources is not None
        means = np.bincount(self.sources, self.predicted) / np.bincount(self.sources)
        return _indicators(self.sources, self.predicted - means[self.sources])

    @property
    def shared_slope(self) -> sparse.csc_array:
        """The one combination of the ``slopes`` that a common slope would take up."""
        sizes = (self.slopes * self.slopes).sum(axis=0)
        return sparse.csc_array((self.slopes @ sizes / np.linalg.norm(sizes))[:, None])

    def explained(
        self, columns: sparse.csc_array, names: Sequence[str], slopes: str = "none"
    ) -> tuple[Floats, int]:
        """Return each column's sum of squares that a linear model explains, and the model's rank.

        The model has an intercept, the named factors, and as ``slopes`` on the predicted MOS
        ``none``, one in ``common``, or one for ``each`` source. Sources can be many, so their
        orthogonal columns are absorbed first.
        """
        n = len(self.predicted)
        absorbed = [_indicators(self.levels[SOURCE] if SOURCE in names else np.zeros(n, int))]
        absorbed += [self.slopes] if slopes == "each" else []
        basis = _unit_columns(sparse.hstack(absorbed, format="csc"))
        projected = basis.T @ columns
        sums, rank = (projected * projected).sum(axis=0), basis.shape[1]
        others = [_indicators(self.levels[name]) for name in names if name != SOURCE]
        if slopes == "common":
            others.append(sparse.csc_array((self.predicted - self.predicted.mean())[:, None]))
        if not others:
            return sums, rank
        design = _unit_columns(sparse.hstack(others, format="csc"))
        shared = basis.T @ design
        eigenvalues, vectors = np.linalg.eigh((design.T @ design - shared.T @ shared).toarray())
        is_used = eigenvalues > _SMALLEST_EIGENVALUE
        crossed = vectors[:, is_used].T @ (design.T @ columns - shared.T @ projected).toarray()
        return sums + (1 / eigenvalues[is_used]) @ crossed**2, rank + int(is_used.sum())

    @cached_property
    def has_slopes(self) -> bool:
        """Whether the sources have items enough to show slopes of their own."""
        if self.sources is None:
            return False
        nothing = sparse.csc_array((len(self.predicted), 1))
        common, each = (self.explained(nothing, [*self.levels], x)[1] for x in ("common", "each"))
        return common < each <= len(self.predicted) - max(_FEWEST_SPARE, each - common)

    def common_slope(self, mos: Floats) -> float:
        """Return the slope of the MOS on its prediction, within the levels of all the factors."""
        x, y = self.predicted - self.predicted.mean(), mos - mos.mean()
        columns = np.column_stack([x + y, x - y, x])
        explained = self.explained(sparse.csc_array(columns), [*self.levels])[0]
        of_sum, of_difference, of_x = (columns**2).sum(axis=0) - explained
        is_determined = of_x > _SMALLEST_EIGENVALUE * (x @ x)
        return (of_sum - of_difference) / 4 / of_x if is_determined else 1.0


@dataclass(frozen=True, eq=False)
class Components:
    """A row for each component: each factor, the sources' slopes, and last the rest.

    ``owners`` names the part that each belongs to. ``expectations`` turns the components' variances
    into the expected ``sums`` of squares, and ``weights`` turns them into parts of the total.
    """

    owners: list[str]
    sums: Floats
    df: Floats
    expectations: Floats
    weights: Floats

    @classmethod
    def of(cls, mos: Floats, factors: Factors) -> "Components":
        # Errors by source or attribute flatten the mapping, which would look like a further error.
        errors = mos - max(factors.common_slope(mos), 1) * factors.predicted
        errors -= errors.mean()
        names, n = list(factors.levels), len(mos)
        blocks = [sparse.csc_array(errors[:, None]), *map(_indicators, factors.levels.values())]
        blocks += [factors.slopes, factors.shared_slope] if factors.has_slopes else []
        columns = sparse.hstack(blocks, format="csc")
        starts = np.cumsum([0, *(block.shape[1] for block in blocks[:-1])])

        def by_component(sums: Floats, rank: int) -> Floats:
            """Return the errors' sum of squares, then each component's coefficient in it."""
            sums = np.add.reduceat(sums, starts)
            if factors.has_slopes:  # the slope that they have in common is the mapping's
                sums = np.append(sums[:-2], sums[-2] - sums[-1])
            return np.append(sums, rank)

        def explained(model: Sequence[str], slopes: str = "none") -> Floats:
            return by_component(*factors.explained(columns, model, slopes))

        rows = []
        for name, codes in factors.levels.items():
            # A finer factor would leave nothing, so its part is taken out by the equations.
            others = [x for x in names if not _is_finer(factors.levels[x], codes)]
            rows.append(explained([*others, name]) - explained(others))
        total = by_component((columns * columns).sum(axis=0), n)
        rest = total - explained(names)
        if factors.has_slopes:
            rows.append(explained(names, "each") - explained(names, "common"))
            rest -= rows[-1]
        table = np.array([*rows, rest])
        _require_separable(factors, table[:, -1])
        owners = [*names, *([SOURCE] if factors.has_slopes else []), REST]
        weights = (total - explained([], "none"))[1:]
        return cls(owners, np.maximum(table[:, 0], 0), table[:, -1], table[:, 1:], weights)

    @cached_property
    def _estimates(self) -> Floats:
        return self._solved(self.sums[:, None])

    def _solved(self, sums: Floats) -> Floats:
        return np.linalg.solve(self.expectations, sums).astype(float)

    def parts(self) -> dict[str, Floats]:
        """Estimate each part of the squared error, as a share of their sum; it may be negative."""
        return self._as_parts(self._estimates)

    def drawn_parts(self, n_draws: int, rng: np.random.Generator) -> dict[str, Floats]:
        """Draw plausible values of those parts, by generalised pivotal quantities.

        New data would bring new sources, so their sums of squares are scaled chi-squares. The
        attributes would keep their levels, so theirs are noncentral, and have nearly normal roots.
        """
        df, sums = self.df[:, None], self.sums[:, None]
        expected = sums * df / rng.chisquare(df, (len(df), n_draws))
        variances = self._solved(expected)
        for row, owner in enumerate(self.owners):
            if owner not in (SOURCE, REST):
                of_others = np.maximum(np.delete(variances, row, axis=0), 0)
                by_chance = np.delete(self.expectations[row], row) @ of_others
                root = np.sqrt(np.maximum(sums[row] - by_chance / 2, 0))
                root += rng.normal(size=n_draws) * np.sqrt(np.maximum(by_chance, 0) / df[row])
                effect = np.maximum(root, 0) ** 2 - by_chance / 2
                variances[row] = effect / self.expectations[row, row]
        return self._as_parts(variances)

    def _as_parts(self, variances: Floats) -> dict[str, Floats]:
        total = float(self.weights @ self._estimates[:, 0])
        parts = variances * self.weights[:, None] / max(total, 1e-300)
        return {name: parts[np.equal(self.owners, name)].sum(axis=0) for name in self.owners}


def _require_separable(factors: Factors, df: Floats) -> None:
    for (name, codes), own_df in zip(factors.levels.items(), df, strict=False):
        alike = [
            other
            for other, theirs in factors.levels.items()
            if other != name and _is_finer(codes, theirs) and _is_finer(theirs, codes)
        ]
        if alike or own_df < 1:
            others = listing(alike or [x for x in factors.levels if x != name])
            raise InputError(f"{name} cannot be told apart from {others}. Leave one out of `by=`.")
    if df[-1] < _FEWEST_SPARE:
        raise InputError(
            f"{listing(factors.attributes)}: with so many levels, too few items are left to tell "
            "their errors from chance. Take coarser attributes in `by=`."
        )
