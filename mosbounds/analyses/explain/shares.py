"""The table of where a predictor's squared error lies."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mosbounds.analyses.explain.components import REST, SOURCE, Components, Factors
from mosbounds.analyses.noise_bounds import NoiseBounds
from mosbounds.base import Floats, Ints
from mosbounds.votes.target import Target

VOTE_NOISE = "vote_noise"
_N_DRAWS = 4000
_N_PANELS = 100


def shares_table(
    factors: Factors, bounds: NoiseBounds, level: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Give each part's share with its interval, and the PLCC without that part."""
    target = bounds._target
    components = Components.of(target.mos, factors)
    estimates = _as_shares({k: np.maximum(x, 0) for k, x in components.parts().items()})
    draws = components.drawn_parts(_N_DRAWS, rng)
    mse = float(np.mean((target.mos - factors.predicted) ** 2))
    if bounds.has_noise:
        noise, by_source = bounds.mse / mse, _share_between(target, factors.sources, rng)
        estimates = _with_noise(estimates, np.array([noise]), by_source)
        draws = _with_noise(draws, noise * _relative_floors(bounds, level, rng), by_source)
    table = pd.DataFrame({"share": {name: x[0] for name, x in estimates.items()}})
    # Draws may be negative. Cutting them off at 0 would pull every other part's interval down.
    ends = np.quantile(list(_as_shares(draws).values()), [(1 - level) / 2, (1 + level) / 2], axis=1)
    table["share_low"] = np.clip(ends[0], 0, table["share"])
    table["share_high"] = np.clip(ends[1], table["share"], 1)
    table["plcc_if_removed"] = _plcc_if_removed(table["share"], mse / target.mos.var())
    return table.rename_axis("part")


def _as_shares(parts: dict[str, Floats]) -> dict[str, Floats]:
    total = np.maximum(np.sum(list(parts.values()), axis=0), 1e-300)
    return {name: part / total for name, part in parts.items()}


def _relative_floors(bounds: NoiseBounds, level: float, rng: np.random.Generator) -> Floats:
    """Draw MSE floors over the estimated one, log-normal on either side to match its interval."""
    z = rng.normal(size=_N_DRAWS) / ndtri((1 + level) / 2)
    ends = np.maximum([bounds.mse_low, bounds.mse_high], 1e-100) / max(bounds.mse, 1e-100)
    return np.nan_to_num(np.where(z < 0, *ends), nan=1) ** np.abs(z)


def _share_between(target: Target, sources: Ints | None, rng: np.random.Generator) -> float:
    """Return the share of vote noise that moves whole sources, as a hidden reference's does."""
    if sources is None or target.influence is None:
        return 0.0
    shifts = pd.DataFrame(target.panel_shifts(rng.normal(size=(target.n_noises, _N_PANELS))).T)
    within = shifts - shifts.groupby(sources).transform("mean")
    mean_square = (within.to_numpy() ** 2).sum() / (len(sources) - sources.max() - 1)
    return float(np.clip(1 - mean_square / max(shifts.var().sum(), 1e-100), 0, 1))


def _with_noise(shares: dict[str, Floats], noise: Floats, by_source: float) -> dict[str, Floats]:
    """Move the vote noise out of the parts that hold it, as far as they do."""
    within = {REST: np.minimum((1 - by_source) * noise, shares[REST])}
    if SOURCE in shares:
        within[SOURCE] = np.clip(shares[SOURCE], 0, by_source * noise)
    left = {name: share - within.get(name, 0) for name, share in shares.items()}
    return {VOTE_NOISE: np.sum(list(within.values()), axis=0), **left}


def _plcc_if_removed(shares: pd.Series, unexplained: float) -> Floats:
    """Compute the root of R squared with each part gone. Vote noise goes from the MOS as well.

    ``unexplained`` is the squared error over the MOS's variance.
    """
    removed = shares.to_numpy() * unexplained
    variance = np.where(shares.index == VOTE_NOISE, np.maximum(1 - removed, 1e-100), 1)
    return np.sqrt(np.clip(1 - (unexplained - removed) / variance, 0, 1))
