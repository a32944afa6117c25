"""The roots of a polynomial that lie inside the unit circle."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import sympy as sp
from flint import acb, acb_poly, fmpq_poly
from sympy import Expr, S

from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.certified.enclosure import refined, sign_of_number
from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.counting import count_inside
from exactmarkov.algebra.roots.implicit import ImplicitRoot, flint_poly, roots_of
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.transforms.inversion import square_root

X = sp.Dummy("x", dummy_index=7_300_000_000_009)
_MOST_SETS = 21  # sets of roots; the degree of the algebraic numbers is at most this


class DiscRoot(ImplicitRoot):
    """The root of a polynomial (a Lambda) that is nearest to 0: real, and inside the circle."""

    @classmethod
    def eval(cls, poly: sp.Lambda) -> Expr | None:
        """Return the root as a number, if it has become rational or a surd."""
        if poly.free_symbols or (exact := flint_poly(poly(X), X)) is None:
            return None
        parts = list(map(rational, _nearest_factor(exact).coeffs()))
        if len(parts) == 2:
            return -parts[0] / parts[1]
        if len(parts) > 3:
            return None
        c, b, a = parts
        return (-b + sign_of_number(b) * sp.sqrt(b * b - 4 * a * c)) / 2 / a

    def enclosure(self, point: balls.Point) -> acb:
        """Return a ball around the root."""
        found = balls.roots(balls.coefficients(self.args[0].expr, self.args[0].variables[0], point))
        return acb(found[_nearest(found)].real)

    def _text(self, printer: Any) -> str:
        return f"root({printer._print(self.args[0](X))})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        written = rf"\operatorname{{root}}\left({printer._print(self.args[0](X))}\right)"
        return written if exp is None else f"{written}^{{{exp}}}"


def _value(parts: list[Expr], x: Expr) -> Expr:
    return sp.Add(*(c * x**n for n, c in enumerate(parts)))


def _nearest(roots: Sequence[acb]) -> int:
    """Return the place of the one root that is nearer to 0 than all others."""
    sizes = [abs(root) for root in roots]
    least = min(size.upper() for size in sizes)
    places = [place for place, size in enumerate(sizes) if not size > least]
    if len(places) > 1:
        raise balls.ImpreciseError
    return places[0]


def _nearest_factor(poly: fmpq_poly) -> fmpq_poly:
    """Return the irreducible factor that has the root nearest to 0."""
    factors = [factor for factor, _ in poly.factor()[1]]
    owners = [factor for factor in factors for _ in range(factor.degree())]
    if len(factors) == 1:
        return factors[0]
    return owners[refined(lambda: _nearest([x for f in factors for x in balls.roots(f.coeffs())]))]


def inner_root(parts: list[Expr], region: Region) -> Expr:
    """Return the one root inside the circle."""
    if len(parts) == 2:
        return tidy(-parts[0] / parts[1], region)
    if len(parts) > 3:
        return DiscRoot(sp.Lambda(X, _value(parts, X)))
    c, b, a = parts
    side = region.sign(_value(parts, S.One))
    return tidy((-b + side * square_root(b * b - 4 * a * c, region)) / (2 * a), region)


def inner_factor(parts: list[Expr], r: Expr) -> tuple[list[Expr], list[Expr]] | None:
    """Return the minimal polynomial of r, the product of the roots inside, and their factor in r.

    For rational coefficients only. The products over all sets of that many roots are the zeros
    of an integer polynomial, and Lagrange's formula writes each coefficient in terms of them.
    """
    if not all(part.is_Integer for part in parts):
        return None
    count, scale = count_inside(parts, Region()), parts[-1]
    if math.comb(len(parts) - 1, count) > _MOST_SETS:
        return None

    def in_integers() -> list[Any] | None:
        roots = [int(scale) * root for root in roots_of(_value(parts, X), X)]
        factors = [acb_poly.from_roots(chosen) for chosen in combinations(roots, count)]
        products = [(-1) ** count * factor[0] for factor in factors]
        others = [
            acb_poly.from_roots(products[:n] + products[n + 1 :]) for n in range(len(products))
        ]
        sums = [
            sum((o * f[n] for o, f in zip(others, factors, strict=True)), acb_poly())
            for n in range(count + 1)
        ]
        found = [p.unique_fmpz_poly() for p in (acb_poly.from_roots(products), *sums)]
        return None if any(p is None for p in found) else found

    bits = sum(abs(int(part)) for part in parts).bit_length() + len(parts)
    needed = 4 * bits * count * math.comb(len(parts) - 1, count)
    stretch = fmpq_poly([0, int(scale) ** count])
    resolvent, *tops = (fmpq_poly(p)(stretch) for p in refined(in_integers, needed))
    modulus = _nearest_factor(resolvent)
    inverse = (tops[-1] % modulus).xgcd(modulus)[1]
    reduced = ([rational(c) for c in (top * inverse % modulus).coeffs()] for top in tops)
    return [rational(c) for c in modulus.coeffs()], [
        _value(cs, r) * scale**n for n, cs in enumerate(reduced)
    ]
