"""Where the formulas of a result mean anything, as conditions that numbers can be put into."""

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.regions.conditions import whole_number
from exactmarkov.results.entries import Entries, Indexed
from exactmarkov.results.generated import Generated
from exactmarkov.results.product import Product


def any_state(entries: Entries) -> tuple[tuple[Symbol, ...], Boolean]:
    """Return a new symbol for each coordinate of a state, and what makes them one."""
    if isinstance(entries, Generated):
        state = tuple(sp.Dummy(old.name) for old in entries.rules.coordinates)
        inside = [
            entries.rules.where.xreplace(dict(zip(entries.rules.coordinates, state, strict=True)))
        ]
    else:
        assert isinstance(entries, Indexed | Product)
        ranges = entries.marginals if isinstance(entries, Product) else (entries,)
        state = tuple(sp.Dummy("j") for _ in ranges)
        inside = [
            _between(j, x.formula.first, x.formula.last) for j, x in zip(state, ranges, strict=True)
        ]
    return state, sp.And(*inside, *map(whole_number, state))


def _between(value: Expr, first: Expr, last: Expr) -> Boolean:
    return (value >= first) & (S.true if last is S.Infinity else value <= last)
