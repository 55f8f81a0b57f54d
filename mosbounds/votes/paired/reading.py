"""``read_pairs``: a row per trial, or a matrix of counts."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mosbounds.base import Floats, InputError, Note, as_floats, listing, option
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
from mosbounds.tables.table import Table, simplify
from mosbounds.votes.layouts.names import USUAL_NAMES
from mosbounds.votes.paired import columns
from mosbounds.votes.paired.columns import Sides
from mosbounds.votes.paired.comparisons import PairedComparisons
from mosbounds.votes.paired.outcomes import first_shares

Columns = str | Sequence[str]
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
        The answers that mean the first, the second and, if there is one, a tie.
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
    label = None if first or second or winner else columns.matrix_labels(table)
    if label:
        table = _rows_of_matrix(table, label)
    sides = _sides(table, first, second)
    names, parts = _conditions(table, sides)
    wins, n, outcome = _outcomes(table, names, sides, winner, choices)
    taken = [*(name for x in sides for name in x[1:]), *outcome]
    raters = _role(table, rater, USUAL_NAMES["rater"], taken)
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


def _rows_of_matrix(table: Table, label: str) -> Table:
    """A row for each cell. A column before the labels names the source."""
    header = {simplify(name): name for name in table.columns}
    labels = table.text(label).map(simplify).map(header)
    conditions = [name for name in table.columns if name in set(labels)]
    others = [name for name in table.columns if name not in (label, *conditions)]
    if others and table.columns.index(others[0]) > table.columns.index(label):
        raise table.error(f"the matrix has a column {others[0]!r}, but no such row.")
    counts = np.nan_to_num(np.column_stack([table.numbers(name) for name in conditions]))
    row, column = np.indices(counts.shape).reshape(2, -1)
    cells = {"first": labels.to_numpy()[row], "second": np.array(conditions, dtype=object)[column]}
    cells |= {"wins_first": counts.ravel(), "wins_second": np.zeros(counts.size)}
    cells |= {"src": table.text(others[0]).to_numpy()[row]} if others else {}
    rows = pd.DataFrame(cells, table.cells.index[row]).astype({"first": object, "second": object})
    return replace(table, cells=rows[rows["first"] != rows["second"]])


def _sides(table: Table, first: Columns | None, second: Columns | None) -> list[Sides]:
    if first or second:
        named = [named_columns(table, each or []) for each in (first, second)]
        if len(named[0]) != len(named[1]):
            raise InputError("`first=` and `second=` must name equally many columns.")
        stems = {x.first: x.stem for x in columns.paired_columns(table)}
        return [Sides(stems.get(a, a), a, b) for a, b in zip(*named, strict=True)]
    if found := [x for x in columns.paired_columns(table) if not columns.is_count(x)]:
        return found
    if len(both := table.find(["winner", "loser"])) == 2:
        return [Sides("", *both)]
    raise table.error(
        "which columns name the two conditions? Set `first=` and `second=` to some of: "
        f"{listing(table.columns, 20)}."
    )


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


def _outcomes(
    table: Table,
    names: list[pd.Series],
    sides: list[Sides],
    winner: str | None,
    choices: Sequence[object] | None,
) -> tuple[Floats, Floats, list[str]]:
    """Each row's wins of the first, its number of choices, and the columns that tell them."""
    counts = [x for x in columns.paired_columns(table) if columns.is_count(x)]
    if counts and not winner:
        used = [*counts[0][1:], *table.find(["ties", "tie", "equal", "same", "nties"])[:1]]
        first, second, *ties = (_counts(table, name) for name in used)
        return first + sum(ties) / 2, first + second + sum(ties), used
    found = [table.column(winner)] if winner else columns.outcome_columns(table)
    found = [sides[0].first] if simplify(sides[0].first) == "winner" else found
    if len(found) != 1:
        raise table.error(
            f"set `winner=` to the column of the outcome: {listing(found or table.columns, 20)}."
        )
    weight = table.find(["count", "n", "weight", "frequency"])[:1]
    n = _counts(table, weight[0]) if weight else np.ones(len(table.cells))
    is_listed_first = found[0] == sides[0].first
    return (
        n * (1 if is_listed_first else first_shares(table, found[0], names, choices)),
        n,
        found + weight,
    )


def _counts(table: Table, column: str) -> Floats:
    counts = np.nan_to_num(table.numbers(column), posinf=-1, neginf=-1)
    if (wrong := (counts < 0) | (counts * 2 % 1 > 0) | (counts > 1e12)).any():
        row = int(np.argmax(wrong))
        raise table.error(
            f"{counts[row]:g} is not a number of choices. Shares lose how many there were.", row
        )
    return counts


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
