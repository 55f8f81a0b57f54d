"""Intervals and p-values from resampled statistics. ``tests/calibration`` measures them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from mosbounds.base import Floats
from mosbounds.inference import constants
from mosbounds.inference.design import Design
from mosbounds.statistics.links import Link
from mosbounds.statistics.statistic import Statistic


class Spread(NamedTuple):
    """Standard errors by column, and how many groups really carry the jackknife's."""

    bootstrap: Floats
    larger: Floats  # of the bootstrap's and the jackknife's
    effective_groups: Floats


class Gain(NamedTuple):
    """``effect`` is the difference in z, and ``effect_bias`` the part that overfitting explains.

    The last two are the standard errors of each side's own z.
    """

    gain_low: Floats
    gain_high: Floats
    p_value: Floats
    effect: Floats
    effect_bias: Floats
    effect_stderr: Floats
    degrees_of_freedom: Floats
    first_stderr: Floats
    second_stderr: Floats


def deviations(values: Floats, probabilities: Floats | None) -> tuple[Floats, Floats]:
    """Centred values and their weights. A resample in which a value is undefined has none."""
    weights = np.isfinite(values) * (1.0 if probabilities is None else probabilities[:, None])
    weights /= np.maximum(weights.sum(axis=0), 1e-300)
    values = np.where(weights > 0, values, 0)
    return (values - (weights * values).sum(axis=0)) * (weights > 0), weights


def spread(z: Floats, design: Design) -> Spread:
    n = design.n_groups
    centred, weights = deviations(z[design.drawn], design.probabilities)
    bootstrap = np.sqrt((weights * centred**2).sum(axis=0) * n / (n - 1))
    squares = deviations(z[design.left_out], None)[0] ** 2
    total = squares.sum(axis=0)
    effective = np.where(total > 1e-24, total**2 / np.maximum((squares**2).sum(axis=0), 1e-300), n)
    return Spread(bootstrap, np.maximum(bootstrap, np.sqrt(total * (n - 1) / n)), effective)


def lead_range(effect: Floats, bias: Floats) -> tuple[Floats, Floats]:
    """The lesser and the greater of the leader's lead as observed, and with the bias taken out."""
    corrected = np.where(effect >= 0, effect - bias, bias - effect)
    return np.minimum(np.abs(effect), corrected), np.maximum(np.abs(effect), corrected)


def two_sided_p(lead: Floats, stderr: Floats, degrees_of_freedom: Floats | float) -> Floats:
    ratio = np.where(lead > 1e-10, lead / np.maximum(stderr, 1e-100), 0)
    return np.where(np.isnan(stderr), np.nan, 2 * stdtr(degrees_of_freedom, -ratio))


def gain_at(link: Link, middle: Floats, effect: Floats) -> Floats:
    """The gain between two predictors that lie ``effect`` apart in z, around ``middle``."""
    return link.sign * (link.from_z(middle + effect / 2) - link.from_z(middle - effect / 2))


def gain_ends(
    link: Link, middle: Floats, effect: Floats, bias: Floats, reaches: Floats
) -> list[Floats]:
    """The leader's least and greatest gain, on the confidence ellipse of its lead and the middle.

    A lead in z is worth more between two poor predictors, so the middle's error counts too.
    ``reaches`` are half-widths in z: the effect's, the first side's own, and the second's.
    """
    reach, first, second = reaches
    middle_reach = np.sqrt(np.maximum((first**2 + second**2) / 2 - reach**2 / 4, 0))
    covariance = np.where(effect >= 0, 1, -1) * (first**2 - second**2) / 2
    correlation = np.clip(covariance / np.maximum(reach * middle_reach, 1e-100), -1, 1)
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)[:, None]
    moves = np.minimum(middle_reach, constants.FARTHEST_MIDDLE) * np.cos(
        angles - np.arccos(correlation)
    )
    leads = (lead + reach * np.cos(angles) for lead in lead_range(effect, bias))
    least, most = (gain_at(link, middle + moves, each) for each in leads)
    return [least.min(axis=0), most.max(axis=0)]


def signed_ends(
    link: Link, ends: list[Floats], effect: Floats, sides: Floats, constant_rmse: float
) -> tuple[Floats, Floats]:
    """The first side's gain, from the leader's: at most a perfect predictor's on a useless one."""
    near, far = ends
    room = np.maximum(link.sign * (link.best - sides), abs(link.best - link.useless(constant_rmse)))
    low, high = np.where(effect >= 0, near, -far), np.where(effect >= 0, far, -near)
    return np.maximum(low, -room[0]), np.minimum(high, room[1])


@dataclass(frozen=True)
class Calibrated:
    """Student intervals in z from resampling whole groups, built for few of them.

    ``constant_rmse`` is the most that a mapping's error can be.
    """

    design: Design
    level: float
    constant_rmse: float

    def multiplier(self, degrees_of_freedom: Floats | float) -> Floats:
        return stdtrit(degrees_of_freedom, (1 + self.level) / 2)

    @property
    def _n_items(self) -> int:
        return len(self.design.group)

    @property
    def _unseen(self) -> float:
        n = self.design.n_groups
        return constants.UNSEEN_GROUP_ERROR / n ** (1 / 3) * np.sqrt(1 - n / self._n_items)

    def interval(
        self, statistic: Statistic, values: Floats, optimism: Floats | float = 0.0
    ) -> tuple[Floats, Floats]:
        """``optimism`` is that of the draws."""
        (z,), link = self._z(statistic, values), statistic.link
        stderr, k = spread(z, self.design).bootstrap, self.multiplier(self.design.n_groups - 1)
        # Resampling shows less where a curve bends to every resample, or a few items agree by luck.
        least = statistic.normal_error / np.sqrt(max(self._n_items - 3, 1))
        fair = z[0] - statistic.flattery(values[0], optimism)
        low = link.from_z(fair - k * np.maximum(np.hypot(stderr, self._unseen), least))
        high = link.from_z(z[0] + k * stderr)
        if link.sign < 0:
            low, high = high, np.minimum(low, link.useless(self.constant_rmse))
        return np.minimum(low, values[0]), np.maximum(high, values[0])

    def gain(self, statistic: Statistic, first: Floats, second: Floats, bias: Floats) -> Gain:
        """The interval excludes 0 exactly when the p-value is below 1 - level."""
        z, link, n = self._z(statistic, first, second), statistic.link, self.design.n_groups
        effect, middle = z[0, 0] - z[1, 0], z[:, 0].mean(axis=0)
        errors = spread(z[0] - z[1], self.design)
        # Few ranks can differ by the same in every resample.
        step = statistic.step(self._n_items) / link.slope(middle)
        stderr = np.maximum(errors.bootstrap, step * (effect != 0))
        effective = errors.effective_groups * (n - 1) / (n + 1)
        freedom = np.clip(
            constants.FREEDOM_PER_EFFECTIVE_GROUP * effective, constants.LEAST_FREEDOM, n - 1
        )
        k, size = self.multiplier(freedom), np.abs(first[0] - second[0])
        least, most = lead_range(effect, bias)
        near = gain_at(link, middle, least - k * stderr)
        far = gain_at(link, middle, most + k * np.maximum(errors.larger, stderr))
        widening = 2 * self.multiplier(min(n - 1, constants.STRETCH_FREEDOM)) * self._unseen
        far = size + np.hypot(
            far - size, size * np.expm1(np.minimum(widening, constants.LONGEST_STRETCH))
        )
        own = [spread(side, self.design).bootstrap for side in z]
        ends = gain_ends(link, middle, effect, bias, k * np.array([stderr, *own]))
        ends = [np.minimum.reduce([ends[0], near, size]), np.maximum(ends[1], far)]
        low, high = signed_ends(
            link, ends, effect, np.array([first[0], second[0]]), self.constant_rmse
        )
        return Gain(
            low, high, two_sided_p(least, stderr, freedom), effect, bias, stderr, freedom, *own
        )

    def _z(self, statistic: Statistic, *sides: Floats) -> Floats:
        """The sides share their limits, so a resample in which both are perfect shows no gain."""
        values = np.array(sides)
        if step := statistic.step(self._n_items):
            values = np.clip(values, step - 1, 1 - step)
        z, farthest = statistic.link.to_z(values), constants.FARTHEST_RESAMPLE
        return np.clip(z, z[:, 0].min(axis=0) - farthest, z[:, 0].max(axis=0) + farthest)


@dataclass(frozen=True)
class Percentile(Calibrated):
    """The usual percentile bootstrap. Over clips it is overconfident; it reproduces papers."""

    def interval(
        self, statistic: Statistic, values: Floats, optimism: Floats | float = 0.0
    ) -> tuple[Floats, Floats]:
        drawn = values[self.design.drawn]
        tails = [(1 - self.level) / 2, (1 + self.level) / 2]
        weights = deviations(drawn, self.design.probabilities)[1]
        drawn = np.where(weights > 0, drawn, values[0])
        low, high = np.quantile(drawn, tails, axis=0, weights=weights, method="inverted_cdf")
        return low, high

    def gain(self, statistic: Statistic, first: Floats, second: Floats, bias: Floats) -> Gain:
        gains = statistic.link.sign * (first - second)
        drawn = gains[self.design.drawn]
        weights = deviations(drawn, self.design.probabilities)[1]
        tail = np.minimum(
            (weights * (drawn <= 0)).sum(axis=0), (weights * (drawn >= 0)).sum(axis=0)
        )
        low, high = self.interval(statistic, gains)
        student = super().gain(statistic, first, second, np.zeros(len(bias)))
        return student._replace(gain_low=low, gain_high=high, p_value=np.minimum(2 * tail, 1))


INTERVALS = {"calibrated": Calibrated, "clip_percentile": Percentile}
