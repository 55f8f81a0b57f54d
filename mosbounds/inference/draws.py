"""The candidates' statistics over resampled sources, and over fresh panels of raters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from mosbounds.base import Floats, Ints, chunks, track
from mosbounds.inference.constants import (
    FEW_RATERS,
    N_PANELS,
    RATER_BY_SYSTEM_SHARE,
    REFERENCE_SHARE,
    TASTE_FOR_SOURCE,
)
from mosbounds.inference.design import Design
from mosbounds.inference.intervals import INTERVALS, Calibrated
from mosbounds.inference.options import Options
from mosbounds.inference.run_noise import RunNoise, run_errors
from mosbounds.inference.settings import Settings
from mosbounds.statistics.candidates import Candidates
from mosbounds.statistics.mappings.curve import MAPPINGS
from mosbounds.statistics.moments import moments
from mosbounds.statistics.rated import Rated
from mosbounds.statistics.statistic import STATISTICS, Statistic
from mosbounds.statistics.weights import Weights
from mosbounds.votes.target import Target

_PANELS_AT_ONCE = 32  # at least, so that what they share is seldom repeated


@dataclass(frozen=True, eq=False)
class Draws:
    """``values`` is resample by candidate by statistic, and ``panels`` is panel by candidate.

    ``panels`` holds the chosen ``statistic``, up to a constant for each candidate. ``optimism`` is
    how much higher the log of each one's squared error would be on new items. Where raters are not
    known, ``other_panels`` are drawn under the other plausible share of noise that is common to a
    source; where they are few, with each item's noise on its own. ``run_noise`` is by statistic.
    """

    values: xr.DataArray
    panels: xr.DataArray
    other_panels: xr.DataArray
    optimism: Floats
    candidates: Candidates
    target: Target
    statistic: Statistic
    method: Calibrated
    settings: Settings
    run_noise: Mapping[str, RunNoise]

    def __getitem__(self, statistic: str) -> Floats:
        """Resample by candidate."""
        return self.values.sel(statistic=statistic).to_numpy()

    def judged_by(self, statistic: str) -> "Draws":
        """By another of its statistics, which has no noise floor."""
        unknown = self.panels * np.nan
        return replace(self, statistic=STATISTICS[statistic], panels=unknown, other_panels=unknown)

    def positions(self, names: Sequence[str]) -> Ints:
        """-1 for a name that it lacks. Twins are one, so that rounding never passes for a gain."""
        found = self.values.indexes["candidate"].get_indexer(names)
        return np.where(found < 0, -1, self.candidates.twins[found])

    def interval(self, statistic: str) -> tuple[Floats, ...]:
        """Each candidate's estimate, and the ends of its interval."""
        values = self[statistic]
        extra = run_errors([self.run_noise[statistic]], np.arange(values.shape[1])[None])[0]
        return values[0], *self.method.interval(STATISTICS[statistic], values, self.optimism, extra)


def draw(
    candidates: Candidates,
    target: Target,
    rated: Rated,
    factors: Sequence[pd.Series],
    options: Options,
    rng: np.random.Generator,
    also: Sequence[str],
) -> Draws:
    """For the chosen statistic and ``also`` others."""
    candidates = replace(candidates, rated=rated)
    design = Design.of_factors(factors, options.n_resamples, rng, not options.over_clips)
    names, chosen = list(dict.fromkeys([*also, *options.asked])), STATISTICS[options.statistic]
    statistics = [STATISTICS[name] for name in names]
    parts, runs = design.parts, candidates.runs
    measured = np.concatenate([candidates.by_column(statistics, target.mos, x) for x in parts])
    labels = {"candidate": candidates.names, "statistic": names}
    values = xr.DataArray(runs.mean(measured, 1), labels, ("resample", *labels))
    panels, other_panels = _panels(candidates, chosen, target, design, rng)
    optimism = np.zeros(len(candidates.names))
    worst_rmse = np.inf if candidates.is_unmapped else target.test.scale.span
    if candidates.curves:
        rmse = measured[..., names.index("rmse")]
        n_parameters = MAPPINGS[options.mapping].n_parameters
        optimism = runs.mean(_optimism(candidates.fitted, target.mos, rmse, design, n_parameters))
        # A fitted mapping is never worse than a constant, whose error is the spread of the MOS.
        spread = np.sqrt(moments(target.mos - target.mos.mean(), design)[1])[:, None]
        method = Calibrated(design.parts[0], options.confidence_level, target.test.scale.span / 2)
        worst_rmse = float(method.interval(STATISTICS["rmse"], spread)[1][0])
    method = INTERVALS[options.interval](design, options.confidence_level, worst_rmse)
    as_given = "statistic", "mapping", "interval", "confidence_level", "rng", "adjust", "margin"
    known = {name: getattr(options, name) for name in as_given}
    known |= {"n_groups": design.n_groups, "n_items": len(target.mos)}
    known["groups"] = " x ".join(str(labels.name) for labels in factors)
    settings = Settings(**known, n_resamples=len(design.counts[design.drawn]), method=target.method)
    noise = {
        x.name: RunNoise.of(runs, x, measured[..., k], method) for k, x in enumerate(statistics)
    }
    return Draws(
        values, panels, other_panels, optimism, candidates, target, chosen, method, settings, noise
    )


def fresh_panels(
    candidates: Candidates,
    statistic: Statistic,
    target: Target,
    normals: Callable[[int], Floats],
    n_panels: int,
    width: int,
) -> Floats:
    """Panel by candidate. The clips stay, and the panel is drawn again.

    ``normals`` draws the target's noises for so many panels, which takes ``width`` numbers each.
    """
    if not target.has_noise:
        return np.full((2, len(candidates.names)), np.nan)
    sizes = [x.stop - x.start for x in chunks(n_panels, width, 1 << 18)]
    if statistic.influence:
        moves = candidates.influence(statistic, target.mos)
        # Its noises are the target's, or need several draws of them.
        parts = np.split(moves, range(target.n_noises, len(moves), target.n_noises))
        return np.vstack([sum(normals(size)[: len(x)].T @ x for x in parts) for size in sizes])
    if statistic.response:
        by_mos, by_error = candidates.response(statistic, target.mos)
        drawn = ((normals(size), normals(size)) for size in sizes)
        return np.vstack(
            [
                target.panel_shifts(x) @ by_mos + target.error_shifts(x, y) @ by_error
                for x, y in drawn
            ]
        )
    whole, values = Weights.whole(len(target.mos)), []
    for batch in track(chunks(len(sizes), sizes[0], _PANELS_AT_ONCE), "Redrawing votes"):
        shifts = np.vstack([target.panel_shifts(normals(size)) for size in sizes[batch]])
        values.append(candidates.measure([statistic], target.mos + statistic.dose * shifts, whole))
    return np.vstack(values)[..., 0] / statistic.dose


def has_few_raters(target: Target) -> bool:
    return target.panel is not None and target.panel.n_raters <= FEW_RATERS


def hidden_source_shares(target: Target) -> list[float]:
    """Of each item's noise variance, how much its source may share without the test showing it.

    The noise floor takes the first. A verdict on these sources must pass both.
    """
    if target.influence is not None:
        return [0.0]
    if target.test.is_published_dmos:
        return [REFERENCE_SHARE, 0.0]
    by_system = RATER_BY_SYSTEM_SHARE * target.test.rater_overlap * target.is_by_system
    return [0.0, max(TASTE_FOR_SOURCE, by_system)]


def _panels(
    candidates: Candidates,
    statistic: Statistic,
    target: Target,
    design: Design,
    rng: np.random.Generator,
) -> list[xr.DataArray]:
    """A Draws's ``panels`` and its ``other_panels``."""
    source = design.group[target.averaging.tocsc().indices]

    def drawn(target: Target, share: float) -> xr.DataArray:
        def normals(size: int) -> Floats:
            own = rng.standard_normal((target.n_noises, size))
            if not share:
                return own
            common = rng.standard_normal((design.n_groups, size))[
                source[target.independent_noise > 0]
            ]
            return np.sqrt(1 - share) * own + np.sqrt(share) * common

        values = fresh_panels(candidates, statistic, target, normals, N_PANELS, len(source))
        return xr.DataArray(values, dims=("panel", "candidate"))

    if has_few_raters(target):
        return [drawn(target, 0), drawn(target.with_independent_noise(), 0)]
    shares = hidden_source_shares(target) if design.n_groups < len(source) else [0.0]
    panels = [drawn(target, share) for share in shares]
    return [panels[0], panels[-1]]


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
