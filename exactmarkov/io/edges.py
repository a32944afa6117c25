"""Edge lists: a row for each transition, under a header such as from, to, rate."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from exactmarkov.errors import InvalidModelError, TooLargeError
from exactmarkov.io import kinds
from exactmarkov.io.cells import Cell, Edges, Row, first, located
from exactmarkov.io.contents import Hints, Model, label
from exactmarkov.io.layout import (
    ASIDE,
    ROWS_ABOVE,
    is_remark,
    is_word,
    refuse_entries,
    unheaded,
    without_units,
)

_HEADINGS = {
    "from": {"from", "source", "src", "origin", "start", "current"},
    "to": {"to", "target", "dst", "dest", "destination", "end", "next"},
    "chain": {"probability", "probabilities", "prob", "chance"},
    "process": {"rate", "rates", "intensity"},
    "value": {"weight", "value"},
}
_CASE_MATTERS = 2  # in labels up to this long, such as the genotypes AA, Aa and aa


class EdgeList(NamedTuple):
    """The entries of the edges, the kind that the header names, and the rows above it."""

    entries: Edges
    kind: str | None = None
    above: Sequence[Row] = ()


def _role(cell: Cell) -> str | None:
    bare = re.sub(r"[(\[].*", "", cell.text)  # without its unit
    words = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", bare).lower()))
    roles = [role for role, names in _HEADINGS.items() if words & names]
    return roles[0] if len(roles) == 1 else None


def find_edges(rows: Sequence[Row]) -> EdgeList | None:
    """Find an edge list by its header, or by its two columns of names; None if there is none."""
    for at, header in enumerate(rows[:ROWS_ABOVE]):
        roles = {column: _role(cell) for column, cell in header.items()}
        ends = [[c for c, role in roles.items() if role == end] for end in ("from", "to")]
        body = [row for row in rows[at + 1 :] if _texts(row) != _texts(header)]
        if len(header) < 3 or list(map(len, ends)) != [1, 1] or _heads_matrix(header, body):
            continue
        others = [column for column in header if [column] not in ends]
        named = [column for column in others if roles[column] in kinds.KINDS]
        values = named or [column for column in others if roles[column]] or others
        if len(values) > 1:
            raise header[values[1]].error(
                "several columns could hold the entries; head exactly one probability or rate"
            )
        refuse_entries(rows[:at])
        entries = _entries(body, (ends[0][0], ends[1][0], values[0]), set(header))
        if "%" in header[values[0]].text:
            entries = {e: c._replace(text=c.text.rstrip("%") + "%") for e, c in entries.items()}
        return EdgeList(entries, roles[values[0]] if named else None, rows[:at])
    if all(
        list(row) == [0, 1, 2] and is_word(row[0].text) and is_word(row[1].text) for row in rows
    ):
        repeated = {row[0].text for row in rows} & {row[1].text for row in rows}
        if len(repeated) > 1 and not repeated & {row[2].text for row in rows}:
            return EdgeList(_entries(rows, (0, 1, 2), {0, 1, 2}))
    return None


def _texts(row: Row) -> list[str]:
    return [cell.text for cell in row.values()]


def _heads_matrix(header: Row, body: Sequence[Row]) -> bool:
    """Say whether words such as start and end are states, because they label rows too."""
    return set(_texts(header)[1:]) <= {first(row).text for row in body}


def _state(cell: Cell, spellings: dict[str, Cell]) -> Hashable:
    """Read a state. Sunny and SUNNY are the sunny that came first; AaBb and aaBb are in doubt."""
    other = spellings.setdefault(cell.text.casefold().rstrip("."), cell)
    if other.text == cell.text or len(cell.text) <= _CASE_MATTERS:
        return label(cell.text)
    word = cell.text.lower()
    if {cell.text, other.text} <= {word, word.upper(), word.capitalize(), word.title()}:
        return label(other.text)
    raise cell.error(
        f"{cell.text!r} is nearly {other.text!r} ({other.place}); "
        "spell them alike, or rename one if they are two states"
    )


def _entries(body: Sequence[Row], columns: Sequence[int], headed: set[int]) -> Edges:
    entries: dict[tuple[Hashable, Hashable], Cell] = {}
    spellings: dict[str, Cell] = {}
    for row in without_units(body, columns[0]):
        if columns[1] not in row and ASIDE.fullmatch(first(row).text):
            continue
        if is_remark(row) and row is body[-1] and " " in first(row).text:
            continue
        if stray := row.keys() - headed:
            raise unheaded(row[min(stray)])
        for column, what in zip(columns, ("from", "to", "probability or rate"), strict=True):
            if column not in row:
                raise Cell("", first(row).line, column).error(f"the edge has no {what!r}")
        source, target, entry = (row[column] for column in columns)
        earlier = entries.setdefault((_state(source, spellings), _state(target, spellings)), entry)
        if earlier is not entry:
            raise entry.error(
                f"the edge from {source.text!r} to {target.text!r} is on line {earlier.line} too; "
                "keep one, or add them up"
            )
    return entries


def edges_model(edges: EdgeList, hints: Hints) -> Model:
    """Build a model, with its states in order of first mention."""
    if (kind := kinds.stated(hints.kind, edges.kind)) is None:
        raise InvalidModelError(
            "the edges may have probabilities or rates; head the columns from, to, and "
            "probability or rate, or give the kind as chain or process"
        )
    try:
        written = {edge: cell.text for edge, cell in edges.entries.items()}
        return kind(written, columns=hints.columns, assume=list(hints.assume))
    except (InvalidModelError, TooLargeError) as error:
        lines = {a: cell.line for (a, _), cell in reversed(list(edges.entries.items()))}
        raise located(error, edges.entries, lines) from None
