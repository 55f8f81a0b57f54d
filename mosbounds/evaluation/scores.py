"""Tables of clip-level scores: one row per item, one column per predictor."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pooling.errors import InputError, listing
from pooling.tables.items import ITEM_NAMES, named_columns, saved_index, unique_key
from pooling.tables.sources import read_table
from pooling.tables.table import as_text, simplify


def read_scores(
    source: Any,
    *,
    item: str | Sequence[str] | None = None,
    where: Mapping[str, object] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read clip-level scores for ``compare``. Text columns, such as the source, are kept.

    >>> from pathlib import Path
    >>> _ = Path("scores.csv").write_text("clip,src,psnr\\na.mp4,x,31.5\\nb.mp4,y,40\\n")
    >>> read_scores("scores.csv").loc["a.mp4"].to_dict()
    {'src': 'x', 'psnr': 31.5}
    """
    table = read_table(source, sheet, encoding).where(where)
    key = unique_key(table, item)
    skip = {*key, *saved_index(table), *named_columns(table, list(where or {}))}
    columns = {
        name: table.numbers(name)
        if table.is_numeric(name) or (table.text(name) == "").all()
        else table.attribute(name)
        for name in table.columns
        if name not in skip
    }
    scores = pd.DataFrame(columns, index=pd.Index(table.keys(key, "item"), name="item"))
    note = f"{table.source}: scores for {len(scores)} items named by {' + '.join(key)}."
    scores.attrs["notes"] = [note, *table.notes]
    return scores


def as_scores(scores: Any) -> pd.DataFrame:
    """A DataFrame with text labels, from a path, a DataFrame or a Series."""
    if isinstance(scores, pd.Series | dict):
        scores = pd.DataFrame(scores)
    if not isinstance(scores, pd.DataFrame):
        return read_scores(scores)
    if isinstance(scores.index, pd.RangeIndex) and set(map(simplify, scores)) & set(ITEM_NAMES):
        return read_scores(scores)
    names = [
        "|".join(map(as_text, n)) if isinstance(n, tuple) else as_text(n) for n in scores.index
    ]
    scores = scores.set_axis(names).rename(columns=str)
    for labels, kind in ((scores.index, "item"), (scores.columns, "predictor")):
        if not labels.is_unique:
            raise InputError(
                f"The scores name {kind} {listing(labels[labels.duplicated()])} twice."
            )
    if all(dtype.kind in "iuf" for dtype in scores.dtypes):
        return scores
    parsed = read_scores(scores.reset_index(names="(index)"), item="(index)")
    parsed.attrs = scores.attrs
    return parsed


def why_unusable(scores: Any, names: pd.Index) -> str:
    """Empty if the predictor can be scored."""
    if not (finite := np.isfinite(scores)).all():
        return f"No finite score for {(~finite).sum()} item(s): {listing(names[~finite], 2)}."
    size = np.abs(scores).max()
    if size > 1e100:
        return "The scores are beyond 1e100."
    return "The same score for every item." if np.ptp(scores) <= 1e-13 * size else ""
