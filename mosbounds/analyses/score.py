"""``score``: the usual figures of one predictor, quickly and without intervals."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mosbounds.analyses.inputs.inputs import Inputs
from mosbounds.analyses.inputs.reading import ScoresLike, why_unusable
from mosbounds.base import Floats, InputError, as_vector, listing, require_choice
from mosbounds.inference.options import Options
from mosbounds.statistics.mappings.curve import MAPPINGS, NO_MAPPING, fit_curve, require_spread
from mosbounds.statistics.sample import Sample
from mosbounds.statistics.statistic import STATISTICS
from mosbounds.statistics.weights import Weights
from mosbounds.votes.bare import item_labels
from mosbounds.votes.matching import match_items
from mosbounds.votes.rows import as_rows, averaging_matrix, centring_matrix, row_labels, rows_matrix
from mosbounds.votes.subjective_test import ByItem, SubjectiveTest

NAMES = ("plcc", "srcc", "krcc", "mse", "rmse")
_ONE_LEVEL = pd.Index(NAMES)
_BOTH_LEVELS = pd.Index([*NAMES, *(f"system_{name}" for name in NAMES)])


def score(
    pred: ArrayLike,
    mos: ArrayLike | SubjectiveTest,
    systems: ArrayLike | None = None,
    mapping: str = "none",
) -> pd.Series:
    """Score predictions as challenges and training loops do: no vote counts and no bootstrap.

    Parameters
    ----------
    pred, mos
        Arrays, lists or Series; a column vector is a vector. Series are matched by their labels.
        ``mos`` may be a test: a Series is then matched to its items by name, and an array is in
        their order.
    systems
        Each item's system, or a test's column of them, to score the systems' means as well.
    mapping
        As in :func:`compare`, fitted at each level. The rank correlations keep their sign.

    Returns
    -------
    pandas.Series
        ``plcc``, ``srcc``, ``krcc``, ``mse`` and ``rmse``; with ``systems``, also ``system_plcc``
        and so on. The correlations are NaN if either side is constant.

    Examples
    --------
    >>> score([1.5, 3, 2.5, 4], [1, 2, 3, 4]).round(3).to_dict()
    {'plcc': 0.868, 'srcc': 0.8, 'krcc': 0.667, 'mse': 0.375, 'rmse': 0.612}
    """
    require_choice("mapping", mapping, MAPPINGS)
    if isinstance(mos, SubjectiveTest):
        pred, mos, systems = _by_item(pred, mos, systems)
    pred, mos, systems = _in_one_order(pred, mos, systems)
    x, y = as_vector(pred, "The predictions"), as_vector(mos, "The MOS values")
    if len(x) != len(y) or not len(x):
        raise InputError(f"There are {len(x)} predictions and {len(y)} MOS values.")
    values = _scored(x, y, mapping)
    if systems is not None:
        x, y = _system_means(systems, x, y)
        values += _scored(x, y, mapping)
    return pd.Series(values, (_ONE_LEVEL if systems is None else _BOTH_LEVELS).view(), float)


def score_columns(
    scores: ScoresLike | SubjectiveTest,
    test: SubjectiveTest | None,
    *,
    predictors: list[str] | None = None,
    system: str | None = None,
    mapping: str = NO_MAPPING,
    groups: ByItem | None = None,
    folds: str | None = None,
    allow_leak: bool = False,
    drop_unmatched: bool = False,
) -> tuple[pd.DataFrame, list[str]]:
    """Score each predictor in a table, found as in ``compare``; and return the notes on that."""
    inputs = Inputs.read(
        scores,
        test,
        # Nothing is resampled here, but the check for leaks needs the sources.
        Options(groups=groups, system=system),
        predictors=predictors,
        folds=folds,
        allow_leak=allow_leak,
        drop_unmatched=drop_unmatched,
    )
    inputs.require_one_prediction()
    table, test = inputs.scores.table, inputs.test
    if gaps := [
        f"{name}: {why_unusable(x, table.index)}"
        for name, x in table.items()
        if not np.isfinite(x).all()
    ]:
        raise InputError(f"{gaps[0]} Mend it, or name the others with `predictors=`.")
    # The rows are in the test's order already, so they are not matched again for each predictor.
    scored = table.apply(lambda column: score(column.to_numpy(dtype=float), test, system, mapping))
    return scored.T.rename_axis("predictor"), [*test.notes, *inputs.scores.notes]


def _by_item(pred: Any, test: SubjectiveTest, systems: Any) -> tuple[Floats, Floats, Any]:
    """Put the predictions in the order of the test's items.

    Where it compares only within sources, centre both.
    """
    if isinstance(pred, pd.Series | pd.DataFrame) and not isinstance(pred.index, pd.RangeIndex):
        pred = pred.set_axis(item_labels(pred.index))
        test, rows = match_items(test, list(pred.index), "prediction", None)
        pred = pred.loc[rows]
    values = as_vector(pred, "The predictions")
    if len(values) != len(test.items):
        raise InputError(f"There are {len(values)} predictions and {len(test.items)} items.")
    rows_matrix(test, averaging_matrix(row_labels(test, systems))[1])  # is there anything to score?
    centring = centring_matrix(test)
    labels = None if systems is None else test.attribute(systems, "system").to_numpy()
    return as_rows(centring, values), as_rows(centring, test.values("mos")), labels


def _in_one_order(*given: ArrayLike | None) -> list[Any]:
    indexes = [x.index for x in given if isinstance(x, pd.Series | pd.DataFrame)]
    if all(index.equals(indexes[0]) for index in indexes[1:]):
        return list(given)
    for index in indexes:
        odd = [*index.symmetric_difference(indexes[0], sort=False), *index[index.duplicated()]]
        if odd:
            raise InputError(
                f"The Series do not name the same items once each: {listing(odd, 4)}. To match "
                "them by position, pass their values."
            )
    if len(indexes) < sum(x is not None for x in given):
        raise InputError("The Series are in different orders, so the array beside them has none.")
    return [x.loc[indexes[0]] if isinstance(x, pd.Series | pd.DataFrame) else x for x in given]


def _system_means(systems: ArrayLike, *columns: Floats) -> list[Floats]:
    codes = pd.factorize(
        systems if isinstance(systems, pd.Series) else np.ravel(np.asarray(systems, object))
    )[0]
    if len(codes) != len(columns[0]) or codes.min() < 0:
        raise InputError(f"`systems=` must name the system of each of {len(columns[0])} items.")
    means = (np.bincount(codes, column) / np.bincount(codes) for column in columns)
    # Rounding restores the ties that summing in another order breaks.
    return [x.round(12 - int(np.log10(np.abs(x).max() or 1))) for x in means]


def _scored(x: Floats, mos: Floats, mapping: str) -> list[float]:
    order = np.argsort(mos)  # the statistics' own sorts then have less to do
    x, mos = x[order], mos[order]
    if mapping != NO_MAPPING:
        require_spread(mos, mapping)
    predicted = fit_curve(mapping, x, mos)(x)
    sample = Sample(x[:, None], predicted[:, None], mos, Weights.whole(len(mos)))
    return [STATISTICS[name](sample)[0, 0] for name in NAMES]
