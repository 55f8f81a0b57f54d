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
from mosbounds.tables.table import joint_codes, n_distinct

SOURCE, REST = "source", "rest"
_FEWEST_SPARE = 3  # degrees of freedom, for the rest
_SMALLEST_EIGENVALUE = 1e-9
_MOST_OVERLAP = 3  # where the factors explain next to nothing, the ratio is mere noise


def _indicators(codes: Ints, values: Floats | None = None) -> sparse.csc_array:
    """Return item by level, with each item's value, or 1, in the column of its level."""
    values = np.ones(len(codes)) if values is None else values
    return sparse.csc_array((values, (np.arange(len(codes)), codes)))


def _is_finer(codes: Ints, other: Ints) -> bool:
    """Tell whether each level of one factor lies within one level of the other."""
    return n_distinct(joint_codes(codes, other)) == n_distinct(codes)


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
        self, columns: sparse.csc_array, names: Sequence[str], with_slopes: bool = False
    ) -> tuple[Floats, int]:
        """Return each column's sum of squares that a linear model explains, and the model's rank.

        The model has an intercept, the named factors and, if asked, how the sources' slopes differ
        from a common one. Sources can be many, so their orthogonal columns are absorbed first.
        """
        n = len(self.predicted)
        absorbed = [_indicators(self.levels[SOURCE] if SOURCE in names else np.zeros(n, int))]
        if with_slopes:
            absorbed += [self.slopes, sparse.csc_array(self.slopes.sum(axis=1)[:, None])]
        basis = _unit_columns(sparse.hstack(absorbed, format="csc"))
        signs = np.ones(basis.shape[1])
        signs[-1] = -1 if with_slopes else 1  # the common slope is taken out of the projection
        projected = basis.T @ columns
        sums, rank = signs @ (projected * projected), int(signs.sum())
        if not (others := [_indicators(self.levels[name]) for name in names if name != SOURCE]):
            return sums, rank
        design = _unit_columns(sparse.hstack(others, format="csc"))
        shared = design.T @ basis @ sparse.diags_array(signs)
        gram = design.T @ design - shared @ (basis.T @ design)
        eigenvalues, vectors = np.linalg.eigh(gram.toarray())
        is_used = eigenvalues > _SMALLEST_EIGENVALUE
        crossed = vectors[:, is_used].T @ (design.T @ columns - shared @ projected).toarray()
        return sums + (1 / eigenvalues[is_used]) @ crossed**2, rank + int(is_used.sum())

    @cached_property
    def has_slopes(self) -> bool:
        """Whether the sources have items enough to show slopes of their own."""
        if self.sources is None or abs(self.slopes).max() <= 1e-9 * np.ptp(self.predicted):
            return False
        nothing = sparse.csc_array((len(self.predicted), 1))
        without, rank = (self.explained(nothing, [*self.levels], x)[1] for x in (False, True))
        return without < rank <= len(self.predicted) - max(_FEWEST_SPARE, rank - without)

    def refitted(self, mos: Floats) -> Floats:
        """Predict the MOS by a cubic of its prediction, fitted within the factors' levels.

        Errors by source or attribute flatten and bend the mapping, which would look like a further
        error. A fit that is flatter still has let the factors replace the predictor, so it is not
        taken.
        """
        x = (self.predicted - self.predicted.mean()) / (self.predicted.std() or 1)
        columns = np.column_stack([x, x**2, x**3, mos - mos.mean()])
        sums = (columns[:, :, None] + columns[:, None, :]).reshape(len(x), -1)
        explained = self.explained(sparse.csc_array(sums), [*self.levels], self.has_slopes)[0]
        left = ((sums**2).sum(axis=0) - explained).reshape(4, 4)
        # Each product of two columns follows from the square of their sum.
        products = left / 2 - (np.diag(left)[:, None] + np.diag(left)) / 8
        is_determined = products[0, 0] > _SMALLEST_EIGENVALUE * len(x)
        if not is_determined or products[0, 3] <= products[0, 0] * self.predicted.std():
            return self.predicted
        return columns[:, :3] @ np.linalg.lstsq(products[:3, :3], products[:3, 3], rcond=1e-9)[0]


@dataclass(frozen=True, eq=False)
class Components:
    """A row for each component: each factor, the sources' slopes, and last the rest.

    ``owners`` names the part that each belongs to. ``expectations`` turns the components' variances
    into the expected ``sums`` of squares, and ``weights`` turns them into shares of the error.
    """

    owners: list[str]
    sums: Floats
    df: Floats
    expectations: Floats
    weights: Floats

    @classmethod
    def of(cls, mos: Floats, factors: Factors) -> "Components":
        errors = mos - factors.refitted(mos)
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

        def explained(model: Sequence[str], with_slopes: bool = factors.has_slopes) -> Floats:
            return by_component(*factors.explained(columns, model, with_slopes))

        rows = []
        for name, codes in factors.levels.items():
            # A finer factor would leave nothing, so its part is taken out by the equations.
            others = [x for x in names if not _is_finer(factors.levels[x], codes)]
            rows.append(explained([*others, name]) - explained(others))
        by_all = explained(names)
        if factors.has_slopes:
            rows.append(by_all - explained(names, with_slopes=False))
        total = by_component((columns * columns).sum(axis=0), n)
        rest = total - by_all
        table = np.array([*rows, rest])
        _require_separable(factors, table[:, -1])
        owners = [*names, *([SOURCE] if factors.has_slopes else []), REST]
        weights = (total - explained([], with_slopes=False))[1:]
        weights /= n * np.var(mos - factors.predicted)
        return cls(owners, np.maximum(table[:, 0], 0), table[:, -1], table[:, 1:], weights)

    @cached_property
    def _estimates(self) -> Floats:
        return self._solved(self.sums[:, None])

    def _solved(self, sums: Floats) -> Floats:
        return np.linalg.solve(self.expectations, sums).astype(float)

    def parts(self) -> dict[str, Floats]:
        """Estimate each part of the squared error, as a share of it, which may be negative."""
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

    @cached_property
    def _overlap(self) -> float:
        """The factor on all parts but the rest, by which they make up what it leaves.

        Factors that go together explain more, or less, than the sum of what each does alone.
        """
        *of_factors, rest = self.weights * self._estimates[:, 0]
        together = (1 - rest) / np.sum(of_factors) if np.sum(of_factors) > 0 else 1
        return float(np.clip(together, 1 / _MOST_OVERLAP, _MOST_OVERLAP))

    def _as_parts(self, variances: Floats) -> dict[str, Floats]:
        parts = variances * self.weights[:, None]
        parts[:-1] *= self._overlap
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
