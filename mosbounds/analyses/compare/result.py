"""The result of ``compare`` and ``evaluate``."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
import xarray as xr

from mosbounds.analyses.compare import diagnostics
from mosbounds.analyses.compare.share_of_ceiling import resampled_ceiling, share_of_ceiling
from mosbounds.analyses.direction import Expectation
from mosbounds.analyses.noise_bounds import NoiseBounds
from mosbounds.base import Floats, Note, require_choice
from mosbounds.base.presentable import Presentable
from mosbounds.inference.draws import Draws
from mosbounds.inference.judge import EFFECT_COLUMNS, GAIN_COLUMNS, NOT_SCORED, beaten, judge
from mosbounds.inference.multiplicity import ADJUSTMENTS
from mosbounds.inference.options import Options
from mosbounds.inference.settings import Settings
from mosbounds.statistics.statistic import STATISTICS

ENDS = ("", "_low", "_high")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Presentable):
    """``table`` ranks the predictors; ``dataset`` holds every resample; ``bounds`` the ceiling.

    ``settings`` records how it was computed, ``notes`` how the inputs were understood, and
    ``rules`` each pooling rule's parameters.

    Examples
    --------
    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> result = mosbounds.evaluate(study.frames, study.test, ["median", "worst_window"])
    >>> result.best_set(), result.dataset["draws"].dims
    (['worst_window'], ('predictor', 'statistic', 'resample'))
    """

    draws: Draws
    expected: Expectation
    groups: pd.Series
    bounds: NoiseBounds
    problems: dict[str, str]
    rules: dict[str, str]
    settings: Settings
    notes: list[Note]
    options: Options
    again: Callable[[str, Options], "Comparison"]  # with another baseline and other options

    @property
    def names(self) -> list[str]:
        """The predictors that could be scored, in the order given."""
        return self.draws.candidates.names

    @property
    def correlation(self) -> str:
        """The chosen statistic, or PLCC where that is an error."""
        return self.draws.statistic.correlation.name

    @cached_property
    def _ranking(self) -> np.ndarray:
        return np.argsort(
            -self.draws.statistic.link.sign * self._gains["first_value"].to_numpy(), kind="stable"
        )

    def _ranked(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.set_axis(pd.Index(self.names, name="predictor")).iloc[self._ranking]

    @cached_property
    def _gains(self) -> pd.DataFrame:
        return judge([self.draws], self.names, [self.settings.baseline] * len(self.names))

    @cached_property
    def _ceiling(self) -> Floats:
        bound = self.draws.statistic.correlation.bound
        return resampled_ceiling(self.bounds, bound, self.draws.method.design)

    @cached_property
    def reversed(self) -> list[str]:
        """The predictors whose sign was reversed because of the data, not by name or option."""
        falls = (self.draws.candidates.signs < 0) | (self.draws.candidates.curve_signs < 0)
        from_data = (self.expected.signs == 0) | self.expected.scale_is_inferred
        return list(compress(self.names, falls & from_data))

    @cached_property
    def sign_notes(self) -> pd.Series:
        """By predictor, how it was oriented; empty if it rises with MOS as it stands."""
        signs, is_reversed = self.draws.candidates.signs, np.isin(self.names, self.reversed)
        notes = {
            "Ranks backwards, given its known direction.": self.draws["srcc"][0] < 0,
            "Its sign was reversed from the data, for only one of the ranks and the curve.": (
                signs != self.draws.candidates.curve_signs
            ),
            "Falls as MOS rises, so its sign was reversed from the data.": is_reversed,
            "Known to fall as MOS rises, so its sign was reversed.": signs < 0,
        }
        return pd.Series(np.select(list(notes.values()), list(notes), ""), self.names)

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per predictor, best first, unrounded."""
        parts = {x: self.draws.interval(x) for x in self.draws.values.indexes["statistic"]}
        parts["of_ceiling"] = share_of_ceiling(
            self.draws, parts[self.correlation][1:], self._ceiling
        )
        columns = {name + end: parts[name][i] for name in parts for i, end in enumerate(ENDS)}
        table = pd.DataFrame(columns).join(self._gains[GAIN_COLUMNS])
        table["note"] = self.sign_notes.to_numpy()
        if self.bounds.pcc == 0:
            table["note"] = (table["note"] + " The ceiling is 0, so it has no share.").str.strip()
        table = self._ranked(table)
        if self.problems:
            table = table.reindex([*table.index, *self.problems])
            table.loc[list(self.problems), ["verdict", "verdict_here"]] = NOT_SCORED
            table.loc[list(self.problems), "note"] = list(self.problems.values())
        return table.assign(rule=table.index.map(self.rules)) if self.rules else table

    @property
    def effects(self) -> pd.DataFrame:
        """Each gain on the scale it is tested on (Fisher z, or log RMSE), with its uncertainty."""
        return self._ranked(self._gains[EFFECT_COLUMNS])

    @cached_property
    def dataset(self) -> xr.Dataset:
        """Estimates, intervals, every resample, and the fitted values."""
        design, candidates = self.draws.method.design, self.draws.candidates
        draws = self.draws.values[design.drawn].rename(candidate="predictor")
        table, statistics = self.table.loc[self.names], draws.indexes["statistic"]
        by_end = (table[statistics + end].to_numpy() for end in ENDS)
        by_statistic = ((("predictor", "statistic"), each) for each in by_end)
        dataset = xr.Dataset(
            {
                **dict(zip(("estimate", "low", "high"), by_statistic, strict=True)),
                **{x: ("predictor", table[x].to_numpy()) for x in ("of_ceiling", *GAIN_COLUMNS)},
                "draws": draws.transpose(..., "resample"),
                "ceiling": ("resample", self._ceiling[design.drawn]),
                "probability": ("resample", design.probabilities),
                "score": (("predictor", "item"), candidates.scores.T),
                "fitted": (("predictor", "item"), candidates.fitted.T),
                "mos": ("item", self.draws.target.mos),
            },
            {"item": list(self.draws.target.names), "group": ("item", list(self.groups))},
            self.settings,
        )
        return dataset.isel(predictor=self._ranking)

    def pairwise(self, adjust: str = "fdr") -> pd.DataFrame:
        """Every predictor against every lower-ranked one, adjusted by fdr, holm or none."""
        require_choice("adjustment", adjust, ADJUSTMENTS)
        ranked = np.array(self.names, dtype=object)[self._ranking]
        sides = [list(ranked[side]) for side in np.triu_indices(len(ranked), 1)]
        index = pd.MultiIndex.from_arrays(sides, names=["predictor", "versus"])
        if not len(index):
            return pd.DataFrame(index=index, columns=GAIN_COLUMNS)
        return judge([self.draws], sides[0], sides[1], adjust=adjust)[GAIN_COLUMNS].set_axis(index)

    def best_set(self) -> list[str]:
        """The predictors that cannot be told from the best, best first.

        One is left out when another beats it, one-sidedly, allowing for all its rivals. So the
        truly best predictor stays in at the confidence level.
        """
        pairs = self.pairwise()
        out = set(pairs[beaten(self.draws, pairs)].index.get_level_values("versus"))
        return [self.names[i] for i in self._ranking if self.names[i] not in out]

    def by_group(self, statistic: str | None = None) -> pd.DataFrame:
        """Correlations of the unmapped scores within each group, and their Fisher-z mean.

        A group of under three items, or with constant scores or MOS, has none. ``n_groups`` counts
        the rest, and a last column, ``note``, then names those left out.
        """
        statistic = statistic or self.correlation
        require_choice(
            "correlation", statistic, (n for n, x in STATISTICS.items() if x.correlation is x)
        )
        return self._ranked(
            diagnostics.within_groups(self.draws, self.groups, STATISTICS[statistic])
        )

    def influence(self) -> pd.DataFrame:
        """Each predictor's gain minus its gain without a group: positive where the group helps."""
        return self._ranked(diagnostics.influence(self.draws, self.groups, self.settings.baseline))

    def p1401(self) -> pd.DataFrame:
        """RMSE over N - d, epsilon-insensitive RMSE and outlier ratio; and MSE beside its floor."""
        return self._ranked(pd.DataFrame(diagnostics.p1401_measures(self.draws, self.bounds)))
