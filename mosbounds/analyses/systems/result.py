"""The result of ``compare_systems``, on one rating scale or on several."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.analyses.systems.letters import letters
from mosbounds.base import Floats, Ints, Note, require_choice
from mosbounds.base.presentable import Presentable
from mosbounds.base.settings import Settings
from mosbounds.base.variance import MostCautious
from mosbounds.inference.judge import ADJUSTMENTS, NO_FLOOR, SIGNIFICANT, judge_differences
from mosbounds.inference.systems.bounded_scale import mean_interval, variance_under_null
from mosbounds.inference.systems.components import Components
from mosbounds.inference.systems.layout import Layout
from mosbounds.inference.systems.variances import Fit
from mosbounds.votes.subjective_test import SubjectiveTest


@dataclass(frozen=True, eq=False, repr=False)
class Systems(Presentable):
    """Each system's MOS, and their differences: on new contents, and ``here`` on these very ones.

    Examples
    --------
    >>> import mosbounds
    >>> systems = mosbounds.compare_systems(mosbounds.simulate_systems())
    >>> len(systems.table), len(systems.pairwise()), systems.components.index[0]
    (5, 10, 'rater')
    """

    test: SubjectiveTest
    _plain: pd.DataFrame  # by system, in the layout's order: what needs no model
    _layout: Layout
    _variances: Components
    _fit: Fit
    settings: Settings
    notes: list[Note]

    @property
    def _sign(self) -> int:
        return -1 if self.settings["best"] == "low" else 1

    @cached_property
    def _means(self) -> Floats:
        return np.clip(self._fit.means, *self.test.scale[:2])

    @cached_property
    def _ranking(self) -> Ints:
        return np.argsort(-self._sign * self._means.round(12), kind="stable")

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per system, best first, unrounded."""
        order, scale, level = self._ranking, self.test.scale, self.settings["confidence_level"]
        mos = self._means[order]
        new, here = self._fit.new[order, order], self._fit.here[order, order]
        columns: dict[str, Any] = {"mos": mos}
        columns["mos_low"], columns["mos_high"] = mean_interval(mos, new, scale, level)
        columns |= {"stderr": new.stderr, "letters": self._letters("verdict")}
        columns["here_low"], columns["here_high"] = mean_interval(mos, here, scale, level)
        columns |= {"stderr_here": here.stderr, "letters_here": self._letters("verdict_here")}
        if (neutral := self.settings["against"]) is not None:
            columns |= self._against(neutral, order).to_dict("list")
        return pd.DataFrame(columns, self._plain.index[order]).join(self._plain)

    def _against(self, neutral: float, order: Ints) -> pd.DataFrame:
        mos, both = self._means[order], (self._fit.new, self._fit.here)
        new, here = (
            variance_under_null(neutral, mos, x[order, order], self.test.scale) for x in both
        )
        return self._judged(mos - neutral, new, here, self.settings["adjust"])

    def _judged(
        self, difference: Floats, new: MostCautious, here: MostCautious, adjust: str
    ) -> pd.DataFrame:
        level, margin = self.settings["confidence_level"], self.settings["margin"]
        return judge_differences(
            self._sign * difference, new, here, level=level, adjust=adjust, margin=margin
        )

    def pairwise(self, adjust: str | None = None) -> pd.DataFrame:
        """Every system minus every lower-ranked one; by default, adjusted as the letters are."""
        require_choice("adjustment", adjust := adjust or self.settings["adjust"], ADJUSTMENTS)
        first, second = (self._ranking[x] for x in np.triu_indices(len(self._ranking), 1))
        difference = self._means[first] - self._means[second]
        level = self.settings.confidence_level
        new, here = self._fit.new[first, second], self._fit.here[first, second]
        judged = self._judged(difference, new, here, adjust)
        half_width, half_width_here = new.half_width(level), here.half_width(level)
        columns = {
            "difference": difference,
            "difference_low": difference - half_width,
            "difference_high": difference + half_width,
            "stderr": new.stderr,
            **judged[["p_value", "p_adjusted", "verdict"]],
            "here_low": difference - half_width_here,
            "here_high": difference + half_width_here,
            **judged[["p_here", "verdict_here"]],
        }
        sides = [self._plain.index[side] for side in (first, second)]
        return pd.DataFrame(columns).set_axis(
            pd.MultiIndex.from_arrays(sides, names=["system", "versus"])
        )

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """``pairwise()`` under the result's own adjustment."""
        return self.pairwise()

    def _letters(self, column: str) -> list[str]:
        n = len(self._ranking)
        verdicts = self.pairs[column]
        if len(verdicts) and (verdicts == NO_FLOOR).all():
            return [""] * n
        differs = np.zeros((n, n), dtype=bool)
        differs[np.triu_indices(n, 1)] = verdicts.isin(SIGNIFICANT)
        return letters(~(differs | differs.T))

    @property
    def components(self) -> pd.DataFrame:
        """The variance of a vote by its origin. NaN is one that this design mixes with another."""
        variance = pd.Series(self._variances._asdict()).rename_axis("component")
        columns = {"variance": variance, "sd": variance**0.5, "share": variance / variance.sum()}
        return pd.DataFrame(columns)


@dataclass(frozen=True, eq=False, repr=False)
class SystemsByScale(Presentable, Mapping[str, Systems]):
    """A :class:`Systems` for each rating scale, by name. Tables have the scale as a first level.

    Examples
    --------
    >>> import mosbounds
    >>> tests = {name: mosbounds.simulate_systems(rng=len(name)) for name in ("sig", "ovrl")}
    >>> scales = mosbounds.compare_systems(tests)
    >>> scales.table.index.names, len(scales["sig"].table)
    (FrozenList(['scale', 'system']), 5)
    """

    _parts: Mapping[str, Systems]
    _level_name: str = "scale"

    def __getitem__(self, name: str) -> Systems:
        return self._parts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def _stacked(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(tables, keys=list(self), names=[self._level_name])

    @property
    def table(self) -> pd.DataFrame:
        """One row per scale and system."""
        return self._stacked([part.table for part in self.values()])

    def pairwise(self, adjust: str | None = None) -> pd.DataFrame:
        """Each scale's pairs are adjusted as a family of their own."""
        return self._stacked([part.pairwise(adjust) for part in self.values()])

    @property
    def components(self) -> pd.DataFrame:
        """Each scale's variance components."""
        return self._stacked([part.components for part in self.values()])

    @property
    def settings(self) -> Settings:
        """Those that all the scales share."""
        first, *others = (part.settings for part in self.values())
        return Settings(
            **{key: x for key, x in first.items() if all(each[key] == x for each in others)}
        )

    @property
    def notes(self) -> list[Note]:
        """One that is not true of every scale starts with the name of its own."""
        return list(
            dict.fromkeys(
                note
                if all(note in x.notes for x in self.values())
                else Note(f"{name}: {note}", note.kind)
                for name, part in self.items()
                for note in part.notes
            )
        )


def parts_of(result: Systems | SystemsByScale) -> Mapping[str, Systems]:
    """Return the results by scale, where "" names the only one."""
    return {"": result} if isinstance(result, Systems) else result
