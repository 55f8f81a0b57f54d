"""Fits whose outputs have scales of their own, as after training on ranks, cannot be pooled."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from mosbounds.analyses.inputs.held_out import HeldOut
from mosbounds.base import InputError, listing, option
from mosbounds.votes.subjective_test import SubjectiveTest

_LEAST_SHARE = 0.2  # of a predictor's error, beyond what its sources explain
_LEAST_SRCC = 0.5  # within the fits; below it there is little to lose
_LEVEL = 0.001


def aligned(held_out: HeldOut, names: list[str]) -> HeldOut:
    """Standardise each predictor within each fit.

    Fixed metrics are too, since this also removes a part of the error between sources.
    """
    scores = held_out.scores[names].astype(float)
    cell = held_out.keys["cell"].to_numpy()
    by_cell = scores.groupby(cell)
    centre = by_cell.transform("mean")
    spread = by_cell.transform("std", ddof=0).replace(0, 1)
    standard = (scores.to_numpy() - centre.to_numpy()) / spread.to_numpy()
    columns = dict(zip(names, standard.T, strict=True))
    return replace(held_out, scores=held_out.scores.assign(**columns))


def require_one_scale(held_out: HeldOut, names: list[str], test: SubjectiveTest) -> None:
    if found := [x for x in names if _has_own_scales(held_out.rows(x), test.items["mos"])]:
        raise InputError(
            f"The fits of {listing(found)} are offset from each other by more than their sources "
            "explain, so pooling them would understate it. To standardise every predictor within "
            f"each fit, set {option('align_folds', True)}; to count the offsets as error, set "
            f"{option('align_folds', False)}."
        )


def _has_own_scales(rows: pd.DataFrame, mos: pd.Series) -> bool:
    """Test by F, in ranks, whether the fits' mean errors vary more than their sources' explain."""
    if rows["value"].isna().any():
        return False
    rows = rows.assign(mos=rows.index.map(mos)).reset_index(drop=True)
    ranks = rows.groupby("seed")[["value", "mos"]].rank(pct=True)
    x, y = (ranks - ranks.groupby(rows["cell"]).transform("mean")).to_numpy().T
    if abs(x @ y) <= _LEAST_SRCC * np.linalg.norm(x) * np.linalg.norm(y):
        return False
    error = ranks["value"] - ranks["mos"] * (x @ y) / (y @ y)
    error -= error.mean()
    by_fit, by_source = (
        error.groupby([rows[x] for x in keys]) for keys in (["cell"], ["cell", "source"])
    )
    n_seeds = rows["seed"].nunique()  # which repeat the same folds, so they add no evidence
    between_df = by_fit.ngroups / n_seeds - 1
    within_df = (by_source.ngroups - by_fit.ngroups) / n_seeds
    if min(between_df, within_df) < 1:
        return False
    offsets = by_fit.transform("mean")
    between = offsets @ offsets
    expected = np.sum((by_source.transform("mean") - offsets) ** 2) * between_df / within_df
    is_large = between - expected > _LEAST_SHARE * (error @ error)
    return bool(is_large and fdtrc(between_df, within_df, between / max(expected, 1e-100)) < _LEVEL)
