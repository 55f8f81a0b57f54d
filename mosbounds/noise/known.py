"""Figures of public tests. ``python -m tests.known`` computes them from the data."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mosbounds.base import Floats, require_choice

FIGURES = Path(__file__).with_name("known_tests.csv")


class KnownTest(NamedTuple):
    """``linear`` and ``quadratic`` are those of its VarianceCurve. NaN is what it does not tell."""

    name: str
    kind: str
    method: str
    credit: str
    note: str
    n_items: float
    n_votes: float
    scale_low: float
    scale_high: float
    pcc: float
    pcc_low: float
    pcc_high: float
    srcc: float
    krcc: float
    mse: float
    rmse: float
    pcc_data: float
    pcc_binovotes: float
    effective_levels: float
    quality_var: float
    linear: float
    quadratic: float


@cache
def all_known() -> dict[str, KnownTest]:
    with FIGURES.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[1:]
    return {x[0]: KnownTest._make([*x[:5], *(float(v or "nan") for v in x[5:])]) for x in rows}


def rated_tests(span: float) -> tuple[Floats, Floats]:
    """Return one vote's noise variance and that of true quality, in each known test that tells
    both.

    They are rescaled to a rating scale of this span.
    """
    tests = [x for x in all_known().values() if np.isfinite(x.n_votes + x.scale_low)]
    units = np.array([(span / (x.scale_high - x.scale_low)) ** 2 for x in tests])
    return units * [x.mse * x.n_votes for x in tests], units * [x.quality_var for x in tests]


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def is_known(name: str) -> bool:
    return _plain(name) in map(_plain, all_known())


def known_test(name: str) -> KnownTest:
    """Look up a known test. Case and punctuation do not matter, so KonIQ-10k is koniq10k."""
    if not is_known(name):
        require_choice("test", name, all_known())
    return next(test for key, test in all_known().items() if _plain(key) == _plain(name))
