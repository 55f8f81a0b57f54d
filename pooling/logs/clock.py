"""What a column of times says about a clip's sampling."""

import numpy as np

from mosbounds.base import Floats
from mosbounds.tables.table import simplify
from mosbounds.tables.vocabulary import SECONDS_PER_UNIT
from pooling.clip import Clock

_LONGEST_STEP = 8  # without a stated unit; a frame lasts 8 ms at 120 fps


def read_clock(column: str, times: Floats) -> tuple[Clock | None, Floats | None]:
    """Return the clock behind rising times and, if they are even but for gaps, each sample's
    number.
    """
    gaps = np.diff(times)
    if not gaps.size or not np.all((gaps > 0) & (gaps < 1e100)):
        return None, None
    n_steps = np.round(gaps / np.median(gaps[gaps < 1.6 * gaps.min()]))
    numbers = np.concatenate([[0], np.cumsum(n_steps)])
    step = (times[-1] - times[0]) / numbers[-1]
    if np.abs(times - times[0] - step * numbers).max() > 0.35 * step or np.median(n_steps) > 1:
        return Clock(column, times[0], np.nan, None), None
    name = simplify(column)
    could_count = name == "pts" or (name == "t" and step == 1) or step >= _LONGEST_STEP
    is_in_seconds = column.casefold().rstrip(")]").endswith(("_s", "(s", "[s", " s"))
    unit = SECONDS_PER_UNIT.get(name, 1.0 if is_in_seconds or not could_count else None)
    return Clock(column, times[0], step, unit), numbers
