"""Matching item names between files: by spelling rules, never by similarity."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from mosbounds.base import InputError, listing

_MEDIA_EXTENSION = re.compile(
    r"(\.(mp4|m4v|mkv|mov|avi|webm|yuv|y4m|ts|m2ts|mpg|mpeg|wmv|flv|ivf|obu|mxf"
    r"|wav|flac|mp3|ogg|opus|m4a|aac|pcm|png|jpg|jpeg|bmp|tif|tiff|webp|avif|jxl))+$",
    re.I,
)
_WRAPPING = re.compile(r"""^\[(['"])(.*)\1\]$""")  # a list of one name, as Python prints it
_WHOLE_NUMBER = re.compile(r"(?<![^|])([+-]?[0-9]+)[.,]0+(?![^|])")
_SEPARATOR = re.compile(r"[_.\- ]")


def is_media_name(name: str) -> bool:
    return _MEDIA_EXTENSION.search(name) is not None


def _without_extension(name: str) -> str:
    name = _WRAPPING.sub(r"\2", name.strip())
    return _MEDIA_EXTENSION.sub("", re.sub(r"\\+", "/", name))


def extension(name: str) -> str:
    return found[0].casefold() if (found := _MEDIA_EXTENSION.search(name)) else ""


def identity(name: str) -> str:
    """Return a key that is the same for names that differ in letter case, Unicode form, 1 against
    1.0, or extension.
    """
    if name.isascii() and name.isalnum():  # the usual id, of which a table may have a million
        return name.lower()
    plain = unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
    return _WHOLE_NUMBER.sub(r"\1", _MEDIA_EXTENSION.sub("", " ".join(plain.split())))


def comparable(name: str) -> str:
    """Return a name's identity, but with its extension."""
    return identity(name) + extension(name)


def joined_names(parts: Sequence[Sequence[str]]) -> list[str]:
    """Make a name for each row, from its parts with ``|`` between them.

    Where ``a|b`` with ``c`` would get the same name as ``a`` with ``b|c``, bars within the parts
    are written ``\\|``.
    """
    rows = list(zip(*parts, strict=True))
    names = ["|".join(row) for row in rows]
    if len(set(names)) == len(set(rows)):
        return names
    return ["|".join(part.replace("|", r"\|") for part in row) for row in rows]


def compile_pattern(pattern: str, option: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, TypeError) as error:
        raise InputError(f"`{option}=` is not a regular expression: {error}.") from None


def extract(pattern: re.Pattern[str], name: str) -> str | None:
    """Return what the pattern's groups match, joined by ``|``; without groups, its whole match."""
    found = pattern.search(name)
    return (found and "|".join(filter(None, found.groups() or [found[0]]))) or None


def _bare(name: str) -> str:
    return _without_extension(name).rpartition("/")[2]


def _last_folder_and_name(name: str) -> str:
    return "/".join(_without_extension(name).split("/")[-2:])


_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    _without_extension,
    _last_folder_and_name,
    _bare,
    lambda name: identity(_without_extension(name)),
    lambda name: identity(_bare(name)),
)


def match_names(
    wanted: Sequence[str], offered: Sequence[str], what: str, pattern: re.Pattern[str] | None = None
) -> dict[str, str]:
    """Pair each wanted name with the offered name that means the same item, where there is one.

    The offered names are also tried as ``pattern`` unwraps them.
    """
    if set(wanted) <= set(offered):
        return {name: name for name in wanted}
    attempts = [
        _pair(wanted, {name: name.removesuffix(suffix) for name in offered})
        for suffix in _shared_suffixes(offered)
    ]
    if pattern:
        attempts.append(_pair(wanted, {x: extract(pattern, x) or x for x in offered}))
    pairs, clashes = max(attempts, key=lambda attempt: len(attempt[0]) + len(attempt[1]))
    if clashes:
        name, rivals = next(iter(clashes.items()))
        raise InputError(
            f"The {what} for item {name!r} is ambiguous: {listing(rivals)} differ only in folder, "
            "extension or case. Rename them so that each item matches one."
        )
    return {name: pairs[name] for name in wanted if name in pairs}


def _shared_suffixes(names: Sequence[str]) -> list[str]:
    first = names[0] if names else ""
    endings = [first[cut.start() :] for cut in _SEPARATOR.finditer(first)][:-9:-1]
    return ["", *(end for end in endings if all(name.endswith(end) for name in names))]


def _pair(
    wanted: Sequence[str], stems: dict[str, str]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    pairs: dict[str, str] = {}
    clashes: dict[str, list[str]] = {}
    for spelling in _SPELLINGS:
        offers, wants = defaultdict(list), defaultdict(list)
        taken = set(pairs.values())
        for name, stem in stems.items():
            if name not in taken:
                offers[spelling(stem)].append(name)
        for name in wanted:
            if name not in pairs:
                wants[spelling(name)].append(name)
        for key, names in wants.items():
            if len(names) == 1 and len(offers[key]) == 1:
                pairs[names[0]] = offers[key][0]
            elif offers[key]:
                clashes.update(dict.fromkeys(names, names if len(names) > 1 else offers[key]))
    return pairs, {name: rivals for name, rivals in clashes.items() if name not in pairs}


def describe_unmatched(
    missing: Sequence[str], unused: Iterable[str], what: str, subject: str = "rated item"
) -> str:
    """Name items without a partner, their nearest candidates, and any one word that is to blame."""
    candidates = {_bare(name): name for name in unused}
    count = f"1 {subject} has" if len(missing) == 1 else f"{len(missing)} {subject}s have"
    lines = [f"{count} no {what}:"]
    for name in missing[:5]:
        near = difflib.get_close_matches(_bare(name), list(candidates)[:5000], n=2, cutoff=0.5)
        hint = f" (nearest: {listing(candidates[key] for key in near)})" if near else ""
        lines.append(f"  {name}{hint}")
    if len(missing) > 5:
        lines.append(f"  and {len(missing) - 5} more")
    swaps = _word_swaps([_bare(name) for name in missing], list(candidates))
    for (ours, theirs), times in swaps.most_common(1):
        if times > max(1, len(missing) / 2):
            lines.append(
                f"{times} of them say {ours!r} where the {what} says {theirs!r}, and are "
                "otherwise the same. If they are the same items, correct the names."
            )
    return "\n".join(lines)


def _word_swaps(missing: list[str], candidates: list[str]) -> Counter[tuple[str, str]]:
    def blanks(name: str) -> list[tuple[tuple[str, ...], str]]:
        words = _SEPARATOR.split(name)[:40]
        return [((*words[:i], "", *words[i + 1 :]), word) for i, word in enumerate(words)]

    fillers = defaultdict(list)
    for name in candidates:
        for context, word in blanks(name):
            fillers[context].append(word)
    return Counter(
        (word, other)
        for name in missing
        for context, word in blanks(name)
        for other in fillers.get(context, [])[:20]
    )
