"""Series whose term is a sum over the roots x of a polynomial, of x^K times a polynomial in K."""

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp
from sympy import Expr, Symbol

from exactmarkov.algebra.field import cancel, coefficients_in
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.counting import count_inside
from exactmarkov.algebra.roots.implicit import RootSum
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.textbook import tidy


class OverRoots(NamedTuple):
    """The sum of weight·x^(step·K) over the roots x of a polynomial, all with 0 < |x| < 1."""

    poly: Expr
    x: Symbol
    weight: Expr
    step: Expr

    def total(self, summed: Callable[[Expr, Region], Expr], region: Region) -> Expr:
        """Sum the series of one root, and then over the roots.

        That is done as if 0 < x < 1. Its result is an identity of rational functions of x and its
        powers, with poles only where x^step is 0 or 1, so it holds at the roots too.
        """
        x = sp.Dummy("x")
        inside = region.declare([x]).meet(1 - x, POSITIVE) or region
        factor, moving = self.weight.as_independent(K, as_Add=False)
        one = summed(moving.xreplace({self.x: x}) * x ** (self.step * K), inside)
        summand = tidy(factor.xreplace({self.x: x}) * one, inside).xreplace({x: self.x})
        constant, body = summand.as_independent(self.x, as_Add=False)
        return constant * RootSum(self.poly, sp.Lambda(self.x, body), self.x)


def over_roots(term: Expr, region: Region) -> OverRoots | None:
    """Take a term apart, if it is of that form; its series then converges."""
    nodes = [node for node in sp.Mul.make_args(term) if isinstance(node, RootSum) and node.has(K)]
    if len(nodes) != 1:
        return None
    (node,) = nodes
    (x,) = node.fun.variables
    weight = cancel(term / node * node.fun.expr)
    step = sp.Add(*(p.exp.coeff(K) for p in weight.atoms(sp.Pow) if p.base == x))
    weight, poly = cancel(weight / x ** (step * K)), node.poly.as_expr(x)
    parts = coefficients_in(poly, x) or []
    if not (step.is_Integer and step > 0) or coefficients_in(weight, K) is None:
        return None
    if region.vanishes(parts[0]) or count_inside(parts, region) < len(parts) - 1:
        return None
    return OverRoots(poly, x, weight, step)
