"""Does ``explain`` recover planted shares of error, and find the room for pooling that there is?"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import mosbounds

N_NOISE_LEVELS = 70
N_VOTES = 24
VOTE_VARIANCE = 0.6


class Planted(NamedTuple):
    """The variances of a predictor's errors. A codec and a height are crossed with the sources."""

    n_sources: int = 12
    n_each: int = 18
    source: float = 0.06
    codec: float = 0.04
    rest: float = 0.04
    votes: str = "raters"
    is_in_predictor: bool = False
    is_balanced: bool = True


DESIGNS = {
    "6 sources of 30": Planted(6, 30),
    "12 sources of 18": Planted(),
    "40 sources of 6": Planted(40, 6),
    "unbalanced": Planted(is_balanced=False),
    "errors in the predictor": Planted(is_in_predictor=True),
    "MOS with sd": Planted(votes="summary"),
    "no error but the rest": Planted(source=0, codec=0),
    "a weak predictor": Planted(source=0.6, codec=0.4, rest=0.4),
}


def _scaled(effects, variance):
    return (effects - effects.mean()) / effects.std() * np.sqrt(variance)


def planted_study(design, seed):
    """Return a comparison, and the true shares. The effects have exactly their variances."""
    rng, n = np.random.default_rng(seed), design.n_sources * design.n_each
    source, codec = np.arange(n) // design.n_each, np.arange(n) % 3
    if not design.is_balanced:
        source = np.sort(rng.choice(design.n_sources, n, p=rng.dirichlet([4] * design.n_sources)))
        codec = np.where(rng.random(n) < 0.4, source % 3, rng.integers(3, size=n))
    errors = (
        _scaled(rng.normal(size=design.n_sources)[source], design.source)
        + _scaled(rng.normal(size=3)[codec], design.codec)
        + rng.normal(0, np.sqrt(design.rest), n)
    )
    common = rng.uniform(1, 5, n)
    score, quality = (
        (common + errors, common) if design.is_in_predictor else (common, common + errors)
    )
    names = pd.Index([f"clip{i}" for i in range(n)], name="item")
    votes = pd.DataFrame(quality[:, None] + rng.normal(0, VOTE_VARIANCE**0.5, (n, N_VOTES)), names)
    if design.votes == "summary":
        table = pd.DataFrame({"mos": votes.mean(axis=1), "sd": votes.std(axis=1), "n": N_VOTES})
        test = mosbounds.read_votes(table.reset_index(), scale=None, panel="separate")
    else:
        test = mosbounds.read_votes(votes.add_prefix("rater").reset_index(), scale=None)
    test.items["src"], test.items["codec"] = source, codec
    test.items["noise"] = rng.permutation(n) % N_NOISE_LEVELS
    result = mosbounds.compare(pd.DataFrame({"metric": score}, names), test, n_resamples=100)
    planted = np.array([design.source, design.codec, 0, design.rest])
    if design.is_in_predictor:  # the mapping shrinks a predictor's own errors
        planted *= common.var() / (common.var() + planted.sum())
    parts = pd.Series([VOTE_VARIANCE / N_VOTES, *planted])
    return result, (parts / parts.sum()).set_axis(
        ["vote_noise", "source", "codec", "noise", "rest"]
    )


def _shares(design, seed):
    result, truth = planted_study(design, seed)
    table = result.explain(by=["codec", "noise"]).table
    is_covered = (table["share_low"] <= truth) & (truth <= table["share_high"])
    return [table["share"] - truth, is_covered]


def error_shares(designs=tuple(DESIGNS), n_studies=200, run=map):
    rows = []
    for name in designs:
        found = np.array(list(run(partial(_shares, DESIGNS[name]), range(n_studies))), dtype=float)
        errors, covered = found[:, 0], found[:, 1]
        rows.append(
            {
                "design": name,
                "largest bias %": np.abs(errors.mean(axis=0)).max(),
                "largest median error %": np.median(np.abs(errors), axis=0).max(),
                "share of the noise factor %": errors[:, 3].mean(),
                "lowest coverage %": covered.mean(axis=0).min(),
            }
        )
    return pd.DataFrame(rows)


VIEWERS = [
    ("mean", 6),
    ("mean", 12),
    ("mean", 30),
    (None, 12),
    ("worst_window", 12),
    ("last_frames_mean", 12),
    ("exp_weighted_minkowski", 12),
    ("increasing_weights", 12),
]


def _room(rule, n_sources, seed):
    study = mosbounds.simulate_study(rule, n_sources=n_sources, fps=3, rng=seed)
    why = mosbounds.evaluate(study.frames, study.test, "mean", n_resamples=500).explain()
    has_even = (why.weights["weight_low"] <= 1) & (why.weights["weight_high"] >= 1)
    return [why.pooling.loc["best_weights", "verdict"] == "better", 1 - has_even.mean()]


def pooling_room(viewers=VIEWERS, n_studies=100, run=map):
    rows = []
    for rule, n_sources in viewers:
        better, uneven = np.mean(list(run(partial(_room, rule, n_sources), range(n_studies))), 0)
        follow = {"viewers follow": rule or "nothing in the frames", "sources": n_sources}
        rows.append({**follow, "better %": better, "spans whose interval excludes 1 %": uneven})
    return pd.DataFrame(rows)
