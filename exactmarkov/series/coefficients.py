"""The coefficients of a power of a generating function G."""

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov import limits
from exactmarkov.algebra.field import Field, cancel, coefficients_in
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy


def quotient_sides(function: Expr, z: Symbol) -> list[list[Expr]]:
    """Return the coefficients above and below the line; a side that is no polynomial has none."""
    return [coefficients_in(side, z) or [] for side in cancel(function).as_numer_denom()]


class TwoTerms(NamedTuple):
    """G = z^shift·(1 - b + b·z^step)^(rate/b), or for b = 0, z^shift·e^(rate·(z^step - 1)).

    The coefficients of these functions, and of all their powers, have a recurrence of two terms:
    they are the binomial, negative binomial and Poisson laws, shifted or spread out.
    """

    shift: Expr
    step: int
    rate: Expr
    b: Expr

    @classmethod
    def of(cls, function: Expr, z: Symbol, region: Region) -> "TwoTerms | None":
        """Recognise one by z·G′/G = shift + rate·step·z^step/(1 - b + b·z^step)."""
        slope = cancel(z * function.diff(z) / function, region)
        if not slope.is_rational_function(z) or not region.is_integer(shift := slope.subs(z, 0)):
            return None
        top, bottom = quotient_sides(slope - shift, z)
        step = max(len(top) - 1, 1)
        if any(x != 0 for x in (*top[:-1], *bottom[1:step], *bottom[step + 1 :])):
            return None
        total = sp.Add(*bottom)
        rate, b = top[-1] / (step * total), 1 - bottom[0] / total
        return cls(shift, step, tidy(rate, region), tidy(b, region))

    def coefficient(self, power: Expr, index: Expr, region: Region) -> Expr:
        """Return the coefficient of z^index in G^power; both may be symbols."""
        beyond = region.reduce(index - self.shift * power)
        if not region.at_most(S.Zero, beyond) or region.remainder(beyond, self.step):
            return S.Zero
        i, mean, b = beyond / self.step, power * self.rate, self.b
        if mean == 0:
            return S(int(region.vanishes(i)))
        if b == 0:
            return sp.exp(-mean) * mean**i / sp.factorial(i)
        size = cancel(mean / b, region)
        if region.sign(b) < 0:
            ways = sp.gamma(i - size) / (sp.gamma(-size) * sp.factorial(i))
            return ways * tidy(b / (b - 1), region) ** i * tidy(1 / (1 - b), region) ** -size
        if not region.at_most(i, size):
            return S.Zero
        return sp.binomial(size, i) * b**i * (1 - b) ** (size - i)


def by_recurrence(term: Callable[[int], Expr], power: Expr, index: int) -> Expr:
    """Return the coefficient of z^index in (Σ term(k)·z^k)^power, where term(0) is not 0.

    The coefficients of H = G^power follow one by one from G·H′ = power·G′·H (J. C. P. Miller).
    """
    limits.require(index, limits.DEGREE, "the number of a term that is worked out one by one")
    terms = {k: x for k in range(index + 1) if (x := term(k)) != 0}
    field = Field([power, *terms.values()])
    first, exponent = field(terms[0]), field(power)
    shares = {k: field(x) / first for k, x in terms.items() if k}
    found = [field(S.One)]
    for i in range(1, index + 1):
        parts = (((exponent + 1) * k - i) * x * found[i - k] for k, x in shares.items() if k <= i)
        found.append(sum(parts, field(S.Zero)) / i)
    return terms[0] ** power * field.expr(found[-1])
