"""Whether a test has what a statistic needs."""

import numpy as np

from mosbounds.base import InputError
from mosbounds.statistics.pairs.listed import require_few_enough
from mosbounds.statistics.rated import Rated
from mosbounds.statistics.sample import Sample
from mosbounds.statistics.statistic import Statistic
from mosbounds.statistics.weights import Weights
from mosbounds.votes.target import Target

_ENOUGH_TO_CHECK = 500  # items


def require_needs(statistic: Statistic, target: Target, rated: Rated) -> None:
    name, needs = statistic.name, statistic.needs
    if "noise" in needs and not target.has_noise:
        raise InputError(
            f"{name} asks which MOS values differ, so it needs their noise: the votes, or their "
            "number (`n_votes=`) with the scale or their spread."
        )
    if "choices" in needs and not (rated.choices and len(rated.choices.n)):
        raise InputError(
            f"{name} needs a test from scale_pairs, with choices between items other than "
            "references."
        )
    if "pairs" in needs:
        require_few_enough(len(target.mos))
    if not needs:
        return
    some = slice(None, None, 1 + len(target.mos) // _ENOUGH_TO_CHECK * ("pairs" in needs))
    mos = target.mos[some]
    perfect = Sample(mos[:, None], mos[:, None], mos, Weights.whole(len(mos)), rated=rated[some])
    if np.isnan(statistic(perfect)).all():
        lacking = (
            "sources of three or more items whose MOS differ. Set `groups=`"
            if "sources" in needs
            else "pairs of both kinds, and the votes tell apart either none or all"
        )
        raise InputError(f"{name} is not defined on this test: it needs {lacking}.")
