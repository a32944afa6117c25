"""A matrix pasted from LaTeX: a `pmatrix`, a `bmatrix`, an `array` or their like."""

import re
from collections.abc import Iterator

from exactmarkov.algebra.names import GREEK
from exactmarkov.errors import InvalidModelError
from exactmarkov.io.cells import Cell, Edges, Matrix, Row, matrix_model
from exactmarkov.io.contents import Hints, ModelFile
from exactmarkov.io.latex_context import check_after, factor
from exactmarkov.io.layout import find_matrix
from exactmarkov.syntax.latex import translated
from exactmarkov.syntax.lookalikes import second_reading

BEGIN = re.compile(
    r"\\begin\s*\{(?P<name>[pbB]?(?:small)?matrix\*?|array)\}"
    r"(?:\[[lcr]\])?(?:(?<=array\})\s*\{(?:[^{}]|\{[^{}]*\})*\})?"
)
_MATRIX = re.compile(rf"(?s){BEGIN.pattern}.*?(?:\\end\s*\{{(?P=name)\}}|\Z)")
_COMMENT = re.compile(r"(\\.)|%.*")
_BREAK = re.compile(r"(?P<row>\\\\\*?(?:\[[^\]]*(?:pt|ex|em|mm|cm)\])?|\\cr\b)|\\.|(?P<cell>&)")
_RULE = re.compile(r"\\(?:hline|toprule|midrule|bottomrule)\b")
_LETTERS = {name.replace("amda", "ambda"): letter for letter, name in GREEK.items()}


def from_latex(text: str, hints: Hints) -> ModelFile:
    r"""Read the one matrix in some LaTeX, with any factor in front of it.

    Examples
    --------
    >>> pasted = r"P = \frac14 \begin{pmatrix} 3 & 1 \\ 2 & 2 \end{pmatrix}"
    >>> from_latex(pasted, Hints()).model.matrix.tolist()
    [[3/4, 1/4], [1/2, 1/2]]
    """
    beside = list(_captions(text))
    text = _COMMENT.sub(lambda match: match[1] or "", text)
    if (begin := BEGIN.search(text)) is None:
        raise InvalidModelError(r"there is no \begin{pmatrix}, bmatrix, matrix or array here")
    if second := BEGIN.search(text, begin.end()):
        line = _line(text, second.start())
        raise InvalidModelError(f"line {line}: a second matrix begins; keep one to a file")
    end = re.compile(rf"\\end\s*\{{{re.escape(begin['name'])}\}}").search(text, begin.end())
    if end is None:
        line = _line(text, begin.start())
        raise InvalidModelError(rf"line {line}: the matrix has no \end{{{begin['name']}}}")
    try:
        check_after(text[end.end() :])
    except InvalidModelError as error:
        raise error.after(f"line {_line(text, end.end())}: ") from None
    try:
        scale = factor(text[: begin.start()], hints.columns)
    except InvalidModelError as error:
        line = _line(text, begin.start())
        raise error.after(f"line {line}: in front of the matrix, ") from None
    rows = list(_rows(text, begin.end(), end.start()))
    matrix = _square(rows) if begin["name"] != "array" else _array(rows)
    entries = {
        edge: cell._replace(text=f"({scale})*({formula})" if scale else formula)
        for edge, cell in matrix.entries.items()
        if (formula := _formula(cell))
    }
    return ModelFile(matrix_model(matrix._replace(entries=entries, beside=beside), hints))


def _line(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1


def _captions(text: str) -> Iterator[Cell]:
    """Yield the words of each line outside the matrix and its formula, comments included."""
    outside = _MATRIX.sub(lambda match: "\n" * match[0].count("\n"), text)
    for line, words in enumerate(outside.split("\n"), 1):
        spoken = re.sub(r"\\(%)|%+|\\[A-Za-z]+|[{}$]", lambda match: match[1] or " ", words)
        if re.search("[A-Za-z]{3}|%", spoken):
            yield Cell(" ".join(re.sub(r"=[^=A-Za-z]*$", "", spoken).split()), line, 0)


def _formula(cell: Cell) -> str:
    try:
        formula = translated(cell.text)
    except InvalidModelError as error:
        raise cell.error(str(error)) from None
    if doubt := second_reading(formula):
        raise cell.error(f"cannot read {cell.text}: {doubt}")
    return formula


def _rows(text: str, start: int, stop: int) -> Iterator[list[Cell]]:
    """Cut the body of a matrix into cells, empty ones too; a last, empty row is no row."""
    body, line, at = _RULE.sub("", text[start:stop]) + r" \\", _line(text, start), 0
    row: list[Cell] = []
    for cut in _BREAK.finditer(body):
        if cut["row"] or cut["cell"]:
            raw = body[at : cut.start()]
            blank = raw[: len(raw) - len(raw.lstrip())]
            row.append(Cell(" ".join(raw.split()), line + blank.count("\n"), len(row)))
            line, at = line + raw.count("\n"), cut.end()
        if cut["row"]:
            if len(row) > 1 or row[0].text:
                yield row
            row = []


def _square(rows: list[list[Cell]]) -> Matrix:
    if not rows:
        raise InvalidModelError("the matrix has no entries")
    for row in rows:
        if len(row) != len(rows):
            _ = [_formula(cell) for cells in rows for cell in cells]  # dots are the likelier cause
            raise row[-1].error(
                f"this row has {len(row)} entries, and the matrix has {len(rows)} rows; "
                r"it must be square. Is a & or a \\ missing, or a % not written as \%?"
            )
    entries: Edges = {(i, cell.column): cell for i, row in enumerate(rows) for cell in row}
    return Matrix(range(len(rows)), [row[0].line for row in rows], entries)


def _words(cell: Cell) -> Cell:
    """Read a cell as a label."""
    text = re.sub(r"\\(?:text[a-z]*|math[a-z]+|mbox)\b|(?<!\\)[{}$]", "", cell.text)
    text = re.sub(r"\\([A-Za-z]+|.)", lambda match: _LETTERS.get(match[1], match[1]), text)
    return cell._replace(text=text.strip())


def _array(rows: list[list[Cell]]) -> Matrix:
    """Read an array, whose first row and column hold labels if they hold the same ones."""
    top = [_words(cell) for cell in rows[0][1:]] if rows else []
    side = [_words(row[0]) for row in rows[1:]]
    names = {cell.text for cell in top}
    headed = rows and re.fullmatch("[A-Z]?", _words(rows[0][0]).text)
    if not headed or len(names) < max(len(top), 2) or names != {cell.text for cell in side}:
        return _square(rows)
    table = [top, *([name, *row[1:]] for name, row in zip(side, rows[1:], strict=True))]
    grid: list[Row] = [{cell.column: cell for cell in row if cell.text} for row in table]
    return find_matrix(grid, len(rows))
