"""The generator of a model with rules, as it acts on formulas in the state.

(Lf)(x) = Σ w(x, y)·(f(y) − f(x)), over the states y that a rule leads to from x. That is Qf for a
process, and Pf − f for a chain.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.regions.few import few_values
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.piecewise import piecewise
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.events import general_place
from exactmarkov.model.jumps import Jump, jumps
from exactmarkov.model.rules import Rules
from exactmarkov.model.states import Coordinates, as_point
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import split

#: A function of the state, by its value at a point.
AtPoint = Callable[[Coordinates], Expr]
_THIN = 3  # a case of so few states is taken apart, if that may give one formula for all


def applied(rules: Rules, function: AtPoint, point: Coordinates, region: Region) -> Expr:
    """Return (Lf)(x) at one state, which may hold symbols. The region may be split."""
    here = region.resolve(function(point))
    changes = (_change(jump, function, here, region) for jump in jumps(rules, point, region))
    return sp.Add(*changes)


def _change(jump: Jump, function: AtPoint, here: Expr, region: Region) -> Expr:
    """Return Σ weight·(f(target) − f(x)) over the moves of a jump."""
    term = jump.weight * (function(jump.target) - here)
    if not jump.is_range:
        return region.resolve(term)
    total = accumulate.total(split(term, jump.first, jump.last, region), region)
    if has_infinite_value(total):
        raise NoClosedFormError(
            "there is no method for this mean, as its mean change in one move may be infinite"
        )
    return total


class Action:
    """The generator on formulas in `point`, whose coordinates range over the `states`.

    Examples
    --------
    >>> from exactmarkov.model.birth_death import read_birth_death
    >>> model = read_birth_death("a", "b*k", sp.oo, None, False, None)
    >>> action = Action(model, model.domain)
    >>> sp.expand(action.in_coordinates(action(action.point[0] ** 2)))
    2*a*k + a - 2*b*k**2 + b*k
    """

    def __init__(self, model: BirthDeath | Countable, region: Region) -> None:
        self.model = model
        place, self.states = general_place(model, region)
        self.point: tuple[sp.Symbol, ...] = tuple(map(sp.sympify, as_point(place)))
        self._rules = [replace(model.rules, moves=(move,)) for move in model.rules.moves]

    def __call__(self, function: Expr) -> Expr:
        """Return Lf as one formula, or else with as few cases as it needs."""
        return merged(self.by_rules(function), self.states)

    def within(self, states: Region) -> "Action":
        """Return the action on some of the states."""
        narrower = copy(self)
        narrower.states = states
        return narrower

    def adopted(self, function: Expr) -> Expr:
        """Write a formula in the model's `variables` as one in the point."""
        return function.xreplace(dict(zip(self.model.variables, self.point, strict=True)))

    def in_coordinates(self, function: Expr) -> Expr:
        """Write a formula in the point as one in the coordinates of the model's rules."""
        return self.at(function, self.model.rules.coordinates)

    def at(self, function: Expr, point: Coordinates) -> Expr:
        """Return a formula in the point at another point."""
        return substitute(function, dict(zip(self.point, map(sp.sympify, point), strict=True)))

    def by_rules(self, function: Expr) -> Expr:
        """Return Lf as a sum over the rules, each with its own cases.

        So boundaries at which a weight vanishes anyway do not multiply one another's cases.
        """

        def of_rule(rules: Rules, part: Region) -> Expr:
            point = self.model.reduced(self.point, part)
            return applied(rules, partial(self.at, function), point, part)

        join = piecewise if function.has(sp.Piecewise) else _one_formula
        states = self.states
        return sp.Add(*(join(states, _cases(partial(of_rule, x), states)) for x in self._rules))


def merged(formula: Expr, region: Region) -> Expr:
    """Return a formula whose parts have cases as one Piecewise, or if possible without any."""
    return piecewise(region, _cases(partial(Region.resolve, expr=region.reduce(formula)), region))


def _cases(compute: Callable[[Region], Expr], region: Region) -> list[Case[Expr]]:
    return region.cases(lambda part: cancel(part.reduce(compute(part)), part))


def _one_formula(region: Region, cases: list[Case[Expr]]) -> Expr:
    """Join cases, if need be state by state: the 0 of k ≤ 1 is also k·(k − 1)."""
    if not (formula := piecewise(region, cases)).is_Piecewise:
        return formula
    finer = [
        Case(piece, piece.reduce(found))
        for part, found in cases
        for piece, _ in part.cases(partial(few_values, largest=_THIN))
    ]
    other = piecewise(region, finer) if len(finer) > len(cases) else formula
    return formula if other.is_Piecewise else other
