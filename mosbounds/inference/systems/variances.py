"""The variances of systems' means and differences, clustered by rater and by content.

They are sandwich estimates: residuals are summed within each cluster, and corrected for leverage.
An entry is one rater's mean vote for one system on one content. Every variance is system by
system: that of a difference or, on the diagonal, of the mean itself.
"""

from dataclasses import dataclass

import numpy as np

from mosbounds.base import Floats, Ints
from mosbounds.base.variance import MostCautious, Variance, satterthwaite_df
from mosbounds.inference.constants import RATER_BY_SYSTEM_SHARE
from mosbounds.inference.systems.components import Components
from mosbounds.inference.systems.layout import Layout, backfit, group_total, tabulated
from mosbounds.inference.systems.means import Means, pair_variances
from mosbounds.noise.summary_floor import TYPICAL

_FEWEST_LINKS = 3  # raters, on whom alone the comparison of two panels may rest
# How far the raters' leverage on a comparison may pass that of a connected design: before their
# biases are taken as random, and before the comparison's degrees of freedom are lowered.
_WEAKLY_LINKED, _UNEVENLY_LINKED = 1.5, 1.1


@dataclass(frozen=True, eq=False)
class Fit:
    """``new`` is the variance over new raters and new contents; ``here``, over new raters alone."""

    means: Floats
    new: MostCautious
    here: MostCautious
    assumes_like_panels: bool


def fit_systems(layout: Layout, components: Components) -> Fit:
    """Fit the systems' means, and estimate their variances."""
    vote_variance = sum(components.known) or 1.0
    shares = Components(*(each / vote_variance for each in components.known))
    means = Means(layout, shares)
    if not layout.has_raters:
        return _without_raters(means, vote_variance)
    most_leverage = np.maximum(1 / _FEWEST_LINKS, _WEAKLY_LINKED * _leverage(means, layout.rater))
    if np.any(means.rater_leverage > most_leverage):
        means = Means(layout, shares, assumes_like_panels=True)
    return _with_raters(means, vote_variance)


def _with_raters(means: Means, vote_variance: float) -> Fit:
    layout = means.layout
    rater, content, cell = layout.rater, layout.content, layout.rater_by_content
    # The raters' leverage is higher than their number suggests where a few link two panels.
    even_leverage = _leverage(means, rater)
    rater_leverage = np.maximum(even_leverage, means.rater_leverage)
    content_leverage, cell_leverage = _leverage(means, content), _leverage(means, cell)
    rater_effects, content_effects, rest = _main_effects(means)

    def by_rater(residuals: Floats) -> Floats:
        return _corrected(means.clustered(rater, residuals), rater_leverage)

    def by_content(residuals: Floats) -> Floats:
        return _corrected(means.clustered(content, residuals), content_leverage)

    raters = by_rater(rest + rater_effects)
    contents = by_content(rest + content_effects)
    rater_df = _cluster_df(means, rater, raters, even_leverage)
    is_uneven = rater_leverage > _UNEVENLY_LINKED * even_leverage
    rater_df = np.where(is_uneven, np.minimum(rater_df, 1 / rater_leverage - 1), rater_df)
    content_df = _cluster_df(means, content, contents, content_leverage)

    # Each of the two holds the noise of single votes, which must count once. That part is their sum
    # less their union, each corrected by its own leverage h:
    #     union = ((1 - h_r) V_r + (1 - h_c) V_c - uncorrected V_rc) / (1 - h_r - h_c + h_rc).
    # In a complete design the denominator is (1 - h_r) (1 - h_c), and the part is the two-way
    # ANOVA's rater-by-content mean square over the number of cells.
    in_raters = by_rater(rest)
    in_contents = by_content(rest)
    in_either = _corrected(
        in_raters * (1 - rater_leverage)
        + in_contents * (1 - content_leverage)
        - means.clustered(cell, rest),
        even_leverage + content_leverage - cell_leverage,
    )
    cell_df = 1 / cell_leverage - 1 / even_leverage - 1 / content_leverage + 1
    in_both = Variance(in_raters + in_contents - in_either, cell_df).at_least(0)

    # On these very contents, how each system fares on each is no error.
    new_raters = by_rater(rest + rater_effects - _item_effects(means, rest))
    new_raters += vote_variance * _unequal_contents(means)
    # Votes that all agree by luck still have the error of being rounded to a level.
    rounding = layout.step**2 / 12 * means.clustered(np.arange(len(rest)), np.ones(len(rest)))
    here = Variance(new_raters, rater_df).at_least(rounding)
    new = MostCautious.two_way(
        Variance(raters, rater_df), Variance(contents, content_df), in_both, here
    )
    return Fit(means.values, new, MostCautious.of(here), means.assumes_like_panels)


def _without_raters(means: Means, vote_variance: float) -> Fit:
    """Cluster by content. That holds the vote noise too, but not what raters bring to them all."""
    layout = means.layout
    assert layout.noise is not None
    leverage = _leverage(means, layout.content)
    residuals = layout.value - means.values[layout.system]
    contents = _corrected(means.clustered(layout.content, residuals), leverage)
    by_content = Variance(contents, _cluster_df(means, layout.content, contents, leverage))
    unseen_raters = _unseen_raters(means, vote_variance)

    vote_noise = means.clustered(layout.rater, np.sqrt(layout.noise))
    here = Variance(vote_noise + vote_variance * _unequal_contents(means) + unseen_raters)
    new = MostCautious.of(by_content + Variance(unseen_raters), Variance(np.nan_to_num(here.value)))
    return Fit(means.values, new, MostCautious.of(here), assumes_like_panels=False)


def _unseen_raters(means: Means, vote_variance: float) -> Floats:
    """Return the variance from raters who recur, which a table of MOS does not show.

    Their interactions with the systems do not average out over contents; nor, in a mean, do their
    biases. Both are taken as the shares of one item's noise that public tests show. If that noise
    is not known, the rest of it is at most the content-by-system variance.
    """
    layout = means.layout
    assert layout.noise is not None and layout.n_items is not None
    seen_share = 1 - layout.rater_overlap * (RATER_BY_SYSTEM_SHARE + TYPICAL.bias_share)
    most = vote_variance * means.variances.content_by_system / seen_share
    noise = np.where(np.isnan(layout.noise), most, layout.noise)
    by_system = np.bincount(layout.system, noise * layout.n_items) / np.bincount(layout.system)
    interaction = pair_variances(np.diag(RATER_BY_SYSTEM_SHARE * by_system))
    return layout.rater_overlap * (interaction + np.diag(TYPICAL.bias_share * by_system))


def _unequal_contents(means: Means) -> Floats:
    """Return the variance that remains on these very contents, as a share of a vote's.

    It arises where a system lacks some contents, or has some more often: it is what the contents
    bring under the actual weights, less what they would bring under equal ones.
    """
    layout, variances = means.layout, means.variances
    ones = np.ones(len(layout.value))
    linked_set = layout.linked_sets(layout.content)
    first_entries = np.unique(layout.content, return_index=True)[1]
    n_contents = np.bincount(linked_set[layout.system[first_entries]])[linked_set]
    interactions = means.clustered(layout.content_by_system, ones)
    interactions -= pair_variances(np.diag(1 / n_contents))
    main_effects = means.clustered(layout.content, ones)
    main_effects -= pair_variances((linked_set[:, None] == linked_set) / n_contents)
    return np.maximum(
        variances.content_by_system * interactions + variances.content * main_effects, 0
    )


def _shares(means: Means) -> Floats:
    """Return each entry's weight within its system."""
    return means.weights / group_total(means.layout.system, means.weights)


def _overlap(means: Means, cluster: Ints) -> Floats:
    """Return the chance that an entry of each of two systems lie in one cluster."""
    shares = tabulated(means.layout.system, cluster, _shares(means))
    return (shares @ shares.T).toarray()


def _leverage(means: Means, cluster: Ints) -> Floats:
    """Return one over the effective number of clusters, of the system that has fewer."""
    own = np.diag(_overlap(means, cluster))
    return np.maximum(own[:, None], own)


def _corrected(variance: Floats, leverage: Floats) -> Floats:
    """Divide by 1 - leverage, the share that residuals show. One cluster shows none: NaN."""
    return variance / np.where(leverage < 1 - 1e-6, 1 - leverage, np.nan)


def _cluster_df(means: Means, cluster: Ints, variances: Floats, leverage: Floats) -> Floats:
    """Blend a paired test's degrees of freedom with Welch's, by the share of clusters in common."""
    paired_df = np.maximum(1 / leverage - 1, 1e-3)
    own = np.diag(variances) + 1e-100
    own_df = np.diag(paired_df)
    welch_df = satterthwaite_df(np.meshgrid(own, own), np.meshgrid(own_df, own_df))
    overlap = _overlap(means, cluster)
    in_common = overlap / np.sqrt(np.outer(np.diag(overlap), np.diag(overlap)))
    return in_common * paired_df + (1 - in_common) * welch_df


def _main_effects(means: Means) -> tuple[Floats, Floats, Floats]:
    """Split each entry's residual into its rater's effect, its content's, and the rest.

    In an incomplete design, one factor's effects would otherwise pass for noise of the other. The
    effects are random ones, shrunk toward 0, and free of the entry's own cell.
    """
    layout, weights, variances = means.layout, means.weights, means.variances
    residuals = layout.value - means.values[layout.system]
    rater_totals = group_total(layout.rater, weights)
    content_totals = group_total(layout.content, weights)
    per_rater = variances.rater / (1 + variances.rater * rater_totals)
    per_content = variances.content / (1 + variances.content * content_totals)
    of_rater, of_content = backfit(
        residuals, weights, (layout.rater, per_rater), (layout.content, per_content)
    )
    cell_totals = group_total(layout.rater_by_content, weights)
    weighted_rest = weights * (residuals - of_rater - of_content)
    of_cell = group_total(layout.rater_by_content, weighted_rest) / cell_totals
    of_rater -= of_cell * _own_influence(per_rater * cell_totals, content_totals / weights.sum())
    of_content -= of_cell * _own_influence(per_content * cell_totals, rater_totals / weights.sum())
    return of_rater, of_content, residuals - of_rater - of_content


def _item_effects(means: Means, rest: Floats) -> Floats:
    """Estimate for each entry how its system fares on its content, from the other raters' votes."""
    layout, variances = means.layout, means.variances
    noise = max(variances.residual + variances.rater_by_content + variances.rater_by_system, 1e-6)
    item, between_items = layout.content_by_system, variances.content_by_system
    per_entry = between_items / (noise + between_items * group_total(item))
    effects = per_entry * group_total(item, rest)
    rater_shares = group_total(layout.rater_by_system, _shares(means))
    return effects - (rest - effects) * _own_influence(per_entry, rater_shares)


def _own_influence(leverage: Floats, already_corrected: Floats) -> Floats:
    """Return the multiple of its residual by which an entry moves a fitted effect toward itself.

    That is h / (1 - h) for a leverage h, and it would hide the entry's noise. The leverage that
    all the effects share is ``already_corrected`` in the sandwich, and is left out. That
    subtraction is a heuristic, which ``tests/calibration`` checks on sparse designs.
    """
    whole, shared = (h / np.maximum(1 - h, 1e-9) for h in (leverage, already_corrected))
    return np.maximum(whole - shared, 0)
