"""The result of ``compare`` and ``evaluate``."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
import xarray as xr

from mosbounds.analyses.compare import diagnostics
from mosbounds.analyses.compare.classical import classical_tests
from mosbounds.analyses.compare.held_out import MEDIAN, HeldOut
from mosbounds.analyses.compare.preparation import reversed_from_data, sign_notes
from mosbounds.analyses.compare.share_of_ceiling import resampled_ceiling, share_of_ceiling
from mosbounds.analyses.direction import Expectation, Part
from mosbounds.analyses.joined.result import MAX_TESTS, Benchmark
from mosbounds.analyses.joined.sources import as_labelled
from mosbounds.analyses.noise_bounds import NoiseBounds
from mosbounds.analyses.ranking import ENDS, Ranking
from mosbounds.base import Floats, InputError, Mask, Note, as_list, require_choice
from mosbounds.inference.draws import Draws
from mosbounds.inference.joint import Joint
from mosbounds.inference.judge import GAIN_COLUMNS, NOT_SCORED
from mosbounds.inference.options import Options
from mosbounds.inference.settings import Settings
from mosbounds.statistics.statistic import STATISTICS
from mosbounds.tables.table import as_text
from mosbounds.votes.subjective_test import ByItem


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Ranking):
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
    again: Callable[[str, Options, Part | None], "Comparison"]  # with a baseline and options
    held_out: HeldOut | None = None

    @cached_property
    def joint(self) -> Joint:
        return Joint.of(self.draws)

    @property
    def correlation(self) -> str:
        """The chosen statistic, or PLCC where that is an error."""
        return self.draws.statistic.correlation.name

    @cached_property
    def _ceiling(self) -> Floats:
        return resampled_ceiling(
            self.bounds, self.draws.statistic.correlation, self.draws.method.design
        )

    @property
    def ceilings(self) -> pd.DataFrame:
        """The ceiling, or the floor, of the chosen statistic and of those shown beside it."""
        names = pd.Index(self.options.asked, name="statistic")
        return pd.DataFrame(map(self.bounds.estimate, names), names)

    @cached_property
    def reversed(self) -> list[str]:
        """The predictors whose sign was reversed because of the data, not by name or option."""
        return reversed_from_data(self.draws.candidates, self.expected)

    @property
    def has_one_run(self) -> bool:
        """Whether these are held-out predictions from one seed and one split."""
        return self.held_out is not None and not len(self.draws.candidates.runs.labels)

    @cached_property
    def sign_notes(self) -> pd.Series:
        """By predictor, how it was oriented; empty if it rises with MOS as it stands."""
        return sign_notes(self.draws.candidates, self.expected, self.draws.target.mos)

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row per predictor, best first, unrounded."""
        parts = {x: self.draws.interval(x) for x in self.draws.values.indexes["statistic"]}
        parts["of_ceiling"] = share_of_ceiling(
            self.draws, parts[self.correlation][1:], self._ceiling, self.bounds
        )
        columns = {name + end: parts[name][i] for name in parts for i, end in enumerate(ENDS)}
        table = pd.DataFrame(columns).join(self._gains[GAIN_COLUMNS])
        if self.held_out and self.held_out.n_cells > 1:
            table[MEDIAN] = self.held_out.medians(self.draws)
        table["note"] = self.sign_notes.to_numpy()
        if self._ceiling[0] == 0:
            table["note"] = (table["note"] + " The ceiling is 0, so it has no share.").str.strip()
        table = self._ranked(table)
        if self.problems:
            table = table.reindex([*table.index, *self.problems])
            table.loc[list(self.problems), ["verdict", "verdict_here"]] = NOT_SCORED
            table.loc[list(self.problems), "note"] = list(self.problems.values())
        return table.assign(rule=table.index.map(self.rules)) if self.rules else table

    @cached_property
    def dataset(self) -> xr.Dataset:
        """Estimates, intervals, every resample, and the fitted values of each one's first run."""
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
                "score": (("predictor", "item"), candidates.scores.T[candidates.runs.first]),
                "fitted": (("predictor", "item"), candidates.fitted.T[candidates.runs.first]),
                "mos": ("item", self.draws.target.mos),
            },
            {"item": list(self.draws.target.names), "group": ("item", list(self.groups))},
            self.settings,
        )
        return dataset.isel(predictor=self._ranking)

    def classical(self) -> pd.DataFrame:
        """Every pair by the F-test and P.1401's two tests, which take clips to be independent."""
        return classical_tests(self.draws, self._pairs)

    def by(self, column: ByItem, statistics: Sequence[str] | None = None) -> Benchmark:
        """A benchmark over the subsets that a column makes. The directions stay as they are."""
        labels, results = self.bounds.test.attribute(column, "subset"), {}
        codes, values = pd.factorize(labels, sort=labels.dtype.kind in "iuf")
        if not 2 <= len(values) <= MAX_TESTS:
            raise InputError(f"`by=` must make from 2 to {MAX_TESTS} subsets, not {len(values)}.")
        shown = as_list(statistics or (self.options.asked if self.options.statistics else ()))
        options = replace(self.options, statistics=shown)
        for code, name in enumerate(map(as_text, values)):
            try:
                results[name] = self._part(codes == code, options)
            except InputError as error:
                raise InputError(f"In the subset {name}: {error}") from None
        sources = as_labelled({name: x.draws.method.design.labels for name, x in results.items()})
        bench = Benchmark.of(results, self.settings.baseline, sources, shown)
        return replace(bench, unit="subset")

    def without(self, source: str) -> "Comparison":
        """Judged again without one source's items. The predictors keep their directions."""
        require_choice("source", str(source), self.groups.unique())
        rest = self._part(
            (self.groups != str(source)).to_numpy() @ self.draws.target.averaging > 0, self.options
        )
        return replace(rest, notes=[*rest.notes, Note(f"Left out: {source}.")])

    def against(self, baseline: str) -> "Comparison":
        """The same draws, judged against another baseline."""
        require_choice("baseline", baseline, self.names)
        if baseline == self.settings.baseline:
            return self
        return replace(self, settings=replace(self.settings, baseline=baseline))

    def _part(self, items: Mask, options: Options) -> "Comparison":
        signs, from_data = self.draws.candidates.signs, self.expected.is_from_data
        settled = dict(zip(self.names, zip(signs, from_data, strict=True), strict=True))
        part = self.again(self.settings.baseline, options, (items, settled))
        # What was said of the directions still holds, since they are those of the whole.
        expected = part.expected._replace(notes=self.expected.notes)
        return replace(part, expected=expected, notes=[*part.notes, *map(Note, expected.notes)])

    def by_group(self, statistic: str | None = None) -> pd.DataFrame:
        """A statistic of the unmapped scores within each group, and its mean on the scale of z.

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
