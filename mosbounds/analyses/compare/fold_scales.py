"""Fits whose outputs have scales of their own, as after training on ranks, cannot be pooled."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from mosbounds.analyses.compare.held_out import HeldOut
from mosbounds.base import InputError, caution, listing, option
from mosbounds.statistics.mappings.curve import NO_MAPPING
from mosbounds.votes.subjective_test import SubjectiveTest
from pooling.scores import Scores

_LEAST_SHARE = 0.2  # of a predictor's error, beyond what its sources explain
_LEAST_SRCC = 0.5  # within the fits; below it there is little to lose
_LEVEL = 0.001


def on_one_scale(
    scores: Scores, test: SubjectiveTest, held_out: HeldOut | None, align: bool | None, mapping: str
) -> tuple[Scores, HeldOut | None]:
    """With each fit standardised, if ``align`` says so. If it is None, offset fits stop the run."""
    if held_out is None or mapping == NO_MAPPING:
        if align:
            raise InputError("`align_folds=` needs folds, and a mapping.")
        return scores, held_out
    rated, names = held_out.among(test.items.index), list(scores.table)
    if align:
        said = caution("each fit was standardised, so errors between folds do not count.")
        return replace(scores, notes=[*scores.notes, said]), _aligned(rated, names)
    if align is None:
        _require_one_scale(rated, names, test)
    return scores, held_out


def _aligned(held_out: HeldOut, names: list[str]) -> HeldOut:
    """Fixed metrics too, since this also removes a part of the error between sources."""
    scores, cell = held_out.scores[names].astype(float), held_out.keys["cell"].to_numpy()
    by_cell = scores.groupby(cell)
    centre, spread = by_cell.transform("mean"), by_cell.transform("std", ddof=0).replace(0, 1)
    standard = (scores.to_numpy() - centre.to_numpy()) / spread.to_numpy()
    columns = dict(zip(names, standard.T, strict=True))
    return replace(held_out, scores=held_out.scores.assign(**columns))


def _require_one_scale(held_out: HeldOut, names: list[str], test: SubjectiveTest) -> None:
    if found := [x for x in names if _has_own_scales(held_out.rows(x), test.items["mos"])]:
        raise InputError(
            f"The fits of {listing(found)} are offset from each other by more than their sources "
            "explain, so pooling them would understate it. To standardise every predictor within "
            f"each fit, set {option('align_folds', True)}; to count the offsets as error, set "
            f"{option('align_folds', False)}."
        )


def _has_own_scales(rows: pd.DataFrame, mos: pd.Series) -> bool:
    """An F test of the fits' mean errors against those of the sources within a fit, in ranks."""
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
    freedom = by_fit.ngroups / n_seeds - 1, (by_source.ngroups - by_fit.ngroups) / n_seeds
    if min(freedom) < 1:
        return False
    offsets = by_fit.transform("mean")
    between = offsets @ offsets
    expected = np.sum((by_source.transform("mean") - offsets) ** 2) * freedom[0] / freedom[1]
    is_large = between - expected > _LEAST_SHARE * (error @ error)
    return bool(is_large and fdtrc(*freedom, between / max(expected, 1e-100)) < _LEVEL)
