"""Paired gains with their intervals, p-values and noise floors: in one test, or over several."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mosbounds.base import Floats, Ints, chunks
from mosbounds.inference.draws import Draws
from mosbounds.inference.intervals import Gain, gain_ends, lead_range, signed_ends, two_sided_p


def _positions(draws: Draws, names: Sequence[str]) -> Ints:
    """Twins are one predictor, so that rounding error never passes for a gain."""
    return draws.candidates.twins[draws.values.indexes["candidate"].get_indexer(names)]


def gains_in(draws: Draws, firsts: Sequence[str], seconds: Sequence[str]) -> pd.DataFrame:
    """``first`` and ``second`` are the two sides' positions; with ``_value``, their statistics."""
    statistic, method, panels = draws.statistic, draws.method, draws.panels.to_numpy()
    values, parts = draws[statistic.name], []
    bias = statistic.flattery(values[0], draws.optimism)
    freedom = np.float64(min(draws.target.degrees_of_freedom, 10**6))
    for rows in chunks(len(firsts), len(values), 1 << 20):
        first, second = _positions(draws, firsts[rows]), _positions(draws, seconds[rows])
        net_bias = bias[first] - bias[second]
        gain = method.gain(statistic, values[:, first], values[:, second], net_bias)
        noise = (panels[:, first] - panels[:, second]).std(axis=0, ddof=1)
        size = np.abs(values[0, first] - values[0, second])
        here = {"noise_floor": method.multiplier(freedom) * noise}
        here["p_here"] = two_sided_p(size, noise, freedom)
        sides = {"first": first, "second": second}
        sides |= {f"{side}_value": values[0, columns] for side, columns in sides.items()}
        parts.append(pd.DataFrame({**sides, **gain._asdict(), **here}))
    return pd.concat(parts, ignore_index=True)


def gains_across(tests: Sequence[Draws], gains: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The mean in z of independent tests' gains, with Welch's interval."""
    link, n_tests = tests[0].statistic.link, len(tests)

    def by_test(*columns: str) -> Floats:
        return np.array([each[list(columns)].to_numpy().T for each in gains])

    z = link.to_z(by_test("first_value", "second_value"))
    middles, sides = z.mean(axis=1), link.from_z(z.mean(axis=0))
    middle, (effect, bias) = middles.mean(axis=0), by_test("effect", "effect_bias").mean(axis=0)
    variances = (by_test("effect_stderr", "first_stderr", "second_stderr") / n_tests) ** 2 + 1e-100
    stderrs = np.sqrt(variances.sum(axis=0))
    freedom = stderrs[0] ** 4 / (variances**2 / by_test("degrees_of_freedom")).sum(axis=0)[0]
    ends = gain_ends(link, middle, effect, bias, tests[0].method.multiplier(freedom) * stderrs)
    constant_rmse = np.exp(np.mean([np.log(test.method.constant_rmse) for test in tests]))
    low, high = signed_ends(link, ends, effect, sides, constant_rmse)
    floors = by_test("noise_floor")[:, 0] / link.slope(middles)  # in z, where tests share a unit
    floor = np.linalg.norm(floors, axis=0) / n_tests * link.slope(middle)
    p_value = two_sided_p(lead_range(effect, bias)[0], stderrs[0], freedom)
    tested = Gain(low, high, p_value, effect, bias, stderrs[0], freedom, *stderrs[1:])._asdict()
    values = {"first_value": sides[0], "second_value": sides[1]}
    p_here = two_sided_p(np.abs(sides[0] - sides[1]), floor / tests[0].method.multiplier(1e6), 1e6)
    return pd.DataFrame({**values, **tested, "noise_floor": floor, "p_here": p_here})
