"""Sums of terms with factorials, read from the ratio of successive terms and the first term."""

from collections.abc import Callable, Iterable
from itertools import accumulate
from operator import mul
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import FAR_APART, cancel, coefficients_in, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.series.telescoping import telescoped
from exactmarkov.series.terms import LONGEST_PREFIX, along, at, line, ratio


class _Ratio(NamedTuple):
    """z·∏(K + a)/∏(K + b)."""

    z: Expr
    above: list[Expr]
    below: list[Expr]

    def sides(self) -> tuple[Expr, Expr]:
        return self.z * sp.Mul(*(K + a for a in self.above)), sp.Mul(*(K + b for b in self.below))


def _ratio(term: Expr, region: Region) -> _Ratio | None:
    """Return the ratio of successive terms, if its factors are linear."""
    z, factors = factored(ratio(term, region))
    above: list[Expr] = []
    below: list[Expr] = []
    for factor, power in factors.items():
        if not factor.has(K):
            z *= factor**power
        elif (parts := line(factor)) and not region.vanishes(parts[1]):
            z *= parts[1] ** power
            (above if power > 0 else below).extend([sp.expand(parts[0] / parts[1])] * abs(power))
        else:
            return None
    return _Ratio(cancel(z), above, below)


def hypergeometric_sum(
    term: Expr, first: Expr, last: Expr, region: Region, leftover: Callable[[Expr], Expr]
) -> Expr | None:
    """Telescope what can be, and recognise the rest as known series."""
    indexed = along(region, first, last)
    factors = factored(cancel(term, indexed))[1]
    poly = sp.Mul(*(f**n for f, n in factors.items() if n > 0 and f.has(K) and f.is_polynomial(K)))
    if (shape := _ratio(term / poly, region)) is None:
        return None
    for a in list(shape.above):  # Γ(K + a)/Γ(K + a - n) is a polynomial too
        if gaps := [a - b for b in shape.below if (a - b).is_Integer and 0 < a - b <= FAR_APART]:
            shape.above.remove(a)
            shape.below.remove(a - min(gaps))
            poly *= sp.Mul(*(K + a - n - 1 for n in range(min(gaps))))
    kernel = tidy(term / poly, indexed)
    total, remainder = telescoped(poly, kernel, shape.sides(), first, last, region)
    rest = _by_newton(remainder, kernel, first, last, region)
    if rest is not None and rest.has(sp.hyper) and poly != 1 and indexed.known_sign(poly):
        whole = _series(term, first, last, region)  # the polynomial may belong in the factorials
        if whole is not None and not whole.has(sp.hyper):
            return whole
    return total + (leftover(remainder * kernel) if rest is None else rest)


def _by_newton(poly: Expr, kernel: Expr, first: Expr, last: Expr, region: Region) -> Expr | None:
    """Sum poly·kernel in Newton's basis, where each part is a series of the kernel's kind."""
    total, falling = S.Zero, S.One
    for degree in range(len(coefficients_in(poly, K) or ())):
        start = first + degree
        if (coefficient := cancel(at(poly, start) / at(falling, start))) != 0:
            part = _series(kernel * falling, start, last, region)
            if part is None or (degree and not region.at_most(start, last)):
                return None
            total += coefficient * part
        poly, falling = poly - coefficient * falling, falling * (K - start)
    return total


def _series(term: Expr, first: Expr, last: Expr, region: Region) -> Expr | None:
    """Return a sum in classical functions, or else as a hypergeometric function."""
    if (shape := _ratio(term, region)) is None:
        return None
    if (total := _between_natural_ends(term, shape, first, last, region)) is not None:
        return total
    if last is not S.Infinity:
        return None
    above, below = ([tidy(x + first, region) for x in xs] for xs in (shape.above, shape.below))
    if not first.is_number and sp.Tuple(*above, *below).free_symbols >= first.free_symbols:
        is_shifted = any(b.free_symbols - region.integers for b in below)
        if not is_shifted or first.atoms(sp.Dummy):
            return None  # a tail such as that of Poisson's law reads better as a sum
    if not all(b.is_number or region.known_sign(b) == 1 for b in below):
        return None  # the function has poles where a lower parameter is 0, -1, …
    return at(term, first) * sp.hyper([S.One, *above], below, tidy(shape.z, region))


def _between_natural_ends(
    term: Expr, shape: _Ratio, first: Expr, last: Expr, region: Region
) -> Expr | None:
    """Extend a sum to where its terms become 0 by themselves, and take the new terms off again."""
    p, q = shape.sides()
    back = _fewest_steps(b + first - 1 for b in shape.below)
    ahead = 0 if last is S.Infinity else _fewest_steps(-a - last for a in shape.above)
    if back is None or ahead is None:
        return None
    start = first - back
    if any(region.vanishes(at(p, start + n)) for n in range(back)):
        return None
    if ahead and not along(region, start, last + ahead - 1).known_sign(q):
        return None
    above, below = [a + start for a in shape.above], [b + start for b in shape.below]
    below.remove(S.One)
    if (known := _classical(above, below, shape.z, last is not S.Infinity, region)) is None:
        return None
    *before, ours = accumulate((at(p / q, start + n) for n in range(back)), mul, initial=S.One)
    after = accumulate((at(p / q, last + n) for n in range(ahead)), mul)
    beyond = sp.Add(*(cancel(at(term, last) * share, region) for share in after))
    return at(term, first) / ours * (known - sp.Add(*before)) - beyond


def _fewest_steps(distances: Iterable[Expr]) -> int | None:
    steps = (int(n) for n in distances if n.is_Integer and 0 <= n <= LONGEST_PREFIX)
    return min(steps, default=None)


def _classical(
    above: list[Expr], below: list[Expr], z: Expr, ends: bool, region: Region
) -> Expr | None:
    """Return pFq(above; below; z), if it is an exponential, binomial, Bessel or Gauss series."""
    match above, below:
        case [], []:
            return sp.exp(z)
        case [a], [] if region.sign(1 - z) > 0:
            return cancel(1 - z) ** -a
        case [], [b] if region.known_sign(z) == region.known_sign(b) == 1:
            x = 2 * sp.sqrt(z)
            if b in (S.Half, 3 * S.Half):
                return sp.cosh(x) if b == S.Half else sp.sinh(x) / x
            return sp.gamma(b) * z ** ((1 - b) / 2) * sp.besseli(b - 1, x)
        case [a, b], [c] if region.vanishes(z - 1):
            gauss = c, c - a - b, c - a, c - b
            reflected = 1 - c + a, 1 - c + b, 1 - c, 1 - c + a + b
            for arguments in (gauss, reflected) if ends else (gauss,):
                if all(region.known_sign(argument) == 1 for argument in arguments):
                    w, x, y, v = map(sp.gamma, arguments)
                    return w * x / (y * v)
    return None
