"""The description of a countable model that is given by rules and is not birth-death."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label, mentioned, text
from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import InvalidModelError, NoClosedFormError, UnknownStateError
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises, Values
from exactmarkov.model.functions import (
    Naming,
    StateFunction,
    as_table,
    on_tuples,
    read_function,
    require_every_rate,
    with_constants,
)
from exactmarkov.model.level_structure import find_levels, is_fan, vanishes
from exactmarkov.model.levels import REACH, Levels, Step
from exactmarkov.model.rules import Rules
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import at
from exactmarkov.syntax.reader import Reader

Point = tuple[Any, ...]


def locate_point(state: object, rules: Rules, region: Region) -> tuple[Point, Region]:
    """Read a state; a new symbol in it ranges over all the values that `where` allows."""
    entries = state if isinstance(state, tuple | sp.Tuple) else (state,)
    bounds = "integer values" if rules.where is S.true else text(rules.where)
    general = label(rules.label(rules.coordinates))
    unknown = UnknownStateError(
        f"{mentioned(state)} is not a state; the states are {general} with {bounds}"
    )
    try:
        point = [Reader(region.symbols, [entry]).formula(entry) for entry in entries]
    except InvalidModelError:
        raise unknown from None
    region = region.declare(
        set().union(*(entry.free_symbols for entry in point)), ANY, integer=True
    )
    if len(point) != len(rules.coordinates) or not all(map(region.is_integer, point)):
        raise unknown
    if (part := assuming(region, rules.where_at(point))) is None:
        raise unknown
    return tuple(int(entry) if entry.is_Integer else entry for entry in point), part


def on_points(value: object, rules: Rules, naming: Naming, region: Region) -> Expr:
    """Read a function of the state as an expression; a dict is 0 where it is silent."""
    function = read_function(value, naming)
    return on_tuples(function, rules.coordinates, lambda s: locate_point(s, rules, region)[0])


@dataclass(frozen=True, eq=False, kw_only=True)
class Countable(Description):
    """Rules on infinitely many points, or on a number of them that is a symbol.

    `rebuild` finds the structure afresh, since values for the parameters may simplify it.
    """

    rules: Rules
    rebuild: Callable[[Rules, bool, Premises], Description]

    @property
    def labels(self) -> Any:
        """The states, as a SymPy set."""
        ranges = [
            sp.Range(low, high + 1) if not (low.is_infinite and high.is_infinite) else S.Integers
            for low, high in self.rules.box
        ]
        box = ranges[0] if len(ranges) == 1 else sp.ProductSet(*ranges)
        if self.rules.is_box:
            return box
        return sp.ConditionSet(
            sp.sympify(self.rules.label(self.coordinates)), self.rules.where, box
        )

    @cached_property
    def levels(self) -> Levels:
        """The levels and phases; `NoLevelsError` says why if the rules have none."""
        return find_levels(self.rules, self.domain)

    def locate(self, state: object, region: Region) -> tuple[Point, Region]:
        """Read a state."""
        return locate_point(state, self.rules, region)

    def node(self, place: Point, region: Region) -> tuple[Any, int]:
        """Return the level, which may hold symbols, and the phase of a state."""
        node = self.levels.layout.node(place, region)
        assert node is not None  # every state lies in a phase
        return node

    def state(self, place: Point) -> Any:
        """Return the label of a place."""
        return self.rules.label(place)

    def is_concrete(self, place: Point) -> bool:
        """Say whether a place is free of symbols."""
        return all(type(entry) is int for entry in place)

    def reduced(self, place: Point, region: Region) -> Point:
        """Use a region's equations on a place."""
        entries = (region.reduce(sp.sympify(entry)) for entry in place)
        return tuple(int(entry) if entry.is_Integer else entry for entry in entries)

    def same(self, a: Point, b: Point, region: Region) -> bool:
        """Say whether two places are one."""
        return all(region.vanishes(sp.sympify(x - y)) for x, y in zip(a, b, strict=True))

    def moves(self, place: Point, region: Region) -> dict[Point, Expr]:
        """Return the weights from a state to the others."""
        found = self._weights(place, region)
        return {end: w for end, w in found.items() if not vanishes(w, self.domain)}

    def _weights(self, place: Point, region: Region) -> dict[Point, Expr]:
        if self.is_concrete(place) and not self.rules.sizes:
            return {end: w for end, w in self.rules.weights(place).items() if end != place}
        if any(move.spread for move in self.rules.moves):
            raise NoClosedFormError("rules with 'for' need a state and sizes that are numbers")
        here = dict(zip(self.coordinates, map(sp.sympify, place), strict=True))
        found: dict[Point, Expr] = {}
        for move in self.rules.moves:
            if region.decide(substitute(move.guard, here)):
                end = self.reduced(
                    tuple(region.resolve(substitute(t, here)) for t in move.target), region
                )
                if region.decide(self.rules.where_at(end)) and not self.same(end, place, region):
                    found[end] = found.get(end, S.Zero) + region.resolve(
                        substitute(move.weight, here)
                    )
        return found

    def outflow(self, place: Point, region: Region) -> Expr:
        """Return the total weight from a state, which may have infinitely many moves."""
        listable = self.is_concrete(place) and not any(map(is_fan, self.rules.moves))
        if listable or not any(move.spread for move in self.rules.moves):
            return super().outflow(place, region)
        (level, phase), levels = self.node(place, region), self.levels
        if region.at_most(sp.Integer(levels.top), sp.sympify(level)):
            return at(sp.Add(*(total(step, region) for step in levels.tails[phase])), level)
        low = next(k for k in range(levels.top) if region.at_most(sp.sympify(level), sp.Integer(k)))
        return sp.Add(*(total(step, region) for step in levels.row((low, phase))))

    def function(self, value: object, region: Region) -> tuple[StateFunction, Region]:
        """Read a function of the state as an expression, and declare its new symbols."""
        expr = on_points(value, self.rules, self.naming(region), region)
        negative = not all(low.is_nonnegative for low, _ in self.rules.box)
        region = with_constants(region, [expr], self.coordinates, negative)
        return StateFunction({}, expr, self.coordinates), region

    def substituted(self, values: Values, premises: Premises) -> Description:
        """Return the model with values in the place of parameters."""
        return self.rebuild(self.rules.substituted(values), self.discrete, premises)

    def times(self, factor: Expr) -> Rules:
        """Return the rules that move, with their weights times a function of the state."""
        moves = []
        for move in self.rules.moves:
            moving = sp.Or(
                *(sp.Ne(t, c) for t, c in zip(move.target, self.coordinates, strict=True))
            )
            shifts = move.spread is not None or any(
                (t - c).is_number and t != c
                for t, c in zip(move.target, self.coordinates, strict=True)
            )
            moves.append(
                move._replace(
                    weight=move.weight * factor, guard=move.guard if shifts else move.guard & moving
                )
            )
        return replace(self.rules, moves=tuple(moves), decimals=False)

    def scaled(self, factor: object, discrete: bool, premises: Premises) -> Description:
        """Return the model with the weights from each state multiplied by a function of it."""
        require_every_rate(factor)
        expr = on_points(as_table(factor), self.rules, self.factor_naming(premises), self.domain)
        self.rules.refuse_indices(expr.free_symbols)
        return self.rebuild(self.times(expr), discrete, premises)


def total(step: Step, region: Region, power: int = 0) -> Expr:
    """Return the weight of a step; of a fan, Σ weight·REACH^power."""
    if not step.fan:
        return step.weight if power == 0 else S.Zero
    level = sp.Dummy("level")
    term = (step.weight * REACH**power).xreplace({K: level}).xreplace({REACH: K})
    return accumulate.total(sequence(term, S.Zero, S.Infinity, region), region).xreplace({level: K})
