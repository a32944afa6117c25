"""What can be proved of the states that a start leads to, where a search has not seen them all.

What it has seen is only a source of conjectures.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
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
from exactmarkov.model.explore import Search
from exactmarkov.model.rules import Bounds, Move, Point, Rules, linear
from exactmarkov.model.steps_of_one import StepsOfOne
from exactmarkov.series.asymptotics import eventual_sign
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Piece
from exactmarkov.series.zeros import zeros_apart

_LONGEST_CLIMB = 60  # giving up: the moves in a stretch of path that may repeat


def is_endless(rules: Rules, seen: Search[Point], region: Region) -> bool:
    """Say whether the last moves to the farthest state plainly repeat for ever."""
    point = max(seen.before, key=lambda point: sum(map(abs, point)))
    path = [point]
    while len(path) <= _LONGEST_CLIMB and (before := seen.before[path[0]]) is not None:
        path.insert(0, before)
        shifted = (
            [x + K * (a - b) for x, a, b in zip(p, point, before, strict=True)] for p in path
        )
        if all(_always_leads(rules, here, there, region) for here, there in pairwise(shifted)):
            return True
    return False


def _always_leads(rules: Rules, here: list[Expr], there: list[Expr], region: Region) -> bool:
    """Say whether one rule leads from one point in K to another, for every K ≥ 0."""
    for move in rules.moves:
        if move.spread is None and [sp.expand(rules.at(x, here)) for x in move.target] == there:
            with suppress(Split, UndecidedError, InvalidModelError):
                weight = rules.at(sp.Piecewise((move.weight, move.guard), (0, True)), here)
                weight *= sp.Piecewise((1, rules.where_at(there)), (0, True))
                if not any(_zero_pieces(weight, S.Zero, S.Infinity, region)):
                    return True
    return False


def kept_bounds(rules: Rules, seen: Collection[Point], region: Region) -> Boolean:
    """Return those bounds on the states seen that no move breaks.

    This is Houdini (Flanagan and Leino, 2001): drop the guesses that a move may break from a state
    that satisfies them all, until none is dropped. The rest hold on every path, by induction.
    """
    guesses, far, columns = [], _farthest(rules), list(zip(*seen, strict=True))
    for coordinate, (low, high), values in zip(rules.coordinates, rules.box, columns, strict=True):
        if min(values) != low:
            guesses.append(coordinate >= min(values))
        if high is S.Infinity and len(columns) > 1:
            guesses.append(coordinate <= max(values))
        if high is S.Infinity and far > max(values):
            guesses.append(coordinate <= far)
    if (least := min(map(sum, seen))) > sum(map(min, columns)):
        guesses.append(sp.Add(*rules.coordinates) >= least)
    guesses += _from_guards(rules, region)
    while broken := [g for g in guesses if _may_break(g, sp.And(*guesses), rules, region)]:
        guesses = [guess for guess in guesses if guess not in broken]
    return sp.And(*guesses)


def _from_guards(rules: Rules, region: Region) -> list[Boolean]:
    """Guess that a guard on several coordinates bounds them, as i + j < C gives i + j ≤ C."""
    guesses = []
    for move in (move for move in rules.moves if move.spread is None):
        parts = sp.And.make_args(move.guard)
        for slopes, rest, strict in (x for p in parts for x in linear(p, list(rules.coordinates))):
            total = -sp.Add(*(slope * x for x, slope in slopes.items()))
            rise = sp.expand(rules.at(total, move.target) - total)
            if len(slopes) > 1 and rise.is_positive:
                guess = total <= rest + rise - int(strict)
                if all(assuming(region, ~rules.at(guess, x)) is None for x in rules.origin):
                    guesses.append(guess)
    return list(dict.fromkeys(guesses))


def _farthest(rules: Rules) -> int:
    """Guess at a ceiling: one jump beyond the largest number that a guard or a weight names."""
    named = sp.Tuple(*(sp.Tuple(move.guard, move.weight) for move in rules.moves))
    jumps = sp.Tuple(*(move.target for move in rules.moves))
    return sum(int(max(map(abs, part.atoms(sp.Integer)), default=0)) for part in (named, jumps))


def _may_break(bound: Boolean, inside: Boolean, rules: Rules, region: Region) -> bool:
    """Say whether a move may break a bound, from a state that satisfies a condition."""

    def breaks(move: Move) -> bool:
        landing = rules.at(rules.where & ~bound, move.target)
        states = region.declare(rules.variables(move), ANY, integer=True)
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


def interval(steps: StepsOfOne, origin: list[Expr], region: Region) -> Bounds | None:
    """Return the first and last level that some levels lead to, unless there is a gap between."""
    _, up, down, lowest, capacity = steps
    spans = []
    for start in sorted(origin):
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
