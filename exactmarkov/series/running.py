"""A term as a function in mpmath, whose inner sums and products keep their earlier values."""

from collections.abc import Callable
from typing import Any

import mpmath
import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.series.terms import at, unbound

Function = Callable[[Any], Any]


def _gamma(x: Any) -> Any:
    return mpmath.inf if mpmath.isint(x) and x <= 0 else mpmath.gamma(x)


_WITH_POLES = {"gamma": _gamma, "factorial": lambda x: _gamma(x + 1)}  # so that 1/(-1)! is 0


def _by_tails(term: Expr) -> Expr:
    """Write H(x, s), which mpmath lacks, as ζ(s) less a tail, so that ζ(s) can cancel exactly."""

    def rewritten(x: Expr, s: Expr) -> Expr:
        if s.is_Integer and s > 1:
            return sp.zeta(s) - (-1) ** s * sp.polygamma(s - 1, x + 1) / sp.factorial(s - 1)
        return sp.zeta(s) - sp.zeta(s, x + 1)

    return term.xreplace(
        {h: rewritten(*h.args) for h in term.atoms(sp.harmonic) if len(h.args) > 1}
    )


def compiled(term: Expr) -> Function:
    """Return a term without parameters as a function of K, at mpmath's present precision.

    Examples
    --------
    >>> m = sp.Symbol("m")
    >>> compiled(sp.Product(m**2 + 1, (m, 1, K)))(3)
    mpf('100.0')
    """
    slots = {node: sp.Dummy() for node in _outermost(term)}
    plain = _by_tails(term.xreplace(slots))
    function = sp.lambdify([K, *slots.values()], plain, [_WITH_POLES, "mpmath"])
    inner = [_running(node) for node in slots]
    return lambda index: function(mpmath.mpf(index), *(value(index) for value in inner))


def _outermost(expr: Expr) -> list[Expr]:
    if isinstance(expr, sp.Sum | sp.Product):
        return [expr]
    return [node for argument in expr.args for node in _outermost(argument)]


def _number(expr: Expr) -> Any:
    return mpmath.mpf(expr.doit().evalf(mpmath.mp.dps + 3))


def _running(node: Expr) -> Function:
    if not node.has(K):
        value = _number(node)
        return lambda index: value
    body, low, high = unbound(node)
    if not node.function.has(K):
        if high is S.Infinity:
            return _tails(node, compiled(body), sp.lambdify(K, low))
        if not low.has(K):
            adding = isinstance(node, sp.Sum)
            return _partials(compiled(body), int(low), sp.lambdify(K, high), adding)
    return lambda index: _number(at(node, index))


def _partials(term: Function, first: int, last: Function, adding: bool) -> Function:
    values = [mpmath.mpf(0 if adding else 1)]

    def value(index: int) -> Any:
        needed = round(last(index)) - first + 1
        while len(values) <= needed:
            step = term(first + len(values) - 1)
            values.append(values[-1] + step if adding else values[-1] * step)
        return values[needed]

    return value


def _tails(node: Expr, term: Function, first: Function) -> Function:
    """Evaluate one tail further out, and add terms backwards from it, so that nothing cancels."""
    values: dict[int, Any] = {}

    def value(index: int) -> Any:
        start = round(first(index))
        if start not in values:
            far = 2 * start + 4 * mpmath.mp.dps
            total = _number(node.func(node.function, (node.limits[-1][0], far, S.Infinity)))
            for n in range(far - 1, start - 1, -1):
                values[n] = total = total + term(n)
        return values[start]

    return value
