"""The quadratic formula, and square roots in textbook form."""

import math
from functools import lru_cache
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.field import factored
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy

_tidied = lru_cache(maxsize=32)(tidy)  # for speed: the entries of a matrix share their radicands


class Quadratic(NamedTuple):
    """c + b·x + a·x², over expressions or the elements of a field. Its roots are centre ± surd."""

    c: Expr
    b: Expr
    a: Expr

    @property
    def centre(self) -> Expr:
        """The mean of the roots."""
        return -self.b / (2 * self.a)

    @property
    def discriminant(self) -> Expr:
        """b² - 4ac, the square of 2a·surd."""
        return self.b * self.b - 4 * self.a * self.c


def simple_root(parts: list[Expr], slope: int, region: Region) -> Expr:
    """Return the root of a line, or the real one of a quadratic at which its slope has a sign.

    Examples
    --------
    >>> simple_root(list(map(sp.Integer, [-1, -1, 1])), 1, Region())
    1/2 + sqrt(5)/2
    """
    if len(parts) == 2:
        return -parts[0] / parts[1]
    poly = Quadratic(*parts)
    return (slope * square_root(poly.discriminant, region) - poly.b) / (2 * poly.a)


def both_roots(poly: Quadratic, region: Region) -> list[Expr]:
    """Return the roots, real or not, by formulas that need no cases."""
    constant, factors = factored(poly.discriminant / (2 * poly.a) ** 2)
    outside = tidy(sp.Mul(*(f ** (n // 2) for f, n in factors.items())), region)
    inside = sp.Mul(constant, *(f for f, n in factors.items() if n % 2))
    unit = sp.I if region.known_sign(inside) == -1 else sp.S.One
    surd = unit * outside * square_root(inside * unit**2, region)
    return [tidy(poly.centre, region) + sign * surd for sign in (1, -1)]


def square_root(square: Expr, region: Region, wider: Region | None = None) -> Expr:
    """Return the positive root with the square factors taken out, spelled as on a wider region."""
    constant, factors = factored(square)
    outside = [(f * region.sign(f) if n // 2 % 2 else f) ** (n // 2) for f, n in factors.items()]
    inside = sp.sign(constant) * math.prod(f for f, n in factors.items() if n % 2)
    whole, rest = sp.sqrt(abs(constant)).as_coeff_Mul()
    return whole * sp.Mul(*outside) * sp.sqrt(_tidied(rest**2 * inside, wider or region))
