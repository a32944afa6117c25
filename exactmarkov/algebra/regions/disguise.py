"""Formulas that are 0 for all values of their symbols, although algebra does not show it.

A `Field` takes sin a and cos a as independent, and so does z3, so both would let
sin² a + cos² a - 1 be positive. A value that is certainly not 0 proves that a formula is no such
identity; rewriting proves that it is one. What has neither proof must not decide anything.
"""

from contextlib import suppress
from functools import lru_cache

import sympy as sp
from sympy import Expr, Symbol

from exactmarkov.algebra.certified.balls import ImpreciseError, Valuation, ball
from exactmarkov.algebra.certified.enclosure import refined
from exactmarkov.algebra.field import cancel, is_zero
from exactmarkov.algebra.regions.chart import CHOICES, Chart, generic_values
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.errors import UndecidedError

_CIRCULAR = (sp.sin, sp.cos, sp.tan, sp.sinh, sp.cosh, sp.tanh)
_ANALYTIC = (*_CIRCULAR, sp.exp, sp.log, sp.factorial, sp.gamma)
_BITS = 1_000  # for speed: a value that is still not told from 0 calls for a proof
_MOST_OPERATIONS = 150  # giving up: a longer formula is not rewritten


def is_disguised_zero(expr: Expr, chart: Chart, integers: frozenset[Symbol]) -> bool | None:
    """Say whether a transcendental formula vanishes all over a chart; None if it only seems to.

    Examples
    --------
    >>> from sympy.abc import a
    >>> is_disguised_zero(sp.sin(2*a) - 2*sp.sin(a)*sp.cos(a), Chart(), frozenset())
    True
    """
    calls = expr.atoms(sp.Function)
    powers = [power for power in expr.atoms(sp.Pow) if not power.exp.is_Rational]
    if expr.is_number or not (calls or powers) or expr.has(sp.Sum, sp.Product, sp.RootSum):
        return False
    if expr.has(sp.Mod) and expr.has(sp.floor, sp.ceiling):
        return is_zero(expr.rewrite(sp.floor))
    if not all(isinstance(call, _ANALYTIC) for call in calls):
        return False
    image = expr.xreplace({s: x for s, x in chart.images.items() if s not in integers})
    positive = frozenset(s for s in image.free_symbols if chart.ranges.get(s) == POSITIVE)
    return _vanishes(image, integers & image.free_symbols, positive)


@lru_cache(maxsize=5_000)
def _vanishes(expr: Expr, integers: frozenset[Symbol], positive: frozenset[Symbol]) -> bool | None:
    symbols, suspect = expr.free_symbols, False
    for choice in range(CHOICES):
        with suppress(ZeroDivisionError):
            if _is_nonzero_at(expr, generic_values(symbols, integers, choice)):
                return False
            suspect = True
    known = {
        s: sp.Dummy(real=True, positive=s in positive or None, integer=s in integers or None)
        for s in symbols
    }
    return suspect and (is_zero_by_exp(expr.xreplace(known)) or None)


def _is_nonzero_at(expr: Expr, point: Valuation) -> bool:
    """Return True only if the value is not 0; raise ZeroDivisionError if it is no real number."""

    def attempt() -> bool | None:
        value = ball(expr, point)
        if not value.is_finite():
            raise ImpreciseError
        if not value.imag.contains(0):
            raise ZeroDivisionError
        return None if value.contains(0) else True

    try:
        return refined(attempt, most=_BITS)
    except UndecidedError:
        return False


def is_zero_by_exp(expr: Expr) -> bool:
    """Try to prove a zero with logarithms taken apart and circular functions written by exp."""
    if sp.count_ops(expr) > _MOST_OPERATIONS:
        return False
    expr = expr.replace(sp.log, lambda x: sp.expand_log(sp.log(sp.factor(x)), factor=True))
    top = sp.numer(sp.together(expr.rewrite(_CIRCULAR, sp.exp)))
    joined = sp.powsimp(sp.expand(top)).replace(sp.exp, lambda x: sp.exp(cancel(x)))
    return is_zero(sp.expand(joined))
