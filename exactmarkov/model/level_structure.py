"""Finding the levels and phases of some rules, or what stands in the way."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.linear.system import components
from exactmarkov.model.level_ranges import is_fan, last_piece, moves_from
from exactmarkov.model.levels import (
    REACH,
    Layout,
    Levels,
    Node,
    NoLevelsError,
    PeriodError,
    Step,
    peeled,
)
from exactmarkov.model.rules import Move, Rules
from exactmarkov.series.terms import at
from exactmarkov.syntax.grammar import quoted

# Past these there is no method: the work would take too long.
_MOST_PHASES = 60
_MOST_LOW_STATES = 2_000


class _Tail:
    """Finds what expressions in K are for all large K; `top` is a level from which they all are."""

    def __init__(self, rules: Rules, layout: Layout, region: Region) -> None:
        self.region, self.top = region, 1
        self.lasting = [t for t in layout.templates if self.holds(rules.where_at(t))]
        self.regular = self.top  # from here on, the states are those of the lasting phases

    def formula(self, expr: Expr, zeros: bool = True) -> Expr:
        """Return the one formula far out; with `zeros`, `top` passes its last zero too."""
        first, _, terms = last_piece(expr, 1, self.region, zeros)
        if len(terms) > 1:
            raise PeriodError(len(terms))
        self.top = max(self.top, int(first))
        return terms[0]

    def holds(self, condition: Boolean) -> bool:
        """Say whether a condition holds far out."""
        return bool(self.formula(sp.Piecewise((1, condition), (0, True))))


def _layout(rules: Rules, stride: int = 1) -> Layout:
    endless = [n for n, ends in enumerate(rules.box) if any(end.is_infinite for end in ends)]
    if rules.sizes:
        raise NoLevelsError("a size, a threshold or a jump is a symbol; give it a value with subs")
    if len(endless) != 1:
        raise NoLevelsError(
            f"{len(endless)} coordinates are unbounded, and then only the steady state and the "
            "classes of a product form are known"
        )
    low, high = rules.box[endless[0]]
    distances = [stride * K + remainder for remainder in range(stride)]
    if low.is_infinite and high.is_infinite:
        sides = [*distances, *(-1 - distance for distance in distances)]
    else:
        sides = [high - distance if low.is_infinite else low + distance for distance in distances]
    counts = (len(sides) if n in endless else b - a + 1 for n, (a, b) in enumerate(rules.box))
    if sp.prod(counts) > _MOST_PHASES:
        raise NoLevelsError(f"it has more than {_MOST_PHASES} phases")
    ranges = [
        sides if n in endless else list(map(sp.Integer, range(a, b + 1)))
        for n, (a, b) in enumerate(rules.box)
    ]
    return Layout(rules.coordinates, tuple(itertools.product(*ranges)))


def last_state(rules: Rules) -> Boolean:
    """Return a bound on the one coordinate that the box leaves open, if `where` implies one.

    Examples
    --------
    >>> from sympy.abc import k
    >>> last_state(Rules((k,), (), (k >= 0) & (2**k < 100)))
    (k >= 0) & (k <= 6)
    """
    layout = _layout(rules)
    if (tail := _Tail(rules, layout, Region())).lasting:
        return S.true
    ends = [at(t[layout.axis], level) for t in layout.templates for level in (0, tail.top - 1)]
    coordinate = rules.coordinates[layout.axis]
    return (coordinate >= min(ends)) & (coordinate <= max(ends))


def _first_target(move: Move) -> tuple[Expr, ...]:
    return tuple(entry.xreplace({REACH: S.Zero}) for entry in move.target)


def _step(layout: Layout, move: Move, target: tuple[Expr, ...]) -> Step:
    """Return a move as a reset if it leads to fixed states, and else as a shift."""
    fan, reset = move.spread is not None, not any(entry.has(K) for entry in target)
    for phase, template in enumerate(layout.templates):
        origin = [at(entry, 0) for entry in template] if reset else template
        gaps = [sp.expand(a - b) for a, b in zip(target, origin, strict=True)]
        slope = layout.slope(phase)
        amount = gaps.pop(layout.axis) / slope
        spread = [sp.expand(a - b) for a, b in zip(move.target, _first_target(move), strict=True)]
        along = [slope * REACH * int(fan and n == layout.axis) for n in range(len(target))]
        if amount.is_Integer and (amount >= 0 or not reset) and not any(gaps) and spread == along:
            return Step(phase, int(amount), move.weight, reset, fan)
    raise NoLevelsError(
        f"{quoted(move.text)} is neither a bounded jump nor a return to a fixed state"
    )


def _tail_steps(rules: Rules, layout: Layout, phase: int, tail: _Tail) -> tuple[Step, ...]:
    """Return the steps from the high states of a phase, with those to the same state added up."""
    template = layout.templates[phase]
    steps: list[Step] = []
    for rule in rules.moves:
        if tail.holds(layout.along(rule.guard, phase)):
            moves, falls = moves_from(rules, layout, rule, template, tail.region)
            steps += falls
            for move in moves:
                steps += _far_step(rules, layout, move, tail) if tail.holds(move.guard) else []
    merged: dict[Step, Expr] = {}
    for step in peeled(steps, 1):
        way = step._replace(weight=S.Zero)
        merged[way] = merged.get(way, S.Zero) + step.weight
    merged.pop(Step(phase, 0, S.Zero), None)
    weights = {way: cancel(tail.formula(weight)) for way, weight in merged.items()}
    return tuple(way._replace(weight=weight) for way, weight in weights.items() if weight != 0)


def _far_step(rules: Rules, layout: Layout, move: Move, tail: _Tail) -> Iterator[Step]:
    """Yield the step of a move from a high state, unless it is dropped there."""
    target = tuple(tail.formula(entry, zeros=False) for entry in _first_target(move))
    if not tail.holds(rules.where_at(target)):
        if move.spread is not None:
            raise NoLevelsError(f"{quoted(move.text)} starts outside the states")
    elif tail.formula(move.weight, zeros=False) != 0:
        step = _step(layout, move, target)
        if step.fan and step.reset:
            raise NoLevelsError(f"{quoted(move.text)} leads from far out to all the states")
        if step.fan:  # its later values must be states too
            tail.top = max(tail.top, tail.regular - step.amount)
        yield step


def _low_steps(rules: Rules, layout: Layout, top: int, region: Region) -> dict[Node, list[Step]]:
    """Return the steps from each state under a level."""
    fans = list(filter(is_fan, rules.moves))
    single = replace(rules, moves=tuple(move for move in rules.moves if move not in fans))
    nodes = itertools.product(range(top), range(len(layout.templates)))
    points = {layout.point(*node): node for node in nodes}
    found: dict[Node, list[Step]] = {}
    for point in filter(rules.inside, points):
        steps = []
        for end, weight in single.weights(point).items():
            node = points.get(end) or layout.node(end, region)
            assert node is not None  # only the phases without any state were dropped
            steps.append(Step(node[1], node[0], weight, reset=True))
        for rule in (fan for fan in fans if rules.at(fan.guard, point)):
            moves, _ = moves_from(rules, layout, rule, sp.Tuple(*point), region)
            steps += [_step(layout, move, _first_target(move)) for move in moves if move.guard]
        found[points[point]] = [step for step in steps if not region.is_always_zero(step.weight)]
    return found


def find_levels(rules: Rules, region: Region) -> Levels:
    """Find the structure of some rules, or say what stands in the way.

    A common divisor of the jumps is folded into the phase as a period is. The exception is for
    weights that vary with the state, where some move joins the remainders: they may have a common
    factor, which they would not have as phases.
    """
    levels = _with_periods(rules, region, 1)
    if levels.divisor > 1:
        with suppress(NoLevelsError):
            folded = _with_periods(rules, region, levels.layout.stride * levels.divisor)
            varies = any(step.weight.has(K) for steps in levels.tails for step in steps)
            if not varies or _count_parts(folded) > _count_parts(levels):
                return folded
    return levels


def _with_periods(rules: Rules, region: Region, stride: int) -> Levels:
    """Widen the levels until no rule changes with a period, or the phases are too many."""
    while True:
        try:
            return _on_layout(rules, _layout(rules, stride), region)
        except PeriodError as found:
            stride *= found.period


def _count_parts(levels: Levels) -> int:
    """Return the number of sets of phases between which there is no step either way."""
    beside: dict[int, set[int]] = {phase: set() for phase in levels.phases}
    for (_, phase), step in levels.links():
        beside[phase].add(step.phase)
        beside[step.phase].add(phase)
    return len(components(beside))


def _on_layout(rules: Rules, layout: Layout, region: Region) -> Levels:
    tail = _Tail(rules, layout, region)
    lasting = tail.lasting
    _require_few(tail.top)
    occupied = [
        template
        for phase, template in enumerate(layout.templates)
        if template in lasting or any(rules.inside(layout.point(k, phase)) for k in range(tail.top))
    ]
    layout = replace(layout, templates=tuple(occupied))
    tails = tuple(
        _tail_steps(rules, layout, phase, tail) if template in lasting else ()
        for phase, template in enumerate(occupied)
    )
    steps = [step for steps in tails for step in steps]
    falls = any(step.landing is not None for step in steps)
    if falls and all(step.reset or step.amount < 0 for step in steps):
        raise NoLevelsError("a range grows with the state, and no step leads up")
    top = max([tail.top, *(step.amount + 1 if step.reset else -step.amount for step in steps)])
    _require_few(top * len(tails))
    low = _low_steps(rules, layout, top, region)
    return Levels(rules, layout, top, tails, frozenset(map(occupied.index, lasting)), low)


def _require_few(count: int) -> None:
    if count > _MOST_LOW_STATES:
        raise NoLevelsError(f"more than {_MOST_LOW_STATES:,} states have rules of their own")
