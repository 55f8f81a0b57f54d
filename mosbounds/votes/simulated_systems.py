"""A simulated test of systems, in which raters and contents recur."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from mosbounds.base import InputError, Note
from mosbounds.base.seeds import Seed
from mosbounds.noise.gsd import vote_model
from mosbounds.noise.scale import as_scale
from mosbounds.votes.subjective_test import SubjectiveTest

_QUALITY = {"natural": 4.5, "neural": 3.9, "hybrid": 3.8, "classic": 3.2, "anchor": 1.8}
# In probits: of a rater, a content, and each with a system.
_SDS = np.array([0.25, 0.12, 0.15, 0.15])


def simulate_systems(
    quality: Mapping[str, float] | None = None,
    *,
    n_contents: int = 12,
    n_raters: int = 20,
    rho: float | None = None,
    rng: Seed = 0,
) -> SubjectiveTest:
    """Five-point votes of every rater on every system and content.

    Raters have biases and rater-by-system effects; contents have effects of both kinds too.

    Parameters
    ----------
    quality
        Each system's true MOS, by name. By default there are five, of which two are close.
    n_contents, n_raters
        How many of each.
    rho
        As in :func:`simulate_test`.
    rng
        A seed or a generator.

    Returns
    -------
    SubjectiveTest
        Its items have a ``system`` and a ``content``.

    Examples
    --------
    >>> simulate_systems({"a": 3.0, "b": 3.5}, n_contents=4).items["content"].nunique()
    4
    """
    quality = quality or _QUALITY
    scale = as_scale((1, 5))
    rng = np.random.default_rng(rng)
    if min(n_contents, n_raters) < 1:
        raise InputError("`n_contents=` and `n_raters=` must be at least 1.")
    share = (scale.checked(list(quality.values()), "Quality") - scale.low) / scale.span
    n = len(share)
    shapes = (1, 1, n_raters), (1, n_contents, 1), (n, 1, n_raters), (n, n_contents, 1)
    effects = sum(rng.normal(0, sd, shape) for sd, shape in zip(_SDS, shapes, strict=True))
    # The stretch keeps each system's mean at its true MOS.
    felt = ndtr(ndtri(share)[:, None, None] * np.sqrt(1 + _SDS @ _SDS) + effects)
    names = [list(map(str, quality)), [f"content{i + 1:02}" for i in range(n_contents)]]
    items = pd.MultiIndex.from_product(names, names=["system", "content"])
    votes = {
        "item": np.repeat(items.map("|".join), n_raters),
        "rater": [f"rater{i + 1}" for i in range(n_raters)] * len(items),
        "vote": vote_model(scale, rho).draw(felt.ravel(), rng),
    }
    note = Note(f"Simulated votes, not real data: {n} systems by {n_raters} raters.", "simulated")
    test = SubjectiveTest.from_votes(pd.DataFrame(votes), scale, [note])
    test.items[items.names] = items.to_list()
    return test
