"""Intervals and p-values from resampled statistics. ``tests/calibration`` measures them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from mosbounds.base import Floats, Mask
from mosbounds.inference import constants
from mosbounds.inference.design import Design
from mosbounds.inference.spread import deviations, spread
from mosbounds.statistics.links import Link
from mosbounds.statistics.statistic import Statistic


class Standing(NamedTuple):
    """What each predictor's interval follows from, in one test or over several. Errors are in z."""

    value: Floats
    z: Floats
    flattery: Floats
    stderr: Floats
    least_stderr: Floats
    group_freedom: Floats
    unseen: Floats
    constant_rmse: Floats


class Contrast(NamedTuple):
    """The same for each pair. ``effect`` is their difference in z, around ``middle``, and
    ``effect_bias`` the part that overfitting explains.
    """

    first_value: Floats
    second_value: Floats
    middle: Floats
    effect: Floats
    effect_bias: Floats
    effect_stderr: Floats
    larger_stderr: Floats
    first_stderr: Floats
    second_stderr: Floats
    degrees_of_freedom: Floats
    group_freedom: Floats
    unseen: Floats
    constant_rmse: Floats


class Gain(NamedTuple):
    gain_low: Floats
    gain_high: Floats
    p_value: Floats


class Extra(NamedTuple):
    """An error that resampling the sources cannot show."""

    stderr: Floats
    freedom: Floats

    def added_to(self, stderr: Floats, freedom: Floats) -> tuple[Floats, Floats]:
        """With Satterthwaite's degrees of freedom."""
        total = np.hypot(stderr, self.stderr)
        share = (self.stderr / np.maximum(total, 1e-100)) ** 2
        joined = 1 / np.maximum((1 - share) ** 2 / freedom + share**2 / self.freedom, 1e-9)
        return total, np.where(self.stderr > 0, joined, freedom)

    def on_standing(self, own: Standing) -> Standing:
        stderr, freedom = self.added_to(own.stderr, own.group_freedom)
        return own._replace(stderr=stderr, group_freedom=np.minimum(freedom, own.group_freedom))

    def on_contrast(self, pair: Contrast, first: "Extra", second: "Extra") -> Contrast:
        stderr, freedom = self.added_to(pair.effect_stderr, pair.degrees_of_freedom)
        return pair._replace(
            effect_stderr=stderr,
            degrees_of_freedom=freedom,
            larger_stderr=np.hypot(pair.larger_stderr, self.stderr),
            first_stderr=np.hypot(pair.first_stderr, first.stderr),
            second_stderr=np.hypot(pair.second_stderr, second.stderr),
        )


def multiplier(degrees_of_freedom: Floats | float, level: float) -> Floats:
    return stdtrit(degrees_of_freedom, (1 + level) / 2)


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


def interval_of(link: Link, own: Standing, level: float) -> tuple[Floats, Floats]:
    k, below = multiplier(own.group_freedom, level), np.hypot(own.stderr, own.unseen)
    low = link.from_z(own.z - own.flattery - k * np.maximum(below, own.least_stderr))
    high = link.from_z(own.z + k * own.stderr)
    if link.sign < 0:
        low, high = high, np.minimum(low, link.useless(own.constant_rmse))
    return np.minimum(low, own.value), np.maximum(high, own.value)


def gain_of(link: Link, pair: Contrast, level: float) -> Gain:
    """The interval excludes 0 exactly when the p-value is below 1 - level."""
    k, stderr, middle = multiplier(pair.degrees_of_freedom, level), pair.effect_stderr, pair.middle
    size = np.abs(pair.first_value - pair.second_value)
    least, most = lead_range(pair.effect, pair.effect_bias)
    near = gain_at(link, middle, least - k * stderr)
    far = gain_at(link, middle, most + k * np.maximum(pair.larger_stderr, stderr))
    stretch = 2 * pair.unseen
    stretch *= multiplier(np.minimum(pair.group_freedom, constants.STRETCH_FREEDOM), level)
    far = size + np.hypot(
        far - size, size * np.expm1(np.minimum(stretch, constants.LONGEST_STRETCH))
    )
    reaches = k * np.array([stderr, pair.first_stderr, pair.second_stderr])
    ends = gain_ends(link, middle, pair.effect, pair.effect_bias, reaches)
    low, high = _signed(
        link, pair, np.minimum.reduce([ends[0], near, size]), np.maximum(ends[1], far)
    )
    return Gain(low, high, two_sided_p(least, stderr, pair.degrees_of_freedom))


def _signed(link: Link, pair: Contrast, near: Floats, far: Floats) -> tuple[Floats, Floats]:
    """The first side's gain, from the leader's: at most a perfect predictor's on a useless one."""
    sides, leads = np.array([pair.first_value, pair.second_value]), pair.effect >= 0
    room = np.abs(link.best - link.useless(pair.constant_rmse))
    room = np.maximum(link.sign * (link.best - sides), room)
    low, high = np.where(leads, near, -far), np.where(leads, far, -near)
    return np.maximum(low, -room[0]), np.minimum(high, room[1])


@dataclass(frozen=True)
class Calibrated:
    """Student intervals in z from resampling whole groups, built for few of them.

    ``constant_rmse`` is the most that a mapping's error can be.
    """

    design: Design
    level: float
    constant_rmse: float

    @property
    def _n_items(self) -> int:
        return len(self.design.group)

    def _limits(self, statistic: Statistic, z: Floats) -> list[Floats]:
        n = min(part.n_groups for part in self.design.parts)
        unseen = constants.UNSEEN_GROUP_ERROR / n ** (1 / 3) * np.sqrt(1 - n / self._n_items)
        # A weak predictor's z falls in proportion to itself.
        sensitivity = np.minimum(statistic.sensitivity, np.fmax(z, 1))
        return [unseen * sensitivity, np.full(len(z), self.constant_rmse)]

    def standing(self, statistic: Statistic, values: Floats, optimism: Floats | float) -> Standing:
        """``optimism`` is that of the draws."""
        (z,), n = self.z(statistic, values), values.shape[1]
        errors, flattery = spread(z, self.design), statistic.flattery(values[0], optimism)
        # Resampling shows less where a curve bends to every resample, or a few items agree by luck.
        least = np.full(n, statistic.normal_error / np.sqrt(max(self._n_items - 3, 1)))
        unsure = errors.bootstrap, least, errors.group_freedom
        return Standing(values[0], z[0], flattery, *unsure, *self._limits(statistic, z[0]))

    def contrast(
        self, statistic: Statistic, first: Floats, second: Floats, bias: Floats, differs: Mask
    ) -> Contrast:
        z = self.z(statistic, first, second)
        effect, middle = z[0, 0] - z[1, 0], z[:, 0].mean(axis=0)
        errors = spread(z[0] - z[1], self.design)
        # Few ranks can differ by the same in every resample, and two can be perfect by luck.
        step = statistic.step(self._n_items)
        is_open = (effect != 0) | (differs & (first[0] >= 1 - step))
        stderr = np.maximum(errors.bootstrap, step / statistic.link.slope(middle) * is_open)
        own = [spread(side, self.design).bootstrap for side in z]
        unsure = [stderr, errors.larger, *own, errors.freedom, errors.group_freedom]
        return Contrast(
            first[0], second[0], middle, effect, bias, *unsure, *self._limits(statistic, middle)
        )

    def interval(
        self,
        statistic: Statistic,
        values: Floats,
        optimism: Floats | float = 0.0,
        extra: Extra | None = None,
    ) -> tuple[Floats, Floats]:
        own = self.standing(statistic, values, optimism)
        return interval_of(statistic.link, extra.on_standing(own) if extra else own, self.level)

    def gain(self, statistic: Statistic, pair: Contrast, first: Floats, second: Floats) -> Gain:
        return gain_of(statistic.link, pair, self.level)

    def z(self, statistic: Statistic, *sides: Floats) -> Floats:
        """The sides share their limits, so a resample in which both are perfect shows no gain."""
        values = np.array(sides)
        if step := statistic.step(self._n_items):
            values = statistic.link.inside(values, step)
        z, farthest = statistic.link.to_z(values), constants.FARTHEST_RESAMPLE
        return np.clip(z, z[:, 0].min(axis=0) - farthest, z[:, 0].max(axis=0) + farthest)


@dataclass(frozen=True)
class Percentile(Calibrated):
    """The usual percentile bootstrap. Over clips it is overconfident; it reproduces papers."""

    def interval(
        self,
        statistic: Statistic,
        values: Floats,
        optimism: Floats | float = 0.0,
        extra: Extra | None = None,
    ) -> tuple[Floats, Floats]:
        drawn = values[self.design.drawn]
        tails = [(1 - self.level) / 2, (1 + self.level) / 2]
        weights = deviations(drawn, self.design.probabilities)[1]
        drawn = np.where(weights > 0, drawn, values[0])
        low, high = np.quantile(drawn, tails, axis=0, weights=weights, method="inverted_cdf")
        return low, high

    def contrast(
        self, statistic: Statistic, first: Floats, second: Floats, bias: Floats, differs: Mask
    ) -> Contrast:
        return super().contrast(statistic, first, second, np.zeros(len(bias)), differs)

    def gain(self, statistic: Statistic, pair: Contrast, first: Floats, second: Floats) -> Gain:
        gains = statistic.link.sign * (first - second)
        drawn = gains[self.design.drawn]
        weights = deviations(drawn, self.design.probabilities)[1]
        tail = np.minimum(
            (weights * (drawn <= 0)).sum(axis=0), (weights * (drawn >= 0)).sum(axis=0)
        )
        return Gain(*self.interval(statistic, gains), np.minimum(2 * tail, 1))


INTERVALS = {"calibrated": Calibrated, "clip_percentile": Percentile}
