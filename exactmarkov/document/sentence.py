"""Words with formulas among them, which read as plain text and can still be typeset."""

from typing import Any, Self

from exactmarkov.algebra.printing import text
from exactmarkov.document.shown import Style


class Sentence(str):
    """A string that remembers which of its parts are formulas."""

    parts: tuple[Any, ...]

    def __new__(cls, *pieces: Any) -> Self:
        """Join words (strings) and formulas (anything else)."""
        self = super().__new__(cls, "".join(p if isinstance(p, str) else text(p) for p in pieces))
        self.parts = pieces
        return self

    def written(self, style: Style) -> str:
        """Write the words as words and the formulas as formulas."""
        return "".join(
            style.words(p) if isinstance(p, str) else style.formula(p)
            for p in self.parts
            if p != ""
        )


def parts(statement: str) -> tuple[Any, ...]:
    """Return the words and formulas of any string."""
    return statement.parts if isinstance(statement, Sentence) else (statement,)
