"""What is predicted: a test's MOS values with their noise, at item or system level."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from mosbounds.base import Floats, InputError, as_floats, require_choice
from mosbounds.noise.binomial import Binomial
from mosbounds.noise.floors import fill_unknown_variances
from mosbounds.noise.known import known_test
from mosbounds.noise.panel import Panel, spread_of_rows
from mosbounds.noise.system_floor import system_noise, unevenness
from mosbounds.noise.variance_curve import LAB_CURVE, VarianceCurve
from mosbounds.votes.subjective_test import ByItem, Influence, SubjectiveTest, require_test

METHODS = ("pairs", "raters", "data", "binovotes", "borrowed")  # best first
UNKNOWN = "none"  # the method, where nothing tells the noise
MIN_ITEMS = 3
_USUAL_VOTES = 24  # for how sure a stated interval is, where their number is not
Borrowed = ArrayLike | Callable[[Floats], ArrayLike] | SubjectiveTest | str
_NEEDS = {
    "pairs": "paired comparisons, from scale_pairs",
    "raters": "votes with rater identities, and raters who share items",
    "data": "votes, or each item's spread with its vote count (`n_votes=`)",
    "binovotes": "plain MOS values, their `scale=` and the number of votes per item (`n_votes=`)",
    "borrowed": "plain MOS values, their `scale=` and the number of votes per item (`n_votes=`)",
}


@dataclass(frozen=True, eq=False)
class Target:
    """The values to predict, their noise by one ``method``, and how fresh panels would move them.

    ``averaging`` maps items to the rows that are judged: themselves, or systems.
    """

    names: pd.Index
    test: SubjectiveTest
    mos: Floats
    noise: Floats
    n_votes: Floats
    method: str
    averaging: sparse.csr_array
    panel: Panel | None
    influence: Influence | None  # how each rater moves each item
    independent_noise: Floats  # per item: what resampling the panel does not reach
    panel_variance: float
    shift_factor: float  # on the variance of redrawn panels

    @property
    def is_by_system(self) -> bool:
        return len(self.names) < len(self.test.items)

    @property
    def has_noise(self) -> bool:
        """Whether the noise is known."""
        return self.method != UNKNOWN

    @cached_property
    def vote_noise(self) -> Floats:
        """Each row's variance as papers state it: from the spread of its votes, where known."""
        if "data" not in applicable_methods(self.test):
            return self.noise
        return (self.averaging * self.averaging) @ known_noise(self.test)

    @property
    def noise_by_origin(self) -> Floats:
        """The same total, with one-vote items' uncertainty moved to the items they borrow from."""
        lone = self.n_votes == 1
        if self.method not in ("raters", "data") or lone.all() or not lone.any():
            return self.noise
        per_vote = self.noise * self.n_votes
        lent = self.noise[lone].sum() / max(per_vote[~lone].sum(), 1e-200)
        return self.noise + ~lone * (per_vote - per_vote[~lone].mean()) * lent

    @property
    def offset_variance(self) -> float:
        """Of the panel's common offset, where ``noise`` leaves that out."""
        if self.panel is None:
            return 0.0
        shares = (self.averaging @ self.panel.matrix(self.panel.shares)).mean(axis=0)
        return float(self.panel.bias_var * shares @ shares)

    @property
    def degrees_of_freedom(self) -> float:
        return (
            len(self.influence.raters) - 1
            if self.influence and len(self.influence.raters)
            else np.inf
        )

    @property
    def n_noises(self) -> int:
        """How many independent noises move the MOS: those of single items, then the raters'."""
        shared = self.influence.matrix.shape[1] if self.influence else 0
        return int((self.independent_noise > 0).sum()) + shared

    @property
    def noise_labels(self) -> pd.Index:
        """Equal in two tests where the noise may be the same: a rater's, or an item's very MOS."""
        items = self.test.items["mos"][self.independent_noise > 0]
        raters = self.influence.raters if self.influence else []
        labels = [*(f"{mos!r} {name}" for name, mos in items.items()), *(f"by {x}" for x in raters)]
        whole = hash(self.mos.tobytes())  # of any noises that belong to no item or rater
        return pd.Index(
            [*labels, *(f"{whole} {k}" for k in range(len(labels), self.n_noises))], dtype=object
        )

    def panel_shifts(self, normals: Floats) -> Floats:
        """Panel by row: how each MOS moves, given standard normal draws, noise by panel."""
        noisy = np.flatnonzero(self.independent_noise > 0)
        shifts = np.zeros((len(self.independent_noise), normals.shape[1]))
        shifts[noisy] = normals[: len(noisy)] * np.sqrt(self.independent_noise[noisy, None])
        if self.influence:
            shifts += self.influence.matrix @ normals[len(noisy) :]
        return (self.averaging @ shifts).T * np.sqrt(self.shift_factor)

    def error_shifts(self, normals: Floats, others: Floats) -> Floats:
        """Panel by row: how the log of each standard error moves in those same panels.

        Where raters are not known, that is taken from ``others``, a second draw of the same kind.
        """
        noisy, n_votes = np.flatnonzero(self.independent_noise > 0), self.test.values("n_votes")
        if self.panel:
            shifts = self.panel.spread_influence @ normals[len(noisy) :]
        else:
            shifts = np.zeros((len(n_votes), others.shape[1]))
            freedom = np.nan_to_num(np.maximum(n_votes[noisy, None] - 1, 1), nan=_USUAL_VOTES)
            shifts[noisy] = others[: len(noisy)] / np.sqrt(2 * freedom) * (self.method == "data")
        return (self.averaging @ shifts).T


def applicable_methods(test: SubjectiveTest) -> list[str]:
    counted = test.items["n_votes"].notna().all()
    spread = "mos_var" in test.items or (counted and test.items["vote_var"].notna().any())
    modelled = counted and not test.is_differential and test.scale.is_bounded
    usable = (test.influence is not None, test.panel is not None, spread, modelled, modelled)
    return [method for method, is_usable in zip(METHODS, usable, strict=True) if is_usable]


def target_of(
    test: SubjectiveTest,
    method: str = "auto",
    borrow: Borrowed | None = None,
    system: ByItem | None = None,
    needs_noise: bool = True,
) -> Target:
    """Unless it ``needs_noise``, a test that tells nothing of its noise has NaN for that."""
    require_test(test)
    is_bare = method == "auto" and borrow is None and not applicable_methods(test)
    method = UNKNOWN if is_bare and not needs_noise else _choose_method(test, method, borrow)
    names, averaging = _averaging(test, system)
    if len(names) < MIN_ITEMS:
        kind = "items" if system is None else "systems"
        raise InputError(f"A bound needs at least {MIN_ITEMS} {kind}, and there are {len(names)}.")
    squared = averaging * averaging
    panel = test.panel if method == "raters" else None
    factor, panel_variance = 1.0, 0.0
    influence = (
        Influence(test.items.index, test.coded_votes()[3], panel.influence) if panel else None
    )
    if method == "pairs":
        assert test.influence is not None
        rows = test.influence.matrix[test.influence.items.get_indexer(test.items.index)]
        influence, independent = (
            test.influence._replace(items=test.items.index, matrix=rows),
            np.zeros(rows.shape[0]),
        )
        noise = spread_of_rows(averaging @ rows)
        panel_variance = (
            noise.mean() ** 2 * unevenness(averaging @ rows) * bool(len(influence.raters))
        )
    elif panel is None:
        independent = _item_noise(test, method, borrow)
        noise = squared @ independent
    else:
        independent = (panel.residual_noise + panel.bias_var) * (panel.raters_per_item == 1)
        if len(names) < len(test.items):
            noise, panel_variance, factor = system_noise(panel, averaging, squared @ independent)
        else:
            noise = panel.residual_noise + panel.bias_noise
            panel_variance = panel.floor_variance
    # Rounding restores the ties that summing in another order breaks.
    mos = averaging @ test.values("mos")
    mos = np.round(mos, 12 - int(np.log10(test.scale.span_for(mos))))
    n_votes = 1 / (squared @ (1 / test.values("n_votes")))
    redrawing = panel, influence, independent, panel_variance, factor
    return Target(names, test, mos, noise, n_votes, method, averaging, *redrawing)


def _choose_method(test: SubjectiveTest, method: str, borrow: Borrowed | None) -> str:
    require_choice("method", method, ["auto", *METHODS])
    if borrow is not None and method not in ("auto", "borrowed"):
        raise InputError(f"`borrow=` belongs to the borrowed method, not to {method}.")
    usable = applicable_methods(test)
    if method == "auto" and not usable and test.items["n_votes"].isna().any():
        raise InputError("The number of votes per item is not known. Set `n_votes=`.")
    if method == "auto":
        method = "borrowed" if borrow is not None else usable[0] if usable else "binovotes"
    if method not in usable:
        raise InputError(f"The {method} method needs {_NEEDS[method]}.")
    return method


def _averaging(test: SubjectiveTest, system: ByItem | None) -> tuple[pd.Index, sparse.csr_array]:
    labels = test.items.index if system is None else test.attribute(system, "system")
    codes, names = pd.factorize(labels)
    weights = 1 / np.bincount(codes)[codes]
    return pd.Index(names), sparse.csr_array((weights, (codes, np.arange(len(codes)))))


def known_noise(test: SubjectiveTest) -> Floats:
    """Each MOS's variance by the best method that needs no raters; NaN if there is none."""
    usable = (method for method in applicable_methods(test) if method not in ("pairs", "raters"))
    return _item_noise(test, next(usable, UNKNOWN), None)


def _item_noise(test: SubjectiveTest, method: str, borrow: Borrowed | None) -> Floats:
    mos, n_votes = test.values("mos"), test.values("n_votes")
    if method == UNKNOWN:
        return np.full(len(mos), np.nan)
    if method == "binovotes":
        return Binomial(test.scale).mos_noise(mos, n_votes)
    if method == "borrowed":
        return _borrowed_variance(test, borrow) / n_votes
    if "mos_var" in test.items:
        return fill_unknown_variances(test.values("mos_var"))
    return test.filled_in(test.values("vote_var")) / n_votes


def _borrowed_variance(test: SubjectiveTest, borrow: Borrowed | None) -> Floats:
    mos = test.values("mos")
    if borrow is None:
        return LAB_CURVE(mos, test.scale)
    if isinstance(borrow, str):
        if np.isnan((known := known_test(borrow)).linear):
            raise InputError(f"{known.name} does not tell the variance of its votes.")
        return VarianceCurve(known.linear, known.quadratic)(mos, test.scale)
    if isinstance(borrow, SubjectiveTest):
        return VarianceCurve.fit(*variance_points(borrow))(mos, test.scale)
    variance = as_floats(borrow(mos) if callable(borrow) else borrow, "`borrow=`")
    if variance.shape not in ((), mos.shape) or not np.all(np.isfinite(variance) & (variance >= 0)):
        raise InputError("`borrow=` must be a vote variance, a function of MOS, or another test.")
    return np.broadcast_to(variance, mos.shape)


def variance_points(test: SubjectiveTest) -> tuple[Floats, Floats, Floats]:
    """MOS and vote variance on a scale from 0 to 1, and weights that sum to 1."""
    test.scale.require_ends()
    known = test.items[test.items["vote_var"].notna()]
    if len(known) < MIN_ITEMS:
        raise InputError(f"This needs the votes, or their spread, for {MIN_ITEMS} or more items.")
    weights = (known["n_votes"].fillna(2) - 1).to_numpy(dtype=float)
    share = (known["mos"].to_numpy() - test.scale.low) / test.scale.span
    return share, known["vote_var"].to_numpy() / test.scale.span**2, weights / weights.sum()
