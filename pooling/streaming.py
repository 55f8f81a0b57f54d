"""Pooling straight from log files, one clip in memory per worker."""

import uuid
from collections.abc import Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

import pandas as pd

from pooling.batch import Pooled, pool_clip, score_table
from pooling.errors import require_choice
from pooling.frames import as_frames, rates_by_name
from pooling.logs.formats import parse_file
from pooling.logs.paths import find_logs
from pooling.logs.reading import clips_by_name, merge
from pooling.logs.request import Request
from pooling.logs.summary import ClipFacts, summarise
from pooling.progress import track
from pooling.rules.specification import Specification, specify_all


def pool_logs(
    sources: Any,
    rules: Any = None,
    *,
    metric: str | None = None,
    fps: Any = None,
    higher_is_better: bool | None = None,
    omit_missing: bool = False,
    out_of_domain: str = "raise",
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Like ``pool(read_logs(...))``, but each file is read, pooled and dropped in turn.

    ``executor`` is any ``concurrent.futures`` executor, such as a process pool or a Dask client's
    ``get_executor()``. Its workers must see the files. Rates by item go by the files' names.

    >>> from concurrent.futures import ThreadPoolExecutor
    >>> from pathlib import Path
    >>> _ = Path("a.csv").write_text("vmaf\\n90\\n70\\n")
    >>> with ThreadPoolExecutor() as executor:
    ...     pool_logs("a.csv", "mean", executor=executor)["mean"].to_dict()
    {'a': 80.0}
    """
    require_choice("out_of_domain", out_of_domain, ["raise", "mark"])
    chosen = specify_all(rules)
    paths, notes = find_logs(sources)
    rates = dict.fromkeys(paths) if fps is None else rates_by_name(fps, list(paths))
    work = partial(
        _pool_file,
        rules=chosen,
        higher_is_better=higher_is_better,
        omit_missing=omit_missing,
        run=uuid.uuid4().hex,
    )
    # A worker's current directory may not be ours.
    sources = [str(path.absolute() if executor else path) for path in paths.values()]
    requests = [Request(source, [metric]) for source in sources]
    files = (executor.map if executor else map)(work, list(paths), requests, list(rates.values()))
    results = merge(track(files, "Pooling logs", total=len(paths)))
    notes = summarise([facts for facts, _ in results.values()], metric) + notes
    rows = {name: row for name, (_, row) in results.items()}
    return score_table(rows, chosen, notes, out_of_domain)


def _pool_file(
    name: str,
    request: Request,
    fps: float | None,
    *,
    rules: Mapping[str, Specification],
    higher_is_better: bool | None,
    omit_missing: bool,
    run: str,
) -> dict[str, tuple[ClipFacts, Pooled]]:
    """``run`` makes each call unique. Dask would answer a repeated one from its cache."""
    (clips,) = clips_by_name(parse_file(request), name, request.source, omit_missing)
    frames = as_frames(clips, fps, higher_is_better)
    return {item: (ClipFacts.of(clip), pool_clip(clip, rules)) for item, clip in frames.items()}
