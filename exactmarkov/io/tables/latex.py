"""A matrix pasted from LaTeX: a `pmatrix`, an `array`, a `tabular` or their like."""

import re
from collections.abc import Iterator
from itertools import chain

from exactmarkov.errors import InvalidModelError
from exactmarkov.io.contents import label
from exactmarkov.io.tables.cells import Cell, Matrix, Row
from exactmarkov.io.tables.context import check_after, factor
from exactmarkov.io.tables.full_rows import framed, square
from exactmarkov.io.tables.layout import find_matrix
from exactmarkov.syntax.latex import COLUMNS, LETTERS, plain, translated, with_arrays
from exactmarkov.syntax.lookalikes import second_reading

_BEGIN = re.compile(
    r"\\begin\s*\{(?P<name>[pbB]?(?:small)?matrix\*?|(?P<table>array|tabular))\}"
    rf"(?(table)(?:{COLUMNS})?|(?:\[[lcr]\])?)"
)
_MATRIX = re.compile(rf"(?s){_BEGIN.pattern}.*?(?:\\end\s*\{{(?P=name)\}}|\Z)")
_COMMENT = re.compile(r"(\\.)|%.*")
_BREAK = re.compile(r"(?P<row>\\\\\*?(?:\[[^\]]*(?:pt|ex|em|mm|cm)\])?)|\\.|(?P<cell>&)")
_RULE = re.compile(r"\\(?:hline|toprule|midrule|bottomrule)\b")
_WORD = re.compile(r"\\text|(?<![\\A-Za-z])[A-Za-z]{3}")
_SPANNING = re.compile(
    r"\\multi(?:column\{(\d{1,3})\}|row\{\d+\})\{(?:[^{}]|\{[^{}]*\})*\}(?=\s*\{)"
)
#: The condition below a model, as it prints.
_OWN_CONDITION = re.compile(r"\s*\\\\ & \\text\{where \}(.*)\\end\{aligned\}")


def has_table(text: str) -> bool:
    """Say whether some text has a matrix or a table in LaTeX."""
    return bool(_BEGIN.search(text) or re.search(r"\\[kb]?bordermatrix|\{blockarray\}", text))


def from_latex(text: str, columns: bool) -> Matrix:
    r"""Read the one matrix in some LaTeX, with any factor in front of it.

    Examples
    --------
    >>> pasted = r"P = \frac14 \begin{pmatrix} 3 & 1 \\ 2 & 2 \end{pmatrix}"
    >>> from_latex(pasted, False).entries[0, 0].text
    '(((1)/(4)))*(3)'
    """
    beside = list(_captions(with_arrays(text)))
    text = with_arrays(_COMMENT.sub(lambda match: match[1] or "", text))
    if len({found["name"] for found in _BEGIN.finditer(text)}) > 1:  # it only places the matrix
        text = re.sub(rf"\\begin\{{tabular\}}{COLUMNS}|\\end\{{tabular\}}", "", text)
    if (begin := _BEGIN.search(text)) is None:
        raise InvalidModelError(r"there is no \begin{pmatrix}, bmatrix, matrix or array here")
    if second := _BEGIN.search(text, begin.end()):
        line = _line(text, second.start())
        raise InvalidModelError(f"line {line}: a second matrix begins; keep one to a file")
    end = re.compile(rf"\\end\s*\{{{re.escape(begin['name'])}\}}").search(text, begin.end())
    if end is None:
        line = _line(text, begin.start())
        raise InvalidModelError(rf"line {line}: the matrix has no \end{{{begin['name']}}}")
    is_free = begin["name"] == "tabular" and "=" not in text[: begin.start()][-40:]
    scale = "" if is_free else _factor(text, begin.start(), end.end(), columns)
    rows = list(_rows(text, begin.end(), end.start()))
    matrix = _table(rows, beside) if begin["table"] else square(rows)
    entries = {
        edge: cell._replace(text=formula)
        for edge, cell in matrix.entries.items()
        if (formula := _formula(cell))
    }
    assumed = [f"${own[1]}$"] if (own := _OWN_CONDITION.match(text, end.end())) else []
    return matrix._replace(entries=entries, beside=beside, assumed=assumed).scaled(scale)


def _factor(text: str, start: int, end: int, columns: bool) -> str:
    """Return the factor of the matrix between two places, and refuse any other operation on it."""
    try:
        check_after(text[end:])
    except InvalidModelError as error:
        raise error.after(f"line {_line(text, end)}: ") from None
    try:
        return factor(text[:start], columns)
    except InvalidModelError as error:
        raise error.after(f"line {_line(text, start)}: in front of the matrix, ") from None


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
            spanning, here = _SPANNING.search(raw), line + blank.count("\n")
            row.append(Cell(" ".join(_SPANNING.sub("", raw).split()), here, len(row)))
            for _ in range(1, int(spanning[1] or 1) if spanning else 1):
                row.append(Cell("", here, len(row)))
            line, at = line + raw.count("\n"), cut.end()
        if cut["row"]:
            if len(row) > 1 or row[0].text:
                yield row
            row = []


def _words(cell: Cell) -> Cell:
    """Read a cell as a label."""
    text = re.sub(r"\\(?:text[a-z]*|math[a-z]+|mbox)\b|(?<!\\)[{}$]", "", plain(cell.text))
    text = re.sub(r"\\([A-Za-z]+|.)", lambda match: LETTERS.get(match[0], match[1]), text)
    return cell._replace(text=text.strip())


def _shown(cell: Cell) -> Cell:
    """Return a cell as a spreadsheet would show it, so that labels can be told from entries."""
    return cell._replace(text="0.5") if re.search(r"frac|\\sqrt|\^", cell.text) else _words(cell)


def _table(rows: list[list[Cell]], beside: list[Cell]) -> Matrix:
    """Read a table, which may have labels. Other words in it are added to those `beside` it."""
    if matrix := framed(rows, _words):
        return matrix
    has_words = len(rows) > 1 and any(_WORD.search(cell.text) for cell in rows[0])
    if not has_words and all(len(row) == len(rows) for row in rows):
        return square(rows)
    return _as_in_a_spreadsheet(rows, beside)


def _as_in_a_spreadsheet(rows: list[list[Cell]], beside: list[Cell]) -> Matrix:
    shown = [[_shown(cell) for cell in row] for row in rows]
    written = dict(zip(map(id, chain(*shown)), chain(*rows), strict=True))
    grid: list[Row] = [{cell.column: cell for cell in row if cell.text} for row in shown]
    matrix = find_matrix(list(filter(None, grid)), max(map(len, rows)))
    entries = {edge: written.pop(id(cell)) for edge, cell in matrix.entries.items()}
    rest = (cell for cell in chain(*shown) if cell.text and id(cell) in written)
    beside += [cell for cell in rest if label(cell.text) not in matrix.states]
    return matrix._replace(entries=entries)
