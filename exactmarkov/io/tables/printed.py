"""Tables that are laid out for the eye: by this library, in Markdown, or by R and pandas."""

import re

from exactmarkov.errors import InvalidModelError
from exactmarkov.io.tables.captions import not_the_matrix
from exactmarkov.io.tables.cells import Cell, Matrix
from exactmarkov.io.tables.full_rows import require_rows
from exactmarkov.io.tables.layout import distinct
from exactmarkov.syntax.splitting import WIDE_GAP, split

_OWN_TITLE = re.compile(r"\s*Markov (?:chain|process) with [\d,]+ states and [\d,]+ transitions: ")
_OWN_HEADER = re.compile(r"^ *([PQ]) +│", re.MULTILINE)
_KINDS = {"P": "chain", "Q": "process"}
_RULE = re.compile(r"(?=.*\|)(?=.*--|.*:-|.*-:)[-:|+\s]+")
_MARKUP = re.compile(r"(\*\*|__|\*|`|\$)(.+)\1")
_INDEX_OF_R = re.compile(r"(?<!\S)\[(?:, *(\d+)|(\d+),)\](?!\S)")
_PROMPT = re.compile(r"^(?:>{1,3}|In ?\[\d+\]:) ?(.*)", re.MULTILINE)
_SHOWING = re.compile(r"(?:(?:print|disp)\()?\w*\)? *")
#: The factor that MATLAB prints above entries with four places.
_COMMON_FACTOR = re.compile(r"^ *1\.0(e[-+]\d+) \*$", re.MULTILINE)
#: How pandas prints the name of the columns, and below it that of the rows.
_NAMED_AXES = re.compile(r"(?P<top>\w+  .*)\n(?P<below>(?P<rows>\w+) +)(?=\n)")
_SPACED_SIGN = re.compile(r"\w [-+−] \w")


def from_own_table(text: str) -> Matrix | None:
    """Read a model as it prints, with the condition below it; None if the text is none."""
    if _OWN_TITLE.match(text):
        raise InvalidModelError(
            "this is the summary of a large model, without its entries; give text(model.matrix)"
        )
    if (header := _OWN_HEADER.search(text)) is None:
        return None
    rows, assumed = [], []
    for line, written in enumerate(text.split("\n"), 1):
        side, bar, rest = written.partition("│")
        if bar:
            cells = [side.strip(), *re.split(WIDE_GAP, rest.strip())]
            rows.append([Cell(cell, line, column) for column, cell in enumerate(cells)])
        elif written.strip().startswith("where "):
            assumed.append(written.strip().removeprefix("where "))
    require_rows(rows, len(rows))
    for top, row in zip(rows[0][1:], rows[1:], strict=True):
        if top.text != row[0].text:
            raise row[0].error(f"the row {row[0].text!r} stands where the column is {top.text!r}")
    states = list(distinct(rows[0][1:]))
    return Matrix.of_rows([row[1:] for row in rows[1:]], states)._replace(
        kind=_KINDS[header[1]], assumed=assumed
    )


def _bare(cell: str) -> str:
    """Take the emphasis and the dollars off a cell of Markdown."""
    for _ in "**", "$":
        cell = marked[2].strip() if (marked := _MARKUP.fullmatch(cell.strip())) else cell
    return cell.replace(r"\|", "|")


def _markdown_row(line: str) -> str:
    if _RULE.fullmatch(line):
        return ""
    cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
    return "\t".join(map(_bare, cells))


def _unprompted(prompt: re.Match[str]) -> str:
    """Drop a command that shows a matrix, and refuse one that may change it. Keep a label >5."""
    if _SHOWING.fullmatch(prompt[1]):
        return ""
    if re.match(r"[A-Za-z].*[(^'.%*]", prompt[1]) and " " in prompt[0][:4]:
        raise InvalidModelError(not_the_matrix(prompt[1]))
    return prompt[0]


def as_delimited(text: str) -> tuple[str, str | None]:
    r"""Return a table with a separator between its cells, and that separator if it is known.

    Examples
    --------
    >>> as_delimited("| | a |\n|---|---|\n| **a** | $1$ |")
    (' \t a \n\na\t1', '\t')
    """
    text = _INDEX_OF_R.sub(lambda index: index[1] or index[2], _PROMPT.sub(_unprompted, text))
    if len(parts := _COMMON_FACTOR.split(text)) == 3:
        text = parts[0] + re.sub(r"\d\.\d+", rf"\g<0>{parts[1]}", parts[2])
    if (named := _NAMED_AXES.match(text)) and len(named["top"]) == len(named["below"]):
        text = f"{named['rows']}\\{named['top']}\n{text[named.end() :]}"
    lines = text.split("\n")
    barred = [line.strip() for line in lines if "|" in line]
    is_boxed = len(barred) > 1 and all(line[0] == line[-1] == "|" for line in barred)
    if is_boxed or any(_RULE.fullmatch(line) for line in barred):
        return "\n".join(map(_markdown_row, lines)), "\t"
    if _SPACED_SIGN.search(text) and not re.search("[\t;]", text):  # as in "1 - p   p"
        rows = [split(line.strip(), WIDE_GAP) for line in lines]
        widths = [len(row) for row in rows if len(row) > 1]
        if widths[1:] and set(widths[1:]) == {len(widths)} and len(split(text, ",")) == 1:
            return "\n".join(map("\t".join, rows)), "\t"
    return "\n".join(lines), None
