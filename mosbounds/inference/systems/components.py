"""Variance components, by equating sums of squares to their expectations (Henderson's method 1)."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mosbounds.base import Floats, Ints
from mosbounds.inference.systems.layout import Layout, backfit, group_total, tabulated


class Components(NamedTuple):
    """Variances; NaN for one that the design confounds with another, which then includes it."""

    rater: float
    content: float
    rater_by_system: float
    content_by_system: float
    rater_by_content: float
    residual: float

    @property
    def known(self) -> "Components":
        return Components(*np.nan_to_num(self).tolist())


# Of two that are confounded, the earlier takes both: it is the one that a difference feels.
_INTERACTIONS = ("content_by_system", "rater_by_system")
_PRECEDENCE = ("residual", *_INTERACTIONS, "content", "rater", "rater_by_content")


def variance_components(layout: Layout) -> Components:
    """Estimate them; on a balanced design, as the ANOVA does. A negative one is set to 0."""
    groups: dict[str, Ints] = {}
    for name in _PRECEDENCE if layout.has_raters else ("content_by_system", "content"):
        groups[name] = np.arange(len(layout.value)) if name == "residual" else getattr(layout, name)
    expected = _expectations(layout.system, list(groups.values()))
    kept: list[int] = []  # those that are not confounded with earlier ones
    for k in range(len(groups)):
        if np.linalg.matrix_rank(expected[:, [*kept, k]], 1e-9 * len(layout.value)) > len(kept):
            kept.append(k)
    names = [list(groups)[k] for k in kept]
    per_system = 1 / group_total(layout.system)

    def solved(values: Floats) -> dict[str, float]:
        centred = values - per_system * group_total(layout.system, values)
        squares = [
            np.sum(np.bincount(groups[x], centred) ** 2 / np.bincount(groups[x])) for x in names
        ]
        return dict(
            zip(names, np.linalg.lstsq(expected[np.ix_(kept, kept)], squares)[0], strict=True)
        )

    found = solved(layout.value)
    # In an unbalanced design, large main effects blur the rest, so that is solved again without.
    main = {name: found[name] for name in ("rater", "content") if found.get(name, 0) > 0}
    rest = max(sum(x for name, x in found.items() if name not in main), 1e-3 * sum(main.values()))
    factors = [
        (groups[name], x / (rest + x * group_total(groups[name]))) for name, x in main.items()
    ]
    effects = backfit(layout.value, np.ones(len(per_system)), (layout.system, per_system), *factors)
    found |= solved(layout.value - effects[1:].sum(axis=0)) | main
    if layout.noise is not None and not np.isnan(noise := float(layout.noise.mean())):
        between = found.get("content_by_system", np.nan) - noise
        found |= {"content_by_system": between, "residual": noise}
    return Components(*np.maximum([found.get(x, np.nan) for x in Components._fields], 0).tolist())


def _expectations(system: Ints, groups: list[Ints]) -> Floats:
    """Tabulate what a unit of each component (column) adds to each sum of squares (row).

    The sums of squares are those between a factor's groups, around the systems' means. With
    Z_j for component j's indicators, P_k for the averaging within factor k's groups and M for the
    centring within systems, an entry is trace(Z_j' M P_k M Z_j). M is expanded into three terms.
    """
    ones = np.ones(len(system))
    sizes = [np.bincount(x) for x in groups]
    by_system = [tabulated(x, system, 1 / np.sqrt(np.bincount(system))[system]) for x in groups]
    averaged = [sparse.diags_array(1 / n) @ x for n, x in zip(sizes, by_system, strict=True)]
    plain, weighted = (
        [(x.T @ y).toarray() for x, y in zip(by_system, each, strict=True)]
        for each in (by_system, averaged)
    )
    expected = np.zeros((len(groups), len(groups)))
    for k, j in product(range(len(groups)), repeat=2):
        both = tabulated(groups[k], groups[j], ones)
        # The product is taken on the side with fewer groups, where it stays small.
        if len(sizes[k]) <= len(sizes[j]):
            shared = ((both @ by_system[j]) * averaged[k]).sum()
        else:
            shared = ((both.T @ averaged[k]) * by_system[j]).sum()
        own = (both.data**2 / np.repeat(sizes[k], np.diff(both.indptr))).sum()
        expected[k, j] = own - 2 * shared + np.sum(weighted[k] * plain[j])
    return expected
