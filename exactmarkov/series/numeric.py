"""Infinite sums without a closed form, as exact objects that evaluate to any number of digits."""

from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any

import mpmath
import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.region import Region
from exactmarkov.errors import UndecidedError
from exactmarkov.series import convergence
from exactmarkov.series.signs import runs
from exactmarkov.series.terms import at, kernels, ratio, unbound

_GUARD_BITS = 40
_MOST_TERMS = 200_000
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

    def _eval_evalf(self, prec: int) -> Expr | None:
        if self.free_symbols:
            return None
        with mpmath.workprec(prec + _GUARD_BITS):
            return sp.Float(_value(self, prec), precision=prec)


def _value(total: Expr, prec: int) -> Any:
    term, first, _ = unbound(total)
    test = convergence.test(term, _NO_PARAMETERS)
    if not test.converges:
        return mpmath.inf * convergence.direction(term, _NO_PARAMETERS)
    parts = list(kernels(term, _NO_PARAMETERS)) if term.has(sp.Product, sp.Sum) else [term]
    return mpmath.fsum(_part(part, int(first), prec) for part in parts)


def _part(term: Expr, first: int, prec: int) -> Any:
    """Add terms until Kummer's bound on the tail is small enough.

    If k·t(k) - (k + 1)·t(k + 1) ≥ t(k) from n on, the tail from n is at most n·t(n).
    """
    test = convergence.test(term, _NO_PARAMETERS)
    if test.span != 1 and test.limit.is_finite:
        return _slowly(term, first, prec)
    safe = first if term.has(sp.Sum) else _from_where(term, first)
    total, previous = mpmath.mpf(0), mpmath.inf
    for index, value in zip(range(first, first + _MOST_TERMS), _terms(term, first), strict=False):
        falling = abs(value) * index <= abs(previous) * (index - 2)
        if index > safe and falling and index * abs(value) < mpmath.ldexp(abs(total), -prec - 8):
            return total
        total, previous = total + value, value
    raise UndecidedError(f"Σ {text(term)} converges too slowly to give these digits")


def _from_where(term: Expr, first: int) -> int:
    quotient = ratio(term, _NO_PARAMETERS)
    sides = (K - 1 - (K + 1) * quotient, K - 1 + (K + 1) * quotient)
    return max(runs(side, max(first, 1) + 1)[-1][0] for side in sides)


def _numeric(expr: Expr, first: int) -> Callable[[Any], Any]:
    """Compile an expression in K; running sums and products inside it keep their last value."""
    inner = [node for node in expr.atoms(sp.Sum, sp.Product) if node.has(K)]
    inner = [
        node for node in inner if not any(other != node and other.has(node) for other in inner)
    ]
    slots = {node: sp.Dummy() for node in inner}
    fixed = {
        node: node.evalf(mpmath.mp.dps) for node in expr.atoms(sp.Sum) if not node.free_symbols
    }
    function = sp.lambdify([K, *slots.values()], expr.xreplace(slots | fixed), "mpmath")
    running = [_running(node, first) for node in inner]
    return lambda index: function(mpmath.mpf(index), *(value(index) for value in running))


def _running(node: Expr, first: int) -> Callable[[int], Any]:
    body, low, high = unbound(node)
    if high is S.Infinity or low.has(K) or node.function.has(K):
        return lambda index: at(node, index).doit()._to_mpmath(mpmath.mp.prec)
    term, adding = _numeric(body, int(low)), isinstance(node, sp.Sum)
    values = [mpmath.mpf(0 if adding else 1)]

    def value(index: int) -> Any:
        needed = int(at(high, index) - low) + 1
        while len(values) <= needed:
            step = term(int(low) + len(values) - 1)
            values.append(values[-1] + step if adding else values[-1] * step)
        return values[needed]

    return value


def _terms(term: Expr, first: int) -> Iterator[Any]:
    return map(_numeric(term, first), count(first))


def _slowly(term: Expr, first: int, prec: int) -> Any:
    """Sum terms that fall like a power, twice over; the two values must agree."""
    values = []
    for length in (prec, 2 * prec):
        with mpmath.workprec(4 * length):
            head = list(islice(_terms(term, first), length))
            if term.has(sp.Product, sp.Sum):
                values.append(mpmath.levin(method="levin", variant="u").update(head)[0])
                continue
        values.append(mpmath.fsum(head) + _euler_maclaurin(_numeric(term, first), first + length))
    if not mpmath.almosteq(*values, rel_eps=mpmath.ldexp(1, -prec)):
        raise UndecidedError(f"Σ {text(term)} converges too slowly to give these digits")
    return values[-1]


def _euler_maclaurin(function: Callable[[Any], Any], start: int) -> Any:
    def stretched(u: Any) -> Any:
        return function(start * mpmath.exp(u)) * start * mpmath.exp(u)

    integral = mpmath.quad(stretched, [0, *(4**n for n in range(8))])
    return mpmath.sumem(function, [start, mpmath.inf], integral=integral)
