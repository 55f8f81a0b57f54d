"""Tables of clip-level scores: a column per predictor, and a row per item or per run of one."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from mosbounds.analyses.inputs.score_files import side_by_side
from mosbounds.base import InputError, Question, listing, read_or_ask
from mosbounds.tables.files import PathLike
from mosbounds.tables.items import (
    item_candidates,
    keyed_rows,
    named_columns,
    saved_index,
    with_labels_respelled,
)
from mosbounds.tables.names import identity
from mosbounds.tables.runs import called, first_rows, keyed_runs
from mosbounds.tables.several_files import file_labels, paths_of
from mosbounds.tables.sources import TableSource, as_pandas, read_table, table_from_frame
from mosbounds.tables.table import Table, as_plain_number, is_number, simplify
from mosbounds.tables.vocabulary import (
    ITEM_NAMES,
    MODEL_NAMES,
    PREDICTION_NAMES,
    RUN_NAMES,
    USUAL_NAMES,
)
from mosbounds.votes.bare import TestLike, as_test, item_labels
from mosbounds.votes.layouts.names import describes_items, is_qualified_mos
from mosbounds.votes.reading import read_votes
from mosbounds.votes.subjective_test import STATISTICS, SubjectiveTest
from pooling.logs.direction import higher_is_better
from pooling.scores import Scores

ScoresLike: TypeAlias = TableSource | pd.Series | Mapping[str, object] | np.ndarray | list[float]
_RUNS_HINT = " If the rows are runs of a learned predictor, call their column split or seed."


def read_scores(
    source: TableSource | Sequence[PathLike],
    *,
    item: str | Sequence[str] | None = None,
    where: Mapping[str, object] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read clip-level scores for ``compare``. Text columns, such as the source, are kept.

    Parameters
    ----------
    source
        A file or a DataFrame; or a folder, a glob or a list with a file for each predictor.
    item
        The column, or columns, that name the item.
    where
        Keeps the rows that have these values, by column.
    sheet
        The sheet of a workbook.
    encoding
        That of text that is neither UTF-8 nor UTF-16.

    Returns
    -------
    pandas.DataFrame
        A row per item or, where a split, fold or seed column tells them apart, several.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("scores.csv").write_text("clip,src,psnr\\na.mp4,x,31.5\\nb.mp4,y,40\\n")
    >>> read_scores("scores.csv").loc["a.mp4"].to_dict()
    {'src': 'x', 'psnr': 31.5}
    """
    return scores_from(source, item=item, where=where, sheet=sheet, encoding=encoding).to_frame()


def scores_from(
    source: Any,
    *,
    item: str | Sequence[str] | None = None,
    where: Mapping[str, object] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    usual_key: Sequence[str] = (),
) -> Scores:
    """Read a table of scores, or a file for each predictor.

    ``usual_key`` is the test's. It names the items here too, if the table has its columns.
    """
    paths = paths_of(source)
    if len(paths) > 1:
        files = [
            scores_from(
                path, item=item, where=where, sheet=sheet, encoding=encoding, usual_key=usual_key
            )
            for path in paths
        ]
        return side_by_side(dict(zip(file_labels(paths), files, strict=True)))
    table = read_table(paths[0] if paths else source, sheet, encoding)
    if item is None and len(usual_key) > 1:
        shared = [name for name in usual_key if len(table.find([simplify(name)])) == 1]
        item = shared if len(shared) == len(usual_key) else None

    def read(options: dict[str, Any], confirmed: frozenset[str]) -> Scores:
        rows = table.where(where)
        item = options["item"]
        filters = list(where or {})
        scores_in = partial(
            _scores_in, item=item, is_confirmed="item" in confirmed, filters=filters
        )
        if by_model := _rows_by_model(rows, item):
            return side_by_side({name: scores_in(own) for name, own in by_model.items()})
        return scores_in(rows)

    return read_or_ask(read, {"item": item}, _outline, table.cells.size)


def _key_beside_models(table: Table, item: str | Sequence[str] | None) -> list[str]:
    return (
        named_columns(table, item) if item else item_candidates(table, table.find(MODEL_NAMES))[:1]
    )


def _rows_by_model(table: Table, item: str | Sequence[str] | None) -> dict[str, Table]:
    """Split a table by model, if each has a row for the same items and there are no
    folds or seeds.
    """
    models = table.find(MODEL_NAMES)[:1]
    # Without a column of predictions, the models may be what was rated.
    if not models or not table.find(PREDICTION_NAMES) or table.find(RUN_NAMES):
        return {}
    key = _key_beside_models(table, item)
    if not key or models[0] in key:
        return {}
    if not table.cells.duplicated(key).any() or table.cells.duplicated([*key, *models]).any():
        return {}
    table = table.respelled(models, identify_rows=[*key, *models])
    labels = table.text(models[0])
    rest = replace(table, cells=table.cells.drop(columns=models))
    return {name: rest.keep((labels == name).to_numpy()) for name in labels.unique()}


def _outline(scores: Scores) -> str:
    return f"scores for {scores.table.index.nunique()} items"


def _scores_in(
    table: Table, item: str | Sequence[str] | None, is_confirmed: bool, filters: Sequence[str] = ()
) -> Scores:
    numeric = [x for x in table.columns if table.is_numeric(x) and not _holds_labels(table, x)]
    measured = [
        name for name in numeric if name not in saved_index(table) and not describes_items(name)
    ]
    values = np.array([table.numbers(name) for name in measured]).reshape(-1, len(table.cells)).T
    try:
        table, key = keyed_runs(table, item) or keyed_rows(table, item, (), values, is_confirmed)
    except Question as question:
        if item is None and not table.cells.iloc[:, 0].is_unique and not table.find(RUN_NAMES):
            raise Question(
                question.problem, question.readings, question.otherwise + _RUNS_HINT
            ) from None
        raise
    skip = {*key, *saved_index(table), *named_columns(table, filters)}
    numeric += [x for x in table.columns if x not in numeric and not table.text(x).any()]
    kept = [name for name in table.columns if name not in skip]
    table = with_labels_respelled(table, [x for x in kept if x not in table.find(MODEL_NAMES)])
    columns = {x: table.numbers(x) if x in numeric else table.attribute(x) for x in kept}
    scores = pd.DataFrame(columns, index=pd.Index(table.keys(key, "item"), name="item"))
    note = f"{table.source}: scores for {scores.index.nunique()} items named by {' + '.join(key)}."
    return Scores(scores, [note, *table.notes], source=table.source)


def _holds_labels(table: Table, column: str) -> bool:
    """Tell whether numbers would make two labels one, as with the sources 1.1 and 1.10."""
    cells = table.cells[column]
    if cells.dtype != object or higher_is_better(column) is not None:
        return False
    if not (describes_items(column) or cells.duplicated(keep=False).all()):
        return False
    labels = {identity(cell) for cell in cells.unique() if is_number(cell)}
    return len({float(as_plain_number(label)) for label in labels}) < len(labels)


def scores_and_test(
    scores: ScoresLike | SubjectiveTest, test: TestLike | None
) -> tuple[Scores, SubjectiveTest]:
    """Read both of them. Without a test, the scores' own table holds the MOS."""
    if test is None and not isinstance(scores, SubjectiveTest) and (once := mos_rows(scores)):
        test = read_votes(once)
    if test is None:
        test = scores if isinstance(scores, SubjectiveTest) else read_votes(scores)
        scores = test.items.drop(columns=list(STATISTICS), errors="ignore")
        scores.attrs = {"source": listing(map(os.path.basename, test.inputs)) or None}
    given = as_scores(scores, test.key if isinstance(test, SubjectiveTest) else ())
    items = given.table.index
    if not items.is_unique and isinstance(test, pd.Series | np.ndarray | list):
        test = _once_each(test, items)
    return given, as_test(test, items.unique())


def mos_rows(
    source: Any,
    item: str | Sequence[str] | None = None,
    where: Mapping[str, object] | None = None,
    mos: str | None = None,
    **opening: Any,
) -> Table | None:
    """Pick each item's first row, if one table has repeated predictions beside the MOS."""
    if isinstance(source, str | os.PathLike) and not os.path.isfile(source):
        return None  # a pipe can be read only once
    try:
        table = read_table(source, **opening).where(where)
    except InputError:
        return None  # some containers of votes are no plain table
    usual = table.find(USUAL_NAMES["mos"])
    named = [x for x in table.columns if x in usual or is_qualified_mos(x)]
    named = named_columns(table, mos) if mos else named
    if not named or table.find(USUAL_NAMES["rater"]):
        return None
    if _rows_by_model(table, item):
        return first_rows(table, _key_beside_models(table, item), named[:1])
    runs = keyed_runs(table, item)
    return first_rows(*runs, named[:1]) if runs else None


def _once_each(mos: Any, items: pd.Index) -> Any:
    """Reduce the MOS to one value for each item.

    Bare MOS may have a value for every row of the predictions.
    """
    is_by_row = len(mos) == len(items) and (
        not isinstance(mos, pd.Series) or not mos.index.is_unique
    )
    if not is_by_row:
        return mos
    by_item = pd.Series(mos, None if isinstance(mos, pd.Series) else items).groupby(
        level=0, sort=False
    )
    if (differs := by_item.nunique() > 1).any():
        raise InputError(f"The MOS of {differs.idxmax()!r} differs between its rows.")
    return by_item.first()


def as_scores(scores: ScoresLike, usual_key: Sequence[str] = ()) -> Scores:
    """Take scores from a path, a DataFrame, a Series or an array, and give them text labels."""
    scores = as_pandas(scores)
    if isinstance(scores, pd.Series | Mapping | np.ndarray | list) and not paths_of(scores):
        scores = pd.DataFrame(scores)
    if not isinstance(scores, pd.DataFrame):
        return scores_from(scores, usual_key=usual_key)
    # Unnamed row numbers, also after filtering or concatenating, name nothing.
    is_numbered = scores.index.dtype.kind in "iu" and scores.index.name is None
    names = set(map(simplify, scores))
    has_key = bool(usual_key) and names >= set(map(simplify, usual_key))
    if (is_numbered and has_key) or (
        (is_numbered or not scores.index.is_unique) and names & set(ITEM_NAMES)
    ):
        return scores_from(scores.reset_index(drop=True), usual_key=usual_key)
    scores = scores.set_axis(item_labels(scores.index)).rename(columns=str)
    for labels, kind in ((scores.index, "item"), (scores.columns, "predictor")):
        if not labels.is_unique and not (kind == "item" and called(scores, RUN_NAMES)):
            raise InputError(
                f"The scores name {kind} {listing(labels[labels.duplicated()])} twice."
            )
    given = Scores.from_frame(scores)
    if scores.index.is_unique and all(dtype.kind in "iuf" for dtype in scores.dtypes):
        return given
    # Text may hold numbers, or a slip among them. A message then names the item, and the file.
    table = table_from_frame(
        scores.reset_index(names="(index)"), given.source or "the DataFrame", "item"
    )
    table.cells.index = pd.Index(table.cells["(index)"].to_numpy())
    parsed = _scores_in(table, "(index)", is_confirmed=True)
    return replace(
        given, table=parsed.table, notes=list(dict.fromkeys([*given.notes, *parsed.notes[1:]]))
    )


def why_unusable(scores: Any, names: pd.Index, is_centred: bool = False) -> str:
    """Say why a predictor cannot be scored; return nothing if it can."""
    if not (finite := np.isfinite(scores)).all():
        return f"No finite score for {(~finite).sum()} item(s): {listing(names[~finite], 2)}."
    size = np.abs(scores).max()
    if size > 1e100:
        return "The scores are beyond 1e100."
    if np.ptp(scores) > 1e-13 * size:
        return ""
    return f"The same score for every item{' of a source' if is_centred else ''}."
