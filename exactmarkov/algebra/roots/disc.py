"""The roots of a polynomial that lie inside the unit circle."""

import math
from collections.abc import Sequence
from itertools import combinations

import sympy as sp
from flint import acb, acb_poly, fmpq_poly, fmpz_poly
from sympy import Expr

from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.certified.enclosure import refined
from exactmarkov.algebra.field import coefficients_in, factored
from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.implicit import ImplicitRoot, Show, X, contenders, roots_of
from exactmarkov.algebra.roots.polynomials import polynomial
from exactmarkov.algebra.roots.quadratic import simple_root
from exactmarkov.algebra.spelling.textbook import tidy

_MOST_SETS = 21  # of roots, before giving up; the degree of the algebraic numbers is at most this


class DiscRoot(ImplicitRoot):
    """The root of a polynomial (a Lambda) that is nearest to 0: real, and inside the circle."""

    @classmethod
    def eval(cls, poly: sp.Lambda) -> Expr | None:
        """Return the root as a number, if it has become rational or a surd."""
        if not all(part.is_Rational for part in coefficients_in(poly(X), X) or [X]):
            return None
        parts = _nearest_factor(poly(X))
        return simple_root(parts, sp.sign(parts[1]), Region()) if len(parts) <= 3 else None

    def enclosure(self, point: balls.Valuation) -> acb:
        """Return a ball around the root."""
        found = roots_of(self.args[0].expr, self.args[0].variables[0], point)
        return acb(found[_nearest(found)].real)

    def notation(self, show: Show) -> tuple[str, str]:
        """Write root(f)."""
        poly = show(self.args[0](X))
        return f"root({poly})", rf"\operatorname{{root}}\left({poly}\right)"


def _nearest(roots: Sequence[acb]) -> int:
    """Return the place of the one root that is nearer to 0 than all others."""
    place, *others = contenders([-abs(root) for root in roots])
    if others:
        raise balls.ImpreciseError
    return place


def _nearest_factor(poly: Expr) -> list[Expr]:
    """Return the coefficients of the irreducible factor that has the root nearest to 0."""
    factors = list(factored(poly)[1])

    def owner() -> Expr:
        roots, owners = zip(*((x, f) for f in factors for x in roots_of(f, X)), strict=True)
        return owners[_nearest(roots)]

    return coefficients_in(refined(owner) if len(factors) > 1 else factors[0], X) or []


def inner_root(parts: list[Expr], region: Region) -> Expr:
    """Return the one root inside the circle. The polynomial crosses 0 there to its sign at 1."""
    if len(parts) > 3:
        return DiscRoot(sp.Lambda(X, polynomial(parts, X)))
    return tidy(simple_root(parts, region.sign(sp.Add(*parts)), region), region)


def inner_factor(parts: list[Expr], count: int, r: Expr) -> tuple[list[Expr], list[Expr]] | None:
    """Return the minimal polynomial of r, the product of the roots inside, and their factor in r.

    For integer coefficients only. Take every set of `count` roots, each times the leading
    coefficient. Their products are the zeros of an integer polynomial, the resolvent, and
    Lagrange's formula writes each coefficient of a set's factor in terms of its product. The set
    of the `count` roots inside has the least product, which is thus a simple zero.
    """
    sets, scale = math.comb(len(parts) - 1, count), parts[-1]
    if sets > _MOST_SETS or not all(part.is_Integer for part in parts):
        return None

    def in_integers() -> list[fmpz_poly] | None:
        roots = [int(scale) * root for root in roots_of(polynomial(parts, X), X)]
        factors = [acb_poly.from_roots(chosen) for chosen in combinations(roots, count)]
        products = [(-1) ** count * factor[0] for factor in factors]
        others = [acb_poly.from_roots(products[:n] + products[n + 1 :]) for n in range(sets)]
        sums = [
            sum((o * f[n] for o, f in zip(others, factors, strict=True)), acb_poly())
            for n in range(count + 1)
        ]
        found = [p.unique_fmpz_poly() for p in (acb_poly.from_roots(products), *sums)]
        certain = [p for p in found if p is not None]
        return certain if len(certain) == len(found) else None

    bits = sum(abs(int(part)) for part in parts).bit_length() + len(parts)  # only a first try
    stretch = fmpq_poly([0, int(scale) ** count])
    resolvent, *tops = (
        fmpq_poly(p)(stretch) for p in refined(in_integers, 4 * bits * count * sets)
    )
    minimal = _nearest_factor(polynomial(map(rational, resolvent.coeffs()), X))
    modulus = fmpq_poly(list(map(int, minimal)))
    inverse = (tops[-1] % modulus).xgcd(modulus)[1]
    reduced = (map(rational, (top * inverse % modulus).coeffs()) for top in tops)
    return minimal, [polynomial(cs, r) * scale**n for n, cs in enumerate(reduced)]
