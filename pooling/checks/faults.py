"""The marks that wrongly paired frames leave in the per-frame scores of a source's encodes.

A frame that meets the wrong reference frame scores what the motion between them allows, however
well it was encoded. So the best encode falls, and the encodes draw together. Hard content instead
costs the poor encodes most, and packet loss hits one clip and ends at a key frame.

Here higher scores are better, and positions count samples. The thresholds are shares of the
*spread*, the distance between a source's best and worst encode, so they hold in any metric's units.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.ndimage import grey_closing, median_filter

from mosbounds.base import Floats

FEWEST_SAMPLES = 12

# Frames that collapse and recover
LONGEST_DIP = 4  # samples; a stall lasts longer
_LEAST_DIP = 0.35  # of the spread
_DIP_OVER_USUAL = 5  # times the usual dip, which is large in the saw-tooth of a reduced frame rate
_DIP_OVER_WORST = 2  # times the worst encode's dip at that frame
_SHARE_OF_GOOD = 0.25  # of the better half of the encodes, that must dip at one frame
_MOST_RANGE_KEPT = 0.5  # of the range of their scores, as they draw together
_LONGEST_GAP = 0.5  # seconds, between the dips of one stretch

# A fall that never recovers
_LEVEL_WINDOW = 0.5  # seconds, over which the level before and after a frame is a median
_LEAST_FALL_OF_ALL = 0.5  # of the spread before it, which must itself fall by that much
_SHARE_SHOWING = 0.25  # of the time after a fall, in which it must show
_LEAST_FALL_OF_ONE = 0.3  # of the spread
_LEAST_FALL_WITH_LOST_FRAMES = 0.1
_FALL_OVER_JITTER = 3  # times the median change from one frame to the next
_SETTLING = 1.5  # seconds, in which an encoder's rate control may still come down from its start
_LONGEST_KEY_INTERVAL = 7.5  # seconds; packet loss and its traces end sooner
_LEAST_SHARE_ALONE = 0.4  # of a clip with no siblings, that a fall must last otherwise
_MOST_LOST_FRAMES = 5
_FOLLOWS = 0.6  # the correlation of a clip that moves with its siblings

# Low and flat, or short
_WORST_SHARE = 0.4  # of the frames; a wrong pairing does not show where the content stands still
_LEAST_SAW_TOOTH = 0.5  # of the spread
_SHARE_IN_SAW_TOOTH = 0.15  # of the frames; half are repeats, but they show only in motion
_SHORT = 0.8  # of the siblings' length
_SAME_LENGTH = 0.97


class Fault(NamedTuple):
    """The samples from ``start`` up to ``stop``, and a score as it was before and within them."""

    start: int
    stop: int
    before: float
    within: float


class Level(NamedTuple):
    """A source's best score and its spread, in the frames where the best score is lowest.

    ``spread`` is between the encodes' means, and ``lead`` is how far the best usually lies
    above the second best within a frame.
    """

    best: float
    spread: float
    lead: float


@dataclass(frozen=True, eq=False)
class Encodes:
    """One source's clips at one rate of samples a second, as clip by sample, cut to one length."""

    scores: Floats
    rate: float

    @cached_property
    def best(self) -> Floats:
        return self.scores.max(axis=0)

    @cached_property
    def spread(self) -> Floats:
        return self.best - self.scores.min(axis=0)

    @cached_property
    def usual_spread(self) -> float:
        return float(np.median(self.spread))

    @cached_property
    def ranked(self) -> Floats:
        """The scores with the best clip first."""
        return self.scores[np.argsort(-self.scores.mean(axis=1))]

    def level(self) -> Level:
        """Measure the level before any lasting fall, which is a finding of its own."""
        scores = self.scores[:, : self.fall.start if self.fall else None]
        if self.has_saw_tooth:  # only the frames that are not repeats show the encodes' quality
            scores = scores + _dips(scores)
        best = scores.max(axis=0)
        worst = scores[:, best <= np.quantile(best, _WORST_SHARE)]
        means = worst.mean(axis=1)
        second, first = worst[np.argsort(means)[-2:]]
        return Level(
            float(means.max()), float(np.ptp(means)), float(np.median(np.abs(first - second)))
        )

    @cached_property
    def has_saw_tooth(self) -> bool:
        """Whether even the best encode dips all the time, as under a reduced frame rate."""
        (depth,) = _dips(self.ranked[:1])
        peaks = self.scores + _dips(self.scores)
        is_deep = depth > _LEAST_SAW_TOOTH * np.median(np.ptp(peaks, axis=0))
        return bool(is_deep.mean() > _SHARE_IN_SAW_TOOTH)

    @property
    def move_together(self) -> bool:
        """Whether the two best rise and fall together, as they must against a wrong reference."""
        return _correlation(self.ranked[0], self.ranked[1]) >= _FOLLOWS

    @cached_property
    def collapses(self) -> list[Fault]:
        return [] if self.has_saw_tooth else list(_collapses(self))

    @cached_property
    def fall(self) -> Fault | None:
        """The first fall of them all: at one frame, or in a collapse from which none recovers."""
        falls = [
            x._replace(stop=len(self.best))
            for x in self.collapses
            if self.are_closer_than_ever(x.start, x.stop)
        ]
        return min(filter(None, [_fall_of_all(self), *falls]), default=None)

    def are_closer_than_ever(self, start: int, stop: int) -> bool:
        """Tell whether, for much of the time after a stretch, the spread is far below any before.

        It need not be all the time, since wrong pairs score well where the content is still.
        """
        window = _window(self.rate)
        if start < window or stop > len(self.best) - window:
            return False
        limit = (1 - _LEAST_FALL_OF_ALL) * self._least_spread_so_far[start - window // 2 - 1]
        if np.searchsorted(self._sorted_spread, limit) < _SHARE_SHOWING * (len(self.best) - stop):
            return False  # a quick answer, since a film has thousands of cuts
        return bool((self.spread[stop:] < limit).mean() >= _SHARE_SHOWING)

    @cached_property
    def _least_spread_so_far(self) -> Floats:
        return np.minimum.accumulate(median_filter(self.spread, _window(self.rate), mode="mirror"))

    @cached_property
    def _sorted_spread(self) -> Floats:
        return np.sort(self.spread)


def _window(rate: float) -> int:
    """Return an odd number of samples."""
    return max(round(_LEVEL_WINDOW * rate) // 2 * 2 + 1, 3)


def _dips(scores: Floats) -> Floats:
    """Return how far each sample lies below the level on both sides, in a dip of a few samples."""
    return grey_closing(scores, (1, LONGEST_DIP + 1), mode="mirror") - scores


def _collapses(encodes: Encodes) -> Iterator[Fault]:
    """Find the stretches in which single frames collapse in several good encodes, and recover.

    It need not be all of them, since containers round their time stamps differently.
    """
    good = encodes.ranked[: max(len(encodes.scores) // 2, 2)]
    depth = _dips(good)
    usual_dip = np.quantile(depth, 0.75, axis=1, keepdims=True)
    least = np.maximum(_LEAST_DIP * encodes.usual_spread, _DIP_OVER_USUAL * usual_dip) + 1e-9
    if len(encodes.scores) > 2:  # a frame that is merely hard costs the worst encode as much
        depth = np.where(depth > _DIP_OVER_WORST * _dips(encodes.ranked[-1:]), depth, 0)
    # One clip's dip alone would be its own packet loss.
    enough = max(_SHARE_OF_GOOD * len(good), 2)
    is_dipping = (depth >= least / 2).sum(axis=0) >= enough
    dipping = np.flatnonzero(is_dipping)
    gaps = np.flatnonzero(np.diff(dipping) > _LONGEST_GAP * encodes.rate)
    for stretch in np.split(dipping, gaps + 1):
        settled = stretch[stretch > LONGEST_DIP]  # encoders save bits just after their first frame
        if any(_is_collapse(good[:, i], depth[:, i], least[:, 0], enough) for i in settled):
            start, stop = int(stretch[0]), int(stretch[-1]) + 1
            clip, sample = np.unravel_index(
                depth[:, start:stop].argmax(), (len(good), stop - start)
            )
            within = float(good[clip, start + sample])
            yield Fault(start, stop, within + float(depth[clip, start + sample]), within)


def _is_collapse(scores: Floats, depth: Floats, least: Floats, enough: float) -> bool:
    """Tell whether enough encodes dip deeply at one frame, a best one too, and draw together.

    The encodes come best first. At a frame that is merely hard, they would move apart.
    """
    is_deep = depth >= least
    n_best = max(len(scores) // 5, 2)
    if is_deep.sum() < enough or not is_deep[:n_best].any():
        return False
    return bool(np.ptp(scores[is_deep]) <= _MOST_RANGE_KEPT * np.ptp((scores + depth)[is_deep]))


class _Steps(NamedTuple):
    """At each sample, the level before and after it, and the size of any abrupt fall or rise."""

    before: Floats
    after: Floats
    fall: Floats
    rise: Floats

    @classmethod
    def of(cls, scores: Floats, rate: float) -> "_Steps":
        window = _window(rate)
        level = median_filter(scores, window, mode="mirror")
        samples, half = np.arange(len(scores)), window // 2
        before = level[np.maximum(samples - half - 1, 0)]
        after = level[np.minimum(samples + half, len(scores) - 1)]
        # A step is abrupt as far as one frame makes half of it. Content changes more slowly.
        jump = 2 * np.diff(scores, prepend=scores[0])
        return cls(
            before, after, np.minimum(before - after, -jump), np.minimum(after - before, jump)
        )

    def falls(self, least: Floats | float, rate: float) -> list[int]:
        """List the falls of at least this size that have a level on either side."""
        window, found = _window(rate), np.flatnonzero(self.fall >= least)
        return found[(window // 2 < found) & (found <= len(self.fall) - window)].tolist()

    def lasting_falls(self, least: Floats | float, rate: float) -> Iterator[int]:
        """Yield the falls after which there is no abrupt recovery.

        A slow one does not count, since wrong pairs score well again where the content is still.
        """
        greatest_rise_from = np.maximum.accumulate(np.maximum(self.rise, 0)[::-1])[::-1]
        for sample in self.falls(least, rate):
            if greatest_rise_from[sample + 1] < self.fall[sample] / 2:
                yield sample

    def fault_at(self, sample: int) -> Fault:
        return Fault(sample, len(self.fall), float(self.before[sample]), float(self.after[sample]))


def _jitter(scores: Floats) -> float:
    return float(np.median(np.abs(np.diff(scores)))) + 1e-9


def _fall_of_all(encodes: Encodes) -> Fault | None:
    """Find a frame at which the two best encodes fall, and from which all stay close together."""
    spread = _Steps.of(encodes.spread, encodes.rate)
    least = np.maximum(
        _LEAST_FALL_OF_ALL * spread.before, _FALL_OVER_JITTER * _jitter(encodes.best)
    )
    lasting = set(spread.lasting_falls(least, encodes.rate))
    best, second = (_Steps.of(scores, encodes.rate) for scores in encodes.ranked[:2])
    for sample in spread.falls(least, encodes.rate):
        settled = sample + round(_SETTLING * encodes.rate)
        if sample not in lasting and not encodes.are_closer_than_ever(sample, settled):
            continue
        has_fallen = best.fall[sample] >= spread.fall[sample] / 2
        is_shared = second.fall[sample] >= best.fall[sample] / 4
        if has_fallen and is_shared and encodes.move_together:
            return best.fault_at(sample)
    return None


def fall_of_one(encodes: Encodes, clip: int, n_lost_frames: int) -> Fault | None:
    """Find a frame from which one encode stays below its place among its siblings.

    ``n_lost_frames`` is by how many its log is shorter than theirs. Packet loss near the end looks
    the same, so the fall needs further evidence: lost frames, or more time than such a loss lasts.
    A clip that moved with its siblings before the fall, and no longer does, needs less time.
    """
    scores, rate = encodes.scores[clip], encodes.rate
    has_lost_frames = 0 < n_lost_frames <= _MOST_LOST_FRAMES
    share = _LEAST_FALL_WITH_LOST_FRAMES if has_lost_frames else _LEAST_FALL_OF_ONE
    greatest_drop = np.max(scores[:-1] - scores[1:])
    least = share * encodes.usual_spread
    if 2 * greatest_drop < least:
        return None
    own = _Steps.of(scores, rate)
    least = max(least, _FALL_OVER_JITTER * _jitter(scores))
    lasting = set(own.lasting_falls(least, rate))
    falls = own.falls(least, rate) if has_lost_frames else sorted(lasting)
    if not falls:
        return None
    siblings = np.delete(encodes.scores, clip, axis=0)
    theirs = np.median(siblings, axis=0)
    of_siblings = _Steps.of(theirs, rate)
    # Early on, a fall may only be the rate control settling, so any later one is likelier.
    for sample in sorted(falls, key=lambda sample: sample < _SETTLING * rate):
        is_own = of_siblings.before[sample] - of_siblings.after[sample] < own.fall[sample] / 3
        if not is_own or _switches_to_a_sibling(scores[sample:], siblings[:, sample:]):
            continue
        if has_lost_frames:
            lead = own.before - of_siblings.before
            is_behind = lead[sample:] < lead[: sample + 1].min() - own.fall[sample] / 3
            if sample in lasting or is_behind.mean() >= _SHARE_SHOWING:
                return own.fault_at(sample)
            continue
        before, after = (
            _correlation(np.diff(scores[part]), np.diff(theirs[part]))
            for part in (slice(sample), slice(sample, None))
        )
        is_related = max(before, _correlation(scores[:sample], theirs[:sample])) >= _FOLLOWS
        needed = _LONGEST_KEY_INTERVAL / (2 if before >= _FOLLOWS > after else 1)
        if is_related and len(scores) - sample >= needed * rate and sample >= _SETTLING * rate:
            return own.fault_at(sample)
    return None


def _switches_to_a_sibling(scores: Floats, siblings: Floats) -> bool:
    """Tell whether the scores are another encode's, as after adaptive streaming has switched."""
    distances = np.median(np.abs(siblings - scores), axis=1)
    return bool(distances.min() < _jitter(siblings[distances.argmin()]) / 2)


def fall_of_lone_clip(scores: Floats, rate: float, usual_spread: float) -> Fault | None:
    """Find a fall in a clip with no siblings: all its level after it lies well below that before.

    ``usual_spread`` is the metric's, or 0 if that is not known.
    """
    least = max(_LEAST_FALL_OF_ONE * usual_spread, 3 * _FALL_OVER_JITTER * _jitter(scores))
    if 2 * np.max(scores[:-1] - scores[1:]) < least:
        return None
    steps, window = _Steps.of(scores, rate), _window(rate)
    for sample in steps.lasting_falls(least, rate):
        n_after = len(scores) - sample
        is_long = n_after >= _LONGEST_KEY_INTERVAL * rate or (
            usual_spread > 0 and n_after >= _LEAST_SHARE_ALONE * len(scores)
        )
        lowest_before = steps.before[min(window, sample) : sample + 1].min()
        if (
            sample >= _SETTLING * rate
            and is_long
            and lowest_before - steps.after[sample:].max() >= least / 2
        ):
            return steps.fault_at(sample)
    return None


def _correlation(x: Floats, y: Floats) -> float:
    x, y = x - x.mean(), y - y.mean()
    return float(x @ y / max(np.linalg.norm(x) * np.linalg.norm(y), 1e-100))


def is_same_length(n_samples: int, longer: int) -> bool:
    return n_samples >= min(_SAME_LENGTH * longer, longer - _MOST_LOST_FRAMES)


def is_cut_short(scores: Floats, share: float, theirs: Floats) -> bool:
    """Tell whether a log, with this share of its siblings' length, ends well before theirs.

    A log of a reduced frame rate may only have fewer frames. Its scores then follow the siblings'
    whole length, and not their beginning.
    """
    if share >= _SHORT:
        return False
    if len(scores) < FEWEST_SAMPLES:
        return True
    times = np.linspace(0, 1, len(scores))
    beginning, whole = (
        _correlation(scores, np.interp(times * part, np.linspace(0, 1, len(theirs)), theirs))
        for part in (share, 1)
    )
    return whole < max(beginning, _FOLLOWS)
