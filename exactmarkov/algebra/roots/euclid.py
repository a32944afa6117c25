"""Euclid's algorithm in one variable of a field, with the relations of its radicals.

FLINT treats √2 as a free variable, so it cannot see that s² - 2√2·s + 2 is a square.
"""

from exactmarkov.algebra.field import Field
from exactmarkov.algebra.fraction import RationalFunction


class Euclid:
    """Elements of a field as polynomials in one of its generators."""

    def __init__(self, field: Field, slot: int) -> None:
        self.field, self.slot = field, slot

    def degree(self, poly: RationalFunction) -> int:
        """Return the degree, which is -1 for 0."""
        return int(poly.p.degrees()[self.slot])

    def divide(
        self, top: RationalFunction, bottom: RationalFunction
    ) -> tuple[RationalFunction, RationalFunction]:
        """Return the quotient and the remainder."""
        rest, bottom = self.field.normal(top), self.field.normal(bottom)
        quotient, lead = rest * 0, bottom.coefficients(self.slot)[-1]
        while (gap := self.degree(rest) - self.degree(bottom)) >= 0:
            term = rest.coefficients(self.slot)[-1] / lead * self.field.generator(self.slot) ** gap
            quotient, rest = quotient + term, self.field.normal(rest - term * bottom)
        return self.field.normal(quotient), rest

    def gcd(self, a: RationalFunction, b: RationalFunction) -> RationalFunction:
        """Return the monic greatest common divisor."""
        a, b = self.field.normal(a), self.field.normal(b)
        while b:
            a, b = b, self.divide(a, b)[1]
        return self.field.normal(a / a.coefficients(self.slot)[-1])

    def reduced(self, element: RationalFunction, modulus: RationalFunction) -> RationalFunction:
        """Return the polynomial of least degree that equals an element at the roots of another."""
        a, b = modulus, self.divide(RationalFunction.of(element.q), modulus)[1]
        u, v = a * 0, RationalFunction.of(element.p)  # u ≡ a·element and v ≡ b·element
        while self.degree(b) > 0:
            quotient, rest = self.divide(a, b)
            a, b, u, v = b, rest, v, u - quotient * v
        return self.divide(v / b, modulus)[1]

    def square_free(self, poly: RationalFunction) -> RationalFunction:
        """Return the polynomial as a product in which FLINT sees every repeated root."""
        product, rest = poly**0, poly
        layers = []  # layer m holds the roots of multiplicity above m, once each
        while self.degree(rest) > 0:
            common = self.gcd(rest, rest.derivative(self.slot))
            layers.append(self.divide(rest, common)[0])
            rest = common
        for count, layer in enumerate(layers, 1):
            exact = self.divide(layer, layers[count])[0] if count < len(layers) else layer
            product *= exact**count
        return product * self.divide(poly, product)[0]
