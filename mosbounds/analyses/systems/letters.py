"""A compact letter display: two systems share a letter unless they differ significantly."""

from string import ascii_letters

import numpy as np

from mosbounds.base import Mask


def letters(alike: Mask) -> list[str]:
    """Give each system its letters.

    ``alike`` is system by system, best first. After z comes A, and after Z, a2.
    """
    uncovered, groups = alike.copy(), []
    for first in range(len(alike)):
        while uncovered[first].any():
            members = [first]
            candidates = alike[first] & (np.arange(len(alike)) != first)
            while candidates.any():
                # Those whose pair with the first has no letter yet come first, so the loop ends.
                urgent = candidates & uncovered[first]
                members.append(chosen := int(np.argmax(urgent if urgent.any() else candidates)))
                candidates &= alike[chosen]
                candidates[chosen] = False
            uncovered[np.ix_(members, members)] = False
            groups.append(sorted(members))
    cover = np.zeros(alike.shape, dtype=int)
    for members in groups:
        cover[np.ix_(members, members)] += 1
    needed = []
    for members in sorted(groups, key=len):
        if cover[pairs := np.ix_(members, members)].min() > 1:
            cover[pairs] -= 1
        else:
            needed.append(members)
    names: list[list[str]] = [[] for _ in alike]
    for k, members in enumerate(sorted(needed)):
        lap, letter = divmod(k, len(ascii_letters))
        for system in members:
            names[system].append(ascii_letters[letter] + (str(lap + 1) if lap else ""))
    return ["".join(each) for each in names]
