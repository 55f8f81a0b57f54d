"""The main job as one would write it with json, NumPy and SciPy alone."""

import json
import warnings

import numpy as np
import pandas as pd
from scipy import optimize, stats

from tests.calibration.designs import logistic


def read_logs(folder):
    logs = {}
    for path in sorted(folder.glob("*.json")):
        with open(path) as file:
            frames = json.load(file)["frames"]
        logs[path.stem.removesuffix("_vmaf")] = np.array([f["metrics"]["vmaf"] for f in frames])
    return logs


def hysteresis(q, n=120, alpha=0.8):
    values = []
    for t in range(len(q)):
        ahead = np.sort(q[t : t + n + 1])
        weights = np.exp(-(np.arange(len(ahead)) ** 2) / (2 * ((2 * len(ahead) - 1) / 12) ** 2))
        memory = q[max(0, t - n) : t].min() if t else q[0]
        values.append(alpha * (weights @ ahead) / weights.sum() + (1 - alpha) * memory)
    return np.mean(values)


def mapped_plcc(x, mos, least_width=0):
    """A fit that fails, or is steeper than ``least_width`` allows, gives way to the line."""
    with warnings.catch_warnings(action="ignore"):
        try:
            start = [mos.max(), mos.min(), x.mean(), x.std()]
            fit = optimize.curve_fit(logistic, x, mos, start)[0]
            x = logistic(x, *fit) if abs(fit[3]) >= least_width else x
        except RuntimeError:
            pass
        return np.corrcoef(x, mos)[0, 1]


def statistics(scores, mos):
    with warnings.catch_warnings(action="ignore"):
        return [
            [
                mapped_plcc(x, mos, stats.iqr(x) / 10),
                stats.spearmanr(x, mos)[0],
                stats.kendalltau(x, mos)[0],
            ]
            for x in scores.T
        ]


def main_job(folder, pool, n_resamples=2000):
    """``pool`` turns the logs into a table; lending it ours only flatters this script."""
    votes = pd.read_csv(folder / "votes.csv", index_col=0)
    sources = pd.read_csv(folder / "metadata.csv", index_col="video_name")["src"][votes.index]
    pooled = pool(read_logs(folder / "vmaf_reports"))
    scores = pooled.loc[[name.rpartition(".")[0] for name in votes.index]].to_numpy()
    mos, rng = votes.mean(axis=1).to_numpy(), np.random.default_rng(0)
    scenes = [np.flatnonzero(sources == name) for name in sources.unique()]
    draws = []
    for _ in range(n_resamples):
        rows = np.concatenate([scenes[i] for i in rng.integers(len(scenes), size=len(scenes))])
        draws.append(statistics(scores[rows], mos[rows]))
    estimates = pd.DataFrame(statistics(scores, mos), pooled.columns, ["plcc", "srcc", "krcc"])
    return estimates, np.nanpercentile(draws, [2.5, 97.5], axis=0)
