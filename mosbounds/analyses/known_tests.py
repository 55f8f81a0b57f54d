"""``known_tests``: the ceilings of public data sets, without their data."""

import pandas as pd

from mosbounds.noise.known import all_known, known_test


def known_tests(name: str | None = None) -> pd.DataFrame:
    """The noise bounds of public subjective tests, and of their sub-corpora.

    Parameters
    ----------
    name
        Only this test.

    Returns
    -------
    pandas.DataFrame
        By name: items, votes per item (a harmonic mean), the scale, the bounds by the best
        ``method`` that the test allows, the PCC ceiling by Pieper and Voran's two, whom to credit,
        and any ``note`` on what the figures describe.

    Examples
    --------
    >>> round(float(known_tests().loc["nisqa", "pcc"]), 3)
    0.956
    """
    tests = all_known().values() if name is None else [known_test(name)]
    table = pd.DataFrame(tests).set_index("name").drop(columns=["linear", "quadratic"])
    return table.assign(credit=table.pop("credit"), note=table.pop("note")).astype({"n_items": int})
