"""Rules learned from MOS: a CNAN kernel and a blend of rules, both held toward the mean."""

from collections.abc import Callable
from functools import partial
from itertools import compress

import numpy as np
from scipy import sparse
from scipy.optimize import minimize, nnls

from mosbounds.analyses.tune.search import Choice
from mosbounds.base import Floats, Mask
from mosbounds.statistics.candidates import first_identical_columns
from pooling.batch import pool_frames
from pooling.frames import Frames
from pooling.rules.aggregation import cnan, pad_for_kernel
from pooling.rules.blend import blend
from pooling.rules.specification import specify_all
from pooling.scores import lossless_first

N_TAPS = 21
KERNEL_PENALTY = 0.01  # times the squared norm, with scores in standard deviations
BLEND_PENALTY = 1.0  # in items' worth of evidence


class _Clips:
    """Clips laid end to end, so that one convolution serves them all."""

    def __init__(self, clips: list[Floats]) -> None:
        self.lengths = np.array([len(clip) for clip in clips])
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.values = np.concatenate(clips)
        self.padded = np.concatenate([pad_for_kernel(clip, N_TAPS) for clip in clips])
        gaps = np.repeat(np.arange(len(clips)) * (N_TAPS - 1), self.lengths)
        self.positions = np.arange(len(self.values)) + gaps

    def spread(self, by_clip: Floats) -> Floats:
        return np.repeat(by_clip, self.lengths)

    def pool(self, kernel: Floats) -> tuple[Floats, Floats]:
        """Return each clip's ``cnan`` score, and each frame's weight in it."""
        logits = np.convolve(self.padded, kernel, mode="valid")[self.positions]
        weights = np.exp(logits - self.spread(np.maximum.reduceat(logits, self.starts)))
        weights /= self.spread(np.add.reduceat(weights, self.starts))
        return np.add.reduceat(weights * self.values, self.starts), weights


def kernel_loss(
    kernel: Floats, clips: _Clips, to_rows: sparse.csr_array, mos: Floats
) -> tuple[float, Floats]:
    """Compute 1 - PLCC^2 plus the penalty, and its gradient."""
    pooled, weights = clips.pool(kernel)
    judged = to_rows @ pooled
    x, y = judged - judged.mean(), mos - mos.mean()
    slope = x @ y / max(x @ x, 1e-100)
    total = max(y @ y, 1e-100)
    residual = y - slope * x
    by_logit = np.zeros(len(clips.padded) - N_TAPS + 1)
    by_score = clips.spread(-2 * slope * (residual @ to_rows) / total)
    by_logit[clips.positions] = by_score * weights * (clips.values - clips.spread(pooled))
    gradient = np.correlate(clips.padded, by_logit, mode="valid")[::-1]
    loss = residual @ residual / total + KERNEL_PENALTY * kernel @ kernel
    return loss, gradient + 2 * KERNEL_PENALTY * kernel


class KernelLearner:
    def __init__(self, frames: Frames, to_rows: sparse.csr_array) -> None:
        self._clips = [clip.values for clip in frames.values()]
        self._all = _Clips(self._clips)
        self._to_rows = to_rows
        self.default = Choice({"kernel": [0]}, to_rows @ [clip.mean() for clip in self._clips])

    def fit(self, train: Mask, mos: Floats) -> Choice:
        is_training = train @ abs(self._to_rows) > 0
        clips = list(compress(self._clips, is_training))
        unit = np.concatenate(clips).std() or 1.0
        data = _Clips([clip / unit for clip in clips]), self._to_rows[train][:, is_training], mos
        options = {"maxiter": 60, "ftol": 1e-7}
        fit = minimize(kernel_loss, np.zeros(N_TAPS), data, "L-BFGS-B", jac=True, options=options)
        kernel = [float(f"{tap:.3g}") for tap in fit.x / unit]  # scored exactly as it is printed
        return Choice({"kernel": kernel}, self._to_rows @ self._all.pool(np.array(kernel))[0])

    def rule(self, choice: Choice) -> Callable[..., float]:
        return partial(cnan, **choice.options)


def weights_toward_first(x: Floats, y: Floats, penalty: float) -> Floats:
    """Fit weights of 0 or more by ridge regression that spares the first; scale them to sum to 1.

    The ``penalty`` multiplies the sum of the other weights' squares.
    """
    ridge = np.sqrt(penalty) * np.eye(x.shape[1])[1:]
    weights = nnls(np.vstack([x, ridge]), np.pad(y, (0, len(ridge))), maxiter=10_000)[0]
    return weights / weights.sum() if weights.any() else np.eye(x.shape[1])[0]


class BlendLearner:
    """A weighted mean of the default rules."""

    def __init__(self, frames: Frames, to_rows: sparse.csr_array) -> None:
        """Pool by the distinct default rules that are defined for every clip; ``mean``
        comes first.
        """
        scores = (
            pool_frames(frames, specify_all(None), "mark")
            .table.dropna(axis=1)
            .apply(lossless_first)
        )
        scores = scores.iloc[:, np.unique(first_identical_columns(scores.to_numpy()))]
        self._names = list(scores.columns)
        self._scores = to_rows @ scores.to_numpy()
        self.default = Choice({self._names[0]: 1}, self._scores[:, 0])

    def fit(self, train: Mask, mos: Floats) -> Choice:
        x, y = self._scores[train] - self._scores[train].mean(axis=0), mos - mos.mean()
        y *= -1 if x[:, 0] @ y < 0 else 1
        weights = weights_toward_first(x, y, BLEND_PENALTY * x[:, 0].var()).round(3)
        used = {self._names[i]: weights[i] for i in np.argsort(-weights) if weights[i]}
        return Choice(used, self._scores @ weights)

    def rule(self, choice: Choice) -> Callable[..., float]:
        return partial(blend, weights={name: float(x) for name, x in choice.options.items()})
