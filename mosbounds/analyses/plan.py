"""What a pilot could detect, and how many more sources would settle its open gains."""

import os
from bisect import bisect_left
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mosbounds.analyses.ranking import Ranking
from mosbounds.base import InputError, require_result
from mosbounds.statistics.statistic import STATISTICS
from mosbounds.tables.files import PathLike
from mosbounds.tables.saved_result import saved_comparison

MOST_GROUPS = 1_000_000


def plan(pilot: Ranking | PathLike, *, power: float = 0.8) -> pd.DataFrame:
    """From a comparison, or its saved JSON: what the test could detect, and what would settle it.

    Parameters
    ----------
    pilot
        A comparison or a benchmark, or the file of its JSON output.
    power
        The chance of settling a real gain.

    Returns
    -------
    pandas.DataFrame
        ``detectable_gain`` is the smallest true gain that a test like this would call ``better``
        with probability ``power``; NaN if not even a perfect predictor's would do.
        ``groups_needed`` is the number of sources at which an ``unresolved`` gain would be settled
        that often, were it really as large as observed. Both allow for the number of predictors
        tried.

    Examples
    --------
    >>> import mosbounds
    >>> study = mosbounds.simulate_study(n_sources=4)
    >>> result = mosbounds.evaluate(study.frames, study.test)
    >>> unresolved = plan(result).query("verdict == 'unresolved'")
    >>> bool(unresolved["groups_needed"].min() > 4)
    True
    """
    if not 0.5 <= power < 1:
        raise InputError(f"`power=` must be from 0.5 to below 1, not {power!r}.")
    require_result(pilot, (Ranking, str, os.PathLike), "compare or evaluate, or its JSON file")
    if isinstance(pilot, Ranking):
        return _plan(pilot.table.join(pilot.effects), pilot.settings, power)
    with saved_comparison(pilot) as (table, settings):
        return _plan(table, settings, power)


def _plan(table: pd.DataFrame, settings: Mapping[str, Any], power: float) -> pd.DataFrame:
    from statsmodels.stats.power import TTestPower

    statistic, n_groups = settings["statistic"], settings["n_groups"]
    baseline = float(table.loc[settings["baseline"], statistic])
    link = STATISTICS[statistic].link
    table = table[table["gain"].notna() & ~table["verdict"].isin(["baseline", "identical"])]
    table = table.astype({"noise_floor": float})  # null in a file, where there is none
    # One tail of an adjustment's strictest step, which a lone real gain has to pass.
    n_tried = 1 if settings.get("adjust") == "none" else max(1, table["effect"].nunique())
    alpha = (1 - settings["confidence_level"]) / 2 / n_tried

    def is_enough(pilot_freedom: float, effect_size: float, groups: int) -> bool:
        freedom = pilot_freedom * (groups - 1) / (n_groups - 1)
        chance = TTestPower().power(effect_size, groups, alpha, df=freedom, alternative="larger")
        return not chance < power  # far in the tail the power comes back as NaN

    sizes, counts = np.geomspace(1e-3, 1e4, 10_000), range(n_groups + 1, MOST_GROUPS)
    detectable, needed = [], []
    for row in table.itertuples():
        per_group = max(row.effect_stderr * np.sqrt(n_groups), 1e-100)
        enough = partial(is_enough, row.degrees_of_freedom)
        least = sizes[bisect_left(sizes[:-1], True, key=partial(enough, groups=n_groups))]
        reached = link.from_z(link.to_z(baseline) + least * per_group)
        gain = np.fmax(link.sign * (reached - baseline), row.noise_floor)
        detectable.append(gain if gain < abs(link.best - baseline) * (1 - 1e-6) else np.nan)
        settles = partial(enough, abs(row.effect) / per_group)
        is_open = row.verdict == "unresolved"
        needed.append(counts.start + bisect_left(counts, True, key=settles) if is_open else None)
    return table[["gain", "noise_floor", "verdict"]].assign(
        detectable_gain=detectable, groups_needed=pd.array(needed, dtype="Int64")
    )
