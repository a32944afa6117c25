"""The rules of the transposed matrix, which list the moves into a state."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import sympy as sp
from sympy import Expr, Symbol

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.conditions import assuming, describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY
from exactmarkov.algebra.substitution import substitute
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.jumps import Jump, jumps
from exactmarkov.model.rules import Move, Rules
from exactmarkov.model.states import plain_point
from exactmarkov.syntax.grammar import quoted


def general_state(rules: Rules, domain: Region) -> Region | None:
    """Return a domain with the coordinates ranging over the states, if there are any."""
    return assuming(domain.declare(rules.coordinates, ANY, integer=True), rules.where)


def transposed(rules: Rules, domain: Region) -> Rules:
    """Return rules with a move from y to x for each move from x to y, with the same weight."""
    states, moves = general_state(rules, domain) or domain, []

    def of_rule(move: Move, part: Region) -> list[Jump]:
        point = plain_point(part.reduce(sp.Tuple(*rules.coordinates)))
        return jumps(replace(rules, moves=(move,)), point, part)

    for move in rules.moves:
        for part, found in states.cases(partial(of_rule, move)):
            moves += [_reversed(rules, move, jump, part, states) for jump in found]
    return replace(rules, moves=tuple(moves), origin=())


def _reversed(rules: Rules, move: Move, jump: Jump, part: Region, states: Region) -> Move:
    """Solve target = y for the source and the index. One that stays free becomes a `for`."""
    index, ends = sp.Dummy("m"), [sp.Dummy("y") for _ in rules.coordinates]
    source = part.reduce(sp.Tuple(*rules.coordinates))
    conditions = [describe(part, within=states)]
    free = [x for x in rules.coordinates if x not in part.solved]
    if jump.is_range:
        conditions += [index >= jump.first, jump.last.is_infinite or index <= jump.last]
        free.insert(0, index)
    values: dict[Symbol, Expr] = {}
    for entry, end in zip(sp.Tuple(*jump.target).xreplace({K: index}), ends, strict=True):
        gap = sp.expand(entry.xreplace(values) - end)
        if (x := next(_with_unit_slope(gap, free), None)) is None:
            conditions.append(sp.Eq(gap, 0))
            continue
        free.remove(x)
        new = {x: sp.expand(x - gap * gap.coeff(x))}
        values = {symbol: value.xreplace(new) for symbol, value in values.items()} | new
    if len(free) > 1:
        raise NoClosedFormError(
            f"{quoted(move.text)} leads into one state from a set of several dimensions"
        )
    spread = sp.Dummy("i") if free else None
    fixed = {x: value for x, value in part.solved.items() if x in rules.coordinates}
    renamed = dict(zip(ends, rules.coordinates, strict=True)) | dict.fromkeys(free, spread)

    def written(expr: sp.Basic) -> sp.Basic:
        return substitute(substitute(substitute(expr, fixed), values), renamed)

    tests = sp.And.make_args(written(sp.And(*conditions)))
    over = [test for test in tests if spread and test.has(spread)]
    guard = sp.And(*(test for test in tests if test not in over))
    weight = written(jump.weight.xreplace({K: index}))
    return Move(move.text, guard, written(source).args, weight, spread, sp.And(*over))


def _with_unit_slope(gap: Expr, symbols: list[Symbol]) -> Iterator[Symbol]:
    return (x for x in symbols if gap.coeff(x) in (1, -1) and not (gap - gap.coeff(x) * x).has(x))
