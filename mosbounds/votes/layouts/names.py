"""What a column's name claims: its role, and which of several MOS columns it belongs to."""

import re
from typing import NamedTuple

from mosbounds.tables.table import simplify
from mosbounds.tables.vocabulary import (
    ATTRIBUTE_PHRASES,
    CONDITION_NAMES,
    FILLER_WORDS,
    ITEM_NAMES,
    LABEL_WORDS,
    MOS_PART_WORDS,
    QUANTITY_WORDS,
    ROLE_WORDS,
    SOURCE_NAMES,
    SUBJECTIVE_WORDS,
)

SPREADS = ("sd", "variance", "stderr", "ci")


class Claim(NamedTuple):
    """``std_web`` claims the role sd, and is about ``{"web"}``."""

    role: str | None
    about: frozenset[str]


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=MOS|STD)(?=[A-Z][a-z])", " ", name).casefold()
    return re.findall(r"[^\W\d_]+|\d+", spaced)


def claim(name: str) -> Claim:
    text = " ".join(words(name))
    text = re.sub(r"\b(d?mos|vote)(?=(std|sd|ci|var)\b)|\b(std|sd)(?=d?mos\b)", r"\g<0> ", text)
    for role, pattern in ROLE_WORDS.items():
        rest, found = re.subn(rf"\b({pattern})\b", "", text, count=1)
        if found:
            return Claim(role, frozenset((text if role == "mos" else rest).split()) - FILLER_WORDS)
    return Claim(None, frozenset(text.split()) - FILLER_WORDS)


def is_qualified_mos(name: str) -> bool:
    """Tell whether a name is like MOS_lab or human_score, but not a predicted MOS.

    NISQA_MOS might be one.
    """
    if any(word.startswith(("pred", "est")) for word in words(name)):
        return False
    role = claim(name).role
    is_mos = role == "mos" and not {"mos", "dmos"}.isdisjoint(words(name))
    return is_mos or (role in (None, "mos") and is_by_people(name))


def is_by_people(name: str) -> bool:
    about = claim(name).about - {"dmos"}
    return bool(about) and about <= SUBJECTIVE_WORDS


def is_surely_mos(name: str) -> bool:
    return claim(name).about <= {*SUBJECTIVE_WORDS, *MOS_PART_WORDS, "dmos"}


def describes_items(name: str) -> bool:
    parts = [word for word in words(name) if not word.isdecimal()] or [""]
    if any(word.startswith(("model", "pred", "net")) for word in parts):
        return False
    is_label = simplify(name) in (*ITEM_NAMES, *SOURCE_NAMES, *CONDITION_NAMES)
    is_quantity = parts[0] in QUANTITY_WORDS or parts[-1] in QUANTITY_WORDS
    is_numbered = name[-1:].isdigit()  # as are the models level1 and level2
    is_named = (parts[-1] in LABEL_WORDS and not is_numbered) or ATTRIBUTE_PHRASES.fullmatch(
        " ".join(words(name))
    )
    return is_label or is_quantity or bool(is_named)
