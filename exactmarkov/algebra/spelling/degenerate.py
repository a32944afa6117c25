"""What is left of a general formula at special values: 0^n, √(f²), a root with a closed form."""

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.atoms import has_no_value, outermost
from exactmarkov.algebra.field import factored
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.fixed_point import FixedPoint, fixed_point


def zero_powers_apart(expr: Expr) -> Expr:
    """Write 0^n, which is left of (λt)^n at t = 0, as its two cases."""
    zeros = (p for p in expr.atoms(sp.Pow) if p.base == 0 and p.free_symbols <= expr.free_symbols)
    return expr.xreplace({p: sp.Piecewise((1, sp.Eq(p.exp, 0)), (0, True)) for p in zeros})


def bessel_at_zero(expr: Expr, region: Region) -> Expr:
    """I_k(0) is 1 for k = 0 and 0 for other integers, so a sum of them has few terms."""
    zeros = [x for x in expr.atoms(sp.besseli) if x.argument == 0]
    changes = {x: sp.KroneckerDelta(x.order, 0) for x in zeros if region.is_integer(x.order)}
    for total in expr.atoms(sp.Sum) if zeros else ():
        index, first, last, term = outermost(total)
        own = [x for x in zeros if term.has(x) and (x.order - index).is_Integer]
        if own and term.xreplace(dict.fromkeys(own, S.Zero)) == 0:
            ends = {index - x.order for x in own}
            inside = (k for k in ends if region.at_most(first, k) and region.at_most(k, last))
            changes[total] = sp.Add(*(term.xreplace({index: k}) for k in inside))
    return expr.xreplace(changes)


def worked_out(expr: Expr, region: Region) -> Expr:
    """Return a formula's branch without such remnants, or NaN. It may split the region."""
    expr = region.resolve(zero_powers_apart(bessel_at_zero(region.resolve(expr), region)))
    changes = {root: fixed_point(root.args[0], region) for root in expr.atoms(FixedPoint)}
    for power in sp.ordered(p for p in expr.atoms(sp.Pow) if (2 * p.exp).is_odd):
        if power.free_symbols and power.free_symbols <= set(region.symbols):
            changes[power] = _without_squares(power, region)
    expr = expr.xreplace(changes)
    return S.NaN if has_no_value(region.reduce(expr)) else expr


def _without_squares(power: Expr, region: Region) -> Expr:
    """Write √(f²g) as |f|·√g, if f is a sum."""
    base = region.reduce(power.base)
    squares = {f: n // 2 for f, n in factored(base)[1].items() if f.is_Add and n > 1}
    if not squares:
        return power
    outside = sp.Mul(*((region.sign(f) * f) ** n for f, n in squares.items()))
    rest = sp.factor(base / sp.Mul(*(f ** (2 * n) for f, n in squares.items())))
    return outside ** (2 * power.exp) * rest**power.exp
