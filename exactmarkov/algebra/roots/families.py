"""Polynomials whose roots are a shift and a stretch of roots of unity, or of their cosines.

Rings and paths with constant rates have such eigenvalues, whatever the rates are.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp
from flint import fmpz_poly
from sympy import Expr, S

from exactmarkov.algebra.field import cancel, coefficients_in, factored, is_zero
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.implicit import X
from exactmarkov.algebra.roots.polynomials import polynomial
from exactmarkov.algebra.spelling.textbook import tidy

_HIGHEST_DEGREE = 24  # past this the search is given up


class Root(NamedTuple):
    """A complex number by its parts."""

    real: Expr
    imaginary: Expr = S.Zero


class Family(NamedTuple):
    """The roots shift + stretch·ζ, or if they are real shift + stretch·(ζ + 1/ζ).

    ζ ranges over the primitive roots of unity of some orders.
    """

    orders: tuple[int, ...]
    is_real: bool
    shift: Expr = S.Zero
    stretch: Expr = S.One


def family_of(coefficients: list[Expr], region: Region) -> Family | None:
    """Return the family that the roots of a polynomial form, if they do."""
    if (degree := len(coefficients) - 1) > _HIGHEST_DEGREE:
        return None
    centre, mine = _centred(coefficients)
    for poly, family in _standard(degree):
        middle, theirs = _centred([sp.Integer(int(c)) for c in poly.coeffs()])
        if (stretch := _stretch(mine, theirs, region)) is not None:
            return family._replace(shift=tidy(centre - stretch * middle, region), stretch=stretch)
    return None


def known_roots(coefficients: list[Expr], region: Region) -> list[Root] | None:
    """Return the roots as a + b·cos θ, or a + b·(cos θ + i·sin θ), if they are of that form.

    Examples
    --------
    >>> [root.real for root in known_roots(list(map(sp.Integer, [-1, -4, 4, 8])), Region())]
    [cos(2*pi/7), -cos(3*pi/7), -cos(pi/7)]
    """
    if (family := family_of(coefficients, region)) is None:
        return None
    orders, is_real, shift, stretch = family
    angles = [angle for order in orders for angle in _angles(order)]
    if is_real:
        return [Root(shift + stretch * 2 * sp.cos(angle)) for angle in angles if angle < sp.pi]
    return [Root(shift + stretch * sp.cos(angle), stretch * sp.sin(angle)) for angle in angles]


def _centred(coefficients: list[Expr]) -> tuple[Expr, list[Expr]]:
    """Return the mean of the roots, and the monic polynomial about it, highest degree first."""
    centre = cancel(-coefficients[-2] / coefficients[-1] / (len(coefficients) - 1))
    moved = coefficients_in(polynomial(coefficients, X + centre) / coefficients[-1], X) or []
    return centre, [cancel(part) for part in reversed(moved)]


def _standard(degree: int) -> Iterator[tuple[fmpz_poly, Family]]:
    """Yield the minimal polynomials of a degree of roots of unity and of cosines."""
    for order in range(5, 10 * degree):
        count = sp.totient(order)
        if count == degree:
            yield fmpz_poly.cyclotomic(order), Family((order,), False)
        if count == 2 * degree:
            yield fmpz_poly.cos_minpoly(order), Family((order,), True)
        if count == degree and order % 2:  # a stretch that is a square root joins ±cos θ
            both = fmpz_poly.cos_minpoly(order) * fmpz_poly.cos_minpoly(2 * order)
            yield both, Family((order, 2 * order), True)


def _angles(order: int) -> list[Expr]:
    return [2 * sp.pi * k / order for k in range(1, order) if math.gcd(k, order) == 1]


def _stretch(mine: list[Expr], theirs: list[Expr], region: Region) -> Expr | None:
    """Return a real b with mine[k] = theirs[k]·b^k for every k."""
    if any((a == 0) != (b == 0) for a, b in zip(mine, theirs, strict=True)):
        return None
    ratios = {k: cancel(mine[k] / b) for k, b in enumerate(theirs) if k and b != 0}
    order = min(ratios)
    constant, factors = factored(ratios[order])
    if all(n % order == 0 for n in factors.values()) and (constant > 0 or order % 2):
        roots = (f ** (n // order) for f, n in factors.items())
        size = sp.root(abs(constant), order) * sp.Mul(*roots)
    elif region.known_sign(ratios[order]) == 1:
        size = sp.root(tidy(ratios[order], region), order)
    else:
        return None
    for stretch in (size, -size):
        if all(is_zero(ratio - stretch**k, region) for k, ratio in ratios.items()):
            return tidy(stretch, region)
    return None
