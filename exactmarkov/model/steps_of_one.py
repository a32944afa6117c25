"""Rules that move by one along one coordinate: a birth-death model on the levels of the states."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label, text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.substitution import substitute
from exactmarkov.model.domain import Values
from exactmarkov.model.functions import Naming, StateFunction
from exactmarkov.model.levels import Layout
from exactmarkov.model.rules import Bounds, Move, Rules, finite_bounds
from exactmarkov.model.states import Interval, Lattice

T = TypeVar("T")


class StepsOfOne(NamedTuple):
    """The weights up and down, in the level K from `lowest` to `capacity`, of the only phase."""

    layout: Layout
    up: Expr
    down: Expr
    lowest: Expr
    capacity: Expr

    @classmethod
    def of(cls, rules: Rules) -> StepsOfOne | None:
        """Recognise steps of one on an interval with an end; other coordinates have one value."""
        axes = [n for n, (low, high) in enumerate(rules.box) if low != high]
        if len(axes) != 1 or not rules.is_box or any(move.spread for move in rules.moves):
            return None
        (axis,), point = axes, [low for low, _ in rules.box]
        low, high = rules.box[axis]
        if low.is_infinite and high.is_infinite:
            return None
        # Levels count from an end that is a number, if there is one.
        lowest = low if low.is_Integer and low > 0 else S.Zero
        is_mirrored = low.is_infinite or (high.is_Integer and not low.is_Integer)
        point[axis] = high - K if is_mirrored else low + K - lowest
        layout = Layout(rules.coordinates, (tuple(point),))
        weights = dict.fromkeys([1, -1, 0], S.Zero)
        for move in rules.moves:
            if (step := _step(rules, move, layout)) not in weights:
                return None
            weights[step] += layout.along(sp.Piecewise((move.weight, move.guard), (0, True)))
        span = S.Infinity if low.is_infinite or high.is_infinite else sp.expand(high - low)
        return cls(layout, weights[1], weights[-1], lowest, lowest + span)

    @property
    def is_standard(self) -> bool:
        """Whether each state is its own level."""
        return self.layout.templates == ((K,),)

    def rules(self) -> Rules:
        """Return the rules with these steps."""
        layout, coordinates = self.layout, self.layout.coordinates
        (template,), level = layout.templates, layout.level(coordinates)
        where, moves = [], []
        for x, entry in zip(coordinates, template, strict=True):
            first, last = (entry.xreplace({K: end}) for end in (self.lowest, self.capacity))
            where += [x >= last, x <= first] if entry.coeff(K) < 0 else [x >= first, x <= last]
        for step, weight in ((1, self.up), (-1, self.down)):
            target = layout.point(level + step)
            written = f"{label(coordinates)} -> {label(target)}"
            moves.append(Move(written, S.true, sp.Tuple(*target).args, weight.xreplace({K: level})))
        return Rules(coordinates, tuple(moves), finite_bounds(where))


@dataclass(frozen=True, eq=False, kw_only=True)
class Numbered(Interval):
    """The points of the only phase of a layout, whose places are their levels."""

    layout: Layout

    @cached_property
    def points(self) -> Lattice:
        """The same states, as points."""
        steps = StepsOfOne(self.layout, S.One, S.One, self.lowest, self.capacity)
        return Lattice(rules=steps.rules(), coordinates=self.coordinates)

    @property
    def numbering(self) -> str:
        """Words that say what the levels are."""
        return f"with the states numbered by {text(self.layout.level(self.coordinates))}"

    def in_order(self, by_level: list[T]) -> list[T]:
        """Put things in the order of their states."""
        is_mirrored = self.layout.templates[0][self.layout.axis].coeff(K) < 0
        return by_level[::-1] if is_mirrored else by_level

    def locate(self, state: object, region: Region) -> tuple[Expr, Region]:
        """Return the level of a state."""
        point, region = self.points.locate(state, region)
        return self.layout.level(point), region

    def state(self, place: Expr) -> Hashable:
        """Return the state at a level."""
        return self.layout.label(place)

    def by_level(self, function: StateFunction) -> StateFunction:
        """Write a function of the coordinates as one of the level."""
        expr = self.layout.along(function.rest) if function.variables else function.rest
        return StateFunction({}, expr, (K,))

    def read(self, value: object, naming: Naming, region: Region) -> tuple[StateFunction, Region]:
        """Read a function of the state as one of its level."""
        function, region = self.points.read(value, naming, region)
        return self.by_level(function), region

    def substituted_states(self, values: Values) -> Numbered:
        """Return the states with values in the place of parameters."""
        template = substitute(sp.Tuple(*self.layout.templates[0]), values)
        layout = replace(self.layout, templates=(tuple(template),))
        return replace(self, layout=layout, capacity=super().substituted_states(values).capacity)


def _step(rules: Rules, move: Move, layout: Layout) -> Expr | None:
    """Return what a rule adds to the level, or None if it changes another coordinate."""
    (template,), axis = layout.templates, layout.axis
    known = {x: end for x, end in zip(rules.coordinates, template, strict=True) if not end.has(K)}
    for test in sp.And.make_args(move.guard):
        if isinstance(test, sp.Eq) and test.lhs == rules.coordinates[axis]:
            known[test.lhs] = test.rhs
    free = move._replace(target=tuple(map(_unclamped, move.target, rules.box)))
    shift = [sp.expand(entry.xreplace(known)) for entry in rules.shift(free)]
    step = shift.pop(axis) * template[axis].coeff(K)
    return step if all(entry == 0 for entry in shift) else None


def _unclamped(target: Expr, ends: Bounds) -> Expr:
    """Write max(k - 1, 0) as k - 1 on k ≥ 0: to stay at an end is as good as to drop the move."""
    if isinstance(target, sp.Max):
        return sp.Max(*(x for x in target.args if not (x - ends[0]).is_nonpositive))
    if isinstance(target, sp.Min):
        return sp.Min(*(x for x in target.args if not (x - ends[1]).is_nonnegative))
    return target
