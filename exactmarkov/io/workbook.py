"""A sheet of an Excel workbook, as the tab-separated text that it would be saved as."""

import csv
import io
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from exactmarkov import limits
from exactmarkov.errors import InvalidModelError, MarkovError, Remedy

#: What openpyxl passes on from a damaged file.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, SyntaxError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)

_Cells = dict[tuple[int, int], Any]


def is_workbook(data: bytes) -> bool:
    """Say whether a file begins as a workbook does, or as one in Excel's old format."""
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def _sheets(data: bytes, values: bool) -> Iterator[tuple[Any, _Cells]]:
    """Yield each sheet with its cells that are not empty: their values, or else their formulas."""
    import openpyxl

    seen = 0
    for sheet in openpyxl.load_workbook(
        io.BytesIO(data), read_only=True, data_only=values
    ).worksheets:
        sheet.reset_dimensions()  # the stated ones may be wrong, or vast
        cells: _Cells = {}
        for line, row in enumerate(sheet.iter_rows()):
            seen += len(row) + 1
            limits.require(seen, limits.WORKBOOK_CELLS, "the number of cells in the workbook")
            cells |= {(line, at): cell for at, cell in enumerate(row) if cell.value is not None}
        yield sheet, cells


def _shown(cell: Any) -> str:
    """Write a value in full, and a percentage as one."""
    if isinstance(cell.value, int | float) and "%" in cell.number_format.split('"')[0].replace(
        "\\%", ""
    ):
        return f"{Decimal(repr(cell.value)).scaleb(2):f}%"
    return " ".join(str(cell.value).split())


def _chosen(data: bytes, name: str | None) -> dict[tuple[int, int], str]:
    """Return the cells of the sheet with a name, or of the only one that has a table."""
    written = {sheet.title: (sheet, cells) for sheet, cells in _sheets(data, values=False)}
    tables = [
        title
        for title, (sheet, cells) in written.items()
        if sheet.sheet_state == "visible" and len({column for _, column in cells}) > 1
    ]
    if name is None and len(tables) == 1:
        name = tables[0]
    if name is None and not tables:
        raise InvalidModelError("no sheet of the workbook has a table")
    if name not in written:
        raise InvalidModelError(
            f"the workbook has the sheets {', '.join(map(repr, written))}; name one with ",
            Remedy("sheet=", "--sheet"),
        )
    cells = written[name][1]
    if formulas := [place for place, cell in cells.items() if cell.data_type == "f"]:
        cells = next(cells for sheet, cells in _sheets(data, values=True) if sheet.title == name)
        for line, column in (place for place in formulas if place not in cells):
            raise InvalidModelError(
                f"line {line + 1}, cell {column + 1}: the formula has no saved value; "
                "open the workbook in a spreadsheet, and save it again"
            )
    return {place: _shown(cell) for place, cell in cells.items()}


def sheet_as_text(data: bytes, name: str | None) -> str:
    """Return a sheet's cells, with a line for each row."""
    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        limits.require(
            unpacked, limits.WORKBOOK_BYTES, "the unpacked size of the workbook in bytes"
        )
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that are not read
            cells = _chosen(data, name)
    except MarkovError:
        raise
    except _DAMAGE as error:
        raise InvalidModelError(
            f"this cannot be opened as a workbook ({error}); save it as .xlsx or as CSV"
        ) from None
    height, width = (max((place[n] for place in cells), default=0) + 1 for n in (0, 1))
    limits.require(height * width, limits.WORKBOOK_CELLS, "the number of cells in the workbook")
    rows = ([cells.get((line, at), "") for at in range(width)] for line in range(height))
    csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()
