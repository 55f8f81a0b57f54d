"""Many rules on many clips."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from mosbounds.base import DomainError, InputError, listing, require_choice, track
from pooling.checks.check_logs import ByClip, screened
from pooling.clip import Clip
from pooling.containers import FramesLike, as_frames
from pooling.extras import Series, with_extras
from pooling.frames import Frames, Rates
from pooling.rules.specification import RulesLike, Specification, specify_all
from pooling.scores import Scores

Pooled = dict[str, float | str]  # a rule's value, or why it has none


def pool(
    frames: FramesLike,
    rules: RulesLike | None = None,
    *,
    fps: Rates | None = None,
    higher_is_better: bool | None = None,
    out_of_domain: str = "raise",
    items: pd.DataFrame | None = None,
    series: Series | None = None,
    groups: ByClip | None = None,
    exclude_suspect: bool = False,
) -> pd.DataFrame:
    """Pool every clip by every rule, into a DataFrame of item by rule.

    Parameters
    ----------
    frames
        Per-frame scores by item: the result of ``read_logs``, a path of logs, a mapping of arrays,
        a long DataFrame or a DataArray.
    rules
        Names, specifications such as ``"worst_window(window=2)"`` and functions; or a mapping of
        column name to those. The default is the 21 usual rules.
    fps
        The video's frame rate: one for all clips, or one for each item.
    higher_is_better
        The metric's direction, where its name does not give it.
    out_of_domain
        ``"raise"``, or ``"mark"`` to give NaN where a rule is undefined for a clip.
    items
        The items' attributes, a row for each.
    series
        Further per-frame series by name, such as ``{"motion": frames}``. A rule of your own gets
        one, or an attribute of the item, through a parameter of that name.
    groups
        Each clip's source, for :func:`check_logs`. Without it each log is checked alone.
    exclude_suspect
        Leave out the stretches and clips that it suspects.

    Returns
    -------
    pandas.DataFrame
        Item by rule. ``attrs["rules"]`` spells out each column's parameters,
        ``attrs["problems"]`` gives the reason for any NaN, and ``attrs["notes"]`` names any
        suspect logs.

    Examples
    --------
    >>> scores = pool({"a": [90, 30, 50, 90]}, ["mean", "worst_window(window=2)"], fps=1)
    >>> scores.loc["a"].to_dict()
    {'mean': 65.0, 'worst_window(window=2)': 40.0}
    """
    require_choice("out_of_domain", out_of_domain, ["raise", "mark"])
    chosen = specify_all(rules)
    clips = with_extras(as_frames(frames, fps, higher_is_better), items, series)
    clips = screened({"": clips}, groups, exclude_suspect=exclude_suspect)[""]
    return pool_frames(clips, chosen, out_of_domain).to_frame()


def pool_frames(clips: Frames, rules: Mapping[str, Specification], out_of_domain: str) -> Scores:
    rows = {name: pool_clip(clips[name], rules) for name in track(clips, "Pooling")}
    directions = [x.higher_is_better if x.direction_is_given else None for x in clips.values()]
    return score_table(rows, rules, directions, clips.notes, out_of_domain)


def pool_clip(clip: Clip, rules: Mapping[str, Specification]) -> Pooled:
    if clip.fps is None and (timed := [name for name, spec in rules.items() if spec.needs_fps]):
        raise InputError(
            f"The frame rate is needed for {listing(timed)}, and is never guessed. Set `fps=`."
        )
    row: Pooled = {}
    for name, spec in rules.items():
        try:
            row[name] = spec(clip)
        except DomainError as error:
            row[name] = str(error)
    return row


def score_table(
    rows: Mapping[str, Pooled],
    rules: Mapping[str, Specification],
    directions: Sequence[bool | None],
    notes: Sequence[str],
    out_of_domain: str,
) -> Scores:
    """Gather the clips' pooled values into a table.

    ``directions`` says for each clip whether higher is better, if that is known.
    """
    problems: dict[str, str] = {}
    for item, row in rows.items():
        for rule, value in row.items():
            if isinstance(value, str):
                problems.setdefault(rule, f"{value.removesuffix('.')} (clip {item}).")
    if problems and out_of_domain == "raise":
        raise DomainError(next(iter(problems.values())))
    values = [[np.nan if isinstance(v, str) else v for v in row.values()] for row in rows.values()]
    scores = pd.DataFrame(values, index=pd.Index(list(rows), name="item"), columns=list(rules))
    labels = {name: spec.label for name, spec in rules.items()}
    direction = directions[0] if len(set(directions)) == 1 else None
    inherited = {
        name: spec.options.get("higher_is_better", direction)
        for name, spec in rules.items()
        if spec.rule
    }
    return Scores(scores, list(notes), labels, problems, inherited)
