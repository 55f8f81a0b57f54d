"""Requirements such as ``perc5>=60``, for a quality gate."""

import operator
import re
from dataclasses import dataclass

import pandas as pd

from mosbounds.base import InputError
from pooling.rules.specification import parse

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_REQUIREMENT = re.compile(r"([^<>]+)(>=|<=|>|<)\s*([+-]?([0-9]+\.?[0-9]*|\.[0-9]+))\s*")


@dataclass(frozen=True)
class Requirement:
    rule: str
    comparison: str
    threshold: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        found = _REQUIREMENT.fullmatch(text)
        if not found:
            raise InputError(
                f'Cannot read the requirement {text!r}. Write it like "perc5>=60", in quotes.'
            )
        parse(found[1])
        return cls(found[1].strip(), found[2], float(found[3]))

    def failures(self, scores: pd.DataFrame) -> pd.Series:
        """The scores of the clips that miss it. Rounding in the last digits fails no clip."""
        values = scores[self.rule]
        at_threshold = (values - self.threshold).abs() <= 1e-12 * abs(self.threshold)
        snapped = values.mask(at_threshold, self.threshold)
        return values[~_COMPARISONS[self.comparison](snapped, self.threshold)]

    def __str__(self) -> str:
        return f"{self.rule} {self.comparison} {self.threshold:g}"
