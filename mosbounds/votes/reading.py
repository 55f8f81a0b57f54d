"""``read_votes``: any published form of a subjective test."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mosbounds.noise.scale import as_scale
from mosbounds.votes.containers import votes_table
from mosbounds.votes.layouts.recognition import READERS, recognise
from mosbounds.votes.layouts.roles import Roles
from mosbounds.votes.matching import join_items
from mosbounds.votes.subjective_test import SubjectiveTest
from pooling.errors import require_choice


def read_votes(
    source: Any,
    scale: Any = (1, 5),
    *,
    levels: float | None = None,
    best: str | None = None,
    items: Any = None,
    layout: str | None = None,
    item: str | Sequence[str] | None = None,
    rater: str | Sequence[str] | None = None,
    vote: str | None = None,
    columns: Sequence[str] | None = None,
    mos: str | None = None,
    n_votes: Any = None,
    sd: str | None = None,
    variance: str | None = None,
    ci: str | None = None,
    ci_type: str | None = None,
    missing: object = None,
    where: Mapping[str, object] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    drop_unmatched: bool = False,
) -> SubjectiveTest:
    """Read votes from a CSV, TSV, xlsx or JSON file, a DataFrame, or a NumPy or xarray array.

    The ``layout`` (wide, long, lists, histogram, summary) and the columns' roles are recognised
    by their usual names, and ``test.notes`` says how. To set them, name columns: ``item`` and
    ``rater`` (each one or several), ``vote``, ``columns`` (one per rater or per level), ``mos``,
    ``sd``, ``variance``, ``ci`` (a 95% half-width; ``ci_type`` is z or t) and ``n_votes`` (also a
    number). ``missing`` marks no vote, ``where`` picks rows, and ``items`` joins a table of item
    attributes, which must cover every rated item unless ``drop_unmatched``. ``best`` says which end
    of the scale is best, ``"high"`` or ``"low"``, as a DMOS can run either way.

    >>> from pathlib import Path
    >>> _ = Path("votes.csv").write_text("clip;src;user1;user2\\na;x;4;5\\nb;y;1;2,5\\n")
    >>> read_votes("votes.csv", scale=(1, 5)).items.reset_index()
      item   mos  vote_var  n_votes src
    0    a  4.50     0.500        2   x
    1    b  1.75     1.125        2   y
    """
    require_choice("layout", layout or "wide", READERS)
    require_choice("ci_type", ci_type or "z", ["z", "t"])
    require_choice("best end", best or "high", ["high", "low"])
    scale = as_scale(scale, levels)
    table = votes_table(source, sheet, encoding, scale if layout == "histogram" else None).where(
        where
    )
    roles = Roles(
        scale, item, rater, vote, columns, mos, n_votes, sd, variance, ci, ci_type, missing
    )
    test, key = READERS[layout or recognise(table, roles)](table, roles)
    if not isinstance(n_votes, str | None) and np.any(test.values("n_votes") != n_votes):
        raise table.error("`n_votes=` contradicts the number of votes here. Leave it out.")
    if items is not None:
        test = join_items(test, items, key, drop_unmatched, encoding)
    paths = [each for each in (source, items) if isinstance(each, str | os.PathLike)]
    return replace(test, best=best, inputs=tuple(os.path.abspath(path) for path in paths))
