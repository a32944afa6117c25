"""Numbers as spreadsheets write them, respelled for the library's grammar."""

import re
from collections.abc import Hashable, Sequence
from fractions import Fraction

from exactmarkov.algebra.names import LETTERS
from exactmarkov.algebra.numbers import (
    exact_number,
    is_long,
    printed_float,
    read_decimal,
    rounded_fraction,
)
from exactmarkov.io.tables.cells import Cell, Edges, Row
from exactmarkov.model.row_sums import FloatInFull
from exactmarkov.syntax.parser import MIXED_NUMBER

_MONTH = (
    "(jan|feb|mar|mär|mrz|apr|may|mai|jun|jul|aug|sep|oct|okt|nov|dec|dez|ene|abr|févr|avr|juin)"
    r"\.?"
)
_DATE = re.compile(
    rf"\d+[-./ ]+{_MONTH}([-./ ]+\d+)?|{_MONTH}[-./ ]+\d+|\d+([-./])\d+\4\d{{4}}( .*)?"
    r"|\d{4}([-./])\d\d?\6\d\d?([ T].*)?|\d\d?/\d\d?/\d\d?|\d+-\d+(-\d+)?",
    re.IGNORECASE,
)
_NO_VALUE = re.compile(
    r"n/?a|n\.a\.|n/d|(?-i:N[DRS])|nan|null|none|nil|true|false|yes|no|tb[acd]|missing|unknown"
    r"|undefined|blank|empty|error|\?+|#.*",
    re.IGNORECASE,
)
_PROSE = re.compile(r"name|label|descr|note|remark|comment|source|ref|event|unit|text", re.I)
_RANGE = re.compile(r"(\d{0,9}[.,]?\d{1,20}) ?[-–—−] ?(\d{0,9}[.,]?\d{1,20})")
_WITH_UNIT = re.compile(r"[-−]?[\d.,]+(( ?/ ?| )[shdy]| ?[shdy](\^[({]?[-−]1[)}]?|⁻¹))")
_REFERENCE = re.compile(r"\b[A-Z]{1,2}\$?\d")
_PHRASE = re.compile(r"[A-Za-z]{2,}( [A-Za-z]{2,})+")
DASH = re.compile(r"[-–—−]")
_FUNCTION = re.compile(r"[A-Za-z]{3}\s*[(\[]|\bC\(")  # its commas part the arguments
_NUMERAL = re.compile(r"(?<![\w.,])[\d.,]*\d")
_SPACED = re.compile(r"(?<![\w.,])[1-9]\d{0,2}([\s'’]\d{3})+(?![\d/])")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_LONG = re.compile(r"(-?\d*\.\d{1,60}(?:[eE][-+]?\d{1,3})?) ?(%?)")


def is_number(text: str) -> bool:
    """Say whether a cell is a plain number, in any country's spelling."""
    return bool(re.fullmatch(r"[-+−='\s]*[\d.,/\s¼-¾⅐-⅞]+([eE][-+]?\d+)?\s*%?", text))


def refuse_split_numbers(header: Row, body: Sequence[Row], column: int, delimiter: str) -> None:
    """Refuse 0,5 where its 5 falls in a column that is not read, and that is not all numbers."""
    rows = [row for row in body if column in row]
    if delimiter != "," or column + 1 not in header:
        return
    if any(re.search(r"\d[.,]\d", row[column].text) for row in rows):
        return
    numeric = not _PROSE.search(header[column + 1].text) and all(
        column + 1 in row and is_number(row[column + 1].text) for row in rows
    )
    zeros = all(row[column].text == "0" for row in rows)
    for row in rows:
        number = ",".join(row[at].text for at in (column, column + 1) if at in row)
        if re.fullmatch(r"-?\d+,\d+([eE][-+]?\d+)? ?%?", number) and (zeros or not numeric):
            raise row[column].error(
                f"{number} may be one number or two cells; put a number with a decimal comma in "
                f"quotes, or else write {row[column].text}.0"
            )


def respelled(entries: Edges, delimiter: str) -> dict[tuple[Hashable, Hashable], Cell]:
    """Respell the entries of a table. A lone dash is an empty cell.

    The other entries tell whether the mark in 1,500 or 1.500 is a decimal one; where they do not,
    only a point outside a file with semicolons is taken to be.
    """
    marks = {
        mark
        for text in {cell.text for cell in entries.values()}
        if not _FUNCTION.search(text)
        for numeral in _NUMERAL.findall(text)
        if not _GROUPED.fullmatch(numeral)
        for mark in ".,"
        if mark in numeral
    } or ({"."} if delimiter != ";" else set())
    _refuse_unit_letters(entries)
    return {
        edge: cell._replace(text=_entry(cell, marks))
        for edge, cell in entries.items()
        if not DASH.fullmatch(cell.text)
    }


def _refuse_unit_letters(entries: Edges) -> None:
    """Refuse 2/h or 5 s, if the letters occur in no other kind of formula."""
    lettered = [cell for cell in entries.values() if not is_number(cell.text)]
    lettered = [cell for cell in lettered if not DASH.fullmatch(cell.text)]
    if lettered and all(_WITH_UNIT.fullmatch(cell.text) for cell in lettered):
        raise lettered[0].error(
            f"{lettered[0].text!r} may have a unit or a parameter in it; "
            "write the number alone, or * for a product and /(…) for a quotient"
        )


def _entry(cell: Cell, marks: set[str]) -> str:
    text = cell.text.lstrip("='")
    if text.isdigit():
        return text
    _refuse_other_content(cell._replace(text=text), cell.text.startswith("="))
    if _FUNCTION.search(text) or MIXED_NUMBER.fullmatch(text) or "\\" in text:
        return text
    text = _SPACED.sub(lambda match: re.sub(r"\D", "", match[0]), text)
    return _unfloated(_NUMERAL.sub(lambda match: _numeral(match[0], marks, cell), text))


def _refuse_other_content(cell: Cell, computed: bool) -> None:
    """Refuse what a table holds in place of a number, though it may spell a formula."""
    text, span = cell.text, _RANGE.fullmatch(cell.text)
    if _DATE.fullmatch(text):
        cause = (
            "is a date; if the spreadsheet made it from a fraction, "
            "format the cell as text and type the fraction again"
        )
    elif _NO_VALUE.fullmatch(text):
        cause = "is no value; write a number, or 0 for no transition"
    elif span and float(span[1].replace(",", ".")) < float(span[2].replace(",", ".")):
        cause = "may be a range or a difference; write one number"
    elif computed and _REFERENCE.search(text):
        cause = "may refer to other cells or to parameters; save the values, or leave out the ="
    elif _PHRASE.fullmatch(text) and not {*text.split()} & {*LETTERS, "lambda"}:
        cause = "may be a remark or a product; write a number, or * between the factors"
    else:
        return
    raise cell.error(f"{text!r} {cause}")


def _numeral(numeral: str, marks: set[str], cell: Cell) -> str:
    if _EITHER.fullmatch(numeral):
        if marks != {numeral[-4]}:
            whole, rest = numeral[:-4], numeral[-3:]
            raise cell.error(
                f"{numeral!r} may have a decimal mark or a thousands separator; "
                f"write {whole}{rest}/1000 or {whole}{rest}"
            )
    elif grouped := _GROUPED.fullmatch(numeral):
        numeral = numeral.replace(grouped[1], "")
    if len(re.findall("[.,]", numeral)) > 1:
        raise cell.error(f"{numeral!r} is not one number")
    return numeral.replace(",", ".")


def _unfloated(text: str) -> str:
    """Return the fraction that a float written in full stands for, or else the text itself."""
    if len(text) < 15 or not (number := _LONG.fullmatch(text)):
        return text
    written = read_decimal(number[1])
    meant = rounded_fraction(written) or exact_number(printed_float(written))
    if meant is not None and meant != Fraction(written):
        text = f"({meant}){number[2]}"
    return FloatInFull(text) if is_long(written) else text
