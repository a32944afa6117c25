"""The root in (0, 1) of G(z) = z, for a generating function with G(0) > 0 and G'(1) > 1.

G is convex, so there is exactly one. It is the chance that a branching process dies out, and the
chance that an arrival at a G/M/1 queue has to wait. There is also exactly one if G(1) < 1, as for
the transforms of a busy period and of a total progeny.
"""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp
from flint import acb, arb, ctx
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.field import cancel, factored, is_zero
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.implicit import ImplicitRoot, Show
from exactmarkov.algebra.roots.polynomials import coefficients_on
from exactmarkov.algebra.roots.quadratic import simple_root
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.textbook import tidy

_Z = names.dummy("z", "the variable of a fixed point")
_DEEPEST = 64  # giving up: a root is not sought below 2^(-64·precision)
_HIGHEST_DEGREE = 40  # for speed: beyond it, a root is named by its equation and not by CRootOf


class FixedPoint(ImplicitRoot):
    """The solution in (0, 1) of G(z) = z, where it has no closed form; `evalf` gives its digits.

    Examples
    --------
    >>> from sympy.abc import z
    >>> FixedPoint(sp.Lambda(z, (1 + 3 * z**2) / 4)).evalf(5)
    0.33333
    """

    def _eval_is_positive(self) -> bool:
        return True

    def zero(self, x: Expr) -> Expr:
        """Return G(x) - x."""
        return self.args[0](x) - x

    def enclosure(self, point: balls.Valuation) -> acb:
        """Return an interval at whose ends G(z) - z is positive and negative."""
        (z,), pgf = self.args[0].variables, balls.formula(self.args[0].expr)

        def excess(x: arb) -> arb:
            return acb(pgf({**point, z: x.fmpq()})).real - x

        root = _by_secants(excess)
        width = root * arb(2) ** -ctx.prec
        while (width := 256 * width) < root.min(1 - root):
            low, high = (root - width).mid(), (root + width).mid()
            if excess(low) > 0 and excess(high) < 0:
                return acb(low.union(high))
        raise balls.ImpreciseError

    def notation(self, show: Show) -> tuple[str, str]:
        """Write the equation."""
        equation = show(sp.Eq(*self.spelled("zxyw"), evaluate=False))
        plain = f"(the root in (0, 1) of {equation})"
        return plain, rf"\left(\text{{the root in (0, 1) of }} {equation}\right)"


def fixed_point(function: sp.Lambda, region: Region) -> Expr:
    """Return the root in (0, 1) of G(z) = z: by radicals, by Lambert's W, or by its equation.

    Examples
    --------
    >>> from sympy.abc import z
    >>> fixed_point(sp.Lambda(z, (1 + 3 * z**2) / 4), Region())
    1/3
    """
    pgf = region.reduce(function(_Z))
    if pgf.is_rational_function(_Z):
        if (root := _algebraic(pgf, region)) is not None:
            return root
    elif not (slope := cancel(pgf.diff(_Z) / pgf)).has(_Z):
        slope = tidy(slope, region)
        first = tidy(pgf.xreplace({_Z: S.Zero}), region)
        return -sp.LambertW(-slope * first, evaluate=False) / slope
    inside = region.declare([_Z]).meet(1 - _Z, POSITIVE) or region
    return FixedPoint(sp.Lambda(_Z, tidy(pgf, inside)))


def _by_secants(excess: Callable[[arb], arb]) -> arb:
    """Approach the root from the left, which the secants of a convex function never leave."""
    point = (1 / arb.pi()).mid()  # no formula is likely to have a removable singularity there
    while not (value := excess(point)) > 0:
        if not value < 0 or point < arb(2) ** (-_DEEPEST * ctx.prec):
            raise balls.ImpreciseError
        point = (point * point).mid()
    before = (point / 2).mid()
    earlier = excess(before)
    for _ in range(2 * ctx.prec):
        step = value * (point - before) / (earlier - value)
        if not (step > 0 and point + step < 1):
            break
        before, earlier, point = point, value, (point + step).mid()
        value = excess(point)
    return point


def _algebraic(pgf: Expr, region: Region) -> Expr | None:
    """Find the one factor of G(z) - z that changes sign between 0 and 1, and its root."""
    factors = [f for f, n in factored(pgf - _Z)[1].items() if n > 0 and f.has(_Z)]
    factors = [f for f in factors if not is_zero(f.xreplace({_Z: S.One}))]
    for factor in factors:
        at_zero, at_one = (factor.xreplace({_Z: end}) for end in (S.Zero, S.One))
        if len(factors) > 1 and region.sign(at_zero * at_one) >= 0:
            continue
        parts = coefficients_on(factor * region.sign(at_zero), _Z, region) or []
        if len(parts) in (2, 3):
            return simple_root(parts, -1, region)  # it crosses downwards
        if all(part.is_Rational for part in parts) and 0 < len(parts) <= _HIGHEST_DEGREE:
            polynomial = sp.Poly(parts[::-1], sp.Symbol("z"))
            return sp.CRootOf(polynomial, polynomial.count_roots(None, 0))
    return None
