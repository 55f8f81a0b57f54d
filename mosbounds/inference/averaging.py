"""The mean in z over tests, each with its own standard error, joined by their correlation.

Arrays are test by column. A test that lacks a column has no weight in it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mosbounds.base import Floats, Ints, Mask
from mosbounds.inference.intervals import Contrast, Standing, interval_of
from mosbounds.inference.joint import Joint
from mosbounds.inference.run_noise import run_errors


class Mean:
    """``overlap`` is test by test. A ``correlation`` is that, or test by test by column."""

    def __init__(self, has: Mask, overlap: Floats) -> None:
        self.weights, self.overlap = has / has.sum(axis=0), overlap[..., None]

    def __call__(self, values: Floats) -> Floats:
        return (self.weights * np.where(self.weights > 0, values, 0)).sum(axis=0)

    def _parts(self, errors: Floats, correlation: Floats) -> Floats:
        """Each test's part of the mean's variance."""
        weighted = self.weights * (np.where(self.weights > 0, errors, 0) + 1e-100)
        return weighted * (correlation * weighted).sum(axis=1)

    def stderr(self, errors: Floats, correlation: Floats) -> Floats:
        variance = self._parts(errors, correlation).sum(axis=0)
        return np.sqrt(np.where(variance < 1e-190, 0, variance))

    def freedom(self, errors: Floats, correlation: Floats, freedoms: Floats) -> Floats:
        """Welch's, but what tests share adds none."""
        parts = np.abs(self._parts(errors, correlation))
        shares = parts / np.maximum(parts.sum(axis=0), 1e-300) / np.sqrt(freedoms)
        return 1 / np.maximum((shares * (self.overlap * shares).sum(axis=1)).sum(axis=0), 1e-6)

    def limits(self, unseen: Floats, constant_rmse: Floats) -> list[Floats]:
        """The allowance for unseen groups falls with the cube root of their effective number."""
        shrunk = self.stderr(unseen, self.overlap) ** (2 / 3) * self(unseen) ** (1 / 3)
        return [shrunk, np.exp(self(np.log(constant_rmse)))]


def _stacked(by_test: Sequence[Any]) -> Any:
    return type(by_test[0])(*np.stack(by_test, axis=1))


def estimates(joint: Joint, names: Sequence[str]) -> tuple[Floats, ...]:
    """Each candidate's value over the tests that have it, and the ends of its interval."""
    lead, columns = joint.tests[0], joint.positions(names)
    if len(joint.tests) == 1:
        return tuple(each[columns[0]] for each in lead.interval(lead.statistic.name))
    runs = [x.run_noise[lead.statistic.name] for x in joint.tests]
    standing = run_errors(runs, columns)[0].on_standing(_mean_standing(joint, columns))
    return standing.value, *interval_of(lead.statistic.link, standing, lead.method.level)


def _mean_standing(joint: Joint, columns: Ints) -> Standing:
    by_test = [
        x.method.standing(x.statistic, x[x.statistic.name][:, own], x.optimism[own])
        for x, own in zip(joint.tests, columns, strict=True)
    ]
    each, mean = _stacked(by_test), Mean(columns >= 0, joint.overlap)
    z, correlation = mean(each.z), joint.correlation(columns)
    return Standing(
        joint.tests[0].statistic.link.from_z(z),
        z,
        mean(each.flattery),
        mean.stderr(each.stderr, correlation),
        mean.stderr(each.least_stderr, mean.overlap),
        mean.freedom(each.stderr, correlation, each.group_freedom),
        *mean.limits(each.unseen, each.constant_rmse),
    )


def mean_contrast(
    joint: Joint, by_test: Sequence[Contrast], firsts: Ints, seconds: Ints
) -> Contrast:
    each, mean = _stacked(by_test), Mean((firsts >= 0) & (seconds >= 0), joint.overlap)
    middle, effect, link = mean(each.middle), mean(each.effect), joint.tests[0].statistic.link
    correlation = joint.correlation(firsts, seconds)
    return Contrast(
        link.from_z(middle + effect / 2),
        link.from_z(middle - effect / 2),
        middle,
        effect,
        mean(each.effect_bias),
        mean.stderr(each.effect_stderr, correlation),
        mean.stderr(each.larger_stderr, correlation),
        mean.stderr(each.first_stderr, joint.correlation(firsts)),
        mean.stderr(each.second_stderr, joint.correlation(seconds)),
        mean.freedom(each.effect_stderr, correlation, each.degrees_of_freedom),
        mean.freedom(each.effect_stderr, correlation, each.group_freedom),
        *mean.limits(each.unseen, each.constant_rmse),
    )
