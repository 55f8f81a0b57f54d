"""The registry as a table for people."""

import pandas as pd

from pooling.rules.registry import REQUIRED, RULES
from pooling.rules.specification import DEFAULT_RULES, format_options


def list_rules() -> pd.DataFrame:
    """Every rule with its parameters, their defaults and units, and its origin.

    Returns
    -------
    pandas.DataFrame
        A row per rule.

    Examples
    --------
    >>> list_rules().loc["worst_window", "parameters"]
    'window=4 (seconds)'
    """
    rows = {
        rule.name: {
            "parameters": ", ".join(
                f"{key if value is REQUIRED else format_options({key: value})} "
                f"({rule.parameters[key].unit})"
                for key, value in rule.defaults.items()
            ),
            "needs_fps": rule.needs_fps,
            "default_set": rule.name in DEFAULT_RULES,
            "origin": rule.origin,
            "summary": (rule.function.__doc__ or "").partition("\n")[0].replace("``", ""),
        }
        for rule in RULES.values()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("rule").sort_index()
