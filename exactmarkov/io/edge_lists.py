"""The model that a written list of edges makes."""

import re
from collections.abc import Hashable
from decimal import Decimal

from exactmarkov.errors import InvalidModelError, Remedy, TooLargeError
from exactmarkov.io import kinds
from exactmarkov.io.contents import Hints
from exactmarkov.io.tables.captions import refuse_scale
from exactmarkov.io.tables.cells import Cell, Edges, located
from exactmarkov.io.tables.edges import EdgeList
from exactmarkov.model.finite import Finite
from exactmarkov.model.tables import EDGES_HAVE_NO_COLUMNS, from_table
from exactmarkov.model.validation import NORMALIZE
from exactmarkov.syntax.parser import parse

_DECIMAL = re.compile(r"\(?(\d{0,3}\.?\d{1,20}(?:[eE]-\d\d?)?)\)?\s*(%?)")
_ROUNDED_PLACES = 2  # tenths are taken to be exact
_MOST_LOST = 3  # units in the last place; rounding errors mostly cancel


def _refuse_rounded(entries: Edges) -> None:
    """Refuse decimals that leave a self-loop no larger than what rounding them could lose."""
    rows: dict[Hashable, list[Cell]] = {}
    for (a, _), cell in entries.items():
        if (a, a) not in entries:
            rows.setdefault(a, []).append(cell)
    for state, cells in rows.items():
        written = [_DECIMAL.fullmatch(cell.text) for cell in cells]
        values = [Decimal(m[1]).scaleb(-2 if m[2] else 0) for m in written if m]
        places = sorted((-int(value.as_tuple().exponent) for value in values), reverse=True)
        # A spreadsheet drops a final zero, so the entries need not all show the same places.
        if len(values) == len(cells) > 1 and places[1] >= max(places[0] - 1, _ROUNDED_PLACES):
            lost = (1 - sum(values, Decimal())).scaleb(places[0])
            if 0 < lost <= min(len(values) / 2, _MOST_LOST):
                raise InvalidModelError(
                    f"{cells[-1].place}: the probabilities of leaving state {state!r} sum to "
                    f"{sum(values)}; the rest may be a self-loop, or lost in rounding. "
                    "Write the self-loop too, or ",
                    NORMALIZE,
                )


def _in_per_cent(cell: Cell) -> Cell:
    if "%" in cell.text:
        return cell
    try:
        parse(cell.text)  # in brackets, a number with a remark would pass for a formula
    except InvalidModelError as error:
        raise cell.error(str(error)) from None
    return cell._replace(text=f"({cell.text})%")


def _is_chain(edges: EdgeList, hints: Hints) -> bool:
    if edges.counts and not hints.normalize:
        raise InvalidModelError(
            f"{edges.counts.place}: {edges.counts.text!r} may be the entries, or what they must be "
            "worked out from; head them probability or rate, or for counts ",
            NORMALIZE,
        )
    if (discrete := kinds.is_chain(hints.kind, "chain" if edges.counts else edges.kind)) is None:
        raise InvalidModelError(
            "the edges may have probabilities or rates; head the columns from, to, and "
            "probability or rate, or ",
            Remedy("give the kind as chain or process", "add --kind chain or --kind process"),
        )
    return discrete


def edges_model(edges: EdgeList, hints: Hints) -> Finite:
    """Build a model, with its states in order of first mention."""
    discrete = _is_chain(edges, hints)
    if hints.columns:
        raise InvalidModelError(*EDGES_HAVE_NO_COLUMNS)
    entries = {
        edge: _in_per_cent(cell) if edges.per_cent else cell for edge, cell in edges.entries.items()
    }
    is_scale_free = discrete and hints.normalize
    if not is_scale_free:
        refuse_scale(edges.beside, entries)
    given = {edge: cell.text for edge, cell in entries.items()}
    try:
        model = from_table(
            given, hints.states, False, discrete, list(hints.assume), hints.normalize
        )
    except (InvalidModelError, TooLargeError) as error:
        lines = {a: cell.line for (a, _), cell in reversed(list(entries.items()))}
        raise located(error, entries, lines) from None
    if discrete and not is_scale_free:
        _refuse_rounded(entries)
    return model
