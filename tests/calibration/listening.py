"""Simulated listening tests whose systems' true means are known."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

import mosbounds
from mosbounds.noise.scale import UNBOUNDED, as_scale
from tests import real_data

# Standard deviations: rater, content, each of them by system, rater by content, and residual.
MUSHRA_LIKE = (9.95, 1.79, 8.65, 9.21, 5.89, 14.94)  # lme4's fit of the codec test
CROWD_LIKE = (0.41, 0.17, 0.25, 0.32, 0.13, 0.62)  # and of the VCC votes
HARD_CONTENTS = (8, 20, 3, 12, 3, 14)
NOISE_ONLY = (10, 5, 0, 0, 0, 15)


def complete(systems, contents, raters):
    return np.indices((systems, contents, raters)).reshape(3, -1)


def nested(systems, contents, raters):
    system, content, rater = complete(systems, contents, raters)
    return np.array([system, system * contents + content, rater])


def crowd(systems, contents, raters, votes, make=complete):
    """Each item is rated by a few raters, drawn at random."""
    rng, (system, content, _) = np.random.default_rng(1), make(systems, contents, votes)
    picks = rng.random((systems * contents, raters)).argsort(axis=1)[:, :votes]
    return np.array([system, content, pd.factorize(picks.ravel())[0]])


def kept(design, keep):
    return design[:, keep(*design)]


def vcc():
    test, _ = real_data.listening_test("VCC 2020")
    return test, "system", test.items.index.to_series().str.partition("-")[2]


def mushra():
    return real_data.listening_test("MUSHRA")[0], "condition", "signal"


def design_of(test, system, content):
    item, rater, _, _ = test.coded_votes()
    codes = [pd.factorize(test.attribute(x, "label"))[0][item] for x in (system, content)]
    return np.array([*codes, rater])


_MAKERS = {
    "codec MUSHRA": lambda: design_of(*mushra()),
    "VCC 2020": lambda: design_of(*vcc()),
    "nested, 6 contents each": lambda: nested(6, 6, 16),
    "8 raters by 4 contents": lambda: complete(6, 4, 8),
    "24 raters by 6 contents": lambda: complete(8, 6, 24),
    "Latin square": lambda: kept(complete(6, 12, 24), lambda s, c, r: (c + r) % 6 == s),
    "crowd, 10 votes a rater": lambda: crowd(8, 25, 80, 4),
    "nested crowd, 2 votes an item": lambda: crowd(8, 40, 20, 2, nested),
    "a third of the items missing": lambda: kept(
        complete(6, 12, 12), lambda s, c, r: (c // 2 + s) % 3 > 0
    ),
    "two panels with an anchor": lambda: kept(
        complete(5, 10, 24), lambda s, c, r: (s == 0) | (s % 2 == r % 2)
    ),
    "two panels, 5 raters in both": lambda: kept(
        complete(4, 10, 35), lambda s, c, r: (r < 5) | (s % 2 == r % 2)
    ),
    "two panels, 1 rater in both": lambda: kept(
        complete(4, 10, 25), lambda s, c, r: (r < 1) | (s % 2 == r % 2)
    ),
    "two separate panels": lambda: kept(complete(4, 10, 24), lambda s, c, r: s % 2 == r % 2),
    "one content a rater": lambda: kept(complete(4, 10, 60), lambda s, c, r: r % 10 == c),
    "one system, 12 by 8": lambda: complete(1, 8, 12),
}
REAL_DESIGNS = ("codec MUSHRA", "VCC 2020")
DESIGNS = tuple(_MAKERS)


@cache
def design_named(name):
    return _MAKERS[name]()


@dataclass(frozen=True)
class Votes:
    """``here`` is each system's true mean on these contents: all that are linked to its own."""

    design: np.ndarray
    vote: np.ndarray
    here: np.ndarray

    def test(self, scale=None):
        system, content, rater = self.design
        item = system * (content.max() + 1) + content
        votes = pd.DataFrame({"item": item, "rater": rater, "vote": self.vote})
        test = mosbounds.SubjectiveTest.from_votes(votes, as_scale(scale) if scale else UNBOUNDED)
        test.items["system"], test.items["src"] = np.divmod(test.items.index, content.max() + 1)
        return test


def simulated(design, sds, rng, means=0, unequal=False):
    """With ``unequal``, the systems' own effects and noise differ by up to a factor of eight."""
    system, content, rater = design
    n_systems, n_contents, _ = design.max(axis=1) + 1
    size = (np.geomspace(0.25, 2, n_systems) if unequal else np.ones(n_systems))[system]

    def effect(sd, first, second=0):
        codes = pd.factorize(first + second * (first.max() + 1))[0]
        return rng.normal(0, sd, codes.max() + 1)[codes]

    mean, ease = np.broadcast_to(means, n_systems), rng.normal(0, sds[1], n_contents)
    quality = mean[system] + ease[content] + effect(sds[3], system, content) * size
    own = effect(sds[2], rater, system) + rng.normal(0, sds[5], len(rater))
    vote = quality + effect(sds[0], rater) + effect(sds[4], rater, content) + own * size
    if n_systems * n_contents > 10**6:  # too large for the table below
        return Votes(design, vote, mean)
    # A system that lacks a content would have had an effect of its own on that too.
    table = (
        mean[:, None]
        + ease
        + rng.normal(0, sds[3], (n_systems, n_contents)) * size[np.unique(system, True)[1], None]
    )
    table[system, content], has = quality, np.zeros(table.shape)
    has[system, content] = 1
    has = has @ has.T @ has > 0
    return Votes(design, vote, (table * has).sum(axis=1) / has.sum(axis=1))
