"""Finite sums that evaluate from the outside in, and term by term.

SymPy's `doit` starts inside, while the inner ends are still symbols, and then finds false closed
forms, as for the sum of C(2, m) over m from k to 2. Its `evalf` stops at the first small term, so
it makes 0 of a binomial tail that begins with one.
"""

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.atoms import outermost
from exactmarkov.algebra.certified.cancelling import Add
from exactmarkov.algebra.certified.enclosure import ProvedDigits


class FiniteSum(ProvedDigits, sp.Sum):  # type: ignore[misc]
    """A finite sum whose term holds other sums, or which is a number."""

    def doit(self, **hints: bool) -> Expr:
        """Add the terms one by one, once the ends are numbers."""
        index, first, last, term = outermost(sp.Sum(*self.args))
        if not (first.is_Integer and last.is_Integer):
            return self
        if first > last + 1:  # SymPy's meaning of a reversed range
            return -FiniteSum(term, (index, last + 1, first - 1)).doit(**hints)
        return sp.Add(*(term.subs(index, n).doit(**hints) for n in range(first, last + 1)))


def outside_in(expr: Expr) -> Expr:
    """Make each finite sum of sums a `FiniteSum`."""
    finite = (node for node in expr.atoms(sp.Sum) if not node.has(sp.oo))
    nested = (node for node in finite if node.function.has(sp.Sum) or len(node.limits) > 1)
    return expr.xreplace({node: FiniteSum(*node.args) for node in nested})


def with_proved_sums(number: Expr) -> Expr:
    """Return an equal number whose `evalf` is right, however its sums begin or cancel."""
    if not number.has(sp.Sum):
        return number
    if isinstance(number, sp.Sum):
        is_finite = not sp.Tuple(*number.limits).has(sp.oo, -sp.oo)
        return FiniteSum(*number.args) if is_finite else number
    if number.is_Add:
        return Add(*map(with_proved_sums, number.args), evaluate=False)
    if number.is_Mul or number.is_Pow or isinstance(number, sp.exp | sp.log):
        return number.func(*map(with_proved_sums, number.args), evaluate=False)
    return number
