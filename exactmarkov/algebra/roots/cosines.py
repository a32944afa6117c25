"""A sum over the roots of a polynomial, written in cosines if the roots are made of them.

Only the printers use this form. The sum over the roots stays the value, since algebra can work it
out exactly, whereas it knows nothing of the relations between cosines.
"""

import math
from collections.abc import Iterator
from functools import lru_cache

import sympy as sp
from flint import fmpz_poly
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.field import Field, cancel
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.families import Family, family_of
from exactmarkov.algebra.roots.polynomials import Polynomials, polynomial
from exactmarkov.algebra.size import size
from exactmarkov.algebra.spelling.textbook import tidy

_UNIT = names.dummy("ζ", "a root of unity")
_ANGLE = names.dummy("θ", "its angle")


def in_cosines(total: sp.RootSum) -> Expr:
    """Return an equal expression in cosines, or else the sum as it is.

    Examples
    --------
    >>> from sympy.abc import n, x
    >>> from exactmarkov.algebra.roots.implicit import RootSum
    >>> in_cosines(RootSum(8*x**3 + 4*x**2 - 4*x - 1, sp.Lambda(x, x**n), x))
    Sum(cos(2*pi*k/7)**n, (k, 1, 3))
    """
    (x,), body = total.fun.variables, total.fun.expr
    region = Region().declare(total.free_symbols)
    family = _family(tuple(total.poly.all_coeffs()[::-1]))
    growing = [f for f in sp.Mul.make_args(body) if not f.is_rational_function(x)]
    if family is None or len(growing) > 1 or not family.stretch.is_rational_function():
        return total
    growth = sp.Mul(*growing)
    if (term := _term(body / growth, growth, x, family, region)) is None:
        return total
    order, (scale, term) = family.orders[0], term.as_independent(_ANGLE, as_Add=False)
    steps = [k for k in range(1, (order + 1) // 2) if math.gcd(k, order) == 1]
    if steps == list(range(1, len(steps) + 1)):
        index = names.unused("kjlm", total.free_symbols)
        general = term.xreplace({_ANGLE: 2 * sp.pi * index / order})
        return scale * sp.Sum(general, (index, 1, len(steps)))
    return scale * sp.Add(*(term.xreplace({_ANGLE: 2 * sp.pi * k / order}) for k in steps))


@lru_cache(maxsize=32)  # the entries of a matrix share their polynomials
def _family(coefficients: tuple[Expr, ...]) -> Family | None:
    return family_of(list(coefficients), Region().declare(sp.Tuple(*coefficients).free_symbols))


def _term(weight: Expr, growth: Expr, x: Symbol, family: Family, region: Region) -> Expr | None:
    """Return the term at the angle, or for a pair of complex roots the sum of their two."""
    orders, is_real, shift, stretch = family
    if len(orders) > 1:
        return None
    root = shift + stretch * (_UNIT + 1 / _UNIT if is_real else _UNIT)
    spellings = list(_waves(weight.xreplace({x: root}), orders[0]))
    real = shift + stretch * (1 + is_real) * sp.cos(_ANGLE)
    if is_real:
        scale, phase = _grown(growth, x, real), S.Zero
    elif isinstance(growth, sp.exp):
        scale = 2 * _grown(growth, x, real)
        phase = cancel(growth.exp / x) * stretch * sp.sin(_ANGLE)
    elif shift == 0 and growth.as_base_exp()[0] == x:
        steps = growth.as_base_exp()[1]
        scale, phase = 2 * stretch**steps, steps * _ANGLE
    else:
        return None

    def wave(parts: dict[int, Expr]) -> Expr:
        return sp.Add(
            *(c * sp.cos(sp.collect(phase + m * _ANGLE, _ANGLE)) for m, c in parts.items())
        )

    shortest = tidy(min(map(wave, spellings), key=size), region.declare([_ANGLE]))
    return sp.powsimp(shortest * scale, combine="exp")


def _grown(growth: Expr, x: Symbol, root: Expr) -> Expr:
    """Put a real root into x^n or e^(xt); a rate reads as -λ(1 - cos θ)."""
    if not isinstance(growth, sp.exp):
        return growth.xreplace({x: root})
    scale, rate = sp.factor_terms(-root).as_independent(_ANGLE, as_Add=False)
    return sp.exp(sp.Mul(-scale * cancel(growth.exp / x), rate))


def _waves(weight: Expr, order: int) -> Iterator[dict[int, Expr]]:
    """Yield ways to write a rational function of a primitive root of unity ζ as Σ c_m·ζ^m."""
    field = Field([weight, _UNIT])
    ring = Polynomials(field, _UNIT)
    modulus = field(polynomial(map(int, fmpz_poly.cyclotomic(order).coeffs()), _UNIT))
    rest = ring.reduced(field(weight), modulus)
    for shift in range(order):
        parts = enumerate(rest.coefficients(ring.slot))
        yield {(m - shift + order // 2) % order - order // 2: field.expr(c) for m, c in parts if c}
        rest = ring.reduced(rest * ring.x, modulus)
