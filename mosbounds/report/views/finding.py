"""A ranking in a few sentences: on new sources, on these, and without a source that dominates."""

from itertools import compress

import numpy as np
import pandas as pd

from mosbounds.analyses.compare.result import Comparison
from mosbounds.analyses.ranking import Ranking
from mosbounds.inference.judge import NO_FLOOR
from mosbounds.report.view import in_words, with_interval

_LEAK = "The folds leak, so this holds only for sources that the models were trained on."
_ONE_RUN = (
    "Each model was trained once, so the verdicts are about those very fits. If a model depends "
    "on a seed, another could change them: give the predictions of several seeds."
)


def kind_of(result: Ranking) -> str:
    return "rule" if result.rules else "predictor"


def differ(table: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Tell whether two tables of the same predictors have another leader, or any other verdict."""
    verdicts = table.filter(like="verdict")
    is_same = verdicts == other.reindex(table.index)[verdicts.columns]
    return table.index[0] != other.index[0] or not is_same.all(axis=None)


def with_and_without(as_logged: str, cleaned: str) -> str:
    return f"Suspect logs change the answer. Without them: {cleaned} With them: {as_logged}"


def finding_of_logs(result: Comparison) -> str:
    """Open with the answer without any suspect logs, where that is another."""
    cleaned = result.without_suspect_logs
    if cleaned is None or not differ(result.table, cleaned.table):
        return finding(result)
    baseline, statistic = result.settings.baseline, result.settings.statistic
    without, as_logged = (
        f"{baseline} has {statistic.upper()} {x.table.loc[baseline, statistic]:.3f}. "
        f"{finding(x, without_dominant=False)}"
        for x in (cleaned, result)
    )
    return with_and_without(as_logged, without)


def finding(result: Ranking, without_dominant: bool = True) -> str:
    settings = result.settings
    if len(result.names) == 1:
        value = result.table.iloc[0][settings.statistic]
        return (
            f"Only {settings.baseline} could be scored, with {settings.statistic.upper()} "
            f"{value:.3f}."
        )
    if not result.rivals:
        return f"No {kind_of(result)} differs from {settings.baseline} where both were scored."
    parts = [_on_new_sources(result), _on_these(result)]
    if without_dominant:
        parts.append(_without_dominant(result))
    if result._has_one_run:
        parts.append(_ONE_RUN)
    if any(note.kind == "leak" for note in result.notes):
        parts.append(_LEAK)
    return " ".join(filter(None, parts))


def _with_tests(result: Ranking, names: pd.Index) -> list[str]:
    """Name the predictors for a sentence.

    A predictor that met the baseline in only some of the tests says so.
    """
    has = result._joint.positions([result.settings.baseline, *names]) >= 0
    counts = (has[:, :1] & has[:, 1:]).sum(axis=0)
    return [
        name if count == len(has) else f"{name} (in {count} of the {len(has)} tests)"
        for name, count in zip(names, counts, strict=True)
    ]


def _n_groups_with_baseline(result: Ranking, name: str) -> int:
    """Count the sources that a predictor met together with the baseline."""
    has_both = result._joint.positions([name, result.settings.baseline]).min(axis=1) >= 0
    return len(set().union(*compress(result._joint.sources, has_both)))


def _others(names: list[str]) -> str:
    verb = "is" if len(names) == 2 else "are"
    return f"; so {verb} {in_words(names[1:])}" if len(names) > 1 else ""


def _at_most(table: pd.DataFrame) -> str:
    """Word the most that any rival could gain.

    The largest upper limit needs no adjustment: it must only cover the truly best one's gain.
    """
    most = table["gain_high"].max()
    if most <= 0:
        return ""
    digits = max(3, 1 - int(np.floor(np.log10(most))))
    return f"{np.ceil(most * 10**digits) / 10**digits:.{digits}f}"


def _on_new_sources(result: Ranking) -> str:
    table = result.table.loc[result.rivals]
    kind = kind_of(result)
    baseline = result.settings.baseline
    statistic = result.settings.statistic.upper()
    if len(better := table[table["verdict"] == "better"]):
        gain = with_interval(better.iloc[:1], "gain", 3)[0].replace(" [", f" in {statistic} [")
        names = _with_tests(result, better.index)
        return f"{names[0]} is better than {baseline}, by {gain}{_others(names)}."
    if not (most := _at_most(table)):
        return f"No {kind} is better than {baseline}: every gain's interval lies below 0."
    own = _at_most(table.iloc[:1])
    leader = ""
    if own != most and table["gain"].iloc[0] > 0:
        leader = f" ({table.index[0]}, the leader, {own})"
    return (
        f"No {kind} is shown to be better than {baseline} on new {result.group_word}, where any "
        f"could gain at most {most} in {statistic}{leader}."
    )


def _on_these(result: Ranking) -> str:
    table = result.table.loc[result.rivals]
    if (table["verdict"] == "better").any():
        return ""
    top, better = table.iloc[0], table[table["verdict_here"] == "better"]
    names = _with_tests(result, (better if len(better) else table).index)
    n_groups = _n_groups_with_baseline(result, better.index[0] if len(better) else top.name)
    these = f"On these {n_groups} {result.group_word}"
    if len(better):
        return f"{these}, {names[0]} is better, by {better['gain'].iloc[0]:.2g}{_others(names)}."
    if top["gain"] <= 0:
        return f"{these}, {result.settings.baseline} leads." if _at_most(table) else ""
    has_runs = any(len(x.candidates.runs.labels) for x in result._joint.tests)
    luck = " or the luck of the seeds and splits" if has_runs else ""
    noise = "" if top["verdict_here"] == NO_FLOOR else f", which vote noise{luck} could explain"
    return f"{these}, {names[0]} leads by {top['gain']:.2g}{noise}."


def _without_dominant(result: Ranking) -> str:
    if (dominant := result.dominant_source()) is None:
        return ""
    statistic, baseline = result.settings.statistic, result.settings.baseline
    what = "gain" if dominant.of_gain else statistic.upper()
    carries = (
        f"{dominant.source} carries {dominant.share:.0%} of the variance of {result.rivals[0]}'s "
        f"{what}"
    )
    if (rest := result.without_dominant_source) is None:
        return f"{carries}, and too little is left to judge without it."
    without = f"{carries}. Without it, {baseline} has {rest.table.loc[baseline, statistic]:.3f}"
    if not rest.rivals:
        return f"{without}."
    top = rest.table.loc[[rest.rivals[0]]]
    gain = with_interval(top, "gain", 3, sign="+")[0]
    return (
        f"{without}, and the highest gain is {rest.rivals[0]}'s {gain}: {top['verdict'].iloc[0]}."
    )
