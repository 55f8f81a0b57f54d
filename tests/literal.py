"""Slow, literal definitions of the pooling rules, sharing no code with the product."""

import math
import statistics
from fractions import Fraction


def mean(q):
    return math.fsum(q) / len(q)


def samples(seconds, fps):
    return max(1, round(seconds * fps))


def kth_percentile(q, k=50):
    ranked, position = sorted(q), k / 100 * (len(q) - 1)
    below = math.floor(position)
    return ranked[below] + (position - below) * (ranked[math.ceil(position)] - ranked[below])


def percentile(q, p=5):
    return mean(sorted(q)[: max(1, math.ceil(Fraction(str(p)) * len(q) / 100))])


def minkowski(q, p=2):
    return statistics.geometric_mean(q) if p == 0 else mean([x**p for x in q]) ** (1 / p)


def exp_weighted_minkowski(q, fps, p=2, tau=4, normalize=True):
    weights = [math.exp(-(len(q) - 1 - t) / fps / tau) for t in range(len(q))]
    total = sum(w * x**p for w, x in zip(weights, q, strict=True))
    return (total / (sum(weights) if normalize else len(q))) ** (1 / p)


def window_means(q, length, step=1):
    length = min(length, len(q))
    return [mean(q[t : t + length]) for t in range(0, len(q) - length + 1, step)]


def hysteresis(q, fps, tau=2, alpha=0.8):
    n, values = samples(tau, fps), []
    for t in range(len(q)):
        memory = min(q[max(0, t - n) : t]) if t else q[0]
        ahead = sorted(q[t : t + n + 1])
        sigma = (2 * len(ahead) - 1) / 12
        weights = [math.exp(-(k**2) / (2 * sigma**2)) for k in range(len(ahead))]
        current = sum(w * x for w, x in zip(weights, ahead, strict=True)) / sum(weights)
        values.append(alpha * current + (1 - alpha) * memory)
    return mean(values)


def soft_hysteresis(q, n_frames=12, beta=0.5):
    values = []
    for t in range(len(q)):
        ahead = q[t : t + n_frames]
        soft = sum(x * math.exp(-x) for x in ahead) / sum(math.exp(-x) for x in ahead)
        values.append(beta * soft + (1 - beta) * min(q[max(0, t - n_frames + 1) : t + 1]))
    return mean(values)


def vqpooling_temporal(q, higher_is_better=True):
    ranked = sorted(q)
    if len(set(q)) == 1:
        return q[0]

    def scatter(cut):
        return sum(statistics.pvariance(part) * len(part) for part in (ranked[:cut], ranked[cut:]))

    cut = min(range(1, len(q)), key=scatter)
    low, high = ranked[:cut], ranked[cut:]
    weight = (1 - mean(low) / mean(high)) ** 2
    worse, better = (low, high) if higher_is_better else (high, low)
    return (sum(worse) + weight * sum(better)) / (len(worse) + weight * len(better))


def cumulative_quality(q, fps, weights=(0.28, 0.426, 0.28, 0.014)):
    short, long = (window_means(q, samples(s, fps), samples(1, fps)) for s in (50, 60))
    parts = short[-1], mean(long), min(short), max(short)
    return sum(w * part for w, part in zip(weights, parts, strict=True)) / sum(weights)


def segment_weighted(q, weights=(1, 1, 1)):
    if len(q) < len(weights):
        q = [x for x in q for _ in weights]
    size, longer = divmod(len(q), len(weights))
    edges = [i * size + min(i, longer) for i in range(len(weights) + 1)]
    return sum(w * mean(q[edges[i] : edges[i + 1]]) for i, w in enumerate(weights)) / sum(weights)


def cnan(q, kernel):
    half, last = (len(kernel) - 1) // 2, len(q) - 1
    weights = [
        math.exp(sum(k * q[min(max(t + half - i, 0), last)] for i, k in enumerate(kernel)))
        for t in range(len(q))
    ]
    return sum(w * x for w, x in zip(weights, q, strict=True)) / sum(weights)


def combined_jod(q):
    gain, power, offset = 0.0439569391, 0.9302042723, 1e-5
    slope = gain * 0.1 ** (power - 1)
    distortions = [
        (10 - x) / slope if 10 - x < slope / 10 else ((10 - x) / gain) ** (1 / power) for x in q
    ]
    rms = (mean([(d + offset) ** 2 - offset**2 for d in distortions]) + offset) ** 0.5 - offset**0.5
    return 10 - (slope * rms if rms < 0.1 else gain * rms**power)


RULES = {
    "mean": mean,
    "median": statistics.median,
    "minimum": min,
    "maximum": max,
    "geometric_mean": statistics.geometric_mean,
    "harmonic_mean": statistics.harmonic_mean,
    "vmaf_harmonic_mean": lambda q: 1 / mean([1 / (x + 1) for x in q]) - 1,
    **{f"perc{k}": lambda q, k=k: kth_percentile(q, k) for k in (1, 5, 10, 20)},
    "last_frames_mean": lambda q, fps, duration=5: mean(q[-samples(duration, fps) :]),
    "worst_window": lambda q, fps, window=4: min(window_means(q, samples(window, fps))),
    "early_dominance": lambda q, n_segments=3: segment_weighted(q, [1] + [0] * (n_segments - 1)),
    "late_dominance": lambda q, n_segments=3: segment_weighted(q, [0] * (n_segments - 1) + [1]),
    "increasing_weights": lambda q, n_segments=3: segment_weighted(q, range(1, n_segments + 1)),
    "decreasing_weights": lambda q, n_segments=3: segment_weighted(q, range(n_segments, 0, -1)),
    "psnr_of_mean_mse": lambda q: -10 * math.log10(mean([10 ** (-x / 10) for x in q])),
    "xpsnr_average": lambda q: -20 * math.log10(mean([10 ** (-x / 20) for x in q])),
    **{
        rule.__name__: rule
        for rule in (
            *(kth_percentile, percentile, minkowski, exp_weighted_minkowski, hysteresis),
            *(soft_hysteresis, vqpooling_temporal, cumulative_quality, segment_weighted),
            *(cnan, combined_jod),
        )
    },
}
