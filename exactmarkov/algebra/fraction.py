"""Rational functions: FLINT has polynomials in several variables, but no quotients of them."""

from __future__ import annotations

import math
from functools import lru_cache
from operator import sub
from typing import TypeAlias

from flint import fmpq, fmpz, fmpz_mpoly, fmpz_mpoly_ctx

Operand: TypeAlias = "RationalFunction | fmpq | fmpz | int"


class RationalFunction:
    """A quotient of integer polynomials in lowest terms, with a positive leading denominator."""

    __slots__ = ("p", "q")

    def __init__(self, p: fmpz_mpoly, q: fmpz_mpoly) -> None:
        """Wrap a numerator and a denominator that are already in that form."""
        self.p, self.q = p, q

    @classmethod
    def reduced(cls, p: fmpz_mpoly, q: fmpz_mpoly) -> RationalFunction:
        """Return p/q in lowest terms."""
        if q.is_zero():
            raise ZeroDivisionError
        common = p.gcd(q)
        if q.leading_coefficient() < 0:
            common = -common
        return cls(p, q) if common.is_one() else cls(p / common, q / common)

    @classmethod
    def of(cls, p: fmpz_mpoly) -> RationalFunction:
        """Return a polynomial as a quotient."""
        return cls(p, p.context().constant(1))

    def _coerce(self, other: Operand) -> RationalFunction:
        if isinstance(other, RationalFunction):
            return other
        number, constant = fmpq(other), self.p.context().constant
        return RationalFunction(constant(number.p), constant(number.q))

    def __bool__(self) -> bool:
        return not self.p.is_zero()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RationalFunction | fmpq | fmpz | int):
            return NotImplemented
        other = self._coerce(other)
        return self.p == other.p and self.q == other.q

    def __hash__(self) -> int:
        return hash((len(self.p), len(self.q), self.p.degrees(), self.p.leading_coefficient()))

    def __neg__(self) -> RationalFunction:
        return RationalFunction(-self.p, self.q)

    def __add__(self, other: Operand) -> RationalFunction:
        other = self._coerce(other)
        if self.q == other.q:
            total = self.p + other.p
            if self.q.is_one():
                return RationalFunction(total, self.q)
            return self.reduced(total, self.q)
        common = self.q.gcd(other.q)
        mine, theirs = self.q / common, other.q / common
        total = self.p * theirs + other.p * mine
        shared = total.gcd(common)  # only the common part of the denominators can cancel
        return RationalFunction(total / shared, mine * (other.q / shared))

    __radd__ = __add__

    def __sub__(self, other: Operand) -> RationalFunction:
        return self + -other

    def __rsub__(self, other: Operand) -> RationalFunction:
        return -self + other

    def __mul__(self, other: Operand) -> RationalFunction:
        other = self._coerce(other)
        a, b, c, d = self.p, self.q, other.p, other.q
        if not d.is_one() and not (common := a.gcd(d)).is_one():
            a, d = a / common, d / common
        if not b.is_one() and not (common := c.gcd(b)).is_one():
            c, b = c / common, b / common
        return RationalFunction(a * c, b * d)

    __rmul__ = __mul__

    def __truediv__(self, other: Operand) -> RationalFunction:
        return self * self._coerce(other) ** -1

    def __rtruediv__(self, other: Operand) -> RationalFunction:
        return self**-1 * other

    def __pow__(self, exponent: int) -> RationalFunction:
        if exponent >= 0:
            return RationalFunction(self.p**exponent, self.q**exponent)
        if not self:
            raise ZeroDivisionError
        flipped = (-self.q, -self.p) if self.p.leading_coefficient() < 0 else (self.q, self.p)
        inverse = RationalFunction(*flipped)
        return inverse if exponent == -1 else inverse**-exponent

    def derivative(self, variable: int) -> RationalFunction:
        """Differentiate with respect to a variable."""
        p, q = self.p, self.q
        return self.reduced(p.derivative(variable) * q - p * q.derivative(variable), q * q)

    def at(self, variable: int, value: Operand) -> RationalFunction:
        """Put a value in the place of a variable."""
        return _horner(self.p, variable, value) / _horner(self.q, variable, value)

    def coefficients(self, variable: int) -> list[RationalFunction]:
        """Return the coefficients, lowest first, in a variable that the denominator lacks."""
        return [self.reduced(part, self.q) for part in coefficients(self.p, variable)]


def coefficients(poly: fmpz_mpoly, variable: int) -> list[fmpz_mpoly]:
    """Return the coefficients of a polynomial in one of its variables, lowest first."""
    generator, parts = poly.context().gen(variable), []
    if (half := int(poly.degrees()[variable]) // 2) > 8:  # or the time is quadratic in the degree
        high, low = (coefficients(part, variable) for part in divmod(poly, generator**half))
        return [*low, *[poly * 0] * (half - len(low)), *high]
    while not poly.is_zero():
        poly, part = divmod(poly, generator)
        parts.append(part)
    return parts


@lru_cache(maxsize=100)
def polynomial_ring(variables: int) -> fmpz_mpoly_ctx:
    """Return the ring of integer polynomials in a number of variables."""
    return fmpz_mpoly_ctx.get(("x", variables), "lex")


def composed(poly: fmpz_mpoly, values: list[RationalFunction]) -> RationalFunction:
    """Return a polynomial at some quotients, one for each variable, from any one ring.

    It is made homogeneous in each set of variables whose values have one denominator.
    """
    denominators: list[fmpz_mpoly] = []
    for x in values:
        if x.q not in denominators:
            denominators.append(x.q)
    sets = [[n for n, x in enumerate(values) if x.q == q] for q in denominators]
    used = {m: [sum(m[n] for n in slots) for slots in sets] for m in poly.monoms()}
    degrees = [int(max((own[n] for own in used.values()), default=0)) for n in range(len(sets))]
    balanced = polynomial_ring(len(values) + len(sets)).from_dict(
        {(*m, *map(sub, degrees, used[m])): c for m, c in zip(used, poly.coeffs(), strict=True)}
    )
    ring = values[0].p.context()
    top = balanced.compose(*(x.p for x in values), *denominators, ctx=ring)
    powers = (q**degree for q, degree in zip(denominators, degrees, strict=True))
    return RationalFunction.reduced(top, math.prod(powers, start=ring.constant(1)))


def _horner(poly: fmpz_mpoly, variable: int, value: Operand) -> RationalFunction:
    if isinstance(value, RationalFunction) and value.q.is_one() and len(value.p) == 1:
        images = list(poly.context().gens())
        images[variable] = value.p
        return RationalFunction.of(poly.compose(*images))
    total = RationalFunction.of(poly * 0)
    for part in reversed(coefficients(poly, variable)):
        total = total * value + RationalFunction.of(part)
    return total
