"""Sets of signs, and the conditions that they stand for."""

from collections.abc import Iterable

import sympy as sp
from sympy import Expr
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.names import STATE_NAMES

Signs = frozenset[int]
NEGATIVE, ZERO, POSITIVE = frozenset({-1}), frozenset({0}), frozenset({1})
NONNEGATIVE, NONPOSITIVE, NONZERO = ZERO | POSITIVE, ZERO | NEGATIVE, NEGATIVE | POSITIVE
ANY = NONZERO | ZERO

#: An expression and the signs that it may have.
Fact = tuple[Expr, Signs]
#: Facts that hold together.
Cube = tuple[Fact, ...]

RELATIONS = {
    NEGATIVE: sp.Lt,
    NONPOSITIVE: sp.Le,
    ZERO: sp.Eq,
    NONZERO: sp.Ne,
    NONNEGATIVE: sp.Ge,
    POSITIVE: sp.Gt,
}
SIGNS = {relation: signs for signs, relation in RELATIONS.items()}


def flipped(signs: Signs, by: int = -1) -> Signs:
    """Return the signs after multiplying by a number of sign `by`."""
    return frozenset(sign * by for sign in signs)


def one_by_one(signs: Signs) -> list[Signs]:
    """Return a set for each sign, the least first."""
    return [frozenset({sign}) for sign in sorted(signs)]


def product(factors: Iterable[tuple[Signs, int]], sign: int = 1) -> Signs:
    """Return the signs of a product of powers times a constant, where it has a value."""
    result = frozenset({sign})
    for signs, power in factors:
        result = frozenset(a * b ** abs(power) for a in result for b in signs if b or power > 0)
    return result


def goes_left(side: Expr, other: Expr) -> bool:
    """Say whether one side of a comparison reads better on the left than the other."""

    def rank(expr: Expr) -> tuple[object, ...]:
        first = min((symbol.name for symbol in expr.free_symbols), default="")
        return expr.is_number, len(sp.Add.make_args(expr)), first not in STATE_NAMES, first

    return rank(side) < rank(other)


def relation(fact: Fact) -> Boolean:
    """Write a fact as a textbook would: `2p - 1 < 0` as p < 1/2, and `2μ - λ > 0` as λ < 2μ."""
    expr, signs = fact
    offset, atom = expr.as_coeff_Add()
    whole = all(symbol.is_Dummy or symbol.is_integer for symbol in atom.free_symbols)
    if isinstance(atom, sp.Mod) and atom.args[0].is_Symbol and atom.args[1].is_Integer and whole:
        remainders = [r for r in range(atom.args[1]) if sp.sign(r + offset) in signs]
        if len(remainders) == 1:
            return sp.Eq(atom, remainders[0])
    terms = sp.Add.make_args(expr)
    right = -sp.Add(*(term for term in terms if term.could_extract_minus_sign()))
    left = expr + right

    if goes_left(right, left):
        left, right, signs = right, left, flipped(signs)
    if right.is_number:
        scale, left = left.as_content_primitive()
        right /= scale
    left, right = (sp.factor_terms(s) if len(s.free_symbols) > 1 else s for s in (left, right))
    return RELATIONS[signs](left, right)
