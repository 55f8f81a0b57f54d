"""Distributions of true quality, fitted by maximum likelihood: a density, plus point masses.

Items in one point mass are truly tied. Qualities are shares of the scale, on a grid of cells.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from mosbounds.base import Floats, Ints

_FIRST_TIED_SHARE = 0.85
_FIRST_DISTANCE_FROM_END = 0.02  # at the very end votes cannot vary, and EM could never leave it


class Observed(NamedTuple):
    """Each distinct MOS and number of votes, and how many items have them."""

    mos: Floats
    n_votes: Floats
    n_items: Floats


class Density(NamedTuple):
    """Any blend of ``components``, which is cell by component. ``penalty`` is in log likelihood."""

    components: Floats
    penalty: float


class Ties(NamedTuple):
    """Point masses, each within its ``tolerance`` of its ``level``.

    Those with the same number in ``share_group`` hold equal shares of the items.
    """

    level: Floats
    tolerance: Floats
    share_group: Ints
    penalty: float


class Mixture(NamedTuple):
    """By cell, the share of the items that is spread over it, and the share that ties in it."""

    untied: Floats
    tied: Floats
    penalised_log_likelihood: float

    @property
    def chance_of_tie(self) -> Floats:
        """For an item in each cell."""
        return self.tied / np.maximum(self.tied + self.untied, 1e-300)


def fit_mixtures(
    observed: Observed,
    likelihood: Floats,
    qualities: Floats,
    densities: Sequence[Density],
    ties: Sequence[Ties],
    n_steps: int,
) -> list[Mixture]:
    """Fit every density with every pattern of ties, all at once, by the EM algorithm.

    ``likelihood`` is observation by cell, and ``qualities`` has each cell's middle.
    """
    models = list(product(densities, ties))
    components = np.hstack([density.components for density in densities])
    component_likelihood = likelihood @ components
    # Model by component. A weight that starts at 0 stays there.
    sizes = [density.components.shape[1] for density in densities]
    weights = np.repeat(np.repeat(np.diag(1 / np.array(sizes)), sizes, axis=1), len(ties), axis=0)

    # The point masses of all the models stand in one row.
    model = np.repeat(np.arange(len(models)), [len(own.level) for _, own in models])
    in_model = np.eye(len(models))[:, model]
    level = np.concatenate([own.level for _, own in models])
    tolerance = np.concatenate([own.tolerance for _, own in models])
    share_group = np.concatenate([own.share_group for _, own in models])
    share_group = np.unique(share_group * len(models) + model, return_inverse=True)[1]
    position = np.clip(level, _FIRST_DISTANCE_FROM_END, 1 - _FIRST_DISTANCE_FROM_END)
    is_in_range = (level + tolerance >= qualities[0]) & (level - tolerance <= qualities[-1])
    shares = _FIRST_TIED_SHARE / np.bincount(model)[model] * is_in_range
    weights *= 1 - (in_model @ shares)[:, None]

    cell_likelihood = likelihood.T.copy()
    borders = (qualities[1:] + qualities[:-1]) / 2
    frequency = observed.n_items / observed.n_items.sum()
    for _ in range(n_steps):
        cell = np.searchsorted(borders, position)
        tied_likelihood = cell_likelihood[cell] * shares[:, None]
        marginal = weights @ component_likelihood.T + in_model @ tied_likelihood + 1e-300
        weights *= (frequency / marginal) @ component_likelihood
        membership = tied_likelihood * (frequency / marginal)[model]
        shares = np.bincount(share_group, membership.sum(axis=1)) / np.bincount(share_group)
        shares = shares[share_group] * is_in_range
        votes = membership * observed.n_votes
        mean_vote = votes @ observed.mos / np.maximum(votes.sum(axis=1), 1e-300)
        position = np.clip(mean_vote, level - tolerance, level + tolerance)

    log_likelihood = np.log(marginal) @ observed.n_items
    return [
        Mixture(
            untied=components @ weights[k],
            tied=np.bincount(cell, shares * in_model[k], len(qualities)).astype(float),
            penalised_log_likelihood=log_likelihood[k] - density.penalty - own.penalty,
        )
        for k, (density, own) in enumerate(models)
    ]
