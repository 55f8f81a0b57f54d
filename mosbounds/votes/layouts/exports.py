"""Testing tools' exports, which their headers give away. A new one is a function and a line."""

from dataclasses import replace

from mosbounds.tables.table import Table
from mosbounds.votes.layouts.roles import Roles


def _webmushra(table: Table, roles: Roles) -> tuple[Table, Roles]:
    """A trial is one content. Older versions identify a listener only by the questionnaire."""
    trial, stimulus, score = table.find(("trialid", "ratingstimulus", "ratingscore"))
    answers = table.columns[1 : table.columns.index(trial)]
    filled = [name for name in answers if (table.text(name) != "").all()]
    rater = table.find(["sessionuuid"]) or filled or None
    cells = table.cells.assign(src=table.cells[trial], system=table.cells[stimulus])
    given = {"item": [trial, stimulus], "rater": rater, "vote": score}
    unset = {role: x for role, x in given.items() if getattr(roles, role) is None}
    return replace(table, cells=cells.assign(**table.cells)), replace(roles, **unset)  # type: ignore[arg-type]


def _p808(table: Table, roles: Roles) -> tuple[Table, Roles]:
    """The votes per clip, or per worker. Short names can clash, so the whole one is the item."""
    return table, replace(roles, item=roles.item or table.find(("fileurl", "file"))[:1] or None)


_EXPORTS = (("trialid", "ratingstimulus", "ratingscore"), _webmushra), (("shortfilename",), _p808)


def with_known_roles(table: Table, roles: Roles) -> tuple[Table, Roles]:
    for signature, assign in _EXPORTS:
        if len(table.find(signature)) == len(signature):
            return assign(table, roles)
    return table, roles
