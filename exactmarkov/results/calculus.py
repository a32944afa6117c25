"""Limits, series and derivatives of formulas with cases, right all over a region.

SymPy's own give the generic case only, and differentiate a boundary case as a constant. Here a
variable moves along a path, such as x = a + 1/K or x = K, and `series.asymptotics` proves what
happens as K → ∞. Each sign that this needs splits the region of the other parameters.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import sympy as sp
from flint import fmpq
from sympy import Expr, S, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.certified.enclosure import to_float
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import describe, narrowed
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.degenerate import worked_out
from exactmarkov.algebra.spelling.piecewise import answer, outcome, piecewise
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.errors import UndecidedError, UndefinedError
from exactmarkov.model.domain import Values
from exactmarkov.results.regions import requirement, without
from exactmarkov.series.expansions import (
    JUMPING,
    STEP,
    at_large,
    branches,
    chosen,
    common,
    eventually,
    first_term,
    first_terms,
    limit_at_infinity,
)
from exactmarkov.series.terms import along, at, unbound

_FAR = fmpq(2) ** 1500  # speed: so near a pole a value is past all floats, and is not expanded
_PHASE = names.dummy("s", "the fractional part of a real variable")


def _is_positive(total: Expr, region: Region) -> bool:
    term, first, last = unbound(total)
    is_empty = last is not S.Infinity and not region.always(last - first, NONNEGATIVE)
    return not is_empty and along(region, first, last).known_sign(term) == 1


class Approach:
    """A variable that tends to a point from some sides (1 is from above), within a region.

    `others` is the region of the other parameters on which it can do so, and `needs` is what
    that asks beyond their own conditions.
    """

    def __init__(self, region: Region, x: Symbol, point: Expr, sides: Sequence[int]) -> None:
        self.x = x
        self.point = point
        self._condition = requirement(region)
        self._is_real = x not in region.integers
        self._sides = [-sp.sign(point)] if point.is_infinite else sides
        with self._refusing():
            apart = without(region, x).declare(point.free_symbols)
            others = narrowed(apart, lambda part: bool(self._open_sides(part)))
        if others is None:
            raise UndefinedError(
                f"this result holds only if {text(self._condition)}, "
                f"and not as {text(x)} → {text(point)}"
            )
        self.others = others
        self.needs = describe(others, within=apart)

    def _path(self, side: int) -> Expr:
        return -side * K if self.point.is_infinite else self.point + side / K

    def _holds_near(self, condition: Boolean, side: int, part: Region) -> bool:
        return eventually(substitute(condition, {self.x: self._path(side)}), part)

    def _open_sides(self, part: Region) -> list[int]:
        """Return the sides from which the point is reached within the region."""
        return [side for side in self._sides if self._holds_near(self._condition, side, part)]

    def _along(self, expr: Expr, side: int) -> Expr:
        """Put the path into a formula. K is whole, so sin(πx) needs the fractional part too."""
        waves = expr.atoms(sp.sin, sp.cos, sp.tan, *JUMPING) if self._is_real else ()
        ends = sp.Tuple(*(wave.args[0].xreplace({self.x: self.point}) for wave in waves))
        endless = ends.has(S.Infinity, S.NegativeInfinity) or has_no_value(ends)
        return substitute(expr, {self.x: at(self._path(side), K + _PHASE if endless else K)})

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        """Refuse in the user's terms, which do not include K."""
        try:
            yield
        except UndecidedError:
            raise UndecidedError(
                f"cannot tell how this formula behaves as {text(self.x)} → {text(self.point)}; "
                "values for its other parameters may help"
            ) from None

    def _answer(self, expr: Expr, compute: Callable[[Expr, Region], Expr]) -> Expr:
        """Compute on each case. A constant sum of positive terms goes by a positive letter."""
        sums = (node for node in expr.atoms(sp.Sum) if node.free_symbols <= {*self.others.symbols})
        letters = {node: sp.Dummy() for node in sp.ordered(sums) if _is_positive(node, self.others)}
        region = self.others.declare([_PHASE, STEP, *letters.values()])
        with self._refusing():
            value = answer(region, lambda r: worked_out(compute(expr.xreplace(letters), r), r))
            if value.has(_PHASE):
                raise UndecidedError
        return value.xreplace({letter: node for node, letter in letters.items()})

    def limit(self, expr: Expr) -> Expr:
        """Return the limit, with no branch where there is none."""

        def compute(expr: Expr, part: Region) -> Expr:
            limits = [
                limit_at_infinity(self._along(expr, side), part) for side in self._open_sides(part)
            ]
            limits = [value for value in limits if value is not S.NaN] or limits
            return common(limits, part, "the limits from the two sides differ; give dir='+' or '-'")

        return self._answer(expr, compute)

    def _distance(self, side: int) -> Expr:
        """Return 1/K, in terms of x."""
        return -side / self.x if self.point.is_infinite else side * (self.x - self.point)

    def _in_x(self, term: Expr, side: int) -> Expr:
        """Write a term in K with x."""
        for power in term.atoms(sp.exp):  # e^(K·log r) reads better as r^K
            rate, scale = power.exp.as_independent(K, as_Add=False)
            if rate.has(sp.log):
                term = term.xreplace({power: sp.exp(sp.expand_mul(rate)) ** scale})
        return at(term, 1 / STEP).xreplace({STEP: self._distance(side)})

    def side_taken(self, expr: Expr) -> Boolean:
        """Return x > a or x < a if an expansion at a holds on one side only, and else True."""

        def branch(side: int, part: Region) -> Expr:
            return chosen(expr, lambda when: self._holds_near(when, side, part))

        def differ(part: Region) -> bool:
            inside = (side for side in (1, -1) if self._holds_near(self._condition, side, part))
            return len({branch(side, part) for side in inside}) > 1

        if self.point.is_infinite or not any(case.value for case in self.others.cases(differ)):
            return S.true
        return self.x > self.point if self._sides[0] > 0 else self.x < self.point

    def leading_term(self, expr: Expr) -> Expr:
        """Return the first term, from above wherever the region has that side."""

        def compute(expr: Expr, part: Region) -> Expr:
            side = self._open_sides(part)[0]
            term = at_large(self._along(expr, side), part)
            if term is not S.NaN and not has_infinite_value(term):
                term = first_term(term, part)
            return self._in_x(term, side)

        return self._answer(expr, compute)

    def series(self, expr: Expr, order: int) -> Expr:
        """Return the terms of the series that are not O of some power, and O for the rest."""

        def compute(part: Region) -> Expr:
            side = self._open_sides(part)[0]
            branch = at_large(self._along(expr, side), part)
            if branch is S.NaN or has_infinite_value(branch):
                return branch
            terms = (
                term.as_independent(K, as_Add=False) for term in first_terms(branch, order, part)
            )
            return sp.Add(
                *(tidy(worked_out(c, part), part) * self._in_x(f, side) for c, f in terms)
            )

        with self._refusing():  # `answer` would put the terms over one denominator
            cases = self.others.cases(lambda part: outcome(part, partial(compute, part)))
            if any(isinstance(value, Expr) and value.has(_PHASE) for _, value in cases):
                raise UndecidedError
        if all(isinstance(value, UndefinedError) for _, value in cases):
            raise cases[0].value
        known = [Case(r, S.NaN if isinstance(v, UndefinedError) else v) for r, v in cases]
        terms = piecewise(self.others, known)
        rest = sp.Order(self._distance(1) ** order, (self.x, self.point))
        return sp.Add(terms, rest, evaluate=not terms.is_Piecewise)


def derivative(expr: Expr, x: Symbol, region: Region) -> Expr:
    """Differentiate. On a boundary between cases, take the limit of the difference quotient."""
    gaps = [gap for gap in sp.ordered(_boundaries(expr)) if gap.has(x)]
    inside = requirement(region)

    def compute(part: Region) -> Expr:
        here = part.resolve(expr)
        if here is S.NaN or has_infinite_value(here):
            raise UndefinedError("a formula has no derivative where it is not finite")
        if not any(map(part.vanishes, gaps)):
            real = sp.Dummy(real=True)
            slope = here.xreplace({x: real}).diff(real).xreplace({real: x})
            if slope.has(sp.Derivative):
                raise UndecidedError(f"cannot differentiate {text(here)} with respect to {text(x)}")
            return slope
        steps = [{x: x + side / K} for side in (1, -1)]
        with suppress(UndecidedError):
            slopes = [
                limit_at_infinity((at_large(substitute(expr, h), part) - here) / (h[x] - x), part)
                for h in steps
                if eventually(substitute(inside, h), part)
            ]
            return common(slopes or [S.NaN], part, "the slopes on the two sides differ")
        raise UndefinedError("cannot tell whether there is a derivative between the cases")

    return answer(region, compute)


def _boundaries(expr: Expr) -> set[Expr]:
    """Return the expressions at whose zeros a formula may change its branch."""
    gaps = set()
    for value, condition in branches(expr):
        gaps |= {r.lhs - r.rhs for r in condition.atoms(Relational)} | _boundaries(value)
    return gaps


def continued(expr: Expr, values: Values, region: Region) -> Expr:
    """Return the value at a removable singularity, or NaN.

    It is the limit from both sides, along two lines through the point; counts stay as they are.
    """
    lowered = {  # by 2ν·I_ν(x)/x = I_(ν−1)(x) − I_(ν+1)(x), for an order that no limit can follow
        x: x.argument
        * (x.func(x.order - 1, x.argument) - x.func(x.order + 1, x.argument))
        / (2 * x.order)
        for x in expr.atoms(sp.besseli)
        if substitute(x.order, values).free_symbols
    }
    if lowered and not has_no_value(value := substitute(expr.xreplace(lowered), values)):
        return answer(region, partial(worked_out, value))
    below = {power.base for power in expr.atoms(sp.Pow) if power.exp.is_negative}
    zeros = [base for base in below if region.is_always_zero(substitute(base, values))]
    counts = sp.Tuple(*(node.limits for node in expr.atoms(sp.Sum, sp.Product))).free_symbols
    free = list(sp.ordered(sp.Tuple(*zeros).free_symbols & values.keys() - counts))

    def compute(part: Region) -> Expr:
        found = []
        for slope in (2, -2, 3, -3):
            line = {x: values[x] + slope * abs(slope) ** n / K for n, x in enumerate(free)}
            moved = substitute(expr, values | line)
            is_huge = moved.free_symbols == {K} and not math.isfinite(to_float(moved, {K: _FAR}))
            found.append(S.Infinity if is_huge else limit_at_infinity(moved.doit(), part))
            if has_infinite_value(found[-1]):
                raise UndefinedError("this is a pole")
        return common(found, part, "the limit depends on the direction")

    with suppress(UndefinedError, UndecidedError, ZeroDivisionError):
        return answer(region, compute) if free else S.NaN
    return S.NaN
