"""Which columns of a table hold the two sides of a trial, and its outcome."""

from typing import NamedTuple

from mosbounds.tables.table import Table, simplify
from mosbounds.votes.layouts.names import words

SIDE_WORDS = (("first", "second"), ("a", "b"), ("left", "right"), ("1", "2"))
COUNT_STEMS = ("wins", "won", "votes", "count", "n", "nwins", "chosen", "preferred", "prefer")
_OUTCOME_NAMES = (
    *("winner", "choice", "chosen", "selected", "selection", "preference", "preferred", "better"),
    *("response", "answer", "decision", "outcome", "result", "vote"),
)
_OUTCOME_WORDS = {*_OUTCOME_NAMES, "wins", "won", "win", "prefer", "prefers", "chose"}


class Sides(NamedTuple):
    """Two columns whose names differ only in the word for the side, as ``stem`` does not."""

    stem: str
    first: str
    second: str


def paired_columns(table: Table) -> list[Sides]:
    spelled = {tuple(words(name)): name for name in table.columns}
    found = []
    for parts, name in spelled.items():
        for first, second in SIDE_WORDS:
            for k in {0, len(parts) - 1} if parts else ():
                partner = (*parts[:k], second, *parts[k + 1 :])
                # A third of the kind makes them raters, or levels.
                has_third = any((*parts[:k], x, *parts[k + 1 :]) in spelled for x in "3c")
                if parts[k] == first and partner in spelled and not has_third:
                    found.append(
                        Sides("_".join(parts[:k] + parts[k + 1 :]), name, spelled[partner])
                    )
    return found


def is_count(sides: Sides) -> bool:
    return simplify(sides.stem) in COUNT_STEMS


def side_named_by(column: str) -> int | None:
    """0 for a name such as is_A_selected, and 1 for B_wins."""
    parts = set(words(column))
    named = [k for k in (0, 1) if parts & {pair[k] for pair in SIDE_WORDS}]
    return named[0] if len(named) == 1 and parts & _OUTCOME_WORDS else None


def outcome_columns(table: Table) -> list[str]:
    taken = {name for sides in paired_columns(table) for name in sides[1:]}
    flags = (name for name in table.columns if side_named_by(name) is not None)
    return [
        name for name in dict.fromkeys([*table.find(_OUTCOME_NAMES), *flags]) if name not in taken
    ]


def matrix_labels(table: Table) -> str | None:
    """The column that names the rows like the other columns, if this is a matrix of counts."""
    header = {simplify(name) for name in table.columns}
    for name in table.columns[:2]:
        labels = table.text(name).iloc[:2000].unique()
        if len(labels) > 1 and all(simplify(x) in header - {simplify(name)} for x in labels):
            return name if len(labels) >= len(table.columns) - 2 else None
    return None


def holds_pairs(table: Table) -> bool:
    """Whether two columns draw on the same conditions, beside an outcome."""
    if table.find(["winner"]) and table.find(["loser"]):
        return True
    found = paired_columns(table)
    for sides in (x for x in found if not is_count(x)):
        first, second = (table.text(name).iloc[:2000] for name in sides[1:])
        are_names = not table.is_numeric(sides.first) or simplify(sides.stem) in ("", "condition")
        if are_names and (first != second).mean() > 0.2:
            return bool(outcome_columns(table)) or any(map(is_count, found))
    return False
