"""How many roots of a real polynomial lie strictly inside the unit circle, on a whole region.

The count comes from signs of formulas in the coefficients, so the region splits where it changes.
A polynomial is the list of its coefficients, lowest first.
"""

import math
from itertools import pairwise

import sympy as sp
from flint import fmpz_poly
from sympy import Expr, S

from exactmarkov.algebra.field import Element, Field
from exactmarkov.algebra.regions.region import Region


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
    if len(parts) <= 3:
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
    field, degree = Field(parts), len(parts) - 1
    sturm, zero = _Sturm(field, region), field(S.Zero)
    q = [zero] * len(parts)
    for n, part in enumerate(parts):
        image = fmpz_poly([1, 1]) ** n * fmpz_poly([1, -1]) ** (degree - n)
        q = [c + field(part) * int(weight) for c, weight in zip(q, image.coeffs(), strict=True)]
    degree = len(q := sturm.trimmed(q)) - 1
    turned = [c * (-1) ** ((degree - n) // 2) for n, c in enumerate(q)]
    f, g = (
        [c if (degree - n) % 2 == odd else zero for n, c in enumerate(turned)] for odd in (0, 1)
    )
    excess, common = sturm.index(f, g)
    while len(common) > 1:
        on_axis, common = sturm.index(common, [c * n for n, c in enumerate(common)][1:])
        degree -= on_axis
    return (degree + excess) // 2


class _Sturm:
    """Sturm sequences, which ask the region for the sign of each leading coefficient."""

    def __init__(self, field: Field, region: Region) -> None:
        self.field, self.region = field, region

    def sign(self, element: Element) -> int:
        return self.region.sign(self.field.expr(element))

    def trimmed(self, poly: list[Element]) -> list[Element]:
        poly = list(map(self.field.normal, poly))
        while poly and not self.sign(poly[-1]):
            poly.pop()
        return poly

    def index(self, f: list[Element], g: list[Element]) -> tuple[int, list[Element]]:
        """Return the Cauchy index of g/f over the real line, and their gcd."""
        index = 0
        while g := self.trimmed(g):
            if (len(f) - len(g)) % 2:
                index += self.sign(f[-1]) * self.sign(g[-1])
            rest = list(f)
            while len(rest) >= len(g):
                multiple = rest.pop() / g[-1]
                for n, c in enumerate(g[:-1], len(rest) - len(g) + 1):
                    rest[n] -= multiple * c
            f, g = g, [-c for c in rest]
        return index, f
