"""The outline of countable rules: the first few levels, and dots for all that lies beyond.

With levels, each phase has one "⋯", and an arrow into it carries the total weight to the states
that it stands for. On a lattice, each state beyond that a move leads to is a "⋯" of its own.
"""

import itertools
from functools import partial

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.model.countable import Countable, total
from exactmarkov.model.levels import REACH, Levels, NoLevelsError
from exactmarkov.present.diagram.outline import (
    Outline,
    Spot,
    Transition,
    outline,
    plainest,
    require_small,
)
from exactmarkov.solve.obstacles import no_method

_Point = tuple[int, ...]
_CORNER = 3  # values of each unbounded coordinate that are drawn, if there are several
_Rows = dict[_Point, dict[_Point, Expr]]


def _corner(model: Countable) -> _Rows:
    """Return the moves from the first few states of a lattice."""
    if model.rules.sizes or any(low.is_infinite for low, _ in model.rules.box):
        raise no_method("a diagram")
    box = (range(low, min(high + 1, low + _CORNER)) for low, high in model.rules.box)
    points = filter(model.rules.inside, itertools.product(*box))
    return {point: model.moves(point, model.domain) for point in points}


def _first_levels(levels: Levels, region: Region) -> tuple[_Rows, list[_Point]]:
    """Return the moves from the first few levels, and the states that stand for the rest."""
    height = max(levels.top + levels.span + 1, 4 if len(levels.tails) == 1 else 3)
    rows: _Rows = {}
    for node in levels.nodes(height):
        row = rows[levels.layout.point(*node)] = {}
        for step in levels.row(node):
            last = height if step.fan else min(step.amount + 1, height)
            weights = {
                level: step.weight.xreplace({REACH: sp.Integer(level - step.amount)})
                for level in range(step.amount, last)
            }
            if step.fan or step.amount >= height:
                weights[height] = answer(region, partial(total, step)) - sp.Add(*weights.values())
            for level, weight in weights.items():
                end = levels.layout.point(level, step.phase)
                row[end] = row.get(end, S.Zero) + weight
    return rows, [levels.layout.point(height, phase) for phase in levels.lasting]


@outline.register
def _countable(model: Countable) -> Outline:
    """Draw the moves from the states shown."""
    region = model.domain
    try:
        rows, beyond = _first_levels(model.levels, region)
    except NoLevelsError:
        rows, beyond = _corner(model), []
    outflows = {point: sp.Add(*row.values()) for point, row in rows.items()}
    every = sorted({*rows, *beyond, *(end for row in rows.values() for end in row)})
    index = {point: n for n, point in enumerate(every)}
    spots = [
        Spot(model.state(p), outflows[p], region) if p in rows else Spot(..., S.Zero, region)
        for p in every
    ]
    moves = [
        Transition(index[point], index[end], plainest(weight, region), outflows[point], region)
        for point, row in rows.items()
        for end, weight in row.items()
        if weight != 0
    ]
    require_small(len(spots), len(moves))
    if len(model.coordinates) > 2:
        return Outline(spots, moves)
    lows = [min(side) for side in zip(*every, strict=True)]
    return Outline(
        spots, moves, [(p[0] - lows[0], p[-1] - lows[-1] if len(p) > 1 else 0) for p in every]
    )
