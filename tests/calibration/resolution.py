"""``resolution``: bands and biases against known truths, and curves on a held-out source."""

from functools import cache, partial

import numpy as np
import pandas as pd

import mosbounds
from tests import real_data
from tests.calibration.designs import Design, inside

DESIGNS = (
    Design(6, votes=24, clips=30),
    Design(6, votes=8, tails=5),
    Design(20, tails=5),
    Design(150, votes=8, clips=4),
)
ERRORS, DELTAS = (1, 4, 200), (0.25, 0.5, 1, 2)  # a good, a weak and a useless predictor
BINS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.01)


def agrees(gaps, mos_gaps):
    return (1 + np.sign(gaps) * np.sign(mos_gaps)) / 2


@cache
def _true_agreement(design):
    """Scope by predictor by delta, from the pairs that lie that far apart, to within 4%."""
    rng = np.random.default_rng(0)
    quality, _, x = design.scores(ERRORS, 1_000_000 // design.clips, rng)
    mos, found = rng.binomial(4 * design.votes, (quality - 1) / 4), []
    starts = np.arange(len(x)).reshape(-1, design.clips)
    for partners in (np.roll(starts, 1, axis=1).ravel(), np.roll(starts, 1, axis=0).ravel()):
        gaps = (x - x[partners]) / np.sqrt(ERRORS)
        outcome = agrees(gaps, (mos - mos[partners])[:, None])
        near = np.abs(np.abs(gaps)[..., None] / DELTAS - 1) < 0.04
        found.append((outcome[..., None] * near).sum(axis=0) / near.sum(axis=0))
    return np.maximum(found, 0.5)


def _bands(n_studies, design):
    truth, covered, errors = _true_agreement(design), [], []
    for seed in range(n_studies):
        scores, test = design.draw(ERRORS, np.random.default_rng([seed, design.groups]))
        options = {"lower_is_better": dict.fromkeys(scores, False), "n_resamples": 500}
        meaning = mosbounds.resolution(scores / np.sqrt(ERRORS), test, **options)
        lines = [[curve.at(DELTAS) for curve in x.values()] for x in meaning.curves.values()]
        value, low, high = np.moveaxis(lines, 2, 0)
        # The truth is itself good only to half a point.
        covered.append(
            np.where(np.isnan(value), np.nan, (low - 0.005 <= truth) & (truth <= high + 0.005))
        )
        errors.append(value - truth)
    shares = np.nanmean(covered, axis=0)
    row = {key: design.describe()[key] for key in ("groups", "clips each", "votes", "scene errors")}
    return row | {
        "within %": shares[0].mean(),
        "across %": shares[1].mean(),
        "least %": shares.min(),
        "largest mean error, good predictor %": np.abs(np.nanmean(errors, axis=0))[:, 0].max(),
    }


def bands(designs=DESIGNS, n_studies=300, run=map):
    """How often the band holds the true probability, at four differences of three predictors."""
    return pd.DataFrame(list(run(partial(_bands, n_studies), designs)))


# Sources, and how much worse in true quality the last of three codecs is.
CODECS = ((6, 0), (6, 1), (20, 1))
PLANTED = np.array([0.2, 0, -0.2])


def _bias(n_studies, case):
    (n_sources, worse), outcomes = case, []
    source, codec = np.repeat(range(n_sources), 18), np.arange(18 * n_sources) % 3
    for seed in range(n_studies):
        rng = np.random.default_rng(seed)
        quality = rng.uniform(1.1 + worse, 4.9, len(codec)) - worse * (codec == 2)
        shape = (n_sources, 3, 3)
        error = rng.normal(0, 0.3, shape)[source, 0] + rng.normal(0, 0.1, shape)[source, codec]
        error += rng.normal(0, [0.25, 0.25, 0.7], (len(codec), 3))
        x = quality[:, None] + error + np.outer(PLANTED[codec], [1, 0, 0])
        test = mosbounds.simulate_test(quality, n_votes=12, rng=rng)
        test.items["src"] = source
        scores = pd.DataFrame(x, test.items.index, ["biased", "fair", "weak"])
        table = mosbounds.resolution(scores, test, n_resamples=500).bias(codec)
        truth = np.r_[PLANTED, np.zeros(6)]
        is_shown = table["verdict"] != "unresolved"
        outcomes.append(
            {
                "in MOS %": inside(table, "bias", truth)[table["bias"].notna()].mean(),
                "in its units %": inside(table, "score_bias", truth).mean(),
                "fair ones called biased %": np.mean([is_shown[x].any() for x in ("fair", "weak")]),
                "0.2 found %": is_shown["biased"][0],
                "0.2 estimated as": table["bias"]["biased"][0],
            }
        )
    return {"sources": n_sources, "one codec worse by": worse, **pd.DataFrame(outcomes).mean()}


def bias(cases=CODECS, n_studies=400, run=map):
    """One metric is off by 0.2 either way for two codecs. Two are fair, one of them weak."""
    return pd.DataFrame(list(run(partial(_bias, n_studies), cases)))


def held_out_pairs(names=None):
    """Every pair that has an item of the source left out, with the probability that was stated."""
    scores, test = real_data.avt_nvc()
    scores, source, mos = (
        scores[names or list(scores)],
        test.items["source"].to_numpy(),
        test.values("mos"),
    )
    first, second = np.triu_indices(len(mos), 1)
    tables = []
    for left_out in np.unique(source):
        kept = source != left_out
        meaning = mosbounds.resolution(scores[kept], test.subset(kept), n_resamples=20)
        signs = dict(zip(meaning.names, meaning._prepared.candidates.signs, strict=True))
        for scope, n_new in (("within", 2), ("across", 1)):
            i, j = (x[2 - kept[first] - kept[second] == n_new] for x in (first, second))
            for name, curve in meaning.curves[scope].items():
                gaps = signs[name] * (scores[name].to_numpy()[i] - scores[name].to_numpy()[j])
                columns = {
                    "stated": curve.at(np.abs(gaps))[0],
                    "observed": agrees(gaps, mos[i] - mos[j]),
                }
                tables.append(
                    pd.DataFrame(columns).assign(scope=scope, metric=name, source=left_out)
                )
    pairs = pd.concat(tables).dropna()
    return pairs.assign(
        bin=pd.cut(pairs["stated"], BINS, right=False), gap=pairs["observed"] - pairs["stated"]
    )


def held_out(names=None, run=map):
    """The largest gap between stated and observed agreement in a bin, over all six folds."""
    pairs = held_out_pairs(names)
    pairs = pd.concat([pairs, pairs.assign(metric="all together")])
    gaps = pairs.groupby(["metric", "scope", "bin"], sort=False)["gap"].mean().abs()
    return (
        gaps.groupby(["metric", "scope"], sort=False)
        .max()
        .unstack(sort=False)
        .add_suffix(" %")
        .reset_index()
    )
