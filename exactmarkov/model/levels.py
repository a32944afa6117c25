"""Rules with one unbounded coordinate, as levels 0, 1, … with finitely many phases.

The integers fold into two phases, k ≥ 0 and k < 0. From some level on, every phase has the same
steps: shifts of the level, resets to a fixed state, and fans over all the levels above.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.grammar import quoted
from exactmarkov.algebra.names import K
from exactmarkov.algebra.reader import substitute
from exactmarkov.algebra.region import Region, Split
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.rules import Move, Rules, bounds
from exactmarkov.series.pieces import sequence
from exactmarkov.series.terms import at

Node = tuple[int, int]  # a level and a phase
#: How far a fan reaches above its first level.
REACH = sp.Dummy("m", integer=True, nonnegative=True, dummy_index=7_300_000_000_006)
_MOST_PHASES, _MOST_NODES = 60, 400


@dataclass(frozen=True)
class Layout:
    """For each phase, its states as expressions in the level K."""

    coordinates: tuple[Symbol, ...]
    templates: tuple[tuple[Expr, ...], ...]

    @cached_property
    def axis(self) -> int:
        """The position of the unbounded coordinate."""
        return next(n for n, entry in enumerate(self.templates[0]) if entry.has(K))

    def point(self, level: Any, phase: int) -> tuple[Any, ...]:
        """Return the coordinates of a node."""
        entries = (at(entry, level) for entry in self.templates[phase])
        return tuple(int(entry) if entry.is_Integer else entry for entry in entries)

    def label(self, level: Any, phase: int) -> Any:
        """Return the state at a node."""
        point = self.point(level, phase)
        return point if len(point) > 1 else point[0]

    def node(self, point: tuple[Any, ...], region: Region) -> tuple[Any, int] | None:
        """Return the level and phase of a point, or None if it has none."""
        entries = [region.reduce(sp.sympify(entry)) for entry in point]
        for phase, template in enumerate(self.templates):
            moving = template[self.axis]
            level = (entries[self.axis] - at(moving, 0)) * moving.coeff(K)
            fixed = (
                region.vanishes(a - b)
                for a, b in zip(entries, template, strict=True)
                if not b.has(K)
            )
            if all(fixed) and region.at_most(S.Zero, level):
                return int(level) if level.is_Integer else level, phase
        return None


class Step(NamedTuple):
    """A move into `phase`: by `amount` levels, or if it is a reset, to the level `amount`.

    A fan goes to that level and all above it, with a weight that depends on REACH.
    """

    phase: int
    amount: int
    weight: Expr
    reset: bool = False
    fan: bool = False

    def level(self, source: Any) -> Any:
        """Return the (first) level that the step leads to."""
        return self.amount if self.reset else source + self.amount


class NoLevelsError(NoClosedFormError):
    """The rules do not have this structure."""

    def __init__(self, found: str) -> None:
        super().__init__(found)

    def __str__(self) -> str:
        return (
            f"there is no method for this model: {self.args[0]}. distribution(n, start) works for "
            "a given number of steps, and truncated(m) gives a finite model that is near it"
        )


@dataclass(frozen=True, eq=False)
class Levels:
    """Each phase's steps from level `top` on, with weights in K, and the rules below."""

    rules: Rules
    layout: Layout
    top: int
    tails: tuple[tuple[Step, ...], ...]
    region: Region

    @property
    def phases(self) -> range:
        """The numbers of the phases."""
        return range(len(self.tails))

    def exists(self, node: Node) -> bool:
        """Say whether a node is a state."""
        return bool(self.rules.inside(self.layout.point(*node)))

    def nodes(self, below: int) -> list[Node]:
        """Return the states under a level, in order."""
        return [
            node
            for node in itertools.product(range(below), self.phases)
            if node[0] >= self.top or self.exists(node)
        ]

    @cached_property
    def _rows(self) -> dict[Node, list[Step]]:
        return {}

    def row(self, node: Node) -> list[Step]:
        """Return the steps from a state to the others, each as a reset to where it leads."""
        if node not in self._rows:
            level, phase = node
            if level >= self.top:
                steps = [
                    s._replace(amount=s.level(level), weight=at(s.weight, level), reset=True)
                    for s in self.tails[phase]
                ]
            else:
                steps = _low_steps(self, self.layout.point(level, phase))
            self._rows[node] = [
                s
                for s in _peeled(steps, level + 1)
                if (s.amount, s.phase) != node and s.weight != 0
            ]
        return self._rows[node]

    @cached_property
    def span(self) -> int:
        """The longest shift, up or down."""
        return (
            max((abs(s.amount) for steps in self.tails for s in steps if not s.reset), default=0)
            or 1
        )


def _peeled(steps: list[Step], first: int) -> list[Step]:
    """Take single steps off each fan until it starts at a level, or a shift, of `first`."""
    result = []
    for step in steps:
        count = max(first - step.amount, 0) if step.fan else 0
        result += [
            step._replace(
                amount=step.amount + n,
                weight=substitute(step.weight, {REACH: sp.Integer(n)}),
                fan=False,
            )
            for n in range(count)
        ]
        result.append(
            step._replace(
                amount=step.amount + count, weight=step.weight.xreplace({REACH: REACH + count})
            )
        )
    return result


def _is_fan(move: Move) -> bool:
    if move.spread is None:
        return False
    (ends,) = bounds(move.over, [move.spread])
    return any(end.is_infinite for end in ends)


def _fan(move: Move, rules: Rules) -> Move:
    """Write a move with an unbounded spread in terms of REACH."""
    assert move.spread is not None
    ((low, high),) = bounds(move.over, [move.spread])
    plain = all(
        isinstance(part, sp.Lt | sp.Le | sp.Gt | sp.Ge) for part in sp.And.make_args(move.over)
    )
    if (
        not (low.is_Integer and high is S.Infinity and plain)
        or move.guard.has(move.spread)
        or move.over.has(*rules.coordinates)
    ):
        raise NoLevelsError(f"the range of {quoted(move.text)} is not of the form m >= 1")
    change = {move.spread: low + REACH}
    return move._replace(
        target=tuple(t.xreplace(change) for t in move.target),
        weight=move.weight.xreplace(change),
        spread=None,
        over=S.true,
    )


def _low_steps(levels: Levels, point: tuple[int, ...]) -> list[Step]:
    rules, layout, region = levels.rules, levels.layout, levels.region
    plain = replace(rules, moves=tuple(move for move in rules.moves if not _is_fan(move)))
    steps = []
    for end, weight in plain.weights(point).items():
        if (node := layout.node(end, region)) is None:
            raise NoLevelsError("some phases have only finitely many states")
        steps.append(Step(node[1], node[0], weight, reset=True))
    here = dict(zip(rules.coordinates, map(sp.Integer, point), strict=True))
    for move in (_fan(move, rules) for move in rules.moves if _is_fan(move)):
        if move.guard.xreplace(here) is S.true:
            weight, target = substitute(move.weight, here), [t.xreplace(here) for t in move.target]
            for skipped in range(levels.top + levels.span + 2):  # its first values may lie outside
                first, second = (
                    layout.node(
                        tuple(t.xreplace({REACH: sp.Integer(skipped + n)}) for t in target), region
                    )
                    for n in (0, 1)
                )
                if first is not None:
                    if second != (first[0] + 1, first[1]) or not all(
                        levels.exists((n, first[1])) for n in range(first[0], levels.top)
                    ):
                        raise NoLevelsError(
                            f"{quoted(move.text)} does not spread over consecutive levels"
                        )
                    steps.append(
                        Step(
                            first[1],
                            first[0],
                            weight.xreplace({REACH: REACH + skipped}),
                            True,
                            True,
                        )
                    )
                    break
    return steps


def _layout(rules: Rules) -> Layout:
    endless = [n for n, ends in enumerate(rules.box) if any(end.is_infinite for end in ends)]
    if rules.sizes:
        raise NoLevelsError("a size, a threshold or a jump is a symbol; give it a value with subs")
    if len(endless) != 1:
        raise NoLevelsError(f"{len(endless)} coordinates are unbounded, and it has no product form")
    low, high = rules.box[endless[0]]
    sides = (
        [K, -K - 1]
        if low.is_infinite and high.is_infinite
        else [high - K if low.is_infinite else low + K]
    )
    ranges = [
        sides if n in endless else list(map(sp.Integer, range(a, b + 1)))
        for n, (a, b) in enumerate(rules.box)
    ]
    if sp.prod(map(len, ranges)) > _MOST_PHASES:
        raise NoLevelsError(f"it has more than {_MOST_PHASES} phases")
    return Layout(rules.coordinates, tuple(itertools.product(*ranges)))


class _Tail:
    """Finds what expressions in K are for all large K, and from where."""

    def __init__(self, region: Region) -> None:
        self.region, self.top = region, 1

    def __call__(self, expr: Expr) -> Expr:
        try:
            first, _, terms = sequence(expr, S.One, S.Infinity, self.region).pieces[-1]
        except Split:
            raise NoLevelsError(
                "where a rule applies depends on the parameters; give them values with subs"
            ) from None
        if len(terms) > 1 or not first.is_Integer:
            raise NoLevelsError("its rules change with a period, or at a symbolic level")
        self.top = max(self.top, int(first))
        return terms[0]


def _unrolled(move: Move) -> list[Move]:
    if move.spread is None:
        return [move]
    ((low, high),) = bounds(move.over, [move.spread])
    if not (low.is_Integer and high.is_Integer and high - low < _MOST_NODES):
        raise NoLevelsError(f"the range of {quoted(move.text)} grows with the state")
    values = ({move.spread: sp.Integer(m)} for m in range(low, high + 1))
    return [
        Move(
            move.text,
            (move.guard & move.over).xreplace(v),
            tuple(t.xreplace(v) for t in move.target),
            substitute(move.weight, v),
        )
        for v in values
    ]


def find_levels(rules: Rules, region: Region) -> Levels:
    """Find the structure of some rules, or say what stands in the way."""
    layout, tail = _layout(rules), _Tail(region)

    def holds(condition: Any) -> bool:
        return bool(tail(sp.Piecewise((1, condition), (0, True))))

    def inside(point: Any) -> Any:
        return rules.where.xreplace(dict(zip(rules.coordinates, point, strict=True)))

    layout = replace(layout, templates=tuple(t for t in layout.templates if holds(inside(t))))
    if not layout.templates:
        raise NoLevelsError("no bound of where= is linear; bound each coordinate with numbers")
    moves = [
        (one, _is_fan(m))
        for m in rules.moves
        for one in ([_fan(m, rules)] if _is_fan(m) else _unrolled(m))
    ]
    tails = []
    for phase, template in enumerate(layout.templates):
        here, steps = dict(zip(rules.coordinates, template, strict=True)), []
        for move, fan in moves:
            if not holds(move.guard.xreplace(here)):
                continue
            target = [tail(t.xreplace(here).xreplace({REACH: S.Zero})) for t in move.target]
            if holds(inside(target)) and (weight := tail(move.weight.xreplace(here))) != 0:
                steps.append(_step(layout, move, target, weight, fan, tail))
            elif fan and not any(t.has(K) for t in target):
                raise NoLevelsError(f"{quoted(move.text)} starts outside the states")
        merged: dict[Step, Expr] = {}
        for step in _peeled(steps, 1):
            merged[step._replace(weight=S.Zero)] = (
                merged.get(step._replace(weight=S.Zero), S.Zero) + step.weight
            )
        tails.append(
            tuple(
                s._replace(weight=cancel(w))
                for s, w in merged.items()
                if s != Step(phase, 0, S.Zero) and cancel(w) != 0
            )
        )
    top = max(
        [tail.top, *(s.amount + 1 if s.reset else -s.amount for steps in tails for s in steps)]
    )
    if top * len(tails) > _MOST_NODES:
        raise NoLevelsError(f"more than {_MOST_NODES} states have rules of their own")
    return Levels(rules, layout, top, tuple(tails), region)


def _step(
    layout: Layout, move: Move, target: list[Expr], weight: Expr, fan: bool, tail: _Tail
) -> Step:
    if (
        not any(entry.has(K) for entry in target)
        and not fan
        and (node := layout.node(tuple(target), tail.region))
    ):
        return Step(node[1], node[0], weight, reset=True)
    for phase, template in enumerate(layout.templates):
        gaps, slope = (
            [sp.expand(a - b) for a, b in zip(target, template, strict=True)],
            template[layout.axis].coeff(K),
        )
        shift = gaps.pop(layout.axis) * slope
        spreads = [t.coeff(REACH) for t in move.target] == [
            slope * int(fan and n == layout.axis) for n in range(len(target))
        ]
        if shift.is_Integer and not any(gaps) and spreads:
            return Step(phase, int(shift), weight, fan=fan)
    raise NoLevelsError(
        f"{quoted(move.text)} is neither a bounded jump nor a return to a fixed state"
    )
