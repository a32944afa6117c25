"""Infinite sums without a closed form, as exact objects that evaluate to any number of digits."""

import math
from functools import lru_cache
from typing import Any

import mpmath
import sympy as sp
from flint import acb, arb, ctx
from sympy import Expr

from exactmarkov.algebra.atoms import GAMMAS
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.region import Region
from exactmarkov.errors import UndecidedError
from exactmarkov.series import convergence
from exactmarkov.series.running import compiled
from exactmarkov.series.signs import settled_from
from exactmarkov.series.terms import kernels, ratio, unbound

_GUARD_BITS = 40
_MOST_TERMS = 400_000
_HIGHEST_ROOT = 6
_FARTHEST = 500  # the largest log log k in an integral
_NO_PARAMETERS = Region()


class InfiniteSum(sp.Sum):  # type: ignore[misc]
    """A `Sum` to infinity that keeps clear of SymPy's summation and its extrapolated digits.

    Examples
    --------
    >>> n = sp.Symbol("n", integer=True)
    >>> InfiniteSum(2**-(n**2), (n, 0, sp.oo)).evalf(20)
    1.5644684136059385793
    """

    def doit(self, **hints: object) -> Expr:
        """Stay as it is: no closed form is known."""
        return self

    def _eval_simplify(self, **options: object) -> Expr:
        return self

    def _eval_is_zero(self) -> None:
        return None

    def enclosure(self) -> Any:
        """Return a ball around the value."""
        value = arb(self.evalf(ctx.dps + 3)._to_mpmath(ctx.prec))
        return acb(value * arb(1, (1, 4 - ctx.prec)))

    def _eval_evalf(self, prec: int) -> Expr | None:
        if self.free_symbols:
            return None
        bits = -(-prec // 64) * 64  # SymPy asks again with a few bits more
        with mpmath.workprec(bits + _GUARD_BITS):
            return sp.Float(_value(self, bits), precision=prec)


@lru_cache(maxsize=1000)
def _value(total: Expr, prec: int) -> Any:
    term, first, _ = unbound(total)
    test = convergence.test(term, _NO_PARAMETERS)
    if not test.converges:
        return mpmath.inf * convergence.direction(term, _NO_PARAMETERS)
    parts = list(kernels(term, _NO_PARAMETERS)) if term.has(sp.Product, sp.Sum) else [term]
    return mpmath.fsum(_part(part, int(first), prec) for part in parts)


def _part(term: Expr, first: int, prec: int) -> Any:
    test = convergence.test(term, _NO_PARAMETERS)
    if test.span != 1 and test.limit.is_finite:
        return _slowly(term, first, prec)
    return _quickly(term, first, prec)


def _too_slow(term: Expr) -> UndecidedError:
    return UndecidedError(f"Σ {text(term)} converges too slowly to give these digits")


def _quickly(term: Expr, first: int, prec: int) -> Any:
    """Add terms until Kummer's bound on the tail is small enough.

    If k·|t(k)| - (k + 1)·|t(k + 1)| ≥ |t(k)| from n on, the tail from n is at most n·|t(n)|.
    Where that cannot be proved, it must be seen to hold up to twice as far as it is needed.
    """
    safe, function = _kummer_holds_from(term, first), compiled(term)
    total, previous, since = mpmath.mpf(0), mpmath.inf, first
    tolerance = mpmath.ldexp(1, -prec - 8)
    for index in range(first, first + _MOST_TERMS):
        value = function(index)
        size = index * abs(value)
        if size > previous * (index - 2) or size >= abs(total) * tolerance:
            since = index
        elif index > (2 * since - first + 50 if safe is None else safe):
            return total
        total, previous = total + value, abs(value)
    raise _too_slow(term)


def _kummer_holds_from(term: Expr, first: int) -> int | None:
    if any(node.has(K) for node in term.atoms(sp.Sum)):
        return None
    step = (K + 1) * ratio(term, _NO_PARAMETERS)
    try:
        return max(
            settled_from(K - 1 + side, max(first, 1) + 1, effort=1) for side in (step, -step)
        )
    except UndecidedError:
        return None


def _slowly(term: Expr, first: int, prec: int) -> Any:
    """Sum terms that fall like a power twice over, at two precisions; the values must agree."""
    elementary = not any(node.has(K) for node in term.atoms(sp.Product, sp.Sum, *GAMMAS))
    method = _euler_maclaurin if elementary else _extrapolated
    previous = method(term, first, prec + _GUARD_BITS // 2)
    for bits in (prec + _GUARD_BITS, 2 * prec + _GUARD_BITS):
        value = method(term, first, bits)
        if abs(value - previous) <= mpmath.ldexp(abs(value), -prec - 4):
            return value
        previous = value
    raise _too_slow(term)


def _extrapolated(term: Expr, first: int, bits: int) -> Any:
    """Fit the tail from n by n·t(n) times a polynomial in a root of 1/n (Sidi's W-algorithm)."""
    powers = [p.exp for p in term.atoms(sp.Pow) if p.base.free_symbols and p.exp.is_Rational]
    root = min(math.lcm(*(exponent.q for exponent in powers)), _HIGHEST_ROOT)
    points = (root + 1) * bits // 10 + 10
    with mpmath.workprec(bits + points * (7 + root)):
        function, total = compiled(term), mpmath.mpf(0)
        start = max(first, 0) + bits // 2
        nodes, tops, bottoms = [], [], []
        for index in range(first, start + 4 * points):
            value = function(index)
            if index >= start and (index - start) % 4 == 0:
                nodes.append(1 / mpmath.root(index, root))
                bottoms.append(1 / (index * value))
                tops.append(total * bottoms[-1])
            total += value
        weights = [1 / mpmath.fprod(x - y for y in nodes if y is not x) for x in nodes]
        return mpmath.fdot(weights, tops) / mpmath.fdot(weights, bottoms)


def _euler_maclaurin(term: Expr, first: int, bits: int) -> Any:
    """Add the first terms, and integrate the rest; log log k stretches even Bertrand's tails."""
    with mpmath.workprec(bits):
        function, start = compiled(term), max(first, 0) + 2 * bits
        head = mpmath.fsum(map(function, range(first, start)))

        def stretched(v: Any) -> Any:
            with mpmath.extraprec(int(2 * v) + 10):
                u = mpmath.exp(v)
                x = start * mpmath.exp(u - 1)
                return function(x) * x * u

        ends = [0, 1]
        while abs(stretched(ends[-1])) > mpmath.ldexp(abs(head), -bits):
            if ends[-1] > _FARTHEST:
                raise _too_slow(term)
            ends.append(ends[-1] + max(1, ends[-1] // 2))
        integral = mpmath.quad(stretched, ends, method="gauss-legendre")
        tolerance = mpmath.ldexp(abs(head), -bits)
        return head + mpmath.sumem(function, [start, mpmath.inf], tolerance, integral=integral)
