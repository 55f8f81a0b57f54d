"""Writing a file whole or not at all, and never over an input."""

import os
import secrets
from collections.abc import Iterable
from pathlib import Path

from mosbounds.base import InputError
from mosbounds.tables.files import PathLike


def check_destination(path: PathLike, inputs: Iterable[PathLike]) -> None:
    if not os.path.isdir(os.path.dirname(os.path.abspath(path))):
        raise InputError(f"{path}: its folder does not exist.")
    if os.path.exists(path):
        if any(os.path.exists(each) and os.path.samefile(path, each) for each in inputs):
            raise InputError(f"{path} is one of the inputs, and will not be overwritten.")
        if not os.path.isfile(path):
            raise InputError(f"{path} is not a regular file. Name a file to write.")


def write_whole(path: PathLike, text: str, inputs: Iterable[PathLike] = ()) -> None:
    check_destination(path, inputs)
    target = Path(path).resolve()
    draft = target.with_name(f".mosbounds-{secrets.token_hex(8)}.tmp")
    try:
        draft.write_text(text, encoding="utf-8", errors="replace")
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
