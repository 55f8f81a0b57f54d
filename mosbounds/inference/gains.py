"""Paired gains with their intervals, p-values and noise floors: in one test, or over several."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Ints, chunks
from mosbounds.inference.averaging import Mean, mean_contrast
from mosbounds.inference.constants import ITEMS_THAT_DOUBLE_THE_VARIANCE
from mosbounds.inference.draws import Draws, has_few_raters
from mosbounds.inference.intervals import Contrast, gain_of, multiplier, two_sided_p
from mosbounds.inference.joint import Joint
from mosbounds.inference.run_noise import run_errors
from mosbounds.statistics.links import Link


def gains(joint: Joint, firsts: Ints, seconds: Ints, joint_level: float) -> pd.DataFrame:
    """A row per pair. The sides' positions are test by pair, and some test must have both.

    ``largest_gain`` is the far end, either way, of the interval at ``joint_level``.
    """
    size = max(len(joint.tests) ** 2, *(len(draws.values) for draws in joint.tests))
    parts = chunks(firsts.shape[1], size, 1 << 20)
    return pd.concat(
        [_gains(joint, firsts[:, x], seconds[:, x], joint_level) for x in parts], ignore_index=True
    )


def _gains(joint: Joint, firsts: Ints, seconds: Ints, joint_level: float) -> pd.DataFrame:
    sides, lead = list(zip(joint.tests, firsts, seconds, strict=True)), joint.tests[0]
    link, level = lead.statistic.link, lead.method.level
    by_test = [_contrast(*each) for each in sides]
    noise, taste, freedom = np.stack([_vote_noise(*each) for each in sides], axis=1)
    runs = [x.run_noise[lead.statistic.name] for x in joint.tests]
    new, by_runs = run_errors(runs, firsts, seconds)
    own = [run_errors(runs, side)[0] for side in (firsts, seconds)]
    levels = {level, joint_level}
    if len(sides) == 1:
        pair = new.on_contrast(by_test[0], *own)
        noise, taste, freedom = noise[0], taste[0], freedom[0]
        values = lead[lead.statistic.name]
        resampled = values[:, firsts[0]], values[:, seconds[0]]
        by_level = {
            x: replace(lead.method, level=x).gain(lead.statistic, pair, *resampled) for x in levels
        }
    else:
        pair = new.on_contrast(mean_contrast(joint, by_test, firsts, seconds), *own)
        by_level = {x: gain_of(link, pair, x) for x in levels}
        in_z = np.array([noise, taste]) / [_units_per_z(link, x) for x in by_test]
        noise, taste, freedom = _mean_noise(joint, firsts, seconds, in_z, freedom)
        noise, taste = noise * _units_per_z(link, pair), taste * _units_per_z(link, pair)
    size = np.abs(pair.first_value - pair.second_value)
    by_runs = by_runs._replace(stderr=by_runs.stderr * link.slope(pair.middle))
    p_here = two_sided_p(size, *by_runs.added_to(np.hypot(noise, taste), freedom))
    here = {"noise_floor": multiplier(freedom, level) * noise, "p_here": p_here}
    gain, widened = by_level[level], by_level[joint_level]
    largest = {"largest_gain": np.maximum(-widened.gain_low, widened.gain_high)}
    return pd.DataFrame({**pair._asdict(), **gain._asdict(), **here, **largest})


def _units_per_z(link: Link, pair: Contrast) -> Floats:
    """Between the two sides. Next to a perfect predictor, the slope at their middle is far off."""
    size, effect = np.abs(pair.first_value - pair.second_value), np.abs(pair.effect)
    return np.where(effect > 1e-6, size / np.maximum(effect, 1e-6), link.slope(pair.middle))


def _contrast(draws: Draws, first: Ints, second: Ints) -> Contrast:
    values = draws[draws.statistic.name]
    bias = draws.statistic.flattery(values[0], draws.optimism)
    sides = values[:, first], values[:, second]
    return draws.method.contrast(
        draws.statistic, *sides, bias[first] - bias[second], first != second
    )


def _vote_noise(draws: Draws, first: Ints, second: Ints) -> Floats:
    """The gain's standard deviation over fresh panels, what a table of MOS may hide beyond that,
    and the degrees of freedom.
    """
    both = draws.panels.to_numpy(), draws.other_panels.to_numpy()
    plain, other = ((x[:, first] - x[:, second]).var(axis=0, ddof=1) for x in both)
    target = draws.target
    freedom = np.full(len(plain), min(target.degrees_of_freedom, 1e6), dtype=float)
    if has_few_raters(target):
        plain, freedom = with_few_raters(plain, other, freedom)
    elif target.method not in ("raters", "pairs") and not target.is_by_system:
        items_per_rater = target.test.rater_overlap * len(target.mos)
        other = np.maximum(other, plain * (1 + items_per_rater / ITEMS_THAT_DOUBLE_THE_VARIANCE))
    return np.array([np.sqrt(plain), np.sqrt(np.maximum(other - plain, 0)), freedom])


def with_few_raters(
    by_raters: Floats, independent: Floats, freedom: Floats
) -> tuple[Floats, Floats]:
    """A gain's variance and its degrees of freedom.

    Part of the variance between raters is the items' independent noise, which the residuals pin
    down. So it can be no less than that, and it is a little surer the more of it that is. A greater
    increase would give false verdicts where the raters agree by chance.
    """
    variance = np.maximum(by_raters, independent)
    return variance, freedom * (1 + (independent / np.maximum(variance, 1e-200)) ** 2 / 4)


def _mean_noise(
    joint: Joint, firsts: Ints, seconds: Ints, in_z: Floats, freedom: Floats
) -> tuple[Floats, Floats, Floats]:
    """Tests that share a source may share their raters' tastes for it too."""
    noise, taste = in_z
    if np.isnan(noise).all():
        return noise[0], taste[0], freedom[0]
    mean = Mean((firsts >= 0) & (seconds >= 0), joint.by_panel.overlap)
    correlation = joint.by_panel.correlation(firsts, seconds)
    errors = mean.stderr(noise, correlation), mean.stderr(taste, joint.overlap[..., None])
    return *errors, mean.freedom(noise, correlation, freedom)
