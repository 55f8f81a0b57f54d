"""A table of predictions with a column that names the model."""

import numpy as np
import pandas as pd

from mosbounds.base import InputError, listing
from mosbounds.tables.runs import MODEL_NAMES, PREDICTION_NAMES, called
from mosbounds.tables.table import as_text


def by_model(
    table: pd.DataFrame, keys: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """With a column for each model; the keys of its rows; and which rows each model had."""
    models = (
        x for x in called(table, MODEL_NAMES) if table[x].groupby(level=0).nunique().max() > 1
    )
    is_twice = pd.MultiIndex.from_arrays([table.index, keys["cell"]]).has_duplicates
    if (model := next((x for x in models if is_twice or table[x].dtype.kind != "f"), None)) is None:
        return table, keys, table[[]]
    numeric = [x for x in table.select_dtypes("number") if x != model]
    varying = [x for x in numeric if table[x].groupby(level=0).nunique().max() > 1]
    if len(found := called(varying, PREDICTION_NAMES) or varying) != 1:
        raise InputError(
            f"Which of {listing(numeric)} holds each {model}'s predictions? Call it prediction."
        )
    names = table[model].map(as_text)
    columns = {name: table[found[0]].where(names == name) for name in names.unique()}
    wide = table.drop(columns=[model, *varying]).assign(**columns)
    row = pd.factorize(pd.MultiIndex.from_arrays([table.index, keys["cell"]]))[0]
    first = np.unique(row, return_index=True)[1]
    took_part = pd.get_dummies(names).groupby(row).any()
    return wide.groupby(row).first().set_axis(table.index[first]), keys.iloc[first], took_part
