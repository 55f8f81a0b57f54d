"""Intervals of the coefficients, from leaving out sources and raters in turn."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mosbounds.analyses.reliability.coefficients import Agreement
from mosbounds.base import Floats, Ints, track
from mosbounds.base.variance import MostCautious, Variance
from mosbounds.votes.noise_methods import MIN_ITEMS

_MOST_BLOCKS, _FEWEST_BLOCKS = 100, 20
_VOTES_TO_REFIT = 1_000_000  # over the blocks of one factor
# Leaving out a rater changes how many are averaged, so these follow a coefficient of single votes.
_FOLLOWS = {"icc1k": "icc1", "icc2k": "icc2", "icc3k": "icc3"}


def intervals(
    whole: Agreement,
    values: Mapping[str, float],
    source: Ints,
    level: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Return Student's intervals in log F, the ratio of the MOS's variance to its noise.

    Sources and raters are crossed factors. ``source`` numbers each item's.
    """
    ratings = whole.ratings
    k = 1 / whole.concentration.mean()
    follows = _FOLLOWS | {"split_half": "icc1" if np.isnan(values["icc3"]) else "icc3"}
    names = [name for name in values if name not in follows]
    factors = [source[ratings.item], *([] if ratings.rater is None else [ratings.rater])]
    by_source, *by_rater = (_jackknife(whole, factor, names, k, rng) for factor in factors)
    nothing = Variance(np.zeros(len(names)), by_source.df)
    raters = nothing  # where they are not known, or are two, so that neither can be left out
    if by_rater and np.isfinite(by_rater[0].value).any():
        raters = Variance(np.nan_to_num(by_rater[0].value), by_rater[0].df)
    variance = MostCautious.two_way(raters, by_source, cells=nothing)
    half_widths = dict(zip(names, variance.half_width(level), strict=True))
    rows = {}
    for name, value in values.items():
        size = 1 if name in _FOLLOWS else 2 if name == "split_half" else k
        ends = _to_z(name, value, size) + np.array([-1, 1]) * min(
            half_widths[follows.get(name, name)], 30
        )
        low, high = _from_z(name, ends, size)
        rows[name] = value, np.minimum(low, value), np.maximum(high, value)
    return pd.DataFrame(rows.values(), pd.Index(rows, name="coefficient"), ["value", "low", "high"])


def _to_z(name: str, value: float, k: float) -> float:
    ratio = value if name == "sos" else (1 + (k - 1) * value) / max(1 - value, 1e-12)
    return float(np.log(np.maximum(ratio, 1e-12)))


def _from_z(name: str, z: Floats, k: float) -> Floats:
    return np.exp(z) if name == "sos" else np.expm1(z) / (np.expm1(z) + k)


def _jackknife(
    whole: Agreement,
    factor: Ints,
    names: list[str],
    k: float,
    rng: np.random.Generator,
) -> Variance:
    """Leave out in turn each level of a factor or, if it has many, random blocks of them."""
    most = int(np.clip(_VOTES_TO_REFIT // len(factor), _FEWEST_BLOCKS, _MOST_BLOCKS))
    block = (rng.permutation(factor.max() + 1) % most)[factor]
    z = np.full((block.max() + 1, len(names)), np.nan)
    for left_out in track(range(len(z)), "Leaving out raters and sources"):
        if (kept := block != left_out).any():
            rest = Agreement(whole.ratings.only(kept), whole.scale)
            found = rest.coefficients() if rest.n_paired_items >= MIN_ITEMS - 1 else {}
            z[left_out] = [_to_z(name, found.get(name, np.nan), k) for name in names]
    return Variance.jackknife(z)
