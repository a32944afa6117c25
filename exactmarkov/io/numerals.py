"""Numbers as spreadsheets write them, respelled for the library's grammar."""

import re
from collections.abc import Hashable
from decimal import Decimal
from fractions import Fraction

from exactmarkov.io.cells import Cell, Edges

_MONTH = (
    "(jan|feb|mar|mär|mrz|apr|may|mai|jun|jul|aug|sep|oct|okt|nov|dec|dez|ene|abr|févr|avr|juin)"
    r"\.?"
)
_DATE = re.compile(
    rf"\d+[-./ ]+{_MONTH}([-./ ]+\d+)?|{_MONTH}[-./ ]+\d+|\d+([-./])\d+\4\d{{4}}( .*)?"
    r"|\d{4}([-./])\d\d?\5\d\d?([ T].*)?|\d\d?/\d\d?/\d\d",
    re.IGNORECASE,
)
_NO_VALUE = re.compile(r"n/?a|n\.a\.|nan|null|none|nil|true|false|tbd|\?+|#.*", re.IGNORECASE)
_DASH = re.compile(r"[-–—−]")
_FUNCTION = re.compile(r"[A-Za-z]{3}\s*\(")
_NUMERAL = re.compile(r"(?<![\w.,])[\d.,]*\d")
_SPACED = re.compile(r"(?<![\w.,])[1-9]\d{0,2}([\s'’]\d{3})+(?![\d/])")
_MIXED = re.compile(r"(-?)(\d+)\s+(\d+\s*/\s*\d+)")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_FLOAT_DIGITS = range(15, 18)  # spreadsheets write 15 digits of a float, and Python up to 17
_LARGEST_DENOMINATOR = 10**6


def is_number(text: str) -> bool:
    """Say whether a cell is a plain number, in any country's spelling."""
    return bool(re.fullmatch(r"[-+−='\s]*[\d.,/\s¼-¾⅐-⅞]+([eE][-+]?\d+)?\s*%?", text))


def respelled(entries: Edges, delimiter: str) -> dict[tuple[Hashable, Hashable], Cell]:
    """Respell the entries of a table. A lone dash is an empty cell.

    The other entries tell whether the mark in 1,500 or 1.500 is a decimal one; where they do not,
    only a point outside a file with semicolons is taken to be.
    """
    marks = {
        mark
        for text in {cell.text for cell in entries.values()}
        for numeral in _NUMERAL.findall(text)
        if not _GROUPED.fullmatch(numeral) and not _FUNCTION.search(text)
        for mark in ".,"
        if mark in numeral
    } or ({"."} if delimiter != ";" else set())
    return {
        edge: cell._replace(text=_entry(cell, marks))
        for edge, cell in entries.items()
        if not _DASH.fullmatch(cell.text)
    }


def _entry(cell: Cell, marks: set[str]) -> str:
    text = cell.text.lstrip("='")
    if text.isdigit():
        return text
    if _DATE.fullmatch(text):
        raise cell.error(
            f"{text!r} is a date; if the spreadsheet made it from a fraction, "
            "format the cell as text and type the fraction again"
        )
    if _NO_VALUE.fullmatch(text):
        raise cell.error(f"{text!r} is no value; write a number, or 0 for no transition")
    if mixed := _MIXED.fullmatch(text):
        return "{}({} + {})".format(*mixed.groups())
    if _FUNCTION.search(text):  # here commas part the arguments
        return text
    text = _SPACED.sub(lambda match: re.sub(r"\D", "", match[0]), text)
    return _unfloated(_NUMERAL.sub(lambda match: _numeral(match[0], marks, cell), text))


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
    if not re.fullmatch(r"-?\d{1,9}\.\d{6,30}", text):
        return text
    written = Decimal(text)
    if len(written.as_tuple().digits) not in _FLOAT_DIGITS:
        return text
    near = Fraction(written).limit_denominator(_LARGEST_DENOMINATOR)
    last_place = Fraction(10) ** (written.adjusted() + 1 - _FLOAT_DIGITS[0])
    return str(near) if near and 2 * abs(near - Fraction(written)) <= last_place else text
