"""Gosper's reduction: the part of a polynomial times a hypergeometric term that telescopes."""

from sympy import Expr, S

from exactmarkov.algebra.field import cancel, coefficients_in
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.polynomials import coefficients_on, polynomial
from exactmarkov.series.terms import at


def telescoped(
    poly: Expr, kernel: Expr, sides: tuple[Expr, Expr], first: Expr, last: Expr, region: Region
) -> tuple[Expr, Expr]:
    """Return the part of Σ poly·kernel that telescopes, and the polynomial that is left.

    The kernel H has the ratio p/q, the `sides`. A polynomial x of the highest degree that helps
    is found such that poly·H = Δ(x·q(K - 1)·H) + remainder·H.
    """
    (p, q), parts, x = sides, coefficients_in(poly, K) or [], S.Zero
    longer = max(len(coefficients_in(side, K) or []) for side in sides)
    for power in reversed(range(len(parts) + 2 - longer)):
        image = coefficients_on((K + 1) ** power * p - K**power * at(q, K - 1), K, region)
        if 0 < len(image) <= len(parts):
            scale = cancel(parts[len(image) - 1] / image[-1])
            x += scale * K**power
            for n, coefficient in enumerate(image):
                parts[n] = cancel(parts[n] - scale * coefficient)
    end = S.Zero if last is S.Infinity else at(x, last + 1) * at(p, last) * at(kernel, last)
    return end - at(x, first) * at(q, first - 1) * at(kernel, first), polynomial(parts, K)
