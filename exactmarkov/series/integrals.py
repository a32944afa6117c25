"""Sums and integrals from 0 of polynomials times exponentials."""

from __future__ import annotations

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.field import coefficients_in
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import NoClosedFormError
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import split


def accumulated(expr: Expr, x: Symbol, end: Expr, discrete: bool, region: Region) -> Expr:
    """Return the sum of a formula over 0 ≤ x < end, or its integral from 0 to the end.

    Examples
    --------
    >>> from sympy.abc import t, x
    >>> accumulated(x*sp.exp(-x), x, t, False, Region().declare([t]))
    (-t - 1)*exp(-t) + 1
    """
    if discrete:
        return accumulate.total(split(expr.xreplace({x: K}), S.Zero, end - 1, region), region)
    by_rate: dict[Expr, Expr] = {}
    hidden = {power: sp.Dummy() for power in expr.atoms(sp.exp)}
    shown = {dummy: power for power, dummy in hidden.items()}
    for term in sp.Add.make_args(sp.expand(expr.xreplace(hidden))):
        rest, growing = term.as_independent(*shown, as_Add=False)
        base, exponent = sp.powsimp(growing.xreplace(shown)).as_base_exp()
        rate = sp.expand(exponent.diff(x)) if base is S.Exp1 else S.Zero
        factor = sp.exp(exponent.xreplace({x: S.Zero})) if base is S.Exp1 else base**exponent
        by_rate[rate] = by_rate.get(rate, S.Zero) + rest * factor
    total = S.Zero
    for rate, factor in by_rate.items():
        if rate.has(x) or (parts := coefficients_in(factor, x)) is None:
            raise NoClosedFormError(f"there is no method for the integral of {text(expr)}")
        if region.vanishes(rate):
            total += sp.Add(*(c * end ** (n + 1) / (n + 1) for n, c in enumerate(parts)))
            continue
        # By parts, the integral of p·e^(rx) is (p/r − p′/r² + …)·e^(rx).
        primitive = sp.Add(
            *((-1) ** n * factor.diff(x, n) / rate ** (n + 1) for n in range(len(parts)))
        )
        total += primitive.xreplace({x: end}) * sp.exp(rate * end) - primitive.xreplace({x: S.Zero})
    return total
