"""Rows that do not sum as they should: by the rounding of floats, or because they are weights."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import sympy as sp
from flint import fmpq
from sympy import Expr

from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.description import where_signed
from exactmarkov.model.domain import Premises
from exactmarkov.model.validation import Weights

_DOUBLE, _SINGLE = fmpq(1, 2**52), fmpq(1, 2**23)  # the gap between floats at 1
_OPERATIONS = 32  # the roundings that may add up in a row, beside one for each entry


class FloatInFull(str):
    """The text of a number that a program wrote with all the digits of a float."""


def _precision(values: Iterable[Any]) -> fmpq:
    """Return the relative error of the coarsest float among some entries, or 0."""
    kinds = set(map(type, values))
    if any(kind.__name__ == "float32" for kind in kinds):
        return _SINGLE
    return (
        _DOUBLE
        if any(issubclass(kind, float | sp.Float | FloatInFull) for kind in kinds)
        else fmpq(0)
    )


def mend_floats(weights: Weights, given: Sequence[dict[int, Any]], discrete: bool) -> None:
    """Let the largest entry of a row take up what the rounding of floats makes it miss its sum by.

    Without a diagonal entry, what is missing may be a small self-loop. So there it must be no
    more than one rounding for each of several entries.
    """
    for i, row in enumerate(weights):
        if not (gap := _precision(given[i].values())) or not (
            i in row or (discrete and len(row) > 1)
        ):
            continue
        if not all(entry.is_Rational for entry in row.values()):
            continue
        entries = {j: fmpq(entry.p, entry.q) for j, entry in row.items()}
        missing = int(discrete) - sum(entries.values(), fmpq(0))
        largest = max(entries, key=entries.__getitem__) if discrete else i
        roundings = len(row) + _OPERATIONS * (gap == _DOUBLE and (i in row or missing < 0))
        if missing and abs(missing) <= roundings * gap * (1 if discrete else abs(entries[i])):
            row[largest] = rational(entries[largest] + missing)


def in_proportion(
    states: Sequence[Hashable], weights: Weights, premises: Premises
) -> tuple[Weights, Premises]:
    """Divide each row by its sum, and leave out the diagonal. A row of zeros is then absorbing."""
    symbolic = {w for row in weights for w in row.values() if not w.is_Rational}
    region = premises.region(symbolic)
    for i, row in enumerate(weights):
        for j, weight in row.items():
            if weight.is_Rational and weight.p >= 0:
                continue
            if weight.is_infinite or (part := where_signed(region, weight, NONNEGATIVE)) is None:
                raise InvalidModelError(
                    f"there is an infinite or negative weight, {text(weight)}, from "
                    f"{mentioned(states[i])} to {mentioned(states[j])}",
                    at=(states[i], states[j]),
                )
            region = part

    def shares(i: int, row: dict[int, Expr]) -> dict[int, Expr]:
        total = sp.Add(*row.values())
        quotients = {j: w / total for j, w in row.items() if j != i and w != 0}
        return {j: x if x.is_Rational else tidy(x, region) for j, x in quotients.items()}

    rows = [shares(i, row) for i, row in enumerate(weights)]
    return rows, Premises.inherited(region) if symbolic else premises
