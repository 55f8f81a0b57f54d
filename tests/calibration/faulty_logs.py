"""Does ``check_logs`` find faults made with real ffmpeg, and leave sound logs alone?"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import mosbounds
import pooling
from tests import ffmpeg_faults
from tests.ffmpeg_faults import FAULTS, NO_FAULTS, SOURCES, findings

DESIGNS = [(10, 20, 15), (3, 20, 15), (2, 10, 30), (20, 10, 60), (1, 20, 15)]


def _share_flagged(n_encodes, seconds, fps, seed):
    study = mosbounds.simulate_study(
        "mean", n_encodes=n_encodes, duration=seconds, fps=fps, rng=seed
    )
    sources = study.test.items["src"]
    return pooling.check_logs(study.frames, sources).table["source"].nunique() / sources.nunique()


def simulated(designs=DESIGNS, n_studies=100, run=map):
    rows = []
    for design in designs:
        share = np.mean(list(run(partial(_share_flagged, *design), range(1000, 1000 + n_studies))))
        sizes = dict(zip(["encodes", "seconds", "fps"], design, strict=True))
        rows.append({**sizes, "sources flagged %": share})
    return pd.DataFrame(rows)


def _logs(source):
    with tempfile.TemporaryDirectory() as folder:
        ffmpeg_faults.encode(Path(folder), source)
        changes = (NO_FAULTS | FAULTS).items()
        return {name: ffmpeg_faults.measure(Path(folder), source, x) for name, x in changes}


def with_ffmpeg(sources=tuple(SOURCES), run=map):
    """Change one source at a time, in all its encodes or in the second best, among sound ones."""
    logs = dict(zip(sources, run(_logs, sources), strict=True))
    sound = {name: clip for own in logs.values() for name, clip in own["nothing"].items()}
    rows = []
    for change in (*FAULTS, *NO_FAULTS):
        for where, encodes in {"all encodes": slice(None), "one encode": slice(1, 2)}.items():
            outcomes = []
            for source in sources:
                changed = dict(list(logs[source][change].items())[encodes])
                first = next(iter(changed))
                onset = ffmpeg_faults.onset(sound[first], changed[first])
                if change in FAULTS and onset is None:
                    continue
                table = findings(sound | changed)
                starts = table.loc[table["source"] == source, "start"]
                outcomes.append([len(starts) > 0, abs(starts.min() - (onset or 0)) <= 0.5])
            flagged, located = np.sum(outcomes, axis=0)
            counts = {"sources": len(outcomes), "flagged": flagged}
            located = str(located) if change in FAULTS else "-"
            rows.append({"change": change, "in": where, **counts, "within 0.5 s": located})
    return pd.DataFrame(rows)
