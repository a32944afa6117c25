"""Orders of growth as k → ∞: products of powers of k, of logarithms, and of exponentials."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.errors import UndecidedError

T = TypeVar("T")
#: The powers of k, log k, log log k and log log log k in one scale.
Scale = tuple[Expr, ...]
Sign = Callable[[Expr], int]

_LOGS = (K, sp.log(K), sp.log(sp.log(K)))
_UNIT_SCALES = [tuple(sp.Integer(i == place) for i in range(4)) for place in (1, 2, 3)]


@dataclass(frozen=True)
class Growth:
    """exp(Σ coefficient·scale). So k^a is exp(a·log k), and z^k is exp(log z·k)."""

    parts: frozenset[tuple[Scale, Expr]] = frozenset()

    @classmethod
    def of(cls, coefficients: dict[Scale, Expr]) -> Growth:
        """Build from the coefficient of each scale."""
        expanded = ((scale, sp.expand(c, log=False)) for scale, c in coefficients.items())
        return cls(frozenset((scale, c) for scale, c in expanded if c != 0))

    @classmethod
    def powers(cls, *exponents: Expr | int) -> Growth:
        """Return k^a·(log k)^b·(log log k)^c."""
        if any(exponent != 0 for exponent in exponents[3:]):
            raise UndecidedError("the logarithms are nested too deeply to compare")
        return cls.of(dict(zip(_UNIT_SCALES, map(sp.sympify, exponents), strict=False)))

    def __mul__(self, other: Growth) -> Growth:
        total = dict(self.parts)
        for scale, coefficient in other.parts:
            total[scale] = total.get(scale, S.Zero) + coefficient
        return Growth(frozenset((scale, c) for scale, c in total.items() if c != 0))

    def __pow__(self, exponent: Expr | int) -> Growth:
        return Growth.of({scale: c * exponent for scale, c in self.parts})

    def __truediv__(self, other: Growth) -> Growth:
        return self * Growth(frozenset((scale, -c) for scale, c in other.parts))

    def is_of_powers(self) -> bool:
        """Say whether only powers of k and its logarithms occur."""
        return all(scale in _UNIT_SCALES for scale, _ in self.parts)

    def as_scale(self) -> Scale:
        """Return the exponents of k and its logarithms, if nothing else occurs."""
        parts = dict(self.parts)
        if not self.is_of_powers():
            raise UndecidedError("an exponential of an exponential grows too fast to compare")
        return *(parts.get(scale, S.Zero) for scale in _UNIT_SCALES), S.Zero

    def expr(self) -> Expr:
        """Write out as an expression in K."""
        factors = []
        for scale, coefficient in self.parts:
            if scale in _UNIT_SCALES:
                factors.append(_LOGS[_UNIT_SCALES.index(scale)] ** coefficient)
            else:
                factors.append(sp.exp(coefficient * Growth.powers(*scale).expr()))
        return sp.Mul(*factors)

    def key(self) -> list[tuple[object, ...]]:
        """Sort orders of growth the same way in every run."""
        return sorted(sp.default_sort_key((scale, c)) for scale, c in self.parts)

    def trend(self, sign: Sign) -> int:
        """Return 1 if this tends to ∞, -1 if it tends to 0, and 0 if it is constant."""
        parts = list(self.parts)
        if len(parts) > 1:  # the key is slow
            parts.sort(key=sp.default_sort_key)
        signs = (sign(total) for _, total in from_the_top(parts, partial(_compare, sign)))
        return next(filter(None, signs), 0)


def _compare(sign: Sign, one: Scale, other: Scale) -> int:
    return next(filter(None, (sign(a - b) for a, b in zip(one, other, strict=True))), 0)


def from_the_top(
    terms: list[tuple[T, Expr]], compare: Callable[[T, T], int]
) -> Iterator[tuple[T, Expr]]:
    """Yield each order with the sum of its coefficients, the highest first.

    Lower orders are compared only when they are reached, since a comparison may split cases.
    """
    while terms:
        (top, total), lower = terms[0], []
        for order, coefficient in terms[1:]:
            side = compare(order, top)
            if side > 0:
                lower.append((top, total))
                top, total = order, coefficient
            elif side < 0:
                lower.append((order, coefficient))
            else:
                total += coefficient
        yield top, total
        terms = lower


CONSTANT = Growth()
