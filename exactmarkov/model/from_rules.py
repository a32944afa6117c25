"""The structure that rules have: finitely many states, birth and death, or anything else."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from numbers import Integral
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.names import K
from exactmarkov.algebra.printing import label, mentioned, text
from exactmarkov.algebra.regions.conditions import assuming, where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import ANY
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.model import birth_death, countable_validation, reach
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises
from exactmarkov.model.finite import Finite
from exactmarkov.model.level_structure import last_state
from exactmarkov.model.levels import NoLevelsError
from exactmarkov.model.rules import InfiniteFanError, Point, Rules
from exactmarkov.model.validation import Written
from exactmarkov.syntax.reader import collected, is_collection

_PROBED = 3  # values of each coordinate at which the rules of an unlisted model are tried
_BOX = 20 * limits.STATES  # points within the bounds, of which only some may be states
_CEILINGS = (20, 200, 2_000)  # that are tried on coordinates which only a curve bounds
# Budgets of the search from a start. Past them the model is kept as rules, with the start.
_FIRST_LOOK = 100  # states, before a structure is sought
_WAY_DOWN = 2_000  # more of them, for a start that is as high
_EXPLORED, _EXPLORED_MOVES = 100_000, 1_000_000


class _Line(NamedTuple):
    """The weights in K of steps of one."""

    up: Expr
    down: Expr


def from_rules(rules: Rules, start: object, discrete: bool, premises: Premises) -> Description:
    """Find the simplest description of some rules."""
    for move in rules.moves:
        move.refuse_nonsense(rules.coordinates)
    rules = _boxed(rules)
    if start is not None:
        rules = replace(rules, origin=_origin(rules, start))
        inside = sp.And(*map(rules.where_at, rules.origin))
        return _from_origin(rules, discrete, premises.adding(inside))
    if rules.is_listable:
        rows = {point: rules.weights(point) for point in _points(rules)}
        return _listed(rules, rows, discrete, premises)
    _probe(rules, discrete)
    if (line := _as_line(rules)) is not None:
        return _birth_death(rules, line, rules.box[0], discrete, premises)
    return countable_validation.validated(rules, discrete, premises, _rebuilt)


def _rebuilt(rules: Rules, discrete: bool, premises: Premises) -> Description:
    return from_rules(rules, list(rules.origin) or None, discrete, premises)


def _boxed(rules: Rules) -> Rules:
    """Close the box where a curve such as k < 2^i bounds the states."""
    if rules.is_box or rules.is_listable or rules.sizes:
        return rules
    unbounded = [
        x for x, (_, high) in zip(rules.coordinates, rules.box, strict=True) if high is S.Infinity
    ]
    states = Region().declare(rules.coordinates, ANY, integer=True)
    if len(unbounded) > 1:
        for coordinate, ceiling in product(unbounded, _CEILINGS):
            with suppress(UndecidedError):
                if assuming(states, rules.where & (coordinate > ceiling)) is None:
                    rules = rules.within(coordinate <= ceiling)
    with suppress(NoLevelsError, UndecidedError):
        rules = rules.within(last_state(rules))
    return rules


def _points(rules: Rules) -> list[Point]:
    """List the states within finite bounds, and refuse too many before any work is done on them."""
    if rules.is_box:
        limits.require(rules.volume(), limits.STATES, "the number of states")
    limits.require(rules.volume(), _BOX, "the number of points within the bounds")
    points = list(islice(rules.points(), limits.STATES + 1))
    limits.require(len(points), limits.STATES, "the number of states")
    return points


def _probe(rules: Rules, discrete: bool) -> None:
    """Try the rules on the first few states, so that a fault is named with its state."""
    lows = [int(low) if low.is_Integer else 0 for low, _ in rules.box]
    corner = islice(product(*(range(low, low + _PROBED) for low in lows)), _PROBED**3)
    for point in rules.origin or corner:
        if rules.where_at(point) is S.false:
            continue
        if not rules.sizes:
            with suppress(InfiniteFanError):
                row = rules.weights(point)
                if discrete and point in row:
                    _refuse_excess(rules.label(point), sp.Add(*row.values()))
            continue
        here = dict(zip(rules.coordinates, map(sp.Integer, point), strict=True))
        for move in rules.moves:
            if substitute(move.guard, here) is not S.false:
                there = tuple(substitute(entry, here) for entry in move.target)
                move._replace(target=there).refuse_nonsense(rules.coordinates)


def _refuse_excess(state: object, total: Expr) -> None:
    """Refuse a row that passes 1 only with its written self-loop, which nothing else reads."""
    if total.is_Rational and total > 1:
        raise InvalidModelError(
            f"the probabilities of the rules at state {label(state)} sum to {text(total)}, "
            "more than 1"
        )


def _origin(rules: Rules, start: object) -> tuple[Point, ...]:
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
    return tuple(tuple(map(int, point)) for point in points)


def _from_origin(rules: Rules, discrete: bool, premises: Premises) -> Description:
    """Describe the states that the origin leads to."""
    region = countable_validation.declared(rules, premises)
    live = tuple(move for move in rules.moves if not region.is_always_zero(move.weight))
    search = reach.Search(replace(rules, moves=live))
    if rules.is_listable:
        search.finishes(limits.STATES)
        return _listed(rules, search.rows, discrete, premises)
    line, height = _as_line(rules), sum(map(abs, max(rules.origin)))
    if not rules.sizes and search.finishes(_FIRST_LOOK + min(height, _WAY_DOWN), _EXPLORED_MOVES):
        return _listed(rules, search.rows, discrete, premises)
    _probe(rules, discrete)
    rules = rules.within(search.bounds(region))
    with suppress(UndecidedError):
        if line and (model := _reached_line(rules, line, discrete, premises)):
            return model
    may_end = not rules.sizes and not search.is_endless(region)
    if may_end and search.finishes(_EXPLORED, _EXPLORED_MOVES):
        return _listed(rules, search.rows, discrete, premises)
    if rules.is_listable:
        return _from_origin(rules, discrete, premises)
    return countable_validation.validated(rules, discrete, premises, _rebuilt)


def _reached_line(
    rules: Rules, line: _Line, discrete: bool, premises: Premises
) -> Description | None:
    """Return the birth-death model on the states that are reached, if they are one interval."""
    (lowest, capacity), origin = rules.box[0], [k for (k,) in rules.origin]
    region = countable_validation.declared(rules, premises)
    if capacity is S.Infinity:
        roots = {root for _, root in region.cases(lambda part: reach.exhaustion(line.up, part))}
        if len(roots) == 1 and (root := roots.pop()) is not None:
            counted = premises._replace(integers=premises.integers | root.free_symbols)
            capacity, premises = root, counted.adding(root >= max(origin))
            region = countable_validation.declared(rules, premises)
    cases = region.cases(lambda part: reach.interval(*line, (lowest, capacity), origin, part))
    found = [Case(part, ends) for part, ends in cases if ends is not None]
    floors = {floor for _, (floor, _) in found}
    if len(found) < len(cases) or len(floors) > 1 or not (floor := floors.pop()).is_Integer:
        return None
    # Where the start may lie above a ceiling that is a symbol, the domain is where it does not.
    _, (_, ceiling) = min(
        found, key=lambda case: (len(case.region.solved), case.value[1].is_number)
    )
    same = [Case(part, part.reduce(ceiling) == part.reduce(last)) for part, (_, last) in found]
    return _birth_death(
        rules, line, (floor, ceiling), discrete, premises.adding(where(region, same))
    )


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


def _birth_death(
    rules: Rules, line: _Line, ends: tuple[Expr, Expr], discrete: bool, premises: Premises
) -> Description:
    lowest, capacity = ends
    return birth_death.validated(
        *line, capacity, discrete, premises, rules.coordinates, lowest, rules.decimals
    )


def _as_line(rules: Rules) -> _Line | None:
    """Recognise steps of one, also where they are written as max(k - 1, 0)."""
    if (
        len(rules.coordinates) > 1
        or not (rules.box[0][0].is_Integer and rules.box[0][0] >= 0)
        or any(move.spread for move in rules.moves)
        or not rules.is_box
    ):
        return None
    (k,), ((lowest, capacity),) = rules.coordinates, rules.box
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
    return _Line(steps[1], steps[-1])
