"""Finding a square matrix, and its labels, among the cells of a table."""

import re
from collections.abc import Hashable, Iterable, Sequence

from exactmarkov import limits
from exactmarkov.errors import InvalidModelError
from exactmarkov.io.contents import label
from exactmarkov.io.tables.cells import Cell, Matrix, Row, first
from exactmarkov.io.tables.numerals import DASH, is_number, refuse_split_numbers
from exactmarkov.io.tables.words import ASIDE, is_name, is_remark, is_sentence, is_word

ROWS_ABOVE = 20  # a header is looked for this far down
#: A label that may head the size of each row's sample, and not a state.
_COUNT = re.compile(
    r"^\(?(n|no\.?|#)\)?$|count|number|total|size|obs|issuers|initial", re.IGNORECASE
)
_SIDE_HEADING = re.compile(r"(?i:from|current|origin|initial)\b[\w :]*|[PQ] ?=")
_NUMBERED_BY_R = re.compile(r"[VX]\d+")


def _without_units(body: Sequence[Row], labels: int) -> Sequence[Row]:
    """Drop a row of units under a header: it has no number, and nothing in the column of labels."""
    units = body and labels not in body[0] and not any(is_number(c.text) for c in body[0].values())
    return body[1:] if units and min(body[0]) > labels else body


def refuse_entries(above: Sequence[Row]) -> None:
    """Refuse rows above a header that are part of a table rather than a title."""
    for row in above:
        if len(row) > 2 and any(is_number(cell.text) for cell in row.values()):
            raise first(row).error("this row has entries, but stands above the header")


def _without_side_heading(rows: Sequence[Row]) -> Sequence[Row]:
    """Drop a "From" or a "P =" that has a column to itself, left of the table."""
    left = min(min(row) for row in rows if len(row) > 1) if any(len(x) > 1 for x in rows) else 0
    cells = [row[left] for row in rows if left in row and len(row) > 1]
    if len(cells) != 1 or not _SIDE_HEADING.fullmatch(cells[0].text):
        return rows
    return [{at: cell for at, cell in row.items() if cell is not cells[0]} for row in rows]


def find_matrix(rows: Sequence[Row], width: int, delimiter: str = "&") -> Matrix:
    """Find the matrix in rows that are not empty; the widest had `width` cells, empty or not."""
    limits.require(len(rows), limits.MATRIX_STATES, "the number of rows of a matrix")
    rows = _without_side_heading(rows)
    mirrored = [{-column: row[column] for column in reversed(row)} for row in rows]
    for table in rows, mirrored:  # words may label the rows from the right
        for at, header in enumerate(table[: min(ROWS_ABOVE, len(rows) - 1)]):
            names = _column_names(header, table[at + 1 :])
            if names and (table is rows or _has_side_words(table[at + 1 :])):
                refuse_entries(rows[:at])
                matrix = _labelled(names, table[at + 1 :])
                _refuse_rates_as_labels(names, table[at:])
                _refuse_split_last_entry(names, table[at + 1 :], matrix, delimiter)
                return matrix._replace(above=rows[:at])
    filled = [at for at, row in enumerate(rows) if not is_remark(row)]
    if not filled:
        raise InvalidModelError("there is no matrix or edge list here, only lines of words")
    body = rows[filled[0] :]
    # A last line of words is a remark, unless it completes the labels at the side.
    if len(body) != width - 1 or _length(body[-1]) > max(map(_length, body[:-1]), default=0):
        body = rows[filled[0] : filled[-1] + 1]
    return _plain(body, width, delimiter)._replace(above=rows[: filled[0]])


def _refuse_split_last_entry(
    names: Row, body: Sequence[Row], matrix: Matrix, delimiter: str
) -> None:
    for column, name in names.items():
        if ASIDE.fullmatch(name.text) and label(name.text) not in matrix.states:
            refuse_split_numbers(names, body, column - 1, delimiter)


def _has_side_words(body: Sequence[Row]) -> bool:
    side = [first(row).text for row in body]
    return any(map(is_word, side)) and all(map(is_name, side))


def _length(row: Row) -> int:
    return len(first(row).text.split())


def _refuse_rates_as_labels(names: Row, rows: Sequence[Row]) -> None:
    """Refuse labels that may be the first row and column of rates with an empty diagonal."""
    cells = list(names.values())
    if _are_labels(cells) or min(names) < 0:
        return
    diagonal = (row.get(column) for column, row in enumerate(rows, min(names) - 1))
    if all(cell is None or DASH.fullmatch(cell.text) for cell in diagonal) and any(
        not is_word(cell.text) for cell in cells
    ):
        raise cells[0].error(
            "this row may hold labels or rates; write a word, such as from, in the corner "
            "of a matrix with labels, or else fill in the diagonal"
        )


def _refuse_sentence(top: Sequence[Cell], below: Cell, delimiter: str) -> None:
    """Refuse labels that may be a title: a sentence, or words with spaces that are set apart."""
    words = [cell.text for cell in top]
    set_apart = below.line > top[0].line + 1 and words[0][0].isupper() and len(words[0]) > 2
    if (is_sentence(words) and delimiter in " ,") or (set_apart and delimiter == " "):
        raise top[0].error(
            "this line may be a title or the states; begin a title with #, "
            "or label the rows as well"
        )


def _folded(cell: Cell) -> Hashable:
    return label(cell.text.casefold())


def _column_names(header: Row, body: Sequence[Row]) -> Row | None:
    """Return a row's labels by the column that each heads, if they label the rows below too."""
    side = min((min(row) for row in body if len(row) > 1), default=min(body[0]))
    labels = {_folded(row[side]) for row in body if side in row}
    entries = {cell.text for row in body for column, cell in row.items() if column > side}
    corner = header.get(side)
    if corner and _folded(corner) in labels and max(header) + 1 == max(map(max, body)):
        names = _without_corner(header, body, corner)
    elif corner and (not is_word(corner.text) or corner.text in entries):
        return None
    else:
        names = {column: cell for column, cell in header.items() if column > side}
    return names if _label_the_rows(names, labels, entries) else None


def _without_corner(header: Row, body: Sequence[Row], first_label: Cell) -> Row:
    """Read a header that is one cell short, as R writes it. Of numbers, it must match the rows."""
    heights = len(body), sum(not is_remark(row) for row in body)
    if not is_word(first_label.text) and len(header) not in heights:
        return {}
    return {column + 1: cell for column, cell in header.items()}


def _label_the_rows(names: Row, labels: set[Hashable], entries: set[str]) -> bool:
    """Say whether enough cells of a row recur at the side: one word that is no entry, or many."""
    shared = {cell.text for cell in names.values() if _folded(cell) in labels}
    if any(is_word(text) and text not in entries for text in shared):
        return len(names) > 1
    plausible = all(is_name(cell.text) or cell.text not in entries for cell in names.values())
    return plausible and (len(shared) == len(names) > 1 or len(shared) > 2)


def distinct(cells: Iterable[Cell]) -> dict[Hashable, Cell]:
    """Return the state that each of some labels names, which must all differ."""
    found: dict[Hashable, Cell] = {}
    for cell in cells:
        if (earlier := found.setdefault(label(cell.text), cell)) is not cell:
            raise cell.error(f"the state {cell.text!r} is named twice, first at {earlier.place}")
    return found


def _labelled(names: Row, body: Sequence[Row]) -> Matrix:
    """Read a matrix with labels on both sides; those of the rows give the spelling and order."""
    known = {_folded(cell) for cell in names.values()}
    rows = [
        row
        for row in _without_units(body, min(names) - 1)
        if _folded(first(row)) in known or not (is_remark(row) or ASIDE.fullmatch(first(row).text))
    ]
    for row in rows:
        if min(row) >= min(names):
            raise first(row).error("this row has no label")
    sides = distinct(map(first, rows))
    heads = _states_of_columns(names, sides)
    incomplete = _unmatched(sides, {state: names[column] for column, state in heads.items()})
    entries = {}
    for (state, name), row in zip(sides.items(), rows, strict=True):
        for column, cell in row.items():
            if column in heads:
                entries[state, heads[column]] = cell
            elif cell is not name and column not in names:
                raise incomplete or unheaded(cell)
    lines = {state: cell.line for state, cell in sides.items()}
    states = list(heads.values() if len(heads) > len(sides) else sides)
    return Matrix(states, lines, entries, incomplete=incomplete)


def _unmatched(
    rows: dict[Hashable, Cell], columns: dict[Hashable, Cell]
) -> InvalidModelError | None:
    """Return the error for a label that only one side has; raise it if that may be a slip."""
    rowless = [cell for state, cell in columns.items() if state not in rows]
    columnless = [cell for state, cell in rows.items() if state not in columns]
    if not (odd := rowless + columnless):
        return None
    own, other = ("column", "row") if rowless else ("row", "column")
    error = odd[0].error(f"the {own} {odd[0].text!r} has no {other} with the same label")
    is_last = columnless and columnless[-1] is [*rows.values()][-1]  # as a row of means would be
    if (rowless and columnless) or is_last or any(_COUNT.search(cell.text) for cell in odd):
        raise error
    return error


def _states_of_columns(names: Row, sides: dict[Hashable, Cell]) -> dict[int, Hashable]:
    """Match each column to the row with its label, in any case; totals and remarks have none."""
    spelled: dict[int, Cell] = {}
    for column, cell in names.items():
        alike = [other for other in sides.values() if _folded(other) == _folded(cell)]
        if label(cell.text) not in sides and len(alike) == 1:
            spelled[column] = cell._replace(text=alike[0].text)
        elif label(cell.text) in sides or not ASIDE.fullmatch(cell.text):
            spelled[column] = cell
    return dict(zip(spelled, distinct(spelled.values()), strict=True))


def unheaded(cell: Cell) -> InvalidModelError:
    """Return the error for a cell in a column that has no header."""
    return cell.error(
        f"{cell.text!r} is in a column with no header; "
        "where commas part the cells, a decimal comma needs quotes"
    )


def _are_labels(cells: Sequence[Cell]) -> bool:
    read = [label(cell.text) for cell in cells]
    signs = "+" in read and all(cell.text in ("+", "0", "-", "−") for cell in cells)
    return len(cells) > 1 and (
        _is_counting(cells) or signs or all(is_word(cell.text) for cell in cells)
    )


def _refuse_unmatched_labels(rows: Sequence[Row]) -> None:
    """Refuse an empty corner, with words all along both sides and only numbers within."""
    sides = [*rows[0].values(), *(row[0] for row in rows[1:] if 0 in row)]
    within = [cell for row in rows[1:] for cell in row.values() if cell.column]
    framed = 0 not in rows[0] and len(sides) == 2 * len(rows) - 2 and _are_labels(sides)
    if framed and within and all(is_number(cell.text) for cell in within):
        raise sides[0].error(
            "the first row and column may hold labels or rates; give the rows and the columns "
            "the same labels, or else fill in the diagonal"
        )


def _is_counting(cells: Sequence[Cell]) -> bool:
    """Say whether some labels are 0, 1, … or 1, 2, …, as programs number rows and columns."""
    read = [label(cell.text) for cell in cells]
    return read in (list(range(len(read))), list(range(1, len(read) + 1)))


def _beside_default_labels(rows: Sequence[Row], left: int) -> list[Cell] | None:
    """Return the labels of one side, if the other has the numbers that pandas or R gave it."""
    top, body = list(rows[0].values()), rows[1:]
    side = [row[left] for row in body if left in row]
    is_full = all(list(row) == list(range(left, left + len(rows))) for row in body)
    if not is_full or len(top) != len(body) or len(body) < 2 or min(rows[0]) > left + 1:
        return None
    if any(DASH.fullmatch(row[column].text) for column, row in enumerate(body, left + 1)):
        return None  # the first row and column may be rates
    if all(_NUMBERED_BY_R.fullmatch(cell.text) for cell in top):
        top = [cell._replace(text=cell.text[1:]) for cell in top]
    for default, own in (top, side), (side, top):
        is_alike = [cell.text for cell in own] == [cell.text for cell in default]
        if _is_counting(default) and (is_alike or all(is_word(cell.text) for cell in own)):
            return own
    return None


def _one_side(
    rows: Sequence[Row], width: int, delimiter: str
) -> tuple[list[Cell] | None, Sequence[Row], int]:
    """Return the labels at the top or the side, if any; the other rows; their first column."""
    left, right = min(map(min, rows)), max(map(max, rows)) + 1
    top, side = list(rows[0].values()), [row[left] for row in rows if left in row]
    if names := _beside_default_labels(rows, left):
        return names, rows[1:], left + 1
    if len(top) == right - left == len(rows) - 1 and _are_labels(top):
        _refuse_sentence(top, first(rows[1]), delimiter)
        return top, rows[1:], left
    if width == len(rows):  # a state that is never entered has an empty column
        _refuse_unmatched_labels(rows)
        return None, rows, 0
    if len(side) == len(rows) and left + len(rows) + 1 in (right, width) and _are_labels(side):
        return side, rows, left + 1
    if right - left != len(rows) and not (left == 0 and right < len(rows) < width):
        odd = next((row for row in rows if max(row) + 1 - left > len(rows)), rows[-1])
        raise odd[max(odd)].error(
            f"the matrix has {len(rows)} rows and {right - left} columns; it must be square, "
            "with the same labels for rows and columns if it has both. An edge list needs the "
            "header from, to, and probability or rate"
        )
    return None, rows, left


def _plain(rows: Sequence[Row], width: int, delimiter: str) -> Matrix:
    """Read a matrix with labels on one side, or on none."""
    width = max(width, max(map(max, rows)) + 1)
    names, rows, left = _one_side(rows, width, delimiter)
    if names is None and left and first(rows[-1]).line - first(rows[0]).line + 1 == width:
        raise first(rows[0]).error(
            "the empty row and column here may be a gap or a state; remove them, or write zeros"
        )
    states: Sequence[Hashable] = range(len(rows)) if names is None else list(distinct(names))
    entries = {
        (state, states[column - left]): cell
        for state, row in zip(states, rows, strict=True)
        for column, cell in row.items()
        if column >= left
    }
    return Matrix(
        states, {s: first(row).line for s, row in zip(states, rows, strict=True)}, entries
    )
