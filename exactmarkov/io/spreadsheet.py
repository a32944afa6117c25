"""A matrix or an edge list in CSV or tab-separated text."""

import csv
import io
import re
from collections.abc import Iterator

from exactmarkov.errors import InvalidModelError
from exactmarkov.io.cells import Cell, Row, first, matrix_model, title
from exactmarkov.io.contents import Hints, ModelFile
from exactmarkov.io.edges import edges_model, find_edges
from exactmarkov.io.layout import find_matrix
from exactmarkov.io.numerals import respelled

#: Each may stand inside a cell of a file that uses an earlier one, as the comma does in 0,5;0,5.
_DELIMITERS = "\t;,| "
_NOT_A_ROW = re.compile(r"^(sep=.|#( .*)?)$", re.MULTILINE)


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for record in reader:
            yield line, record
            line = reader.line_num + 1
    except csv.Error as error:
        raise InvalidModelError(f"line {line}: {error}; is a closing quote missing?") from None


def from_spreadsheet(text: str, hints: Hints) -> ModelFile:
    r"""Read a matrix or an edge list.

    Examples
    --------
    >>> from_spreadsheet(";wet;dry\ndry;20%;0,8\nwet;1;", Hints()).model.matrix.tolist()
    [[4/5, 1/5], [0, 1]]
    """
    text = _NOT_A_ROW.sub("", text)
    lines = [line.strip(" ") for line in text.split("\n")]
    delimiter = next((d for d in _DELIMITERS if sum(d in line for line in lines) > 1), ",")
    rows: list[Row] = []
    width = 0
    for line, record in _records(text, delimiter):
        cells = (Cell(" ".join(field.split()), line, at) for at, field in enumerate(record))
        if row := {cell.column: cell for cell in cells if cell.text}:
            rows.append(row)
            width = max(width, len(record))
    if not rows:
        raise InvalidModelError("the file has no entries")
    if edges := find_edges(rows):
        if not edges.entries:
            raise first(rows[-1]).error("there are no edges under the header")
        edges = edges._replace(entries=respelled(edges.entries, delimiter))
        return ModelFile(edges_model(edges, hints), title(edges.above))
    matrix = find_matrix(rows, width)
    matrix = matrix._replace(entries=respelled(matrix.entries, delimiter))
    return ModelFile(matrix_model(matrix, hints), title(matrix.above))
