"""A matrix or an edge list in CSV or tab-separated text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from exactmarkov import limits
from exactmarkov.errors import InvalidModelError
from exactmarkov.io.contents import label
from exactmarkov.io.tables.cells import Cell, Matrix, Row, first, words_of
from exactmarkov.io.tables.edges import EdgeList, find_edges
from exactmarkov.io.tables.layout import find_matrix
from exactmarkov.io.tables.numerals import is_number, respelled
from exactmarkov.io.tables.words import is_word, with_whole_captions

#: Each may stand inside a cell of a file that uses an earlier one, as the comma does in 0,5;0,5.
_DELIMITERS = "\t;,| "
_SEPARATOR = re.compile(r"^sep=.$", re.MULTILINE)
_COMMENT = re.compile(r"^#( .*)?$", re.MULTILINE)


def _records(text: str, delimiter: str, start: int = 1) -> Iterator[tuple[Row, int]]:
    """Yield each row that is not empty, with the number of its cells, empty or not."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = start
    try:
        for record in reader:
            if any(_holds_rows(field, delimiter) for field in record if "\n" in field):
                raise csv.Error("a cell in quotes takes in the rows below")
            cells = (Cell(" ".join(field.split()), line, at) for at, field in enumerate(record))
            if row := {cell.column: cell for cell in cells if cell.text}:
                yield row, len(record)
            line = reader.line_num + start
    except csv.Error as error:
        raise InvalidModelError(f"line {line}: {error}; is a closing quote missing?") from None


def _holds_rows(field: str, delimiter: str) -> bool:
    return any(line.count(delimiter) > 1 for line in field.split("\n")[1:])


def _table(text: str, delimiter: str) -> tuple[list[tuple[Row, int]], list[Row]]:
    """Part rows from comments. A line that begins "# 1" is a row if another row has that label."""
    records = list(_records(_COMMENT.sub("", text), delimiter))
    inner = {cell.text for row, _ in records for cell in row.values() if cell.column}
    comments = []
    for line, written in enumerate(text.split("\n"), 1):
        if _COMMENT.match(written):
            row, width = next(_records(written, delimiter, line))
            if len(row) > 1 and first(row).text in inner - {"#"}:
                records.append((row, width))
            else:
                comments.append(row)
    return sorted(records, key=lambda record: first(record[0]).line), comments


def _refuse_blank_cells(text: str) -> None:
    """Refuse a short row whose last entry stands under a later column than its count says."""
    lines = text.split("\n")[: limits.MATRIX_STATES]
    rows = [[word.span() for word in re.finditer(r"\S+", line)] for line in lines]
    numeric = [n for n, row in enumerate(rows) if row and is_number(lines[n][slice(*row[-1])])]
    width = max((len(rows[n]) for n in numeric), default=0)
    full = [n for n in numeric if len(rows[n]) == width]
    for n in numeric:
        count = len(rows[n])
        is_short = n > full[0] and count < width
        if is_short and all(rows[n][-1][0] > rows[m][count - 1][1] for m in full):
            raise InvalidModelError(f"line {n + 1}: a cell seems to be blank; write 0 in it")


def _width(records: Sequence[tuple[Row, int]]) -> int:
    """Return the number of columns, empty ones too. A line of words may have more cells."""
    of_entries = [
        width
        for row, width in records
        if len(row) < width or not all(is_word(cell.text) for cell in row.values())
    ]
    return max(of_entries or [width for _, width in records])


def _beside(matrix: Matrix, rows: Sequence[Row]) -> list[Cell]:
    """Return the words of each row that are neither entries nor labels."""
    entries, states = set(matrix.entries.values()), set(matrix.states)
    rest = [
        {at: c for at, c in row.items() if c not in entries and label(c.text) not in states}
        for row in rows
    ]
    top = min(matrix.lines.values())
    return [
        # A lone "From" or "To" above the labels speaks of the columns.
        cell._replace(text=f"columns: {cell.text}") if cell.column and cell.line < top - 1 else cell
        for cell in words_of(row for row in rest if row)
    ]


def from_delimited(text: str, delimiter: str | None = None) -> Matrix | EdgeList:
    r"""Read a matrix or an edge list.

    Examples
    --------
    >>> [cell.text for cell in from_delimited(";wet;dry\ndry;20%;0,8\nwet;1;").entries.values()]
    ['20%', '0.8', '1']
    """
    text = _SEPARATOR.sub("", text)
    lines = [line.strip(" ") for line in _COMMENT.sub("", text).split("\n")]
    delimiter = delimiter or next((d for d in _DELIMITERS if sum(d in x for x in lines) > 1), ",")
    if delimiter == " ":
        _refuse_blank_cells(_COMMENT.sub("", text))
    records, comments = _table(text, delimiter)
    if not (rows := with_whole_captions([row for row, _ in records], delimiter)):
        raise InvalidModelError("there are no entries")
    if edges := find_edges(rows, comments, delimiter):
        if not edges.entries:
            raise first(rows[-1]).error("there are no edges under the header")
        return edges._replace(entries=respelled(edges.entries, delimiter))
    matrix = find_matrix(rows, _width(records), delimiter)
    return matrix._replace(
        entries=respelled(matrix.entries, delimiter), beside=_beside(matrix, [*rows, *comments])
    )
