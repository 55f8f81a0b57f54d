"""The methods of estimating a test's noise: which ones apply, and those that need no raters."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from mosbounds.base import Floats, InputError, as_floats, require_choice
from mosbounds.noise.binomial import Binomial
from mosbounds.noise.floors import fill_unknown_variances
from mosbounds.noise.known import known_test
from mosbounds.noise.variance_curve import LAB_CURVE, VarianceCurve
from mosbounds.votes.subjective_test import SubjectiveTest

UNKNOWN = "none"  # the method, where nothing tells the noise
MIN_ITEMS = 3
Borrowed = ArrayLike | Callable[[Floats], ArrayLike] | SubjectiveTest | str
_PLAIN_MOS = "plain MOS values, their `scale=` and the number of votes per item (`n_votes=`)"
_NEEDS = {  # best first
    "pairs": "paired comparisons, from scale_pairs",
    "raters": "votes with rater identities, and raters who share items",
    "summary": "MOS values whose raters are not known, with their spread or their `n_votes=`",
    "data": "votes, or each item's spread with its vote count (`n_votes=`)",
    "binovotes": _PLAIN_MOS,
    "borrowed": _PLAIN_MOS,
}


def applicable_methods(test: SubjectiveTest) -> list[str]:
    """List the methods that the test allows, the best first."""
    is_counted = test.items["n_votes"].notna().all()
    has_spread = "mos_var" in test.items or (is_counted and test.items["vote_var"].notna().any())
    has_model = is_counted and not test.is_differential and test.scale.is_bounded
    is_paired, has_panel = test.influence is not None, test.panel is not None
    applies = {
        "pairs": is_paired,
        "raters": has_panel,
        "summary": (has_spread or has_model) and not is_paired and not has_panel,
        "data": has_spread,
        "binovotes": has_model,
        "borrowed": has_model,
    }
    return [method for method in _NEEDS if applies[method]]


def choose_method(test: SubjectiveTest, method: str, borrow: Borrowed | None) -> str:
    require_choice("method", method, ["auto", *_NEEDS])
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


def published_method(test: SubjectiveTest) -> str:
    """Return the best of Pieper and Voran's own methods that the test allows."""
    return next((x for x in applicable_methods(test) if x in ("data", "binovotes")), UNKNOWN)


def has_own_spread(test: SubjectiveTest) -> bool:
    """Tell whether the spreads come from the votes themselves.

    A DMOS of bare MOS values has a variance too, but only from BinoVotes.
    """
    references = test.hidden_references
    return references.has_spread if references else published_method(test) == "data"


def known_noise(test: SubjectiveTest) -> Floats:
    """Return each MOS's variance, with its raters' biases; NaN if the test does not tell it."""
    return item_noise(test, published_method(test), None)


def item_noise(test: SubjectiveTest, method: str, borrow: Borrowed | None) -> Floats:
    """Return each MOS's variance by one of the methods that take the items as independent."""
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
    """Return the MOS and vote variance on a scale from 0 to 1, and weights that sum to 1."""
    test.scale.require_ends()
    known = test.items[test.items["vote_var"].notna()]
    if len(known) < MIN_ITEMS:
        raise InputError(f"This needs the votes, or their spread, for {MIN_ITEMS} or more items.")
    weights = (known["n_votes"].fillna(2) - 1).to_numpy(dtype=float)
    share = (known["mos"].to_numpy() - test.scale.low) / test.scale.span
    return share, known["vote_var"].to_numpy() / test.scale.span**2, weights / weights.sum()
