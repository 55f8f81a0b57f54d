"""Learned predictors: features that only name the source, and equal models with several seeds."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import mosbounds
from tests import real_data
from tests.learning.simulated import Ridge, rated

_DECIDED = ["better", "worse"]
_FOR_CONTRAST = 150  # studies, for the columns that need no precision


def _study(n_sources, rng, between=0.6):
    source = np.repeat(np.arange(n_sources), 10)
    latent = rng.normal(size=len(source)) + between * rng.normal(size=n_sources)[source]
    quality = 1 + 4 * expit(latent)
    return quality, source, rated(quality, source, rng)


def _source_only(n_studies, case):
    (n_sources, kind), rows = case, []
    for seed in range(n_studies):
        rng = np.random.default_rng([seed, n_sources])
        _, source, test = _study(n_sources, rng, between=1.2)
        codes = np.eye(n_sources) if kind == "one-hot" else rng.normal(size=(n_sources, 8))
        features = codes[source] + 0.01 * rng.normal(size=codes[source].shape)
        models, row = {"linear": Ridge(), "kernel": Ridge(0.1, 1 / codes.shape[1])}, {}
        noise = rng.normal(size=len(source))
        for name, folds in (("", {}), ("folds over clips: ", {"groups": "none"})):
            found = mosbounds.cross_validate(
                models, features, test, allow_leak=True, rng=rng, **folds
            )
            options = {"baseline": "noise", "allow_leak": True, "n_resamples": 500, "rng": rng}
            table = mosbounds.compare(
                found.assign(noise=noise), test, align_folds=False, **options
            ).table
            row[f"{name}better %"] = (table["verdict"] == "better").any()
            row[f"{name}SRCC"] = table["srcc"][list(models)].mean()
        rows.append(row)
    return {"sources": n_sources, "features": kind, **pd.DataFrame(rows).mean()}


SOURCE_CASES = tuple((n, kind) for n in (6, 12, 30) for kind in ("one-hot", "embedding"))


def source_features(cases=SOURCE_CASES, n_studies=300, run=map):
    """Against a baseline of pure noise, which is the easiest to beat."""
    return pd.DataFrame(list(run(partial(_source_only, n_studies), cases)))


def seeded_runs(quality, source, rng, errors, own=0.0, luck=0.25, n_splits=None, n_seeds=5):
    """A long table. Each run's error has a size of its own, ``luck`` apart in its logarithm.

    The models share one pattern of errors, less the share ``own``. With ``n_splits``, each split
    holds out a fifth of the sources; otherwise there are five folds.
    """
    n_sources, parts = source.max() + 1, []

    def pattern():
        return 0.3 * (rng.normal(size=n_sources)[source] + rng.normal(size=len(source)))

    shared = pattern()
    usual = [np.sqrt(1 - own) * shared + np.sqrt(own) * pattern() for _ in errors]
    for split in range(n_splits or 1):
        fold = (rng.permutation(n_sources) % 5)[source]
        for seed in range(n_seeds):
            columns = {
                f"model {k}": quality + size * np.exp(luck * rng.normal()) * (x + 0.5 * pattern())
                for k, (size, x) in enumerate(zip(errors, usual, strict=True))
            }
            table = pd.DataFrame(columns).assign(seed=seed)
            parts.append(
                table.assign(split=split)[fold == 0] if n_splits else table.assign(fold=fold)
            )
    return pd.concat(parts).rename(index="clip{:03d}".format)


def _seeds(n_studies, case):
    (n_sources, own, luck, n_splits), rows = case, []
    for seed in range(n_studies):
        rng = np.random.default_rng([seed, n_sources, 1])
        quality, source, test = _study(n_sources, rng)
        options = {"n_resamples": 300, "drop_unmatched": True, "mapping": "linear", "rng": rng}
        judged = partial(
            mosbounds.compare, test=test, baseline="model 0", align_folds=False, **options
        )
        runs = seeded_runs(quality, source, rng, (1, 1, 1, 0.5), own, luck, n_splits)
        equal = runs.drop(columns="model 3")
        decided = judged(equal).table[["verdict", "verdict_here"]].isin(_DECIDED).any()
        row = {
            "false verdicts %": decided["verdict"],
            "false here %": np.nan if own else decided["verdict_here"],
        }
        if seed < _FOR_CONTRAST:
            row["with one seed %"] = (
                judged(equal.query("seed == 0")).table["verdict"].isin(_DECIDED).any()
            )
            halved = judged(runs, predictors=["model 3"]).table
            row["half the error found %"] = halved["verdict"]["model 3"] == "better"
        rows.append(row)
    about = {"sources": n_sources, "own errors %": own, "luck": luck}
    about["protocol"] = f"{n_splits} splits" if n_splits else "5 folds"
    return about | dict(pd.DataFrame(rows).astype(float).mean())


SEED_CASES = (
    (6, 0, 0.25, None),
    (30, 0, 0.25, None),
    (100, 0, 0.25, None),
    (30, 0, 0.05, None),
    (6, 0.5, 0.25, None),
    (30, 0.5, 0.25, None),
    (30, 0, 0.25, 10),
    (30, 0.5, 0.25, 10),
)


def equal_models(cases=SEED_CASES, n_studies=800, run=map):
    """Three equal models with five seeds each."""
    return pd.DataFrame(list(run(partial(_seeds, n_studies), cases)))


def leak_on_real_data(run=map):
    """Kernel ridge on the 13 metrics of AVT-VQDB-UHD-1-NVC, against VMAF."""
    scores, test = real_data.avt_nvc()
    models, rows = {"kernel ridge": Ridge(0.1, 1 / scores.shape[1]), "vmaf": "vmaf"}, []
    for folds, options in (("clips", {"groups": "none"}), ("sources", {"n_folds": None})):
        found = mosbounds.cross_validate(models, scores, test, allow_leak=True, **options)
        table = mosbounds.compare(found, test, baseline="vmaf", allow_leak=True).table
        own = table.loc["kernel ridge", ["plcc", "srcc", "gain", "verdict"]]
        rows.append(
            {
                "folds over": folds,
                **own,
                "vmaf's plcc": table["plcc"]["vmaf"],
                "vmaf's srcc": table["srcc"]["vmaf"],
            }
        )
    return pd.DataFrame(rows)
