"""The size of a sum of exponentials, whose largest term gives it its sign from some time on."""

from functools import cmp_to_key

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.certified.enclosure import sign_of_number
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE

_MOST_EXCEPTIONS = 4  # for display: early steps that are given values of their own


def magnitude(expr: Expr, region: Region) -> Expr:
    """Return |expr|, with bars only around what has no known sign.

    Examples
    --------
    >>> n = sp.Symbol("n")
    >>> magnitude(2**n - 3**n, Region().declare([n], NONNEGATIVE, integer=True))
    -2**n + 3**n
    """
    if expr.is_Piecewise:
        return sp.Piecewise(*((magnitude(value, region), when) for value, when in expr.args))
    if expr.is_Mul:
        return sp.Mul(*(magnitude(factor, region) for factor in expr.args))
    if (sign := region.known_sign(expr)) is not None:
        return sign * expr
    if expr.is_Pow and region.is_integer(expr.exp):
        return magnitude(expr.base, region) ** expr.exp
    dominated = _dominated(expr, region) if len(expr.free_symbols) == 1 else None
    return sp.Abs(expr, evaluate=False) if dominated is None else dominated


def _exponentials(expr: Expr, time: Symbol) -> dict[Expr, Expr] | None:
    """Write an expression as Σ c·r^time with real numbers c and r, and return each c by its r."""
    hidden = {p: sp.Dummy() for p in expr.atoms(sp.Pow, sp.exp) if p.exp.has(time)}
    shown = {dummy: power for power, dummy in hidden.items()}
    found: dict[Expr, Expr] = {}
    for term in sp.Add.make_args(sp.expand_mul(expr.xreplace(hidden))):
        constant, moving = term.as_independent(time, *shown, as_Add=False)
        rate = S.One
        for factor in sp.Mul.make_args(moving.xreplace(shown)):
            base, exponent = factor.as_base_exp()
            if base.has(time) or base == 0 or (slope := exponent.diff(time)).has(time):
                return None
            constant, rate = constant * factor.xreplace({time: S.Zero}), rate * base**slope
        found[rate] = found.get(rate, S.Zero) + constant
    return found if all((r * c).is_real and r.is_real for r, c in found.items()) else None


def _size(number: Expr) -> Expr:
    return sign_of_number(number) * number


def _dominated(expr: Expr, region: Region) -> Expr | None:
    """Find a time from which the fastest term outweighs all that may have the other sign."""
    (time,) = expr.free_symbols
    terms = _exponentials(expr, time)
    if not terms or not region.plain_signs(time) <= NONNEGATIVE:
        return None
    sign = sign_of_number
    top = max(terms, key=cmp_to_key(lambda r, other: sign(_size(r) - _size(other))))
    lead, turn = sign(terms[top]), sign(top)
    if not lead:
        return None
    against = {r: c for r, c in terms.items() if (sign(r), sign(c)) != (turn, lead)}
    for first in range(_MOST_EXCEPTIONS + 1 if region.is_integer(time) else 1):
        rest = sp.Add(*(_size(c * r**first) for r, c in against.items()))
        if sign(_size(terms[top] * top**first) - rest) >= 0:
            early = [(_size(sp.expand(expr.subs(time, n))), sp.Eq(time, n)) for n in range(first)]
            later = sp.Add(*(lead * c * (turn * r) ** time for r, c in terms.items()))
            return sp.Piecewise(*early, (later, True))
    return None
