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
from mosbounds.inference.judge import NO_FLOOR, SHOWN, judge_differences
from mosbounds.inference.multiplicity import ADJUSTMENTS
from mosbounds.inference.systems.components import Components
from mosbounds.inference.systems.errors import Fit
from mosbounds.inference.systems.layout import Layout
from mosbounds.inference.systems.student import Errors, errors_at, mean_interval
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
    plain: pd.DataFrame  # by system, in the layout's order: what needs no model
    layout: Layout
    variances: Components
    fit: Fit
    settings: Mapping[str, Any]
    notes: list[Note]

    @property
    def _sign(self) -> int:
        return -1 if self.settings["best"] == "low" else 1

    @cached_property
    def _means(self) -> Floats:
        return np.clip(self.fit.means, *self.test.scale[:2])

    @cached_property
    def _ranking(self) -> Ints:
        return np.argsort(-self._sign * self._means.round(12), kind="stable")

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per system, best first, unrounded."""
        order, scale, level = self._ranking, self.test.scale, self.settings["confidence_level"]
        mos, new, here = (
            self._means[order],
            *(x.at(order, order) for x in (self.fit.new, self.fit.here)),
        )
        columns: dict[str, Any] = {"mos": mos}
        columns["mos_low"], columns["mos_high"] = mean_interval(mos, new, scale, level)
        columns |= {"stderr": new.stderr, "letters": self._letters("verdict")}
        columns["here_low"], columns["here_high"] = mean_interval(mos, here, scale, level)
        columns |= {"stderr_here": here.stderr, "letters_here": self._letters("verdict_here")}
        if (neutral := self.settings["against"]) is not None:
            columns |= self._against(neutral, order).to_dict("list")
        return pd.DataFrame(columns, self.plain.index[order]).join(self.plain)

    def _against(self, neutral: float, order: Ints) -> pd.DataFrame:
        mos, both = self._means[order], (self.fit.new, self.fit.here)
        new, here = (errors_at(neutral, mos, x.at(order, order), self.test.scale) for x in both)
        return self._judged(mos - neutral, new, here, self.settings["adjust"])

    def _judged(self, difference: Floats, new: Errors, here: Errors, adjust: str) -> pd.DataFrame:
        level, margin = self.settings["confidence_level"], self.settings["margin"]
        return judge_differences(self._sign * difference, new, here, level, adjust, margin)

    def pairwise(self, adjust: str | None = None) -> pd.DataFrame:
        """Every system minus every lower-ranked one; by default, adjusted as the letters are."""
        require_choice("adjustment", adjust := adjust or self.settings["adjust"], ADJUSTMENTS)
        first, second = (self._ranking[x] for x in np.triu_indices(len(self._ranking), 1))
        difference, level = (
            self._means[first] - self._means[second],
            self.settings["confidence_level"],
        )
        new, here = (x.at(first, second) for x in (self.fit.new, self.fit.here))
        judged, reach, reach_here = (
            self._judged(difference, new, here, adjust),
            new.reach(level),
            here.reach(level),
        )
        columns = {
            "difference": difference,
            "difference_low": difference - reach,
            "difference_high": difference + reach,
            "stderr": new.stderr,
            **judged[["p_value", "p_adjusted", "verdict"]],
            "here_low": difference - reach_here,
            "here_high": difference + reach_here,
            **judged[["p_here", "verdict_here"]],
        }
        sides = [self.plain.index[side] for side in (first, second)]
        return pd.DataFrame(columns).set_axis(
            pd.MultiIndex.from_arrays(sides, names=["system", "versus"])
        )

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """``pairwise()`` under the result's own adjustment."""
        return self.pairwise()

    def _letters(self, column: str) -> list[str]:
        n, verdicts = len(self._ranking), self.pairs[column]
        if len(verdicts) and (verdicts == NO_FLOOR).all():
            return [""] * n
        differs = np.zeros((n, n), dtype=bool)
        differs[np.triu_indices(n, 1)] = verdicts.isin(SHOWN)
        return letters(~(differs | differs.T))

    @property
    def components(self) -> pd.DataFrame:
        """The variance of a vote by its origin. NaN is one that this design mixes with another."""
        variance = pd.Series(self.variances._asdict()).rename_axis("component")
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

    parts: Mapping[str, Systems]
    level_name: str = "scale"

    def __getitem__(self, name: str) -> Systems:
        return self.parts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts)

    def __len__(self) -> int:
        return len(self.parts)

    def _stacked(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(tables, keys=list(self), names=[self.level_name])

    @property
    def table(self) -> pd.DataFrame:
        return self._stacked([part.table for part in self.values()])

    def pairwise(self, adjust: str | None = None) -> pd.DataFrame:
        """Each scale's pairs are adjusted as a family of their own."""
        return self._stacked([part.pairwise(adjust) for part in self.values()])

    @property
    def components(self) -> pd.DataFrame:
        return self._stacked([part.components for part in self.values()])

    @property
    def settings(self) -> Mapping[str, Any]:
        """Those that all the scales share."""
        first, *others = (part.settings for part in self.values())
        return {key: x for key, x in first.items() if all(each[key] == x for each in others)}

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
    """By scale, where "" is the only one."""
    return {"": result} if isinstance(result, Systems) else result
