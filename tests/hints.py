"""The readings that an error prints, taken from its text as a user would take them."""

import ast
import re
from typing import NamedTuple

import pytest

from mosbounds import InputError


class Hint(NamedTuple):
    options: dict
    description: str


def hints_in(message):
    found = []
    for options, description in re.findall(r"(?m)^  (`.*`)\n      (.*)$", str(message)):
        added = {k: ast.literal_eval(x) for k, x in re.findall(r"`(\w+)=([^`]+)`", options)}
        removed = dict.fromkeys(re.findall(r"Leave out `(\w+)=`", description))
        found.append(Hint(added | removed, description))
    return found


def asked(read, *arguments, **options):
    """The options of each reading that the failing call offers."""
    with pytest.raises(InputError) as error:
        read(*arguments, **options)
    return [hint.options for hint in hints_in(error.value)]


def shell_hints(message):
    return re.findall(r"(?m)^  (--.*)$", message)
