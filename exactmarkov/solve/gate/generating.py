"""Equations in generating functions, put to the test at one point of the parameters."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from math import prod

import sympy as sp
from flint import acb_poly, arb, fmpq
from sympy import Expr

from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.certified.balls import Valuation, Value
from exactmarkov.algebra.names import K
from exactmarkov.results.entries import Z
from exactmarkov.results.samples import number_at
from exactmarkov.solve.equations import FixedPoint, GivenTotal
from exactmarkov.solve.gate.residuals import NO_VALUE, ByState, agree
from exactmarkov.solve.gate.specimen import is_negative

# Speed: the most terms of a generating function, iterations of it, and customers.
_TERMS, _ITERATIONS, _CUSTOMERS = 24, 24, 200
_JUST_BELOW = fmpq(7, 8)  # the share of a root at which a smaller root is looked for


def _function(pgf: Expr, point: Valuation) -> Callable[[Value], Value]:
    """Return G on [0, 1]. The terms of a series from z^m on add at most their mass times z^m."""
    if not isinstance(pgf, sp.Sum):
        return lambda z: number_at(pgf, {**point, Z: z})
    masses = [number_at(pgf.function, {**point, Z: fmpq(1), K: fmpq(k)}) for k in range(_TERMS)]
    series = acb_poly([*masses, (1 - sum(masses)) * arb(0).union(1)])
    return series.__call__


def least_root(equation: FixedPoint, point: Valuation, answer: Value) -> Iterator[str]:
    """Test G(z) = z. Below the least root G(z) > z, and by convexity G(z) < z between two roots."""
    function = _function(equation.pgf, point)
    if equation.iterations is not None:
        if (count := int(number_at(equation.iterations, point))) <= _ITERATIONS:
            value = fmpq(0)
            for _ in range(count):
                value = function(value)
            if not agree(answer, value):
                yield "the recursion over the generations"
        return
    with suppress(*NO_VALUE):
        if not agree(function(answer), answer):
            yield "the equation z = G(z)"
    below = answer * _JUST_BELOW
    if is_negative(function(below) - below):
        yield "the condition that it is the least root"


def given_total(equation: GivenTotal, point: Valuation, x: ByState) -> Iterator[str]:
    """Test the first and the last values against the coefficients of Π Σ (load·z)^k."""
    total = balls.whole(number_at(equation.total, point))
    if total is None or total > _CUSTOMERS:
        return
    loads = [number_at(load, point) for load in equation.loads]
    series = [acb_poly([load**k for k in range(total + 1)]) for load in loads]
    own = series.pop(equation.node)
    others = prod(series, start=acb_poly([1]))
    for k in sorted({0, min(1, total), total}):
        if not agree(x((k,)), own[k] * others[total - k] / (own * others)[total]):
            yield "the product form"
