"""The integer points between some planes, and sums over them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.atoms import GAMMAS
from exactmarkov.algebra.names import K, dummy
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.errors import NoClosedFormError, UndecidedError
from exactmarkov.model.rules import linear
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import split

_TOTAL = dummy("n", "a total of some coordinates")


@dataclass(frozen=True)
class Polytope:
    """The integer values of some variables at which each of the linear `sides` is at least 0.

    Equations have been solved: `solved` gives the other coordinates in terms of the variables.
    """

    variables: tuple[Symbol, ...]
    sides: tuple[Expr, ...]
    solved: dict[Symbol, Expr]

    @classmethod
    def of(cls, condition: Boolean, coordinates: Sequence[Symbol]) -> Polytope | None:
        """Read a condition, if it is linear with whole coefficients."""
        return cls(tuple(coordinates), (), {}).within(condition)

    def within(self, condition: Boolean) -> Polytope | None:
        """Return the part where a condition on the coordinates holds, if that is linear too."""
        found = self
        for given in sp.ordered(sp.And.make_args(condition)):
            part, variables = given.xreplace(found.solved), list(found.variables)
            if part is S.true:
                continue
            facts = linear(part, variables)
            sides = [
                sp.Add(*(c * x for x, c in slopes.items())) + rest - int(strict)
                for slopes, rest, strict in facts
            ]
            if not sides or not all(_is_whole(side) for side in sides):
                return None
            units = [x for x in reversed(variables) if sides[0].coeff(x) in (1, -1)]
            if len(sides) == 2 and units:
                found = found._without(units[0], sides[0])
            else:
                found = Polytope(found.variables, (*found.sides, *sides), found.solved)
        return found

    def _without(self, variable: Symbol, zero: Expr) -> Polytope:
        """Solve an equation for a variable whose coefficient is ±1."""
        value = {variable: sp.expand(variable - zero / zero.coeff(variable))}
        return Polytope(
            tuple(x for x in self.variables if x != variable),
            tuple(sp.expand(side.xreplace(value)) for side in self.sides),
            {x: sp.expand(old.xreplace(value)) for x, old in self.solved.items()} | value,
        )

    def region(self, parameters: Region) -> Region | None:
        """Return a region of the parameters with the variables, as integers, among its symbols."""
        declared = parameters.declare(self.variables, ANY, integer=True)
        simplest_first = sorted(self.sides, key=lambda side: len(side.free_symbols))
        return declared.meet_all((side, NONNEGATIVE) for side in simplest_first)

    def ends(self, variable: Symbol) -> tuple[Expr, Expr]:
        """Return the least and the greatest value of a variable, given the others."""
        lows: list[Expr] = []
        highs: list[Expr] = []
        for side in self.sides:
            if slope := side.coeff(variable):
                edge = sp.expand(side - slope * variable) / abs(slope)
                edge = edge if abs(slope) == 1 else sp.floor(edge)
                (lows if slope > 0 else highs).append(-edge if slope > 0 else edge)
        return sp.Max(*lows), sp.Min(*highs)

    @property
    def is_bounded(self) -> bool:
        """Whether there are finitely many points."""
        if not self.variables:
            return True
        is_last_bounded = not any(end.is_infinite for end in self.ends(self.variables[-1]))
        return is_last_bounded and self.projected().is_bounded

    def projected(self) -> Polytope:
        """Drop the last variable, by Fourier and Motzkin. Some points may have none above them."""
        *others, last = self.variables
        lower, upper = ([s for s in self.sides if sign * s.coeff(last) > 0] for sign in (1, -1))
        joined = (a * -b.coeff(last) + b * a.coeff(last) for a, b in product(lower, upper))
        sides = [*(side for side in self.sides if not side.has(last)), *map(sp.expand, joined)]
        return Polytope(tuple(others), tuple(dict.fromkeys(sides)), {})

    def total(self, term: Expr, region: Region) -> Expr:
        """Return the sum of a formula in the coordinates, with its cases.

        It must have a value at each point, and if they are infinitely many, not be negative.
        The variables are summed in a few orders, and also by the totals that occur in the sides
        or in factorials, as i + j does in (i + j)!. The result with the fewest `Sum`s is kept.
        """
        found: list[Expr] = []
        refusals: list[Exception] = []
        for polytope, each in self._arrangements(substitute(term, self.solved)):
            try:
                found.append(polytope._iterated(each, region))
            except (NoClosedFormError, UndecidedError) as refusal:
                refusals.append(refusal)
                continue
            if not _open_sums(found[-1]):
                break
        if not found:
            raise refusals[0]
        return min(found, key=lambda value: (_open_sums(value), sp.count_ops(value)))

    def _arrangements(self, term: Expr) -> Iterator[tuple[Polytope, Expr]]:
        """Yield the same sum in other variables, of which the last is to be summed first."""
        arguments = (x for node in sp.ordered(term.atoms(*GAMMAS)) for x in node.args)
        forms = (
            x.as_independent(*self.variables, as_Add=True)[1] for x in (*self.sides, *arguments)
        )
        totals = dict.fromkeys(-x if x.could_extract_minus_sign() else x for x in forms if x.is_Add)
        widened = Polytope((_TOTAL, *self.variables), self.sides, {})
        for form in totals:
            by_total = widened.within(sp.Eq(form, _TOTAL))
            if by_total and _TOTAL in by_total.variables and by_total.solved:
                yield by_total, substitute(term, by_total.solved)
        for order in dict.fromkeys([self.variables, self.variables[::-1]]):
            yield Polytope(order, self.sides, {}), term

    def _iterated(self, term: Expr, region: Region) -> Expr:
        """Sum over the last variable, with the others as parameters, and then over those."""
        if not self.variables:
            return answer(
                region,
                lambda r: term if all(r.holds(x, NONNEGATIVE) for x in self.sides) else S.Zero,
            )
        outer, variable = self.projected(), self.variables[-1]
        if (inside := outer.region(region)) is None:
            return S.Zero
        each, ends = term.xreplace({variable: K}), self.ends(variable)

        def compute(part: Region) -> Expr:
            low, high = (part.resolve(part.reduce(end)) for end in ends)
            if not part.at_most(low, high):
                return S.Zero
            if not part.always(low, NONNEGATIVE):
                raise NoClosedFormError("there is no method for a sum over negative coordinates")
            seq = split(each, low, high, part)
            if not any(has_infinite_value(x) for piece in seq.pieces for x in piece.terms):
                return accumulate.total(seq, part)
            if len(seq.pieces) > 1 or high is not S.Infinity:
                raise UndecidedError(f"cannot tell whether the sum of {text(term)} has a value")
            return S.Infinity

        return outer._iterated(answer(inside, compute), region)


def _is_whole(side: Expr) -> bool:
    """Say whether a side is a whole number; its parameters are sizes or states, and so whole."""
    return all(
        c.is_Integer and (x.is_Symbol or x == 1) for x, c in side.as_coefficients_dict().items()
    )


def _open_sums(value: Expr) -> int:
    """Count the sums that are left in the main case of a value; a nested one counts twice."""
    main = value.args[0][0] if value.is_Piecewise else value
    return sum(len(node.limits) for node in main.atoms(sp.Sum)) + len(main.atoms(sp.hyper))
