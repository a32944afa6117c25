"""Two cases that differ only in the sign of a factor, as one formula with its absolute value."""

from itertools import combinations

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import is_zero
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE, NONPOSITIVE
from exactmarkov.algebra.spelling.piecewise import agrees, piecewise


def with_absolute_values(expr: Expr, region: Region) -> Expr:
    """Join the opposite branches of an answer in a whole number.

    Examples
    --------
    >>> from sympy.abc import j, n
    >>> from exactmarkov.algebra.signs import ANY
    >>> region = Region().declare([n]).declare([j], ANY, integer=True)
    >>> with_absolute_values(sp.Piecewise((j/n, j > 0), (-j/n, True)), region)
    Abs(j)/n
    """
    branches = [value for value, _ in expr.args] if expr.is_Piecewise else []
    for one, other in combinations(branches, 2):
        if not (one.free_symbols & region.integers and one.free_symbols == other.free_symbols):
            continue
        if not is_zero(one + other, region):
            continue
        cases = region.cases(lambda part: part.resolve(expr))
        value = min(one, other, key=sp.count_ops)
        for factor in filter(region.is_integer, sp.Mul.make_args(value)):
            joined = [Case(r, _joined(value, factor, own, r)) for r, own in cases]
            if not {one, other} & {own for _, own in joined}:
                return piecewise(region, joined)
    return expr


def _joined(value: Expr, factor: Expr, own: Expr, region: Region) -> Expr:
    """Return the value with |factor| in it, if that is a region's own value."""
    for side, signs in ((1, NONNEGATIVE), (-1, NONPOSITIVE)):
        if own is not S.NaN and region.always(factor, signs) and agrees(side * value, own, region):
            return sp.Abs(factor) * (value / factor)
    return own
