"""The cells of a table, each with its place in the text."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from exactmarkov.errors import InvalidModelError, MarkovError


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
    lines: Mapping[Hashable, int]
    entries: Edges
    above: Sequence[Row] = ()
    beside: Sequence[Cell] = ()  # titles, the corner, units and remarks
    incomplete: InvalidModelError | None = None  # names a state that lacks a row or a column
    kind: str | None = None
    assumed: Sequence[str] = ()

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[Cell]], states: Sequence[Hashable]) -> Matrix:
        """Give the rows and the columns their states in order."""
        placed = list(zip(states, rows, strict=False))
        entries = {
            (a, b): cell
            for a, row in placed
            for b, cell in zip(states, row, strict=True)
            if cell.text
        }
        return cls(states, {state: row[0].line for state, row in placed}, entries)

    @property
    def is_labelled(self) -> bool:
        """Whether the states are named in the text."""
        return not isinstance(self.states, range)

    def scaled(self, factor: str) -> Matrix:
        """Multiply each entry by a factor, if there is one."""
        if not factor:
            return self
        entries = self.entries.items()
        return self._replace(
            entries={e: c._replace(text=f"({factor})*({c.text})") for e, c in entries}
        )


def first(row: Row) -> Cell:
    """Return the leftmost cell of a row."""
    return next(iter(row.values()))


def words_of(rows: Iterable[Row]) -> list[Cell]:
    """Join the cells of each row, as in a line of words that the separator has cut."""
    return [first(row)._replace(text=" ".join(c.text for c in row.values())) for row in rows]


def title(above: Sequence[Row]) -> str:
    """Return the first row above a table, as words."""
    return ", ".join(cell.text for cell in above[0].values()).lstrip("# ") if above else ""


def located(error: MarkovError, entries: Edges, lines: Mapping[Hashable, int]) -> MarkovError:
    """Put the place of the entry or the row that a model's error is about in front of it."""
    if error.at in entries:
        return error.after(f"{entries[error.at[0], error.at[1]].place}: ")
    return (
        error.after(f"line {lines[error.at[0]]}: ") if error.at and error.at[0] in lines else error
    )
