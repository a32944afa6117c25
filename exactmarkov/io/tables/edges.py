"""Edge lists: a row for each transition, under a header such as from, to, rate."""

import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

from exactmarkov.errors import InvalidModelError
from exactmarkov.io import kinds
from exactmarkov.io.tables import headings, spelling
from exactmarkov.io.tables.captions import PER_CENT, SCALE
from exactmarkov.io.tables.cells import Cell, Edges, Row, first, words_of
from exactmarkov.io.tables.headings import Columns
from exactmarkov.io.tables.layout import ROWS_ABOVE, refuse_entries, unheaded
from exactmarkov.io.tables.numerals import is_number, refuse_split_numbers
from exactmarkov.io.tables.words import ASIDE, SIGNED, is_remark, is_word

#: An arrow, another separator twice, or three words of which the last is a number or a formula.
_LIKE_AN_EDGE = re.compile(
    r"->|→|([;,|]).{0,80}\1 ?\S{1,40}$|^[^\s:]+ [^\s:]+ (?!(?!lambda)[a-z]{3,}\.?$)\S+$"
)
_NO_STATES = frozenset({"from", "to", "source", "src"})
_STAND_IN = re.compile(r"(?i:(sub|grand )?total|sum|#?n/a|nan)|NA|\*")


class EdgeList(NamedTuple):
    """The entries of the edges, and what the file says of them."""

    entries: Edges
    kind: str | None = None
    above: Sequence[Row] = ()
    beside: Sequence[Cell] = ()  # titles, units and remarks
    per_cent: bool = False
    counts: Cell | None = None  # the heading, if it says that the entries are counts


def find_edges(rows: Sequence[Row], comments: Sequence[Row], delimiter: str) -> EdgeList | None:
    """Find an edge list by its header, or by its two columns of names; None if there is none."""
    for at, header in enumerate(rows[:ROWS_ABOVE]):
        if ends := headings.ends(header):
            body = [row for row in rows[at + 1 :] if _texts(row) != _texts(header)]
            if not _heads_matrix(header, body):
                columns = Columns(*ends, headings.entry_column(header, ends))
                refuse_split_numbers(header, body, columns.entry, delimiter)
                return _headed(rows[:at], header, body, comments, columns)
    if all(
        list(row) == [0, 1, 2] and is_word(row[0].text) and is_word(row[1].text) for row in rows
    ):
        repeated = {row[0].text for row in rows} & {row[1].text for row in rows}
        if len(repeated) > 1 and not repeated & {row[2].text for row in rows}:
            return _unheaded(rows, comments)
    return None


def _texts(row: Row) -> list[str]:
    return [cell.text for cell in row.values()]


def _heads_matrix(header: Row, body: Sequence[Row]) -> bool:
    """Say whether words such as start and end are states: they label rows too, or a square."""
    full = [row for row in body if not is_remark(row)]
    if len(full) == len(header) and _NO_STATES.isdisjoint(map(str.casefold, _texts(header))):
        unnamed = {headings.role(cell) for cell in header.values()} == {"from", "to", None}
        if unnamed and not all(is_word(c.text) for row in full for c in [*row.values()][:2]):
            return True
    return set(_texts(header)[1:]) <= {first(row).text for row in body}


def _names(rows: Sequence[Row], columns: Sequence[int]) -> set[str]:
    return {row[column].text.casefold() for row in rows for column in columns if column in row}


def _unheaded(rows: Sequence[Row], comments: Sequence[Row]) -> EdgeList:
    top, columns = rows[0], Columns(0, 1, 2)
    if is_word(top[2].text) and _names([top], (0, 1)).isdisjoint(_names(rows[1:], (0, 1))):
        raise top[0].error(
            "this row may be a header or an edge; head the columns from, to, and "
            "probability or rate"
        )
    edges, aside = _sorted_out([*rows, *comments], columns)
    return EdgeList(_entries(edges, columns, set(columns)), beside=words_of(aside))


def _headed(
    above: Sequence[Row],
    header: Row,
    body: Sequence[Row],
    comments: Sequence[Row],
    columns: Columns,
) -> EdgeList:
    refuse_entries(above)
    heading = header[columns.entry]
    units = [heading, *_unit_column(header, body)]
    if body and min(body[0]) > max(columns[:2]) and not any(map(is_number, _texts(body[0]))):
        units += [cell for cell in body[0].values() if cell.column == columns.entry]
        body = body[1:]
    edges, aside = _sorted_out([*body, *comments], columns)
    states = _names(edges, columns[:2])
    for row in above:
        if row.keys() >= set(columns) and _names([row], columns[:2]) & states:
            raise first(row).error("this row may be an edge, but stands above the header")
    kind = headings.role(heading)
    headed = set(header)
    if all(0 in row and row[0].text.isdigit() for row in edges):
        headed.add(0)  # the index that pandas and R write
    return EdgeList(
        _entries(edges, columns, headed),
        kind if kind in kinds.KINDS else None,
        above,
        [*units, *words_of([*above, *aside])],
        any(PER_CENT.search(cell.text) for cell in units),
        heading if headings.is_count(heading) else None,
    )


def _unit_column(header: Row, body: Sequence[Row]) -> list[Cell]:
    """Return the one unit in a column of units, if there is one."""
    columns = [c for c, cell in header.items() if re.search(r"^(time )?units?$", cell.text, re.I)]
    cells = [row[column] for column in columns for row in body if column in row]
    for cell in cells:
        scaled = PER_CENT.search(cell.text) or SCALE.search(cell.text)
        if cell.text.casefold() != cells[0].text.casefold() or (scaled and len(cells) < len(body)):
            raise cell.error("the entries are not all in one unit; convert them")
    return cells[:1]


def _sorted_out(rows: Sequence[Row], columns: Columns) -> tuple[list[Row], list[Row]]:
    """Part the edges from totals, comments and closing remarks."""
    full = [row for row in rows if len(row) > 1 and columns.target in row]
    plain = [row for row in full if not first(row).text.startswith("#")]
    states = _names(plain, columns[:2])
    last = max((first(row).line for row in full), default=0)
    targets = _names(full, [columns.target])
    hashed = any(name.startswith("#") for name in targets)
    edges: list[Row] = []
    aside: list[Row] = []
    for row in rows:
        cell = first(row)
        if cell.text.startswith("#") and not (hashed and " " not in cell.text):
            is_edge = not _is_comment(row, columns, states, targets)
        elif is_remark(row) and cell.line > last and " " in cell.text:
            _refuse_broken_edge(cell, states)
            is_edge = False
        else:
            total = columns.target not in row and ASIDE.fullmatch(cell.text)
            is_edge = not total or cell.text.casefold() in states
        (edges if is_edge else aside).append(row)
    return edges, aside


def _is_comment(row: Row, columns: Columns, states: set[str], targets: set[str]) -> bool:
    """Say whether a row that begins with # is a comment, and not the edge of a state so named."""
    cell = first(row)
    if cell.text.casefold() in targets:
        return False
    name = cell.text.lstrip("# ").casefold()
    if not name or name in states or not row.keys() >= set(columns):
        return True
    if is_number(row[columns.entry].text) or _names([row], columns[:2]) & states:
        raise cell.error(
            f"this row may be a comment, or an edge of the state {cell.text!r}; "
            "delete it, or rename the state"
        )
    return True


def _refuse_broken_edge(cell: Cell, states: Collection[str]) -> None:
    """Refuse a last line of one cell that may be an edge with the wrong separator."""
    text = cell.text.casefold()
    begun = any(text[: gap.start()] in states for gap in re.finditer(r"[\s;,|:]|$", text[:200]))
    if begun or (_LIKE_AN_EDGE.search(text) and not SIGNED.match(text)):
        raise cell.error(
            f"{cell.text!r} may be a remark, or an edge whose cells are not parted as the others "
            "are; mend it, or begin it with 'Note:'"
        )


def _entries(rows: Sequence[Row], columns: Columns, headed: set[int]) -> Edges:
    for row in rows:
        if stray := row.keys() - headed:
            raise unheaded(row[min(stray)])
        for column, what in zip(columns, ("from", "to", "probability or rate"), strict=True):
            if column not in row:
                raise Cell("", first(row).line, column).error(f"the edge has no {what!r}")
        entry = row[columns.entry]
        if is_word(entry.text) and headings.role(entry) and headings.ends(row):
            raise entry.error("a second header begins here; keep one table to a file")
    states = spelling.states_of(row[column] for row in rows for column in columns[:2])
    entries: dict[tuple[Hashable, Hashable], Cell] = {}
    for row in rows:
        source, target, entry = (row[column] for column in columns)
        earlier = entries.setdefault((states[source.text], states[target.text]), entry)
        if earlier is not entry:
            raise entry.error(
                f"the edge from {source.text!r} to {target.text!r} is on line {earlier.line} too; "
                "keep one, or add them up"
            )
    if entries:
        _refuse_false_states(entries)
    return entries


def _refuse_false_states(entries: Edges) -> None:
    """Refuse a second spelling of a state, and a remark or a subtotal that stands for one."""
    if pair := spelling.lookalikes(entries):
        line = next(cell.line for edge, cell in entries.items() if pair[0] in edge)
        raise InvalidModelError(f"line {line}: {spelling.nearly(*pair)}")
    *earlier, (last, cell) = entries.items()
    others = {end for edge, _ in earlier for end in edge}
    if others and others.isdisjoint(last) and _length(last) > _length(others):
        raise cell.error("this row may be a remark or an edge; begin a remark with 'Note:'")
    both = {a for a, _ in entries} & {b for _, b in entries}
    for edge, cell in entries.items():
        for end in edge:
            if end not in both and _STAND_IN.fullmatch(str(end)):
                raise cell.error(
                    f"{end!r} may be a state, or stand for several or for none; "
                    "delete the row, or rename the state"
                )


def _length(states: Iterable[Hashable]) -> int:
    return max(len(str(state).split()) for state in states)
