"""Infinite sums without a closed form, as exact objects that evaluate to any number of digits."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial

import sympy as sp
from flint import acb, arb, ctx, fmpq
from sympy import Expr, S

from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.certified.balls import ImpreciseError, Valuation, Value, ball, formula
from exactmarkov.algebra.certified.enclosure import ProvedDigits
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.errors import UndecidedError
from exactmarkov.series import convergence
from exactmarkov.series.envelopes import Beyond
from exactmarkov.series.tails import integrated_tail, is_of_logarithms, tail
from exactmarkov.series.terms import NO_PARAMETERS, is_bessel, moving, unbound

_GUARD_BITS, _SLACK_BITS = 32, 16  # more are worked with, and fewer are asked of a tail
_MOST_TERMS = 400_000  # before giving up
_PATIENCE = 2_000  # terms, after which a sum is given up if twice its rate of progress would not do
_HIGHEST_ROOT, _HIGHEST_ORDER = 6, 400  # for speed: of the series in a root of 1/k
_ROUGH_BITS = 64  # at this precision a wide ball is of use too, for a sign


class InfiniteSum(ProvedDigits, sp.Sum):  # type: ignore[misc]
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
        term = unbound(self)[0]
        if not self.free_symbols and not convergence.test(term, NO_PARAMETERS).converges:
            return S.Infinity * convergence.direction(term, NO_PARAMETERS)
        return super()._eval_evalf(prec)

    def enclosure(self, point: Valuation) -> acb:
        """Return a partial sum, plus a proved enclosure of the tail."""
        bits = -(-ctx.prec // 32) * 32  # SymPy asks again with a few bits more
        if (value := _total(balls.substituted(self, point), bits)) is None:
            raise UndecidedError(f"{text(self)} converges too slowly for its digits to be proved")
        return value


@lru_cache(maxsize=1000)
def _total(total: Expr, bits: int) -> acb | None:
    """Add more and more terms, until the ball around the rest is as small as the precision."""
    term, first = unbound(total)[0], int(total.limits[-1][1])
    if not (test := convergence.test(term, NO_PARAMETERS)).converges:
        raise ZeroDivisionError
    slow = test.span != 1
    method, start = _method(term, slow, bits), max(first, 0) + (4 * bits if slow else 32)
    head, done, value = acb(0), first, None
    with balls.precision(bits + _GUARD_BITS):
        while start - first <= _MOST_TERMS:
            with suppress(ImpreciseError):
                rest, before = method(start), value
                head, done = sum(_terms(term, done, start), head), start
                value = head + rest
                wanted = abs(value).upper() * arb(2) ** (_SLACK_BITS - bits)
                if rest.rad() <= wanted.max(head.rad()):
                    return value
                if slow and start > _PATIENCE and before is not None:
                    gain, steps = before.rad() / value.rad(), math.log(_MOST_TERMS / start, 3)
                    if value.rad() > wanted * gain ** (2 * int(steps)):
                        break
            start = first + 3 * (start - first)
    return value if bits <= _ROUGH_BITS else None


def _method(term: Expr, slow: bool, bits: int) -> Callable[[int], acb]:
    """Choose how to enclose a tail. Logarithms and fine powers have no series in a root of k."""
    inside = [node for node in sp.preorder_traversal(term) if node.is_Add or node.is_Function]
    root = _root(term) or _root(sp.Tuple(*inside))
    if slow and is_of_logarithms(term) and (term.has(sp.log, sp.harmonic) or not root):
        return partial(integrated_tail, term)
    root = root or 1
    order = min(root * (bits // 8 + 4 if slow else 3), _HIGHEST_ORDER)
    return lambda start: tail(term, Beyond(start, root, order))


def _root(expr: sp.Basic) -> int | None:
    """Return the common denominator of the constant exponents, if there is a small one."""
    exponents = [p.exp for p in expr.atoms(sp.Pow) if p.base.free_symbols and p.exp.is_number]
    root = math.lcm(*(x.q if x.is_Rational else 0 for x in exponents))
    return root if 0 < root <= _HIGHEST_ROOT else None


def _terms(term: Expr, first: int, stop: int) -> list[Value]:
    """List some terms. A tail inside them is found once, far out, and added up backwards."""
    inner = {
        node: sp.Dummy()
        for node in moving(term)
        if isinstance(node, InfiniteSum) and not node.function.has(K)
    }
    points: list[dict[Expr, Value]] = [{K: fmpq(index)} for index in range(first, stop)]
    for node, slot in inner.items():
        body, lowest, _ = unbound(node)
        ends = [int(formula(lowest)(point)) for point in points]
        tails = [ball(node, points[-1])]
        for value in reversed(_terms(body, ends[0], ends[-1])):
            tails.append(tails[-1] + value)
        for point, end in zip(points, ends, strict=True):
            point[slot] = tails[ends[-1] - end]
    for node in filter(is_bessel, term.atoms(sp.besseli)):
        inner[node] = slot = sp.Dummy()
        for point, value in zip(points, _bessels(node, first, stop), strict=True):
            point[slot] = value
    return list(map(formula(term.xreplace(inner)), points))


def _bessels(term: Expr, first: int, stop: int) -> list[Value]:
    """List I_ν(x) by I_(ν−1) = I_(ν+1) + 2ν·I_ν/x, in which nothing cancels while ν > 0."""
    x, found = ball(term.argument), list[Value]()
    for index in reversed(range(first, stop)):
        order = ball(term.order, {K: fmpq(index + 1)})
        if len(found) < 2 or not (order.real > 0 and x.real > 0):
            found.append(ball(term, {K: fmpq(index)}))
        else:
            found.append(found[-2] + 2 * order * found[-1] / x)
    return found[::-1]
