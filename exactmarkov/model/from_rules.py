"""The structure that rules have: finitely many states, birth and death, or anything else."""

import math
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from numbers import Integral

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.reader import collected, is_collection, substitute
from exactmarkov.algebra.region import Region
from exactmarkov.errors import InvalidModelError, MarkovError
from exactmarkov.model import birth_death, countable_validation
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises
from exactmarkov.model.finite import Finite
from exactmarkov.model.levels import find_levels
from exactmarkov.model.rules import InfiniteFanError, Point, Rules, linear
from exactmarkov.model.validation import Written
from exactmarkov.series.terms import along

_NEAR = 200  # how far above its start a path is followed, to see how low it comes
_PROBED = 3  # values of each coordinate at which the rules of an unlisted model are tried
_BOX = 20 * limits.STATES  # points within the bounds, of which only some may be states
_EXPLORED = 100_000  # states reached from a start before an unbounded model counts as infinite
_EXPLORED_MOVES = 1_000_000  # the same for moves, of which a rule with `for` gives many a state


def from_rules(rules: Rules, start: object, discrete: bool, premises: Premises) -> Description:
    """Find the simplest description of some rules."""
    for move in rules.moves:
        move.refuse_nonsense(rules.coordinates)
    origin = None if start is None else _origins(rules, start)
    if not rules.sizes:
        bounded = rules.volume().is_Integer
        if origin is not None and (
            reached := _reached(rules, origin, limits.STATES if bounded else _EXPLORED)
        ):
            return _listed(rules, reached, discrete, premises)
        if bounded:
            rows = {point: rules.weights(point) for point in _points(rules)}
            return _listed(rules, rows, discrete, premises)
    rules = replace(rules, origin=tuple(origin or ()))
    if origin is not None and len(rules.coordinates) == 1 and not rules.sizes:
        rules = _from_lowest(rules, origin)
    if (model := _as_birth_death(rules, discrete, premises)) is not None:
        return model
    _probe(rules)
    return countable_validation.validated(rules, discrete, premises, _rebuilt)


def _points(rules: Rules) -> list[Point]:
    """List the states within finite bounds, and refuse too many before any work is done on them."""
    variables = list(rules.coordinates)
    facts = [linear(part, variables) for part in sp.And.make_args(rules.where)]
    if all(part and len(part[0].slopes) == 1 for part in facts):
        limits.require(rules.volume(), limits.STATES, "the number of states")
    limits.require(rules.volume(), _BOX, "the number of points within the bounds")
    points = list(islice(rules.points(), limits.STATES + 1))
    limits.require(len(points), limits.STATES, "the number of states")
    return points


def _probe(rules: Rules) -> None:
    """Try the rules on the first few states, so that a fault is named with its state."""
    lows = [int(low) if low.is_Integer else 0 for low, _ in rules.box]
    for point in islice(product(*(range(low, low + _PROBED) for low in lows)), _PROBED**3):
        if not rules.sizes:
            with suppress(InfiniteFanError):
                if not rules.origin and rules.inside(point):
                    rules.weights(point)
            continue
        here = dict(zip(rules.coordinates, map(sp.Integer, point), strict=True))
        if substitute(rules.where, here) is S.false:
            continue
        for move in rules.moves:
            if substitute(move.guard, here) is not S.false:
                there = tuple(substitute(entry, here) for entry in move.target)
                move._replace(target=there).refuse_nonsense(rules.coordinates)


def _rebuilt(rules: Rules, discrete: bool, premises: Premises) -> Description:
    return from_rules(rules, list(rules.origin) or None, discrete, premises)


def _from_lowest(rules: Rules, origin: list[Point]) -> Rules:
    """Drop the states under the lowest one that the start leads to."""
    (k,), ((low, _),) = rules.coordinates, rules.box
    if not low.is_Integer:
        return rules
    near = replace(rules, where=rules.where & (k <= max(origin)[0] + _NEAR))
    far = max(origin)[0] - low > limits.STATES
    if (reached := _reached(near, origin, 10 * _NEAR if far else limits.STATES)) is None and far:
        limits.require(max(origin)[0] - low, limits.STATES, "the way down from the start")
    (lowest,) = min(reached or origin)
    return rules if lowest == low else replace(rules, where=rules.where & (k >= lowest))


def _origins(rules: Rules, start: object) -> list[Point]:
    states = collected(start) if is_collection(start) else [start]
    if not states:
        raise InvalidModelError("the start names no state; leave it out to keep all of them")
    points = [state if isinstance(state, tuple) else (state,) for state in states]
    for point in points:
        whole = len(point) == len(rules.coordinates) and all(
            isinstance(x, Integral) and not isinstance(x, bool) for x in point
        )
        if not whole or rules.inside(tuple(map(int, point))) in (False, S.false):
            state = mentioned(point if len(point) != 1 else point[0])
            raise InvalidModelError(f"the start {state} is not a state of these rules")
    return [tuple(map(int, point)) for point in points]


def _highest(rules: Rules, origin: list[Point]) -> int:
    """Return a height from which a path can repeat its climb, and so reach ever more states."""
    symbols = set().union(*(move.weight.free_symbols for move in rules.moves)) - set(
        rules.coordinates
    )
    try:
        levels = find_levels(rules, region := Region().declare(symbols))
    except MarkovError:
        return _EXPLORED
    if not all(
        along(region, S(levels.top)).known_sign(s.weight) for steps in levels.tails for s in steps
    ):
        return _EXPLORED
    points = [*origin, *(levels.layout.point(levels.top, phase) for phase in levels.phases)]
    jumps = (step.amount for node in levels.nodes(levels.top) for step in levels.row(node))
    return (
        max(abs(x) for point in points for x in point)
        + max(jumps, default=0)
        + (len(levels.tails) + 1) * levels.span
    )


def _reached(rules: Rules, origin: list[Point], most: int) -> dict[Point, dict[Point, Expr]] | None:
    rows: dict[Point, dict[Point, Expr]] = {}
    waiting, highest = list(origin), _highest(rules, origin) if most == _EXPLORED else math.inf
    moves_left = _EXPLORED_MOVES if most == _EXPLORED else math.inf
    try:
        while waiting and len(rows) <= most:
            if (point := waiting.pop()) not in rows:
                rows[point] = rules.weights(point)
                waiting += rows[point]
                moves_left -= len(rows[point])
                if max(map(abs, point)) > highest or moves_left < 0:
                    return None
    except InfiniteFanError:
        return None
    if most == limits.STATES:
        limits.require(len(rows), most, "the number of states")
    return None if waiting else rows


def _listed(
    rules: Rules, rows: dict[Point, dict[Point, Expr]], discrete: bool, premises: Premises
) -> Finite:
    if not rows:
        raise InvalidModelError("no state satisfies where=")
    limits.require(len(rows), limits.STATES, "the number of states")
    index = {point: i for i, point in enumerate(sorted(rows))}
    weights = [{index[end]: w for end, w in rows[point].items()} for point in index]
    loops = {i: row.pop(i) for i, row in enumerate(weights) if i in row}
    written = Written({}, rules.decimals, loops if discrete else {})
    return Finite.validated(
        map(rules.label, index), weights, discrete, premises, rules.coordinates, written
    )


def _as_birth_death(rules: Rules, discrete: bool, premises: Premises) -> Description | None:
    """Recognise steps of one, also where they are written as max(k - 1, 0)."""
    if (
        len(rules.coordinates) > 1
        or not (rules.box[0][0].is_Integer and rules.box[0][0] >= 0)
        or any(move.spread for move in rules.moves)
    ):
        return None
    (k,), ((lowest, capacity),) = rules.coordinates, rules.box
    if any(part.has(k) and not linear(part, [k]) for part in sp.And.make_args(rules.where)):
        return None
    steps = {1: S.Zero, -1: S.Zero, 0: S.Zero}
    for move in rules.moves:
        (target,) = move.target
        if isinstance(target, sp.Min | sp.Max) and {lowest, capacity} & set(target.args):
            target = target.func(
                *(set(target.args) - {lowest if isinstance(target, sp.Max) else capacity})
            )
        tests = sp.And.make_args(move.guard)
        pinned = {t.lhs: t.rhs for t in tests if isinstance(t, sp.Eq) and t.lhs == k}
        if (step := sp.expand((target - k).xreplace(pinned))) not in steps:
            return None
        steps[step] += sp.Piecewise(
            (move.weight.xreplace({k: K}), move.guard.xreplace({k: K})), (0, True)
        )
    return birth_death.validated(
        steps[1], steps[-1], capacity, discrete, premises, rules.coordinates, lowest, rules.decimals
    )
