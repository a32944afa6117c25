"""States with one long coordinate, and finitely many values of the others.

A state is a *level* and a *phase*. Where the rules have a period d, or the jumps a common divisor
d, a level is d values of the long coordinate, and the remainder is part of the phase.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.size import size
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.countable import Countable
from exactmarkov.model.levels import Layout
from exactmarkov.model.rules import Move, Rules
from exactmarkov.model.states import Coordinates, plain_point
from exactmarkov.series.pieces import period_of
from exactmarkov.solve.sized.spans import Span

#: The level of a general state.
LEVEL = names.dummy("k", "the level in a zone", integer=True)
#: The values of the other coordinates, and last the remainder of the long one.
Phase = tuple[int, ...]

_MOST_PHASES, _MOST_WORK = 60, 1_000  # for giving up
_SIZE_OF_ONE = 20  # of a formula that brings as much work as a zone
_OF_SUMS = 4  # the factor by which sums and products add to that


class OutOfReachError(NoClosedFormError):
    """The equations were not solved for a general size; the argument says what was found."""

    def __str__(self) -> str:
        return (
            f"there is no formula for this model in general: {self.args[0]}. With numbers for its "
            "sizes and targets, from subs or truncated(m), it can be solved"
        )


@dataclass(frozen=True)
class Axis:
    """The coordinate at `position` is the long one, and `stride` of its values make a level."""

    model: Countable
    position: int
    stride: int
    _work: Counter[None] = field(default_factory=Counter, compare=False)

    @classmethod
    def of(cls, model: Countable) -> "Axis":
        """Find the one coordinate whose number of values is not a number."""
        box = model.rules.box
        long = [n for n, (low, high) in enumerate(box) if not (high - low).is_Integer]
        long = long or [max(range(len(box)), key=lambda n: box[n][1] - box[n][0])]
        if len(long) > 1:
            listed = " and ".join(text(model.coordinates[n]) for n in long)
            raise OutOfReachError(f"{listed} each have a range that is endless or a symbol")
        others = [ends for n, ends in enumerate(box) if n != long[0]]
        if not all(end.is_Integer for ends in others for end in ends):
            raise OutOfReachError("several coordinates have bounds that are symbols")
        stride = _stride(model.rules, long[0])
        if stride * sp.prod(high - low + 1 for low, high in others) > _MOST_PHASES:
            raise OutOfReachError(f"it has more than {_MOST_PHASES} phases")
        return cls(model, long[0], stride)

    def spend(self, effort: int, formulas: Iterable[Expr] = ()) -> None:
        """Count the work on one question, in which writing the equations of a zone is 1.

        Remainders and further sizes make each step slower, and so do sums in a formula.
        """
        sizes = (size(x) * (_OF_SUMS if x.has(sp.Sum, sp.Product) else 1) for x in formulas)
        hardness = min(self.stride, 2) * max(len(self.model.rules.sizes), 1)
        self._work[None] += effort * hardness + sum(sizes) // _SIZE_OF_ONE
        if self._work[None] > _MOST_WORK:
            raise OutOfReachError(
                "its breakpoints make too many cases, or formulas too long to use"
            )

    @cached_property
    def phases(self) -> list[Phase]:
        """The phases, in order."""
        others = (ends for n, ends in enumerate(self.model.rules.box) if n != self.position)
        ranges = [range(low, high + 1) for low, high in others]
        return list(itertools.product(*ranges, range(self.stride)))

    def ends(self, region: Region) -> tuple[Expr, Expr]:
        """Return the lowest and the highest level."""
        low, high = (region.reduce(region.resolve(x)) for x in self.model.rules.box[self.position])
        return self.level_of(low, region), self.level_of(high, region)

    def value(self, phase: Phase, level: Expr) -> Expr:
        """Return the long coordinate of a state."""
        return level if level.is_infinite else self.stride * level + phase[-1]

    def point(self, phase: Phase, level: Expr) -> Coordinates:
        """Return the coordinates of a state."""
        others = list(map(sp.Integer, phase[:-1]))
        others.insert(self.position, self.value(phase, level))
        return plain_point(others)

    def level_of(self, value: Expr, region: Region) -> Expr:
        """Return the level in which a value of the long coordinate lies."""
        if value.is_infinite:
            return value
        value = region.reduce(value)
        return sp.expand((value - self._remainder(value, region)) / self.stride)

    def _remainder(self, value: Expr, region: Region) -> int:
        if self.stride == 1:
            return 0
        slope = (value := sp.expand(value)).coeff(LEVEL)
        if not (slope / self.stride).is_Integer:
            raise OutOfReachError("a rule changes the state by a fraction of itself")
        return region.remainder(value - slope * LEVEL, self.stride)

    def level(self, point: Coordinates, region: Region) -> Expr:
        """Return the level of a state."""
        return self.level_of(sp.sympify(point[self.position]), region)

    def phase(self, point: Coordinates, region: Region) -> Phase:
        """Return the phase of a state, whose other coordinates may be symbols too."""
        others = list(map(sp.sympify, point))
        remainder = self._remainder(others.pop(self.position), region)
        if all(x.is_Integer for x in others):
            return (*map(int, others), remainder)
        return next(
            (*phase[:-1], remainder)
            for phase in self.phases
            if all(region.vanishes(x - y) for x, y in zip(others, phase, strict=False))
        )

    def span(self, phase: Phase, first: Expr, last: Expr) -> Span:
        """Return the states of a phase on a range of levels."""
        ends = self.value(phase, first), self.value(phase, last)
        step = 1 if first == last else self.stride
        return Span(
            phase[: self.position], phase[self.position : -1], *ends, step, phase[-1] % step
        )

    @cached_property
    def layout(self) -> tuple[Layout, Expr]:
        """The states of each phase as formulas in K, and the last value of K."""
        low, high = self.model.rules.box[self.position]
        if low.is_infinite:
            sides, last = [K, -K - 1] if high.is_infinite else [high - K], S.Infinity
        else:
            sides, last = [low + K], high if high.is_infinite else high - low
        others = dict.fromkeys(phase[:-1] for phase in self.phases)
        n = self.position
        templates = (sp.Tuple(*x[:n], side, *x[n:]).args for x in others for side in sides)
        return Layout(self.model.coordinates, tuple(templates)), last


def _stride(rules: Rules, position: int) -> int:
    """Return the least common multiple of the periods, and of the divisor of the usual jumps."""
    coordinate = rules.coordinates[position]
    parts = sp.Tuple(rules.where, *(x for m in rules.moves for x in (m.guard, m.weight, *m.target)))
    atoms = (node for node in parts.atoms(sp.Function, sp.Pow) if node.has(coordinate))
    alone = (
        node.xreplace({coordinate: K}).xreplace(dict.fromkeys(rules.coordinates, S.Zero))
        for node in atoms
    )
    usual = (
        m
        for m in rules.moves
        if not any(e.has(coordinate) for e in m.guard.atoms(sp.Eq) if not e.has(sp.Mod))
    )
    shifts = [_shift(move, coordinate, position) for move in usual]
    return math.lcm(*filter(None, map(period_of, alone)), math.gcd(*shifts) or 1)


def _shift(move: Move, coordinate: Symbol, position: int) -> int:
    """Return the length of a jump, apart from a min, max or mod; 0 for a reset, else 1."""
    target = move.target[position]
    if isinstance(target, sp.Mod) and not target.args[1].is_number:
        target = target.args[0]
    elif isinstance(target, sp.Min | sp.Max):
        target = next((x for x in target.args if x.has(coordinate)), S.Zero)
    if (shift := target - coordinate).is_Integer:
        return int(shift)
    return int(target.has(coordinate) or move.spread is not None)
