"""How well any predictor could do against one test."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from mosbounds.base import Note, require_choice, track
from mosbounds.base.presentable import Presentable
from mosbounds.base.seeds import Seed
from mosbounds.inference.options import Options
from mosbounds.noise import ceilings
from mosbounds.noise.ceilings import Estimate
from mosbounds.noise.floors import NO_NOISE, NO_SPREAD
from mosbounds.noise.rank_ceilings import rank_estimates
from mosbounds.noise.scale import check_confidence
from mosbounds.statistics.mappings.curve import NO_MAPPING
from mosbounds.statistics.needs import require_needs
from mosbounds.statistics.oracle import simulated_ceiling
from mosbounds.statistics.rated import Rated
from mosbounds.statistics.statistic import STATISTICS, Statistic
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest, require_test
from mosbounds.votes.target import MIN_ITEMS, Borrowed, Target, applicable_methods, target_of

BOUNDS = ("pcc", "srcc", "krcc", "mse", "rmse")
FIELDS = tuple(name + end for name in BOUNDS for end in ("", "_low", "_high"))
EXPLANATIONS = {
    "pairs": "from redrawing the choices, with the errors that conditions of a source share",
    "raters": "from the votes, leaving out the panel's common offset, which any mapping absorbs",
    "data": "from each item's vote variance, which counts rater bias as noise",
    "binovotes": "from the MOS values and vote counts, assuming BinoVotes",
    "borrowed": "from the vote counts and a vote variance borrowed from elsewhere",
}


def _part(bound: str, position: int) -> float:
    return property(lambda self: self.estimate(bound)[position])  # type: ignore[return-value]


@dataclass(frozen=True, eq=False, repr=False)
class NoiseBounds(Presentable):
    """Ceilings ``pcc``, ``srcc``, ``krcc`` and floors ``mse``, ``rmse``, each also with ``_low``
    and ``_high``. They are expectations: one sample's correlation can pass its ceiling by chance.

    Examples
    --------
    >>> import mosbounds
    >>> bounds = noise_bounds(mosbounds.simulate_test(n_items=200, n_votes=15))
    >>> bounds.method, bounds.pcc_low < bounds.pcc < bounds.pcc_high
    ('raters', True)
    """

    test: SubjectiveTest
    target: Target
    confidence_level: float
    seed: int
    counts_offset: bool = False  # in the floors, as for scores that are not mapped
    sources: pd.Series | None = None  # by default, those of the test's own column
    _simulated: dict[str, Estimate] = field(default_factory=dict, init=False)

    pcc, pcc_low, pcc_high = (_part("pcc", i) for i in range(3))
    srcc, srcc_low, srcc_high = (_part("srcc", i) for i in range(3))
    krcc, krcc_low, krcc_high = (_part("krcc", i) for i in range(3))
    mse, mse_low, mse_high = (_part("mse", i) for i in range(3))
    rmse, rmse_low, rmse_high = (_part("rmse", i) for i in range(3))

    @property
    def method(self) -> str:
        return self.target.method

    @property
    def n_items(self) -> int:
        return len(self.target.mos)

    @property
    def n_votes(self) -> float:
        """Votes per item, as a harmonic mean; NaN if the counts are unknown."""
        return float(np.round(1 / np.mean(1 / self.target.n_votes), 9))

    @property
    def quality_var(self) -> float:
        """The variance of true quality."""
        return float(self.target.mos.var(ddof=1)) * self.pcc**2

    @property
    def notes(self) -> list[Note]:
        if not self.target.has_noise:
            return [Note(NO_NOISE)]
        notes = [f"Ceiling by the {self.method} method: {EXPLANATIONS[self.method]}."]
        if self.target.is_by_system:
            unseen = " This method misses rater-by-system effects, so its floor may be too low."
            averaged = f"The items are averaged into {self.n_items} systems."
            notes.append(averaged + unseen * (self.target.influence is None))
        if self.counts_offset and self.method == "raters":
            notes.append("With no mapping, the floors of MSE and RMSE include that offset.")
        return list(map(Note, [*notes, NO_SPREAD] if self.pcc == 0 else notes))

    @property
    def table(self) -> pd.DataFrame:
        row = {name: getattr(self, name) for name in (*FIELDS, "n_items", "n_votes")}
        return pd.DataFrame([row], index=pd.Index([self.method], name="method"))

    def estimate(self, bound: str) -> Estimate:
        """A bound's value and the ends of its interval, by its name or that of any statistic."""
        require_choice("bound", bound, dict.fromkeys([*BOUNDS, *STATISTICS]))
        bound = STATISTICS[bound].bound_name if bound in STATISTICS else bound
        if not self.target.has_noise:
            return Estimate(np.nan, np.nan, np.nan)
        if bound not in BOUNDS:
            return self._by_simulation(STATISTICS[bound])
        if bound in ("srcc", "krcc"):
            return self._ranks[bound]
        if bound == "pcc":
            return ceilings.pcc_estimate(self.target.mos, self.target.noise, self._errors)
        floor = ceilings.floor_estimate(self.target.noise, self._errors)
        if self.counts_offset and (offset := self.target.offset_variance):
            freedom = self.target.degrees_of_freedom
            floor = ceilings.plus_variance(floor, offset, freedom, self.confidence_level)
        return floor if bound == "mse" else Estimate(*np.sqrt(floor).tolist())

    @cached_property
    def rated(self) -> Rated:
        """What statistics of pairs and of sources need to know of the items."""
        sources, column = self.sources, self.test.source_column
        if sources is None and column and not self.target.is_by_system:
            sources = self.test.items[column]
        return Rated.of(self.target, sources)

    def _by_simulation(self, statistic: Statistic) -> Estimate:
        if statistic.name not in self._simulated:
            require_needs(statistic, self.target, self.rated)
            known = self.rated, self.estimate("pcc"), self._errors.multiplier, self.seed
            self._simulated[statistic.name] = (
                statistic.ceiling(self.rated, self.confidence_level)
                if statistic.ceiling
                else simulated_ceiling(statistic, self.target, *known)
            )
        return self._simulated[statistic.name]

    @cached_property
    def _errors(self) -> ceilings.Uncertainty:
        target = self.target
        return ceilings.uncertainty(
            target.mos, target.noise_by_origin, target.panel_variance, self.confidence_level
        )

    @cached_property
    def _ranks(self) -> dict[str, Estimate]:
        counts, pcc = np.nan_to_num(self.target.n_votes, nan=1), self.estimate("pcc")
        return rank_estimates(
            self.target.mos, counts, self.test.scale, pcc, self._errors.multiplier
        )


def noise_bounds(
    test: SubjectiveTest,
    method: str = "auto",
    *,
    borrow: Borrowed | None = None,
    system: ByItem | None = None,
    confidence_level: float = 0.95,
    rng: Seed = 0,
) -> NoiseBounds:
    """The ceilings and floors that a test's vote noise sets.

    Parameters
    ----------
    test
        The result of :func:`~mosbounds.read_votes`.
    method
        pairs, raters, data, binovotes or borrowed. ``auto`` takes the first that the data allow.
    borrow
        For the borrowed method: a vote variance, a function of MOS, another test, or the name of a
        known one. The default is a curve fitted to public lab tests.
    system
        A column, or a Series by item, by which to average the items first.
    confidence_level
        Of the intervals.
    rng
        A seed or a generator.

    Returns
    -------
    NoiseBounds
        The ceilings and floors, with their intervals.

    References
    ----------
    Pieper and Voran, "Bounds on Agreement between Subjective and Objective Measurements".

    Examples
    --------
    >>> import mosbounds
    >>> test = mosbounds.simulate_test(n_items=2000, n_votes=15)
    >>> round(noise_bounds(test).pcc, 2), round(noise_bounds(test, borrow=0.6).mse, 2)
    (0.98, 0.04)
    """
    require_test(test)
    test = test.without_references()
    return _bounds(test, target_of(test, method, borrow, system), confidence_level, rng)


def _bounds(test: SubjectiveTest, target: Target, level: float, rng: Seed) -> NoiseBounds:
    check_confidence(level)
    return NoiseBounds(test, target, level, int(np.random.default_rng(rng).integers(2**63)))


def bounds_under(options: Options, test: SubjectiveTest) -> NoiseBounds:
    """NaN throughout, if the test tells nothing of its noise."""
    bounds = _bounds(test, options.target(test), options.confidence_level, options.rng)
    is_unmapped = options.mapping == NO_MAPPING
    bounds = replace(bounds, counts_offset=is_unmapped, sources=options.sources(test))
    for name in options.asked:
        require_needs(STATISTICS[name], bounds.target, bounds.rated)
    return bounds


def bounds_table(
    test: SubjectiveTest,
    *,
    by: ByItem | None = None,
    method: str | None = None,
    borrow: Borrowed | None = None,
    system: ByItem | None = None,
    confidence_level: float = 0.95,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Every applicable method side by side or, with ``by``, the bounds of each subset of items.

    Parameters
    ----------
    test
        The result of :func:`~mosbounds.read_votes`.
    by
        A column, or a Series by item, that splits the items into subsets.
    method
        Only this one.
    borrow, system, confidence_level, rng
        As in :func:`noise_bounds`.

    Returns
    -------
    pandas.DataFrame
        A row per method or subset. A subset too small for a bound says so in ``note``.

    References
    ----------
    Pieper and Voran, "Bounds on Agreement between Subjective and Objective Measurements".

    Examples
    --------
    >>> import mosbounds
    >>> bounds_table(mosbounds.simulate_test(n_items=60)).index.tolist()
    ['raters', 'data', 'binovotes', 'borrowed']
    """
    require_test(test)
    test = test.without_references()
    bound = partial(noise_bounds, system=system, confidence_level=confidence_level, rng=rng)

    def rows(part: SubjectiveTest, methods: list[str]) -> pd.DataFrame:
        found = [
            bound(part, x, borrow=borrow if x in ("borrowed", "auto") else None) for x in methods
        ]
        return pd.concat([each.table.assign(note="" if each.pcc else NO_SPREAD) for each in found])

    if by is None:
        return rows(test, [method] if method else applicable_methods(test) or ["auto"])
    labels = test.attribute(by, "subset")
    too_few = pd.DataFrame({"method": [""], "note": f"Fewer than {MIN_ITEMS} items."})
    tables = {
        label: rows(test.subset(members.index), [method or "auto"]).reset_index()
        if len(members) >= MIN_ITEMS
        else too_few.assign(n_items=len(members))
        for label, members in track(list(labels.groupby(labels)), "Bounds per subset")
    }
    table = pd.concat(tables, names=[labels.name or "subset"]).droplevel(1)
    return table.reindex(columns=["method", *FIELDS, "n_items", "n_votes", "note"])
