"""Sums over the roots of an irreducible polynomial, which substitute and evaluate at once."""

from functools import reduce
from typing import Any

import flint
import mpmath
import sympy as sp
from flint import fmpq, fmpq_poly
from sympy import Expr, S, Symbol

from exactmarkov.algebra.field import Field, coefficients_in
from exactmarkov.algebra.fraction import RationalFunction
from exactmarkov.algebra.numbers import rational
from exactmarkov.series.euclid import Euclid

_CENTRED_ABOVE = 15  # degree


def flint_poly(expr: Expr, x: Symbol) -> fmpq_poly | None:
    """Convert a polynomial in x, if its coefficients are rational."""
    parts = coefficients_in(expr, x)
    if parts is None or not all(part.is_Rational for part in parts):
        return None
    return fmpq_poly([fmpq(part.p, part.q) for part in parts])


def numeric_roots(expr: Expr, x: Symbol) -> list[Any]:
    """Return the roots of a polynomial without parameters, at mpmath's working precision."""
    if (poly := flint_poly(expr, x)) is None:
        parts = [
            part._to_mpmath(mpmath.mp.prec) for part in reversed(coefficients_in(expr, x) or [])
        ]
        return list(mpmath.polyroots(parts, maxsteps=500, extraprec=2 * mpmath.mp.prec))
    with flint.ctx.workprec(mpmath.mp.prec):
        return [mpmath.mpc(root.mid()) for root in _enclosed_roots(poly)]


def _enclosed_roots(poly: Any) -> list[Any]:
    """Return a ball around each root, at FLINT's working precision.

    The search is some thirty times as fast at degree 400 if the roots lie around the origin.
    """
    degree, precision = poly.degree(), flint.ctx.prec
    if degree > _CENTRED_ABOVE:
        centre = fmpq((-16 * poly[degree - 1] / poly[degree] / degree).floor(), 16)
        with flint.ctx.workprec(precision + 64):
            moved = poly(fmpq_poly([centre, 1]))
            roots = [root + centre for root, count in moved.complex_roots() for _ in range(count)]
        if all(root.rel_accuracy_bits() >= precision for root in roots):
            return roots
    return [root for root, count in poly.complex_roots() for _ in range(count)]


class RootSum(sp.RootSum):  # type: ignore[misc]
    """A real `RootSum` that never turns into Cardano's radicals.

    Examples
    --------
    >>> from sympy.abc import n, x
    >>> perrin = RootSum(x**3 - x - 1, sp.Lambda(x, x**n), x)
    >>> perrin.subs(n, 20)
    277
    """

    def __new__(cls, expr: Expr, func: sp.Lambda, x: Symbol) -> Any:
        """Build the sum, or its value if the summand is a rational function without parameters."""
        if (expr.free_symbols | func.free_symbols) <= {x} and func.expr.is_rational_function(
            *func.variables
        ):
            value = _trace(expr, func(x), x)
            if value is not None:
                return value
        return cls._new(sp.PurePoly(expr, x), func, False)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self.args)

    def doit(self, **hints: object) -> Expr:
        """Stay as it is."""
        return self

    def _eval_is_extended_real(self) -> bool:
        return True

    def _eval_derivative(self, symbol: Symbol) -> Expr:
        (root,), body = self.fun.variables, self.fun.expr
        zero = self.poly.as_expr(root)
        slope = body.diff(symbol) - body.diff(root) * zero.diff(symbol) / zero.diff(root)
        return RootSum(zero, sp.Lambda(root, slope), root)

    def _eval_evalf(self, prec: int) -> Expr | None:
        if self.free_symbols:
            return None
        function = sp.lambdify(self.fun.variables, self.fun.expr, "mpmath")
        previous = mpmath.inf
        for doubling in range(8):  # the terms may cancel to many digits
            with mpmath.workprec((prec + 30) << doubling):
                value = mpmath.re(
                    mpmath.fsum(map(function, numeric_roots(self.expr, self.poly.gen)))
                )
                if abs(value - previous) <= mpmath.ldexp(abs(value), -prec - 4):
                    return sp.Float(value, precision=prec)
                previous = value
        return None


class LargestRoot(sp.Function):  # type: ignore[misc]
    """The largest modulus or real part among the roots of a polynomial with rational coefficients.

    Its arguments are the polynomial as a Lambda, and 1 for the modulus or 0 for the real part.
    `CRootOf` can name such a root only by isolating all of them, which takes minutes at degree 30.

    Examples
    --------
    >>> from sympy.abc import x
    >>> LargestRoot(sp.Lambda(x, x**3 + x + 1), 1).evalf(6)
    1.21061
    """

    is_number = is_real = is_commutative = True

    def _eval_evalf(self, prec: int) -> Expr | None:
        function, modulus = self.args
        poly: Any = flint_poly(function.expr, *function.variables)
        for doubling in range(8):  # a real part may be far smaller than its root
            with flint.ctx.workprec((prec + 30) << doubling):
                sizes = [abs(x) if modulus else x.real for x in _enclosed_roots(poly)]
                top = reduce(flint.arb.max, sizes)
                if top.rel_accuracy_bits() > prec:
                    with mpmath.workprec(prec):
                        return sp.Float(mpmath.mpf(top.mid()), precision=prec)
        return None

    def _text(self, printer: Any) -> str:
        function, modulus = self.args
        x, poly = printer._print(*function.variables), printer._print(function.expr)
        return f"max{{{f'|{x}|' if modulus else f'Re {x}'} : {poly} = 0}}"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        function, modulus = self.args
        x, poly = printer._print(*function.variables), printer._print(function.expr)
        size = f"|{x}|" if modulus else rf"\operatorname{{Re}} {x}"
        return rf"\max\left\{{{size} : {poly} = 0\right\}}" + (f"^{{{exp}}}" if exp else "")


def _trace(zero: Expr, body: Expr, x: Symbol) -> Expr | None:
    """Σ g(root) is the residue at infinity of g·f'/f: one reduction modulo f."""
    if body.has(S.NaN, S.ComplexInfinity):
        return S.NaN
    field, modulus = Field([body, zero, x]), flint_poly(zero, x)
    try:
        element = field(body)
        if modulus is None or len(field.generators) > 1:
            return _irrational_trace(field, field(zero), element, x)
    except ZeroDivisionError:
        return S.NaN
    top, bottom = (_dense(poly.to_dict()) for poly in (element.p, element.q))
    common, inverse, _ = (bottom % modulus).xgcd(modulus)
    if not common.is_one():
        return S.NaN
    remainder = top % modulus * inverse * modulus.derivative() % modulus
    return rational(remainder[modulus.degree() - 1] / modulus.leading_coefficient())


def _irrational_trace(
    field: Field, zero: RationalFunction, body: RationalFunction, x: Symbol
) -> Expr | None:
    """Reduce in Python, where FLINT has no arithmetic for the coefficients."""
    if any(generator != x and generator.has(x) for generator in field.generators):
        return None
    slot = field.slot(x)
    *lower, lead = zero.coefficients(slot)
    remainder = Euclid(field, slot).reduced(body * zero.derivative(slot), zero).coefficients(slot)
    return (
        field.expr(field.normal(remainder[-1] / lead)) if len(remainder) == len(lower) else S.Zero
    )


def _dense(terms: dict[Any, Any]) -> fmpq_poly:
    return fmpq_poly([terms.get((n,), 0) for n in range(max(terms, default=(0,))[0] + 1)])
