"""Sums of sums that evaluate from the outside in.

SymPy's `doit` starts inside, while the inner ends are still symbols, and then finds false closed
forms, as for the sum of C(2, m) over m from k to 2.
"""

from typing import Any

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.certified.enclosure import ProvedDigits


class NestedSum(ProvedDigits, sp.Sum):  # type: ignore[misc]
    """A finite sum whose term holds other sums."""

    def doit(self, **hints: Any) -> Expr:
        """Add the terms one by one, once the ends are numbers."""
        *inner, (index, first, last) = self.limits
        if not (first.is_Integer and last.is_Integer):
            return self
        term = sp.Sum(self.function, *inner) if inner else self.function
        indices, sign = (
            (range(first, last + 1), 1) if first <= last else (range(last + 1, first), -1)
        )
        return sign * sp.Add(*(term.subs(index, n).doit(**hints) for n in indices))


def outside_in(expr: Expr) -> Expr:
    """Make each finite sum of sums a `NestedSum`."""
    nested = (
        node
        for node in expr.atoms(sp.Sum)
        if (node.function.has(sp.Sum) or len(node.limits) > 1) and not node.has(sp.oo)
    )
    return expr.xreplace({node: NestedSum(*node.args) for node in nested})
