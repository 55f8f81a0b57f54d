"""Several files as one table: the parts of a test, or a file of scores for each predictor."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mosbounds.base import InputError, listing
from mosbounds.tables.files import PathLike, require_cells
from mosbounds.tables.table import Table, simplify

FILE_COLUMN = "from_file"
_FEW_ROWS = 20  # on which two raters might well agree
_TABLE_EXTENSIONS = {".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".parquet", ".mat", ".gz"}


def paths_of(source: object) -> list[Path]:
    """Return the files of a path, a folder, a glob or a list of those. Empty for data in memory."""
    sources: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(each, str | os.PathLike) for each in sources):
        return []
    paths = [path for each in sources for path in _expanded(each)]
    return list({os.path.abspath(path): path for path in paths}.values())


def _expanded(source: PathLike) -> list[Path]:
    if os.path.isdir(source):
        inside = (path for path in Path(source).iterdir() if not path.name.startswith((".", "~$")))
        tables = sorted(path for path in inside if path.suffix.lower() in _TABLE_EXTENSIONS)
        if not tables:
            raise InputError(f"{source}: the folder holds no tables.")
        return tables
    matches = [] if os.path.exists(source) else sorted(glob.glob(str(source)))
    return [Path(path) for path in matches] or [Path(source)]


def file_labels(paths: Sequence[Path]) -> list[str]:
    """Return the files' stems, or their whole paths where those clash."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    return stems if len(set(stems)) == len(stems) else [str(path) for path in paths]


def stacked(tables: Sequence[Table], labels: Sequence[str]) -> Table:
    """Stack the tables, with a column that names each row's file."""
    names: dict[str, str] = {}  # each column as the first file that has it spells it
    by_content: dict[tuple[Any, ...], Table] = {}
    frames = []
    for table, label in zip(tables, labels, strict=True):
        if table.find([simplify(FILE_COLUMN)]):
            raise table.error(
                f"the name {FILE_COLUMN} is kept for the file's own. Rename that column."
            )
        spelled = {x: names.setdefault(x.casefold(), x) for x in table.columns}
        if len(set(spelled.values())) < len(spelled):
            spelled = {name: name for name in table.columns}
        cells = pd.DataFrame({spelled[name]: table.text(name) for name in table.columns})
        if len(cells) > _FEW_ROWS:
            original = by_content.setdefault(tuple(cells.itertuples(index=False, name=None)), table)
            if original is not table:
                raise table.error(f"this is a copy of {original.source}. Leave one of them out.")
        cells.index = [f"{row} of {table.source}" for row in table.cells.index]
        frames.append(cells.assign(**{FILE_COLUMN: label}))
    source = f"{len(tables)} files"
    n_rows = sum(map(len, frames))
    require_cells(source, n_rows * (len(names) + 1), n_rows)
    cells = pd.concat(frames).fillna("").astype(object)
    notes = [f"Read as one table: {listing(table.source for table in tables)}."]
    notes += [f"{table.source}: {note}" for table in tables for note in table.notes]
    separators = {table.separator for table in tables}
    return Table(
        cells, source, tables[0].row_word, separators.pop() if len(separators) == 1 else "", notes
    )
