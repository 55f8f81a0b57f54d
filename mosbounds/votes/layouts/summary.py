"""One row per item, with its MOS and perhaps a count and a spread."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from mosbounds.noise.scale import vote_counts
from mosbounds.votes.layouts.assembly import Reading, finish, one_row_per_item
from mosbounds.votes.layouts.roles import Roles
from mosbounds.votes.subjective_test import SubjectiveTest
from pooling.arrays import Floats, Mask
from pooling.errors import listing
from pooling.tables.table import Table

_SPREADS = ("sd", "variance", "ci")
_ROUNDING = 0.0125  # of the scale's span: 0.05 on 1-5, as in a table with one decimal


def read_counts(table: Table, roles: Roles) -> tuple[Floats, list[str]]:
    """Votes per item, NaN if unknown, and the column they came from."""
    n_rows, column = len(table.cells), roles.column(table, "n_votes")
    given = None if isinstance(roles.n_votes, str | None) else vote_counts(roles.n_votes)
    if given is not None and given.shape not in ((), (n_rows,)):
        raise table.error("`n_votes=` must be a column, one number, or a number for each row.")
    if column is None:
        return np.full(n_rows, np.nan if given is None else given), []
    counts = table.numbers(column)
    _refuse(
        table,
        ~((counts >= 1) & (counts == counts.round())) | (counts > 1e12),
        column,
        "is not a number of votes.",
    )
    if given is not None:
        _refuse(table, counts != given, column, "contradicts `n_votes=`. Leave the option out.")
    return counts, [column]


def _refuse(table: Table, wrong: Mask, column: str, problem: str) -> None:
    if wrong.any():
        row = int(np.argmax(wrong))
        raise table.error(f"{table.text(column).iloc[row]!r} {problem}", row, column)


def read_summary(table: Table, roles: Roles) -> Reading:
    column = roles.column(table, "mos") or roles.column(table, "vote")
    if column is None:
        raise table.error(f"no MOS column. Set `mos=` to one of: {listing(table.columns)}.")
    key, names = one_row_per_item(table, roles, [column, *roles.summary_columns(table)])
    mos = roles.votes(table, column)
    _refuse(table, np.isnan(mos), column, "is not a MOS. Fill it in, or remove the row.")
    n_votes, used = read_counts(table, roles)
    index = pd.Index(names, name="item")
    items = pd.DataFrame({"mos": mos, "vote_var": np.nan, "n_votes": n_votes}, index)
    layout = f"MOS in {column}" + "".join(f", counts in {name}" for name in used)
    counted = not np.isnan(n_votes).any()
    chosen = [role for role in _SPREADS if getattr(roles, role)]
    # Without counts, only an interval tells how noisy the MOS is.
    for role in chosen or (_SPREADS if counted else _SPREADS[::-1]):
        if spread := roles.column(table, role):
            layout += _add_spread(table, roles, items, role, spread)
            used.append(spread)
            break
    if counted and np.all(n_votes % 1 == 0):
        items["n_votes"] = n_votes.astype(int)
    return finish(table, SubjectiveTest(items, roles.scale), key, [column, *used], layout)


def _add_spread(table: Table, roles: Roles, items: pd.DataFrame, role: str, column: str) -> str:
    mos, n_votes, scale = items["mos"].to_numpy(), items["n_votes"].to_numpy(), roles.scale
    values = np.where(n_votes == 1, np.nan, table.numbers(column, roles.missing))
    _refuse(table, (values < 0) | (values > 1e100), column, "is not a spread.")
    _refuse(table, np.isnan(values) & (n_votes > 1), column, "is not a spread. Fill it in.")
    kind, target, factor = role, "vote_var", n_votes / np.maximum(n_votes - 1, 1)
    if role != "ci":
        variance = values**2 if role == "sd" else values
    elif np.isnan(n_votes).any():
        if roles.ci_type == "t":
            raise table.error("a t-based interval needs the number of votes. Set `n_votes=`.")
        kind, target, variance = "z-based 95% CI", "mos_var", (values / ndtri(0.975)) ** 2
    else:
        quantiles = {"z": ndtri(0.975), "t": stdtrit(np.maximum(n_votes - 1, 1), 0.975)}
        readings = {name: n_votes * (values / q) ** 2 for name, q in quantiles.items()}
        ci_type = roles.ci_type or _reading_of_whole_votes(table, readings, mos, n_votes)
        kind, variance = f"{ci_type}-based 95% CI", readings[ci_type]
    slack = _ROUNDING * scale.span
    most = (scale.parabola(mos) + slack * scale.span) * np.nan_to_num(factor, nan=2)
    impossible = np.sqrt(variance) > np.sqrt(most) + slack
    _refuse(table, impossible, column, f"is impossible beside this MOS on a scale from {scale}.")
    items[target] = variance
    unknown = int(np.isnan(variance).sum())
    return f", {kind} in {column}" + (f" ({unknown} without one take the mean)" if unknown else "")


def _reading_of_whole_votes(
    table: Table, readings: dict[str, Floats], mos: Floats, n_votes: Floats
) -> str:
    """Whole votes have a whole sum of squares, which as a rule only one reading gives."""

    def fits(variance: Floats) -> bool:
        squares = (variance * (n_votes - 1) + n_votes * mos**2)[variance > 0]
        return len(squares) > 4 and bool(np.mean(np.abs(squares - squares.round()) < 0.05) > 0.9)

    fitting = [name for name, variance in readings.items() if fits(variance)]
    if len(fitting) != 1:
        raise table.error("the intervals could be z- or t-based. Set `ci_type=` to z or t.")
    return fitting[0]
