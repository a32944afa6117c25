"""A model with exact numbers for its parameters, read straight from its rules.

The solvers work on structure that is derived from the rules: sequences, blocks, levels. None of
that is used here, so a fault in it cannot hide itself.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

import sympy as sp
from flint import fmpq
from sympy import Basic, Expr, S, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.certified import balls
from exactmarkov.algebra.certified.balls import Value
from exactmarkov.algebra.regions.points import generic_point, points
from exactmarkov.algebra.regions.region import Region, Split
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Place
from exactmarkov.model.rules import Move, Point, bounds
from exactmarkov.model.states import as_point

_MOST_TERMS = 24  # speed: of a sum that may be longer; the terms then bound it from below
_ARRIVAL = sp.symbols("a:10", cls=sp.Dummy)  # the coordinates of a state that is entered


class Terms(NamedTuple):
    """Weights by the state at their other end; unless `is_whole`, there may be more."""

    weights: dict[Point, Value]
    is_whole: bool


@dataclass(frozen=True)
class Specimen:
    """A model at one point of a region. Values are exact fractions, or balls."""

    model: BirthDeath | Countable
    region: Region
    point: balls.Point
    _departures: dict[Point, Terms] = field(default_factory=dict)

    @classmethod
    def of(cls, model: BirthDeath | Countable, region: Region) -> "Specimen | None":
        """Return the model at a point without coincidences, if any rational point is found."""
        if (point := generic_point(region)) is None:
            point = next(points(region), None)
        if point is None or not all(x.is_Rational for x in point.values()):
            return None
        return cls(model, region, {symbol: fmpq(x.p, x.q) for symbol, x in point.items()})

    def value(self, expr: Basic, state: Point = ()) -> Value:
        """Return a formula, or the truth of a condition, at the point and at a state."""
        return balls.formula(expr)(self._at(state))

    def _at(self, state: Point) -> dict[Symbol, Value]:
        return {
            **self.point,
            **dict(zip(self.model.rules.coordinates, map(fmpq, state), strict=False)),
        }

    def state(self, place: Place) -> Point:
        """Return the state that a place, which may hold symbols, is at the point."""
        return tuple(int(self.value(sp.sympify(entry))) for entry in as_point(place))

    def place(self, state: Point) -> tuple[Place, Region]:
        """Return a state as the solvers know it, and the part of the region where it is one."""
        return self.model.locate(self.model.rules.label(state), self.region)

    def decided(self, compute: Callable[[Place, Region], Expr], state: Point) -> Expr:
        """Run a computation on a state, in the one case of its signs that holds at the point."""
        place, region = self.place(state)
        while True:
            try:
                return compute(place, region)
            except Split as split:
                sign = balls.sign(self.value(split.expr))
                part = region.meet(split.expr, next(s for s in split.parts if sign in s))
                if part is None or part is region:
                    raise balls.ImpreciseError from None
                region = part

    def departures(self, state: Point) -> Terms:
        """Return the weights from a state to the others."""
        if state not in self._departures:
            found = []
            for move in self.model.rules.moves:
                unknowns = () if move.spread is None else (move.spread,)
                found.append((move, *_solutions(_allowed(move), unknowns, self._at(state))))
            self._departures[state] = self._added(found, far_end=1)
        return self._departures[state]

    def arrivals(self, state: Point) -> Terms:
        """Return the weights into a state from the others."""
        rules, found = self.model.rules, []
        known = {**self.point, **dict(zip(_ARRIVAL, map(fmpq, state), strict=False))}
        for move in rules.moves:
            if shift := _shift(move, rules.coordinates):
                source = self._at(tuple(x - step for x, step in zip(state, shift, strict=True)))
                found.append((move, *_solutions(_allowed(move), (), source)))
            else:
                unknowns = (*rules.coordinates, *filter(None, [move.spread]))
                found.append((move, *_solutions(_entering(move, rules.where), unknowns, known)))
        return self._added(found, far_end=0)

    def _added(self, found: Sequence[tuple[Move, list[balls.Point], bool]], far_end: int) -> Terms:
        """Add up the moves between two different states, by their source (0) or target (1)."""
        rules = self.model.rules
        weights: dict[Point, Value] = {}
        for move, instances, _ in found:
            for values in instances:
                source = tuple(int(values[x]) for x in rules.coordinates)
                target = tuple(int(balls.formula(entry)(values)) for entry in move.target)
                if source != target and all(self.value(rules.where, s) for s in (source, target)):
                    end = (source, target)[far_end]
                    weights[end] = weights.get(end, 0) + balls.formula(move.weight)(values)
        present = {end: weight for end, weight in weights.items() if not vanishes(weight)}
        return Terms(present, all(is_whole for _, _, is_whole in found))

    def outflow(self, state: Point) -> Value:
        """Return ν. Only if that is an infinite sum is it taken from the model."""
        weights, is_whole = self.departures(state)
        if is_whole:
            return sum(weights.values(), fmpq(0))
        return self.value(self.decided(self.model.outflow, state))

    def reached(
        self, starts: Iterable[Point], most: int, stops: Collection[Point] = ()
    ) -> list[Point]:
        """Return the first states that paths from some states meet before a stop."""
        found = [state for state in dict.fromkeys(starts) if state not in stops]
        for state in found:
            if len(found) >= most:
                break
            ends = self.departures(state).weights
            found += [end for end in ends if end not in found and end not in stops]
        return found[:most]

    def landmarks(self) -> list[Point]:
        """Return a corner of the states, and the states beside each place where a rule changes."""
        rules = self.model.rules
        ends = (next((end for end in pair if not end.is_infinite), S.Zero) for pair in rules.box)
        corner = rules.origin[0] if rules.origin else self.state(tuple(ends))
        found = [corner]
        for threshold in _thresholds(rules.where, rules.moves, rules.coordinates):
            if (level := balls.whole(self.value(threshold))) is not None:
                for axis, step in product(range(len(corner)), (0, 1)):
                    found.append((*corner[:axis], level + step, *corner[axis + 1 :]))
        return [state for state in dict.fromkeys(found) if self.value(rules.where, state)]


def vanishes(value: Value) -> bool:
    """Say whether a value may be 0."""
    return bool(value == 0 if isinstance(value, fmpq | int) else value.contains(0))


def is_negative(value: Value) -> bool:
    """Say whether a value is proved to be negative."""
    return bool(value < 0 if isinstance(value, fmpq | int) else value.real < 0)


@lru_cache(maxsize=200)
def _shift(move: Move, coordinates: tuple[Symbol, ...]) -> Point | None:
    """Return the step of a rule that adds the same to every state."""
    steps = [entry - x for entry, x in zip(move.target, coordinates, strict=True)]
    is_shift = move.spread is None and all(step.is_Integer for step in steps)
    return tuple(map(int, steps)) if is_shift else None


@lru_cache(maxsize=200)
def _allowed(move: Move) -> Boolean:
    return move.guard & move.over


@lru_cache(maxsize=200)
def _entering(move: Move, where: Boolean) -> Boolean:
    """Return the condition that a rule leads from a state to `_ARRIVAL`."""
    return sp.And(where, _allowed(move), *map(sp.Eq, move.target, _ARRIVAL))


_box = lru_cache(maxsize=200)(bounds)


def _solutions(
    condition: Boolean, unknowns: tuple[Symbol, ...], known: balls.Point
) -> tuple[list[balls.Point], bool]:
    """Return whole values of some unknowns that satisfy a condition, and whether that is all."""
    settled = (
        part for part in sp.And.make_args(condition) if not (unknowns and part.has(*unknowns))
    )
    if not all(balls.formula(part)(known) for part in settled):
        return [], True
    if not unknowns:
        return [known], True
    ranges = []
    for pair in _box(condition, unknowns):
        low, high = (None if end.is_infinite else int(balls.formula(end)(known)) for end in pair)
        if low is None:
            low = -_MOST_TERMS // 2 if high is None else high - _MOST_TERMS
        ranges.append(range(low, low + _MOST_TERMS + 1 if high is None else high + 1))
    most = _MOST_TERMS ** min(len(unknowns), 2) // len(unknowns) ** 2
    tried = list(islice(product(*(each[: _MOST_TERMS + 1] for each in ranges)), most + 1))
    is_whole = len(tried) <= most and all(len(each) <= _MOST_TERMS for each in ranges)
    points = ({**known, **dict(zip(unknowns, map(fmpq, values), strict=True))} for values in tried)
    return list(filter(balls.formula(condition), points)), is_whole


@lru_cache(maxsize=200)
def _thresholds(where: Boolean, moves: Sequence[Move], coordinates: Sequence[Symbol]) -> list[Expr]:
    """Return what the state is compared with, in conditions and in min and max."""
    parts = sp.Tuple(where, *(part for m in moves for part in (m.guard, m.weight, *m.target)))
    variables = [*coordinates, *(move.spread for move in moves if move.spread)]
    sides = {side for node in parts.atoms(Relational, sp.Min, sp.Max) for side in node.args}
    return list(sp.ordered(s for s in sides if not s.has(*variables) and not s.is_infinite))
