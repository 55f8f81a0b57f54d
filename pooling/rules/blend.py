"""A weighted mean of rules, as ``tune`` learns it."""

from collections.abc import Mapping
from dataclasses import replace

from numpy.typing import ArrayLike

from mosbounds.base import as_floats
from pooling.clip import Clip
from pooling.rules.registry import check_scores
from pooling.rules.specification import parse


def blend(
    q: ArrayLike,
    *,
    weights: Mapping[str, float],
    fps: float | None = None,
    higher_is_better: bool | None = None,
) -> float:
    """Sum the weighted scores of several rules.

    ``weights`` maps each rule to its weight. The rate and direction may come with the clip.
    """
    clip = q if isinstance(q, Clip) else Clip(as_floats(q, "blend: the scores"))
    direction = clip.higher_is_better if higher_is_better is None else higher_is_better
    clip = replace(clip, fps=fps or clip.fps, higher_is_better=direction)
    check_scores("blend", clip.values)
    return sum(weight * parse(rule)(clip) for rule, weight in weights.items())
