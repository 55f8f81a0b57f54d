"""What a column's name claims: its role, and which of several MOS columns it belongs to."""

import re
from typing import NamedTuple

from mosbounds.tables.items import CONDITION_NAMES, ITEM_NAMES, SOURCE_NAMES
from mosbounds.tables.table import simplify

RATER_WORDS = (
    *("rater", "subject", "listener", "judge", "user", "observer", "participant", "viewer"),
    *("worker", "assessor", "annotator", "tester"),
)
USUAL_NAMES = {
    "rater": tuple(word + end for word in RATER_WORDS for end in ("", "id", "name")),
    "vote": ("vote", "rating", "score", "opinionscore", "opinion", "grade", "response"),
    "mos": (
        *("mos", "meanopinionscore", "dmos", "mean", "average", "avg"),
        *(a + b for a in ("mean", "average", "avg") for b in ("score", "rating", "vote")),
    ),
    "n_votes": (
        *("nvotes", "n", "count", "numvotes", "votecount", "numberofvotes", "nratings"),
        *("numratings", "nraters", "nsubjects", "ctotal", "total", "all", "votes", "ratings"),
    ),
}
# What is asked of a rater, and shared by many of them.
TRAIT_NAMES = ("age", "gender", "sex", "country", "language", "expertise", "experience")
SPREADS = ("sd", "variance", "stderr", "ci")
# Longer phrases first: "std err" is no standard deviation.
_ROLE_WORDS = {
    "stderr": r"(standard|std|st) ?err(or)?|se|sem",
    "low": r"(ci )?(95 )?(low|lower|lo|lb)( ci)?|ci (95 )?min|min ci",
    "high": r"(ci )?(95 )?(high|upper|hi|ub)( ci)?|ci (95 )?max|max ci",
    "ci": r"ci|confidence ?interval",
    "sd": r"standard ?deviation|std? ?dev|std|sd|sos",
    "variance": r"var|variance",
    "n_votes": r"n|count|num",
    "mos": r"d?mos|mean|avg|average",
}
_FILLERS = {
    *("95", "half", "bound", "limit", "of", "mos", "mean", "avg", "average", "opinion"),
    *("vote", "votes", "score", "scores", "rating", "ratings"),
}
_BY_PEOPLE = {"subjective", "subj", "human", "true", "truth", "ground", "gt", "lqs"}
_PARTS = {"overall", "ovrl", "all", "total", "final", "quality", "lab", "crowd", "sig", "bak"}
# A name describes the items if it starts or ends with one of the first, or ends with a second.
_QUANTITIES = {
    *("duration", "bitrate", "kbps", "mbps", "bpp", "fps", "framerate", "qp", "crf", "width"),
    *("height", "resolution", "size", "filesize", "bytes", "time", "timestamp", "date"),
}
_LABELS = {
    *("id", "idx", "index", "no", "nr", "number", "type", "lev", "level", "group", "session"),
    *("frame", "frames", "depth", "period", "age", "gender", "sex", "split", "order", "si", "ti"),
    *("row", "rank"),
}
_PHRASES = re.compile(r"(.* )?(frame|bit|sample|sampling) rate|worst (from|to) s|fold")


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
    for role, pattern in _ROLE_WORDS.items():
        rest, found = re.subn(rf"\b({pattern})\b", "", text, count=1)
        if found:
            return Claim(role, frozenset((text if role == "mos" else rest).split()) - _FILLERS)
    return Claim(None, frozenset(text.split()) - _FILLERS)


def is_qualified_mos(name: str) -> bool:
    """Such as MOS_lab or human_score, but not a predicted MOS. NISQA_MOS might be one."""
    if any(word.startswith(("pred", "est")) for word in words(name)):
        return False
    role = claim(name).role
    is_mos = role == "mos" and not {"mos", "dmos"}.isdisjoint(words(name))
    return is_mos or (role in (None, "mos") and is_by_people(name))


def is_by_people(name: str) -> bool:
    about = claim(name).about - {"dmos"}
    return bool(about) and about <= _BY_PEOPLE


def is_surely_mos(name: str) -> bool:
    return claim(name).about <= {*_BY_PEOPLE, *_PARTS, "dmos"}


def describes_items(name: str) -> bool:
    parts = [word for word in words(name) if not word.isdecimal()] or [""]
    if any(word.startswith(("model", "pred", "net")) for word in parts):
        return False
    is_label = simplify(name) in (*ITEM_NAMES, *SOURCE_NAMES, *CONDITION_NAMES)
    is_quantity = parts[0] in _QUANTITIES or parts[-1] in _QUANTITIES
    is_numbered = name[-1:].isdigit()  # as are the models level1 and level2
    is_named = (parts[-1] in _LABELS and not is_numbered) or _PHRASES.fullmatch(
        " ".join(words(name))
    )
    return is_label or is_quantity or bool(is_named)
