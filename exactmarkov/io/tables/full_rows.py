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
    if (odd := next((row for row in rows if len(row) != width), None)) is None:
        return
    if any(_DOTS.search(cell.text) for row in rows for cell in row):
        raise odd[-1].error("… leaves entries out; write them all, or give birth_death or rules")
    raise odd[-1].error(
        f"this row has {len(odd)} entries, and the matrix has {len(rows)} rows; it must be square. "
        r"Is a separator missing, or in LaTeX a % not written as \%?"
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
    corner = top[0].text
    if re.fullmatch("[A-Z]?", corner) and (body[1:] or corner in ("P", "Q")):
        sides = [as_label(row[0]) for row in body]
        if matrix := _with_labels(top[1:], sides, [row[1:] for row in body]):
            is_still = all(cell.text == "0" for cell in matrix.entries.values())
            return matrix._replace(kind="process") if is_still and corner == "Q" else matrix
    names = top if top[-1].text else top[:-1]
    if len(body) > 1 and len(names) < len(body[0]):  # the labels of the rows are on the right
        return _with_labels(names, [as_label(row[-1]) for row in body], [row[:-1] for row in body])
    return None


def _with_labels(
    names: Sequence[Cell], sides: Sequence[Cell], rows: Sequence[Sequence[Cell]]
) -> Matrix | None:
    places = {cell.text: at for at, cell in enumerate(names)}
    if not len(places) == len(names) == len(sides) or set(places) != {x.text for x in sides}:
        return None
    require_rows(rows, len(sides))
    in_order = [[row[places[side.text]] for side in sides] for row in rows]
    return Matrix.of_rows(in_order, list(distinct(sides)))
