"""What the header of an edge list says of each column."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from exactmarkov.io import kinds
from exactmarkov.io.tables.cells import Cell, Row

_HEADINGS = {
    "from": {"from", "source", "src", "origin", "start", "current"},
    "to": {"to", "target", "dst", "dest", "destination", "end", "next"},
    "chain": {"probability", "probabilities", "prob", "chance"},
    "process": {"rate", "rates", "intensity"},
    "value": {"weight", "value"},
}
_DERIVED = re.compile(r"(?<![a-z])(log|ln|logit|cum|cumulative|inverse)(?![a-z])|^1 ?[/-]", re.I)
_OTHER_QUANTITY = re.compile(
    r"(?<![a-z])(mean|time|duration|mtt[fr]|mtbf|count|odds|cost|distance|"
    r"(?<!per )(?<!/)(second|minute|hour|day|week|month|year)(?=s))s?(?![a-z])",
    re.IGNORECASE,
)


class Columns(NamedTuple):
    """Where an edge list has its ends and its entries."""

    source: int
    target: int
    entry: int


def role(cell: Cell) -> str | None:
    """Return what a heading names: "from", "to", a kind of model, "value", or nothing."""
    bare = re.sub(r"[(\[].*", "", cell.text)  # without its unit
    words = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", bare).lower()))
    roles = [role for role, names in _HEADINGS.items() if words & names]
    return roles[0] if len(roles) == 1 else None


def is_count(heading: Cell) -> bool:
    """Say whether a heading is that of the number of times that each move was seen."""
    return bool(re.fullmatch(r"counts?|freq|frequency|n|number", heading.text, re.IGNORECASE))


def ends(header: Row) -> tuple[int, int] | None:
    """Return the columns "from" and "to", if a row has one of each and a third."""
    roles = {column: role(cell) for column, cell in header.items()}
    sources, targets = ([c for c in roles if roles[c] == end] for end in ("from", "to"))
    found = len(header) > 2 and len(sources) == len(targets) == 1
    return (sources[0], targets[0]) if found else None


def entry_column(header: Row, taken: Sequence[int]) -> int:
    """Return the column that holds the probabilities, the rates or the counts."""
    roles = {column: role(cell) for column, cell in header.items() if column not in taken}
    named = [column for column in roles if roles[column] in kinds.KINDS]
    columns = named or [column for column in roles if roles[column]] or list(roles)
    if len(columns) > 1:
        raise header[columns[1]].error(
            "several columns could hold the entries; head exactly one probability or rate"
        )
    for cell in header.values():
        if re.fullmatch(r"reverse|back(ward)?", cell.text, re.IGNORECASE):
            raise cell.error("this column may hold the moves back; give each a row, or rename it")
    heading = header[columns[0]]
    is_other = not named and _OTHER_QUANTITY.search(heading.text) and not is_count(heading)
    if _DERIVED.search(heading.text) or is_other:
        raise heading.error(
            f"{heading.text!r} may be the entries, or what they must be worked out from; "
            "give the entries themselves, headed probability or rate"
        )
    return columns[0]
