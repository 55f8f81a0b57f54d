"""DeepVQA's convolutional neural aggregation."""

from collections.abc import Sequence

import numpy as np

from mosbounds.base import Floats
from pooling.rules.parameters import number_list
from pooling.rules.registry import rule


def pad_for_kernel(q: Floats, n_taps: int) -> Floats:
    """Repeat the end frames: zeros would read as terrible frames beyond both ends."""
    return np.pad(q, (n_taps // 2, (n_taps - 1) // 2), mode="edge")


@rule(origin="Kim et al. 2018 (DeepVQA)", kernel=number_list("per score unit"))
def cnan(q: Floats, *, kernel: Sequence[float]) -> float:
    """The mean weighted by the softmax of the scores convolved with ``kernel``.

    A zero kernel gives the mean. ``mosbounds.tune`` learns a kernel from MOS.

    Parameters
    ----------
    q, axis, dim, higher_is_better
        As in :func:`mean`.
    kernel
        Its taps, per unit of the score.

    Returns
    -------
    float
        The pooled score.

    References
    ----------
    Kim et al. (2018), "Deep Video Quality Assessor".

    Examples
    --------
    >>> cnan([90, 30, 60], kernel=[0, 0, 0]), round(cnan([90, 30, 60], kernel=[-0.1]), 2)
    (60.0, 31.56)
    """
    logits = np.convolve(pad_for_kernel(q, len(kernel)), kernel, mode="valid")
    return float(np.average(q, weights=np.exp(logits - logits.max())))
