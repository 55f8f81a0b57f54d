"""Looking inside a comparison: group by group, and by the measures of ITU-T P.1401."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from mosbounds.analyses.noise_bounds import NoiseBounds
from mosbounds.base import Floats, InputError, listing
from mosbounds.inference.design import Design
from mosbounds.inference.draws import Draws
from mosbounds.statistics.mappings.curve import MAPPINGS
from mosbounds.statistics.sample import Sample
from mosbounds.statistics.statistic import STATISTICS, Statistic
from mosbounds.statistics.weights import Weights

FISHER_MEAN = "fisher_z_mean"


def within_groups(draws: Draws, labels: pd.Series, statistic: Statistic) -> pd.DataFrame:
    """Predictor by group. The scores are not mapped: a curve can be flat across a whole group."""
    x, mos = draws.candidates.oriented, draws.target.mos
    rated, runs = draws.candidates.rated, draws.candidates.runs
    statistic = STATISTICS["srcc"] if "sources" in statistic.needs else statistic
    assert rated is not None
    members = {name: rows for name, rows in labels.groupby(labels).indices.items() if len(rows) > 2}
    if not members:
        raise InputError("Correlations within groups need groups of three or more items.")
    table = pd.DataFrame(np.nan, range(len(runs.sizes)), labels.unique())
    for name, rows in members.items():
        own = Sample(x[rows], x[rows], mos[rows], Weights.whole(len(rows)), rated=rated[rows])
        table[name] = runs.mean(statistic(own)[0])
    # A small group can agree perfectly. Half of one swapped pair keeps its z finite.
    values, sizes = table.to_numpy(), labels.value_counts()[table.columns].to_numpy()
    link, step = statistic.link, statistic.step(sizes)
    is_perfect = np.abs(values - link.chance) > 1 - link.chance - 1e-9
    if "pairs" in statistic.needs:
        step = 1 / np.maximum(sizes**2 - sizes, 2)
    if not statistic.finest_step:  # it takes SRCC's, and an imperfect value can be higher still
        highest = np.fmax.reduce(np.where(is_perfect, 0, np.abs(values)), 1)[:, None]
        step = np.fmin(STATISTICS["srcc"].step(sizes), 1 - highest)
    z = link.to_z(np.where(is_perfect, link.inside(values, step), values))
    mean = link.from_z(pd.DataFrame(z).mean(axis=1))
    left_out = [listing(table.columns[row]) for row in np.isnan(values)]
    table.insert(0, "n_groups", table.notna().sum(axis=1), allow_duplicates=True)
    table.insert(0, FISHER_MEAN, mean, allow_duplicates=True)
    if any(left_out):
        notes = [names and f"No correlation, so not in the mean: {names}." for names in left_out]
        table.insert(table.shape[1], "note", notes, allow_duplicates=True)
    return table


def influence(draws: Draws, labels: pd.Series, baseline: str) -> pd.DataFrame:
    design, statistic = draws.method.design, draws.statistic
    values = draws[statistic.name][: 1 + design.n_left_out]
    if not design.n_left_out:
        values = draws.candidates.measure([statistic], draws.target.mos, Design.jackknife(labels))[
            ..., 0
        ]
    gains = statistic.link.sign * (values - values[:, [draws.candidates.names.index(baseline)]])
    return pd.DataFrame((gains[0] - gains[1:]).T, columns=design.labels)


def p1401_measures(draws: Draws, bounds: NoiseBounds) -> dict[str, Floats | float]:
    """An error counts only beyond the 95% confidence interval of its item's MOS."""
    target = bounds.target
    n_votes = np.nan_to_num(target.n_votes, nan=np.inf)
    # One vote has no spread of its own, so its variance came from the other items.
    is_small = (n_votes >= 2) & (n_votes < 30)
    quantile = np.where(is_small, stdtrit(np.clip(n_votes - 1, 1, 30), 0.975), ndtri(0.975))
    errors = np.abs(draws.candidates.fitted - target.mos[:, None])
    excess = np.maximum(errors - (quantile * np.sqrt(np.maximum(target.vote_noise, 0)))[:, None], 0)
    freedom = len(errors) - MAPPINGS[draws.settings.mapping].n_parameters
    by_column = {
        "rmse_p1401": np.sqrt((errors**2).sum(axis=0) / freedom),
        "rmse_star": np.sqrt((excess**2).sum(axis=0) / freedom),
        "outlier_ratio": np.sign(excess).mean(axis=0),
        "mse": (errors**2).mean(axis=0),
    }
    by_name = {name: draws.candidates.runs.mean(x) for name, x in by_column.items()}
    return {**by_name, "mse_floor": bounds.mse}
