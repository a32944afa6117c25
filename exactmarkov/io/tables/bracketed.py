"""A matrix in brackets, as MATLAB, NumPy, Python, Mathematica, R and SymPy write it."""

import math
import re
from collections.abc import Sequence

from exactmarkov.errors import InvalidModelError
from exactmarkov.io.tables.captions import not_the_matrix
from exactmarkov.io.tables.cells import Cell, Matrix
from exactmarkov.io.tables.context import factor, follows_the_matrix
from exactmarkov.io.tables.full_rows import framed, square
from exactmarkov.io.tables.numerals import respelled
from exactmarkov.syntax.grammar import quoted
from exactmarkov.syntax.latex import LETTERS
from exactmarkov.syntax.splitting import GAP, WIDE_GAP, groups, split, unbracketed

#: The name of a function that makes a matrix of the rows in its brackets.
CONSTRUCTOR = (
    r"\b(?:\w+\.)?(?:(?:as)?array|mat|matrix|(?:Immutable|Mutable)?(?:Dense)?Matrix|tensor)"
    r"(?=\(\s*[\[(])"
)
#: What programs write beside the entries, and what stands in its place.
_NOISE = [
    (
        re.compile(
            r"^[ \t]*(?:>{1,3}|\.\.\.(?= +\S)|(?:In|Out) ?\[\d+\](?://\w+)?(?::=|:|=))", re.M
        ),
        "",
    ),
    (
        re.compile(r"(?:(?<=[\s;,\]])|^)(?:#|%(?= ?[^\W\d]|%)).*", re.M),
        "",
    ),
    (re.compile(r",\s*dtype\s*=\s*[\w.'\"]+|// *MatrixForm|\bMatrixForm(?=\[)"), ""),
    (re.compile(rf"{CONSTRUCTOR}|\brbind(?=\()"), ""),
    (re.compile(r"\b(?:np\.float\d+|Fraction|Rational|S)\(([^(),]+)(?:,([^(),]+))?\)"), None),
    (re.compile(r"(?<=\S)[ \t]*\.\.\.[^\n,\]\d]*\n"), " "),  # a line of MATLAB that goes on
    (re.compile(r"⎢ *⎥"), ""),
    (re.compile(r"[⎡⎢⎣]"), "["),
    (re.compile(r"[⎤⎥⎦]"), "]"),
    (re.compile(r"<-"), "="),
    (re.compile(r"(?<=[\d.])\*\^"), "e"),
]
_NAMED_LETTER = re.compile(r"\\\[(Capital)?([A-Za-z]+)\]")
_FILLED_BY_R = re.compile(r"\bmatrix\(\s*(?:data\s*=\s*)?c\(")
_OPTION_OF_R = re.compile(r"(?:(?:nrow|ncol)\s*=\s*)?\d+L?|(?:byrow\s*=\s*)?(T|TRUE|F|FALSE)|")
_IN_QUOTES = re.compile(r"'([^']*)'|\"([^\"]*)\"")
#: What shows a line beside the matrix to be a statement, and those statements that only show it.
_CODE = re.compile(r"[=^*\[{]|\w\(|\w\.[A-Z]\b|\w'(?!s)|\w ?/ ?\d")
_SHOWN = re.compile(r"\s*(?:(?:print|disp)\(\w+\);?|\w+ =)\s*")
_DIVISOR = re.compile(r"\s*/\s*(\w+(?:\.\d+)?|\([^()]*\))[ \t]*(?=[;,.]|$)", re.MULTILINE)


def _number(call: re.Match[str]) -> str:
    return call[1] if call[2] is None else f"{call[1]}/{call[2].strip()}"


def _letter(named: re.Match[str]) -> str:
    return LETTERS.get("\\" + (named[2] if named[1] else named[2].lower()), named[0])


def _without_noise(text: str) -> str:
    if filled := _FILLED_BY_R.search(text):
        text = text[: filled.start()] + _filled_by_r(text[filled.start() + len("matrix") :])
    if "rbind(" in text:
        text = re.sub(r"\bc\(", "(", text)
    for pattern, replacement in _NOISE:
        text = pattern.sub(_number if replacement is None else replacement, text)
    return _NAMED_LETTER.sub(_letter, text)


def _filled_by_r(call: str) -> str:
    """Write (c(…), nrow = 2) as rows. R fills by columns, unless byrow is true."""
    end = next((end for _, end in groups(call)), 0)
    data, *options = split(call[1 : end - 1], ",")
    entries = split(data.partition("(")[2].removesuffix(")"), ",")
    size, read = math.isqrt(len(entries)), [_OPTION_OF_R.fullmatch(option) for option in options]
    counts = {int(count) for count in re.findall(r"\d{1,9}", " ".join(options))}
    if not all(read) or counts != {size} or size**2 != len(entries):
        raise InvalidModelError(
            "R's matrix(…) is read with n² entries, nrow = n and byrow; else paste what R prints"
        )
    by_row = any(option and option[1] in ("T", "TRUE") for option in read)
    rows = (entries[n * size :][:size] if by_row else entries[n::size] for n in range(size))
    return "[" + "; ".join(map(", ".join, rows)) + "]" + call[end:]


def entries_of(row: str, width: int) -> list[str]:
    """Cut a row at whichever of commas, wide gaps and spaces gives it a number of entries.

    Examples
    --------
    >>> entries_of("1 - p p", 2), entries_of("0,8  0,2", 2), entries_of("2 λ, -2 λ,", 2)
    (['1 - p', 'p'], ['0,8', '0,2'], ['2 λ', '-2 λ'])
    """
    row = _IN_QUOTES.sub(lambda text: f"({text[1] or text[2]})", row.strip().removesuffix(","))
    by_commas = split(row, ",")
    if len(by_commas) == width:
        return by_commas
    spaced = [split(row, gap) for gap in (WIDE_GAP, GAP, r"(?<!\s)\s*,\s+|" + GAP)]
    fitting = (cells for cells in spaced if len(cells) == width)
    return next(fitting, by_commas if len(by_commas) > 1 else spaced[1])


def rows_of(body: str) -> list[str]:
    """Cut a matrix into rows: each is in brackets, or ends at a semicolon or a new line.

    Examples
    --------
    >>> rows_of("[[1, 0], [0, 1]]"), rows_of("(1 - p)/2 p; 0 1")
    (['1, 0', '0, 1'], ['(1 - p)/2 p', '0 1'])
    """
    lines = [line for line in split(body, r"[;\n]") if line]
    if len(lines) == 1 and (inner := unbracketed(body)) is not None:
        return rows_of(inner)
    spans = groups(body)
    between = (
        body[a:b] for (_, a), (b, _) in zip([(0, 0), *spans], [*spans, (None, 0)], strict=True)
    )
    rows = [body[start + 1 : end - 1].strip() for start, end in spans]
    if not any(gap.strip(",; \t\n") for gap in between):
        is_listed = all(len(split(row, "," + "|" + GAP)) > 1 for row in rows)
        if is_listed and (len(lines) in (1, len(rows)) or body.lstrip()[0] != "("):
            return [row for row in rows if row]
        if len(lines) == len(rows) > 1 or body.lstrip()[:1] in "[{":
            return [row for row in rows if row]
    return lines


def _body(text: str) -> tuple[int, int] | None:
    """Return where a matrix begins and ends, if it is in brackets or has semicolons for rows."""
    spans = groups(text)
    whole_lines = [
        (start, end)
        for start, end in spans
        if text[start] == "[" and "\n" not in text[start:end] and text[end : end + 1] in "\n"
    ]
    if (
        len(whole_lines) > 1
        and text[whole_lines[0][1] :].lstrip()[:1] == "["
        and len(rows_of(text[whole_lines[0][0] :])) == len(whole_lines)
    ):
        return whole_lines[0][0], whole_lines[-1][1]
    if spans:
        start, end = max(spans, key=lambda span: span[1] - span[0])
        beside = text[:start].rpartition("\n")[2] + text[end:].partition("\n")[0].rstrip(" ;,")
        is_alone = len(split(beside, "[,;\t|]")) == 1 and not re.search(r"\bif\b", text[start:end])
        is_one_entry = re.fullmatch(r"\(?[\[{]+[^\s,]+[\]}]+\)?", text.strip())
        if is_alone and (is_one_entry or len(rows_of(text[start:end])) > 1):
            return start, end
    start = named.end() if (named := re.match(r"\s*\w+\s*=", text)) else 0
    *earlier, last = text[start:].strip().split("\n")
    if earlier:  # then each line is a row, and not two cells of which the second is empty
        is_bare = all(re.fullmatch(r"[^;]*\S[ \t]+[^;\s][^;]*;\s*", line) for line in earlier)
    else:
        is_bare = ";" in last
    return (start, len(text.rstrip())) if is_bare else None


def _cells(text: str, start: int, rows: Sequence[str]) -> list[list[Cell]]:
    found, line = [], text.count("\n", 0, start) + 1
    for row in rows:
        at = max(text.find(row, start), start)
        line, start = line + text.count("\n", start, at), at
        entries = enumerate(entries_of(row, len(rows)))
        found.append([Cell(" ".join(entry.split()), line, column) for column, entry in entries])
        line, start = line + row.count("\n"), start + len(row)
    return found


def from_brackets(text: str, columns: bool) -> Matrix | None:
    """Read a matrix with its name and any factor; None if the text is not of this kind."""
    if not re.search(r"[\[{(;⎡]", text) or (body := _body(text := _without_noise(text))) is None:
        return None
    start, end = body
    *above, before = text[:start].split("\n")
    if not before.strip() and "".join(above).rstrip().endswith(("=", "*")):
        *above, before = "\n".join(above).rstrip().split("\n")
    if re.search(r"[A-Za-z]{2}[\w.]*$", before):
        raise InvalidModelError(not_the_matrix(f"{before.split()[-1]}(…)"))
    scale, after = factor(before, columns), text[end:]
    if divisor := _DIVISOR.match(after):
        scale, after = f"({scale or 1})/{divisor[1]}", after[divisor.end() :]
    outside = [*enumerate(above, 1), *enumerate(after.split("\n"), text.count("\n", 0, end) + 1)]
    if rest := after.partition("\n")[0].lstrip(" ;,").rstrip(" ."):
        raise InvalidModelError(follows_the_matrix(rest))
    for line, words in outside:
        if _CODE.search(words) and not _SHOWN.fullmatch(words):
            raise InvalidModelError(
                f"line {line}: {quoted(words.strip())} may change the matrix; give that alone"
            )
    rows = _cells(text, start, rows_of(text[start:end]))
    matrix = framed(rows, lambda cell: cell) or square(rows)
    beside = [Cell(words.strip(), line, 0) for line, words in outside if words.strip(" ;,.")]
    return matrix._replace(entries=respelled(matrix.entries, ","), beside=beside).scaled(scale)
