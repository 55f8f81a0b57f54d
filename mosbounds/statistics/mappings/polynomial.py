"""The straight line, and the monotone cubic of ITU-T P.1401."""

import numpy as np

from mosbounds.base import Floats, chunks
from mosbounds.statistics.moments import moments, pearson
from mosbounds.statistics.weights import Weights

# A cubic's derivative is a parabola. At the constrained optimum it touches 0 nowhere, at the left
# end, at the right end, at both, or at its vertex. Each case is a span of (z, z^2, z^3) weights.
_SPANS = np.eye(3), np.array([[2.0, 1, 0], [-3, 0, 1]]), np.array([[-2.0, 1, 0], [-3, 0, 1]])
_VERTICES = np.linspace(-1, 1, 401)
_RAYS = np.vstack(
    [[1, 0, 0], [3, 0, -1], np.column_stack([3 * _VERTICES**2, -3 * _VERTICES, np.ones(401)])]
)


def shape(z: Floats, parameters: Floats, middle: float) -> Floats:
    return np.polynomial.polynomial.polyval(z, [0, *parameters])


def search_line(
    z: Floats, y: Floats, resamples: Weights, hint: Floats | None
) -> tuple[Floats, Floats]:
    return pearson(z[:, None], y, resamples, centre=False)[:, 0], np.ones((len(resamples), 1))


def search_cubic(
    z: Floats, y: Floats, resamples: Weights, hint: Floats | None
) -> tuple[Floats, Floats]:
    mean_y, var_y = moments(y, resamples)
    powers = z[:, None] ** np.arange(1, 7)
    means = resamples.means(np.hstack([powers, powers[:, :3] * y[:, None]]))
    gram = means[:, np.add.outer(range(3), range(3)) + 1] - means[:, :3, None] * means[:, None, :3]
    cov = (means[:, 6:] - means[:, :3] * mean_y[:, None]) / np.sqrt(var_y)[:, None]
    parts = [_best_cubic(gram[rows], cov[rows]) for rows in chunks(len(gram), len(_RAYS))]
    return np.concatenate([fit for fit, _ in parts]), np.vstack([best for _, best in parts])


def _best_cubic(gram: Floats, cov: Floats) -> tuple[Floats, Floats]:
    solutions = []
    for span in _SPANS:
        inverse = np.linalg.pinv(span @ gram @ span.T, rcond=1e-12, hermitian=True)
        weights = (inverse @ (cov @ span.T)[..., None])[..., 0] @ span
        solutions.append(np.where(_is_rising(weights)[:, None], weights, 0)[:, None])
    candidates = np.hstack([*solutions, np.broadcast_to(_RAYS, (len(gram), *_RAYS.shape))])
    spread = np.vecdot(candidates @ gram, candidates)
    spread = np.where(spread > 1e-13 * np.vecdot(candidates, candidates), spread, np.nan)
    fits = np.vecdot(candidates, cov[:, None]) / np.sqrt(spread)
    pick = np.arange(len(gram)), np.nan_to_num(fits, nan=-2).argmax(axis=1)
    return fits[pick], candidates[pick]


def _is_rising(weights: Floats) -> np.ndarray:
    a, b, c = weights.T
    vertex = np.clip(-b / np.where(c > 1e-100, 3 * c, np.inf), -1, 1)
    slopes = [a + 2 * b * z + 3 * c * z**2 for z in (-1, 1, vertex)]
    return np.min(slopes, axis=0) >= -1e-9 * np.abs(weights).sum(axis=1)
