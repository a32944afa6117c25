"""The moves from a state as single edges, however many a range gives.

A range of moves with the weights α(k)·β(j) adds α(k)·Σ β(j)·x(j) to an equation. That sum is the
value of a stand-in, a *conveyor*, which is entered at one end of the range, and from each level j
leads both to the state j and to its own next level. This differences the range away.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.model.jumps import Jump, jumps
from exactmarkov.series.terms import along, at, line
from exactmarkov.solve.sized.axis import LEVEL, Axis, OutOfReachError, Phase
from exactmarkov.solve.sized.rows import at_level


@dataclass(frozen=True)
class Conveyor:
    """Σ share(j)·x(j) over a phase, from the level at which it is entered to `end`."""

    phase: Phase
    share: Expr  # in LEVEL
    end: Expr
    step: int  # towards the end


class Step(NamedTuple):
    """A move to a level of a phase or of a conveyor."""

    phase: Hashable
    level: Expr
    weight: Expr


class Row(NamedTuple):
    """The moves from a state, self-loops included, and their total weight."""

    total: Expr
    steps: list[Step]


def row(axis: Axis, phase: Hashable, level: Expr, region: Region) -> Row:
    """Return the moves from a state or from a conveyor, with weights that are not 0."""
    if isinstance(phase, Conveyor):
        return _along(axis, phase, level, region)
    assert isinstance(phase, tuple)
    total, weights = S.Zero, dict[tuple[Hashable, Expr], Expr]()
    for jump in jumps(axis.model.rules, axis.point(phase, level), region):
        if jump.last is S.Infinity:
            raise OutOfReachError("a rule gives a state infinitely many moves")
        total += jump.total(region)
        is_listed = sp.expand(jump.last - jump.first).is_Integer
        for each in jump.one_by_one() if is_listed else [jump]:
            step = _step(axis, each, region)
            end = step.phase, step.level
            weights[end] = weights.get(end, S.Zero) + step.weight
    steps = [Step(*end, cancel(w, region)) for end, w in weights.items() if not region.vanishes(w)]
    return Row(cancel(total, region), steps)


def _along(axis: Axis, conveyor: Conveyor, level: Expr, region: Region) -> Row:
    """Past the range that it was made for, a conveyor may meet no state, or a pole of its share."""
    steps = []
    is_state = region.decide(axis.model.where_at(axis.point(conveyor.phase, level)))
    sides = (at_level(side, level) for side in conveyor.share.as_numer_denom())
    if is_state and not any(map(region.vanishes, sides)):
        steps.append(Step(conveyor.phase, level, at_level(conveyor.share, level)))
    if region.at_most(S.One, conveyor.step * (conveyor.end - level)):
        steps.append(Step(conveyor, level + conveyor.step, S.One))
    return Row(S.One, steps)


def _step(axis: Axis, jump: Jump, region: Region) -> Step:
    """Return a single move as it is, and a range as a move to its conveyor."""
    if not jump.is_range:
        return Step(axis.phase(jump.target, region), axis.level(jump.target, region), jump.weight)
    if axis.stride > 1:
        raise OutOfReachError("it has both a range of moves and a period")
    level = axis.level(jump.target, region)
    parts = line(level)
    if parts is None or abs(parts[1]) != 1 or sum(sp.S(x).has(K) for x in jump.target) > 1:
        raise OutOfReachError("a rule with 'for' does not run through consecutive levels")
    offset, slope = parts
    low, high = [sp.expand(at(level, end)) for end in (jump.first, jump.last)][:: int(slope)]
    if low.has(LEVEL) and high.has(LEVEL):
        raise OutOfReachError("both ends of a range of symbolic length move with the state")
    scale, share = _separated(at(jump.weight, slope * (K - offset)), region)
    entrance, end, step = (low, high, 1) if low.has(LEVEL) else (high, low, -1)
    while region.vanishes(at(share, end)):  # so that the conveyor leads somewhere from each level
        if not region.at_most(S.One, step * (end - entrance)):
            return Step(None, end, S.Zero)
        end -= step
    conveyor = Conveyor(axis.phase(jump.target, region), at(share, LEVEL), end, step)
    return Step(conveyor, entrance, scale)


def _separated(weight: Expr, region: Region) -> tuple[Expr, Expr]:
    """Write a weight as α·β, where α lacks the end K of the move, and β its beginning `LEVEL`."""
    scale, share = cancel(weight, along(region)).as_independent(K, as_Add=False)
    if share.has(LEVEL):
        raise OutOfReachError(
            "the weights of a rule with 'for' are not a factor in the state times one in its target"
        )
    return scale, share
