"""Votes written as a five-point scale's labels, or like "4 - Good" or "Good - natural"."""

import re

from mosbounds.noise.scale import Scale
from mosbounds.tables.table import simplify

ACR_LABELS = ("bad", "poor", "fair", "good", "excellent")
_IMPAIRMENT_LABELS = (
    *("veryannoying", "annoying", "slightlyannoying", "perceptiblebutnotannoying"),
    "imperceptible",
)
_POINTS = {x: str(i) for each in (ACR_LABELS, _IMPAIRMENT_LABELS) for i, x in enumerate(each, 1)}
_POINT, _LABEL = r"([+-]?[0-9]{1,3})", r"[^\W\d_][^\d()]+"
_LABELLED = re.compile(
    rf"{_POINT}(?: +[-\N{{EN DASH}}] +| *[:=] *|[.)] +){_LABEL}"
    rf"|{_POINT} *\({_LABEL}\)|{_LABEL}\({_POINT}\)"
    rf"|{_POINT}[ -]*(?:{'|'.join(ACR_LABELS)})|{_LABEL}(?: - |: ){_POINT}",
    re.I,
)
_DESCRIPTION = re.compile(r"( +[-\N{EN DASH}\N{EM DASH}] +|: +| +\()\D*$")


def as_points(cell: str, scale: Scale) -> str:
    """Return the number that a labelled vote stands for. Any other cell is returned as it is."""
    if found := _LABELLED.fullmatch(cell):
        return next(filter(None, found.groups()))
    label = _DESCRIPTION.sub("", cell)
    return _POINTS.get(simplify(label), cell) if scale[:2] == (1, 5) else cell
