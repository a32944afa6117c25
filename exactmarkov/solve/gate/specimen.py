"""A model with exact numbers for its parameters, read straight from its rules.

The solvers work on structure that is derived from the rules: sequences, blocks, levels. None of
that is used here, so a fault in it cannot hide itself.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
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
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.rules import Bounds, Move, Point, Rules, bounds
from exactmarkov.model.states import Place, as_point

# Speed: the most values of one unknown, and of all. A sum that is cut short is a lower bound.
_MOST_TERMS, _MOST_TRIED = 24, 150
_FARTHEST = 2_000  # speed: the highest threshold whose states are tested
_POINTS = 4  # speed: those that are tried, in search of each case of an answer


def points_across(region: Region, cases: Sequence[Boolean]) -> list[balls.Valuation]:
    """Return a point without coincidences, and one for each other case that is met."""
    generic = (generic_point(region, number) for number in range(_POINTS if cases else 1))
    found: dict[int, balls.Valuation] = {}
    for exact in [x for x in generic if x is not None] or islice(points(region), 1):
        if all(x.is_Rational for x in exact.values()):
            point = {symbol: fmpq(x.p, x.q) for symbol, x in exact.items()}
            holding = (n for n, case in enumerate(cases) if balls.formula(case)(point))
            found.setdefault(next(holding, 0), point)
    return list(found.values())


class Terms(NamedTuple):
    """Weights by the state at their other end; unless `is_whole`, there may be more."""

    weights: dict[Point, Value]
    is_whole: bool


@dataclass(frozen=True)
class Specimen:
    """A model at one point of a region. Values are exact fractions, or balls."""

    model: BirthDeath | Countable
    region: Region
    point: balls.Valuation
    _departures: dict[Point, Terms] = field(default_factory=dict)

    def value(self, expr: Basic, state: Point = ()) -> Value:
        """Return a formula, or the truth of a condition, at the point and at a state."""
        return balls.formula(expr)(self._at(state))

    def _at(self, state: Point) -> dict[Symbol, Value]:
        return {
            **self.point,
            **dict(zip(self.model.rules.coordinates, map(fmpq, state), strict=False)),
        }

    def function(self, function: StateFunction, state: Point) -> Value:
        """Return a function of the state."""
        table = {self.state(place): value for place, value in function.table.items()}
        there = dict(zip(function.variables, map(fmpq, state), strict=False))
        return balls.formula(table.get(state, function.rest))({**self.point, **there})

    def state(self, place: Place) -> Point:
        """Return the state that a place, which may hold symbols, is at the point."""
        return tuple(_whole(self.value(sp.sympify(entry))) for entry in as_point(place))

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
                if self.value(move.guard, state):
                    unknowns = _spread(move, self.model.rules)
                    found.append((move, *_solutions(move.over, unknowns, self._at(state))))
            self._departures[state] = self._added(found, far_end=1)
        return self._departures[state]

    def arrivals(self, state: Point) -> Terms:
        """Return the weights into a state from the others."""
        rules, found = self.model.rules, []
        known = {**self.point, **{_arrival(axis): fmpq(x) for axis, x in enumerate(state)}}
        for move in rules.moves:
            if any(end.is_Integer and end != x for end, x in zip(move.target, state, strict=True)):
                continue
            unknowns = (*rules.coordinates, *filter(None, [move.spread]))
            box = _sources(move, rules)
            instances, is_whole = _solutions(
                _allowed(move), dict(zip(unknowns, box, strict=True)), known
            )
            found.append((move, [x for x in instances if _target(move, x) == state], is_whole))
        return self._added(found, far_end=0)

    def _added(
        self, found: Sequence[tuple[Move, list[balls.Valuation], bool]], far_end: int
    ) -> Terms:
        """Add up the moves between two different states, by their source (0) or target (1)."""
        rules = self.model.rules
        weights: dict[Point, Value] = {}
        for move, instances, _ in found:
            for values in instances:
                source = tuple(int(values[x]) for x in rules.coordinates)
                target = _target(move, values)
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
        for threshold in _thresholds(rules):
            if (level := balls.whole(self.value(threshold))) is not None and abs(
                level
            ) <= _FARTHEST:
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
def _allowed(move: Move) -> Boolean:
    return move.guard & move.over


def _whole(value: Value) -> int:
    if (number := balls.whole(value)) is None:  # it is too long to be kept exact
        raise balls.ImpreciseError
    return number


@cache
def _arrival(axis: int) -> Symbol:
    """Return the symbol for a coordinate of the state that is entered."""
    return sp.Dummy(f"a{axis}")


def _target(move: Move, values: balls.Valuation) -> Point:
    return tuple(_whole(balls.formula(entry)(values)) for entry in move.target)


@lru_cache(maxsize=200)
def _spread(move: Move, rules: Rules) -> dict[Symbol, Bounds]:
    """Return bounds on the index of a rule's `for`, if it has one."""
    if move.spread is None:
        return {}
    return {move.spread: bounds(move.over & rules.where_at(move.target), [move.spread])[0]}


@lru_cache(maxsize=200)
def _sources(move: Move, rules: Rules) -> list[Bounds]:
    """Return bounds on the states, and on the index, with which a rule can lead to `_arrival`."""
    coordinates = rules.coordinates
    arrivals = list(map(_arrival, range(len(coordinates))))
    if move.spread is not None:
        entering = sp.And(rules.where, _allowed(move), *map(sp.Eq, move.target, arrivals))
        return bounds(entering, [*coordinates, move.spread])
    tests = (test for test in sp.And.make_args(move.guard) if isinstance(test, sp.Eq))
    fixed = {test.lhs: test.rhs for test in tests if test.rhs.is_Integer}
    for x, entry, arrival in zip(coordinates, move.target, arrivals, strict=True):
        if (entry - x).is_Integer:
            fixed[x] = arrival - (entry - x)
    pairs = zip(coordinates, rules.box, strict=True)
    return [(fixed[x], fixed[x]) if x in fixed else ends for x, ends in pairs]


def _solutions(
    condition: Boolean, unknowns: dict[Symbol, Bounds], known: balls.Valuation
) -> tuple[list[balls.Valuation], bool]:
    """Return whole values of some unknowns that satisfy a condition, and whether that is all."""
    ranges = []
    for ends in unknowns.values():
        low, high = (None if end.is_infinite else _whole(balls.formula(end)(known)) for end in ends)
        if low is None:
            low = -_MOST_TERMS // 2 if high is None else high - _MOST_TERMS
        ranges.append(range(low, low + _MOST_TERMS + 1 if high is None else high + 1))
    tried = list(islice(product(*(each[: _MOST_TERMS + 1] for each in ranges)), _MOST_TRIED + 1))
    is_whole = len(tried) <= _MOST_TRIED and all(len(each) <= _MOST_TERMS for each in ranges)
    points = ({**known, **dict(zip(unknowns, map(fmpq, values), strict=True))} for values in tried)
    return list(filter(balls.formula(condition), points)), is_whole


@lru_cache(maxsize=200)
def _thresholds(rules: Rules) -> list[Expr]:
    """Return what the state is compared with, in conditions and in min and max."""
    moves = rules.moves
    parts = sp.Tuple(rules.where, *(part for m in moves for part in (m.guard, m.weight, *m.target)))
    variables = [*rules.coordinates, *(move.spread for move in moves if move.spread)]
    sides = {side for node in parts.atoms(Relational, sp.Min, sp.Max) for side in node.args}
    return list(sp.ordered(s for s in sides if not s.has(*variables) and not s.is_infinite))
