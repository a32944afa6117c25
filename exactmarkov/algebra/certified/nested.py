"""Sums of sums that evaluate from the outside in.

SymPy's `doit` starts inside, while the inner ends are still symbols, and then finds false closed
forms, as for the sum of C(2, m) over m from k to 2.
"""

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.atoms import outermost
from exactmarkov.algebra.certified.enclosure import ProvedDigits


class NestedSum(ProvedDigits, sp.Sum):  # type: ignore[misc]
    """A finite sum whose term holds other sums."""

    def doit(self, **hints: bool) -> Expr:
        """Add the terms one by one, once the ends are numbers."""
        index, first, last, term = outermost(sp.Sum(*self.args))
        if not (first.is_Integer and last.is_Integer):
            return self
        if first > last + 1:  # SymPy's meaning of a reversed range
            return -NestedSum(term, (index, last + 1, first - 1)).doit(**hints)
        return sp.Add(*(term.subs(index, n).doit(**hints) for n in range(first, last + 1)))


def outside_in(expr: Expr) -> Expr:
    """Make each finite sum of sums a `NestedSum`."""
    finite = (node for node in expr.atoms(sp.Sum) if not node.has(sp.oo))
    nested = (node for node in finite if node.function.has(sp.Sum) or len(node.limits) > 1)
    return expr.xreplace({node: NestedSum(*node.args) for node in nested})
