"""A file of scores for each predictor, joined by item."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from mosbounds.base import InputError, listing
from mosbounds.tables.names import match_names
from mosbounds.votes.layouts.names import describes_items
from pooling.scores import Scores

_IN_ONE_TABLE = "Put the predictions in one table, with a column called model."


def side_by_side(files: Mapping[str, Scores]) -> Scores:
    """Join the files' scores into one table.

    A column that every file repeats, such as the MOS or the source, is kept once.

    A file's one other column of numbers takes the file's name. Several keep their own names, after
    the file's where those clash.
    """
    tables = _with_common_names(files)
    items = pd.Index(
        list(dict.fromkeys(name for table in tables.values() for name in table.index)), name="item"
    )
    first, *others = tables.values()
    shared = [
        name for name in first if all(_agree(first[name], other.get(name)) for other in others)
    ]
    own = {label: table.drop(columns=shared) for label, table in tables.items()}
    uses = Counter(name for table in own.values() for name in table)
    columns = {
        name: pd.concat([table[name] for table in tables.values()]).groupby(level=0).first()
        for name in shared
    }
    for label, table in own.items():
        scores = [name for name in table.select_dtypes("number") if not describes_items(name)]
        if not scores:
            raise InputError(f"{files[label].source}: it has no scores that the other files lack.")
        for name in table:
            if name not in scores and uses[name] > 1:
                raise InputError(f"The files of scores differ in {name!r}. {_IN_ONE_TABLE}")
            renamed = label if [name] == scores else f"{label}:{name}" if uses[name] > 1 else name
            if renamed in columns:
                raise InputError(f"{files[label].source}: {renamed!r} is taken. Rename the file.")
            columns[renamed] = table[name]
    notes = list(dict.fromkeys(note for scores in files.values() for note in scores.notes))
    joined = pd.DataFrame({name: column.reindex(items) for name, column in columns.items()})
    return Scores(joined, notes, source=listing(dict.fromkeys(x.source for x in files.values())))


def _with_common_names(files: Mapping[str, Scores]) -> dict[str, pd.DataFrame]:
    """Respell each item as the first file that has it does."""
    known: list[str] = []
    tables = {}
    for label, scores in files.items():
        if not scores.table.index.is_unique:
            raise InputError(f"{scores.source}: its items repeat. {_IN_ONE_TABLE}")
        pairs = match_names(known, list(scores.table.index), "score")
        tables[label] = scores.table.rename(index={theirs: ours for ours, theirs in pairs.items()})
        known = list(dict.fromkeys([*known, *tables[label].index]))
    return tables


def _agree(first: pd.Series, second: pd.Series | None) -> bool:
    if second is None:
        return False
    both = first.index.intersection(second.index)
    return not both.empty and first[both].astype(object).equals(second[both].astype(object))
