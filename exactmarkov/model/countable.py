"""The description of a countable model that is given by rules other than steps of one from 0 up."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises, Values
from exactmarkov.model.jumps import jumps
from exactmarkov.model.level_ranges import is_fan
from exactmarkov.model.level_structure import find_levels
from exactmarkov.model.levels import REACH, Levels, Step
from exactmarkov.model.rules import Rules
from exactmarkov.model.states import Coordinates, Lattice
from exactmarkov.model.steps_of_one import Numbered, StepsOfOne
from exactmarkov.model.transposed import transposed
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import at


@dataclass(frozen=True, eq=False, kw_only=True)
class Countable(Description, Lattice):
    """Rules on infinitely many points, or on a number of them that is a symbol.

    `rebuild` finds the structure afresh, since values for the parameters may simplify it.
    """

    rebuild: Callable[[Rules, bool, Premises], Description]

    @cached_property
    def levels(self) -> Levels:
        """The levels and phases; `NoLevelsError` says why if the rules have none."""
        return find_levels(self.rules, self.domain)

    @cached_property
    def line(self) -> tuple[BirthDeath, Numbered] | None:
        """If these are steps of one: the birth-death model on the levels, and their states."""
        if self.rules.origin or (steps := StepsOfOne.of(self.rules)) is None:
            return None
        ends = {"lowest": steps.lowest, "capacity": self.domain.reduce(steps.capacity)}
        model = BirthDeath(up=steps.up, down=steps.down, **ends, **self.common_fields())
        return model, Numbered(layout=steps.layout, coordinates=self.coordinates, **ends)

    @cached_property
    def transposed(self) -> Rules:
        """The rules that lead from each state to those that lead to it."""
        return transposed(self.rules, self.domain)

    def node(self, place: Coordinates, region: Region) -> tuple[Any, int]:
        """Return the level, which may hold symbols, and the phase of a state."""
        node = self.levels.layout.node(place, region)
        assert node is not None  # every state lies in a phase
        return node

    def moves(self, place: Coordinates, region: Region) -> dict[Coordinates, Expr]:
        """Return the weights from a state to the others."""
        found = self._weights(place, region)
        return {end: w for end, w in found.items() if not self.domain.is_always_zero(w)}

    def _weights(self, place: Coordinates, region: Region) -> dict[Coordinates, Expr]:
        if self.is_concrete(place) and not self.rules.sizes:
            return {end: w for end, w in self.rules.weights(place).items() if end != place}
        return self._listed(self.rules, place, region)

    def _listed(self, rules: Rules, place: Coordinates, region: Region) -> dict[Coordinates, Expr]:
        found: dict[Coordinates, Expr] = {}
        for jump in jumps(rules, place, region):
            for end, weight, *_ in jump.one_by_one():
                if not self.same(end, place, region):
                    found[end] = found.get(end, S.Zero) + weight
        return found

    def arrivals(self, place: Coordinates, region: Region) -> dict[Coordinates, Expr]:
        """Return the weights into a state from the others."""
        if self.rules.sizes:
            return self._listed(self.transposed, place, region)
        found: dict[Coordinates, Expr] = {}
        for source in (self.reduced(point, region) for point in self._sources(place, region)):
            is_state = region.decide(self.where_at(source))
            if is_state and not any(self.same(source, other, region) for other in found):
                moves = self.moves(source, region)
                if weights := [w for end, w in moves.items() if self.same(end, place, region)]:
                    found[source] = sp.Add(*weights)
        return found

    def _sources(self, place: Coordinates, region: Region) -> list[Coordinates]:
        """Return some points, among which are all the states that lead to one."""
        shifts = set(map(self.rules.shift, self.rules.moves))
        if all(entry.is_Integer for shift in shifts for entry in shift):
            return [tuple(map(operator.sub, place, shift)) for shift in sorted(shifts)]
        levels, (level, phase) = self.levels, self.node(place, region)
        low = levels.nodes(levels.top)
        steps = [(i, s) for i in levels.phases for s in levels.tails[i] if s.phase == phase]
        if (
            levels.has_falls
            or any(step.fan for node in low for step in levels.row(node))
            or any(
                s.fan or (s.reset and region.vanishes(sp.sympify(level - s.amount)))
                for _, s in steps
            )
        ):
            raise NoClosedFormError(
                "the balance equation of this state has infinitely many terms, or a sum of "
                "varying length"
            )
        high = [(level - step.amount, i) for i, step in steps if not step.reset]
        return [levels.layout.point(*node) for node in (*high, *low)]

    def outflow(self, place: Coordinates, region: Region) -> Expr:
        """Return the total weight from a state, which may have infinitely many moves."""
        is_plain = self.is_concrete(place) and not self.rules.sizes
        listable = is_plain and not any(map(is_fan, self.rules.moves))
        if listable or not any(move.spread for move in self.rules.moves):
            return super().outflow(place, region)
        if not any(map(is_fan, self.rules.moves)):
            leaving = (jump.leaving(place, region) for jump in jumps(self.rules, place, region))
            return sp.Add(*leaving)
        (level, phase), levels = self.node(place, region), self.levels
        if region.at_most(sp.Integer(levels.top), sp.sympify(level)):
            return at(sp.Add(*(total(step, region) for step in levels.tails[phase])), level)
        low = next(k for k in range(levels.top) if region.at_most(sp.sympify(level), sp.Integer(k)))
        return sp.Add(*(total(step, region) for step in levels.row((low, phase))))

    def substituted(self, values: Values, premises: Premises) -> Description:
        """Return the model with values in the place of parameters."""
        return self.rebuild(self.rules.substituted(values), self.discrete, premises)

    def times(self, factor: Expr) -> Rules:
        """Return the rules that move, with their weights times a function of the state."""
        moves = []
        for move in self.rules.moves:
            may_stay = not any(step.is_number and step != 0 for step in self.rules.shift(move))
            guard = move.guard
            if may_stay and move.spread is None:
                guard &= sp.Or(*map(sp.Ne, move.target, self.coordinates))
            moves.append(move._replace(weight=move.weight * factor, guard=guard))
        return replace(self.rules, moves=tuple(moves), decimals=False)

    def scaled(self, factor: object, discrete: bool, premises: Premises) -> Description:
        """Return the model with the weights from each state multiplied by a function of it."""
        expr = self._factor(factor, premises).rest
        self.rules.refuse_indices(expr.free_symbols)
        return self.rebuild(self.times(expr), discrete, premises)


def total(step: Step, region: Region, power: int = 0) -> Expr:
    """Return the weight of a step; of a fan, Σ weight·REACH^power."""
    if not step.fan:
        return step.weight if power == 0 else S.Zero
    level = sp.Dummy("level")
    term = (step.weight * REACH**power).xreplace({K: level}).xreplace({REACH: K})
    return accumulate.total(sequence(term, S.Zero, S.Infinity, region), region).xreplace({level: K})
