"""The automaton of a formula: its states are *terms*, products that no change takes apart."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import TypeAlias

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, Signs
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import Description
from exactmarkov.model.paths.times import Arrival, Change
from exactmarkov.model.paths.unfolding import Unfolding, put
from exactmarkov.model.paths.variables import (
    FOREVER,
    Endless,
    Holds,
    NoValue,
    Outcome,
    Total,
    Variable,
    holds,
    is_settled,
    time_of,
    variable,
    variables_in,
)
from exactmarkov.model.states import Place

#: A linear combination: the coefficient of each term. The term 1 stands for the constant.
Combination: TypeAlias = dict[Expr, Expr]


def added(parts: Iterable[Combination]) -> Combination:
    """Add some combinations."""
    found: Combination = {}
    for part in parts:
        for term, coefficient in part.items():
            found[term] = found[term] + coefficient if term in found else coefficient
    return {term: coefficient for term, coefficient in found.items() if coefficient != 0}


def _times(left: Combination, right: Combination) -> Combination:
    limits.require(len(left) * len(right), limits.AUTOMATON, "the number of terms in the question")
    return added({a * b: x * y} for a, x in left.items() for b, y in right.items())


def tests_of(term: Expr) -> tuple[list[Holds], Expr]:
    """Return the comparisons among the factors of a term, and the product of the others."""
    factors = sp.Mul.make_args(term)
    tests = [factor for factor in factors if isinstance(factor, Holds)]
    return tests, sp.Mul(*(factor for factor in factors if factor not in tests))


def totals_in(expr: Expr) -> list[Variable]:
    """Return the variables that add up along the path."""
    return [symbol for symbol in variables_in(expr) if isinstance(symbol.quantity, Total)]


def _endless_in(expr: Expr) -> list[Variable]:
    return [symbol for symbol in variables_in(expr) if isinstance(symbol.quantity, Endless)]


class Automaton(Unfolding):
    """Takes formulas apart into terms, and follows each term through the changes of the path."""

    def __init__(self, model: Description, region: Region) -> None:
        super().__init__(model, region)
        self._followed: dict[tuple[object, ...], Combination] = {}

    def is_regular(self, term: Expr) -> bool:
        """Say whether a term plainly leads to finitely many others.

        That is so if its totals occur in powers, in exponents, and in comparisons that count down.
        """
        for factor in sp.Mul.make_args(term):
            (base, exponent), totals = factor.as_base_exp(), totals_in(factor)
            if not totals or (isinstance(base, Variable) and exponent.is_Integer and exponent > 0):
                continue
            if variables_in(base) and not isinstance(factor, Holds):
                return False
            inner = factor.gap if isinstance(factor, Holds) else exponent
            slopes = {symbol: inner.diff(symbol) for symbol in totals}
            if any(map(variables_in, slopes.values())):
                return False
            moving = sp.Add(*(symbol * slope for symbol, slope in slopes.items()))
            are_clocks = all(map(time_of, totals)) and sum(slopes.values()) == 0
            is_counting = isinstance(factor, Holds) and not (are_clocks or inner.has(FOREVER))
            if is_counting and self.signs(moving) >= {-1, 1}:
                return False
        return True

    def following(self, term: Expr, change: Change) -> Combination:
        """Return a term as a combination of those of the rest of the path."""
        symbols, has_arrived = variables_in(term), isinstance(change, Arrival)
        key = term, has_arrived, *(self.after(symbol, change) for symbol in symbols)
        if (found := self._followed.get(key)) is None:
            changed = put(term, dict(zip(symbols, key[2:], strict=True)))
            found = self._followed[key] = self.terms(changed, has_arrived)
        return found

    def staying(self, term: Expr, place: Place) -> Combination:
        """Return the derivative of a term with respect to the time that a process stays."""
        rates = {symbol: self.rate(symbol, place) for symbol in totals_in(term)}
        key = term, None, *rates.values()
        if key not in self._followed:
            self._followed[key] = self.terms(_derivative(term, rates), True)
        return self._followed[key]

    def terms(self, expr: Expr, has_arrived: bool = False) -> Combination:
        """Multiply a formula out, and decide the comparisons that the rest of the path cannot."""
        if isinstance(expr, Variable):
            return {expr: S.One}
        if not (variables_in(expr) or expr.has(Outcome)):
            return added([{S.One: self.decided(expr)}])
        if expr.is_Add:
            return added(self.terms(part, has_arrived) for part in expr.args)
        if expr.is_Mul:
            return reduce(_times, (self.terms(part, has_arrived) for part in expr.args))
        if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
            limits.require(expr.exp, limits.FACTORS, "the order of a moment")
            return reduce(_times, [self.terms(expr.base, has_arrived)] * int(expr.exp))
        inner = next((x for x in sp.postorder_traversal(expr) if isinstance(x, Holds)), expr)
        if inner is not expr:
            cases = inner * expr.xreplace({inner: S.One}), expr.xreplace({inner: S.Zero})
            return self.terms(cases[0] + inner.negated() * cases[1], has_arrived)
        return self._factor(expr, has_arrived)

    def _factor(self, expr: Expr, has_arrived: bool) -> Combination:
        """Return a function whose arguments hold no comparison."""
        for symbol in variables_in(expr):
            if isinstance(symbol.quantity, NoValue):
                return {symbol: S.One}
        if isinstance(expr, Holds):
            return self._test(expr, has_arrived)
        if isinstance(expr, Outcome):
            return {Outcome(*(self._expanded(x, has_arrived) for x in expr.args)): S.One}
        base, exponent = expr.as_base_exp()
        if not variables_in(base):
            return self._power(base, self.terms(exponent, has_arrived))
        if _endless_in(expr):
            raise NoClosedFormError(
                "a time or a sum may be infinite, and there is no method for this function of it "
                "then; condition on its being finite"
            )
        return {expr: S.One}

    def _expanded(self, expr: Expr, has_arrived: bool) -> Expr:
        return sp.Add(*(x * term for term, x in self.terms(expr, has_arrived).items()))

    def _power(self, base: Expr, exponent: Combination) -> Combination:
        """Return z^(c + Y) as z^c times z^Y. At ∞ it is 0, unless it grows."""
        constant = base ** exponent.pop(S.One, S.Zero)
        if endless := [term for term in exponent if is_settled(term)]:
            slopes = (sp.Abs(base) ** (2 * exponent[term]) - 1 for term in endless)
            if (growth := {self.region.sign(slope) > 0 for slope in slopes}) == {False}:
                return {}
            if len(growth) > 1 or self.region.sign(base) < 0:
                return {variable(NoValue("a power has no value where a time is infinite")): S.One}
            return {variable(Endless((base, *endless))): S.One}
        return {sp.Mul(*(base ** (x * term) for term, x in exponent.items())): constant}

    def _test(self, test: Holds, has_arrived: bool) -> Combination:
        parts = self.terms(test.gap, has_arrived)
        endless = {term: x for term, x in parts.items() if _endless_in(term)}
        if endless and all(map(is_settled, endless)):
            sides = {self.region.sign(x) for x in endless.values()}
            if len(sides) > 1:  # ∞ = ∞
                return {S.One: S.One} if 0 in test.signs else {}
            # Only what may yet be as infinite matters.
            rest = {term: x for term, x in parts.items() if totals_in(term)}
            parts = rest | {FOREVER: sp.Integer(sides.pop())}
        gap = sp.Add(*(x * term for term, x in parts.items()))
        if not variables_in(gap):
            return added([{S.One: self.decided(holds(gap, test.signs))}])
        possible = self.signs(gap, has_arrived) & self._signs_within_bounds(gap, has_arrived)
        if possible <= test.signs or not possible & test.signs:
            return {S.One: S.One} if possible <= test.signs else {}
        return {holds(gap, test.signs): S.One}

    def _signs_within_bounds(self, gap: Expr, has_arrived: bool) -> Signs:
        """Return the signs of a gap between totals and states; a total may have passed them all."""
        totals = totals_in(gap)
        level, growing = gap.as_independent(*totals, as_Add=True) if totals else (S.Zero, gap)
        bounds = level.xreplace({symbol: self.bounds(symbol) for symbol in variables_in(level)})
        if not isinstance(bounds, sp.AccumBounds) or bounds.has(S.Infinity, S.NegativeInfinity):
            return ANY
        least, most = (self.signs(growing + end, has_arrived) for end in bounds.args)
        return frozenset(range(min(least), max(most) + 1))


def _derivative(term: Expr, rates: dict[Variable, Expr]) -> Expr:
    def slope(expr: Expr) -> Expr:
        return sp.Add(*(expr.diff(symbol) * rate for symbol, rate in rates.items()))

    tests, rest = tests_of(term)
    moving = (test for test in tests if not test.has(FOREVER) and sp.expand(slope(test.gap)) != 0)
    if any(moving) or (derivative := slope(rest)).has(sp.Derivative, sp.Subs):
        raise NoClosedFormError(
            "there is no method for this comparison of times: their difference changes while the "
            "process stays in a state. Its moments and its transform have one"
        )
    return derivative * sp.Mul(*tests)
