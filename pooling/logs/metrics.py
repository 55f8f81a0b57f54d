"""What is known about metrics by their names."""

import re
from collections.abc import Sequence

import numpy as np

from mosbounds.base import Floats, InputError, listing
from pooling.logs.direction import higher_is_better

# A key that says only that it holds scores.
GENERIC = re.compile(r"(per)?(frames?)?(score|value|distance|quality|result|)s?(perframe)?")
_ALIASES = {
    "psnr": ("psnravg", "psnry", "ypsnr"),
    "ssim": ("ssimavg", "floatssim", "all", "ssimy"),
    "msad": ("msadmsadavg",),
    "msssim": ("floatmsssim",),
    "xpsnr": ("xpsnry",),
    "jod": ("cvvdp",),
    "psnry": ("psnr",),  # libvmaf 1.x measures luma only
}


def canonical(metric: str) -> str:
    """Return a key that is the same for ``vmaf``, ``VMAF`` and ``VMAF_score``."""
    simple = re.sub(r"[\W_]+", "", metric.casefold())
    return simple.removesuffix("scores").removesuffix("score") or simple


def is_psnr(metric: str) -> bool:
    return "psnr" in metric.casefold()


def counts_frames(name: str, values: Floats) -> bool:
    """Tell whether a series that no known metric names runs up from 0 or 1 in equal,
    whole steps.
    """
    if not np.isfinite(values).all():
        return False
    steps = np.diff(values)
    is_even = len(values) > 2 and values[0] in (0, 1) and steps[0] >= 1 and steps[0] % 1 == 0
    return bool(is_even and np.all(steps == steps[0])) and higher_is_better(name) is None


def choose_metric(
    wanted: str | None, present: Sequence[str], headline: str | None, source: str
) -> str:
    if not present:
        raise InputError(f"{source}: the log has no per-frame scores.")
    if wanted is None and len(present) == 1:
        return present[0]
    sought = headline if wanted is None else wanted
    if sought is not None:
        if sought in present:
            return sought
        for key in (canonical(sought), *_ALIASES.get(canonical(sought), ())):
            found = [name for name in present if canonical(name) == key]
            if len(found) == 1:
                return found[0]
    problem = "it holds several metrics" if wanted is None else f"no metric {wanted!r}"
    raise InputError(f"{source}: {problem}. Set `metric=` to one of: {listing(present, 40)}.")
