"""The structure that rules have: finitely many states, or birth and death."""

from collections.abc import Iterable
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model import birth_death
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises
from exactmarkov.model.finite import Finite
from exactmarkov.model.rules import InfiniteFanError, Point, Rules, linear
from exactmarkov.model.validation import Written

_EXPLORED = 100_000  # states reached from a start before an unbounded model counts as infinite


def from_rules(rules: Rules, start: object, discrete: bool, premises: Premises) -> Description:
    """Find the simplest description of some rules."""
    origin = None if start is None else _origins(rules, start)
    if not rules.sizes:
        bounded = rules.volume().is_Integer
        if origin is not None and (
            reached := _reached(rules, origin, limits.STATES if bounded else _EXPLORED)
        ):
            return _listed(rules, reached, discrete, premises)
        if bounded:
            limits.require(
                rules.volume(), 20 * limits.STATES, "the number of points within the bounds"
            )
            return _listed(
                rules, {point: rules.weights(point) for point in rules.points()}, discrete, premises
            )
    if (model := _as_birth_death(rules, discrete, premises)) is not None:
        return model
    raise NoClosedFormError(
        "these rules have infinitely many states, or a symbolic size, and are not birth-death; "
        "bound them with numbers in where="
    )


def _origins(rules: Rules, start: Any) -> list[Point]:
    several = isinstance(start, Iterable) and not isinstance(start, tuple | str)
    states = list(start) if several else [start]
    if not states:
        raise InvalidModelError("the start names no state; leave it out to keep all of them")
    points = [state if isinstance(state, tuple) else (state,) for state in states]
    for point in points:
        whole = len(point) == len(rules.coordinates) and all(hasattr(x, "__index__") for x in point)
        if not whole or rules.inside(tuple(map(int, point))) in (False, S.false):
            state = label(point if len(point) != 1 else point[0])
            raise InvalidModelError(f"the start {state} is not a state of these rules")
    return [tuple(map(int, point)) for point in points]


def _reached(rules: Rules, origin: list[Point], most: int) -> dict[Point, dict[Point, Expr]] | None:
    rows: dict[Point, dict[Point, Expr]] = {}
    waiting = list(origin)
    try:
        while waiting and len(rows) <= most:
            if (point := waiting.pop()) not in rows:
                rows[point] = rules.weights(point)
                waiting += rows[point]
                if max(map(abs, point)) > most and most == _EXPLORED:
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
    """Recognise steps of one on 0, 1, …, also where they are written as max(k - 1, 0)."""
    if (
        len(rules.coordinates) > 1
        or rules.box[0][0] != 0
        or any(move.spread for move in rules.moves)
    ):
        return None
    (k,), capacity = rules.coordinates, rules.box[0][1]
    if any(part.has(k) and not linear(part, [k]) for part in sp.And.make_args(rules.where)):
        return None
    steps = {1: S.Zero, -1: S.Zero, 0: S.Zero}
    for move in rules.moves:
        (target,) = move.target
        if isinstance(target, sp.Min | sp.Max) and {0, capacity} & set(target.args):
            target = target.func(
                *(set(target.args) - {0 if isinstance(target, sp.Max) else capacity})
            )
        tests = sp.And.make_args(move.guard)
        pinned = {t.lhs: t.rhs for t in tests if isinstance(t, sp.Eq) and t.lhs == k}
        if (step := sp.expand((target - k).xreplace(pinned))) not in steps:
            return None
        steps[step] += sp.Piecewise(
            (move.weight.xreplace({k: K}), move.guard.xreplace({k: K})), (0, True)
        )
    return birth_death.validated(
        steps[1], steps[-1], capacity, discrete, premises, rules.coordinates, rules.decimals
    )
