"""The errors of systems' means and differences, from residuals summed by rater and by content.

Every array is system by system: a difference or, on the diagonal, the mean itself.
"""

from dataclasses import dataclass

import numpy as np

from mosbounds.base import Floats, Ints
from mosbounds.inference.constants import RATER_BY_SYSTEM_SHARE
from mosbounds.inference.systems.components import Components
from mosbounds.inference.systems.layout import Layout, backfit, group_total, tabulated
from mosbounds.inference.systems.means import Means, pair_variances
from mosbounds.inference.systems.student import Error, Errors
from mosbounds.noise.summary_floor import TYPICAL

_FEWEST_LINKS = 3  # raters, on whom alone the comparison of two panels may rest


@dataclass(frozen=True, eq=False)
class Fit:
    """``new`` is the error for new raters and new contents; ``here``, for new raters alone."""

    means: Floats
    new: Errors
    here: Errors
    assumes_like_panels: bool


def fit_systems(layout: Layout, components: Components) -> Fit:
    unit = sum(components.known) or 1.0
    variances = Components(*(each / unit for each in components.known))
    means = Means(layout, variances)
    if not layout.has_raters:
        return _without_raters(means, unit)
    usual = _leverage(means, layout.rater)
    if np.any(means.rater_leverage > np.maximum(1 / _FEWEST_LINKS, 1.5 * usual)):
        means = Means(layout, variances, assumes_like_panels=True)
    return _with_raters(means, unit)


def _with_raters(means: Means, unit: float) -> Fit:
    layout = means.layout
    rater, content, cell = layout.rater, layout.content, layout.rater_by_content
    usual, of_content, of_cell = (_leverage(means, x) for x in (rater, content, cell))
    of_rater = np.maximum(usual, means.rater_leverage)
    bias, ease, rest = _main_effects(means)

    def by_rater(residuals: Floats) -> Floats:
        return _restored(means.spread(rater, residuals), of_rater)

    def by_content(residuals: Floats) -> Floats:
        return _restored(means.spread(content, residuals), of_content)

    # Each of the two holds the noise of single votes, which must count once. In a complete design
    # what is left here is the interaction's mean square.
    in_raters, in_contents = by_rater(rest), by_content(rest)
    either = in_raters * (1 - of_rater) + in_contents * (1 - of_content) - means.spread(cell, rest)
    twice = in_raters + in_contents - _restored(either, usual + of_content - of_cell)

    # Votes that all agree by luck still have the error of being rounded to a level.
    rounding = layout.step**2 / 12 * means.spread(np.arange(len(rest)), np.ones(len(rest)))
    raters, contents = by_rater(rest + bias), by_content(rest + ease)
    freedom = _freedom(means, rater, raters, usual)
    freedom = np.where(of_rater > 1.1 * usual, np.minimum(freedom, 1 / of_rater - 1), freedom)
    fresh = by_rater(rest + bias - _item_effects(means, rest)) + unit * _unevenness(means)
    here = Error(np.maximum(fresh, rounding), freedom)
    new = Errors.two_way(
        Error(raters, freedom),
        Error(contents, _freedom(means, content, contents, of_content)),
        Error(np.maximum(twice, 0), 1 / of_cell - 1 / usual - 1 / of_content + 1),
        here,
    )
    return Fit(means.values, new, Errors.of(here), means.assumes_like_panels)


def _without_raters(means: Means, unit: float) -> Fit:
    """The contents' spread holds the vote noise too, but not what raters bring to all of them."""
    layout = means.layout
    assert layout.noise is not None
    leverage, residuals = (
        _leverage(means, layout.content),
        layout.value - means.values[layout.system],
    )
    contents = _restored(means.spread(layout.content, residuals), leverage)
    fresh = means.spread(layout.rater, np.sqrt(layout.noise)) + unit * _unevenness(means)
    unseen = _unseen_raters(means, unit)
    here = Error(fresh + unseen, np.full(fresh.shape, np.inf))
    freedom = _freedom(means, layout.content, contents, leverage)
    # Satterthwaite's, with the unseen part taken as known.
    freedom *= np.minimum(1 + unseen / np.maximum(contents, 1e-200), 1e3) ** 2
    by_content = Error(contents + unseen, freedom)
    new = Errors.of(by_content, here._replace(variance=np.nan_to_num(here.variance)))
    return Fit(means.values, new, Errors.of(here), False)


def _unseen_raters(means: Means, unit: float) -> Floats:
    """Where raters recur, their interactions with the systems do not average out over contents.

    Nor, in a mean, do their biases. Both are taken as the shares of one item's noise that public
    tests show. If that noise is not known, the rest of it is at most what contents leave.
    """
    layout = means.layout
    assert layout.noise is not None and layout.n_items is not None
    seen_share = 1 - layout.rater_overlap * (RATER_BY_SYSTEM_SHARE + TYPICAL.bias_share)
    most = unit * means.variances.content_by_system / seen_share
    noise = np.where(np.isnan(layout.noise), most, layout.noise)
    by_system = np.bincount(layout.system, noise * layout.n_items) / np.bincount(layout.system)
    interaction = pair_variances(np.diag(RATER_BY_SYSTEM_SHARE * by_system))
    return layout.rater_overlap * (interaction + np.diag(TYPICAL.bias_share * by_system))


def _unevenness(means: Means) -> Floats:
    """What stays open even on these contents, where a system lacks some or has some more often."""
    layout, variances = means.layout, means.variances
    ones, part = np.ones(len(layout.value)), layout.parts(layout.content)
    n_contents = np.bincount(part[layout.system[np.unique(layout.content, True)[1]]])[part]
    evenly = (part[:, None] == part) / n_contents
    own = means.spread(layout.content_by_system, ones) - pair_variances(np.diag(1 / n_contents))
    common = means.spread(layout.content, ones) - pair_variances(evenly)
    return np.maximum(variances.content_by_system * own + variances.content * common, 0)


def _shares(means: Means) -> Floats:
    """Each entry's weight within its system."""
    return means.weights / group_total(means.layout.system, means.weights)


def _overlap(means: Means, cluster: Ints) -> Floats:
    """The chance that an entry of each of two systems lie in one cluster."""
    shares = tabulated(means.layout.system, cluster, _shares(means))
    return (shares @ shares.T).toarray()


def _leverage(means: Means, cluster: Ints) -> Floats:
    """One over the effective number of clusters, of the system that has fewer."""
    own = np.diag(_overlap(means, cluster))
    return np.maximum(own[:, None], own)


def _restored(variance: Floats, leverage: Floats) -> Floats:
    """Residuals hide this share of a variance; all of it, where there is one cluster."""
    return variance / np.where(leverage < 1 - 1e-6, 1 - leverage, np.nan)


def _freedom(means: Means, cluster: Ints, variances: Floats, leverage: Floats) -> Floats:
    """A paired test's where two systems share their clusters, and Welch's where they do not."""
    paired, overlap = np.maximum(1 / leverage - 1, 1e-3), _overlap(means, cluster)
    own = np.diag(variances) + 1e-100
    spreads = own**2 / np.diag(paired)
    welch = (own[:, None] + own) ** 2 / (spreads[:, None] + spreads)
    shared = overlap / np.sqrt(np.outer(np.diag(overlap), np.diag(overlap)))
    return shared * paired + (1 - shared) * welch


def _main_effects(means: Means) -> tuple[Floats, Floats, Floats]:
    """Each entry's distance from its system's mean, as rater's bias + content's ease + the rest.

    In an incomplete design, one factor's effects would otherwise pass for noise of the other.
    """
    layout, weights, variances = means.layout, means.weights, means.variances
    residuals = layout.value - means.values[layout.system]
    factors = (layout.rater, variances.rater), (layout.content, variances.content)
    gains = [x / (1 + x * group_total(factor, weights)) for factor, x in factors]
    bias, ease = backfit(residuals, weights, (layout.rater, gains[0]), (layout.content, gains[1]))
    load = group_total(layout.rater_by_content, weights)
    own = group_total(layout.rater_by_content, weights * (residuals - bias - ease)) / load
    shares = [group_total(factor, weights) / weights.sum() for factor, _ in factors]
    bias = bias - own * _own_pull(gains[0] * load, shares[1])
    ease = ease - own * _own_pull(gains[1] * load, shares[0])
    return bias, ease, residuals - bias - ease


def _item_effects(means: Means, rest: Floats) -> Floats:
    """How each system fares on each content, as the other raters show it."""
    layout, v = means.layout, means.variances
    noise = max(v.residual + v.rater_by_content + v.rater_by_system, 1e-6)
    item = layout.content_by_system
    gain = v.content_by_system / (noise + v.content_by_system * group_total(item))
    effects = gain * group_total(item, rest)
    return effects - (rest - effects) * _own_pull(
        gain, group_total(layout.rater_by_system, _shares(means))
    )


def _own_pull(leverage: Floats, in_any_case: Floats) -> Floats:
    """Times its residual, how far an entry pulls an effect toward itself.

    That would hide its noise. A pull that every effect feels alike is in the leverages already.
    """
    odds = [x / np.maximum(1 - x, 1e-9) for x in (leverage, in_any_case)]
    return np.maximum(odds[0] - odds[1], 0)
