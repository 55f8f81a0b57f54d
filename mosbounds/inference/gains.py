"""Paired gains with their intervals, p-values and noise floors: in one test, or over several."""

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Ints, chunks
from mosbounds.inference.averaging import Mean, mean_contrast
from mosbounds.inference.draws import Draws
from mosbounds.inference.intervals import Contrast, gain_of, multiplier, two_sided_p
from mosbounds.inference.joint import Joint
from mosbounds.inference.run_noise import run_errors


def gains(joint: Joint, firsts: Ints, seconds: Ints) -> pd.DataFrame:
    """A row per pair. The sides' positions are test by pair, and some test must have both."""
    size = max(len(joint.tests) ** 2, *(len(draws.values) for draws in joint.tests))
    parts = chunks(firsts.shape[1], size, 1 << 20)
    return pd.concat([_gains(joint, firsts[:, x], seconds[:, x]) for x in parts], ignore_index=True)


def _gains(joint: Joint, firsts: Ints, seconds: Ints) -> pd.DataFrame:
    sides, lead = list(zip(joint.tests, firsts, seconds, strict=True)), joint.tests[0]
    link, level = lead.statistic.link, lead.method.level
    by_test = [_contrast(*each) for each in sides]
    noise, taste = np.stack([_vote_noise(*each) for each in sides], axis=1)
    freedom = np.array([[min(x.target.degrees_of_freedom, 1e6)] for x in joint.tests])
    runs = [x.run_noise[lead.statistic.name] for x in joint.tests]
    new, by_runs = run_errors(runs, firsts, seconds)
    own = [run_errors(runs, side)[0] for side in (firsts, seconds)]
    if len(sides) == 1:
        pair = new.on_contrast(by_test[0], *own)
        noise, taste, freedom = noise[0], taste[0], freedom[0]
        values = lead[lead.statistic.name]
        gain = lead.method.gain(lead.statistic, pair, values[:, firsts[0]], values[:, seconds[0]])
    else:
        pair = new.on_contrast(mean_contrast(joint, by_test, firsts, seconds), *own)
        gain = gain_of(link, pair, level)
        in_z = np.array([noise, taste]) / link.slope(np.array([x.middle for x in by_test]))
        noise, taste, freedom = _mean_noise(joint, firsts, seconds, in_z, freedom)
        noise, taste = noise * link.slope(pair.middle), taste * link.slope(pair.middle)
    size = np.abs(pair.first_value - pair.second_value)
    by_runs = by_runs._replace(stderr=by_runs.stderr * link.slope(pair.middle))
    p_here = two_sided_p(size, *by_runs.added_to(np.hypot(noise, taste), freedom))
    here = {"noise_floor": multiplier(freedom, level) * noise, "p_here": p_here}
    return pd.DataFrame({**pair._asdict(), **gain._asdict(), **here})


def _contrast(draws: Draws, first: Ints, second: Ints) -> Contrast:
    values = draws[draws.statistic.name]
    bias = draws.statistic.flattery(values[0], draws.optimism)
    sides = values[:, first], values[:, second]
    return draws.method.contrast(
        draws.statistic, *sides, bias[first] - bias[second], first != second
    )


def _vote_noise(draws: Draws, first: Ints, second: Ints) -> Floats:
    """The gain's standard deviation over fresh panels, and what the other ones would add."""
    both = draws.panels.to_numpy(), draws.other_panels.to_numpy()
    plain, other = ((x[:, first] - x[:, second]).var(axis=0, ddof=1) for x in both)
    return np.sqrt([plain, np.maximum(other - plain, 0)])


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
