"""How much a metric over- or under-rates a condition, at equal MOS."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from mosbounds.base import Floats, InputError, Ints
from mosbounds.inference.design import Design
from mosbounds.inference.judge import judge_differences
from mosbounds.inference.spread import spread
from mosbounds.inference.systems.student import Error, Errors
from mosbounds.statistics.candidates import Candidates
from mosbounds.statistics.weights import Weights
from mosbounds.votes.target import Target

MAX_VALUES = 50
_DEGREE = 3
_LEAST_WITHIN = 0.1  # of the variance of every contrast, to compare within sources
_WORDS = {"better": "over-rated", "worse": "under-rated"}


def condition_bias(
    candidates: Candidates, target: Target, labels: pd.Series, design: Design, level: float
) -> pd.DataFrame:
    """By predictor and value. The biases of one predictor sum to 0 over the values.

    Where the values vary within sources, they are compared there. Scores are regressed on MOS,
    not the reverse: a mapping's errors lean toward the middle of the scale, which would make any
    poor condition look over-rated.
    """
    code, values = pd.factorize(labels, sort=True)
    if not 2 <= len(values) <= min(MAX_VALUES, len(code) // 3):
        raise InputError(
            f"`by=` must have from 2 to {MAX_VALUES} values with three items each on average, and "
            f"{labels.name} has {len(values)}."
        )
    responses = np.hstack(
        [_as_mos(candidates.scores * candidates.signs, target.mos), candidates.scores]
    )
    terms, n = _terms(target, code), len(candidates.names)
    is_within = _varies_within(terms, design.group)
    fits = _fits(responses, terms, np.nan_to_num(target.noise), design.group * is_within, design)
    offsets, slopes = np.insert(fits[:, : len(values) - 1], 0, 0, axis=1), fits[:, -1:]
    offsets = offsets - offsets.mean(axis=1, keepdims=True)
    mapped, raw = (
        x.transpose(0, 2, 1).reshape(len(fits), -1) for x in np.split(offsets, 2, axis=2)
    )
    slopes = np.repeat(slopes[:, 0, :n], len(values), axis=1)
    in_mos, in_score = _ratio(mapped, slopes, design, level), _errors(raw, design)
    lead, tested = mapped[0] * (-1 if target.test.best == "low" else 1), _errors(mapped, design)
    # Each predictor is a question of its own.
    families = ((lead[own], tested.at(own)) for own in np.split(np.arange(len(lead)), n))
    judged = pd.concat(judge_differences(x, own, own, level, "fdr", None) for x, own in families)
    columns = {
        "n_items": np.tile(np.bincount(code), n),
        **dict(zip(("bias", "bias_low", "bias_high"), in_mos, strict=True)),
        "score_bias": raw[0],
        "score_bias_low": raw[0] - in_score.reach(level),
        "score_bias_high": raw[0] + in_score.reach(level),
        **{name: judged[name].to_numpy() for name in ("p_value", "p_adjusted")},
        "verdict": judged["verdict"].replace(_WORDS).to_numpy(),
        "within_source": is_within,
    }
    index = pd.MultiIndex.from_product([candidates.names, values], names=["predictor", labels.name])
    return pd.DataFrame(columns, index)


def _errors(values: Floats, design: Design) -> Errors:
    found = spread(values, design)
    return Errors.of(
        Error(np.where(np.isnan(values[0]), np.nan, found.larger**2), found.group_freedom)
    )


def _ratio(offset: Floats, slope: Floats, design: Design, level: float) -> list[Floats]:
    """With Fieller's interval. Where the slope could be 0, a bias has no size in MOS."""
    a, b = offset[0], slope[0]
    one, other, both = (
        _errors(x, design).reach(level) ** 2 for x in (offset, slope, offset + slope)
    )
    cross = np.clip((both - one - other) / 2, -np.sqrt(one * other), np.sqrt(one * other))
    is_sure = (b > 0) & (b**2 > other)
    scale = np.where(is_sure, b**2 - other, np.nan)
    centre = (a * b - cross) / scale
    half = np.sqrt(np.maximum(centre**2 - (a**2 - one) / scale, 0))
    return [a / np.where(is_sure, b, np.nan), centre - half, centre + half]


def _as_mos(scores: Floats, mos: Floats) -> Floats:
    """The MOS of the same rank. That straightens a metric and, unlike a fit, never flattens it."""
    return np.interp(rankdata(scores, axis=0) - 1, np.arange(len(mos)), np.sort(mos))


def _terms(target: Target, code: Ints) -> Floats:
    """Item by term: each value but the first, the bends of a cubic in MOS, and last the MOS."""
    mos = target.mos - target.mos.mean()
    degree = min(_DEGREE, len(np.unique(mos)) - 1)
    basis = np.linalg.qr(np.vander(mos / mos.std(), degree + 1, increasing=True))[0]
    return np.column_stack(
        [np.eye(code.max() + 1)[code, 1:], basis[:, 2:] * np.sqrt(len(mos)), mos]
    )


def _centred(values: Floats, block: Ints) -> Floats:
    return values - pd.DataFrame(values).groupby(block).transform("mean").to_numpy()


def _varies_within(terms: Floats, source: Ints) -> bool:
    """Whether every contrast of conditions, and the MOS, can be seen within the sources."""
    within, whole = _centred(terms, source), terms - terms.mean(axis=0)
    kept = np.linalg.eigvals(np.linalg.pinv(whole.T @ whole) @ (within.T @ within)).real
    return bool(kept.min() > _LEAST_WITHIN)


def _fits(responses: Floats, terms: Floats, noise: Floats, block: Ints, weights: Weights) -> Floats:
    """Row by term by response, with an intercept for each block: all the items, or a source.

    The MOS's own noise would flatten its slope, and so is taken out of the normal equations.
    """
    both, width = _centred(np.hstack([terms, responses]), block), terms.shape[1]
    moments = np.stack([weights.means(term[:, None] * both) for term in both.T[:width]], axis=1)
    if not block.any():  # a resample has means of its own
        means = weights.means(both)
        moments -= means[:, :width, None] * means[:, None]
    gram, left = moments[..., :width], 1 - 1 / np.bincount(block)[block]
    gram[:, -1, -1] -= weights.means((noise * left)[:, None])[:, 0]
    is_solvable = np.linalg.eigvalsh(gram)[:, 0] > 1e-10
    fits = np.full(moments[..., width:].shape, np.nan)
    fits[is_solvable] = np.linalg.solve(gram[is_solvable], moments[is_solvable, :, width:])
    return fits
