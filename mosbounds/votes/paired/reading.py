"""``read_pairs``: a row per trial, or a matrix of counts."""

import os
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mosbounds.base import InputError, Note, as_floats, listing, option
from mosbounds.tables.items import (
    CONTENT_NAMES,
    ITEM_NAMES,
    SCALE_NAMES,
    VAGUE_NAMES,
    named_columns,
    saved_index,
)
from mosbounds.tables.names import first_spellings
from mosbounds.tables.sources import TableSource, read_table, table_from_frame
from mosbounds.tables.table import Table
from mosbounds.votes.layouts.names import USUAL_NAMES
from mosbounds.votes.paired.columns import Columns, Sides, sides_of
from mosbounds.votes.paired.comparisons import PairedComparisons
from mosbounds.votes.paired.matrix import matrix_labels, rows_of_matrix
from mosbounds.votes.paired.outcomes import outcomes

_SOURCE_NAMES = (*CONTENT_NAMES, *(name for name in ITEM_NAMES if name not in VAGUE_NAMES))


def read_pairs(
    source: TableSource | ArrayLike,
    *,
    first: Columns | None = None,
    second: Columns | None = None,
    winner: str | None = None,
    choices: Sequence[object] | None = None,
    rater: Columns | None = None,
    src: Columns | None = None,
    where: Mapping[str, object] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> PairedComparisons:
    """Read paired comparisons: a row per trial, or a matrix in which the row beat the column.

    Parameters
    ----------
    source
        A file, a DataFrame, or a square array of counts.
    first, second
        The column, or columns, that name each side's condition. By default those that differ only
        in first and second, A and B, left and right, or 1 and 2.
    winner
        The column of the outcome. It may hold the winner's name, its side, or a tie.
    choices
        The answers that mean the first, the second and, if there is one, a tie. ``"names"`` says
        that they name the conditions, where those could be taken for sides.
    rater
        The column, or columns, that name the observer.
    src
        Those that name the source, within which conditions were compared; by default src, scene or
        the like. ``"none"`` pools the sources, for one scale of the conditions.
    where, sheet, encoding
        As in :func:`read_votes`.

    Returns
    -------
    PairedComparisons
        Ready for ``scale_pairs``. Its ``notes`` say how the file was understood.

    Examples
    --------
    >>> table = pd.DataFrame({"first": "old", "second": "new", "winner": ["new", "new", "tie"]})
    >>> read_pairs(table).trials["first_wins"].tolist()
    [0.0, 0.0, 0.5]
    """
    table = _as_table(source, sheet, encoding).where(where)
    label = None if first or second or winner else matrix_labels(table)
    table = rows_of_matrix(table, label) if label else table
    sides = sides_of(table, first, second)
    names, parts = _conditions(table, sides)
    taken = [name for x in sides for name in x[1:]]
    raters = _role(table, rater, USUAL_NAMES["rater"], taken)
    wins, n, outcome = outcomes(table, names, sides, winner, choices, bool(raters))
    taken += outcome
    sources = _role(table, src, _SOURCE_NAMES, [*taken, *raters])
    trials = pd.DataFrame(
        {
            "src": table.keys(sources, "source") if sources else "",
            "first": names[0],
            "second": names[1],
        }
    )
    trials = trials.assign(
        first_wins=wins, n=n, **({"rater": table.keys(raters, "rater")} if raters else {})
    )
    unused = [x for x in table.columns if x not in (*taken, *raters, *sources, *saved_index(table))]
    for name in (x for x in table.find(SCALE_NAMES) if x in unused and table.text(x).nunique() > 1):
        values = table.text(name).unique()
        raise table.error(
            f"{name} has several values: {listing(values)}. Pick one, as in "
            f"{option('where', {name: values[0]})}."
        )
    firsts, seconds = (" + ".join(x[k] for x in sides) for k in (1, 2))
    layout = f"{firsts} against {seconds}, with the outcome in {listing(outcome)}"
    layout = "a matrix that counts how often the row beat the column" if label else layout
    roles = {"observer": raters, "source": sources}
    said = "".join(f", the {role} in {' + '.join(x)}" for role, x in roles.items() if x)
    notes = [
        f"{table.source}: {layout}{said}.",
        *table.notes,
        *[f"Not used: {listing(unused)}."] * bool(unused),
    ]
    trials, counted = _usable(table, trials)
    inputs = (os.path.abspath(source),) if isinstance(source, str | os.PathLike) else ()
    return PairedComparisons(
        trials, parts, list(map(Note, notes + counted)), " + ".join(sources) or None, inputs
    )


def _as_table(source: TableSource | ArrayLike, sheet: str | None, encoding: str | None) -> Table:
    if isinstance(source, np.ndarray | list):
        counts = as_floats(source, "Counts")
        if counts.ndim != 2 or counts.shape[0] != counts.shape[1]:
            raise InputError(f"A matrix of counts must be square, not {counts.shape}.")
        source = pd.DataFrame(counts)
    if isinstance(source, pd.DataFrame) and source.index.equals(source.columns):
        return table_from_frame(source.rename_axis("condition").reset_index(), "the matrix")
    return read_table(source, sheet, encoding)


def _conditions(table: Table, sides: list[Sides]) -> tuple[list[pd.Series], pd.DataFrame]:
    """Each side's names, spelled alike on both; and by name, the parts that it was made from."""
    stacked = pd.DataFrame(
        {
            x.stem or "condition": pd.concat([table.keys([name], "condition") for name in x[1:]])
            for x in sides
        }
    ).reset_index(drop=True)
    stacked = stacked.apply(lambda x: x.map(first_spellings(x.unique(), across_extensions=False)))
    names, *others = (column for _, column in stacked.items())
    for more in others:
        if (finer := names + "|" + more).nunique() > names.nunique():  # else it only describes them
            names = finer
    parts = stacked.groupby(names.to_numpy(), sort=False).first()
    halves = names.iloc[: len(table.cells)], names.iloc[len(table.cells) :]
    return [x.reset_index(drop=True) for x in halves], parts


def _role(table: Table, given: Columns | None, usual: Sequence[str], taken: list[str]) -> list[str]:
    if given is None:
        return [name for name in table.find(usual) if name not in taken][:1]
    return [] if given in ("none", ["none"]) else named_columns(table, given)


def _usable(table: Table, trials: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    is_blank, is_itself = trials["first_wins"].isna(), trials["first"] == trials["second"]
    left_out = {"have no answer": is_blank, "set a condition against itself": is_itself & ~is_blank}
    notes = [f"Left out: {x.sum()} rows that {why}." for why, x in left_out.items() if x.any()]
    trials = trials[~is_blank & ~is_itself & (trials["n"] > 0)].reset_index(drop=True)
    if not len(trials):
        raise table.error("no choice between two conditions.")
    n_raters = f" by {trials['rater'].nunique()} observers" if "rater" in trials else ""
    return trials, [f"{trials['n'].sum():,.0f} choices{n_raters}.", *notes]
