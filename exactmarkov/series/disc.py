"""The roots of an irreducible polynomial that lie inside the unit circle.

Where the parameters vary, a root of a model's characteristic polynomial can cross the circle only
at ±1. So the count is fixed once the signs of the polynomial there are, and one point gives it.
"""

import math
import random
from itertools import combinations
from typing import Any

import mpmath
import sympy as sp
from flint import acb_poly, ctx, fmpq_poly, fmpz_poly
from sympy import Expr, S

from exactmarkov.algebra.field import coefficients_in
from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.region import Region
from exactmarkov.algebra.signs import ZERO, sign_of_number
from exactmarkov.algebra.textbook import tidy
from exactmarkov.errors import UndecidedError
from exactmarkov.series.roots import numeric_roots
from exactmarkov.series.transforms import square_root

X = sp.Dummy("x", dummy_index=7_300_000_000_009)
_DIGITS = 60
_MOST_SETS = 21  # sets of roots; the degree of the algebraic numbers is at most this


class DiscRoot(sp.Function):  # type: ignore[misc]
    """The root of a polynomial (a Lambda) that is nearest to 0: real, and inside the circle."""

    @classmethod
    def eval(cls, poly: sp.Lambda) -> Expr | None:
        """Return the root as a number, if it has become rational or a surd."""
        if poly.free_symbols or not all(
            c.is_Rational for c in coefficients_in(poly(X), X) or [S.NaN]
        ):
            return None
        with mpmath.workdps(_DIGITS):
            factors = [factor for factor, _ in sp.factor_list(poly(X), X)[1]]
            nearest = min(factors, key=lambda f: min(map(abs, numeric_roots(f, X))))
            if sp.degree(nearest, X) > 2:
                return None
        return min(sp.roots(nearest, X), key=lambda root: abs(root.evalf(_DIGITS)))

    @property
    def is_number(self) -> bool:
        """Whether no parameter is left."""
        return not self.free_symbols

    def _eval_is_extended_real(self) -> bool:
        return True

    def _eval_evalf(self, prec: int) -> Expr | None:
        if self.free_symbols:
            return None
        with mpmath.workprec(prec + 30):
            return sp.Float(
                mpmath.re(min(numeric_roots(self.args[0](X), X), key=abs)), precision=prec
            )

    def _text(self, printer: Any) -> str:
        return f"root({printer._print(self.args[0](X))})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        written = rf"\operatorname{{root}}\left({printer._print(self.args[0](X))}\right)"
        return written if exp is None else f"{written}^{{{exp}}}"


def _value(parts: list[Expr], x: Expr) -> Expr:
    return sp.Add(*(c * x**n for n, c in enumerate(parts)))


def count_inside(parts: list[Expr], region: Region) -> int:
    """Count the roots with |x| < 1 of a polynomial, given by its coefficients, lowest first."""
    ends = region.sign(_value(parts, S.One)) * region.sign(_value(parts, S.NegativeOne))
    if len(parts) == 2:
        return int(ends < 0)
    if len(parts) == 3 and ends:
        return 1 if ends < 0 else 2 * (region.sign(parts[2] ** 2 - parts[0] ** 2) > 0)
    poly = _value(parts, X).xreplace(
        witness(region) if any(part.free_symbols for part in parts) else {}
    )
    with mpmath.workdps(_DIGITS):
        return sum(
            abs(root) < 1 - mpmath.mpf(10) ** (-_DIGITS // 2) for root in numeric_roots(poly, X)
        )


def inner_root(parts: list[Expr], region: Region) -> Expr:
    """Return the one root inside the circle."""
    if len(parts) == 2:
        return tidy(-parts[0] / parts[1], region)
    if len(parts) > 3:
        return DiscRoot(sp.Lambda(X, _value(parts, X)))
    c, b, a = parts
    side = region.sign(_value(parts, S.One))
    return tidy((-b + side * square_root(b * b - 4 * a * c, region)) / (2 * a), region)


def _balls(poly: Any) -> list[Any]:
    return [root for root, _ in poly.complex_roots()]


def inner_factor(parts: list[Expr], r: Expr) -> tuple[list[Expr], list[Expr]] | None:
    """Return the minimal polynomial of r, the product of the roots inside, and their factor in r.

    For rational coefficients only. The products over all sets of that many roots are the zeros
    of an integer polynomial, and Lagrange's formula writes each coefficient in terms of them.
    """
    count, scale = count_inside(parts, Region()), parts[-1]
    if not all(part.is_Integer for part in parts) or math.comb(len(parts) - 1, count) > _MOST_SETS:
        return None
    bits = sum(abs(int(part)) for part in parts).bit_length() + len(parts)
    with ctx.workprec(4 * bits * count * math.comb(len(parts) - 1, count) + 200):
        roots = [int(scale) * root for root in _balls(fmpz_poly(list(map(int, parts))))]
        factors = [acb_poly.from_roots(chosen) for chosen in combinations(roots, count)]
        products = [(-1) ** count * factor[0] for factor in factors]
        others = [
            acb_poly.from_roots(products[:n] + products[n + 1 :]) for n in range(len(products))
        ]
        sums = [
            sum((o * f[n] for o, f in zip(others, factors, strict=True)), acb_poly())
            for n in range(count + 1)
        ]
        stretch = fmpq_poly([0, int(scale) ** count])
        resolvent, *tops = (
            fmpq_poly(p.unique_fmpz_poly() or 0)(stretch)
            for p in (acb_poly.from_roots(products), *sums)
        )
        modulus = min(
            (f for f, _ in resolvent.factor()[1]),
            key=lambda f: min(abs(x).mid() for x in _balls(f)),
        )
    inverse = (tops[-1] % modulus).xgcd(modulus)[1]
    reduced = ([rational(c) for c in (top * inverse % modulus).coeffs()] for top in tops)
    return [rational(c) for c in modulus.coeffs()], [
        _value(cs, r) * scale**n for n, cs in enumerate(reduced)
    ]


def witness(region: Region) -> dict[sp.Symbol, Expr]:
    """Return a point of a region."""
    generator = random.Random(0)
    for _ in range(300):
        variables = {
            s: sp.Integer(generator.randrange(8))
            if s in region.integers
            else sp.Rational(generator.randint(1, 40), generator.randint(1, 40))
            for s in region.symbols
        }
        point = {
            s: region.reduce(s).xreplace(region.chart.images).xreplace(variables)
            for s in region.symbols
        }
        values = [(expr.xreplace(point), signs) for expr, signs in region.facts]
        if all(
            value.is_finite
            and (0 if signs == ZERO and value.equals(0) else sign_of_number(value)) in signs
            for value, signs in values
        ):
            return point
    raise UndecidedError(
        "cannot locate the roots of the characteristic polynomial; give the parameters values "
        "with subs"
    )
