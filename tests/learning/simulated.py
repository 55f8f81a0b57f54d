"""Simulated features with a shift between two tests, and simulated clips with masking."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from scipy.special import expit

import mosbounds


class Ridge:
    """Linear on standardised features or, with ``gamma``, with a Gaussian kernel."""

    def __init__(self, alpha=1.0, gamma=None):
        self.alpha, self.gamma = alpha, gamma

    def _kernel(self, x):
        x = (np.asarray(x, dtype=float) - self.centre) / self.unit
        if self.gamma is None:
            return x @ self.x.T
        squares = (x**2).sum(1)[:, None] + (self.x**2).sum(1) - 2 * x @ self.x.T
        return np.exp(-self.gamma * squares)

    def fit(self, x, y):
        x = np.asarray(x, dtype=float)
        self.centre, self.unit = x.mean(0), np.where(x.std(0) > 1e-12, x.std(0), 1)
        self.x, self.mean = (x - self.centre) / self.unit, np.mean(y)
        self.dual = np.linalg.solve(self._kernel(x) + self.alpha * np.eye(len(x)), y - self.mean)
        return self

    def predict(self, x):
        return self._kernel(x) @ self.dual + self.mean


def rated(quality, source, rng, prefix=""):
    """Twenty-four BinoVotes for each item."""
    votes = pd.DataFrame(1 + rng.binomial(4, (quality[:, None] - 1) / 4, (len(quality), 24)))
    table = votes.add_prefix("user").assign(src=[f"{prefix}s{x:02d}" for x in source])
    table.insert(0, "item", [f"{prefix}clip{k:03d}" for k in range(len(quality))])
    return mosbounds.read_votes(table)


def shifted_tests(seed, shift=1.0, n_sources=20, n_encodes=10):
    """Four features follow the quality in both tests, with noise.

    Four more follow it closely in the lab. In the field they are offset, and vary with the source.
    """
    rng, features, tests = np.random.default_rng(seed), {}, {}
    source = np.repeat(np.arange(n_sources), n_encodes)
    for name, moved in (("lab", 0), ("field", shift)):
        latent = rng.normal(size=len(source)) * 0.9 + 0.4 * rng.normal(size=n_sources)[source]
        steady = latent[:, None] + 0.6 * rng.normal(size=(len(source), 4))
        fickle = latent[:, None] + 0.2 * rng.normal(size=(len(source), 4))
        fickle += moved * (2 + 1.5 * rng.normal(size=(n_sources, 1))[source])
        tests[name] = rated(1 + 4 * expit(1.2 * latent), source, rng, f"{name}_")
        features[name] = pd.DataFrame(np.hstack([steady, fickle]), tests[name].items.index)
    return {name: x.add_prefix("f") for name, x in features.items()}, tests


class Masked(NamedTuple):
    """By item: its reference and itself, its PSNR, and where its source is textured or moves."""

    clips: dict
    test: mosbounds.SubjectiveTest
    psnr: pd.Series
    textured: dict
    moving: dict


def masked_clips(seed, n_sources=12, n_encodes=6, size=32, n_frames=5, hidden=0.9):
    """Viewers miss the share ``hidden`` of the error in texture, and again in motion.

    Noise is added in patches that have nothing to do with the content.
    """
    rng, rows = np.random.default_rng(seed), []

    def field(sigma):
        smooth = gaussian_filter(rng.normal(size=(size, size)), sigma, mode="wrap")
        return (smooth - smooth.mean()) / smooth.std()

    for source in range(n_sources):
        textured, moving = (field(7) > rng.uniform(-0.8, 1.4) for _ in range(2))
        still = 0.5 + 0.05 * field(8) + 0.1 * textured * field(0.7)
        waves = [np.sin(np.arange(size) / 8 + 1.5 * t) for t in range(n_frames)]
        reference = still + 0.12 * gaussian_filter(moving * 1.0, 1.5) * np.array(waves)[:, None]
        visible = (1 - hidden * textured) * (1 - hidden * moving)
        for _ in range(n_encodes):
            noise = np.exp(rng.uniform(-5.2, -3.6) + 0.4 * field(5))
            pair = [reference, reference + noise * rng.normal(size=reference.shape)]
            pair = [np.clip(255 * x, 0, 255).round().astype(np.uint8) for x in pair]
            error = np.abs(pair[0] / 255 - pair[1] / 255)
            decibels = -10 * np.log10(np.mean(error**2)), -20 * np.log10(np.mean(visible * error))
            rows.append((source, tuple(pair), *decibels, textured, moving))
    source, clips, psnr, seen, textured, moving = zip(*rows, strict=True)
    test = rated(1 + 4 * expit((np.array(seen) - np.mean(seen)) / 5), source, rng)
    by_item = [dict(zip(test.items.index, x, strict=True)) for x in (clips, textured, moving)]
    return Masked(by_item[0], test, pd.Series(psnr, test.items.index), *by_item[1:])
