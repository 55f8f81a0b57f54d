"""The result of ``compare`` and ``evaluate``."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.evaluation import diagnostics
from mosbounds.evaluation.direction import Expectation
from mosbounds.evaluation.resampling import Resamples
from mosbounds.evaluation.share_of_ceiling import resampled_ceiling, share_of_ceiling
from mosbounds.evaluation.statistics import CEILING_OF, STATISTICS, Predictors, merit
from mosbounds.evaluation.verdicts import EFFECT_COLUMNS, GAIN_COLUMNS, NOT_SCORED, Evidence
from mosbounds.votes.bounds import NoiseBounds
from mosbounds.votes.presentable import Presentable
from pooling.arrays import Floats
from pooling.errors import require_choice

ENDS = ("", "_low", "_high")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Presentable):
    """``table`` ranks the predictors; ``dataset`` holds every resample; ``bounds`` the ceiling.

    ``settings`` records how it was computed, ``notes`` how the inputs were understood, and
    ``rules`` each pooling rule's parameters.

    >>> import mosbounds
    >>> study = mosbounds.simulate_study()
    >>> result = mosbounds.evaluate(study.frames, study.test, ["median", "worst_window"])
    >>> result.best_set(), result.dataset["draws"].dims
    (['worst_window'], ('predictor', 'statistic', 'resample'))
    """

    names: list[str]
    predictors: Predictors
    expected: Expectation
    groups: pd.Series
    resampled: dict[str, Floats]
    evidence: Evidence
    bounds: NoiseBounds
    problems: dict[str, str]
    rules: dict[str, str]
    settings: dict[str, Any]
    notes: list[str]

    @property
    def correlation(self) -> str:
        """The chosen statistic, or PLCC where that is RMSE."""
        return "plcc" if self.evidence.statistic == "rmse" else self.evidence.statistic

    @cached_property
    def _ranking(self) -> np.ndarray:
        chosen = self.evidence.resampled[0][self.evidence.twins]
        return np.argsort(-merit(self.evidence.statistic, chosen), kind="stable")

    def _ranked(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.set_axis(pd.Index(self.names, name="predictor")).iloc[self._ranking]

    @cached_property
    def _baseline(self) -> int:
        return self.names.index(self.settings["baseline"])

    @cached_property
    def _gains(self) -> pd.DataFrame:
        gains = self.evidence.judge(range(len(self.names)), [self._baseline] * len(self.names))
        gains.loc[self._baseline, "verdict"] = "baseline"
        return gains

    @cached_property
    def _ceiling(self) -> Floats:
        bound = CEILING_OF[self.evidence.statistic]
        return resampled_ceiling(self.bounds, bound, self.evidence.method.resamples)

    @cached_property
    def reversed(self) -> list[str]:
        """The predictors whose sign was reversed because of the data, not by name or option."""
        falls = (self.predictors.signs < 0) | (self.predictors.curve_signs < 0)
        from_data = (self.expected.signs == 0) | self.expected.scale_is_inferred
        return list(compress(self.names, falls & from_data))

    @cached_property
    def sign_notes(self) -> pd.Series:
        """By predictor, how it was oriented; empty if it rises with MOS as it stands."""
        signs, is_reversed = self.predictors.signs, np.isin(self.names, self.reversed)
        notes = {
            "Ranks backwards, given its known direction.": self.resampled["srcc"][0] < 0,
            "Its sign was reversed from the data, for only one of the ranks and the curve.": (
                signs != self.predictors.curve_signs
            ),
            "Falls as MOS rises, so its sign was reversed from the data.": is_reversed,
            "Known to fall as MOS rises, so its sign was reversed.": signs < 0,
        }
        return pd.Series(np.select(list(notes.values()), list(notes), ""), self.names)

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per predictor, best first, unrounded."""
        method, optimism = self.evidence.method, self.evidence.optimism
        parts: dict[str, tuple[Floats, ...]] = {
            name: (x[0], *method.interval(name, x, optimism)) for name, x in self.resampled.items()
        }
        parts["of_ceiling"] = share_of_ceiling(
            self.resampled[self.correlation], parts[self.correlation][1:], self._ceiling, method
        )
        columns = {
            name + end: x for name in parts for end, x in zip(ENDS, parts[name], strict=True)
        }
        table = pd.DataFrame(columns).join(self._gains[list(GAIN_COLUMNS)])
        table["note"] = self.sign_notes.to_numpy()
        if self.bounds.pcc == 0:
            table["note"] = (table["note"] + " The ceiling is 0, so it has no share.").str.strip()
        table = self._ranked(table)
        if self.problems:
            table = table.reindex([*table.index, *self.problems])
            table.loc[list(self.problems), "verdict"] = NOT_SCORED
            table.loc[list(self.problems), "note"] = list(self.problems.values())
        return table.assign(rule=table.index.map(self.rules)) if self.rules else table

    @property
    def effects(self) -> pd.DataFrame:
        """Each gain on the scale it is tested on (Fisher z, or log RMSE), with its uncertainty."""
        return self._ranked(self._gains[list(EFFECT_COLUMNS)])

    @cached_property
    def dataset(self) -> Any:
        """An xarray Dataset of estimates, intervals, every resample, and the fitted values."""
        import xarray as xr

        resamples, table = self.evidence.method.resamples, self.table.loc[self.names]
        by_statistic = {
            name: (
                ("predictor", "statistic"),
                table[[each + end for each in STATISTICS]].to_numpy(),
            )
            for name, end in zip(("estimate", "low", "high"), ENDS, strict=True)
        }
        draws = np.stack([self.resampled[name][resamples.drawn].T for name in STATISTICS], axis=1)
        dataset = xr.Dataset(
            {
                **by_statistic,
                **{
                    name: ("predictor", table[name].to_numpy())
                    for name in ("of_ceiling", *GAIN_COLUMNS)
                },
                "draws": (("predictor", "statistic", "resample"), draws),
                "ceiling": ("resample", self._ceiling[resamples.drawn]),
                "probability": ("resample", resamples.probabilities),
                "score": (("predictor", "item"), self.predictors.scores.T),
                "fitted": (("predictor", "item"), self.predictors.fitted.T),
                "mos": ("item", self.predictors.mos),
            },
            coords={
                "predictor": self.names,
                "statistic": list(STATISTICS),
                "item": list(self.bounds.scores.names),
                "group": ("item", list(self.groups)),
            },
            attrs=self.settings,
        )
        return dataset.isel(predictor=self._ranking)

    def pairwise(self) -> pd.DataFrame:
        """Every predictor against every lower-ranked one, adjusted over all the pairs."""
        first, second = (self._ranking[side] for side in np.triu_indices(len(self.names), 1))
        labels = [[self.names[i] for i in side] for side in (first, second)]
        index = pd.MultiIndex.from_arrays(labels, names=["predictor", "versus"])
        if not len(index):
            return pd.DataFrame(index=index, columns=list(GAIN_COLUMNS))
        return self.evidence.judge(first, second)[list(GAIN_COLUMNS)].set_axis(index)

    def best_set(self) -> list[str]:
        """The predictors that cannot be told from the best, best first.

        One is left out when another beats it, one-sidedly, allowing for all its rivals. So the
        truly best predictor stays in at the confidence level.
        """
        pairs, n_rivals = self.pairwise(), len(set(self.evidence.twins)) - 1
        beaten = pairs["p_value"] / 2 * n_rivals < 1 - self.settings["confidence_level"]
        beaten &= pairs["gain"] > pairs["noise_floor"] + 1e-12
        out = set(pairs.index.get_level_values("versus")[beaten.to_numpy(dtype=bool)])
        return [self.names[i] for i in self._ranking if self.names[i] not in out]

    def by_group(self, statistic: str | None = None) -> pd.DataFrame:
        """Correlations of the unmapped scores within each group, and their Fisher-z mean.

        A group of under three items, or with constant scores or MOS, has none. ``n_groups`` counts
        the rest, and a last column, ``note``, then names those left out.
        """
        statistic = statistic or self.correlation
        require_choice("correlation", statistic, STATISTICS[:3])
        return self._ranked(diagnostics.within_groups(self.predictors, self.groups, statistic))

    def influence(self) -> pd.DataFrame:
        """Each predictor's gain minus its gain without a group: positive where the group helps."""
        resamples, statistic = self.evidence.method.resamples, self.evidence.statistic
        values = self.evidence.resampled[: 1 + resamples.n_left_out]
        if not resamples.n_left_out:
            values = self.predictors.measure(Resamples.jackknife(resamples.group))[statistic]
        gains = merit(statistic, values - values[:, [self._baseline]])
        return self._ranked(pd.DataFrame((gains[0] - gains[1:]).T, columns=self.groups.unique()))

    def p1401(self) -> pd.DataFrame:
        """RMSE over N - d, epsilon-insensitive RMSE and outlier ratio; and MSE beside its floor."""
        return self._ranked(pd.DataFrame(diagnostics.p1401_measures(self.predictors, self.bounds)))
