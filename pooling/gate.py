"""Requirements such as ``perc5>=60``, for a quality gate."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from mosbounds.base import InputError
from pooling.clip import Clip
from pooling.rules.parameters import n_samples
from pooling.rules.registry import sample_rate
from pooling.rules.specification import parse

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_WINDOWS = ("window", "duration")  # the parameters that are a stretch of the clip, in seconds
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

    def failures(self, scores: pd.DataFrame, clips: Mapping[str, Clip]) -> dict[str, str]:
        """Say why each clip that misses it does so. Rounding in the last digits fails no clip."""
        values = scores[self.rule]
        at_threshold = (values - self.threshold).abs() <= 1e-12 * abs(self.threshold)
        snapped = values.mask(at_threshold, self.threshold)
        missed = values[~_COMPARISONS[self.comparison](snapped, self.threshold)]
        wanted = f"{self.comparison} {self.threshold:g}"
        reasons = {name: f"is {value:.10g}, not {wanted}" for name, value in missed.items()}
        return reasons | self._too_short(clips)

    def _too_short(self, clips: Mapping[str, Clip]) -> dict[str, str]:
        """Say which clips are shorter than the rule's window.

        A rule pools such a clip whole, which says nothing of the stretch that was asked for.
        """
        options = parse(self.rule).all_options
        reasons = {}
        for window in (options[name] for name in _WINDOWS if name in options):
            for name, clip in clips.items():
                rate = sample_rate(clip, options.get("fps"), self.rule)
                if len(clip) < n_samples(window, rate):
                    reasons[name] = f"needs {window:g} s, but the log has {len(clip) / rate:.3g} s"
        return reasons

    def __str__(self) -> str:
        return f"{self.rule} {self.comparison} {self.threshold:g}"
