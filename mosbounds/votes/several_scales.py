"""``read_scales``: a file with a column of votes for each of several rating scales."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mosbounds.base import InputError, as_list
from mosbounds.tables.items import named_columns
from mosbounds.tables.several_files import paths_of
from mosbounds.tables.sources import TableSource
from mosbounds.tables.table import BLANKS
from mosbounds.votes.containers import votes_table
from mosbounds.votes.reading import read_votes
from mosbounds.votes.subjective_test import SubjectiveTest


def read_scales(
    source: TableSource, vote: Sequence[str], **options: object
) -> dict[str, SubjectiveTest]:
    """A test for each column of votes, such as P.835's signal, background and overall quality.

    Parameters
    ----------
    source
        The file, with a row for each rater and item.
    vote
        The columns that hold the votes.
    options
        As in :func:`read_votes`, for every scale.

    Returns
    -------
    dict
        A ``SubjectiveTest`` by column, ready for ``compare_systems``.

    Examples
    --------
    >>> import pandas as pd
    >>> votes = pd.DataFrame({"rater": "ann", "item": ["a", "b"], "sig": [4, 5], "bak": [2, 3]})
    >>> read_scales(votes, ["sig", "bak"])["bak"].items["mos"].tolist()
    [2.0, 3.0]
    """
    given: dict[str, Any] = options
    table = votes_table(source, given.get("sheet"), given.get("encoding"), None)
    if not (columns := named_columns(table, as_list(vote))):
        raise InputError("`vote=` must name the columns that hold the votes.")
    own = [os.path.abspath(path) for path in paths_of(source)]
    tests = {}
    for column in columns:
        cells = table.cells.drop(columns=[other for other in columns if other != column])
        is_blank = table.text(column).str.casefold().isin(BLANKS)
        notes = list(table.notes)
        if is_blank.any():
            notes.append(f"{is_blank.sum()} rows have no {column}.")
        if is_blank.all():
            raise table.error("no votes.", column=column)
        alone: Any = replace(table, cells=cells[~is_blank], notes=notes)
        test = read_votes(alone, vote=column, **given)
        tests[column] = replace(test, inputs=(*own, *test.inputs))
    return tests
