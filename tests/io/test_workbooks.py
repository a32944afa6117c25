"""Excel workbooks."""

import datetime
import io

import openpyxl
import pytest
from sympy import Rational as R

from exactmarkov import InvalidModelError, read

WEATHER = [["Weather"], [], [None, "dry", "wet"], ["dry", 2 / 3, 1 / 3], ["wet", "2/5", 0.6]]


def saved(percentages=(), **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for place in percentages:
            sheet[place].number_format = "0%"
    book.save(stream := io.BytesIO())
    return io.BytesIO(stream.getvalue())


def test_the_one_sheet_with_a_table_is_read():
    model = read(saved(notes=[["Read me"], ["first"]], data=WEATHER))
    assert model.states == ("dry", "wet")
    assert model.matrix.tolist() == [[R(2, 3), R(1, 3)], [R(2, 5), R(3, 5)]]


def test_a_cell_that_shows_a_percentage_is_not_scaled_again():
    rows = [["from", "to", "probability (%)"], ["a", "b", 0.2], ["b", "a", 40]]
    assert read(saved(["C2"], edges=rows)).matrix.tolist() == [
        [R(4, 5), R(1, 5)],
        [R(2, 5), R(3, 5)],
    ]


def test_one_of_several_sheets_must_be_named():
    sheets = {"weather": WEATHER, "flip": [[0, 1], [1, 0]]}
    with pytest.raises(InvalidModelError, match=r"'weather', 'flip'.*sheet="):
        read(saved(**sheets))
    assert read(saved(**sheets), sheet="flip").period() == 2


@pytest.mark.parametrize(
    ("entry", "cause"), [("=1-A1", "no saved value"), (datetime.date(2020, 1, 2), "is a date")]
)
def test_a_cell_without_a_number(entry, cause):
    with pytest.raises(InvalidModelError, match=f"line 1, cell 2: .*{cause}"):
        read(saved(data=[[0.5, entry], [1, 0]]))
