"""Values on levels, read from a generating function or from a formula."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S
from sympy.functions.combinatorial.numbers import stirling

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import is_rational_function
from exactmarkov.algebra.certified.enclosure import interval
from exactmarkov.algebra.field import Field, factored, is_zero
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NEGATIVE, NONNEGATIVE, NONZERO, POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import substitute
from exactmarkov.algebra.unspecified import Term
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.domain import Values
from exactmarkov.model.levels import at_level
from exactmarkov.results.entries import Z
from exactmarkov.series.expansions import laurent
from exactmarkov.series.power_series import near
from exactmarkov.series.specified import general_term, value_of
from exactmarkov.series.sums import with_counted_sums
from exactmarkov.series.terms import at, exponential_parts
from exactmarkov.transforms.inversion import FREQUENCY, original_at

#: An algebraic number inside the unit circle, which stays a symbol until an answer is written.
ROOT = names.dummy("r", "a root inside the unit circle")
_BITS = 120  # of the bounds on that number, from which signs are read


def in_level(region: Region, value: Callable[[Expr, Region], Expr]) -> Expr:
    """Return a formula in K, with its cases, from a computation at a level that is a symbol."""
    level = sp.Dummy("j")
    every = region.declare([level], NONNEGATIVE, integer=True)
    return answer(every, partial(value, level)).xreplace({level: K})


class Form(NamedTuple):
    """For each phase, Σ value·Z^level, the value at level K, or both; and what `ROOT` is."""

    functions: tuple[Expr, ...] | None
    terms: tuple[Expr, ...] | None = None
    root: Expr = ROOT

    def map(self, function: Callable[[Expr], Expr]) -> Form:
        """Apply a function to the generating functions and the terms."""
        functions, terms = (
            part and tuple(map(function, part)) for part in (self.functions, self.terms)
        )
        return Form(functions, terms, self.root)

    def substituted(self, values: Values, region: Region) -> Form:
        """Put values in the place of parameters; a root that becomes rational is written in."""
        root = tidy(substitute(self.root, values), region)
        form = self.map(lambda expr: substitute(expr, values))._replace(root=root)
        if sp.Tuple(*self.functions or (), *self.terms or ()).has(Term):
            form = form._worked_out(region)
        return form.map(lambda e: e.xreplace({ROOT: root})) if is_rational_function(root) else form

    def _worked_out(self, region: Region) -> Form:
        """Sum the series whose sequences have been given formulas. The region may be split."""
        inside = region.declare([Z]).meet(Z - 1, NEGATIVE) or region
        functions = self.functions and tuple(value_of(f, inside) for f in self.functions)
        terms = self.terms and tuple(
            general_term(x, S.Zero, S.Infinity, region) for x in self.terms
        )
        return Form(functions, terms, self.root)

    def value(self, level: Any, phase: int, region: Region) -> Expr:
        """Return the value at a level, a number or a symbol."""
        level = sp.sympify(level)
        if level.as_numer_denom()[1] != 1:
            return region.resolve(at_level(self.term(phase, region), level))
        if self.terms is not None:
            simpler = self.functions and level.is_Integer and self.terms[phase].has(sp.hyper)
            if not simpler:
                return with_counted_sums(at(self.terms[phase], level), region)
        return region.remember(
            (self, level, phase), lambda: self._coefficient(level, phase, region)
        )

    def term(self, phase: int, region: Region) -> Expr:
        """Return the value at the level K, with cases where it has them."""
        return in_level(region, lambda level, part: self.value(level, phase, part))

    def _coefficient(self, level: Expr, phase: int, region: Region) -> Expr:
        """Return the coefficient of Z^level in the generating function of a phase."""
        assert self.functions is not None
        function = region.reduce(self.functions[phase])
        if _is_rational(function):
            low, high = (self.root.is_number and interval(self.root, _BITS)) or (-1, 1)
            divisors = (f for f, n in factored(function)[1].items() if n < 0 and not f.has(Z))
            facts = [(ROOT - high, NEGATIVE), (ROOT - low, POSITIVE), (ROOT, NONZERO)]
            facts += [(divisor, NONZERO) for divisor in divisors if divisor.has(ROOT)]
            rooted = region.declare([ROOT], ANY).meet_all(facts)
            transform = function.xreplace({Z: 1 / FREQUENCY}) / FREQUENCY
            value = original_at(
                transform, level, True, rooted if rooted and function.has(ROOT) else region
            )
            return value.xreplace({ROOT: self.root})
        if not level.is_Integer:
            raise NoClosedFormError(
                "the probabilities have no general formula; ask for one state, a moment or pgf(z)"
            )
        limits.require(level, 60, "the state whose probability comes from a generating function")
        function = _up_to(function, int(level), region)
        return _derivative(function, S.Zero, int(level), region) / sp.factorial(level)

    def transformed(self, factor: Expr, phase: int, region: Region) -> Expr | None:
        """Return Σ factor·value, if the factor is polynomials times powers y^K with |y| ≤ 1."""
        if self.functions is None or (parts := exponential_parts(factor, region)) is None:
            return None
        total = S.Zero
        for powers, y, poly in parts:
            if not region.always(1 - y**2, NONNEGATIVE):
                return None
            # Σ k(k - 1)⋯(k - order + 1)·y^k·value is a derivative.
            for order in reversed(range(len(poly))):
                if (weight := sp.Add(*(c * stirling(n, order) for n, c in enumerate(poly)))) != 0:
                    slope = _derivative(region.reduce(self.functions[phase]), y, order, region)
                    if slope is S.Infinity:  # the highest power of k outweighs the others
                        return total + region.sign(weight * at(powers, 0)) * slope
                    total += weight * at(powers, 0) * y**order * slope
        return total.xreplace({ROOT: self.root})


def _up_to(function: Expr, order: int, region: Region) -> Expr:
    """Drop the powers Z^b that lie beyond a coefficient; for the others, split b into numbers."""

    def cut_off(power: Expr) -> Expr:
        low = (n for n in range(order + 3) if region.at_most(power.exp, sp.Integer(n)))
        return next((Z**n for n in low), S.Zero)

    powers = (p for p in function.atoms(sp.Pow) if p.base == Z and not p.exp.is_number)
    whole = (
        p for p in powers if p.exp.free_symbols <= region.integers and region.is_integer(p.exp)
    )
    return function.xreplace({p: cut_off(p) for p in sp.ordered(whole)})


def _is_rational(function: Expr) -> bool:
    """Say whether a function is rational in Z, with any sums among its coefficients."""
    constants = {node: sp.Dummy() for node in function.atoms(sp.Sum, Term) if not node.has(Z)}
    return bool(function.xreplace(constants).is_rational_function(Z))


def _derivative(function: Expr, point: Expr, order: int, region: Region) -> Expr:
    """Differentiate a generating function, which may be 0/0 at 1 and have a pole of order 1 at 0.

    A moment of the state is finite just if the next one of the batches is.
    """
    if any(series.has(Z) for series in function.atoms(sp.Sum)):
        is_end = region.vanishes(point) or region.vanishes(point - 1)
        point = region.reduce(point)
        if (function := near(function, Z, point, order + int(is_end), region)) is None:
            return S.Infinity
        sides = sp.fraction(sp.together(function))
        if point == 1 and not all(is_zero(side.xreplace({Z: point})) for side in sides):
            raise NoClosedFormError("the sums in this generating function hide its 0/0 at z = 1")
    if _is_rational(function):
        field = Field([function, point, Z])
        element = field(function)
        for _ in range(order):
            element = element.derivative(field.slot(Z))
        return field.expr(element.at(field.slot(Z), field(point)))
    terms = laurent(function, Z, point, is_zero)  # it passes a removable singularity
    return next(value for power, value in terms if power == order) * sp.factorial(order)
