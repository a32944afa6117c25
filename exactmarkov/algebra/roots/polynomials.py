"""Polynomials in one variable over a field, and arithmetic modulo one of them.

A polynomial is an element of a `Field` whose denominator lacks the variable, so FLINT adds and
multiplies. Coefficients are listed lowest first.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import sympy as sp
from flint import fmpq_poly, fmpz_mpoly
from sympy import Expr, Symbol

from exactmarkov.algebra.field import Field, coefficients_in
from exactmarkov.algebra.fraction import RationalFunction
from exactmarkov.algebra.regions.region import Region


def polynomial(parts: Iterable[Expr], x: Expr) -> Expr:
    """Return the polynomial with some coefficients, as an expression."""
    return sp.Add(*(c * x**n for n, c in enumerate(parts)))


def coefficients_on(poly: Expr, x: Expr, region: Region) -> list[Expr]:
    """Return the coefficients up to the last that is not 0, splitting where that vanishes."""
    parts = coefficients_in(poly, x) or []
    while parts and region.vanishes(parts[-1]):
        parts.pop()
    return parts


class Polynomials:
    """The elements of a field as polynomials in one of its symbols.

    FLINT treats √2 as a free variable, which keeps quotients in lowest terms. Only with
    `radicals` is (√2)² = 2 used, so that s² - 2√2·s + 2 is seen to be a square.
    """

    def __init__(self, field: Field, variable: Symbol, radicals: bool = False) -> None:
        self.field, self.slot = field, field.slot(variable)
        self.x = field.generator(self.slot)
        self._normal = field.normal if radicals else lambda element: element

    def degree(self, poly: RationalFunction) -> int:
        """Return the degree, which is -1 for 0."""
        return int(poly.p.degrees()[self.slot])

    def lead(self, poly: RationalFunction) -> RationalFunction:
        """Return the leading coefficient."""
        return RationalFunction.reduced(poly.p // self.x.p ** self.degree(poly), poly.q)

    def divide(
        self, top: RationalFunction, bottom: RationalFunction
    ) -> tuple[RationalFunction, RationalFunction]:
        """Return the quotient and the remainder."""
        rest, bottom = self._normal(top), self._normal(bottom)
        quotient = rest * 0
        while (gap := self.degree(rest) - self.degree(bottom)) >= 0:
            term = self.lead(rest) / self.lead(bottom) * self.x**gap
            quotient, rest = quotient + term, self._normal(rest - term * bottom)
        return self._normal(quotient), rest

    def gcd(self, a: RationalFunction, b: RationalFunction) -> RationalFunction:
        """Return the monic greatest common divisor."""
        a, b = self._normal(a), self._normal(b)
        while b:
            a, b = b, self.divide(a, b)[1]
        return self._normal(a / self.lead(a))

    def reduced(self, element: RationalFunction, modulus: RationalFunction) -> RationalFunction:
        """Return the polynomial of least degree that equals a quotient at the roots of another.

        This is the extended algorithm of Euclid. A pole at a root is a ZeroDivisionError.
        """
        polys = element.p, element.q, modulus.p
        if all(map(self._has_only_numbers, polys)):  # FLINT has it then
            top, bottom, zero = map(self._to_flint, polys)
            common, inverse, _ = (bottom % zero).xgcd(zero)
            if not common.is_one():
                raise ZeroDivisionError
            return self.from_flint(top % zero * inverse % zero)
        a, b = modulus, self.divide(RationalFunction.of(element.q), modulus)[1]
        u, v = a * 0, RationalFunction.of(element.p)  # u ≡ a·element and v ≡ b·element
        while self.degree(b) > 0:
            quotient, rest = self.divide(a, b)
            a, b, u, v = b, rest, v, u - quotient * v
        return self.divide(v / b, modulus)[1]

    def residues(self, top: RationalFunction, poles: RationalFunction) -> RationalFunction:
        """Return the sum of the residues of top/poles at the roots of the polynomial `poles`."""
        rest = self.reduced(top, poles)
        if not rest or self.degree(rest) < self.degree(poles) - 1:
            return rest * 0
        return self._normal(self.lead(rest) / self.lead(poles))  # rest/poles ~ this/x at ∞

    def square_free(self, poly: RationalFunction) -> RationalFunction:
        """Return the polynomial as a product in which FLINT sees every repeated root (Musser)."""
        product, count = poly**0, 1
        repeated = self.gcd(poly, poly.derivative(self.slot))
        distinct = self.divide(poly, repeated)[0]  # the roots of multiplicity `count` or more
        while self.degree(distinct) > 0:
            higher = self.gcd(distinct, repeated)
            product *= self.divide(distinct, higher)[0] ** count
            distinct, repeated, count = higher, self.divide(repeated, higher)[0], count + 1
        return product * self.divide(poly, product)[0]

    def from_flint(self, poly: fmpq_poly) -> RationalFunction:
        """Convert a polynomial with rational coefficients."""
        context, (unit,) = self.field.context, self.x.p.monoms()
        terms = {tuple(n * e for e in unit): c for n, c in enumerate(poly.numer().coeffs()) if c}
        return RationalFunction(context.from_dict(terms), context.constant(poly.denom()))

    def _to_flint(self, poly: fmpz_mpoly) -> fmpq_poly:
        terms = {int(monomial[self.slot]): c for monomial, c in poly.terms()}
        return fmpq_poly([terms.get(n, 0) for n in range(max(terms, default=0) + 1)])

    def _has_only_numbers(self, poly: fmpz_mpoly) -> bool:
        return all(n <= 0 for slot, n in enumerate(poly.degrees()) if slot != self.slot)


@dataclass(slots=True)
class Algebraic:
    """An element of a field with a root of `modulus` adjoined, as a polynomial of lower degree."""

    poly: RationalFunction
    modulus: RationalFunction
    ring: Polynomials

    def like(self, element: RationalFunction) -> Algebraic:
        """Return the value of a quotient at the same root."""
        below = element.q.degrees()[self.ring.slot]
        if below or self.ring.degree(element) >= self.ring.degree(self.modulus):
            element = self.ring.reduced(element, self.modulus)
        return Algebraic(element, self.modulus, self.ring)

    def __bool__(self) -> bool:
        return bool(self.ring.field.normal(self.poly))

    def __neg__(self) -> Algebraic:
        return Algebraic(-self.poly, self.modulus, self.ring)

    def __add__(self, other: Algebraic) -> Algebraic:
        return Algebraic(self.poly + other.poly, self.modulus, self.ring)

    def __mul__(self, other: Algebraic) -> Algebraic:
        return self.like(self.poly * other.poly)

    def __pow__(self, exponent: int) -> Algebraic:
        return self.like(self.poly**exponent)
