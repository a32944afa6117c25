"""The point at which an increasing function of a positive variable passes 0."""

from __future__ import annotations

import sympy as sp
from flint import acb, arb, ctx

from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.roots.implicit import ImplicitRoot, Show


class PositiveRoot(ImplicitRoot):
    """The zero of a function that increases from below 0 at 0 to above it.

    Examples
    --------
    >>> from sympy.abc import t
    >>> PositiveRoot(sp.Lambda(t, sp.S.Half - (1 + t) * sp.exp(-t))).evalf(5)
    1.6783
    """

    def _eval_is_positive(self) -> bool:
        return True

    def enclosure(self, point: balls.Valuation) -> acb:
        """Double, and then halve, an interval at whose ends the signs differ."""
        (x,), function = self.args[0].variables, balls.formula(self.args[0].expr)

        def value(at: arb) -> arb:
            return acb(function({**point, x: at.fmpq()})).real

        low, high = arb(0), (1 / arb.pi()).mid()  # the zero is not likely to be a multiple of that
        while not (top := value(high)) > 0:
            if not top < 0:
                raise balls.ImpreciseError
            low, high = high, 2 * high
        for _ in range(ctx.prec):
            if (here := value(middle := ((low + high) / 2).mid())) > 0:
                high = middle
            elif here < 0:
                low = middle
            else:
                break
        return acb(low.union(high))

    def notation(self, show: Show) -> tuple[str, str]:
        """Write the equation."""
        x, body = self.spelled("txyu")
        constant, rest = body.as_independent(x, as_Add=True)
        side = -1 if constant.is_positive else 1
        terms = (term.as_independent(x, as_Add=False) for term in sp.Add.make_args(rest))
        left = sp.Add(*((side * factor) * varying for factor, varying in terms))
        equation = show(sp.Eq(left, -side * constant, evaluate=False))
        plain = f"(the positive root of {equation})"
        return plain, rf"\left(\text{{the positive root of }} {equation}\right)"
