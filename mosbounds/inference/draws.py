"""The candidates' statistics over resampled sources, and over fresh panels of raters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from mosbounds.base import Floats, chunks, track
from mosbounds.inference.constants import N_PANELS
from mosbounds.inference.design import Design
from mosbounds.inference.intervals import INTERVALS, Calibrated
from mosbounds.inference.options import Options
from mosbounds.inference.settings import Settings
from mosbounds.statistics.candidates import Candidates
from mosbounds.statistics.mappings.curve import MAPPINGS
from mosbounds.statistics.moments import moments
from mosbounds.statistics.statistic import STATISTICS, Statistic
from mosbounds.statistics.weights import Weights
from mosbounds.votes.target import Target

_PANELS_AT_ONCE = 32  # at least, so that what they share is seldom repeated


@dataclass(frozen=True, eq=False)
class Draws:
    """``values`` is resample by candidate by statistic, and ``panels`` is panel by candidate.

    ``panels`` holds the chosen ``statistic``, up to a constant for each candidate. ``optimism`` is
    how much higher the log of each one's squared error would be on new items.
    """

    values: xr.DataArray
    panels: xr.DataArray
    optimism: Floats
    candidates: Candidates
    target: Target
    statistic: Statistic
    method: Calibrated
    settings: Settings

    def __getitem__(self, statistic: str) -> Floats:
        """Resample by candidate."""
        return self.values.sel(statistic=statistic).to_numpy()

    def interval(self, statistic: str) -> tuple[Floats, ...]:
        """Each candidate's estimate, and the ends of its interval."""
        values = self[statistic]
        return values[0], *self.method.interval(STATISTICS[statistic], values, self.optimism)


def draw(
    candidates: Candidates,
    target: Target,
    sources: pd.Series,
    options: Options,
    rng: np.random.Generator,
    also: Sequence[str],
) -> Draws:
    """For the chosen statistic and ``also`` others."""
    design = Design.bootstrap(sources, options.n_resamples, rng, not options.over_clips)
    names, chosen = list(dict.fromkeys([*also, options.statistic])), STATISTICS[options.statistic]
    measured = candidates.measure([STATISTICS[name] for name in names], target.mos, design)
    labels = {"candidate": candidates.names, "statistic": names}
    values = xr.DataArray(measured, labels, ("resample", *labels))
    panels = _fresh_panels(candidates, chosen, target, rng)
    optimism = np.zeros(len(candidates.names))
    worst_rmse = np.inf if candidates.is_unmapped else target.scale.span
    if candidates.curves:
        rmse = values.sel(statistic="rmse").to_numpy()
        n_parameters = MAPPINGS[options.mapping].n_parameters
        optimism = _optimism(candidates.fitted, target.mos, rmse, design, n_parameters)
        # A fitted mapping is never worse than a constant, whose error is the spread of the MOS.
        spread = np.sqrt(moments(target.mos - target.mos.mean(), design)[1])[:, None]
        method = Calibrated(design, options.confidence_level, target.scale.span / 2)
        worst_rmse = float(method.interval(STATISTICS["rmse"], spread)[1][0])
    method = INTERVALS[options.interval](design, options.confidence_level, worst_rmse)
    as_given = "statistic", "mapping", "interval", "confidence_level", "rng", "adjust", "margin"
    known = {name: getattr(options, name) for name in as_given}
    known |= {"groups": str(sources.name), "n_groups": design.n_groups, "n_items": len(sources)}
    settings = Settings(**known, n_resamples=len(design.counts[design.drawn]), method=target.method)
    return Draws(values, panels, optimism, candidates, target, chosen, method, settings)


def _fresh_panels(
    candidates: Candidates, statistic: Statistic, target: Target, rng: np.random.Generator
) -> xr.DataArray:
    """The clips stay, and the panel is drawn again."""
    if not target.has_noise:
        return xr.DataArray(
            np.full((2, len(candidates.names)), np.nan), dims=("panel", "candidate")
        )
    sizes = [x.stop - x.start for x in chunks(N_PANELS, target.averaging.shape[1], 1 << 18)]
    whole, values = Weights.whole(len(target.mos)), []
    for batch in track(chunks(len(sizes), sizes[0], _PANELS_AT_ONCE), "Redrawing votes"):
        shifts = np.vstack([target.panel_shifts(size, rng) for size in sizes[batch]])
        values.append(candidates.measure([statistic], target.mos + statistic.dose * shifts, whole))
    return xr.DataArray(np.vstack(values)[..., 0] / statistic.dose, dims=("panel", "candidate"))


def _optimism(
    fitted: Floats, mos: Floats, rmse: Floats, design: Design, n_parameters: int
) -> Floats:
    """On its own items a fit beats the true curve, and on new ones it loses as much again (Akaike).

    To a resample, the curve of all the data is the true one, so what refitting gains on it measures
    that; the offset, which costs no correlation, is left free. For a useless predictor this is too
    little, so the loss of degrees of freedom is the least.
    """
    errors = fitted - mos[:, None]
    mean, square = np.hsplit(design.means(np.hstack([errors, errors**2])), 2)
    fixed, refitted = (
        np.average(np.nan_to_num(each[design.drawn]), 0, design.probabilities) + 1e-12 * mos.var()
        for each in (square - mean**2, rmse**2)
    )
    return 2 * np.log(np.maximum(fixed / refitted, (len(mos) - 1) / (len(mos) - n_parameters)))
