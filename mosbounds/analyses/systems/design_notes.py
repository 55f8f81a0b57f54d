"""What a test's design lets a comparison of systems say."""

import numpy as np
import pandas as pd

from mosbounds.base import Ints, Note, caution, listing
from mosbounds.inference.systems.layout import Layout
from mosbounds.inference.systems.variances import Fit


def content_design(layout: Layout) -> str:
    """Name the design: ``crossed``, ``nested`` or ``partly crossed``."""
    counts = layout.counts(layout.content)
    n_contents = layout.content.max() + 1
    if np.all(counts == n_contents):
        return "crossed"
    return "nested" if counts.sum() == n_contents else "partly crossed"


def design_notes(layout: Layout, fit: Fit, plain: pd.DataFrame) -> list[Note]:
    notes = _on_raters(layout, fit, plain.index)
    if (design := content_design(layout)) == "nested":
        notes.append("Each system has contents of its own, so the answer here is on those.")
    elif (parts := layout.linked_sets(layout.content)).max():
        notes.append(
            f"These sets of systems share no content: {_sets(parts, plain.index)}. Between them, "
            "the verdicts take each set's contents as a sample of the same material."
        )
    elif design != "crossed":
        notes.append("The systems did not all get the same contents, and the MOS allows for that.")
    for factor in ("content", "rater")[: 1 + layout.has_raters]:
        if len(lone := plain.index[plain[f"n_{factor}s"] < 2]):
            notes.append(
                caution(f"one {factor} cannot show what holds for new ones: {listing(lone)}.")
            )
    if np.abs(fit.means - plain["raw_mos"]).max() > 1e-9 * (1 + np.ptp(layout.value)):
        notes.append(
            "The design is not balanced, so a MOS is not the plain mean of its votes, which is "
            "raw_mos. It allows for who heard what."
        )
    return list(map(Note, notes))


def _on_raters(layout: Layout, fit: Fit, names: pd.Index) -> list[str]:
    if layout.noise is not None:
        return [caution(_on_unknown_raters(layout))]
    by_chance = (
        "counts as chance, which widens the intervals. That holds only if raters were assigned "
        "at random."
    )
    if fit.assumes_like_panels:
        return [
            caution(f"too few raters link some systems to measure their bias, so it {by_chance}")
        ]
    if (parts := layout.linked_sets(layout.rater)).max():
        sets = _sets(parts, names)
        return [
            caution(
                f"these sets of systems share no rater: {sets}. Between them, rater bias "
                f"{by_chance}"
            )
        ]
    return []


def _on_unknown_raters(layout: Layout) -> str:
    assert layout.noise is not None
    said = "the raters are not known. Each item is taken to have had raters of its own."
    if layout.rater_overlap:
        said = (
            "the raters are not known, so the intervals allow for as much rater-by-system "
            "interaction as public tests show. Give the raters' own votes to narrow them, or set "
            "panel= (--panel) to separate if each item had other raters."
        )
    said += " If a system had a panel of its own, a lenient panel passes for a good system."
    if np.isnan(layout.noise).any():
        said += " With the vote noise unknown, there is no answer for these very contents."
    return said


def _sets(parts: Ints, names: pd.Index) -> str:
    return listing((f"({listing(names[parts == k], 3)})" for k in range(parts.max() + 1)), 4)
