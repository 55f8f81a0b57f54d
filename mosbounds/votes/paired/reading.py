"""``read_pairs``: a row per trial, or a matrix of counts."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mosbounds.base import (
    InputError,
    Note,
    Reading,
    as_floats,
    as_list,
    is_none,
    listing,
    read_or_ask,
)
from mosbounds.tables.items import named_columns, saved_index
from mosbounds.tables.names import joined_names
from mosbounds.tables.several_files import FILE_COLUMN, file_labels, paths_of, stacked
from mosbounds.tables.sources import TableSource, read_table, table_from_frame
from mosbounds.tables.spellings import spellings_of
from mosbounds.tables.table import Table
from mosbounds.tables.vocabulary import (
    CONTENT_NAMES,
    ITEM_NAMES,
    SCALE_NAMES,
    USUAL_NAMES,
    VAGUE_NAMES,
)
from mosbounds.votes.layouts.exports import webmushra_listeners
from mosbounds.votes.layouts.flagged_rows import refuse_flagged_rows
from mosbounds.votes.paired.columns import WEBMUSHRA_COLUMNS, Columns, Sides, sides_of
from mosbounds.votes.paired.comparisons import PairedComparisons
from mosbounds.votes.paired.matrix import matrix_labels, rows_of_matrix
from mosbounds.votes.paired.outcomes import Answers, outcomes

_SOURCE_NAMES = (*CONTENT_NAMES, *(name for name in ITEM_NAMES if name not in VAGUE_NAMES))


def read_pairs(
    source: TableSource | ArrayLike,
    *,
    first: Columns | None = None,
    second: Columns | None = None,
    winner: str | None = None,
    choices: Sequence[object] | None = None,
    n_votes: float | str | None = None,
    missing: object = None,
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
        A file or several, a DataFrame, or a square array of counts.
    first, second
        The column, or columns, that name each side's condition. By default those that differ only
        in first and second, A and B, left and right, or 1 and 2.
    winner
        The column of the outcome. It may hold the winner's name, its side, or a tie.
    choices
        The answers that mean the first, the second and, if there is one, a tie. ``"names"`` says
        that they name the conditions, where those could be taken for sides.
    n_votes
        How many choices a row stands for: a column or a number. By default a column such as count
        or n; ``"none"`` says that each row is one choice.
    missing
        The answer that stands for no answer.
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
    table = _as_table(source, sheet, encoding)
    options = {
        "first": first,
        "second": second,
        "winner": winner,
        "choices": choices,
        "n_votes": n_votes,
        "missing": missing,
        "rater": rater,
        "src": src,
        "where": where,
    }
    pairs = read_or_ask(partial(_read, table), options, _outline, table.cells.size)
    return replace(pairs, inputs=tuple(os.path.abspath(path) for path in paths_of(source)))


def _outline(pairs: PairedComparisons) -> str:
    """Say what a reading gives. The leader shows which way round the answers were taken."""
    trials = pairs.trials
    sides = pd.concat([trials["first"], trials["second"]]).to_numpy()
    wins = (
        pd.concat([trials["first_wins"], trials["n"] - trials["first_wins"]]).groupby(sides).sum()
    )
    shares = wins / pd.concat([trials["n"], trials["n"]]).groupby(sides).sum()
    observers = f" by {trials['rater'].nunique()} observers" if pairs.has_raters else ""
    return (
        f"{len(shares)} conditions, {trials['n'].sum():,.0f} choices{observers}; "
        f"{shares.idxmax()} leads, with {shares.max():.0%} of its own"
    )


def _with_known_roles(table: Table, options: dict[str, Any]) -> dict[str, Any]:
    """Set the roles of a known tool's export.

    webMUSHRA's paired page asks which of two is the reference.
    """
    found = table.find(WEBMUSHRA_COLUMNS)
    if len(found) < len(WEBMUSHRA_COLUMNS) or options["first"] or options["second"]:
        return options
    trial, reference, other, answer = found
    usual = {
        "first": reference,
        "second": other,
        "winner": answer,
        "choices": ["correct", "incorrect", "undecided"],
        "missing": "unknown",
        "src": trial,
        "rater": options["rater"] or webmushra_listeners(table, [trial, other])[0] or "none",
    }
    table.notes.append("The stimulus that was taken for the reference counts as the better one.")
    return options | {name: value for name, value in usual.items() if options[name] is None}


def _read(table: Table, options: dict[str, Any], confirmed: frozenset[str]) -> PairedComparisons:
    """Make one reading of the table, with all its checks."""
    table = table.where(options["where"])
    refuse_flagged_rows(table, list(map(table.column, options["where"] or {})))
    options = _with_known_roles(table, options)
    is_open = not (options["first"] or options["second"] or options["winner"])
    label = matrix_labels(table) if is_open else None
    table = rows_of_matrix(table, label) if label else table
    sides = sides_of(table, options["first"], options["second"])
    names, parts = _conditions(table, sides)
    taken = [name for x in sides for name in x[1:]]
    raters = _role(table, options["rater"], USUAL_NAMES["rater"], taken)
    is_file_unused = FILE_COLUMN in table.columns and FILE_COLUMN not in as_list(
        options["src"] or []
    )
    if is_file_unused and not raters and options["rater"] is None:
        raise table.question(
            "is each file an observer, or a source?",
            [
                Reading("each file is an observer", {"rater": FILE_COLUMN}),
                Reading("each file is a source", {"src": FILE_COLUMN}),
                Reading("it is neither", {"rater": "none"}),
            ],
        )
    answers = Answers(*(options[name] for name in Answers._fields))
    wins, n, outcome = outcomes(table, names, sides, answers, raters)
    sources = _role(table, options["src"], _SOURCE_NAMES, [*taken, *outcome, *raters])
    table = table.respelled(sources).respelled(raters, identify_rows=[*raters, *sources, *taken])
    trials = pd.DataFrame(
        {"src": "", "first": names[0], "second": names[1], "first_wins": wins, "n": n}
    )
    if sources:
        trials["src"] = _source_names(table.keys(sources, "source"), names)
    if raters:
        trials["rater"] = table.keys(raters, "rater")
    used = (*taken, *outcome, *raters, *sources, *saved_index(table))
    unused = [name for name in table.columns if name not in used]
    for name in (x for x in table.find(SCALE_NAMES) if x in unused and table.text(x).nunique() > 1):
        values = table.text(name).unique()
        raise table.question(
            f"{name} has several values: {listing(values)}.",
            [Reading(f"the {name} is {value}", {"where": {name: value}}) for value in values[:8]],
            "Pick one with `where=`.",
        )
    firsts, seconds = (" + ".join(x[k] for x in sides) for k in (1, 2))
    layout = f"{firsts} against {seconds}, with the outcome from {listing(outcome)}"
    layout = "a matrix that counts how often the row beat the column" if label else layout
    roles = {"observer": raters, "source": sources}
    said = "".join(f", the {role} in {' + '.join(x)}" for role, x in roles.items() if x)
    notes = [
        f"{table.source}: {layout}{said}.",
        *table.notes,
        *([f"Not used: {listing(unused)}."] if unused else []),
    ]
    trials, counted = _usable(table, trials)
    return PairedComparisons(
        trials, parts, list(map(Note, notes + counted)), " + ".join(sources) or None
    )


def _source_names(sources: pd.Series, conditions: list[pd.Series]) -> pd.Series:
    """Escape the sources' names where they would clash.

    An item is called ``source|condition``, so bars in the sources must not make two alike.
    """
    items = pd.DataFrame(
        {"src": pd.concat([sources] * 2), "condition": pd.concat(conditions).to_numpy()}
    )
    items = items.drop_duplicates()
    if (items["src"] + "|" + items["condition"]).is_unique:
        return sources
    return sources.str.replace("|", r"\|", regex=False).astype(object)


def _as_table(source: TableSource | ArrayLike, sheet: str | None, encoding: str | None) -> Table:
    if paths := paths_of(source):
        tables = [read_table(path, sheet, encoding) for path in paths]
        return tables[0] if len(tables) == 1 else stacked(tables, file_labels(paths))
    if isinstance(source, np.ndarray | list):
        counts = as_floats(source, "Counts")
        if counts.ndim != 2 or counts.shape[0] != counts.shape[1]:
            raise InputError(f"A matrix of counts must be square, not {counts.shape}.")
        source = pd.DataFrame(counts)
    if isinstance(source, pd.DataFrame) and source.index.equals(source.columns):
        return table_from_frame(source.rename_axis("condition").reset_index(), "the matrix")
    return read_table(source, sheet, encoding)


def _conditions(table: Table, sides: list[Sides]) -> tuple[list[pd.Series], pd.DataFrame]:
    """Return each side's names, spelled alike on both; and by name, the parts that it was made
    from.
    """
    both_sides = {}
    trial = np.tile(np.arange(len(table.cells)), 2)
    for pair in sides:
        labels = pd.concat(
            [table.keys([name], "condition") for name in pair[1:]], ignore_index=True
        )
        # Two conditions that were compared are two. The parts of their names may well be equal.
        spellings = spellings_of(labels, trial if len(sides) == 1 else None)
        both_sides[pair.stem or "condition"] = spellings.labels
        table.notes.extend(spellings.notes(" and ".join(pair[1:])))
    naming: list[list[str]] = []
    names = pd.Series("", range(len(trial)), dtype=object)
    for labels in both_sides.values():
        finer = pd.Series(joined_names([*naming, labels.to_list()]), dtype=object)
        if not naming or finer.nunique() > names.nunique():  # else it only describes them
            naming = [*naming, labels.to_list()]
            names = finer
    parts = pd.DataFrame(both_sides).groupby(names.to_numpy(), sort=False).first()
    halves = names.iloc[: len(table.cells)], names.iloc[len(table.cells) :]
    return [x.reset_index(drop=True) for x in halves], parts


def _role(table: Table, given: Columns | None, usual: Sequence[str], taken: list[str]) -> list[str]:
    if given is None:
        return [name for name in table.find(usual) if name not in taken][:1]
    return [] if is_none(given) else named_columns(table, given)


def _usable(table: Table, trials: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    is_blank = trials["first_wins"].isna()
    is_itself = trials["first"] == trials["second"]
    left_out = {"have no answer": is_blank, "set a condition against itself": is_itself & ~is_blank}
    notes = [f"Left out: {x.sum()} rows that {why}." for why, x in left_out.items() if x.any()]
    trials = trials[~is_blank & ~is_itself & (trials["n"] > 0)].reset_index(drop=True)
    if not len(trials):
        raise table.error("no choice between two conditions.")
    n_raters = f" by {trials['rater'].nunique()} observers" if "rater" in trials else ""
    return trials, [f"{trials['n'].sum():,.0f} choices{n_raters}.", *notes]
