"""Which files are logs, and what their clips are called."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from mosbounds.base import InputError, listing
from mosbounds.tables.files import PathLike

_LOG_EXTENSION = re.compile(
    r"\.(jsonl?|parquet|xml|csv|tsv|sub|log|txt|stats|npy|xlsx)(\.gz)?$", re.I
)
_TOOL_SUFFIX = re.compile(r"(?<=.)[_.\-](vmaf|x?psnr|ssim|fmap|ffqm)$", re.I)


def find_logs(sources: PathLike | Iterable[PathLike]) -> tuple[dict[str, Path], list[str]]:
    """Find log files by clip name, from files, folders and globs; and notes on what was passed
    over.
    """
    paths: dict[str, Path] = {}
    skipped: list[str] = []
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"Expected the path of a log, not {type(source).__name__}.")
        found = _expand(Path(source), skipped)
        if not found:
            raise InputError(f"{source}: no such file, or no log files in it. Check the path.")
        paths |= {os.path.abspath(path): path for path in found}
    if not paths:
        raise InputError("No logs were given.")
    notes = [f"Passed over files without a log's extension: {listing(skipped, 3)}."]
    return dict(zip(_names(list(paths)), paths.values(), strict=True)), notes if skipped else []


def _expand(source: Path, skipped: list[str]) -> list[Path]:
    if os.path.isdir(source):
        inside = glob.glob("**", root_dir=source, recursive=True)
        files = sorted(source / name for name in inside if (source / name).is_file())
        skipped += [path.name for path in files if not _LOG_EXTENSION.search(path.name)]
        return [path for path in files if _LOG_EXTENSION.search(path.name)]
    if os.path.exists(source):
        return [source]
    matches = sorted(glob.glob(str(source), recursive=True))
    return [Path(match) for match in matches if os.path.isfile(match)]


def _names(paths: list[str]) -> list[str]:
    """Name clips by their files' stems, without a shared tool suffix; folders, then extensions, are
    kept if needed.
    """
    root = os.path.commonpath([os.path.dirname(path) for path in paths])
    whole = [Path(path).relative_to(root).as_posix() for path in paths]
    stems = [_LOG_EXTENSION.sub("", name) for name in whole]
    suffixes = {found[0] if (found := _TOOL_SUFFIX.search(stem)) else "" for stem in stems}
    if len(suffixes) == 1:
        stems = [_TOOL_SUFFIX.sub("", stem) for stem in stems]
    bare = [stem.rpartition("/")[2] for stem in stems]
    return next(names for names in (bare, stems, whole) if len(set(names)) == len(names))
