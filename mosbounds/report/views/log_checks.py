"""The view of a check of logs."""

from collections.abc import Sequence

import pandas as pd

from mosbounds.base import counted
from mosbounds.report.view import View, number
from mosbounds.report.views.figures import figure
from pooling.checks.result import LogChecks
from pooling.checks.source_logs import COLLAPSE, LASTING_FALL, LOW_AND_FLAT, SHORT

MOST_PLOTS = 12
_CURES = {
    LOW_AND_FLAT: "The reference may be another cut, or shifted by a frame or more. Check that "
    "its first frame is the encodes' first, and that its frame rate and size are theirs.",
    COLLAPSE: "Time stamps may have drifted apart, as 59.94 does from 60 fps. Give both inputs the "
    "same frame rate, or pair frames by number: in ffmpeg, put settb=1/RATE,setpts=N before each.",
    LASTING_FALL: "A frame may have been dropped or repeated, so that all later ones meet the "
    "wrong reference. Compare the frame rates and the numbers of frames, and in ffmpeg encode "
    "with -fps_mode passthrough.",
    SHORT: "The encode or its measurement may have stopped early. Run it again.",
}
_METHODS = (
    "Each source's encodes were searched for the marks of wrongly paired frames: scores that are "
    "low and close together, single frames that collapse in several encodes at once, a fall that "
    "lasts, and a log that is much shorter than the others."
)


def _finding(checks: LogChecks) -> str:
    if not checks.settings.n_checked:
        return "No log could be checked."
    if checks.table.empty and checks.settings.n_groups == checks.settings.n_items:
        return (
            "Nothing was found, but most faults show only among the encodes of one source. Name "
            "the sources with groups= or source_pattern= (in the shell, --items or "
            "--source-pattern)."
        )
    if checks.table.empty:
        return "The logs that were checked show no sign of wrongly paired frames."
    return (
        f"The logs of {checks.table['source'].nunique()} of "
        f"{counted(checks.settings.n_groups, 'source')} look faulty. Measure them again, or leave "
        "out what is suspect with exclude_suspect=True (in the shell, --exclude-suspect)."
    )


def _cures(kinds: Sequence[str]) -> list[str]:
    return [f"{kind.capitalize()}: {_CURES[kind]}" for kind in dict.fromkeys(kinds)]


def log_checks_view(checks: LogChecks) -> View:
    table, settings = checks.table, checks.settings
    cells = {
        "finding": list(map(str, table.index)),
        **{name: list(table[name]) for name in ("source", "clip", "kind")},
        **{f"{x} (s)": [number(time, ".2f") for time in table[x]] for x in ("start", "end")},
    }
    evidence = [f"{i}. {text}" for i, text in table["evidence"].items()]
    captions = {i: f"Finding {i}, {x.source}: {x.evidence}" for i, x in table.iterrows()}
    captions = dict(list(captions.items())[:MOST_PLOTS]) or {None: "The first source's logs."}
    has_sources = settings.n_groups < settings.n_items
    sources = f" from {counted(settings.n_groups, 'source')}" if has_sources else ""
    return View(
        f"Logs of {counted(settings.n_items, 'clip')}{sources}.",
        table,
        pd.DataFrame(cells, dtype=object),
        finding=_finding(checks),
        context=list(checks.notes),
        remarks=[*evidence, *_cures(table["kind"])],
        notes=checks.notes,
        settings=settings,
        methods=_METHODS,
        figures=[figure("suspect_logs", checks, i, caption=x) for i, x in captions.items()],
    )
