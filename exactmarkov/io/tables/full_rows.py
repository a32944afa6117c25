"""A matrix whose rows are written with all their cells, as in LaTeX or in brackets."""

import re
from collections.abc import Callable, Sequence

from exactmarkov import limits
from exactmarkov.errors import InvalidModelError
from exactmarkov.io.tables.cells import Cell, Matrix
from exactmarkov.io.tables.layout import distinct

_DOTS = re.compile(r"\.\.\.|[…⋯⋮⋱]|\\[cdlv]?dots")


def require_rows(rows: Sequence[Sequence[Cell]], width: int) -> None:
    """Refuse rows that have not all a number of cells."""
    limits.require(len(rows), limits.MATRIX_STATES, "the number of rows of a matrix")
    for row in rows:
        if len(row) != width:
            is_abridged = any(_DOTS.search(cell.text) for cells in rows for cell in cells)
            raise row[-1].error(
                "… leaves entries out; write them all, or give birth_death or rules"
                if is_abridged
                else f"this row has {len(row)} entries, and the matrix has {len(rows)} rows; it must "
                "be square. Is a separator missing, or in LaTeX a % not written as \\%?"
            )


def square(rows: Sequence[Sequence[Cell]]) -> Matrix:
    """Read rows that hold entries alone."""
    if not rows:
        raise InvalidModelError("the matrix has no entries")
    require_rows(rows, len(rows))
    return Matrix.of_rows(rows, range(len(rows)))


def framed(rows: Sequence[Sequence[Cell]], as_label: Callable[[Cell], Cell]) -> Matrix | None:
    """Read rows whose top and one side hold the same labels; None if they do not."""
    if len(rows) < 2:
        return None
    top, body = list(map(as_label, rows[0])), rows[1:]
    left = [(row[0], row[1:]) for row in body]
    right = [(row[-1], row[:-1]) for row in body]
    frames = [(top[1:], left)] if re.fullmatch("[A-Z]?", top[0].text) else []
    frames += [(top[:-1], right)] if not top[-1].text else []
    frames += [(top, right)] if all(len(row) == len(top) + 1 for row in body) else []
    for names, labelled in frames:
        sides = [as_label(name) for name, _ in labelled]
        is_one_state = len(sides) == 1 and top[0].text in ("P", "Q")
        if (len(sides) > 1 or is_one_state) and _are_same(names, sides):
            require_rows([row for _, row in labelled], len(sides))
            heads = list(distinct(names))
            order = [heads.index(state) for state in distinct(sides)]
            entries = [[row[j] for j in order] for _, row in labelled]
            matrix = Matrix.of_rows(entries, list(distinct(sides)))
            is_still = all(cell.text == "0" for cell in matrix.entries.values())
            return matrix._replace(kind="process") if is_still and top[0].text == "Q" else matrix
    return None


def _are_same(names: Sequence[Cell], sides: Sequence[Cell]) -> bool:
    texts = {cell.text for cell in names}
    return len(texts) == len(names) == len(sides) and texts == {cell.text for cell in sides}
