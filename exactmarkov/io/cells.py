"""The cells of a table, each with its place in the file, and the models that they make."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from exactmarkov.api.models import MarkovChain, MarkovProcess
from exactmarkov.errors import InvalidModelError, MarkovError, Remedy, RowSumError, TooLargeError
from exactmarkov.io import kinds
from exactmarkov.io.captions import FUNCTION_OF_MATRIX, PER_CENT, SCALE, says_columns
from exactmarkov.io.contents import AnyModel, Hints
from exactmarkov.model.tables import OTHER_WAY_ROUND
from exactmarkov.syntax.grammar import quoted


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
    beside: Sequence[Cell] = ()  # titles, the corner, units and remarks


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


def refuse_scale(beside: Iterable[Cell], entries: Edges) -> None:
    """Refuse a scale that is named beside a table, unless the entries show it as per cent."""
    marked = all("%" in cell.text or not cell.text.strip("0.()") for cell in entries.values())
    for cell in beside:
        if found := SCALE.search(cell.text) or (not marked and PER_CENT.search(cell.text)):
            raise InvalidModelError(
                f"line {cell.line}: {found[0].strip()!r} in {quoted(cell.text)} may or may not "
                "scale the entries; take it out, and write any scale in each entry, "
                "as 20% or 20/1000"
            )


def matrix_model(matrix: Matrix, hints: Hints) -> AnyModel:
    """Build a model, unless the words beside the matrix give it a second reading."""
    model = _built(matrix, hints)
    if isinstance(model, MarkovProcess):  # the row sums of a chain leave no doubt of its scale
        refuse_scale(matrix.beside, matrix.entries)
    for cell in matrix.beside:
        if FUNCTION_OF_MATRIX.fullmatch(cell.text):
            raise InvalidModelError(f"line {cell.line}: {not_the_matrix(cell.text)}")
        if says_columns(cell.text) is (not hints.columns) and _has_transpose(matrix, hints, model):
            side = "rows" if hints.columns else "columns"
            raise InvalidModelError(
                f"line {cell.line}: by {quoted(cell.text)} the {side} may be 'from', and the "
                "matrix is valid either way; ",
                OTHER_WAY_ROUND[hints.columns],
                ", or take those words out",
            )
    return model


def not_the_matrix(name: str) -> str:
    """Say that a name such as P^2 may stand for something else than the model's matrix."""
    return (
        f"{quoted(name)} may be the model's matrix or a function of it; "
        "give the matrix itself, after P ="
    )


def _has_transpose(matrix: Matrix, hints: Hints, model: MarkovChain | MarkovProcess) -> bool:
    """Say whether a matrix makes another model if it is read the other way."""
    with suppress(InvalidModelError):
        return bool(
            _built(matrix, hints._replace(columns=not hints.columns)).matrix != model.matrix
        )
    return False


def _built(matrix: Matrix, hints: Hints) -> MarkovChain | MarkovProcess:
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
        if (
            kind is None
            and isinstance(error, RowSumError)
            and not any((a, a) in entries for a in states)
        ):
            remedy = Remedy('give the kind as "process"', "add --kind process")
            error.args += (" (If these are rates, ", remedy, ".)")
        raise located(error, entries, dict(zip(states, matrix.lines, strict=True))) from None
