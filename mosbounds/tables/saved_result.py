"""The JSON result, a stored format: written for every result, and read back by ``plan``."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from mosbounds.base import InputError
from mosbounds.tables.files import MAX_TABLE_BYTES, PathLike, as_utf8, decode_json, read_bytes
from mosbounds.version import __version__

FORMAT_VERSION = 1


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.reset_index(allow_duplicates=True).rename(columns=str).to_dict("records")


def encode_result(**parts: object) -> str:
    """Write a result as JSON. NaN and infinity become null."""

    def plain(value: object) -> object:
        is_text = isinstance(value, str)
        return value.item() if isinstance(value, np.generic) else str(value) if is_text else None

    document = {"version": __version__, "format_version": FORMAT_VERSION, **parts}
    return msgspec.json.format(msgspec.json.encode(document, enc_hook=plain)).decode()


@contextmanager
def saved_pilot(path: PathLike) -> Iterator[dict[str, Any]]:
    """Open a saved result. A part that the reader misses is an error."""
    saved = decode_json(as_utf8(read_bytes(path, MAX_TABLE_BYTES), path), path)
    try:
        yield saved
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(
            f"{path}: expected the JSON output of evaluate, compare or systems."
        ) from None


def saved_gains(saved: dict[str, Any]) -> pd.DataFrame:
    """Read a comparison's table with its effects."""
    table, effects = (pd.DataFrame(saved[x]).set_index("predictor") for x in ("table", "effects"))
    # Some stored results name no bias, because none was estimated for them.
    return table.join(effects.assign(effect_bias=effects.get("effect_bias", 0.0)))
