"""Intervals and p-values from resampled statistics. ``tests/calibration`` measures them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from mosbounds.evaluation.resampling import Resamples
from mosbounds.evaluation.statistics import flattery, from_z, half_swap, merit, to_z
from pooling.arrays import Floats

# A few groups usually miss the rare hard one, and then look both better and steadier than new
# content is. This standard error, in z, allows for it. It falls as groups^(-1/3), the rate at
# which a mean of heavy-tailed squared errors settles.
UNSEEN_GROUP_ERROR = 0.28
# The standard error in z of N independent, normal items, times sqrt(N - 3). Resampling shows less
# where a curve bends to every resample, or where a few items happen to agree perfectly.
NORMAL_THEORY_ERROR = {"plcc": 1.0, "srcc": 1.0, "krcc": 0.66, "rmse": 0.71}
# A resample of two or three items can agree perfectly; its z must not swamp the rest.
FARTHEST_RESAMPLE = 3
# How far, in z, a gain's interval lets the pair's middle move. Only a few groups leave it less sure
# than this, and UNSEEN_GROUP_ERROR already allows for them.
FARTHEST_MIDDLE = 0.25


class Spread(NamedTuple):
    """Standard errors by column, and how many groups really carry the jackknife's."""

    bootstrap: Floats
    larger: Floats  # of the bootstrap's and the jackknife's
    effective_groups: Floats


class Gain(NamedTuple):
    """``effect`` is the difference in z, and ``effect_bias`` the part that overfitting explains.

    ``own_stderr`` is that of the first predictor's z alone.
    """

    gain_low: Floats
    gain_high: Floats
    p_value: Floats
    effect: Floats
    effect_bias: Floats
    effect_stderr: Floats
    degrees_of_freedom: Floats
    own_stderr: Floats


def deviations(values: Floats, probabilities: Floats | None) -> tuple[Floats, Floats]:
    """Centred values and their weights. A resample in which a value is undefined has none."""
    weights = np.isfinite(values) * (1.0 if probabilities is None else probabilities[:, None])
    weights /= np.maximum(weights.sum(axis=0), 1e-300)
    values = np.where(weights > 0, values, 0)
    return (values - (weights * values).sum(axis=0)) * (weights > 0), weights


def spread(z: Floats, resamples: Resamples) -> Spread:
    n = resamples.n_groups
    centred, weights = deviations(z[resamples.drawn], resamples.probabilities)
    bootstrap = np.sqrt((weights * centred**2).sum(axis=0) * n / (n - 1))
    squares = deviations(z[resamples.left_out], None)[0] ** 2
    total = squares.sum(axis=0)
    effective = np.where(total > 1e-24, total**2 / np.maximum((squares**2).sum(axis=0), 1e-300), n)
    return Spread(bootstrap, np.maximum(bootstrap, np.sqrt(total * (n - 1) / n)), effective)


def lead_range(effect: Floats, bias: Floats) -> tuple[Floats, Floats]:
    """The lesser and the greater of the leader's lead as observed, and with the bias taken out."""
    corrected = np.where(effect >= 0, effect - bias, bias - effect)
    return np.minimum(np.abs(effect), corrected), np.maximum(np.abs(effect), corrected)


def two_sided_p(lead: Floats, stderr: Floats, degrees_of_freedom: Floats) -> Floats:
    ratio = np.where(lead > 1e-10, lead / np.maximum(stderr, 1e-100), 0)
    return 2 * stdtr(degrees_of_freedom, -ratio)


def gain_at(statistic: str, middle: Floats, effect: Floats) -> Floats:
    """The gain between two predictors that lie ``effect`` apart in z, around ``middle``."""
    return merit(
        statistic, from_z(statistic, middle + effect / 2) - from_z(statistic, middle - effect / 2)
    )


def gain_ends(
    statistic: str,
    middle: Floats,
    leads: tuple[Floats, Floats],
    reach: Floats,
    leader_reach: Floats,
    other_reach: Floats,
) -> tuple[Floats, Floats]:
    """The leader's least and greatest gain, on the confidence ellipse of its lead and the middle.

    A lead in z is worth more between two poor predictors, so the middle's error counts too.
    Reaches are half-widths in z: the lead's, and each side's own.
    """
    middle_reach = np.sqrt(np.maximum((leader_reach**2 + other_reach**2) / 2 - reach**2 / 4, 0))
    covariance = (leader_reach**2 - other_reach**2) / 2
    correlation = np.clip(covariance / np.maximum(reach * middle_reach, 1e-100), -1, 1)
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)[:, None]
    moves = np.minimum(middle_reach, FARTHEST_MIDDLE) * np.cos(angles - np.arccos(correlation))
    least, most = (
        gain_at(statistic, middle + moves, lead + reach * np.cos(angles)) for lead in leads
    )
    return least.min(axis=0), most.max(axis=0)


def largest_gain(statistic: str, over: Floats, worst_rmse: float) -> Floats:
    """What a perfect predictor could gain on one that scored ``over``, were that one useless."""
    return np.maximum(over, worst_rmse) if statistic == "rmse" else 1 - np.minimum(over, 0)


@dataclass(frozen=True)
class Calibrated:
    """Student intervals in z from resampling whole groups, built for few of them.

    ``optimism`` is that of :meth:`Predictors.optimism`; held-out scores have none.
    """

    resamples: Resamples
    level: float
    worst_rmse: float

    def multiplier(self, degrees_of_freedom: Floats | float) -> Floats:
        return stdtrit(degrees_of_freedom, (1 + self.level) / 2)

    @property
    def _n_items(self) -> int:
        return len(self.resamples.group)

    @property
    def _unseen(self) -> float:
        n_groups = self.resamples.n_groups
        return UNSEEN_GROUP_ERROR / n_groups ** (1 / 3) * np.sqrt(1 - n_groups / self._n_items)

    def interval(
        self, statistic: str, values: Floats, optimism: Floats | float = 0.0
    ) -> tuple[Floats, Floats]:
        (z,) = self._z(statistic, values)
        stderr = spread(z, self.resamples).bootstrap
        k = self.multiplier(self.resamples.n_groups - 1)
        least = NORMAL_THEORY_ERROR[statistic] / np.sqrt(max(self._n_items - 3, 1))
        fair = z[0] - flattery(statistic, values[0], optimism)
        worse = from_z(statistic, fair - k * np.maximum(np.hypot(stderr, self._unseen), least))
        better = from_z(statistic, z[0] + k * stderr)
        low, high = worse, better
        if statistic == "rmse":
            low, high = better, np.minimum(worse, self.worst_rmse)
        return np.minimum(low, values[0]), np.maximum(high, values[0])

    def gain(self, statistic: str, first: Floats, second: Floats, bias: Floats) -> Gain:
        """The interval excludes 0 exactly when the p-value is below 1 - level."""
        z_first, z_second = self._z(statistic, first, second)
        effect, middle = z_first[0] - z_second[0], (z_first[0] + z_second[0]) / 2
        errors, n = spread(z_first - z_second, self.resamples), self.resamples.n_groups
        stderr = errors.bootstrap
        if statistic in ("srcc", "krcc"):  # few ranks can differ by the same in every resample
            step = half_swap(statistic, self._n_items) * np.cosh(middle) ** 2
            stderr = np.maximum(stderr, step * (effect != 0))
        # Fewer degrees of freedom when a few groups carry the variance.
        freedom = np.clip(1.7 * errors.effective_groups * (n - 1) / (n + 1), min(7, n - 1), n - 1)
        k, size = self.multiplier(freedom), np.abs(merit(statistic, first[0] - second[0]))
        least, most = lead_range(effect, bias)
        near = gain_at(statistic, middle, least - k * stderr)
        far = gain_at(statistic, middle, most + k * np.maximum(errors.larger, stderr))
        # An unseen hard group would also stretch the gap between the two. Heavy tails make that
        # estimate slow to improve, so its multiplier stays at that of six groups.
        stretch = size * np.expm1(np.minimum(2 * self.multiplier(min(n - 1, 5)) * self._unseen, 3))
        own = np.array([spread(z, self.resamples).bootstrap for z in (z_first, z_second)])
        leader, other = k * np.where(effect >= 0, own, own[::-1])
        ends = gain_ends(statistic, middle, (least, most), k * stderr, leader, other)
        near = np.minimum.reduce([ends[0], near, size])
        far = np.maximum(ends[1], size + np.hypot(far - size, stretch))
        low, high = np.where(effect >= 0, near, -far), np.where(effect >= 0, far, -near)
        low = np.maximum(low, -largest_gain(statistic, first[0], self.worst_rmse))
        high = np.minimum(high, largest_gain(statistic, second[0], self.worst_rmse))
        p_value = two_sided_p(least, stderr, freedom)
        return Gain(low, high, p_value, effect, bias, stderr, freedom, own[0])

    def _z(self, statistic: str, *sides: Floats) -> Floats:
        """The sides share their limits, so a resample in which both are perfect shows no gain."""
        values = np.array(sides)
        if statistic in ("srcc", "krcc"):
            most = 1 - half_swap(statistic, self._n_items)
            values = np.clip(values, -most, most)
        z = to_z(statistic, values)
        observed = z[:, 0]
        return np.clip(
            z, observed.min(axis=0) - FARTHEST_RESAMPLE, observed.max(axis=0) + FARTHEST_RESAMPLE
        )


@dataclass(frozen=True)
class Percentile(Calibrated):
    """The usual percentile bootstrap. Over clips it is overconfident; it reproduces papers."""

    def interval(
        self, statistic: str, values: Floats, optimism: Floats | float = 0.0
    ) -> tuple[Floats, Floats]:
        drawn = values[self.resamples.drawn]
        tails = [(1 - self.level) / 2, (1 + self.level) / 2]
        weights = deviations(drawn, self.resamples.probabilities)[1]
        drawn = np.where(weights > 0, drawn, values[0])
        low, high = np.quantile(drawn, tails, axis=0, weights=weights, method="inverted_cdf")
        return low, high

    def gain(self, statistic: str, first: Floats, second: Floats, bias: Floats) -> Gain:
        gains = merit(statistic, first - second)
        drawn = gains[self.resamples.drawn]
        weights = deviations(drawn, self.resamples.probabilities)[1]
        tail = np.minimum(
            (weights * (drawn <= 0)).sum(axis=0), (weights * (drawn >= 0)).sum(axis=0)
        )
        low, high = self.interval(statistic, gains)
        student = super().gain(statistic, first, second, np.zeros(len(bias)))
        return student._replace(gain_low=low, gain_high=high, p_value=np.minimum(2 * tail, 1))


INTERVALS = {"calibrated": Calibrated, "clip_percentile": Percentile}
