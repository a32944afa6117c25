"""The structure that rules have: finitely many states, birth and death, or anything else."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice, product
from numbers import Integral
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov import limits
from exactmarkov.algebra.printing import label, mentioned, text
from exactmarkov.algebra.regions.conditions import assuming, where
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.signs import ANY
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.model import birth_death, countable_validation, reach
from exactmarkov.model.countable import Countable
from exactmarkov.model.description import Description
from exactmarkov.model.domain import Premises
from exactmarkov.model.explore import search
from exactmarkov.model.finite import Finite
from exactmarkov.model.level_structure import last_state
from exactmarkov.model.levels import NoLevelsError
from exactmarkov.model.rules import InfiniteFanError, Point, Rules
from exactmarkov.model.steps_of_one import StepsOfOne
from exactmarkov.model.validation import Written
from exactmarkov.series.pieces import counts
from exactmarkov.syntax.reader import collected, is_collection

# Limits for giving up. Past those of a search, the model is kept as rules, with its start.
_PROBED = 27  # states on which the rules of an unlisted model are tried
_BOX = 20 * limits.STATES  # points within the bounds, of which only some may be states
_CEILINGS = (20, 200, 2_000)  # that are tried on coordinates which only a curve bounds
_FIRST_LOOK = 100  # states that are searched before a structure is sought
_WAY_DOWN = 2_000  # more of them, for a start that is as high
_EXPLORED, _EXPLORED_MOVES = 100_000, 1_000_000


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
    return _unlisted(rules, discrete, premises)


def _unlisted(rules: Rules, discrete: bool, premises: Premises) -> Description:
    if not rules.origin and (steps := StepsOfOne.of(rules)):
        layout, up, down, lowest, capacity = steps
        if steps.is_standard:
            return birth_death.validated(
                up, down, capacity, discrete, premises, layout.coordinates, lowest, rules.decimals
            )
        premises = premises.counting(counts(up) | counts(down))
    if any(entry.has(sp.Mod) for move in rules.moves for entry in move.target) and rules.sizes:
        # For speed: a range that goes round a ring is cut in many more ways than its moves are.
        rules = replace(rules, moves=tuple(one for m in rules.moves for one in m.one_by_one()))
    domain = _declared(rules, premises)
    model = with_rules(rules, discrete=discrete, domain=domain, premises=premises)
    return countable_validation.validated(model)


def with_rules(rules: Rules, kind: type[Countable] = Countable, **common: Any) -> Countable:
    """Describe a model by some rules and by its `common_fields`, without a test."""
    return kind(rules=rules, coordinates=rules.coordinates, rebuild=_rebuilt, **common)


def _declared(rules: Rules, premises: Premises) -> Region:
    """Return the region of the parameters, before the weights add their conditions."""
    return premises.counting(rules.sizes).region(rules.parameters)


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
    for point in rules.origin or islice(rules.corner(), _PROBED):
        if rules.where_at(point) is S.false:
            continue
        if rules.sizes:
            for move in rules.moves:
                if rules.at(move.guard, point) is not S.false:
                    there = tuple(rules.at(entry, point) for entry in move.target)
                    move._replace(target=there).refuse_nonsense(rules.coordinates)
            continue
        with suppress(InfiniteFanError):
            row = rules.weights(point)
            # Nothing else reads a self-loop that is written, though it may take a row past 1.
            total = sp.Add(*row.values()) if discrete and point in row else S.Zero
            if total.is_Rational and total > 1:
                raise InvalidModelError(
                    f"the probabilities of the rules at state {label(rules.label(point))} sum to "
                    f"{text(total)}, more than 1"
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
    region = _declared(rules, premises)
    moves = tuple(move for move in rules.moves if not region.is_always_zero(move.weight))
    live = replace(rules, moves=moves)
    look = partial(search, live.weights, rules.origin, rank=sum)  # the lowest states first
    if rules.is_listable:
        if isinstance((seen := look(limits.STATES + 1)).obstacle, InfiniteFanError):
            raise seen.obstacle
        return _listed(rules, seen.rows, discrete, premises)
    budget = _FIRST_LOOK + min(sum(map(abs, max(rules.origin))), _WAY_DOWN)
    seen = look(0 if rules.sizes else budget, most_moves=_EXPLORED_MOVES)
    if not seen.obstacle:
        return _listed(rules, seen.rows, discrete, premises)
    _probe(rules, discrete)
    rules = rules.within(reach.kept_bounds(live, seen.before, region))
    with suppress(UndecidedError):
        if model := _reached_line(rules, discrete, premises):
            return model
    if rules.is_listable:
        return _from_origin(rules, discrete, premises)
    if not rules.sizes and not reach.is_endless(live, seen, region):
        seen = look(_EXPLORED, most_moves=_EXPLORED_MOVES)
    if seen.obstacle:
        return _unlisted(rules, discrete, premises)
    return _listed(rules, seen.rows, discrete, premises)


def _reached_line(rules: Rules, discrete: bool, premises: Premises) -> Description | None:
    """Return the model of steps of one on the states that are reached, if they are an interval."""
    if (steps := StepsOfOne.of(rules)) is None:
        return None
    origin, region = list(map(steps.layout.level, rules.origin)), _declared(rules, premises)
    if not all(level.is_Integer for level in origin):
        return None
    if steps.capacity is S.Infinity:
        roots = {root for _, root in region.cases(partial(reach.exhaustion, steps.up))}
        if len(roots) == 1 and (root := roots.pop()) is not None:
            steps = steps._replace(capacity=root)
            premises = premises.counting(root.free_symbols).adding(root >= max(origin))
            region = _declared(rules, premises)
    cases = region.cases(partial(reach.interval, steps, origin))
    found = [Case(part, ends) for part, ends in cases if ends is not None]
    floors = {floor for _, (floor, _) in found}
    if len(found) < len(cases) or len(floors) > 1 or not (floor := floors.pop()).is_Integer:
        return None
    # Where the start may lie above a ceiling that is a symbol, the domain is where it does not.
    _, (_, ceiling) = min(
        found, key=lambda case: (len(case.region.solved), case.value[1].is_number)
    )
    same = [Case(part, part.reduce(ceiling) == part.reduce(last)) for part, (_, last) in found]
    reached = steps._replace(lowest=floor, capacity=ceiling).rules()
    premises = premises.adding(where(region, same))
    return from_rules(replace(reached, decimals=rules.decimals), None, discrete, premises)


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
