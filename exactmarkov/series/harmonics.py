"""Finite sums of a rational function times harmonic numbers, by parts."""

from collections.abc import Callable

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.field import Field, cancel, coefficients_in
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.series.terms import line


def _steps_by_one(base: Expr, exponent: Expr) -> bool:
    """Say whether a power is H(c ± K)ⁿ."""
    if not (isinstance(base, sp.harmonic) and exponent.is_Integer and exponent > 0):
        return False
    return (line(base.args[0]) or [0])[-1] in (1, -1) and bool(base.has(K))


def antidifference(term: Expr, of_fraction: Callable[[Expr], Expr], region: Region) -> Expr | None:
    """Return G such that term − (G(K + 1) − G(K)) has a lower degree in the harmonic numbers.

    For the term f·h, with F(K + 1) − F(K) = f, that is F·h. Where F = F₀ + c·H and h = Hⁿ, it is
    F₀·Hⁿ + c·Hⁿ⁺¹/(n + 1), as in an integral of logarithms.
    """
    numbers = [node for node in term.atoms(sp.harmonic) if node.has(K)]
    fraction, product = term.as_independent(*numbers, as_Add=False)
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(product)]
    if not fraction.is_rational_function(K) or not all(_steps_by_one(*power) for power in powers):
        return None
    whole = of_fraction(fraction)
    if whole.is_rational_function(K):
        return whole * product
    (base, n), *others = powers
    field = Field([whole, base], region)
    own = [g for g in field.generators if g.has(K) and g != K]
    if others or len(own) > 1 or len(base.args) > 1:
        return None
    parts = coefficients_in(field.expr(field(whole)).xreplace({own[0]: (h := sp.Dummy())}), h)
    if parts is None or len(parts) != 2 or cancel(parts[1]).has(K):
        return None
    return cancel(whole - parts[1] * base, region) * product + parts[1] * base ** (n + 1) / (n + 1)
