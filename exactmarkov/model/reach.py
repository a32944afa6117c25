"""The states that a start leads to.

A search lists them if they are few. Where it runs out it shows nothing, and what it has seen is
only a source of conjectures, which are then proved.
"""

import heapq
import math
from collections.abc import Iterator
from itertools import pairwise

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.field import coefficients_in, factored
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Region, Split
from exactmarkov.algebra.signs import ANY, ZERO
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.model.rules import InfiniteFanError, Move, Point, Rules
from exactmarkov.series.asymptotics import eventual_sign
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Piece
from exactmarkov.series.zeros import zeros_apart

_LONGEST_CLIMB = 60  # moves


class Search:
    """The states that the origin of some rules leads to, the lowest first."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.rows: dict[Point, dict[Point, Expr]] = {}
        self._before: dict[Point, Point | None] = dict.fromkeys(rules.origin)
        self._waiting = sorted((sum(point), point) for point in self._before)
        self._moves = 0

    def finishes(self, most: int, most_moves: float = math.inf) -> bool:
        """Go on for some states and moves in all, and say whether there are no others."""
        while self._waiting and len(self.rows) <= most and self._moves <= most_moves:
            _, point = self._waiting[0]
            try:
                self.rows[point] = row = self.rules.weights(point)
            except InfiniteFanError:
                if self.rules.is_listable:  # so that the moves must be listed
                    raise
                return False
            heapq.heappop(self._waiting)
            self._moves += len(row)
            for end in row:
                if end not in self._before:
                    self._before[end] = point
                    heapq.heappush(self._waiting, (sum(end), end))
        return not self._waiting

    def is_endless(self, region: Region) -> bool:
        """Say whether the last moves to the farthest state plainly repeat for ever."""
        point = max(self._before, key=lambda point: sum(map(abs, point)))
        path = [point]
        while len(path) <= _LONGEST_CLIMB and (before := self._before[path[0]]) is not None:
            path.insert(0, before)
            shift = tuple(a - b for a, b in zip(point, before, strict=True))
            if all(self._repeats(a, b, shift, region) for a, b in pairwise(path)):
                return True
        return False

    def _repeats(self, source: Point, end: Point, shift: Point, region: Region) -> bool:
        """Say whether one rule leads from source + K·shift to end + K·shift, for every K ≥ 0."""
        rules = self.rules
        here, there = ([x + K * d for x, d in zip(p, shift, strict=True)] for p in (source, end))
        values = dict(zip(rules.coordinates, here, strict=True))
        for move in rules.moves:
            target = [sp.expand(entry.xreplace(values)) for entry in move.target]
            if move.spread is None and target == there:
                weight = sp.Piecewise((move.weight, move.guard), (0, True)).xreplace(values)
                weight *= sp.Piecewise((1, rules.where_at(there)), (0, True))
                try:
                    if not any(_zero_pieces(weight, S.Zero, S.Infinity, region)):
                        return True
                except (Split, UndecidedError, InvalidModelError):
                    continue
        return False

    def bounds(self, region: Region) -> Boolean:
        """Return those bounds on the states seen that no move breaks (Houdini's algorithm)."""
        rules, seen = self.rules, list(self._before)
        guesses, far = [], _farthest(rules)
        for coordinate, (low, high), values in zip(
            rules.coordinates, rules.box, zip(*seen, strict=True), strict=True
        ):
            if min(values) != low:
                guesses.append(coordinate >= min(values))
            if high is S.Infinity and len(rules.coordinates) > 1:
                guesses.append(coordinate <= max(values))
            if high is S.Infinity and far > max(values):
                guesses.append(coordinate <= far)
        if (least := min(map(sum, seen))) > sum(map(min, zip(*seen, strict=True))):
            guesses.append(sp.Add(*rules.coordinates) >= least)
        while broken := [g for g in guesses if _may_break(g, sp.And(*guesses), rules, region)]:
            guesses = [guess for guess in guesses if guess not in broken]
        return sp.And(*guesses)


def _farthest(rules: Rules) -> int:
    """Guess at a ceiling: one jump beyond the largest number that a guard or a weight names."""
    named = sp.Tuple(*(sp.Tuple(move.guard, move.weight) for move in rules.moves))
    jumps = sp.Tuple(*(move.target for move in rules.moves))
    return sum(int(max(map(abs, part.atoms(sp.Integer)), default=0)) for part in (named, jumps))


def _may_break(bound: Boolean, inside: Boolean, rules: Rules, region: Region) -> bool:
    """Say whether a move may break a bound, from a state that satisfies a condition."""

    def breaks(move: Move) -> bool:
        indices = [*rules.coordinates, *([move.spread] if move.spread else [])]
        after = dict(zip(rules.coordinates, move.target, strict=True))
        landing = rules.where_at(move.target) & ~bound.xreplace(after)
        states = region.declare(indices, ANY, integer=True)
        part = assuming(states, rules.where & inside & move.guard & move.over & landing)
        return part is not None and not part.always(move.weight, ZERO)

    try:
        return any(map(breaks, rules.moves))
    except UndecidedError:
        return True


def _zero_pieces(weight: Expr, first: Expr, last: Expr, region: Region) -> Iterator[Piece]:
    """Yield the ranges, in order, on which a weight in K is 0 at some index."""
    if region.at_most(first, last):
        for piece in zeros_apart(sequence(weight, first, last, region), region).pieces:
            if 0 in piece.terms and region.at_most(piece.first, piece.last):
                yield piece


def _first_zero(weight: Expr, first: Expr, last: Expr, step: int, region: Region) -> Expr | None:
    """Return the first index at which a weight in K is 0, going up or going down."""
    for piece in list(_zero_pieces(weight, first, last, region))[::step]:
        end = piece.first if step > 0 else piece.last
        for index in (end + step * n for n in range(len(piece.terms))):
            inside = region.at_most(piece.first, index) and region.at_most(index, piece.last)
            if inside and piece.formula(index, region) == 0:
                return index
    return None


def interval(
    up: Expr, down: Expr, ends: tuple[Expr, Expr], origin: list[int], region: Region
) -> tuple[Expr, Expr] | None:
    """Return the first and last state that steps of one lead to, unless there is a gap between."""
    lowest, capacity = ends
    spans = []
    for start in map(sp.Integer, sorted(origin)):
        floor = _first_zero(down, lowest + 1, start, -1, region)
        ceiling = _first_zero(up, start, capacity - 1, 1, region)
        spans.append((lowest if floor is None else floor, capacity if ceiling is None else ceiling))
    if not all(region.at_most(floor, ceiling + 1) for (_, ceiling), (floor, _) in pairwise(spans)):
        return None
    return spans[0][0], spans[-1][1]


def exhaustion(up: Expr, region: Region) -> Expr | None:
    """Return the N of a weight up such as (N - k)·λ, which turns negative unless it stops there."""
    term = sequence(up, S.One, S.Infinity, region).pieces[-1].terms[0]
    for factor, power in factored(term)[1].items():
        parts = coefficients_in(factor, K)
        if power > 0 and parts and len(parts) == 2:
            root = sp.expand(-parts[0] / parts[1])
            counts = Region().declare(root.free_symbols, integer=True)
            if root.free_symbols and counts.is_integer(root) and eventual_sign(term, region) < 0:
                return root
    return None
