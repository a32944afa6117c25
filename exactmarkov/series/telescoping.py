"""Gosper's reduction: the part of a polynomial times a hypergeometric term that telescopes."""

from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel, coefficients_in
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.series.terms import at


class Reduction(NamedTuple):
    """With H(K+1)/H(K) = p/q: P·H = Δ(x·q(K-1)·H) + remainder·H."""

    x: Expr
    remainder: Expr
    p: Expr
    q: Expr

    def boundary(self, first: Expr, last: Expr, at_first: Expr, at_last: Expr) -> Expr:
        """Return the sum of the part that telescopes, given H at the two ends."""
        start = at(self.x, first) * at(self.q, first - 1) * at_first
        if last is S.Infinity:
            return -start
        return at(self.x, last + 1) * at(self.p, last) * at_last - start


def _coefficients(poly: Expr, region: Region) -> list[Expr]:
    parts = coefficients_in(poly, K) or []
    while parts and region.vanishes(parts[-1]):
        parts.pop()
    return parts


def reduction(poly: Expr, p: Expr, q: Expr, region: Region) -> Reduction:
    """Lower the degree of a polynomial as far as telescoping can."""
    parts = coefficients_in(poly, K) or []
    x = S.Zero
    for power in reversed(range(len(parts) + 1)):
        if power + max(len(coefficients_in(side, K) or []) for side in (p, q)) - 2 >= len(parts):
            continue
        image = _coefficients((K + 1) ** power * p - K**power * at(q, K - 1), region)
        if 0 < len(image) <= len(parts):
            scale = cancel(parts[len(image) - 1] / image[-1])
            x += scale * K**power
            parts[: len(image)] = [
                cancel(a - scale * b) for a, b in zip(parts, image, strict=False)
            ]
    return Reduction(x, sp.Add(*(c * K**n for n, c in enumerate(parts))), p, q)
