"""The models of a vote that ``check_vote_model`` compares. A new one is its masses, and a line."""

from collections.abc import Callable
from typing import NamedTuple

from mosbounds.base import Floats
from mosbounds.noise.gsd import vote_model
from mosbounds.noise.ratings import max_entropy
from mosbounds.noise.scale import Scale


class VoteModel(NamedTuple):
    """``masses`` takes the scale, shares of the way up it, and any parameter, from 0 to 1.

    ``total_suffices`` if the votes' total says all that they say about the quality.
    """

    title: str
    masses: Callable[[Scale, Floats, float | None], Floats]
    parameter: str | None = None
    total_suffices: bool = False


def _generalised(scale: Scale, share: Floats, rho: float | None) -> Floats:
    return vote_model(scale, rho).masses(share)


def _least_committed(scale: Scale, share: Floats, _: float | None) -> Floats:
    return max_entropy(scale.low + share * scale.span, scale)


VOTE_MODELS = {
    "binovotes": VoteModel("BinoVotes", _generalised, total_suffices=True),
    "gsd": VoteModel("the GSD", _generalised, "rho"),
    "max_entropy": VoteModel("maximum entropy", _least_committed, total_suffices=True),
}
