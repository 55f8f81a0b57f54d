"""The view of the known tests."""

import pandas as pd

from mosbounds.analyses.known_tests import known_tests
from mosbounds.analyses.noise_bounds import EXPLANATIONS
from mosbounds.report.view import View, named_cells, number, row_remarks, with_interval
from mosbounds.report.views.figures import figure


def known_view(name: str | None) -> View:
    table = known_tests(name)
    ends = zip(table["scale_low"], table["scale_high"], strict=True)
    cells = {
        "items": list(map(str, table["n_items"])),
        "votes": [number(n, ".3g") for n in table["n_votes"]],
        "scale": ["JOD" if pd.isna(low) else f"{low:g}-{high:g}" for low, high in ends],
        "PCC ceiling": with_interval(table, "pcc", 4),
        **{x.upper(): [number(value, ".4f") for value in table[x]] for x in ("srcc", "rmse")},
        "method": list(table["method"]),
    }
    row = table.iloc[0]
    credits = table.groupby("credit", sort=False).groups
    limits = (
        f"a PCC of {row['pcc']:.4f}, an SRCC of {row['srcc']:.4f} and an RMSE of {row['rmse']:.4f}"
    )
    return View(
        f"Noise bounds of {row.name}." if name else f"Noise bounds of {len(table)} public tests.",
        table,
        named_cells(table, cells),
        finding=f"On {row.name} a perfect predictor is expected to reach {limits}." if name else "",
        context=[f"{x}: {EXPLANATIONS[x]}." for x in table["method"].unique()],
        remarks=[
            *row_remarks(table["note"]),
            *(f"Credit for {', '.join(names)}: {x.rstrip('.')}." for x, names in credits.items()),
        ],
        notes=["No votes were read: these figures were computed from the published data."],
        methods="The bounds are those of Pieper and Voran, by the best method that each test "
        "allows.",
        figures=[figure("known_ceilings", name)],
    )
