"""Power series that have no closed form, replaced near a point by their Taylor polynomials."""

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.field import cancel, coefficients_in
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.substitution import has_infinite_value
from exactmarkov.series import accumulate
from exactmarkov.series.sequence import Seq
from exactmarkov.series.terms import at, unbound


def near(function: Expr, z: Symbol, point: Expr, order: int, region: Region) -> Expr | None:
    """Cut each Σ a_k·z^(k + c) in a function to its Taylor polynomial of an order.

    Return None if a coefficient is infinite. At z = 1 they are made of the moments Σ kⁿ·a_k.

    Examples
    --------
    >>> from sympy.abc import k, z
    >>> near(sp.Sum(z**k / 2**k, (k, 1, sp.oo)), z, S.One, 1, Region())
    2*z - 1
    """
    changes = {}
    for series in sp.ordered(node for node in function.atoms(sp.Sum) if node.has(z)):
        term, first, _ = unbound(series)
        exponent = cancel(z * term.diff(z) / term)
        weight, polynomial = term.xreplace({z: S.One}), S.Zero
        for n in range(order + 1):
            value = _coefficient(weight, exponent, first, point, n, region)
            if has_infinite_value(value):
                return None
            polynomial += value * (z - point) ** n
        changes[series] = polynomial
    return function.xreplace(changes)


def _coefficient(
    weight: Expr, exponent: Expr, first: Expr, point: Expr, n: int, region: Region
) -> Expr:
    """Return Σ weight·C(exponent, n)·point^(exponent - n), with one sum for each power of K."""
    if point == 0:
        index = n - at(exponent, 0)
        return at(weight, index) if region.at_most(first, index) else S.Zero
    choices = coefficients_in(sp.expand_func(sp.binomial(exponent, n)), K) or []
    total = S.Zero
    for power, share in enumerate(choices):
        terms = Seq.single(K**power * weight * point ** (exponent - n), first, S.Infinity)
        if has_infinite_value(moment := accumulate.total(terms, region)):
            return moment
        total += share * moment
    return total
