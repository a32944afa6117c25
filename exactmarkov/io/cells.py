"""The cells of a table, each with its place in the file, and the models that they make."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from exactmarkov.errors import InvalidModelError, TooLargeError
from exactmarkov.io import kinds
from exactmarkov.io.contents import Hints, Model


class Cell(NamedTuple):
    """Text, with its line (from 1) and its column (from 0)."""

    text: str
    line: int
    column: int

    @property
    def place(self) -> str:
        """The line and the cell, both counted from 1."""
        return f"line {self.line}, cell {self.column + 1}"

    def error(self, cause: str) -> InvalidModelError:
        """Return an error that points here."""
        return InvalidModelError(f"{self.place}: {cause}")


#: The cells of a row that are not empty, by column.
Row = dict[int, Cell]
Edges = Mapping[tuple[Hashable, Hashable], Cell]


class Matrix(NamedTuple):
    """The states, the line of each one's row, the entries that are written, and the rows above."""

    states: Sequence[Hashable]
    lines: Sequence[int]
    entries: Edges
    above: Sequence[Row] = ()


def first(row: Row) -> Cell:
    """Return the leftmost cell of a row."""
    return next(iter(row.values()))


def title(above: Sequence[Row]) -> str:
    """Return the first row above a table, as words."""
    return ", ".join(cell.text for cell in above[0].values()).lstrip("# ") if above else ""


def located(
    error: InvalidModelError | TooLargeError, entries: Edges, lines: Mapping[Hashable, int]
) -> Exception:
    """Put the place of the entry or the row that a model's error names in front of it."""
    message = str(error)
    cells = (c.place for (a, b), c in entries.items() if _names(message, f"from {a!r} to {b!r}"))
    rows = (f"line {n}" for state, n in lines.items() if _names(message, f"state {state!r}"))
    place = next(cells, None) or next(rows, None)
    return type(error)(f"{place}: {message}" if place else message)


def _names(message: str, phrase: str) -> bool:
    return phrase in message and bool(re.search(re.escape(phrase) + r"(?!\d)", message))


def matrix_model(matrix: Matrix, hints: Hints) -> Model:
    """Build a model. An empty cell is 0, except on the diagonal of what is said to be a process."""
    states, entries = matrix.states, matrix.entries
    kind = kinds.stated(hints.kind)
    diagonal = ... if kind is kinds.KINDS["process"] else 0
    rows = [
        [entries[a, b].text if (a, b) in entries else diagonal if a == b else 0 for b in states]
        for a in states
    ]
    try:
        return (kind or kinds.of_matrix(rows, hints.columns))(
            rows, states, columns=hints.columns, assume=list(hints.assume)
        )
    except (InvalidModelError, TooLargeError) as error:
        if hints.columns:
            raise located(error, {(b, a): c for (a, b), c in entries.items()}, {}) from None
        if kind is None and "not 1" in str(error) and not any((a, a) in entries for a in states):
            error.args = (f'{error} (If these are rates, give the kind as "process".)',)
        raise located(error, entries, dict(zip(states, matrix.lines, strict=True))) from None
