"""The view of a test's reliability."""

import numpy as np
import pandas as pd

from mosbounds.analyses.reliability.reliability import Reliability
from mosbounds.report.view import View, number, with_interval
from mosbounds.report.views.bounds import notices
from mosbounds.report.views.figures import figure

_MEANINGS = {
    "icc1": "one vote, if each item had raters of its own",
    "icc2": "one vote, with rater bias as error",
    "icc3": "one vote, with rater bias left out",
    "icc1k": "the MOS, if each item had raters of its own",
    "icc2k": "the MOS, with rater bias as error",
    "icc3k": "the MOS, with the panel's offset left out",
    "alpha_interval": "Krippendorff's, with votes as numbers",
    "alpha_ordinal": "Krippendorff's, with votes as ranks",
    "split_half": "PLCC between the MOS of two half-panels",
    "sos": "vote variance over (MOS - low)(high - MOS)",
}
_METHODS = (
    "The intraclass correlations are Shrout and Fleiss's, from variance components where the test "
    "is incomplete. Split-half agreement is the mean over random halves of the panel, with no "
    "correction for their size. The SOS parameter was fitted by least squares. Intervals come from "
    "a jackknife over sources and over raters."
)


def reliability_view(result: Reliability) -> View:
    table, settings = result.table, result.settings
    shown = with_interval(
        table.rename(columns={"low": "value_low", "high": "value_high"}), "value", 3
    )
    cells = {
        "coefficient": table.index,
        "value": shown,
        "what it measures": table.index.map(_MEANINGS),
    }
    raters = f" by {settings['n_raters']} raters" if settings["n_raters"] else ""
    own_notes = [note for note in result.notes if note not in result.test.notes]
    has_variances = result.test.scale.is_bounded and result.test.items["vote_var"].count() > 2
    return View(
        f"Reliability of {settings['n_items']} items{raters}, {settings['raters_per_item']:.3g} "
        "an item.",
        table,
        pd.DataFrame(cells),
        finding=_finding(table["value"]),
        context=[*notices(result.notes), *own_notes],
        notes=result.notes,
        settings=settings,
        methods=_METHODS,
        figures=[
            figure("rater_agreement", result),
            *([figure("vote_variance", result.test)] if has_variances else []),
        ],
        inputs=result.test.inputs,
    )


def _finding(values: pd.Series) -> str:
    one, mean = ("icc1", "icc1k") if np.isnan(values["icc3k"]) else ("icc3", "icc3k")
    if not values[mean] > 0:
        return "The votes show no reliable differences between the items."
    return (
        f"Real differences between items are {values[mean]:.1%} of the variance of the MOS, and "
        f"{values[one]:.0%} of that of one rater's votes. No predictor can expect a PLCC above "
        f"{number(np.sqrt(values[mean]))}."
    )
