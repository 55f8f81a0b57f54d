"""Progress for long work: shown in a terminal or a notebook, never when piped."""

import sys
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
QUIET_SECONDS = 0.4  # quick work shows nothing
_ONE_BAR = threading.Lock()  # work inside tracked work shows no bar of its own


def track(steps: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    if total is None and isinstance(steps, Collection):
        total = len(steps)
    in_notebook = hasattr(sys.stderr, "parent_header")  # the stream of a Jupyter kernel
    remaining = iter(steps)
    if not total or not (in_notebook or (sys.stderr and sys.stderr.isatty())):
        yield from remaining
        return
    deadline = time.monotonic() + QUIET_SECONDS
    for done, step in enumerate(remaining, start=1):
        yield step
        if time.monotonic() > deadline and _ONE_BAR.acquire(blocking=False):
            show = _in_notebook if in_notebook else _in_terminal
            try:
                yield from show(remaining, description, done, total)
            finally:
                _ONE_BAR.release()


def _in_terminal(steps: Iterator[T], description: str, done: int, total: int) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        yield from progress.track(steps, total=total, completed=done, description=description)


def _in_notebook(steps: Iterator[T], description: str, done: int, total: int) -> Iterator[T]:
    from IPython.display import HTML, display

    def bar(count: int) -> HTML:
        return HTML(f'{description} <progress value="{count}" max="{total}"></progress>')

    handle = display(bar(done), display_id=True)
    try:
        for count, step in enumerate(steps, start=done + 1):
            yield step
            if count % max(1, total // 50) == 0:
                handle.update(bar(count))
    finally:
        handle.update(HTML(""))
