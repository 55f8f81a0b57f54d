"""The result of ``resolution``."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.analyses.inputs.preparation import Prepared
from mosbounds.analyses.ranking import ENDS
from mosbounds.analyses.resolution import pinson
from mosbounds.analyses.resolution.bias import condition_bias
from mosbounds.analyses.resolution.curve import AgreementCurve
from mosbounds.base import InputError, Note, require_choice, require_positive
from mosbounds.base.presentable import Presentable
from mosbounds.base.settings import Settings
from mosbounds.inference.design import Design
from mosbounds.tables.table import as_text
from mosbounds.votes.subjective_test import ByItem

PERCENTS = (75, 90, 95)
WITHIN, ACROSS = "within", "across"


@dataclass(frozen=True, eq=False, repr=False)
class Resolution(Presentable):
    """``table`` has each metric's telling differences, in its own units.

    ``curves`` has the curves behind them, by scope and predictor, and ``rates`` Pinson's five
    decision rates at every threshold.

    Examples
    --------
    >>> import mosbounds, pooling
    >>> study = mosbounds.simulate_study()
    >>> meaning = mosbounds.resolution(pooling.pool(study.frames, ["worst_window"]), study.test)
    >>> meaning.agreement(2.0).columns.tolist()
    ['probability', 'low', 'high']
    """

    curves: Mapping[str, Mapping[str, AgreementCurve | None]]
    rates: Mapping[str, pd.DataFrame]
    settings: Settings
    notes: list[Note]
    _prepared: Prepared
    _design: Design
    _by: ByItem | None

    @property
    def names(self) -> pd.Index:
        """The predictors that could be scored, in the order given."""
        return pd.Index(self._prepared.candidates.names, name="predictor")

    @property
    def _has_across(self) -> bool:
        """Paired comparisons with no reference say nothing across sources."""
        return WITHIN not in self.curves or not self._prepared.bounds.test.is_centred_by_source

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per predictor, unrounded. NaN is a probability that the data never reach."""
        table = pd.DataFrame(map(self._row, self.names), self.names).astype(
            {"ad_hoc_viewers": "Int64"}
        )
        table = table.reindex(pd.Index([*self.names, *self._prepared.problems], name="predictor"))
        notes = self._prepared.sign_notes().to_dict() | self._prepared.problems
        scopes = (
            list(self.curves.values())
            if self._has_across
            else [self.curves[self.settings["scope"]]]
        )
        for name in (x for x in self.names if not all(each[x] for each in scopes)):
            notes[name] = f"{notes[name]} Too few pairs differ in it for a curve.".strip()
        return table.assign(note=table.index.map(notes))

    def _row(self, name: str) -> dict[str, Any]:
        row: dict[str, Any] = {}
        for scope, suffix in ((self.settings["scope"], ""), (ACROSS, "_across")):
            curve = self.curves[scope][name]
            for percent in PERCENTS:
                found = curve.delta_for(percent / 100) if curve else [np.nan] * 3
                row |= {
                    f"delta_{percent}{suffix}{end}": x for end, x in zip(ENDS, found, strict=True)
                }
        if (rates := self.rates.get(name)) is None:
            return row | dict.fromkeys(["ideal_ci", "practical_ci", "ad_hoc_viewers"], np.nan)
        row |= {f"{kind}_ci": x for kind, x in pinson.chosen_thresholds(rates).items()}
        return row | {"ad_hoc_viewers": pinson.ad_hoc_viewers(rates)}

    def agreement(self, delta: float, across: bool = False) -> pd.DataFrame:
        """By predictor: the probability that viewers order a pair that far apart as it does.

        That is within a source, unless ``across``. It is NaN past the largest difference seen.
        """
        require_positive("delta", delta)
        curves = self.curves[ACROSS if across else self.settings["scope"]].values()
        rows = [curve.at(delta) if curve else [np.nan] * 3 for curve in curves]
        return pd.DataFrame(rows, self.names, ["probability", "low", "high"])

    def rates_of(self, predictor: str) -> pd.DataFrame:
        """Pinson's five rates, by threshold."""
        self._prepared.bounds.test.scale.require_ends()
        require_choice("predictor", predictor, self.names)
        return self.rates[predictor]

    @property
    def decisions(self) -> pd.DataFrame:
        """Pinson's five rates, with no threshold and with her ideal and her practical one."""
        tables = {}
        for name in self.names:
            rates = self.rates_of(name)
            chosen = {"none": 0.0} | pinson.chosen_thresholds(rates)
            tables[name] = rates.reindex(chosen.values()).reset_index().set_axis(list(chosen))
        return pd.concat(tables, names=["predictor", "interval"])

    def bias(self, by: ByItem | None = None) -> pd.DataFrame:
        """How far each predictor puts an attribute's values above their average, at equal MOS.

        ``bias`` is in MOS, and positive if over-rated. ``score_bias`` is in the predictor's units.
        """
        if (by := self._by if by is None else by) is None:
            raise InputError("Set `by=` to an attribute of the items, such as the codec.")
        target = self._prepared.target
        labels = target.test.attribute(by, "condition")
        if labels.dtype.kind not in "iuf":
            labels = labels.map(as_text)
        labels = labels.rename(labels.name or "condition")
        level = self.settings["confidence_level"]
        return condition_bias(self._prepared.candidates, target, labels, self._design, level)
