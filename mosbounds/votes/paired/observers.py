"""Which observers disagree with the rest."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from mosbounds.base import Floats
from mosbounds.votes.screening import CHANCE, SHARE_OF_EXPECTED

FEWEST_TRIALS = 10  # on which an observer is judged
_SURENESS = 0.8  # the others' scale is itself noisy, and foretells a choice less well than it says


def observer_table(trials: pd.DataFrame, by_others: Floats) -> pd.DataFrame:
    """Measure how far each observer agrees with the others.

    ``by_others`` is each trial's probability for the first, on the other observers' scale.

    ``consistency`` is 1 for one who follows that scale as it predicts, 0 for one who guesses, and
    negative for one who answers the other way round.
    """
    n = trials["n"]
    lead = 2 * trials["first_wins"] - trials["n"]
    expected = 2 * by_others - 1
    parts = {
        "n_trials": n,
        "agreeing": (n + np.sign(expected) * lead) / 2,
        "product": lead * expected,
        "square": n * expected**2,
        "variance": n * expected**2 * (1 - (_SURENESS * expected) ** 2),
    }
    raters = trials.get("rater", pd.Series(None, trials.index, dtype=object)).rename("observer")
    sums = pd.DataFrame(parts).groupby(raters, sort=False).sum()
    square = sums["square"].where(sums["square"] > 0)
    consistency = sums["product"] / square
    typical = consistency.median() if consistency.notna().any() else np.nan
    limit = np.minimum(
        SHARE_OF_EXPECTED * typical, typical + ndtri(CHANCE) * np.sqrt(sums["variance"]) / square
    )
    columns = {
        "n_trials": sums["n_trials"].round().astype(int),
        "agreement": sums["agreeing"] / sums["n_trials"],
        "consistency": consistency,
        "disagrees": (consistency < limit) & (sums["n_trials"] >= FEWEST_TRIALS),
    }
    return pd.DataFrame(columns).sort_values("consistency")
