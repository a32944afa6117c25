"""Values on the integer points of a polytope, in proportion to one positive formula."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.document.shown import Style
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.polytopes import Polytope
from exactmarkov.model.states import Coordinates
from exactmarkov.results.on_demand import OnDemand, Source


@dataclass(frozen=True)
class Proportional(Source):
    """The values weight/divisor, where the weight is a formula in the coordinates."""

    variables: tuple[Symbol, ...]
    polytope: Polytope
    weight: Expr
    divisor: Expr = S.One
    is_law: bool = False

    @property
    def coordinates(self) -> tuple[Symbol, ...]:
        """Those of the weight."""
        return self.variables

    def at(self, place: Coordinates, region: Region) -> Expr:
        """Put the place into the weight."""
        there = dict(zip(self.variables, map(sp.sympify, place), strict=True))
        weight = substitute(self.weight, there)
        return answer(region, lambda part: part.resolve(weight) / part.resolve(self.divisor))

    def total(self, function: StateFunction, region: Region) -> Expr:
        """Sum over the polytope; for the indicator of a linear event, over a smaller one."""
        factor, polytope = function.rest, self.polytope
        if self.is_law and not factor.has(*self.variables):
            return factor
        is_event = factor.is_Piecewise and [value for value, _ in factor.args] == [1, 0]
        if is_event and (part := polytope.within(factor.args[0][1])):
            factor, polytope = S.One, part
        if (states := polytope.region(region)) is None:
            return S.Zero
        constant, factor = substitute(factor, polytope.solved).as_independent(
            *self.variables, as_Add=False
        )
        if not all(has_value for _, has_value in states.cases(lambda r: r.holds(factor, ANY))):
            raise InvalidModelError(f"{text(function.rest)} has no value at some of the states")
        parts = [(1, factor)] if polytope.is_bounded else _of_one_sign(factor, states)
        totals = [(sign, polytope.total(part * self.weight, region)) for sign, part in parts]

        def compute(part: Region) -> Expr:
            found = [sign * part.resolve(total) for sign, total in totals]
            if len(endless := set(filter(has_infinite_value, found))) > 1:
                raise UndecidedError(
                    f"cannot tell whether {text(factor)} has a mean: its positive and its negative "
                    "terms have infinite ones"
                )
            if endless:
                return S.Zero if part.vanishes(constant) else part.sign(constant) * endless.pop()
            return constant * sp.Add(*found) / part.resolve(self.divisor)

        return answer(region, compute)


def _of_one_sign(function: Expr, states: Region) -> list[tuple[int, Expr]]:
    """Write a function as a sum of signs times terms that are never negative.

    Only such terms may be summed in any order.
    """

    def signed(term: Expr) -> tuple[int, Expr] | None:
        return next(((n, n * term) for n in (1, -1) if states.always(n * term, NONNEGATIVE)), None)

    if whole := signed(function):
        return [whole]
    terms = [signed(term) for term in sp.Add.make_args(sp.expand(function))]
    if None in terms:
        raise UndecidedError(
            f"cannot tell whether {text(function)} has a mean; write it as a sum of terms that "
            "each keep one sign"
        )
    return list(filter(None, terms))


@dataclass(frozen=True)
class OnPolytope(OnDemand):
    """Such values, which are written with their states, and with a letter for a long divisor."""

    def rows(self, name: str, style: Style, show: Callable[[Expr], str]) -> list[str]:
        """Write the formula."""
        if not isinstance(source := self.source, Proportional):
            return super().rows(name, style, show)
        state = ", ".join(map(style.formula, source.variables))
        general, states = self.locate(source.variables)
        where = self.points.where_at(general)  # type: ignore[attr-defined]
        span = style.gap + style.words("for ") + style.formula(where)
        if not source.divisor.has(sp.Sum, sp.Piecewise, sp.hyper):
            return [f"{name}({state}) = {show(source.at(general, states))}{span}"]
        letter = names.unused("GZS", [*self.region.symbols, *source.variables])
        value = simplified(source.weight, states) / letter
        divisor = style.words("with ") + f"{style.formula(letter)} = {show(source.divisor)}"
        return [f"{name}({state}) = {show(value)}{span}", divisor]
