"""What a table of counts has beside its states, and normalizing would silently take for one."""

import re
from collections.abc import Container, Hashable, Sequence

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.printing import label, mentioned
from exactmarkov.errors import InvalidModelError, Remedy
from exactmarkov.model.validation import Weights

_TOTAL = re.compile(r"all|(grand )?totals?|sum|Σ", re.IGNORECASE)
_OTHER = re.compile(r"count|freq(uency)?|overall|average|mean|base|check", re.IGNORECASE)
_SLACK = sp.Rational(1, 100)  # by which rounded shares may miss their whole


def _row_sums(rows: Weights, columns: Container[int]) -> list[Expr]:
    return [sp.Add(*(x for j, x in row.items() if j in columns)) for row in rows]


def _column_sums(rows: Weights) -> dict[int, Expr]:
    sums: dict[int, Expr] = {}
    for row in rows:
        for j, x in row.items():
            sums[j] = sums.get(j, 0) + x
    return {j: x for j, x in sums.items() if x != 0}


def _miss(sums: Sequence[Expr]) -> Expr:
    """Return the largest share by which some sums miss 1, or else 100."""
    if not sums or not all(x.is_Rational for x in sums):
        return sp.oo
    return min(max(abs(x / whole - 1) for x in sums) for whole in (1, 100))


def _is_beside_shares(rows: Weights, last: int) -> bool:
    """Say whether the rows sum to 1 or to 100 better without their last column than with it."""
    without = _miss(_row_sums(rows, range(last)))
    return bool(without <= _SLACK and without < _miss(_row_sums(rows, range(last + 1))))


def without_margins(states: list[Hashable], weights: Weights) -> tuple[list[Hashable], Weights]:
    """Drop a last row and column that are named as totals, and are. Refuse what only may be."""
    last, name = len(states) - 1, label(states[-1])
    rows, bottom = [row for row in weights[:-1] if any(row.values())], _column_sums(weights[-1:])
    if not rows:
        return states, weights
    has_totals = _row_sums(rows, range(last)) == _row_sums(rows, [last])
    if has_totals and _TOTAL.fullmatch(name) and bottom in ({}, _column_sums(rows)):
        return states[:-1], [{j: x for j, x in row.items() if j < last} for row in weights[:-1]]
    if bottom:
        is_doubtful = has_totals and bottom == _column_sums(rows)
    else:
        is_doubtful = has_totals or _is_beside_shares(rows, last)
    if (is_doubtful and len(rows) > 1) or _TOTAL.fullmatch(name) or _OTHER.fullmatch(name):
        raise InvalidModelError(
            f"{mentioned(states[-1])} may be a state, or hold the totals or the sizes of the rows; "
            "leave it out, or divide the rows by their sums yourself"
        )
    return states, weights


def refuse_columns(weights: Weights, the_other_way: Remedy) -> None:
    """Refuse shares whose columns are whole, and whose rows are not."""
    columns = list(_column_sums(weights).values())
    rows = [x for x in _row_sums(weights, range(len(weights))) if x != 0]
    is_full = 1 < len(columns) == len(rows) and any(
        x not in (0, 1) for row in weights for x in row.values()
    )
    if is_full and _miss(columns) <= _SLACK / 5 and _miss(rows) > 2 * _SLACK:
        raise InvalidModelError(
            "the entries into each state sum to 1 or 100, and those out of it do not; ",
            the_other_way,
            ", or divide the rows by their sums yourself",
        )
