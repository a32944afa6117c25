"""Expressions in a few integer variables, evaluated quickly at many points."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy import Basic, Symbol

from exactmarkov.algebra.substitution import substitute

Arguments = tuple[Any, ...]

_OPERATIONS: dict[type, Callable[..., Any]] = {
    sp.Add: lambda *xs: sum(xs),
    sp.Mul: lambda *xs: math.prod(xs),
    sp.Min: min,
    sp.Max: max,
    sp.Abs: abs,
    sp.Mod: operator.mod,
    sp.floor: math.floor,
    sp.ceiling: math.ceil,
    sp.Tuple: lambda *xs: xs,
    sp.And: lambda *xs: all(xs),
    sp.Or: lambda *xs: any(xs),
    sp.Not: operator.not_,
    sp.Lt: operator.lt,
    sp.Le: operator.le,
    sp.Gt: operator.gt,
    sp.Ge: operator.ge,
    sp.Eq: operator.eq,
    sp.Ne: operator.ne,
}


def _constant(expr: Basic) -> int | Fraction | float | None:
    if expr.is_Rational:
        return expr.p if expr.q == 1 else Fraction(expr.p, expr.q)
    if expr in (sp.oo, -sp.oo):
        return float(expr)
    return bool(expr) if expr in (sp.true, sp.false) else None


def in_python(expr: Basic, variables: Sequence[Symbol]) -> Callable[[Arguments], Any] | None:
    """Return a function to ints, Fractions, bools or tuples, if the expression needs no more."""
    try:
        return _compiled(expr, variables)
    except KeyError:  # a symbol or a function that Python lacks
        return None


def _compiled(expr: Basic, variables: Sequence[Symbol]) -> Callable[[Arguments], Any]:
    if expr in variables:
        return operator.itemgetter(variables.index(expr))
    if (constant := _constant(expr)) is not None:
        return lambda _: constant
    if expr.is_Pow and expr.exp.is_Integer:
        base, exponent = _compiled(expr.base, variables), int(expr.exp)
        return lambda point: (base(point) if exponent > 0 else Fraction(base(point))) ** exponent
    if isinstance(expr, sp.Piecewise) and expr.args[-1][1] is sp.true:
        pairs = [(_compiled(v, variables), _compiled(c, variables)) for v, c in expr.args]
        return lambda point: next(value(point) for value, holds in pairs if holds(point))
    operation, parts = _OPERATIONS[type(expr)], [_compiled(x, variables) for x in expr.args]
    return lambda point: operation(*[part(point) for part in parts])


def in_sympy(expr: Basic, variables: Sequence[Symbol]) -> Callable[[Arguments], Any]:
    """Return a function to SymPy values, which remembers those it has given."""
    used = [place for place, variable in enumerate(variables) if expr.has(variable)]
    quick = in_python(expr, variables) if isinstance(expr, sp.Expr) else None
    known: dict[Arguments, Any] = {}

    def value(point: Arguments) -> Any:
        key = tuple([point[place] for place in used])
        if key not in known:
            try:
                if quick and all(type(x) is int for x in key):
                    number = quick(point)
                    known[key] = sp.Rational.from_coprime_ints(number.numerator, number.denominator)
                else:
                    values = {variables[p]: sp.sympify(point[p], strict=True) for p in used}
                    known[key] = substitute(expr, values)
            except (ZeroDivisionError, TypeError, AttributeError):
                known[key] = sp.nan
        return known[key]

    return value
