"""A rule with `for` as single moves, fans over the levels above, and falls over those below."""

import math
from collections.abc import Sequence

import sympy as sp
from sympy import Expr, S
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region, Split
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import UndecidedError
from exactmarkov.model.levels import REACH, Layout, NoLevelsError, PeriodError, Step
from exactmarkov.model.rules import Move, Rules, bounds, linear
from exactmarkov.series import accumulate
from exactmarkov.series.pieces import sequence
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.series.terms import along, at
from exactmarkov.series.zeros import zeros_apart
from exactmarkov.syntax.grammar import quoted

_MOST_JUMPS = 400  # of one rule with `for`, that are taken one by one; more would take too long


def last_piece(expr: Expr, first: int, region: Region, zeros: bool = True) -> Piece:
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


def is_fan(move: Move) -> bool:
    """Say whether a rule has an unbounded range."""
    if move.spread is None:
        return False
    (ends,) = bounds(move.over, [move.spread])
    return any(end.is_infinite for end in ends)


def moves_from(
    rules: Rules, layout: Layout, rule: Move, state: Sequence[Expr], region: Region
) -> tuple[list[Move], list[Step]]:
    """Return the single moves and fans of a rule, and its fall, from a state that may hold K."""
    here = dict(zip(rules.coordinates, state, strict=True))
    guard, over, weight = (part.xreplace(here) for part in (rule.guard, rule.over, rule.weight))
    target = tuple(entry.xreplace(here) for entry in rule.target)
    move = Move(rule.text, guard, target, weight, rule.spread, over)
    if rule.spread is None:
        return [move], []
    landing = rules.where_at(target)
    inside = move._replace(over=over & landing)
    ((low, high),) = bounds(over, [rule.spread])
    if (high - low).is_Integer:
        return _unrolled(move), []
    if low.has(K) and high is S.Infinity:  # as in k -> j for j > k
        index = {rule.spread: low + rule.spread}
        move = move._replace(
            target=tuple(sp.expand(entry.xreplace(index)) for entry in target),
            weight=weight.xreplace(index),
            over=sp.And(*(_without_level(part.xreplace(index)) for part in sp.And.make_args(over))),
        )
        return _fanned(move, layout, region), []
    if sp.Tuple(*bounds(inside.over, [rule.spread])[0]).has(K) and not is_fan(inside):
        return _falling(inside, layout, region)
    if not landing.has(K):
        move = inside
    return _fanned(move, layout, region) if is_fan(move) else _unrolled(move), []


def _without_level(condition: Boolean) -> Boolean:
    """Write K + m > K as m > 0."""
    if not isinstance(condition, Relational):
        return condition
    return condition.func(sp.expand(condition.lhs - condition.rhs), 0)


def _single(move: Move, value: Expr | int) -> Move:
    """Return the move of a rule with `for` at one value of its index."""
    index = {move.spread: sp.sympify(value)}
    target = tuple(entry.xreplace(index) for entry in move.target)
    guard = (move.guard & move.over).xreplace(index)
    return Move(move.text, guard, target, substitute(move.weight, index))


def _unrolled(move: Move) -> list[Move]:
    """Return the single moves of a rule whose range has a given length."""
    assert move.spread is not None
    ((low, high),) = bounds(move.over, [move.spread])
    if not ((high - low).is_Integer and high - low < _MOST_JUMPS):
        raise _too_long(move)
    return [_single(move, low + n) for n in range(high - low + 1)]


def _too_long(move: Move) -> NoLevelsError:
    return NoLevelsError(
        f"the range of {quoted(move.text)} is long, or grows with the state otherwise than over "
        "all the states below it"
    )


def _fanned(move: Move, layout: Layout, region: Region) -> list[Move]:
    """Split an unbounded range into single moves, and fans in REACH none of whose weights is 0.

    Each fan takes those values of the index that lead to one phase.
    """
    assert move.spread is not None
    ((low, high),) = bounds(move.over, [move.spread])
    if not (low.is_Integer and high is S.Infinity) or move.over.has(K):
        raise NoLevelsError(f"the range of {quoted(move.text)} is not of the form m >= 1")
    scale, size = sp.expand_power_exp(move.weight).as_independent(move.spread, as_Add=False)
    if size.has(K):
        raise NoLevelsError(f"the law of the jump in {quoted(move.text)} changes with the state")
    counted = sp.Piecewise((size, move.over), (0, True)).xreplace({move.spread: low + K})
    first, _, terms = last_piece(counted, 0, region)
    jump = sp.expand(move.target[layout.axis]).coeff(move.spread)
    if first > _MOST_JUMPS or not jump.is_Integer:
        raise NoLevelsError(f"{quoted(move.text)} does not spread over consecutive levels")
    singles = [_single(move, low + n) for n in range(first)]
    if terms == (0,):
        return singles
    width = abs(int(jump)) * (len(terms) if 0 in terms else 1)
    if width and layout.stride % width:
        raise PeriodError(math.lcm(width, layout.stride) // layout.stride)
    count = layout.stride // abs(int(jump)) if jump else 1
    fans = []
    for number in range(first, first + count):
        place = number + count * REACH
        index = {move.spread: low + place}
        is_steady = count % len(terms) == 0
        rest = at(terms[number % len(terms)], place) if is_steady else size.xreplace(index)
        target = tuple(entry.xreplace(index) for entry in move.target)
        if rest != 0:
            fans.append(Move(move.text, move.guard, target, scale * rest, REACH))
    return singles + fans


def _falling(move: Move, layout: Layout, region: Region) -> tuple[list[Move], list[Step]]:
    """Split a range whose ends move with the level K into single moves, and a fall."""
    move = _by_landing(move, layout)
    lowest, highest = _far_ends(move)
    if not (lowest.is_Integer and (highest - K).is_Integer and -1 <= highest - K < _MOST_JUMPS):
        raise _too_long(move)
    scale, size = _factors(move, lowest, region)
    first, _, (share, *periodic) = last_piece(size, int(lowest), region)
    singles = [_single(move, level) for level in range(lowest, first)]
    if periodic or first > _MOST_JUMPS or not along(region, first).always(share, POSITIVE):
        raise NoLevelsError(f"{quoted(move.text)} does not spread over consecutive levels")
    singles += [_single(move, K + n) for n in range(highest - K + 1)]
    try:
        below = accumulate.sums_below(Seq.single(share, first, S.Infinity), region)
    except (Split, UndecidedError):
        raise NoLevelsError(f"the total weight of {quoted(move.text)} has no one formula") from None
    weight, landing = scale * below.pieces[-1].terms[0], scale * at(share, first + REACH)
    return singles, [Step(0, int(first), weight, reset=True, landing=landing)]


def _by_landing(move: Move, layout: Layout) -> Move:
    """Write a move with the level at which it lands, REACH, as its index."""
    level = layout.level(move.target)
    side = level.coeff(move.spread)
    if len(layout.templates) > 1 or len(move.target) > 1 or side not in (1, -1):
        raise _too_long(move)
    index = sp.expand(side * (REACH - level + side * move.spread))
    if index.has(move.spread):
        raise _too_long(move)
    over, weight = (part.xreplace({move.spread: index}) for part in (move.over, move.weight))
    target = tuple(map(sp.sympify, layout.point(REACH)))
    return Move(move.text, move.guard, target, weight, REACH, over)


def _far_ends(move: Move) -> tuple[Expr, Expr]:
    """Return the first and the last level of a range that has no gaps."""
    free = sp.Dummy("j", integer=True)  # SymPy would drop the bound REACH ≥ 0
    over = move.over.xreplace({REACH: free}) & (free >= 0)
    if not all(linear(part, [free]) for part in sp.And.make_args(over)):
        raise _too_long(move)
    return bounds(over, [free])[0]


def _factors(move: Move, lowest: Expr, region: Region) -> tuple[Expr, Expr]:
    """Write a weight as a(K)·b(the level at which it lands), and return a and b, each in K."""
    source = sp.Dummy("k", integer=True, nonnegative=True)
    weight = move.weight.xreplace({K: source}).xreplace({REACH: K})
    indexed = along(region.declare([source], NONNEGATIVE, integer=True))
    factors = sp.Mul.make_args(sp.factor_terms(weight))
    scale = sp.Mul(*(factor for factor in factors if not factor.has(K)))
    for factor in factors:
        if factor.has(K) and factor.has(source):  # as q^(k - j) has
            scale *= at(factor, lowest) or S.One
    if (size := cancel(weight / scale, indexed)).has(source):
        raise NoLevelsError(
            f"the weight of {quoted(move.text)} is no product of a function of the state and one "
            "of where it lands"
        )
    return scale.xreplace({source: K}), size
