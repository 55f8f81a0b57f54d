"""What a result says about how its inputs were understood."""

from typing import Literal, Self

Kind = Literal["info", "direction", "simulated", "sources", "caution", "leak"]


class Note(str):
    """A sentence with a ``kind``, so that no code depends on its wording. A note keeps its kind."""

    kind: Kind

    def __new__(cls, text: str, kind: Kind = "info") -> Self:
        note = super().__new__(cls, text)
        note.kind = text.kind if isinstance(text, Note) else kind
        return note


def caution(text: str, kind: Kind = "caution") -> Note:
    return Note(f"Caution: {text}", kind)
