"""Words with formulas among them, which read as plain text and can still be typeset."""

from typing import Any, Self

from exactmarkov.document.blocks import mathematics
from exactmarkov.document.shown import TEXT, Style


class Sentence(str):
    """A string that remembers which of its parts are formulas."""

    parts: tuple[Any, ...]

    def __new__(cls, *pieces: Any) -> Self:
        """Join words (strings) and formulas (anything else)."""
        self = super().__new__(
            cls, "".join(p if isinstance(p, str) else mathematics(p, TEXT) for p in pieces)
        )
        self.parts = pieces
        return self

    def written(self, style: Style) -> str:
        """Write the words as words and the formulas as formulas."""
        return "".join(
            style.words(p) if isinstance(p, str) else mathematics(p, style)
            for p in self.parts
            if p != ""
        )


def parts(statement: str) -> tuple[Any, ...]:
    """Return the words and formulas of any string."""
    return statement.parts if isinstance(statement, Sentence) else (statement,)
