"""``read_votes``: any published form of a subjective test."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mosbounds.base import InputError, require_choice
from mosbounds.noise.scale import SLIDER_LEVELS, UNBOUNDED, Scale, as_scale
from mosbounds.noise.summary_floor import PANEL_DESIGNS, SHARED, PanelDesign
from mosbounds.tables.names import compile_pattern
from mosbounds.tables.sources import TableSource
from mosbounds.tables.table import Table
from mosbounds.votes.containers import votes_table
from mosbounds.votes.layouts.exports import with_known_roles
from mosbounds.votes.layouts.recognition import READERS, recognise
from mosbounds.votes.layouts.roles import Roles
from mosbounds.votes.layouts.whole_votes import rounding
from mosbounds.votes.matching import join_items
from mosbounds.votes.paired.columns import holds_pairs
from mosbounds.votes.paired.matrix import matrix_labels
from mosbounds.votes.sources import with_sources
from mosbounds.votes.subjective_test import SubjectiveTest

USUAL_SCALE = tuple(end for end in (1, 5))  # known by its identity when the user set no scale


def read_votes(
    source: TableSource | ArrayLike,
    scale: Sequence[float] | None = USUAL_SCALE,
    *,
    levels: float | None = None,
    best: str | None = None,
    panel: str | None = None,
    items: TableSource | None = None,
    layout: str | None = None,
    item: str | Sequence[str] | None = None,
    rater: str | Sequence[str] | None = None,
    vote: str | None = None,
    columns: Sequence[str] | None = None,
    mos: str | None = None,
    n_votes: float | str | None = None,
    sd: str | None = None,
    variance: str | None = None,
    stderr: str | None = None,
    ci: str | Sequence[str] | None = None,
    ci_type: str | None = None,
    missing: object = None,
    name_pattern: str | None = None,
    source_pattern: str | None = None,
    where: Mapping[str, object] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    drop_unmatched: bool = False,
) -> SubjectiveTest:
    """Read votes from a CSV, TSV, xlsx, .mat or JSON file, a DataFrame, or an array.

    A column gets its role from an option, its usual name or a known export's header. The reading is
    then checked against the data; if it fails, or another fits too, the error lists the options.

    Parameters
    ----------
    source
        The file, or the votes themselves.
    scale
        The lowest and the highest vote; None for z-scores and other unbounded scales. Bare MOS
        values that are plainly not on the default scale are taken as unbounded.
    levels
        The scale's effective levels: by default one per integer up to 11, and otherwise 7.
    best
        The scale's best end, ``"high"`` or ``"low"``, as a DMOS can run either way.
    panel
        Where the raters are not named: ``"shared"`` if one panel rated every item, as in a lab, or
        ``"separate"`` if each item had other raters, as in a crowd. By default the ceiling takes
        the likelier, and its interval allows for both.
    items
        A table of item attributes to join.
    layout
        wide, long, lists, histogram or summary.
    item, rater
        The column, or columns, that name each.
    vote, mos
        The column that holds a vote, or the MOS.
    columns
        One per rater, or per level.
    n_votes
        Votes per item: a column or a number.
    sd, variance, stderr
        The column of that spread. ``sd="none"`` says that there is none.
    ci, ci_type
        The column of a 95% half-width, or those of its two ends; and z or t.
    missing
        What stands for no vote.
    name_pattern
        A regular expression whose groups are the name within a longer one, here or in the scores
        and logs.
    source_pattern
        Finds the source in an item's name or, with named groups, any attributes.
    where
        Keeps the rows that have these values, by column.
    sheet
        The sheet of a workbook.
    encoding
        That of text that is neither UTF-8 nor UTF-16.
    drop_unmatched
        Leave out rated items that ``items`` lacks, which otherwise stop the run.

    Returns
    -------
    SubjectiveTest
        Its ``notes`` say how the file was understood.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("votes.csv").write_text("clip;src;user1;user2\\na;x;4;5\\nb;y;1;2,5\\n")
    >>> read_votes("votes.csv", scale=(1, 5)).items.reset_index()
      item   mos  vote_var  n_votes src
    0    a  4.50     0.500        2   x
    1    b  1.75     1.125        2   y
    """
    if isinstance(vote, list | tuple):
        raise InputError(
            "A test has one column of votes. Several scales are for `mosbounds systems`, or in "
            "Python for read_scales and compare_systems."
        )
    require_choice("layout", layout or "wide", READERS)
    require_choice("ci_type", ci_type or "z", ["z", "t"])
    require_choice("best end", best or "high", ["high", "low"])
    require_choice("panel", panel or SHARED, PANEL_DESIGNS)
    is_level_count_open = levels is None and not isinstance(scale, Scale)
    is_assumed = scale is USUAL_SCALE and levels is None
    scale = UNBOUNDED if scale is None or scale is UNBOUNDED else as_scale(scale, levels)
    pattern = None if name_pattern is None else compile_pattern(name_pattern, "name_pattern")
    if layout == "histogram":
        scale.require_ends()
    table = votes_table(source, sheet, encoding, scale if layout == "histogram" else None)
    if layout is None and vote is None and mos is None and columns is None and _are_choices(table):
        raise table.error(
            "these are paired comparisons, not votes. Read them with read_pairs and scale_pairs; "
            "in the shell, use `mosbounds scale`, or add --pairs. If they are votes, set `vote=`."
        )
    spreads = sd, variance, stderr, ci, ci_type
    roles = Roles(scale, layout, item, rater, vote, columns, mos, n_votes, *spreads, missing)
    roles = replace(roles, scale_is_assumed=is_assumed)
    table, roles = with_known_roles(replace(table.where(where), name_pattern=pattern), roles)
    test, key = READERS[layout or recognise(table, roles)](table, roles)
    if is_level_count_open and scale.levels == 2 and not _is_yes_or_no(test):
        test = replace(test, scale=scale._replace(levels=float(SLIDER_LEVELS)))
    design = PanelDesign(panel, True) if panel else PanelDesign.likelier(test.values("n_votes"))
    test = replace(test, name_pattern=pattern, panel_design=design)
    if not isinstance(n_votes, str | None) and np.any(test.values("n_votes") != n_votes):
        raise table.error("`n_votes=` contradicts the number of votes here. Leave it out.")
    if items is not None:
        test = join_items(test, items, key, drop_unmatched, encoding)
    paths = [each for each in (source, items) if isinstance(each, str | os.PathLike)]
    test = with_sources(test, source_pattern)
    return replace(test, best=best, inputs=tuple(os.path.abspath(path) for path in paths))


def _are_choices(table: Table) -> bool:
    """Items and raters that are both numbered from 1 may make a square of votes."""
    label = matrix_labels(table)
    return holds_pairs(table) or bool(label and not table.is_numeric(label))


def _is_yes_or_no(test: SubjectiveTest) -> bool:
    """A scale from 0 to 1 is a slider, unless the votes lie on its ends."""
    if test.votes is not None:
        return bool(test.votes["vote"].isin(test.scale[:2]).all())
    mos, n_votes = test.values("mos"), test.values("n_votes")
    n_yes = (mos - test.scale.low) * n_votes
    return not np.any(np.abs(n_yes - n_yes.round()) > n_votes * rounding(mos))
