"""Roots that are given by their equation, and sums over them. They substitute and evaluate."""

from collections.abc import Callable, Sequence
from functools import reduce

import sympy as sp
from flint import acb, arb
from sympy import Expr, S, Symbol
from sympy.printing.printer import Printer

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.certified.enclosure import ProvedDigits
from exactmarkov.algebra.field import Field
from exactmarkov.algebra.roots.polynomials import Polynomials

#: The variable of a polynomial.
X = names.dummy("x", "variable of a polynomial")
Show = Callable[[sp.Basic], str]


def roots_of(expr: Expr, x: Symbol, point: balls.Valuation | None = None) -> Sequence[acb]:
    """Return a ball around each root of a polynomial, with its parameters at a point."""
    return balls.roots(balls.coefficients(expr, x, point or {}))


def sizes_of_roots(
    expr: Expr, x: Symbol, modulus: bool, point: balls.Valuation | None = None
) -> list[arb]:
    """Return the modulus, or else the real part, of each of the `roots_of` a polynomial."""
    return [abs(root) if modulus else root.real for root in roots_of(expr, x, point)]


def contenders(sizes: Sequence[arb]) -> list[int]:
    """Return the places of the balls that may hold the largest value."""
    top = max(size.lower() for size in sizes)
    return [place for place, size in enumerate(sizes) if not size < top]


class RootSum(ProvedDigits, sp.RootSum):  # type: ignore[misc]
    """A real `RootSum` that never turns into Cardano's radicals.

    Examples
    --------
    >>> from sympy.abc import n, x
    >>> perrin = RootSum(x**3 - x - 1, sp.Lambda(x, x**n), x)
    >>> perrin.subs(n, 20)
    277
    """

    def __new__(cls, expr: Expr, func: sp.Lambda, x: Symbol) -> Expr:
        """Build the sum, or its value if the summand is a rational function without parameters."""
        numeric = (expr.free_symbols | func.free_symbols) <= {x}
        if numeric and func.expr.is_rational_function(*func.variables):
            value = _trace(expr, func(x), x)
            if value is not None:
                return value
        return cls._new(sp.PurePoly(expr, x), func, False)

    def __getnewargs__(self) -> tuple[sp.Basic, ...]:
        return tuple(self.args)

    def as_printed(self) -> Expr:
        """Return the form in which a textbook has it."""
        from exactmarkov.algebra.roots.cosines import in_cosines  # which needs the printers

        return in_cosines(self)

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


def _trace(zero: Expr, body: Expr, x: Symbol) -> Expr | None:
    """Return Σ g(root) over the roots of f, which is the sum of the residues of g·f′/f there."""
    if has_no_value(body):
        return S.NaN
    field = Field([body, zero, x])
    if any(generator != x and generator.has(x) for generator in field.generators):
        return None
    ring, poly = Polynomials(field, x, radicals=True), field(zero)
    try:
        return field.expr(ring.residues(field(body) * poly.derivative(ring.slot), poly))
    except ZeroDivisionError:
        return S.NaN


class Implicit(sp.Function):  # type: ignore[misc]
    """A value that is given by a function, a Lambda as its first argument, in its own notation."""

    def notation(self, show: Show) -> tuple[str, str]:
        """Return the text and the LaTeX, given how the parts are shown."""
        raise NotImplementedError

    def _text(self, printer: Printer) -> str:
        return self.notation(printer._print)[0]

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        return self.notation(printer._print)[1] + (f"^{{{exp}}}" if exp else "")


class ImplicitNumber(ProvedDigits, Implicit):
    """A real number whose digits come from its `enclosure`."""

    is_commutative = True

    @property
    def is_number(self) -> bool:
        """Whether no parameter is left."""
        return not self.free_symbols

    def _eval_is_real(self) -> bool:
        return True

    def spelled(self, letters: str) -> tuple[Symbol, Expr]:
        """Return the variable and the body of the Lambda, in the first letter that is free."""
        x = names.unused(letters, self.free_symbols)
        return x, self.args[0](x)

    def _sympystr(self, printer: Printer) -> str:
        arguments = printer.stringify([sp.Lambda(*self.spelled("xyz")), *self.args[1:]], ", ")
        return f"{type(self).__name__}({arguments})"


class ImplicitRoot(ImplicitNumber):
    """A real number that is given by an equation. A subclass says which root, by `enclosure`."""

    def zero(self, x: Expr) -> Expr:
        """Return the expression in x of which this is a simple zero."""
        return self.args[0](x)

    def _eval_derivative(self, symbol: Symbol) -> Expr:
        zero = self.zero(x := sp.Dummy())
        return (-zero.diff(symbol) / zero.diff(x)).xreplace({x: self})


class LargestRoot(ImplicitRoot):
    """The largest modulus or real part among the roots of a polynomial.

    Its arguments are the polynomial as a Lambda, and 1 for the modulus or 0 for the real part.
    `CRootOf` can name such a root only by isolating all of them, which takes minutes at degree 30.

    Examples
    --------
    >>> from sympy.abc import x
    >>> LargestRoot(sp.Lambda(x, x**3 + x + 1), 1).evalf(6)
    1.21061
    """

    def enclosure(self, point: balls.Valuation) -> acb:
        """Return a ball around the value."""
        return acb(reduce(arb.max, sizes_of_roots(self.args[0](X), X, self.args[1], point)))

    def notation(self, show: Show) -> tuple[str, str]:
        """Write max{|x| : f = 0}."""
        x, poly = map(show, self.spelled("x"))
        text, latex = (f"|{x}|",) * 2 if self.args[1] else (f"Re {x}", rf"\operatorname{{Re}} {x}")
        return f"max{{{text} : {poly} = 0}}", rf"\max\left\{{{latex} : {poly} = 0\right\}}"


class AtRoot(ImplicitNumber):
    """A function, a Lambda, at a root that has no formula. The root is then written only once.

    Examples
    --------
    >>> from sympy.abc import x
    >>> AtRoot(sp.Lambda(x, x**2 + x), LargestRoot(sp.Lambda(x, x**3 - 2), 0)).evalf(6)
    2.84732
    """

    def enclosure(self, point: balls.Valuation) -> acb:
        """Return a ball around the value."""
        function, root = self.args
        there = {**point, function.variables[0]: balls.formula(root)(point)}
        return acb(balls.formula(function.expr)(there))

    def _eval_derivative(self, symbol: Symbol) -> Expr:
        return self.args[0](self.args[1]).diff(symbol)

    def notation(self, show: Show) -> tuple[str, str]:
        """Write the function, and what its variable is."""
        y = names.unused("yuvw", self.free_symbols)
        body, equation = show(self.args[0](y)), f"{show(y)} = {show(self.args[1])}"
        return f"({body} at {equation})", rf"\left({body} \text{{ at }} {equation}\right)"


class Iterate(ImplicitNumber):
    """G(G(…G(z)…)), where that is too long to write out. Its arguments are G, the count and z.

    Examples
    --------
    >>> from sympy.abc import z
    >>> Iterate(sp.Lambda(z, (1 + z**2) / 2), 3, 0).evalf(7)  # 89/128
    0.6953125
    """

    def enclosure(self, point: balls.Valuation) -> acb:
        """Apply the function to a ball."""
        function, count, start = self.args
        step, value = balls.formula(function.expr), balls.formula(start)(point)
        for _ in range(count):
            value = step({**point, function.variables[0]: value})
        return acb(value)

    def notation(self, show: Show) -> tuple[str, str]:
        """Write the function, and how often it is applied."""
        x, body, count, start = map(show, (*self.spelled("xyw"), *self.args[1:]))
        plain = f"(G({x}) = {body} applied {count} times to {start})"
        words = rf"\text{{ applied }} {count} \text{{ times to }} {start}"
        return plain, rf"\left(G({x}) = {body} {words}\right)"
