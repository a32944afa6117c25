"""How many roots of a real polynomial lie strictly inside the unit circle, on a whole region.

The count comes from signs of formulas in the coefficients, so the region splits where it changes.
A polynomial is the list of its coefficients, lowest first.
"""

import math
from itertools import pairwise

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Field
from exactmarkov.algebra.fraction import RationalFunction
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.implicit import X
from exactmarkov.algebra.roots.polynomials import Polynomials


def count_inside(parts: list[Expr], region: Region) -> int:
    """Count the roots with |x| < 1. The last coefficient must not vanish.

    Examples
    --------
    >>> count_inside([-3 - sp.Rational(1, 10**40), S.One, S.One, S.One][::-1], Region())
    3
    """
    if (stride := math.gcd(*(n for n, part in enumerate(parts) if part != 0))) > 1:
        return stride * count_inside(parts[::stride], region)
    at_one = region.sign(sp.Add(*parts))
    if at_one and (count := _of_a_walk(parts, at_one, region)) is not None:
        return count
    if len(parts) <= 3:  # by the signs at ±1, and by the product of the roots
        ends = at_one * region.sign(sp.Add(*parts[::2]) - sp.Add(*parts[1::2]))
        if len(parts) == 2 or ends < 0:
            return int(ends < 0)
        if ends:
            return 2 * (region.sign(parts[2] ** 2 - parts[0] ** 2) > 0)
    return _by_routh(parts, region)


def _of_a_walk(parts: list[Expr], at_one: int, region: Region) -> int | None:
    """Count by Rouché's theorem, if (x - 1)·p(x) is a multiple of G(x) - x^m for a pgf G.

    If G'(1) > m, then |G| < |x^m| on circles just inside the unit circle, which hold m roots.
    If G'(1) < m, that is so on circles just outside. The roots on the unit circle itself are then
    simple, and are those of x^d = 1, where d is the gcd of the steps from m to the powers in G.
    """
    signs = [region.known_sign(a - b) for a, b in pairwise([S.Zero, *parts, S.Zero])]
    if None in signs:
        return None
    for side in (1, -1):
        if signs.count(-side) == 1:
            m = signs.index(-side)
            on_circle = math.gcd(*(n - m for n, sign in enumerate(signs) if sign))
            return m if at_one == side else m - on_circle
    return None


def _by_routh(parts: list[Expr], region: Region) -> int:
    """Count by the Routh–Hurwitz theorem (Gantmacher, The Theory of Matrices, XV §§3-4).

    x = (1 + w)/(1 - w) maps Re w < 0 to the disc. For the polynomial q in w, let f and g take
    alternate coefficients of q with alternating signs. The Cauchy index of g/f is the number of
    roots on the left less that on the right, and the real roots of gcd(f, g) are those on the axis.
    """
    parts = list(map(region.reduce, parts))
    ring = Polynomials(field := Field([*parts, X]), X)
    w, degree = ring.x, len(parts) - 1
    images = (field(c) * (1 + w) ** n * (1 - w) ** (degree - n) for n, c in enumerate(parts))
    q = _trimmed(sum(images, w * 0), ring, region).coefficients(ring.slot)
    degree = len(q) - 1  # a root at x = -1 has gone to infinity
    terms = [c * (-1) ** (n // 2) * w ** (degree - n) for n, c in enumerate(reversed(q))]
    excess, common = _cauchy_index(sum(terms[::2], w * 0), sum(terms[1::2], w * 0), ring, region)
    while ring.degree(common) > 0:
        on_axis, common = _cauchy_index(common, common.derivative(ring.slot), ring, region)
        degree -= on_axis
    return (degree + excess) // 2


def _cauchy_index(
    f: RationalFunction, g: RationalFunction, ring: Polynomials, region: Region
) -> tuple[int, RationalFunction]:
    """Return the Cauchy index of g/f over the real line, by Sturm's sequence, and their gcd."""
    index = 0
    while g := _trimmed(g, ring, region):
        if (ring.degree(f) - ring.degree(g)) % 2:
            index += math.prod(region.sign(ring.field.expr(ring.lead(p))) for p in (f, g))
        f, g = g, -ring.divide(f, g)[1]
    return index, f


def _trimmed(poly: RationalFunction, ring: Polynomials, region: Region) -> RationalFunction:
    """Drop the leading terms that vanish on the region."""
    poly = ring.field.normal(poly)
    while poly and not region.sign(ring.field.expr(ring.lead(poly))):
        poly -= ring.lead(poly) * ring.x ** ring.degree(poly)
    return poly
