"""Which system, content and rating scale each item belongs to."""

from typing import Any

import pandas as pd

from mosbounds.base import InputError, caution, is_none, listing, option
from mosbounds.tables.names import joined_names
from mosbounds.tables.table import as_text, simplify
from mosbounds.tables.vocabulary import CONTENT_NAMES, ITEM_NAMES, SCALE_NAMES, SYSTEM_NAMES
from mosbounds.votes.subjective_test import STATISTICS, ByItem, SubjectiveTest


def _labels(test: SubjectiveTest, given: Any, what: str) -> pd.Series:
    """Label the items by one column or Series, by a list of values, or by several
    columns together.
    """
    is_listed = isinstance(given, list | tuple) and len(given) > 0
    are_columns = is_listed and all(test.columns_called([simplify(x)]) for x in given)
    is_several = are_columns or (is_listed and len(given) < min(len(test.items), 6))
    parts = [test.attribute(each, what) for each in (given if is_several else [given])]
    name = " + ".join(str(part.name or what) for part in parts)
    texts = [part.map(as_text) for part in parts]
    return pd.Series(joined_names([text.to_list() for text in texts]), test.items.index, name=name)


def _choices(test: SubjectiveTest, role: str, taken: object = None) -> str:
    counts = test.items.drop(columns=[*STATISTICS, taken], errors="ignore").nunique()
    shared = counts.index[counts.between(2, len(test.items) / 2)][:4]
    return "".join(f" {option(role, x)} makes {counts[x]} {role}s." for x in shared)


def system_labels(test: SubjectiveTest, system: ByItem | None) -> pd.Series:
    if is_none(system):
        return pd.Series("all", test.items.index, name="none")
    found = test.columns_called(SYSTEM_NAMES)
    if system is None and len(found) != 1:
        several = f"{listing(found)} could each name the system. " if found else ""
        raise InputError(
            f"{several}Set `system=` to the "
            "column, or columns, that name what is compared (join them with `items=`, or find "
            "them in the names with `source_pattern=`), or "
            f"{option('system', 'none')} for one mean of all the items.{_choices(test, 'system')}"
        )
    return _labels(test, found[0] if system is None else system, "system")


def content_labels(test: SubjectiveTest, content: ByItem | None, systems: pd.Series) -> pd.Series:
    if is_none(content):
        return test.items.index.to_series().rename("item")
    # A clip's name that recurs under several systems is that of its content.
    recurring = (
        x
        for x in test.columns_called(ITEM_NAMES)
        if systems.groupby(test.attributes[x].to_numpy()).nunique().min() > 1
    )
    found = [*test.columns_called(CONTENT_NAMES), *recurring] if content is None else []
    found = [name for name in found if name not in str(systems.name).split(" + ")]
    if content is None and not found:
        raise InputError(
            "Which items share a content, such as a sentence or a source clip? Set `content=` to "
            "its column (join it with `items=`, or find it in the names with `source_pattern=`), "
            f"or {option('content', 'none')} if every item has its own."
            + _choices(test, "content", systems.name)
        )
    return _labels(test, found[0] if content is None else content, "content")


def scale_labels(
    test: SubjectiveTest, by: ByItem | None, systems: pd.Series, contents: pd.Series
) -> pd.Series | None:
    """Label each item's rating scale: by default from a column that is named like one and varies
    for one stimulus.
    """
    if by is not None:
        return None if is_none(by) else _labels(test, by, "subset")
    cells = [systems] if contents.is_unique else [systems, contents]
    for name in test.columns_called(SCALE_NAMES):
        if (test.attributes[name].groupby([x.to_numpy() for x in cells]).nunique() > 1).any():
            return _labels(test, name, "scale")
    return None


def pooling_notes(test: SubjectiveTest, systems: pd.Series, contents: pd.Series) -> list[str]:
    """Give a caution if a system has several items on one content."""
    attributes = test.items.drop(columns=list(STATISTICS), errors="ignore")
    cells = attributes.groupby([systems.to_numpy(), contents.to_numpy()])
    if (most := cells.size().max()) == 1:
        return []
    differing = attributes.columns[
        (cells.nunique() > 1).any() & (attributes.nunique() < len(attributes))
    ]
    said = f"up to {most} items of a system on one content are averaged."
    if len(differing):
        said += f" If {listing(differing, 4)} tells systems apart, add it to system= (--system)."
    return [caution(said)]
