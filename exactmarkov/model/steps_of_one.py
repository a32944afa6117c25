"""Rules that move by one along one coordinate: a birth-death model on the levels of the states."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label
from exactmarkov.model.levels import Layout
from exactmarkov.model.rules import Bounds, Move, Rules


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
            low, high = (last, first) if entry.coeff(K) < 0 else (first, last)
            where += [
                bound
                for bound in (x >= low, x <= high)
                if not bound.has(S.Infinity, S.NegativeInfinity)
            ]
        for step, weight in ((1, self.up), (-1, self.down)):
            shift = (step * entry.coeff(K) for entry in template)
            target = tuple(x + d for x, d in zip(coordinates, shift, strict=True))
            written = f"{label(coordinates)} -> {label(target)}"
            moves.append(Move(written, S.true, target, weight.xreplace({K: level})))
        return Rules(coordinates, tuple(moves), sp.And(*where))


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
