"""How far a new panel of raters would move a statistic on these very items: the noise floor.

A target's MOS moves by a sum of independent noises: one for each rater where they are known, and
otherwise one for each item. A rater's noise reweights that rater's votes at random; the target's
``influence`` says how far that moves each MOS. The mappings are not fitted again, since at an
optimum that changes nothing to first order. See "The noise floor" in docs/formulas.md.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mosbounds.base import Floats, Ints, chunks, track
from mosbounds.base.variance import Variance
from mosbounds.inference import constants
from mosbounds.inference.design import Design
from mosbounds.statistics.candidates import Candidates
from mosbounds.statistics.statistic import Statistic
from mosbounds.statistics.weights import Weights
from mosbounds.votes.target import Target

_PANELS_AT_ONCE = 32  # at least, so that the work which they share is seldom repeated


class PanelVariance(NamedTuple):
    """A gain's variance between panels, in the statistic's own units.

    The noise floor is the half-width of ``estimated``. ``assumed`` is the further variance that a
    table of MOS may hide: the raters' interactions with sources and conditions.
    """

    estimated: Variance
    assumed: Floats

    @property
    def total(self) -> Variance:
        return Variance(self.estimated.value + self.assumed, self.estimated.df)


class FreshPanels(NamedTuple):
    """A statistic in simulated panels: panel by candidate, up to a constant for each candidate.

    ``main`` is drawn under the target's own noise. ``alternative`` is drawn under a second
    assumption, against which a verdict must hold too: with very few raters, that each item's noise
    is independent; with unknown raters, that another share of it is common to a source.
    """

    main: Floats
    alternative: Floats

    @classmethod
    def draw(
        cls,
        candidates: Candidates,
        statistic: Statistic,
        target: Target,
        design: Design,
        rng: np.random.Generator,
    ) -> "FreshPanels":
        group_of_item = design.group[target.averaging.tocsc().indices]

        def drawn(target: Target, common_share: float) -> Floats:
            def normals(n_panels: int) -> Floats:
                own = rng.standard_normal((target.n_noises, n_panels))
                if not common_share:
                    return own
                by_group = rng.standard_normal((design.n_groups, n_panels))
                common = by_group[group_of_item[target.independent_noise > 0]]
                return np.sqrt(1 - common_share) * own + np.sqrt(common_share) * common

            return in_fresh_panels(
                candidates,
                statistic,
                target,
                normals,
                n_panels=constants.N_PANELS,
                numbers_per_panel=len(group_of_item),
            )

        if _has_few_raters(target):
            return cls(drawn(target, 0), drawn(target.with_independent_noise(), 0))
        if target.influence is not None or design.n_groups == len(group_of_item):
            panels = drawn(target, 0)  # what items share is known, or they share nothing
            return cls(panels, panels)
        main_share, alternative_share = _common_shares(target)
        return cls(drawn(target, main_share), drawn(target, alternative_share))

    def gain_variance(self, target: Target, first: Ints, second: Ints) -> PanelVariance:
        """Return the variance of the difference between these columns."""
        main, alternative = ((x[:, first] - x[:, second]).var(axis=0, ddof=1) for x in self)
        df = np.full(len(main), min(target.degrees_of_freedom, constants.MOST_PANEL_DF))
        estimated = Variance(main, df)
        if _has_few_raters(target):
            estimated = with_few_raters(estimated, independent=alternative)
        elif target.method not in ("raters", "pairs") and not target.is_by_system:
            items_per_rater = target.test.rater_overlap * len(target.mos)
            inflation = 1 + items_per_rater / constants.ITEMS_THAT_DOUBLE_THE_VARIANCE
            alternative = np.maximum(alternative, main * inflation)
        return PanelVariance(estimated, assumed=np.maximum(alternative - estimated.value, 0))


def _has_few_raters(target: Target) -> bool:
    return target.panel is not None and target.panel.n_raters <= constants.FEW_RATERS


def with_few_raters(between_raters: Variance, independent: Floats) -> Variance:
    """Bound a variance that two or three raters estimate, by that of independent noise.

    The items' independent noise is part of the variance between raters, and the residuals pin it
    down. So the variance can be no less, and it is a little surer the more of it that is. A greater
    increase of the df would give false verdicts where the raters agree by chance.
    """
    value = np.maximum(between_raters.value, independent)
    independent_share = independent / np.maximum(value, 1e-200)
    return Variance(value, between_raters.df * (1 + independent_share**2 / 4))


def _common_shares(target: Target) -> tuple[float, float]:
    """Return how much of an item's noise variance its group may share, unseen in a table of MOS.

    The first is for the main draw, and the second for the alternative.
    """
    if target.test.is_published_dmos:
        return constants.REFERENCE_SHARE, 0.0
    if target.is_by_system:
        by_system = constants.RATER_BY_SYSTEM_SHARE * target.test.rater_overlap
        return 0.0, max(constants.RATER_BY_SOURCE_SHARE, by_system)
    return 0.0, constants.RATER_BY_SOURCE_SHARE


def in_fresh_panels(
    candidates: Candidates,
    statistic: Statistic,
    target: Target,
    normals: Callable[[int], Floats],
    *,
    n_panels: int,
    numbers_per_panel: int,
) -> Floats:
    """Compute the statistic against the MOS of new panels, as panel by candidate.

    ``normals`` draws the target's noises, as noise by panel, for a given number of panels.
    ``numbers_per_panel`` sets how many panels are drawn at once. The result is NaN if the noise is
    not known.
    """
    if not target.has_noise:
        return np.full((2, len(candidates.names)), np.nan)
    sizes = [x.stop - x.start for x in chunks(n_panels, numbers_per_panel, 1 << 18)]
    if statistic.influence:
        # choice_share does not go through the MOS, and is linear in noises of its own. If they
        # outnumber the target's, it takes several draws.
        influence = candidates.influence(statistic, target.mos)
        parts = np.split(influence, range(target.n_noises, len(influence), target.n_noises))
        return np.vstack([sum(normals(size)[: len(x)].T @ x for x in parts) for size in sizes])
    if statistic.response:
        # A statistic of pairs, such as cci, would be slow to compute for each panel. It is taken as
        # linear in each MOS, and in the log of each MOS's standard error.
        by_mos, by_error = candidates.response(statistic, target.mos)
        drawn = ((normals(size), normals(size)) for size in sizes)
        return np.vstack(
            [
                target.panel_shifts(x) @ by_mos + target.error_shifts(x, y) @ by_error
                for x, y in drawn
            ]
        )
    # Correlations and errors are computed anew. The MOS is noisy already, so only a fraction of
    # new noise is added, and the response scaled back up.
    fraction = statistic.noise_fraction
    whole = Weights.whole(len(target.mos))
    values = []
    for batch in track(chunks(len(sizes), sizes[0], _PANELS_AT_ONCE), "Redrawing votes"):
        shifts = np.vstack([target.panel_shifts(normals(size)) for size in sizes[batch]])
        values.append(candidates.measure([statistic], target.mos + fraction * shifts, whole))
    return np.vstack(values)[..., 0] / fraction
