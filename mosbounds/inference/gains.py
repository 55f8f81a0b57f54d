"""Paired gains with their intervals, p-values and noise floors: in one test, or over several."""

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Ints, chunks
from mosbounds.inference.averaging import Mean, mean_contrast
from mosbounds.inference.draws import Draws
from mosbounds.inference.intervals import Contrast, gain_of, multiplier, two_sided_p
from mosbounds.inference.joint import Joint


def gains(joint: Joint, firsts: Ints, seconds: Ints) -> pd.DataFrame:
    """A row per pair. The sides' positions are test by pair, and some test must have both."""
    size = max(len(joint.tests) ** 2, *(len(draws.values) for draws in joint.tests))
    parts = chunks(firsts.shape[1], size, 1 << 20)
    return pd.concat([_gains(joint, firsts[:, x], seconds[:, x]) for x in parts], ignore_index=True)


def _gains(joint: Joint, firsts: Ints, seconds: Ints) -> pd.DataFrame:
    sides, lead = list(zip(joint.tests, firsts, seconds, strict=True)), joint.tests[0]
    link, level = lead.statistic.link, lead.method.level
    by_test = [_contrast(*each) for each in sides]
    noise = np.array([_vote_noise(*each) for each in sides])
    freedom = np.array([[min(x.target.degrees_of_freedom, 1e6)] for x in joint.tests])
    if len(sides) == 1:
        (pair,), (noise,), (freedom,), values = by_test, noise, freedom, lead[lead.statistic.name]
        gain = lead.method.gain(lead.statistic, pair, values[:, firsts[0]], values[:, seconds[0]])
    else:
        pair = mean_contrast(joint, by_test, firsts, seconds)
        gain = gain_of(link, pair, level)
        if np.isnan(noise).all():
            noise, freedom = noise[0], freedom[0]
        else:
            mean = Mean((firsts >= 0) & (seconds >= 0), joint.by_panel.overlap)
            correlation = joint.by_panel.correlation(firsts, seconds)
            noise /= link.slope(np.array([x.middle for x in by_test]))  # tests share the unit z
            freedom = mean.freedom(noise, correlation, freedom)
            noise = mean.stderr(noise, correlation) * link.slope(pair.middle)
    p_here = two_sided_p(np.abs(pair.first_value - pair.second_value), noise, freedom)
    here = {"noise_floor": multiplier(freedom, level) * noise, "p_here": p_here}
    return pd.DataFrame({**pair._asdict(), **gain._asdict(), **here})


def _contrast(draws: Draws, first: Ints, second: Ints) -> Contrast:
    values = draws[draws.statistic.name]
    bias = draws.statistic.flattery(values[0], draws.optimism)
    sides = values[:, first], values[:, second]
    return draws.method.contrast(draws.statistic, *sides, bias[first] - bias[second])


def _vote_noise(draws: Draws, first: Ints, second: Ints) -> Floats:
    panels = draws.panels.to_numpy()
    return (panels[:, first] - panels[:, second]).std(axis=0, ddof=1)
