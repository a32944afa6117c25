"""Sums over the roots of an irreducible polynomial, which substitute and evaluate at once."""

from collections.abc import Sequence
from functools import reduce
from itertools import chain, count
from typing import Any

import sympy as sp
from flint import acb, arb, fmpq, fmpq_poly
from sympy import Expr, S, Symbol

from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.certified.enclosure import ProvedDigits
from exactmarkov.algebra.field import Field, coefficients_in
from exactmarkov.algebra.fraction import RationalFunction
from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.roots.euclid import Euclid


def flint_poly(expr: Expr, x: Symbol) -> fmpq_poly | None:
    """Convert a polynomial in x, if its coefficients are rational."""
    parts = coefficients_in(expr, x)
    if parts is None or not all(part.is_Rational for part in parts):
        return None
    return fmpq_poly([fmpq(part.p, part.q) for part in parts])


def roots_of(expr: Expr, x: Symbol) -> Sequence[acb]:
    """Return a ball around each root of a polynomial without parameters."""
    return balls.roots(balls.coefficients(expr, x, {}))


def sizes_of_roots(expr: Expr, x: Symbol, modulus: bool) -> list[arb]:
    """Return the modulus, or else the real part, of each of the `roots_of` a polynomial."""
    return [abs(root) if modulus else root.real for root in roots_of(expr, x)]


class RootSum(ProvedDigits, sp.RootSum):  # type: ignore[misc]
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


class ImplicitRoot(ProvedDigits, sp.Function):  # type: ignore[misc]
    """A real number that is given by an equation. Its first argument is a Lambda."""

    is_commutative = True

    @property
    def is_number(self) -> bool:
        """Whether no parameter is left."""
        return not self.free_symbols

    def _eval_is_real(self) -> bool:
        return True

    def spelled(self, letters: str) -> tuple[Symbol, Expr]:
        """Return the variable and the body of the Lambda, in the first letter that is free."""
        used = {symbol.name for symbol in self.free_symbols}
        options = chain(letters, (f"{letters[0]}{n}" for n in count(1)))
        x = Symbol(next(name for name in options if name not in used))
        return x, self.args[0].expr.xreplace({self.args[0].variables[0]: x})

    def _sympystr(self, printer: Any) -> str:
        arguments = printer.stringify([sp.Lambda(*self.spelled("xyz")), *self.args[1:]], ", ")
        return f"{type(self).__name__}({arguments})"


class LargestRoot(ImplicitRoot):
    """The largest modulus or real part among the roots of a polynomial with rational coefficients.

    Its arguments are the polynomial as a Lambda, and 1 for the modulus or 0 for the real part.
    `CRootOf` can name such a root only by isolating all of them, which takes minutes at degree 30.

    Examples
    --------
    >>> from sympy.abc import x
    >>> LargestRoot(sp.Lambda(x, x**3 + x + 1), 1).evalf(6)
    1.21061
    """

    def enclosure(self, point: balls.Point) -> acb:
        """Return a ball around the value."""
        function, modulus = self.args
        return acb(reduce(arb.max, sizes_of_roots(function.expr, function.variables[0], modulus)))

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
