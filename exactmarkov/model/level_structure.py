"""Finding the levels and phases of some rules, or what stands in the way."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region, Split
from exactmarkov.algebra.substitution import substitute
from exactmarkov.model.levels import REACH, Layout, Levels, Node, NoLevelsError, Step, peeled
from exactmarkov.model.rules import Move, Rules, bounds
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Piece
from exactmarkov.series.terms import at
from exactmarkov.series.zeros import zeros_apart
from exactmarkov.syntax.grammar import quoted

# Past these there is no method: the work would take too long.
_MOST_PHASES = 60
_MOST_LOW_STATES = 2_000
_MOST_JUMPS = 400  # of one rule with `for`, that are taken one by one


def _last_piece(expr: Expr, first: int, region: Region, zeros: bool = True) -> Piece:
    """Return the formulas that an expression in K has from some index on, past any lone zeros."""
    try:
        seq = sequence(expr, sp.Integer(first), S.Infinity, region)
        piece = (zeros_apart(seq, region) if zeros else seq).pieces[-1]
    except Split:
        raise NoLevelsError(
            "where a rule applies depends on the parameters; give them values with subs"
        ) from None
    if not piece.first.is_Integer:
        raise NoLevelsError("its rules change at a symbolic level")
    return piece


class _Tail:
    """Finds what expressions in K are for all large K; `top` is a level from which they all are."""

    def __init__(self, rules: Rules, layout: Layout, region: Region) -> None:
        self.region, self.top = region, 1
        self.lasting = [t for t in layout.templates if self.holds(rules.where_at(t))]
        self.regular = self.top  # from here on, the states are those of the lasting phases

    def formula(self, expr: Expr, zeros: bool = True) -> Expr:
        """Return the one formula far out; with `zeros`, `top` passes its last zero too."""
        first, _, terms = _last_piece(expr, 1, self.region, zeros)
        if len(terms) > 1:
            raise NoLevelsError("its rules change with a period")
        self.top = max(self.top, int(first))
        return terms[0]

    def holds(self, condition: Boolean) -> bool:
        """Say whether a condition holds far out."""
        return bool(self.formula(sp.Piecewise((1, condition), (0, True))))


def _layout(rules: Rules) -> Layout:
    endless = [n for n, ends in enumerate(rules.box) if any(end.is_infinite for end in ends)]
    if rules.sizes:
        raise NoLevelsError("a size, a threshold or a jump is a symbol; give it a value with subs")
    if len(endless) != 1:
        raise NoLevelsError(
            f"{len(endless)} coordinates are unbounded, and then only the steady state and the "
            "classes of a product form are known"
        )
    low, high = rules.box[endless[0]]
    sides = (
        [K, -K - 1]
        if low.is_infinite and high.is_infinite
        else [high - K if low.is_infinite else low + K]
    )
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


def is_fan(move: Move) -> bool:
    """Say whether a rule has an unbounded range."""
    if move.spread is None:
        return False
    (ends,) = bounds(move.over, [move.spread])
    return any(end.is_infinite for end in ends)


def _single(move: Move, value: int) -> Move:
    """Return the move of a rule with `for` at one value of its index."""
    index = {move.spread: sp.Integer(value)}
    target = tuple(entry.xreplace(index) for entry in move.target)
    guard = (move.guard & move.over).xreplace(index)
    return Move(move.text, guard, target, substitute(move.weight, index))


def _unrolled(move: Move) -> list[Move]:
    """Return the single moves of a rule with a bounded range."""
    if move.spread is None:
        return [move]
    ((low, high),) = bounds(move.over, [move.spread])
    if not (low.is_Integer and high.is_Integer and high - low < _MOST_JUMPS):
        raise NoLevelsError(f"the range of {quoted(move.text)} is long, or grows with the state")
    return [_single(move, value) for value in range(low, high + 1)]


def _fanned(move: Move, region: Region) -> list[Move]:
    """Split an unbounded range into single moves, and a fan in REACH none of whose weights is 0."""
    assert move.spread is not None
    ((low, high),) = bounds(move.over, [move.spread])
    if not (low.is_Integer and high is S.Infinity) or move.over.has(K):
        raise NoLevelsError(f"the range of {quoted(move.text)} is not of the form m >= 1")
    scale, size = sp.expand_power_exp(move.weight).as_independent(move.spread, as_Add=False)
    if size.has(K):
        raise NoLevelsError(f"the law of the jump in {quoted(move.text)} changes with the state")
    counted = sp.Piecewise((size, move.over), (0, True)).xreplace({move.spread: low + K})
    first, _, terms = _last_piece(counted, 0, region)
    if first > _MOST_JUMPS or (len(terms) > 1 and 0 in terms):
        raise NoLevelsError(f"{quoted(move.text)} does not spread over consecutive levels")
    singles = [_single(move, low + n) for n in range(first)]
    if terms == (0,):
        return singles
    index = {move.spread: low + first + REACH}
    rest = at(terms[0], first + REACH) if len(terms) == 1 else size.xreplace(index)
    target = tuple(entry.xreplace(index) for entry in move.target)
    return [*singles, Move(move.text, move.guard, target, scale * rest, REACH)]


def _moves_from(rules: Rules, rule: Move, state: Sequence[Expr], region: Region) -> list[Move]:
    """Return the single moves and the fan of a rule from a state, which may be in terms of K."""
    here = dict(zip(rules.coordinates, state, strict=True))
    guard, over, weight = (part.xreplace(here) for part in (rule.guard, rule.over, rule.weight))
    target = tuple(entry.xreplace(here) for entry in rule.target)
    move = Move(rule.text, guard, target, weight, rule.spread, over)
    if not is_fan(rule):
        return _unrolled(move)
    if not (landing := rules.where_at(target)).has(K):
        move = move._replace(over=over & landing)
    return _fanned(move, region) if is_fan(move) else _unrolled(move)


def _first_target(move: Move) -> tuple[Expr, ...]:
    return tuple(entry.xreplace({REACH: S.Zero}) for entry in move.target)


def _step(layout: Layout, move: Move, target: tuple[Expr, ...]) -> Step:
    """Return a move as a reset if it leads to fixed states, and else as a shift."""
    fan, reset = move.spread is not None, not any(entry.has(K) for entry in target)
    for phase, template in enumerate(layout.templates):
        origin = [at(entry, 0) for entry in template] if reset else template
        gaps = [sp.expand(a - b) for a, b in zip(target, origin, strict=True)]
        slope = template[layout.axis].coeff(K)
        amount = gaps.pop(layout.axis) * slope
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
            for move in _moves_from(rules, rule, template, tail.region):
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
            moves = _moves_from(rules, rule, sp.Tuple(*point), region)
            steps += [_step(layout, move, _first_target(move)) for move in moves if move.guard]
        found[points[point]] = [step for step in steps if not region.is_always_zero(step.weight)]
    return found


def find_levels(rules: Rules, region: Region) -> Levels:
    """Find the structure of some rules, or say what stands in the way."""
    layout = _layout(rules)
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
    top = max([tail.top, *(step.amount + 1 if step.reset else -step.amount for step in steps)])
    _require_few(top * len(tails))
    low = _low_steps(rules, layout, top, region)
    return Levels(rules, layout, top, tails, frozenset(map(occupied.index, lasting)), low)


def _require_few(count: int) -> None:
    if count > _MOST_LOW_STATES:
        raise NoLevelsError(f"more than {_MOST_LOW_STATES:,} states have rules of their own")
