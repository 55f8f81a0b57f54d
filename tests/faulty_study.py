"""Simulated encodes that follow their source's content, and faults to put into them."""

import numpy as np
import pandas as pd

import mosbounds

FPS, N_FRAMES = 25, 250
LEVELS = (95, 85, 72, 58, 44, 30)


def sound(n_sources=6, seed=0):
    """Return VMAF-like scores by clip, with peaks at key frames; and each clip's source."""
    rng, frames = np.random.default_rng(seed), {}
    for source in range(n_sources):
        content = np.sin(np.arange(N_FRAMES) / 20 + rng.uniform(0, 6)) + rng.normal(
            0, 0.3, N_FRAMES
        )
        content[::50] += 1
        for i, level in enumerate(LEVELS):
            scores = level + rng.normal(0, 2) + (1 + i / 2) * content + rng.normal(0, 0.2, N_FRAMES)
            frames[f"s{source}_{i}"] = scores
    return frames, pd.Series({name: name.partition("_")[0] for name in frames})


def mispaired(frames, source, samples):
    """Let these frames of a source's encodes meet the wrong reference, and so all score alike."""
    wrong = 15 + 3 * np.sin(np.arange(N_FRAMES) / 9)
    changed = dict(frames)
    for name in (name for name in frames if name.startswith(source)):
        changed[name] = frames[name].copy()
        changed[name][samples] = (wrong + frames[name] / 30)[samples]
    return changed


def rated(frames, sources):
    """Return a test whose viewers follow the mean of these frames."""
    quality = pd.Series({name: 1 + x.mean() / 27 for name, x in frames.items()})
    test = mosbounds.simulate_test(quality, n_votes=24)
    test.items["src"] = sources
    return test
