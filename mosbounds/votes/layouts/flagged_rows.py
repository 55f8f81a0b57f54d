"""Columns that mark some votes or choices as not meant to count."""

from collections.abc import Collection

from mosbounds.base import Reading
from mosbounds.tables.table import Table, simplify
from mosbounds.tables.vocabulary import UNWANTED_ROW_WORDS, WANTED_ROW_WORDS

# Names and values are simplified, so 1.0 is 10.
_TRUE, _FALSE = {"true", "yes", "1", "10"}, {"false", "no", "0", "00"}
_UNWANTED_STATUS = {"rejected", "returned", "timedout"}


def refuse_flagged_rows(table: Table, filtered: Collection[str]) -> None:
    """Ask about training or rejected rows, unless the user picked rows by that column."""
    for column in (name for name in table.columns if name not in filtered):
        if not (unwanted := _unwanted_values(simplify(column))):
            continue
        values = list(table.text(column).unique())
        kept = [value for value in values if simplify(value) not in unwanted]
        if kept and len(kept) < len(values) <= 8:
            picked = kept[0] if len(kept) == 1 else kept
            raise table.question(
                f"{column!r} marks some rows as training, or as rejected.",
                [
                    Reading("those are to be left out", {"where": {column: picked}}),
                    Reading("they count too", {"where": {column: values}}),
                ],
                "Pick rows with `where=`.",
            )


def _unwanted_values(name: str) -> set[str]:
    if name.endswith("status"):
        return _UNWANTED_STATUS
    if name.removeprefix("is") in UNWANTED_ROW_WORDS:
        return _TRUE
    return _FALSE if name.removeprefix("is") in WANTED_ROW_WORDS else set()
