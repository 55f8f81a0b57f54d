"""Pooling straight from log files, one clip in memory per worker."""

import uuid
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from functools import partial

import pandas as pd

from mosbounds.base import require_choice, track
from mosbounds.tables.files import PathLike
from pooling.batch import Pooled, pool_clip, score_table
from pooling.clip import LEAST_PSNR_CAP
from pooling.frames import Rates, checked_frames, rates_by_name
from pooling.logs.formats import parse_file
from pooling.logs.paths import find_logs
from pooling.logs.reading import clips_by_name, merge
from pooling.logs.request import Request
from pooling.logs.summary import ClipFacts, summarise
from pooling.rules.specification import RulesLike, Specification, specify_all

_PooledFile = dict[str, tuple[ClipFacts, Pooled]]


def pool_logs(
    sources: PathLike | Iterable[PathLike],
    rules: RulesLike | None = None,
    *,
    metric: str | None = None,
    fps: Rates | None = None,
    higher_is_better: bool | None = None,
    omit_missing: bool = False,
    encoding: str | None = None,
    out_of_domain: str = "raise",
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Like ``pool(read_logs(...))``, but each file is read, pooled and dropped in turn.

    Parameters
    ----------
    sources, metric, fps, higher_is_better, omit_missing, encoding
        As in :func:`read_logs`. Rates by item go by the files' names.
    rules, out_of_domain
        As in :func:`pool`.
    executor
        Any ``concurrent.futures`` executor, such as a process pool or a Dask client's
        ``get_executor()``. Its workers must see the files.

    Returns
    -------
    pandas.DataFrame
        Item by rule.

    Examples
    --------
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
    work = partial(_pool_file, rules=chosen, higher_is_better=higher_is_better)
    work = partial(work, omit_missing=omit_missing, run=uuid.uuid4().hex)

    def pool_files(names: list[str], highest: float) -> dict[str, _PooledFile]:
        # A worker's current directory may not be ours.
        sources = [str(paths[name].absolute() if executor else paths[name]) for name in names]
        requests = [Request(source, [metric], encoding=encoding) for source in sources]
        clip_rates = [rates[name] for name in names]
        files = (executor.map if executor else map)(
            partial(work, highest=highest), names, requests, clip_rates
        )
        return dict(zip(names, track(files, "Pooling logs", total=len(names)), strict=True))

    files = pool_files(list(paths), LEAST_PSNR_CAP)
    # One cap on infinite PSNR serves the run, and it is known only now.
    clips = [(name, facts) for name, file in files.items() for facts, _ in file.values()]
    highest = max(facts.highest for _, facts in clips)
    if too_low := {name: None for name, x in clips if x.n_capped and x.highest < highest}:
        files |= pool_files(list(too_low), highest)
    results = merge(files.values())
    notes = summarise([facts for facts, _ in results.values()], metric) + notes
    rows = {name: row for name, (_, row) in results.items()}
    directions = [facts.higher_is_better for facts, _ in results.values()]
    return score_table(rows, chosen, directions, notes, out_of_domain).to_frame()


def _pool_file(
    name: str,
    request: Request,
    fps: float | None,
    *,
    rules: Mapping[str, Specification],
    higher_is_better: bool | None,
    omit_missing: bool,
    highest: float,
    run: str,
) -> _PooledFile:
    """Read one file, and pool its clips.

    ``run`` makes each call unique. Dask would answer a repeated one from its cache.
    """
    (clips,) = clips_by_name(parse_file(request), name, request.source, omit_missing)
    frames = checked_frames(
        {item: clip.capped_at(highest) for item, clip in clips.items()}, fps, higher_is_better
    )
    return {item: (ClipFacts.of(clip), pool_clip(clip, rules)) for item, clip in frames.items()}
