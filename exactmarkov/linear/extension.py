"""A field with one algebraic number adjoined: polynomials in it, modulo its minimal polynomial."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from exactmarkov.linear.echelon import solved


def multiplied(a: Sequence[Any], b: Sequence[Any]) -> list[Any]:
    """Multiply polynomials that are given by their coefficients, lowest first."""
    product = [a[0] * 0] * (len(a) + len(b) - 1)
    for i, x in enumerate(a):
        for j, y in enumerate(b) if x else ():
            product[i + j] = product[i + j] + x * y
    return product


class Algebraic:
    """Σ parts[n]·r^n, where r is a root of the monic irreducible polynomial `modulus`."""

    __slots__ = ("modulus", "parts")

    def __init__(self, parts: Sequence[Any], modulus: Sequence[Any]) -> None:
        degree, rest = len(modulus) - 1, list(parts)
        while len(rest) > degree:
            if top := rest.pop():
                rest[-degree:] = [
                    a - top * b for a, b in zip(rest[-degree:], modulus, strict=False)
                ]
        self.parts, self.modulus = rest + [modulus[0] * 0] * (degree - len(rest)), modulus

    def _coerce(self, other: Any) -> Algebraic:
        return (
            other
            if isinstance(other, Algebraic)
            else Algebraic([self.modulus[-1] * other], self.modulus)
        )

    def __bool__(self) -> bool:
        return any(self.parts)

    def __add__(self, other: Any) -> Algebraic:
        return Algebraic(
            [a + b for a, b in zip(self.parts, self._coerce(other).parts, strict=True)],
            self.modulus,
        )

    __radd__ = __add__

    def __neg__(self) -> Algebraic:
        return Algebraic([-a for a in self.parts], self.modulus)

    def __sub__(self, other: Any) -> Algebraic:
        return self + -other

    def __mul__(self, other: Any) -> Algebraic:
        return Algebraic(multiplied(self.parts, self._coerce(other).parts), self.modulus)

    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> Algebraic:
        if exponent < 0:
            return self._inverse() ** -exponent
        result = self._coerce(1)
        for _ in range(exponent):
            result *= self
        return result

    def _inverse(self) -> Algebraic:
        one, size = self.modulus[-1], len(self.parts)
        if not any(self.parts[1:]):
            return Algebraic([one / self.parts[0]], self.modulus)
        multiples = [Algebraic([one * 0] * n + self.parts, self.modulus) for n in range(size)]
        forms = [
            {n: m.parts[i] for n, m in enumerate(multiples)} | {None: -one * int(i == 0)}
            for i in range(size)
        ]
        values = solved(forms, range(size), one * 0)
        return Algebraic([values[n] for n in range(size)], self.modulus)
