"""Sums of terms with factorials, read from the ratio of successive terms and the first term."""

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import FAR_APART, cancel, coefficients_in, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.series.telescoping import reduction
from exactmarkov.series.terms import along, at, ratio

_LONGEST_PREFIX = 200


class _Ratio(NamedTuple):
    """z·∏(K + a)/∏(K + b)."""

    z: Expr
    above: list[Expr]
    below: list[Expr]

    def sides(self) -> tuple[Expr, Expr]:
        return self.z * sp.Mul(*(K + a for a in self.above)), sp.Mul(*(K + b for b in self.below))


def hypergeometric_sum(
    term: Expr, first: Expr, last: Expr, region: Region, leftover: Callable[[Expr], Expr]
) -> Expr | None:
    """Telescope what can be, and recognise the rest as a known series."""
    indexed = along(region, first, last)
    factors = factored(cancel(term, indexed))[1]
    poly = sp.Mul(*(f**n for f, n in factors.items() if n > 0 and f.has(K) and f.is_polynomial(K)))
    if (shape := _linear_factors(ratio(term / poly, region), region)) is None:
        return None
    for a in list(shape.above):
        if gaps := [a - b for b in shape.below if (a - b).is_Integer and 0 < a - b <= FAR_APART]:
            shape.above.remove(a)
            shape.below.remove(a - min(gaps))
            poly *= sp.Mul(*(K + a - n - 1 for n in range(min(gaps))))
    kernel = tidy(term / poly, indexed)
    reduced = reduction(poly, *shape.sides(), region)
    ends = at(kernel, first), S.Zero if last is S.Infinity else at(kernel, last)
    total = reduced.boundary(first, last, *ends)
    remainder, falling = reduced.remainder, S.One
    for degree in range(len(coefficients_in(remainder, K) or ()) if remainder != 0 else 0):
        start = first + degree  # Newton's basis: each part is a series of the same kind again
        coefficient = cancel(at(remainder, start) / at(falling, start))
        if coefficient != 0:
            moved = _linear_factors(ratio(kernel * falling, region), region)
            part = moved and _whole(moved, start, last, region)
            if part is None or (
                degree and last is not S.Infinity and not region.at_most(start, last)
            ):
                return reduced.boundary(first, last, *ends) + leftover(reduced.remainder * kernel)
            total += coefficient * at(kernel * falling, start) * part
        remainder, falling = remainder - coefficient * falling, falling * (K - start)
    return total


def _linear_factors(quotient: Expr, region: Region) -> _Ratio | None:
    z, factors = factored(quotient)
    above: list[Expr] = []
    below: list[Expr] = []
    for factor, power in factors.items():
        parts = coefficients_in(factor, K)
        if parts is None or len(parts) > 2 or (len(parts) == 2 and region.vanishes(parts[1])):
            return None
        z *= parts[-1] ** power
        if len(parts) == 2:
            (above if power > 0 else below).extend([sp.expand(parts[0] / parts[1])] * abs(power))
    return _Ratio(cancel(z), above, below)


def _whole(shape: _Ratio, first: Expr, last: Expr, region: Region) -> Expr | None:
    """Return the sum divided by its first term, by extending it to its natural ends."""
    p, q = shape.sides()
    backs = [
        b + first - 1
        for b in shape.below
        if (b + first).is_Integer and 0 < b + first < _LONGEST_PREFIX
    ]
    back = int(min(backs)) if backs else None
    if back is not None and any(region.vanishes(at(p, first - n - 1)) for n in range(back)):
        back = None
    if back is not None and (last is S.Infinity or any((a + last).is_Integer for a in shape.above)):
        start = first - back
        above, below = [a + start for a in shape.above], [b + start for b in shape.below]
        below.remove(S.One)
        known = _known(above, below, shape.z, last is not S.Infinity, region)
        if known is not None:
            terms = [S.One]
            for n in range(back):
                terms.append(terms[-1] * at(p / q, start + n))
            beyond = _beyond(shape, start, last, region)
            return None if beyond is None else (known - sp.Add(*terms[:-1]) - beyond) / terms[-1]
    if last is not S.Infinity or not first.is_number:
        return None
    above, below = ([tidy(x + first, region) for x in xs] for xs in (shape.above, shape.below))
    if not all(b.is_number or region.known_sign(b) == 1 for b in below):
        return None  # the function has poles where a lower parameter is 0, -1, …
    return sp.hyper([S.One, *above], below, tidy(shape.z, region))


def _beyond(shape: _Ratio, start: Expr, last: Expr, region: Region) -> Expr | None:
    """Return the terms between `last` and the place where the series ends by itself."""
    if last is S.Infinity:
        return S.Zero
    gaps = [-a - last for a in shape.above if (a + last).is_Integer and a + last <= 0]
    if not gaps or min(gaps) > _LONGEST_PREFIX:
        return None
    if min(gaps) == 0:
        return S.Zero
    indexed = along(region, start, last + min(gaps) - 1)
    term = S.One
    sign = 1
    for shifts, power in ((shape.above, 1), (shape.below, -1)):
        for a in shifts:
            side = indexed.known_sign(K + a)
            if not side:
                return None
            rising = sp.gamma(K + a) / sp.gamma(start + a)
            term *= (rising if side > 0 else sp.gamma(1 - a - start) / sp.gamma(1 - a - K)) ** power
            sign *= side
    term *= (sign * shape.z) ** (K - start)
    return sp.Add(*(at(term, last + n + 1) for n in range(min(gaps))))


def _known(
    above: list[Expr], below: list[Expr], z: Expr, ends: bool, region: Region
) -> Expr | None:
    """Return pFq(above; below; z) in simpler functions, if it is one of the classical cases."""
    if not above and not below:
        return sp.exp(z)
    if len(above) == 1 and not below:
        return cancel(1 - z) ** -above[0] if region.sign(1 - z) > 0 else None
    if not above and len(below) == 1 and region.known_sign(z) == 1:
        (b,), x = below, 2 * sp.sqrt(z)
        if b in (S.Half, 3 * S.Half):
            return sp.cosh(x) if b == S.Half else sp.sinh(x) / x
        if region.known_sign(b) == 1:
            return sp.gamma(b) * z ** ((1 - b) / 2) * sp.besseli(b - 1, x)
    if len(above) == 2 and len(below) == 1 and region.vanishes(z - 1):
        (a, b), (c,) = above, below
        for arguments in (
            (c, c - a - b, c - a, c - b),
            (1 - c + a, 1 - c + b, 1 - c, 1 - c + a + b),
        ):
            if all(region.known_sign(x) == 1 for x in arguments) and (ends or arguments[0] == c):
                w, x, y, v = (sp.gamma(argument) for argument in arguments)
                return w * x / (y * v)
    return None
